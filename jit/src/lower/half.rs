//! Half precision: each operation widens, and rounds its result. Afterwards halves are only moved.

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::ssa;

/// The difference of the two exponent biases, in a float's exponent field.
const REBIAS: u64 = 112 << 23;
/// The least normal half, as a float.
const LEAST_NORMAL: u64 = 113 << 23;

/// `native` says whether conversions between half and float may stay.
pub fn expand(function: &mut Function, native: bool) {
    let widen = if native { cast_to_float } else { widen };
    let narrow = if native { cast_to_half } else { narrow };
    if !function.insts.values().any(|inst| inst.ty.scalar == Scalar::F16) {
        return;
    }
    ssa::expand_insts(function, |builder, value| {
        let Inst { op, ty, args, .. } = builder.function[value].clone();
        let is_half = |ty: Type| ty.scalar == Scalar::F16;
        let computes = op.is_lanewise() && !matches!(op, Op::Select | Op::Cast(Cast::Bitcast));
        if !computes || !(is_half(ty) || is_half(builder.ty(args[0]))) {
            return None;
        }
        if let Op::Unary(op @ (Unary::FNeg | Unary::FAbs)) = op {
            let bits = builder.cast(Cast::Bitcast, args[0], ty.as_int());
            let bits = if op == Unary::FNeg {
                builder.binary_const(Xor, bits, 0x8000)
            } else {
                builder.binary_const(And, bits, 0x7fff)
            };
            return Some(builder.cast(Cast::Bitcast, bits, ty));
        }
        let mut wide: Values =
            args.iter().map(|&arg| if is_half(builder.ty(arg)) { widen(builder, arg) } else { arg }).collect();
        let single = ty.with_scalar(Scalar::F32);
        let exact = match op {
            Op::Cast(Cast::FloatResize) if is_half(ty) => wide[0],
            Op::Cast(Cast::FloatResize) => builder.cast(Cast::FloatResize, wide[0], ty),
            // A double holds the product exactly, and the sum closely enough.
            Op::Fma => {
                let double = ty.with_scalar(Scalar::F64);
                wide.iter_mut().for_each(|arg| *arg = builder.cast(Cast::FloatResize, *arg, double));
                builder.push(Op::MulAdd, double, &wide)
            }
            _ => builder.push(op, if is_half(ty) { single } else { ty }, &wide),
        };
        Some(if is_half(ty) { narrow(builder, exact) } else { exact })
    });
}

fn cast_to_float(builder: &mut Builder, half: Value) -> Value {
    builder.cast(Cast::FloatResize, half, builder.ty(half).with_scalar(Scalar::F32))
}

fn cast_to_half(builder: &mut Builder, mut x: Value) -> Value {
    let ty = builder.ty(x);
    if ty.scalar == Scalar::F64 {
        let bits = round_to_odd(builder, x);
        x = builder.cast(Cast::Bitcast, bits, ty.with_scalar(Scalar::F32));
    }
    builder.cast(Cast::FloatResize, x, ty.with_scalar(Scalar::F16))
}

fn widen(builder: &mut Builder, half: Value) -> Value {
    let ty = builder.ty(half);
    let (int, float) = (ty.with_scalar(Scalar::I32), ty.with_scalar(Scalar::F32));
    let bits = builder.cast(Cast::Bitcast, half, ty.as_int());
    let bits = builder.cast(Cast::ZExt, bits, int);
    let magnitude = builder.binary_const(And, bits, 0x7fff);
    let shifted = builder.binary_const(Shl, magnitude, 13);

    let normal = builder.binary_const(Add, shifted, REBIAS);
    let special = builder.binary_const(Or, shifted, 0x7f80_0000);
    // Read as if it had the least exponent, a subnormal is too large by just the hidden bit.
    let raised = builder.binary_const(Add, shifted, LEAST_NORMAL);
    let raised = builder.cast(Cast::Bitcast, raised, float);
    let subnormal = builder.binary_const(FSub, raised, LEAST_NORMAL);
    let subnormal = builder.cast(Cast::Bitcast, subnormal, int);

    let is_finite = builder.compare_const(Compare::SLt, magnitude, 0x7c00);
    let is_subnormal = builder.compare_const(Compare::SLt, magnitude, 0x400);
    let result = builder.select(is_finite, normal, special);
    let result = builder.select(is_subnormal, subnormal, result);
    let sign = builder.binary(Xor, bits, magnitude);
    let sign = builder.binary_const(Shl, sign, 16);
    let result = builder.binary(Or, result, sign);
    builder.cast(Cast::Bitcast, result, float)
}

/// Rounds a float or a double to nearest even.
fn narrow(builder: &mut Builder, x: Value) -> Value {
    const ONE_HALF: u64 = 0x3f00_0000;
    let ty = builder.ty(x);
    let (int, float) = (ty.with_scalar(Scalar::I32), ty.with_scalar(Scalar::F32));
    let bits = if ty == float { builder.cast(Cast::Bitcast, x, int) } else { round_to_odd(builder, x) };
    let magnitude = builder.binary_const(And, bits, 0x7fff_ffff);
    let kept = builder.binary_const(LShr, magnitude, 13);

    let odd = builder.binary_const(And, kept, 1);
    let normal = builder.binary_const(Add, magnitude, 0xfff_u64.wrapping_sub(REBIAS));
    let normal = builder.binary(Add, normal, odd);
    let normal = builder.binary_const(AShr, normal, 13);
    let normal = builder.binary_const(SMin, normal, 0x7c00);
    // Beside 0.5, a float's last bit is worth a subnormal half's, so the addition does the rounding.
    let small = builder.cast(Cast::Bitcast, magnitude, float);
    let subnormal = builder.binary_const(FAdd, small, ONE_HALF);
    let subnormal = builder.cast(Cast::Bitcast, subnormal, int);
    let subnormal = builder.binary_const(Sub, subnormal, ONE_HALF);
    let payload = builder.binary_const(And, kept, 0x1ff);
    let nan = builder.binary_const(Or, payload, 0x7e00);

    let is_subnormal = builder.compare_const(Compare::SLt, magnitude, LEAST_NORMAL);
    let is_number = builder.compare_const(Compare::SLt, magnitude, 0x7f80_0001);
    let result = builder.select(is_subnormal, subnormal, normal);
    let result = builder.select(is_number, result, nan);
    let sign = builder.binary(Xor, bits, magnitude);
    let sign = builder.binary_const(LShr, sign, 16);
    let result = builder.binary(Or, result, sign);
    let result = builder.cast(Cast::Trunc, result, ty.with_scalar(Scalar::I16));
    builder.cast(Cast::Bitcast, result, ty.with_scalar(Scalar::F16))
}

/// The bits of a float that rounds to the same half as the double does.
fn round_to_odd(builder: &mut Builder, x: Value) -> Value {
    const DROPPED: u64 = (1 << 29) - 1;
    let ty = builder.ty(x);
    let bits = builder.cast(Cast::Bitcast, x, ty.as_int());
    let low = builder.binary_const(And, bits, DROPPED);
    let carry = builder.binary_const(Add, low, DROPPED);
    let sticky = builder.binary(Or, bits, carry);
    let short = builder.binary_const(And, sticky, !DROPPED);
    let short = builder.cast(Cast::Bitcast, short, ty);
    let single = builder.cast(Cast::FloatResize, short, ty.with_scalar(Scalar::F32));
    builder.cast(Cast::Bitcast, single, ty.with_scalar(Scalar::I32))
}
