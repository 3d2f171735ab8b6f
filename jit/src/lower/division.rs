//! Integer division without the divide instruction, which is slow and has no vector form.

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::ssa;

/// Divides by a constant by multiplying (Granlund and Montgomery, 1994), and in lanes by anything else in floats.
pub fn expand(function: &mut Function) {
    ssa::expand_insts(function, |builder, value| {
        let inst = &builder.function[value];
        let (Op::Binary(op @ (SDiv | UDiv | SRem | URem)), &[x, y]) = (inst.op.clone(), &inst.args[..]) else {
            return None;
        };
        let (ty, signed) = (inst.ty, matches!(op, SDiv | SRem));
        let (quotient, y) = match builder.function.as_const(y) {
            Some(0) => return None,
            Some(divisor) if signed => (signed_by_constant(builder, x, ty.signed(divisor)), y),
            Some(divisor) => (unsigned_by_constant(builder, x, divisor), y),
            None if builder.function[y].op == Op::Splat && ty.lane_bits() <= 32 => {
                by_uniform(builder, x, builder.function[y].args[0], signed)
            }
            None if ty.is_vector() && ty.lane_bits() <= 32 => {
                let y = safe_divisor(builder, x, y, signed);
                (in_floats(builder, x, y, signed), y)
            }
            None => return None,
        };
        if matches!(op, SDiv | UDiv) {
            return Some(quotient);
        }
        let product = builder.binary(Mul, quotient, y);
        Some(builder.binary(Sub, x, product))
    });
}

fn unsigned_by_constant(builder: &mut Builder, x: Value, divisor: u64) -> Value {
    if divisor.is_power_of_two() {
        return builder.binary_const(LShr, x, divisor.ilog2().into());
    }
    let (width, log, divisor) = (builder.ty(x).lane_bits(), divisor.ilog2(), u128::from(divisor));
    let short = (1u128 << (width + log)).div_ceil(divisor);
    if short * divisor - (1 << (width + log)) <= 1 << log {
        let high = builder.binary_const(UMulHi, x, short as u64);
        return builder.binary_const(LShr, high, log.into());
    }
    // The multiplier has one bit more than a lane, which is added separately.
    let multiplier = (((2 << log) - divisor) << width) / divisor + 1;
    let high = builder.binary_const(UMulHi, x, multiplier as u64);
    let rest = builder.binary(Sub, x, high);
    let half = builder.binary_const(LShr, rest, 1);
    let sum = builder.binary(Add, half, high);
    builder.binary_const(LShr, sum, log.into())
}

fn signed_by_constant(builder: &mut Builder, x: Value, divisor: i64) -> Value {
    let (ty, magnitude) = (builder.ty(x), divisor.unsigned_abs());
    let (width, log) = (ty.lane_bits(), magnitude.ilog2());
    let sign = builder.binary_const(AShr, x, (width - 1).into());
    let quotient = if magnitude.is_power_of_two() {
        let bias = match magnitude {
            2 => builder.binary_const(LShr, x, (width - 1).into()),
            _ => builder.binary_const(And, sign, magnitude - 1),
        };
        let biased = builder.binary(Add, x, bias);
        builder.binary_const(AShr, biased, log.into())
    } else {
        let multiplier = (1u128 << (width + log)) / u128::from(magnitude) + 1;
        let high = builder.binary_const(SMulHi, x, multiplier as u64);
        let sum = builder.binary(Add, high, x);
        let floor = builder.binary_const(AShr, sum, log.into());
        builder.binary(Sub, floor, sign)
    };
    let zero = builder.constant(ty, 0);
    if divisor < 0 { builder.binary(Sub, zero, quotient) } else { quotient }
}

/// Keeps the divisions that are left for the machine from trapping.
pub fn guard(function: &mut Function) {
    ssa::expand_insts(function, |builder, value| {
        let inst = &builder.function[value];
        if let (&Op::Binary(op @ (SDiv | UDiv | SRem | URem)), &[x, y]) = (&inst.op, &inst.args[..]) {
            builder.function[value].args[1] = safe_divisor(builder, x, y, matches!(op, SDiv | SRem));
        }
        None
    });
}

/// The divisor, or 1 where dividing would trap.
fn safe_divisor(builder: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    let ty = builder.ty(x);
    let mut traps = builder.compare_const(Compare::Eq, y, 0);
    if signed {
        let least = builder.compare_const(Compare::Eq, x, 1 << (ty.lane_bits() - 1));
        let minus_one = builder.compare_const(Compare::Eq, y, u64::MAX);
        let overflows = builder.binary(And, least, minus_one);
        traps = builder.binary(Or, traps, overflows);
    }
    let one = builder.constant(ty, 1);
    builder.select(traps, one, y)
}

/// The float holds both exactly, with enough digits to spare that rounding never reaches the next integer.
fn in_floats(builder: &mut Builder, x: Value, y: Value, signed: bool) -> Value {
    let ty = builder.ty(x);
    let float = ty.with_scalar(if ty.lane_bits() == 32 { Scalar::F64 } else { Scalar::F32 });
    let [x, y] = [x, y].map(|int| builder.cast(if signed { Cast::SToF } else { Cast::UToF }, int, float));
    let quotient = builder.binary(FDiv, x, y);
    builder.cast(if signed { Cast::FToS } else { Cast::FToU }, quotient, ty)
}

/// Multiplies by a reciprocal, which a loop computes once. Gives the quotient, and the divisor that it is for.
fn by_uniform(builder: &mut Builder, x: Value, y: Value, signed: bool) -> (Value, Value) {
    // The excess outweighs all rounding, yet cannot carry a quotient that is not whole to the next integer.
    const ABOVE_ONE: f64 = 1.0 + 1.0 / (1u64 << 40) as f64;
    let (ty, scalar) = (builder.ty(x), builder.ty(y));
    let (is_zero, one) = (builder.compare_const(Compare::Eq, y, 0), builder.constant(scalar, 1));
    let y = builder.select(is_zero, one, y);
    let magnitude = if signed { builder.push(Op::Unary(Unary::Abs), scalar, &[y]) } else { y };
    let (above_one, magnitude) =
        (builder.constant(Type::F64, ABOVE_ONE.to_bits()), builder.cast(Cast::UToF, magnitude, Type::F64));
    let reciprocal = builder.binary(FDiv, above_one, magnitude);
    let reciprocal = builder.splat(reciprocal, ty.lanes);
    let dividend = builder.cast(if signed { Cast::SToF } else { Cast::UToF }, x, ty.with_scalar(Scalar::F64));
    let product = builder.binary(FMul, dividend, reciprocal);
    let mut quotient = builder.cast(if signed { Cast::FToS } else { Cast::FToU }, product, ty);
    if signed {
        let sign = builder.binary_const(AShr, y, (scalar.lane_bits() - 1).into());
        let sign = builder.splat(sign, ty.lanes);
        let flipped = builder.binary(Xor, quotient, sign);
        quotient = builder.binary(Sub, flipped, sign);
    }
    (quotient, builder.splat(y, ty.lanes))
}
