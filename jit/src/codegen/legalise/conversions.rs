//! Conversions between integers and floats in terms of those that a target has.

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::eval;

use super::{lane_by_lane, widened};
use crate::target::{Gap, Target};

fn float_const(out: &mut Builder, ty: Type, x: f64) -> Value {
    out.constant(ty, eval::from_f64(ty, x))
}

pub fn conversion(out: &mut Builder, target: &Target, op: Cast, x: Value, to: Type) -> Option<Value> {
    let (from, signed) = (out.ty(x), matches!(op, Cast::SToF | Cast::FToS));
    let [lacks_narrow, lacks_unsigned, lacks_long] =
        [Gap::NarrowConversions, Gap::UnsignedConversions, Gap::LongVectorConversions].map(|gap| target.lacks(gap));
    Some(match (op, to.is_vector(), from.lane_bits(), to.lane_bits()) {
        (Cast::SToF | Cast::UToF, _, 8 | 16, _) if lacks_narrow => {
            let wide = widened(out, x, 32, signed);
            out.cast(Cast::SToF, wide, to)
        }
        (Cast::UToF, false, 32, _) if lacks_unsigned => {
            let wide = widened(out, x, 64, false);
            out.cast(Cast::SToF, wide, to)
        }
        (Cast::UToF, true, 32, _) | (Cast::SToF | Cast::UToF, true, 64, 64) if lacks_unsigned => {
            // Both halves convert exactly, so only their sum is rounded.
            let half = from.lane_bits() / 2;
            let parts =
                [(out.binary_const(LShr, x, half.into()), signed), (out.binary_const(And, x, (1 << half) - 1), false)];
            let [high, low] = parts.map(|(part, signed)| {
                let word = out.cast(Cast::Trunc, part, from.with_scalar(Scalar::I32));
                out.cast(if signed || half < 32 { Cast::SToF } else { Cast::UToF }, word, to)
            });
            let scale = float_const(out, to, (1u64 << half) as f64);
            out.push(Op::Fma, to, &[high, scale, low])
        }
        (Cast::SToF | Cast::UToF, true, 64, _) | (Cast::FToS | Cast::FToU, true, _, 64) if lacks_long => {
            lane_by_lane(out, &Op::Cast(op), to, &[x])
        }
        (Cast::UToF, ..) if lacks_unsigned => {
            // Halving keeps the lowest bit, so that the rounding is the same.
            let (half, odd) = (out.binary_const(LShr, x, 1), out.binary_const(And, x, 1));
            let half = out.binary(Or, half, odd);
            let [half, plain] = [half, x].map(|value| out.cast(Cast::SToF, value, to));
            let (doubled, is_large) = (out.binary(FAdd, half, half), out.compare_const(Compare::SLt, x, 0));
            out.select(is_large, doubled, plain)
        }
        (Cast::FToS | Cast::FToU, _, _, 8 | 16) if lacks_narrow => {
            let high = if signed { to.lane_mask() >> 1 } else { to.lane_mask() };
            let word = out.cast(Cast::FToS, x, to.with_scalar(Scalar::I32));
            let raised = out.binary_const(SMax, word, if signed { !high } else { 0 });
            let clamped = out.binary_const(SMin, raised, high);
            out.cast(Cast::Trunc, clamped, to)
        }
        (Cast::FToU, ..) if lacks_unsigned => {
            // What is too large for a signed integer is converted again, less the top bit, and the two are added.
            let top = 1u64 << (to.lane_bits() - 1);
            let limit = float_const(out, from, top as f64);
            let (excess, is_large) = (out.binary(FSub, x, limit), out.compare(Compare::FLe, limit, x));
            let reduced = out.select(is_large, excess, x);
            let low = out.cast(Cast::FToS, reduced, to);
            let (low, high) = (out.binary_const(SMax, low, 0), out.cast(Cast::SExt, is_large, to));
            let high = out.binary_const(And, high, top);
            out.binary(Or, low, high)
        }
        _ => return None,
    })
}
