//! The operations that are linear in their operands, wrapping. Strides pass through them, both from one iteration of a
//! loop to the next and from one lane to the next.

use lanecl_ir::*;

/// `[a, b]` if the result changes by `a` times the change of its first operand plus `b` times that of its second.
pub fn coefficients(function: &Function, inst: &Inst) -> Option<[i64; 2]> {
    let constant = || function.as_const(inst.args[1]);
    Some(match (&inst.op, inst.op.binary()) {
        (_, Some(Binary::Add)) => [1, 1],
        (_, Some(Binary::Sub)) => [1, -1],
        (_, Some(Binary::Mul)) => [inst.ty.signed(constant()?), 0],
        (_, Some(Binary::Shl)) => [1 << (constant()? as u32 % inst.ty.lane_bits()), 0],
        (Op::PtrAdd(scale), _) => [1, *scale],
        (Op::Cast(Cast::Trunc | Cast::Space | Cast::PtrToInt | Cast::IntToPtr), _) => [1, 0],
        _ => return None,
    })
}

/// The stride of a result whose operands have the given ones, if it is evenly spaced too.
pub fn linear_stride(function: &Function, inst: &Inst, strides: &[i64]) -> Option<i64> {
    if inst.op == Op::Select {
        return (strides[0] == 0 && strides[1] == strides[2]).then(|| strides[1]);
    }
    let terms = coefficients(function, inst)?.into_iter().zip(strides);
    let stride = terms.fold(0i64, |sum, (factor, &stride)| sum.wrapping_add(factor.wrapping_mul(stride)));
    Some(inst.ty.signed(stride as u64))
}
