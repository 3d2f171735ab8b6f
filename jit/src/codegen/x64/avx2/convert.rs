//! Narrowing integers, and converting floats to integers.

use lanecl_ir::*;
use lanecl_opt::eval;
use regalloc2::{RegClass, VReg};

use crate::codegen::x64::function::{Lowering, Regs};
use crate::codegen::x64::machine::Field::{Any, Use};
use crate::codegen::x64::machine::*;
use crate::codegen::x64::opcodes::*;

impl Lowering<'_> {
    /// The machine converts what is out of range to the least integer. Gives `x` with zero for a NaN, and a mask of
    /// what is too large, whose result is right once it is flipped.
    pub fn for_saturation(&mut self, x: VReg, from: Type, to: Type) -> (VReg, VReg) {
        let limit = self.pooled(from, eval::from_f64(from, (1u64 << (to.lane_bits() - 1)) as f64));
        let is_number = self.vex_with(VCMP.float(from), x, Use(x), predicate::ORDERED);
        (
            self.vex(VPAND.spanning(from), x, Use(is_number)),
            self.vex_with(VCMP.float(from), x, limit, predicate::GREATER_OR_EQUAL),
        )
    }

    /// One register of floats or doubles as signed 32-bit integers.
    pub fn saturate_to_words(&mut self, x: VReg, from: Type, to: Type) -> VReg {
        let (number, too_large) = self.for_saturation(x, from, to);
        if from.lane_bits() == 32 {
            let raw = self.vex_unary(VCVTTPS2DQ.spanning(from), Use(number));
            return self.vex(VPXOR.spanning(from), raw, Use(too_large));
        }
        let largest = self.pooled(from, eval::from_f64(from, i32::MAX.into()));
        let capped = self.vex(VMIN.float(from), number, largest);
        self.vex_unary(VCVTTPD2DQ.spanning(from), Use(capped))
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
}
