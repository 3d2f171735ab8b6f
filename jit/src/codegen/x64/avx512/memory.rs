//! Accesses under a mask register. A lane that the mask leaves out touches no memory.

use lanecl_ir::*;
use regalloc2::{Operand, RegClass, VReg};

use super::opcodes::*;
use crate::codegen::x64::function::{Lowering, Regs};
use crate::codegen::x64::machine::Field::{Def, Memory, Use};
use crate::codegen::x64::machine::*;
use crate::codegen::x64::opcodes::*;
use crate::codegen::x64::rearrange::Pick;

fn integer(bytes: u32) -> Type {
    Type::new(Scalar::int(8 * bytes).expect("a lane's size"), 1)
}

fn low_bits(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}

impl Lowering<'_> {
    pub fn load_first_bytes(&mut self, address: Address, count: u32) -> VReg {
        let mask = self.constant_mask(low_bits(count));
        self.under_mask(VMOVDQU.of(Type::I8).holding(count).zeroing(), NONE, Memory(address), mask)
    }

    pub fn store_first_bytes(&mut self, reg: VReg, address: Address, count: u32) {
        let mask = self.constant_mask(low_bits(count));
        self.store_under_mask(VMOVDQU_STORE.of(Type::I8).holding(count), reg, address, mask);
    }

    fn store_under_mask(&mut self, opcode: Opcode, reg: VReg, address: Address, mask: VReg) {
        let action = Action::Masked(opcode, [Use(reg), NONE, Memory(address)], Immediate::None);
        self.push(action, &[Operand::reg_use(mask)], Keep::Always);
    }

    /// Clears the bits past the last lane, where an instruction on this type would act on them.
    fn without_spare_lanes(&mut self, mut masks: Regs, ty: Type) -> Regs {
        if !self.fills_registers(ty) {
            let (used, last) = (self.constant_mask(low_bits(ty.bytes() % 64 / ty.lane_bytes())), masks.len() - 1);
            masks[last] = self.combine_masks(KAND, masks[last], used);
        }
        masks
    }

    /// The data as the widest elements of which each lane has a whole number, and masks of the active lanes' elements.
    fn element_masks(&mut self, mask: Value, data: Type) -> (Type, Regs) {
        let share = data.bytes() / u32::from(self.source.ty(mask).lanes);
        let size = 1 << share.trailing_zeros().min(3);
        let ty = integer(size).with_lanes((data.bytes() / size) as u16);
        let masks = if share == size { self.at_width(mask, 8 * size) } else { self.repeated_bits(mask, ty) };
        (ty, self.without_spare_lanes(masks, ty))
    }

    /// A mask for all the lanes of `ty`, which has several for each of this one's.
    fn repeated_bits(&mut self, mask: Value, ty: Type) -> Regs {
        let mut lanes = Vec::new();
        self.add_lanes(mask, ty.lane(), &mut lanes);
        let times = usize::from(ty.lanes) / lanes.len();
        let repeated: Vec<Pick> = (0..ty.lanes.into()).map(|at: usize| lanes[at / times]).collect();
        let regs = self.permute_lanes(&repeated, ty.lane_bytes() as usize);
        regs.into_iter().map(|reg| self.compute(MASK, VPMOV2M.of(ty), NONE, Use(reg), Immediate::None)).collect()
    }

    pub fn masked_load(&mut self, inst: &Inst) -> Regs {
        let (address, (ty, masks)) = (self.address(inst.args[0]), self.element_masks(inst.args[1], inst.ty));
        let load =
            |(at, mask): (u32, VReg)| self.under_mask(VMOVDQU.of(ty).zeroing(), NONE, Memory(address.plus(at)), mask);
        (0..).step_by(64).zip(masks).map(load).collect()
    }

    pub fn masked_store(&mut self, inst: &Inst) -> Regs {
        let (address, regs) = (self.address(inst.args[0]), self.regs(inst.args[1]));
        let (ty, masks) = self.element_masks(inst.args[2], self.source.ty(inst.args[1]));
        for ((at, mask), reg) in (0..).step_by(64).zip(masks).zip(regs) {
            self.store_under_mask(VMOVDQU_STORE.of(ty), reg, address.plus(at), mask);
        }
        Regs::new()
    }

    /// A value's registers, each with `step` of its pieces of `size` bytes.
    fn in_steps(&mut self, value: Value, size: u32, step: u32) -> Regs {
        let (regs, bytes) = (self.regs(value), (size * step) as usize);
        let starts = (0..self.source.ty(value).bytes() as usize).step_by(bytes);
        starts.map(|start| self.bytes_of(regs[start / 64], start % 64, bytes)).collect()
    }

    pub fn gather_or_scatter(&mut self, inst: &Inst) -> Regs {
        let stored = (inst.op == Op::Simd(Simd::Scatter)).then(|| inst.args[3]);
        let (index_type, data) = (self.source.ty(inst.args[1]), stored.map_or(inst.ty, |x| self.source.ty(x)));
        let share = integer(data.bytes() / u32::from(index_type.lanes));
        let widest = integer(share.bytes().max(index_type.lane_bytes())).with_lanes(index_type.lanes);
        let (base, step) = (self.unindexed_address(inst.args[0]), 64 / widest.lane_bytes());
        let shift = self.source.as_const(inst.args[2]).expect("the scale is a constant").ilog2() as u8;
        let masks = match inst.args.get(3 + usize::from(stored.is_some())) {
            Some(&mask) => self.at_width(mask, widest.lane_bits()),
            None => (0..self.reg_count(widest)).map(|_| self.constant_mask(u64::MAX)).collect(),
        };
        let masks = self.without_spare_lanes(masks, widest);
        let (indices, stored) = (
            self.in_steps(inst.args[1], index_type.lane_bytes(), step),
            stored.map(|x| self.in_steps(x, share.bytes(), step)),
        );
        let opcode = if stored.is_some() { VPSCATTER } else { VPGATHER };
        let opcode = opcode.plus(u8::from(index_type.lane_bits() == 64)).sized(share).spanning(widest);
        let mut results = Regs::new();
        for (part, (index, mask)) in indices.into_iter().zip(masks).enumerate() {
            let (first, keep) = match &stored {
                Some(regs) => (Use(regs[part]), Keep::Always),
                None => {
                    results.push(self.new_reg(RegClass::Float));
                    (Def(results[part]), Keep::ForResult)
                }
            };
            let action = Action::Gather(opcode, [first, NONE, Memory(Address { index: Some((index, shift)), ..base })]);
            self.push(action, &[Operand::reg_fixed_use(mask, Level::Avx512.gather_mask())], keep);
        }
        if results.len() > self.reg_count(data) { self.join_halves(&results) } else { results }
    }
}
