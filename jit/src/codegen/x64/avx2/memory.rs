//! Masked accesses and gathers, which work on doublewords and take their masks in vector registers.

use lanecl_ir::*;
use regalloc2::{Operand, RegClass};

use crate::codegen::x64::function::{Lowering, Regs};
use crate::codegen::x64::machine::Field::{Def, Digit, Memory, Use};
use crate::codegen::x64::machine::*;
use crate::codegen::x64::opcodes::*;

impl Lowering<'_> {
    pub fn load_words(&mut self, ty: Type, address: Address, mask: Value) -> Regs {
        let masks = (0..).step_by(32).zip(self.word_masks(mask, ty));
        masks.map(|(at, mask)| self.vex(VPMASKMOV.spanning(ty), mask, Memory(address.plus(at)))).collect()
    }

    pub fn store_words(&mut self, x: Value, address: Address, mask: Value) {
        let (ty, regs) = (self.source.ty(x), self.regs(x));
        for ((at, mask), reg) in (0..).step_by(32).zip(self.word_masks(mask, ty)).zip(regs) {
            self.effect(VPMASKMOV_STORE.spanning(ty), [Use(reg), Use(mask), Memory(address.plus(at))], Immediate::None);
        }
    }

    /// For each register of a vector, a mask of the doublewords that belong to active lanes.
    fn word_masks(&mut self, mask: Value, data: Type) -> Regs {
        let (words, share) =
            (data.bytes() as usize / 4, (data.bytes() / 4 / u32::from(self.source.ty(mask).lanes)) as usize);
        let span = if words <= 4 { 4 } else { words.next_multiple_of(8) };
        if share <= 2 && span == words {
            return self.at_width(mask, 32 * share as u32);
        }
        let mut lanes = Vec::new();
        self.add_lanes(mask, Type::I32, &mut lanes);
        let zero = Some((self.set(RegClass::Float, 0), 0));
        self.permute_lanes(
            &(0..span).map(|word| if word < words { lanes[word / share] } else { zero }).collect::<Vec<_>>(),
            4,
        )
    }

    pub fn gather(&mut self, inst: &Inst) -> Regs {
        let (index_type, scale) =
            (self.source.ty(inst.args[1]), self.source.as_const(inst.args[2]).expect("it is a constant"));
        let share = Type::new(Scalar::int(8 * inst.ty.bytes() / u32::from(index_type.lanes)).expect("4 or 8 bytes"), 1);
        let base = self.unindexed_address(inst.args[0]);
        let (mut indices, mut masks) = (Vec::new(), Vec::new());
        self.add_lanes(inst.args[1], index_type.lane(), &mut indices);
        let (zero, ones) = (self.set(RegClass::Float, 0), self.pooled(Type::I64, u64::MAX));
        inst.args.get(3).into_iter().for_each(|&mask| self.add_lanes(mask, share, &mut masks));
        let widest = share.bytes().max(index_type.lane_bytes()) as usize;
        let (count, step) = (indices.len(), (indices.len() * widest).clamp(16, 32) / widest);
        let opcode = VPGATHER.plus(u8::from(index_type.lane_bits() == 64)).sized(share).l(step * widest == 32);
        let one = |first: usize| {
            let index =
                self.permute_lanes(&indices[first..count.min(first + step)], index_type.lane_bytes() as usize)[0];
            let mask = match masks.is_empty() {
                true if count >= step => self.vex_unary(VMOVUPS.l(true), ones),
                _ => {
                    let full = Some((self.vex_unary(VMOVUPS.l(true), ones), 0));
                    let lane =
                        |at: usize| if at < count { masks.get(at).copied().unwrap_or(full) } else { Some((zero, 0)) };
                    self.permute_lanes(&(first..first + step).map(lane).collect::<Vec<_>>(), share.bytes() as usize)[0]
                }
            };
            let result = self.new_reg(RegClass::Float);
            let fields =
                [Def(result), Digit(15), Memory(Address { index: Some((index, scale.ilog2() as u8)), ..base })];
            self.push(Action::Gather(opcode, fields), &[Operand::reg_fixed_use(mask, ymm(15))], Keep::ForResult);
            result
        };
        let parts: Regs = (0..count).step_by(step).map(one).collect();
        if parts.len() > self.reg_count(inst.ty) { self.join_halves(&parts) } else { parts }
    }
}
