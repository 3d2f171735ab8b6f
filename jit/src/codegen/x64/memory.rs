//! Addresses, loads, stores and atomics.

use lanecl_ir::*;
use regalloc2::{Operand, RegClass, VReg};
use smallvec::smallvec;

use super::function::{Lowering, Regs, class_of};
use super::machine::Field::{Digit, Memory, Update, Use};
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
    pub fn address(&mut self, pointer: Value) -> Address {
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

    /// The same without an index register, for a gather or a scatter to add its own.
    pub fn unindexed_address(&mut self, pointer: Value) -> Address {
        match self.address(pointer) {
            address @ Address { index: None, .. } => address,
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
                for (at, reg) in (0..).step_by(self.width() as usize).zip(self.regs(args[1])) {
                    self.effect(
                        VMOVNTPS.holding(self.width()),
                        [Use(reg), NONE, Memory(address.plus(at))],
                        Immediate::None,
                    );
                }
            }
            Op::Simd(Simd::MaskedLoad) => return self.load_words(inst.ty, address, args[1]),
            Op::Simd(Simd::MaskedStore) => self.store_words(args[1], address, args[2]),
            ref op => unreachable!("{op:?} is lowered before the back end"),
        }
        Regs::new()
    }

    fn load(&mut self, ty: Type, address: Address) -> Regs {
        if class_of(ty) == RegClass::Int {
            return smallvec![
                self.int_op([MOVZX8, MOVZX16, MOV, MOV.w(true)][ty.bytes().ilog2() as usize], Memory(address))
            ];
        }
        let width = self.width();
        let part = |at: u32| match (ty.bytes() - at).min(width) {
            whole @ (32 | 64) => self.vex_unary(VMOVUPS.holding(whole), Memory(address.plus(at))),
            rest @ 17.. if self.is_avx512() => self.load_first_bytes(address.plus(at), rest),
            rest => {
                let halves: Regs =
                    (0..rest).step_by(16).map(|half| self.load_half(address.plus(at + half), rest - half)).collect();
                self.join_halves(&halves)[0]
            }
        };
        (0..ty.bytes()).step_by(width as usize).map(part).collect()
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
        for (at, reg) in (0..).step_by(self.width() as usize).zip(regs) {
            let rest = (ty.bytes() - at).min(self.width());
            if self.is_avx512() && rest > 16 && !rest.is_power_of_two() {
                return self.store_first_bytes(reg, address.plus(at), rest);
            }
            if rest >= 16 {
                let opcode = VMOVUPS_STORE.holding(1 << rest.ilog2());
                self.effect(opcode, [Use(reg), NONE, Memory(address.plus(at))], Immediate::None);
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
