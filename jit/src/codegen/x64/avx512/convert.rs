//! Truncations, widened masks, and conversions between floats and integers of either sign.

use lanecl_ir::*;
use lanecl_opt::eval;
use regalloc2::VReg;
use smallvec::smallvec;

use super::opcodes::*;
use crate::codegen::x64::function::{Lowering, Regs};
use crate::codegen::x64::machine::Field::{Any, Use};
use crate::codegen::x64::machine::*;
use crate::codegen::x64::opcodes::*;

impl Lowering<'_> {
    pub fn cast_for_avx512(&mut self, op: Cast, value: Value) -> Option<Regs> {
        let x = self.source[value].args[0];
        let (from, to) = (self.source.ty(x), self.source.ty(value));
        Some(match (op, to.is_vector()) {
            (Cast::SExt, true) if from.is_bool() => self
                .at_width(x, to.lane_bits())
                .into_iter()
                .map(|mask| self.vex_unary(VPMOVM2.of(to), Use(mask)))
                .collect(),
            (Cast::Trunc, true) => {
                let mut lanes = Vec::new();
                self.add_lanes(x, from.lane(), &mut lanes);
                self.permute_lanes(&lanes, to.lane_bytes() as usize)
            }
            (Cast::UToF | Cast::FToS | Cast::FToU, false) => {
                let reg = self.reg(x);
                let lane = self.move_in(from, reg);
                let converted = self.convert_register(op, lane, from, to);
                smallvec![self.move_out(to, converted)]
            }
            (Cast::SToF | Cast::UToF | Cast::FToS | Cast::FToU, true) => self.convert_vector(op, x, from, to),
            _ => return None,
        })
    }

    fn convert_vector(&mut self, op: Cast, x: Value, from: Type, to: Type) -> Regs {
        let (regs, room) = (self.regs(x), 64 / from.lane_bytes().max(to.lane_bytes()) as usize);
        let [from_part, to_part] = [from, to].map(|ty| ty.with_lanes(ty.lanes.min(room as u16)));
        let step = room * from.lane_bytes() as usize;
        let part = |start: usize| {
            let source = self.bytes_of(regs[start / 64], start % 64, step);
            self.convert_register(op, source, from_part, to_part)
        };
        let parts: Regs = (0..from.bytes() as usize).step_by(step).map(part).collect();
        if to.lane_bits() < from.lane_bits() { self.join_halves(&parts) } else { parts }
    }

    /// The machine converts what is out of range to the least signed integer, or to the greatest unsigned one.
    fn convert_register(&mut self, op: Cast, x: VReg, from: Type, to: Type) -> VReg {
        let opcode = conversion(op, from, to);
        let mut compare = |limit: f64, predicate: u8| {
            let limit = self.pooled(from, eval::from_f64(from, limit));
            self.compare_floats(from, x, limit, predicate)
        };
        match op {
            Cast::FToU => {
                let is_positive = compare(0.0, predicate::GREATER);
                self.under_mask(opcode.zeroing(), NONE, Use(x), is_positive)
            }
            Cast::FToS => {
                let is_number = compare(0.0, predicate::ORDERED);
                let is_too_large = compare((1u64 << (to.lane_bits() - 1)) as f64, predicate::GREATER_OR_EQUAL);
                let raw = self.under_mask(opcode.zeroing(), NONE, Use(x), is_number);
                let greatest = self.pooled(to, to.lane_mask() >> 1);
                self.blend(to, is_too_large, greatest, raw)
            }
            _ => self.vex_unary(opcode, Any(x)),
        }
    }
}
