//! Making and testing masks whose lanes are all ones or all zeros.

use lanecl_ir::*;
use regalloc2::VReg;

use crate::codegen::x64::function::Lowering;
use crate::codegen::x64::machine::Field::{Any, Use};
use crate::codegen::x64::opcodes::*;

impl Lowering<'_> {
    fn flip(&mut self, ty: Type, x: VReg) -> VReg {
        let ones = self.pooled(Type::I64, u64::MAX);
        self.vex(VPXOR.spanning(ty), x, ones)
    }

    pub fn int_comparison(&mut self, op: Compare, ty: Type, [x, y]: [Value; 2], part: usize) -> VReg {
        let (opcode, x, y) = match op {
            Compare::Eq | Compare::Ne => (VPCMPEQ, x, y),
            Compare::SLt => (VPCMPGT, y, x),
            _ => (VPCMPGT, x, y),
        };
        let (x, y) = (self.part(x, ty, part), self.operand(y, ty, part));
        let mask = self.vex(opcode.of(ty), x, y);
        if matches!(op, Compare::Ne | Compare::SLe) { self.flip(ty, mask) } else { mask }
    }

    /// A blend looks only at sign bits. This gives them for a test of one bit, and what the test is when they are set.
    pub fn in_sign_bit(&mut self, test: Value, ty: Type, part: usize) -> Option<(VReg, bool)> {
        let (&Op::Compare(op), &[x, y]) = (&self.source[test].op, &self.source[test].args[..]) else { return None };
        let (ints, masked) = (ty.as_int(), &self.source[x]);
        if !ty.is_vector() || ty.lane_bits() < 32 || masked.ty != ints || self.source.as_const(y) != Some(0) {
            return None;
        }
        if op == Compare::SLt {
            return Some((self.part(x, ints, part), true));
        }
        let (Compare::Eq, Op::Binary(Binary::And)) = (op, &masked.op) else { return None };
        let bit = self.source.as_const(masked.args[1]).filter(|bits| bits.is_power_of_two())?;
        let whole = self.part(masked.args[0], ints, part);
        Some((self.shift_by(ints, 6, whole, (ty.lane_bits() - 1 - bit.ilog2()) as u8), false))
    }

    fn sign_bits(&mut self, ty: Type, reg: VReg) -> VReg {
        let opcode = [VPMOVMSKB, VPMOVMSKB, VMOVMSKPS, VMOVMSKPD][ty.lane_bytes().ilog2() as usize];
        self.int_op(opcode.spanning(ty), Use(reg))
    }

    /// An `i64` with a bit for each lane.
    pub fn lane_bits(&mut self, mask: Value) -> VReg {
        let held = self.held(mask);
        let ty = if held.lane_bits() == 16 { held.with_scalar(Scalar::I8) } else { held };
        let regs = self.at_width(mask, ty.lane_bits());
        let mut bits = self.sign_bits(ty, regs[0]);
        for (index, &reg) in (1..).zip(&regs[1..]) {
            let part = self.sign_bits(ty, reg);
            let part = self.shift_left(Type::I64, part, index * self.width() / ty.lane_bytes());
            bits = self.update(alu(OR).w(true), bits, Any(part));
        }
        if ty.bytes() < 16 { self.alu_const(AND, Type::I32, bits, (1 << ty.lanes) - 1) } else { bits }
    }

    /// The sign bits of a mask's registers joined by `and` or by `or`, and those bits if every lane is set.
    fn folded_bits(&mut self, mask: Value, by_and: bool) -> (VReg, u32) {
        let ty = self.held(mask);
        if ty.bytes() < 16 {
            return (self.lane_bits(mask), (1 << ty.lanes) - 1);
        }
        let opcode = if by_and { VPAND } else { VPOR }.spanning(ty);
        let folded =
            self.regs(mask).into_iter().reduce(|a, b| self.vex(opcode, a, Any(b))).expect("a mask has a register");
        let count = ty.bytes().min(self.width()) / if ty.lane_bits() < 32 { 1 } else { ty.lane_bytes() };
        (self.sign_bits(ty, folded), u32::MAX >> (32 - count))
    }

    /// Sets the flags, and gives the condition under which all lanes are set, or else any.
    pub fn test_lanes(&mut self, mask: Value, wants_all: bool) -> u8 {
        let (bits, full) = self.folded_bits(mask, wants_all);
        self.compare_const(Type::I32, Any(bits), if wants_all { full as i32 } else { 0 });
        if wants_all { condition::EQUAL } else { condition::NOT_EQUAL }
    }
}
