//! Addresses, loads, stores and atomics.

use lanecl_ir::*;
use regalloc2::{Operand, RegClass, VReg};
use smallvec::smallvec;

use super::function::{Lowering, Regs, class_of, reg_count};
use super::machine::Field::{Def, Digit, Memory, Update, Use};
use super::machine::*;
use super::opcodes::*;

const MFENCE: &[u8] = &[0x0f, 0xae, 0xf0];
/// Offsets are folded up to this, which leaves room to add a frame's and a vector's own.
const FARTHEST: i64 = 1 << 30;

/// The integers that cover fewer than 16 bytes, as offsets and types.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, Type)> {
    let sizes = [Type::I64, Type::I32, Type::I16, Type::I8].into_iter().filter(move |ty| bytes & ty.bytes() != 0);
    sizes.map(move |ty| (bytes & !(2 * ty.bytes() - 1), ty))
}

impl Lowering<'_> {
    /// The address in a pointer, with as much of its arithmetic as an operand can do.
    fn address(&mut self, pointer: Value) -> Address {
        let inst = &self.source[pointer];
        // What was hoisted out of a loop takes one register, where its parts would take two.
        let is_near = || {
            self.defined_in[pointer.index()]
                .is_some_and(|block| self.forest.depth(block) >= self.forest.depth(self.block))
        };
        match inst.op {
            Op::VariableAddr(variable) => self.variable(variable),
            Op::Cast(Cast::Space) => self.address(inst.args[0]),
            Op::PtrAdd(scale)
                if self.constant_offset(inst).is_some() || (matches!(scale, 1 | 2 | 4 | 8) && is_near()) =>
            {
                self.computed_address(pointer)
            }
            _ => Address::new(Base::Reg(self.reg(pointer)), 0),
        }
    }

    fn constant_offset(&self, inst: &Inst) -> Option<i64> {
        let Op::PtrAdd(scale) = inst.op else { return None };
        Some(scale.wrapping_mul(self.source.as_const(inst.args[1])? as i64))
            .filter(|offset| (-FARTHEST..FARTHEST).contains(offset))
    }

    /// The same, for a `ptr_add` that has to be done here.
    pub fn computed_address(&mut self, pointer: Value) -> Address {
        let inst = &self.source[pointer];
        let Op::PtrAdd(scale) = inst.op else { unreachable!("it is pointer arithmetic") };
        let plain = |this: &mut Self| Address::new(Base::Reg(this.reg(inst.args[0])), 0);
        if let Some(offset) = self.constant_offset(inst) {
            let inner = self.address(inst.args[0]);
            let inner = if (i64::from(inner.offset) + offset).abs() < FARTHEST { inner } else { plain(self) };
            return Address { offset: inner.offset + offset as i32, ..inner };
        }
        let base = match self.source[inst.args[0]].op {
            Op::VariableAddr(variable) => self.variable(variable),
            _ => plain(self),
        };
        let (index, shift) = (self.reg(inst.args[1]), scale.trailing_zeros().min(3));
        Address { index: Some((self.scaled(Type::I64, index, scale >> shift), shift as u8)), ..base }
    }

    /// Whether a value is a load whose only user may read the memory itself.
    pub fn is_foldable(&self, value: Value) -> bool {
        self.use_counts[value.index()] == 1 && self.loaded_at.get(&value) == Some(&self.epoch)
    }

    pub fn foldable_load(&mut self, value: Value) -> Option<Address> {
        self.is_foldable(value).then(|| self.address(self.source[value].args[0]))
    }

    pub fn memory(&mut self, value: Value) -> Regs {
        let inst = &self.source[value];
        match inst.op {
            Op::Fence => self.push(Action::Bytes(MFENCE), &[], Keep::Always),
            Op::Simd(Simd::Gather) => return self.gather(inst),
            _ => return self.access(value, inst),
        }
        Regs::new()
    }

    fn access(&mut self, value: Value, inst: &Inst) -> Regs {
        let (address, args) = (self.address(inst.args[0]), &inst.args[..]);
        match inst.op {
            Op::Load(access) => {
                if self.folds_loads && !access.volatile {
                    self.loaded_at.insert(value, self.epoch);
                }
                return self.load(inst.ty, address);
            }
            Op::Atomic(Atomic::Load) => {
                // No earlier load may be put off past it.
                self.epoch += 1;
                return self.load(inst.ty, address);
            }
            Op::Atomic(op) => return smallvec![self.atomic(op, args, address)],
            Op::Store(_) => self.store(args[1], address),
            Op::Simd(Simd::Prefetch) => self.effect(PREFETCH, [Digit(1), NONE, Memory(address)], Immediate::None),
            Op::Simd(Simd::Stream) => {
                for (at, reg) in (0..).step_by(32).zip(self.regs(args[1])) {
                    self.effect(VMOVNTPS, [Use(reg), NONE, Memory(address.plus(at))], Immediate::None);
                }
            }
            Op::Simd(Simd::MaskedLoad) => {
                let masks = (0..).step_by(32).zip(self.word_masks(args[1], inst.ty));
                return masks
                    .map(|(at, mask)| self.vex(VPMASKMOV.spanning(inst.ty), mask, Memory(address.plus(at))))
                    .collect();
            }
            Op::Simd(Simd::MaskedStore) => {
                let (ty, regs) = (self.source.ty(args[1]), self.regs(args[1]));
                for ((at, mask), reg) in (0..).step_by(32).zip(self.word_masks(args[2], ty)).zip(regs) {
                    self.effect(
                        VPMASKMOV_STORE.spanning(ty),
                        [Use(reg), Use(mask), Memory(address.plus(at))],
                        Immediate::None,
                    );
                }
            }
            ref op => unreachable!("{op:?} is lowered before the back end"),
        }
        Regs::new()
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

    fn load(&mut self, ty: Type, address: Address) -> Regs {
        if class_of(ty) == RegClass::Int {
            return smallvec![
                self.int_op([MOVZX8, MOVZX16, MOV, MOV.w(true)][ty.bytes().ilog2() as usize], Memory(address))
            ];
        }
        let part = |at: u32| match ty.bytes() - at {
            32.. => self.vex_unary(VMOVUPS.l(true), Memory(address.plus(at))),
            rest => {
                let halves: Regs =
                    (0..rest).step_by(16).map(|half| self.load_half(address.plus(at + half), rest - half)).collect();
                self.join_halves(&halves)[0]
            }
        };
        (0..ty.bytes()).step_by(32).map(part).collect()
    }

    fn load_half(&mut self, address: Address, bytes: u32) -> VReg {
        if bytes >= 16 {
            return self.vex_unary(VMOVUPS, Memory(address));
        }
        let mut reg = self.set(RegClass::Float, 0);
        for (at, piece) in pieces(bytes) {
            reg = match (at, piece.bytes()) {
                (0, 4 | 8) => self.vex_unary(VMOVD.sized(piece), Memory(address)),
                (_, size) => {
                    self.vex_with(VPINSR.of(piece).sized(piece), reg, Memory(address.plus(at)), (at / size) as u8)
                }
            };
        }
        reg
    }

    fn store(&mut self, x: Value, address: Address) {
        let (ty, regs) = (self.source.ty(x), self.regs(x));
        if class_of(ty) == RegClass::Int {
            return self.effect(MOV_STORE.exactly(ty), [Use(regs[0]), NONE, Memory(address)], Immediate::None);
        }
        for (at, reg) in (0..).step_by(32).zip(regs) {
            let rest = ty.bytes() - at;
            if rest >= 16 {
                self.effect(VMOVUPS_STORE.l(rest >= 32), [Use(reg), NONE, Memory(address.plus(at))], Immediate::None);
            }
            let (start, last) = if (17..32).contains(&rest) { (at + 16, self.high_half(reg)) } else { (at, reg) };
            for (offset, piece) in pieces(if rest < 32 { rest % 16 } else { 0 }) {
                let (opcode, lane) = match (offset, piece.bytes()) {
                    (0, 4 | 8) => (VMOVD_OUT, Immediate::None),
                    (_, size) => (VPEXTR.of(piece), Immediate::Byte((offset / size) as u8)),
                };
                self.effect(opcode.sized(piece), [Use(last), NONE, Memory(address.plus(start + offset))], lane);
            }
        }
    }

    fn gather(&mut self, inst: &Inst) -> Regs {
        let (index_type, scale) =
            (self.source.ty(inst.args[1]), self.source.as_const(inst.args[2]).expect("it is a constant"));
        let share = Type::new(Scalar::int(8 * inst.ty.bytes() / u32::from(index_type.lanes)).expect("4 or 8 bytes"), 1);
        let base = match self.address(inst.args[0]) {
            address @ Address { index: None, .. } => address,
            _ => Address::new(Base::Reg(self.reg(inst.args[0])), 0),
        };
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
        if parts.len() > reg_count(inst.ty) { self.join_halves(&parts) } else { parts }
    }

    fn atomic(&mut self, op: Atomic, args: &[Value], address: Address) -> VReg {
        let (ty, x, old) = (self.source.ty(args[1]), self.reg(args[1]), self.new_reg(RegClass::Int));
        if op == Atomic::CompareExchange {
            let fields = [Use(self.reg(args[2])), NONE, Memory(address)];
            let implied = [Operand::reg_fixed_use(x, RAX), Operand::reg_fixed_def(old, RAX)];
            self.push(Action::Plain(CMPXCHG.exactly(ty), fields, Immediate::None), &implied, Keep::Always);
        } else {
            let opcode = if op == Atomic::Add { XADD } else { XCHG };
            self.effect(opcode.exactly(ty), [Update(x, old), NONE, Memory(address)], Immediate::None);
        }
        old
    }
}
