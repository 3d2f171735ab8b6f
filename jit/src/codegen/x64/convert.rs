//! Conversions between types, and between the two kinds of register.

use lanecl_ir::*;
use lanecl_opt::eval;
use regalloc2::{RegClass, VReg};
use smallvec::smallvec;

use super::function::{Lowering, Regs, class_of, reg_count};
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
                self.at_width(x, to.lane_bits())
                    .into_iter()
                    .map(|mask| self.vex(VPAND.spanning(to), mask, one))
                    .collect()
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
        match self.foldable_load(x).filter(|_| to.bytes() == 16 || to.bytes().is_multiple_of(REGISTER_BYTES)) {
            Some(address) => {
                let step = REGISTER_BYTES * from.lane_bytes() / to.lane_bytes();
                (0..reg_count(to) as u32)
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
            (_, 32) => {
                let (number, too_large) = self.for_saturation(x, from, to);
                let raw = self.vex_unary(VCVTTPS2DQ.spanning(from), Use(number));
                self.vex(VPXOR.spanning(from), raw, Use(too_large))
            }
            _ => {
                let (number, _) = self.for_saturation(x, from, to);
                let largest = self.pooled(from, eval::from_f64(from, i32::MAX.into()));
                let capped = self.vex(VMIN.float(from), number, largest);
                self.vex_unary(VCVTTPD2DQ.spanning(from), Use(capped))
            }
        }
    }

    /// The machine converts what is out of range to the least integer. Gives `x` with zero for a NaN, and a mask of
    /// what is too large, whose result is right once it is flipped.
    fn for_saturation(&mut self, x: VReg, from: Type, to: Type) -> (VReg, VReg) {
        let limit = self.pooled(from, eval::from_f64(from, (1u64 << (to.lane_bits() - 1)) as f64));
        let is_number = self.vex_with(VCMP.float(from), x, Use(x), predicate::ORDERED);
        (
            self.vex(VPAND.spanning(from), x, Use(is_number)),
            self.vex_with(VCMP.float(from), x, limit, predicate::GREATER_OR_EQUAL),
        )
    }

    /// Applies an instruction that fills a register from the low bytes of its operand.
    fn expand(&mut self, opcode: Opcode, regs: &[VReg], from: Type, to: Type) -> Regs {
        let step = (REGISTER_BYTES * from.lane_bytes() / to.lane_bytes()) as usize;
        let part = |part: usize| {
            let (reg, start) = (regs[part * step / 32], part * step % 32);
            let picks: Vec<_> = (start..start + step).map(|byte| Some((reg, byte as u8))).collect();
            let low = self.permute(&picks);
            self.vex_unary(opcode.spanning(to), Any(low))
        };
        (0..reg_count(to)).map(part).collect()
    }

    pub fn widen(&mut self, regs: &[VReg], from: Type, to: Type, signed: bool) -> Regs {
        self.expand(extension(from, to, signed), regs, from, to)
    }

    pub fn join_halves(&mut self, halves: &[VReg]) -> Regs {
        halves
            .chunks(2)
            .map(|pair| pair.get(1).map_or(pair[0], |&high| self.vex_with(VINSERTI128, pair[0], Any(high), 1)))
            .collect()
    }

    /// Keeps each lane's low bits. Packing saturates, so unless the lanes are a mask's, the high bits are cleared first.
    pub fn narrow(&mut self, mut regs: Regs, mut from: Type, to: Type, mut is_clear: bool) -> Regs {
        let pack = if is_clear { VPACKSS } else { VPACKUS };
        while from.lane_bits() > to.lane_bits() {
            if from.lane_bits() < 64 && !std::mem::replace(&mut is_clear, true) {
                let low_bits = self.pooled(from, to.lane_mask());
                regs = regs.into_iter().map(|reg| self.vex(VPAND.spanning(from), reg, low_bits)).collect();
            }
            let halve = |pair: &[VReg]| {
                let wide = pair.len() == 2;
                let high = if wide {
                    pair[1]
                } else if from.bytes() > 16 {
                    self.high_half(pair[0])
                } else {
                    pair[0]
                };
                let packed = match from.lane_bits() {
                    64 => self.vex_with(VSHUFPS.l(wide), pair[0], Any(high), 0x88),
                    _ => self.vex(pack.of(from).l(wide), pair[0], Any(high)),
                };
                // Packing works within each half of a register.
                if wide {
                    self.compute(RegClass::Float, VPERMQ, NONE, Use(packed), Immediate::Byte(0xd8))
                } else {
                    packed
                }
            };
            regs = regs.chunks(2).map(halve).collect();
            from = from.with_scalar(Scalar::int(from.lane_bits() / 2).expect("above 8 bits"));
        }
        regs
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
