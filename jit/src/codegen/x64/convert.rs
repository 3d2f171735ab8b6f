//! Conversions between types, and between the two kinds of register.

use lanecl_ir::*;
use regalloc2::{RegClass, VReg};
use smallvec::smallvec;

use super::avx512::opcodes::VINSERTI64X4;
use super::function::{Lowering, Regs, class_of};
use super::machine::Field::{Any, Def, Memory, Use};
use super::machine::*;
use super::opcodes::*;

fn extension(from: Type, to: Type, signed: bool) -> Opcode {
    let steps = (to.lane_bytes() / from.lane_bytes()).ilog2() as u8;
    if signed { VPMOVSX } else { VPMOVZX }.plus([0, 3, 5][from.lane_bytes().ilog2() as usize] + steps - 1)
}

impl Lowering<'_> {
    /// A scalar in the low lane of a vector register.
    pub fn move_in(&mut self, ty: Type, reg: VReg) -> VReg {
        if reg.class() == RegClass::Float { reg } else { self.vex_unary(VMOVD.w(ty.bytes() > 4), Any(reg)) }
    }

    /// The low bytes of a vector register, in the kind of register that a type belongs in.
    pub fn move_out(&mut self, ty: Type, reg: VReg) -> VReg {
        if class_of(ty) == RegClass::Float {
            return reg;
        }
        let result = self.new_reg(RegClass::Int);
        self.push(
            Action::Plain(VMOVD_OUT.sized(ty), [Use(reg), NONE, Def(result)], Immediate::None),
            &[],
            Keep::ForResult,
        );
        result
    }

    pub fn cast(&mut self, op: Cast, value: Value) -> Regs {
        let x = self.source[value].args[0];
        let (from, to) = (self.source.ty(x), self.source.ty(value));
        match op {
            Cast::PtrToInt | Cast::IntToPtr | Cast::Space => self.regs(x),
            Cast::Bitcast if class_of(from) == class_of(to) => self.regs(x),
            Cast::Bitcast => {
                let reg = self.reg(x);
                let reg = self.move_in(from, reg);
                smallvec![self.move_out(to, reg)]
            }
            _ if !to.is_vector() => smallvec![self.scalar_cast(op, x, from, to)],
            Cast::SExt if from.is_bool() => self.at_width(x, to.lane_bits()),
            Cast::ZExt if from.is_bool() => {
                let one = self.pooled(to, 1);
                self.at_width(x, to.lane_bits()).into_iter().map(|mask| self.zero_unless(to, mask, one)).collect()
            }
            Cast::Trunc => {
                let regs = self.regs(x);
                self.narrow(regs, from, to, false)
            }
            _ => self.vector_cast(op, x, from, to),
        }
    }

    fn vector_cast(&mut self, op: Cast, x: Value, from: Type, to: Type) -> Regs {
        let opcode = match (op, from.lane_bits(), to.lane_bits()) {
            (Cast::ZExt | Cast::SExt, ..) => extension(from, to, op == Cast::SExt),
            (Cast::FloatResize, 16, _) => VCVTPH2PS,
            (Cast::FloatResize, 32, 64) => VCVT_FLOAT,
            (Cast::SToF, _, 32) => VCVTDQ2PS,
            (Cast::SToF, ..) => VCVTDQ2PD,
            _ => {
                let parts: Regs = self.regs(x).into_iter().map(|reg| self.shrink(op, reg, from, to)).collect();
                return if from.lane_bits() == to.lane_bits() { parts } else { self.join_halves(&parts) };
            }
        };
        match self.foldable_load(x).filter(|_| self.fills_registers(to)) {
            Some(address) => {
                let step = self.width() * from.lane_bytes() / to.lane_bytes();
                (0..self.reg_count(to) as u32)
                    .map(|part| self.vex_unary(opcode.spanning(to), Memory(address.plus(part * step))))
                    .collect()
            }
            None => {
                let regs = self.regs(x);
                self.expand(opcode, &regs, from, to)
            }
        }
    }

    /// A conversion of floats whose result is no wider than its operand, and starts its register.
    fn shrink(&mut self, op: Cast, x: VReg, from: Type, to: Type) -> VReg {
        match (op, from.lane_bits()) {
            (Cast::FloatResize, 32) => {
                let result = self.new_reg(RegClass::Float);
                self.push(
                    Action::Plain(VCVTPS2PH.spanning(from), [Use(x), NONE, Def(result)], Immediate::Byte(0)),
                    &[],
                    Keep::ForResult,
                );
                result
            }
            (Cast::FloatResize, _) => self.vex_unary(VCVT_FLOAT.float(from), Use(x)),
            _ => self.saturate_to_words(x, from, to),
        }
    }

    /// Applies an instruction that fills a register from the low bytes of its operand.
    fn expand(&mut self, opcode: Opcode, regs: &[VReg], from: Type, to: Type) -> Regs {
        let (width, count) = (self.width() as usize, self.reg_count(to));
        let step = width * from.lane_bytes() as usize / to.lane_bytes() as usize;
        let part = |part: usize| {
            let low = self.bytes_of(regs[part * step / width], part * step % width, step);
            self.vex_unary(opcode.spanning(to), Any(low))
        };
        (0..count).map(part).collect()
    }

    pub fn widen(&mut self, regs: &[VReg], from: Type, to: Type, signed: bool) -> Regs {
        self.expand(extension(from, to, signed), regs, from, to)
    }

    pub fn join_halves(&mut self, halves: &[VReg]) -> Regs {
        let insert = if self.is_avx512() { VINSERTI64X4 } else { VINSERTI128 };
        let join = |pair: &[VReg]| pair.get(1).map_or(pair[0], |&high| self.vex_with(insert, pair[0], Any(high), 1));
        halves.chunks(2).map(join).collect()
    }

    fn scalar_cast(&mut self, op: Cast, x: Value, from: Type, to: Type) -> VReg {
        if matches!(op, Cast::ZExt | Cast::SExt) && !from.is_bool() {
            let opcode = match (op, from.lane_bits()) {
                (Cast::ZExt, 8) => MOVZX8,
                (Cast::ZExt, 16) => MOVZX16,
                (Cast::ZExt, _) => MOV,
                (_, 8) => MOVSX8.sized(to),
                (_, 16) => MOVSX16.sized(to),
                _ => MOVSXD,
            };
            let x = self.int_operand(x, from.lane_bits());
            return self.int_op(opcode, x);
        }
        let x = self.reg(x);
        match (op, from.lane_bits(), to.lane_bits()) {
            (Cast::Trunc | Cast::ZExt, ..) => x,
            (Cast::SExt, ..) => self.negate(to, x),
            (Cast::SToF, ..) => {
                let zero = self.set(RegClass::Float, 0);
                self.vex(VCVTSI2.float(to).sized(from), zero, Any(x))
            }
            (Cast::FloatResize, 16, _) => {
                let lane = self.move_in(from, x);
                self.vex_unary(VCVTPH2PS, Use(lane))
            }
            (Cast::FloatResize, _, 32 | 64) => self.vex(VCVT_FLOAT.float(from), x, Use(x)),
            (Cast::FToS, _, 64) => {
                let (number, too_large) = self.for_saturation(x, from, to);
                let (raw, flip) =
                    (self.int_op(VCVTT2SI.float(from).w(true), Use(number)), self.move_out(Type::I32, too_large));
                let flip = self.int_op(MOVSXD, Any(flip));
                self.update(alu(XOR).w(true), raw, Any(flip))
            }
            _ => {
                let lane = self.shrink(op, x, from, to);
                self.move_out(to, lane)
            }
        }
    }
}
