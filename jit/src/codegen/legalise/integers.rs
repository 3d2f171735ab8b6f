//! Integer operations in terms of those that a target has.

use lanecl_ir::Binary::*;
use lanecl_ir::*;

use super::{lane_by_lane, widened};
use crate::target::{Gap, Target};

pub fn count_in_range(out: &mut Builder, count: Value) -> Value {
    out.binary_const(And, count, (out.ty(count).lane_bits() - 1).into())
}

fn lacks_min_max(target: &Target, ty: Type) -> bool {
    match ty.is_vector() {
        true => ty.lane_bits() == 64 && target.lacks(Gap::LongVectorMinMax),
        false => target.lacks(Gap::ScalarMinMax),
    }
}

pub fn binary(out: &mut Builder, target: &Target, op: Binary, x: Value, y: Value) -> Option<Value> {
    let (ty, constant) = (out.ty(x), out.function.as_const(y));
    let (bits, vector, signed) =
        (ty.lane_bits(), ty.is_vector(), matches!(op, SDiv | SRem | SMulHi | AShr | SMin | SMax));
    let in_wider = |out: &mut Builder, wider: u32| {
        let y = if matches!(op, Shl | LShr | AShr) && constant.is_none_or(|count| count >= bits.into()) {
            count_in_range(out, y)
        } else {
            y
        };
        let [x, y] = [x, y].map(|value| widened(out, value, wider, signed));
        let result = if matches!(op, SMulHi | UMulHi) {
            let product = out.binary(Mul, x, y);
            out.binary_const(LShr, product, bits.into())
        } else {
            out.binary(op, x, y)
        };
        out.cast(Cast::Trunc, result, ty)
    };
    let lacks = |gap: Gap| target.lacks(gap);
    let has_one_count = matches!(out.function[y].op, Op::Const(_) | Op::Splat);
    Some(match (op, vector, bits) {
        (Shl | LShr | AShr | RotL, true, _) if lacks(Gap::PerLaneShifts) && !has_one_count => {
            lane_by_lane(out, &Op::Binary(op), ty, &[x, y])
        }
        (Mul, true, _) if lacks(Gap::CheapMultiply) && constant.is_some_and(u64::is_power_of_two) => {
            out.binary_const(Shl, x, constant?.ilog2().into())
        }
        (Mul, true, 64)
            if lacks(Gap::CheapMultiply) && constant.is_some_and(|factor| factor.wrapping_sub(1).is_power_of_two()) =>
        {
            let shifted = out.binary_const(Shl, x, (constant? - 1).ilog2().into());
            out.binary(Add, shifted, x)
        }
        (RotL, false, 32 | 64) if constant.is_some() => return None,
        (RotL, true, 32 | 64) if !lacks(Gap::VectorRotations) => return None,
        (RotL, ..) if lacks(Gap::Rotations) => {
            let zero = out.constant(ty, 0);
            let opposite = constant.map(|count| out.constant(ty, count.wrapping_neg() % u64::from(bits)));
            let opposite = opposite.unwrap_or_else(|| out.binary(Sub, zero, y));
            let (high, low) = (out.binary(Shl, x, y), out.binary(LShr, x, opposite));
            out.binary(Or, high, low)
        }
        (SMin | SMax | UMin | UMax, ..) if lacks_min_max(target, ty) => {
            let less = out.compare(if signed { Compare::SLt } else { Compare::ULt }, x, y);
            if matches!(op, SMin | UMin) { out.select(less, x, y) } else { out.select(less, y, x) }
        }
        (SDiv | UDiv | SRem | URem, true, _) if lacks(Gap::VectorDivision) => {
            lane_by_lane(out, &Op::Binary(op), ty, &[x, y])
        }
        (SMulHi | UMulHi, true, 64) if lacks(Gap::LongHighProduct) => lane_by_lane(out, &Op::Binary(op), ty, &[x, y]),
        (SDiv | UDiv | SRem | URem | SMulHi | UMulHi | Shl | LShr | AShr, false, 8 | 16)
            if lacks(Gap::NarrowScalars) =>
        {
            in_wider(out, 32)
        }
        (SMulHi | UMulHi, false, 32) if lacks(Gap::NarrowScalars) => in_wider(out, 64),
        (Shl | LShr, true, 8) if lacks(Gap::ByteVectors) && constant.is_some() && ty.lanes.is_multiple_of(2) => {
            let count = constant? % 8;
            let pairs = out.cast(Cast::Bitcast, x, Type::I16.with_lanes(ty.lanes / 2));
            let shifted = out.binary_const(op, pairs, count);
            let bytes = out.cast(Cast::Bitcast, shifted, ty);
            out.binary_const(And, bytes, if op == Shl { 0xff << count } else { 0xff >> count })
        }
        (Shl | LShr | AShr, true, 8 | 16) if lacks(Gap::NarrowPerLaneShifts) && constant.is_none() => in_wider(out, 32),
        (Mul | SMulHi | UMulHi | Shl | LShr | AShr, true, 8) if lacks(Gap::ByteVectors) => in_wider(out, 16),
        (AShr, true, 64) if lacks(Gap::LongVectorArithmeticShift) => {
            let top = out.constant(ty, 1 << 63);
            let sign = match constant {
                Some(count) => out.constant(ty, 1 << 63 >> (count % 64)),
                None => out.binary(LShr, top, y),
            };
            let shifted = out.binary(LShr, x, y);
            let flipped = out.binary(Xor, shifted, sign);
            out.binary(Sub, flipped, sign)
        }
        _ => return None,
    })
}

pub fn unary(out: &mut Builder, target: &Target, op: Unary, x: Value) -> Option<Value> {
    let ty = out.ty(x);
    let bits = ty.lane_bits();
    let lacks_zero_counts = if ty.is_vector() {
        target.lacks(Gap::VectorZeroCounts)
    } else {
        bits < 32 && target.lacks(Gap::NarrowScalars)
    };
    let count_ones = |out: &mut Builder, x: Value| out.push(Op::Unary(Unary::Popcount), ty, &[x]);
    Some(match op {
        Unary::Abs if !lacks_min_max(target, ty) => return None,
        Unary::Abs => {
            let zero = out.constant(ty, 0);
            let negated = out.binary(Sub, zero, x);
            out.binary(SMax, x, negated)
        }
        _ if !lacks_zero_counts => return None,
        Unary::Clz if bits >= 32 && !target.lacks(Gap::VectorLeadingZeros) => return None,
        Unary::Ctz => {
            let (below, others) = (out.binary_const(Add, x, u64::MAX), out.not(x));
            let trailing = out.binary(And, below, others);
            count_ones(out, trailing)
        }
        Unary::Clz => {
            let smeared = (0..bits.ilog2()).fold(x, |x, step| {
                let shifted = out.binary_const(LShr, x, 1 << step);
                out.binary(Or, x, shifted)
            });
            let leading = out.not(smeared);
            count_ones(out, leading)
        }
        _ if ty.is_vector() => return None,
        _ => {
            let word = widened(out, x, 32, false);
            let count = out.push(Op::Unary(op), Type::I32, &[word]);
            out.cast(Cast::Trunc, count, ty)
        }
    })
}

pub fn comparison(out: &mut Builder, target: &Target, op: Compare, x: Value, y: Value) -> Option<Value> {
    let ty = out.ty(x);
    if ty.is_int() && !ty.is_vector() && ty.lane_bits() < 32 && target.lacks(Gap::NarrowScalars) {
        let [x, y] = [x, y].map(|value| widened(out, value, 32, matches!(op, Compare::SLt | Compare::SLe)));
        return Some(out.compare(op, x, y));
    }
    if !ty.is_vector() || !matches!(op, Compare::ULt | Compare::ULe) || !target.lacks(Gap::UnsignedVectorComparisons) {
        return None;
    }
    let top = 1 << (ty.lane_bits() - 1);
    let [x, y] = [x, y].map(|value| match out.function.as_const(value) {
        Some(known) => out.constant(ty.as_int(), known ^ top),
        None => {
            let bits = out.cast(Cast::PtrToInt, value, ty.as_int());
            out.binary_const(Xor, bits, top)
        }
    });
    Some(out.compare(if op == Compare::ULt { Compare::SLt } else { Compare::SLe }, x, y))
}
