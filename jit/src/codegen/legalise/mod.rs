//! Rewriting the operations that a target lacks in terms of those that it has, so that a back end only selects and
//! encodes. The target's description says which those are, and no rule here knows one machine from another.

mod atomics;
mod conversions;
mod integers;
mod memory;
#[cfg(test)]
mod tests;

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::ssa;

use crate::lower::division;
use crate::target::{Gap, Target};

/// `prefers_gather` asks for the gather and scatter instructions even where a plain access for each lane is usually faster.
pub fn legalise(function: &mut Function, target: &Target, prefers_gather: bool) {
    let machine = target.description();
    atomics::drop_within_group(function);
    if target.lacks(Gap::MisalignedAtomics) {
        atomics::guard_alignment(function);
    }
    memory::expand(function, !target.lacks(Gap::MaskRegisters), &|op, lane_bytes, unrolls_well| match op {
        Simd::MaskedLoad | Simd::MaskedStore => machine.masked_unit.is_some_and(|unit| lane_bytes.is_multiple_of(unit)),
        // On Zen 3 a plain load for each lane is up to twice as fast as the instruction.
        Simd::Gather => machine.gather_sizes.contains(&lane_bytes) && (prefers_gather || !unrolls_well),
        _ => machine.scatter_sizes.contains(&lane_bytes) && (prefers_gather || !unrolls_well),
    });
    // One rewrite may use an operation that needs another.
    while ssa::expand_insts(function, |out, value| rewrite(out, target, value)) {}
    division::guard(function);
    if target.lacks(Gap::WrappingShiftCounts) {
        wrap_shift_counts(function);
    }
}

fn wrap_shift_counts(function: &mut Function) {
    ssa::expand_insts(function, |out, value| {
        let inst = &out.function[value];
        let (Op::Binary(Shl | LShr | AShr), &[_, count]) = (&inst.op, &inst.args[..]) else { return None };
        if inst.ty.is_vector() && out.function.as_const(count).is_none() {
            out.function[value].args[1] = integers::count_in_range(out, count);
        }
        None
    });
}

fn rewrite(out: &mut Builder, target: &Target, value: Value) -> Option<Value> {
    let inst = &out.function[value];
    let (ty, &x) = (inst.ty, inst.args.first()?);
    match (inst.op.clone(), inst.args.get(1).copied()) {
        (Op::Binary(op) | Op::NoWrap(op), Some(y)) if ty.is_int() => integers::binary(out, target, op, x, y),
        (Op::Unary(op), _) if ty.is_int() => integers::unary(out, target, op, x),
        (Op::Compare(op), Some(y)) => integers::comparison(out, target, op, x, y),
        (Op::Cast(op), _) => conversions::conversion(out, target, op, x, ty),
        (Op::MulAdd, Some(y)) if target.lacks(Gap::FusedMulAdd) => {
            let (addend, product) = (inst.args[2], out.binary(FMul, x, y));
            Some(out.binary(FAdd, product, addend))
        }
        (Op::PtrAdd(scale), Some(index)) if ty.is_vector() && target.lacks(Gap::VectorPointerAdd) => {
            let (address, offset) =
                (out.cast(Cast::PtrToInt, x, ty.as_int()), out.binary_const(Mul, index, scale as u64));
            let sum = out.binary(Add, address, offset);
            Some(out.cast(Cast::IntToPtr, sum, ty))
        }
        (Op::Atomic(Atomic::Sub), Some(y)) if target.lacks(Gap::FetchingAtomics) => {
            let zero = out.constant(ty, 0);
            let args = [x, out.binary(Sub, zero, y), out.function[value].args[2], out.function[value].args[3]];
            Some(out.push(Op::Atomic(Atomic::Add), ty, &args))
        }
        (Op::Atomic(op), Some(y))
            if op == Atomic::FAdd || (op != Atomic::Add && target.lacks(Gap::FetchingAtomics)) =>
        {
            Some(atomics::retry_loop(out, atomics::combiner(op)?, x, y))
        }
        (Op::Simd(Simd::Gather | Simd::Scatter), Some(indices)) if target.lacks(Gap::AnyGatherScale) => {
            gather(out, value, indices)
        }
        _ => None,
    }
}

fn widened(out: &mut Builder, x: Value, bits: u32, signed: bool) -> Value {
    let ty = out.ty(x).with_scalar(Scalar::int(bits).expect("a lane's width"));
    match out.function.as_const(x) {
        Some(known) => out.constant(ty, if signed { out.ty(x).signed(known) as u64 } else { known }),
        None => out.resize(x, ty, signed),
    }
}

fn lane_by_lane(out: &mut Builder, op: &Op, ty: Type, args: &[Value]) -> Value {
    let lane = |lane: u16| {
        let args: Values = args.iter().map(|&arg| out.extract(arg, lane)).collect();
        out.push(op.clone(), ty.lane(), &args)
    };
    let lanes: Vec<Value> = (0..ty.lanes).map(lane).collect();
    out.build(&lanes)
}

/// Moves an unusual scale into the indices.
fn gather(out: &mut Builder, value: Value, indices: Value) -> Option<Value> {
    let Inst { op, ty, mut args, .. } = out.function[value].clone();
    let scale = out.function.as_const(args[2]).filter(|scale| !matches!(scale, 1 | 2 | 4 | 8))?;
    let index_type = out.ty(indices);
    let offset = |lane: usize| {
        i32::try_from(index_type.signed(out.function.const_lane(indices, lane)?).checked_mul(scale as i64)?).ok()
    };
    args[1] = match (0..index_type.lanes.into()).map(offset).collect::<Option<Vec<i32>>>() {
        Some(offsets) => out.function.constant_lanes(index_type, offsets.into_iter().map(|offset| offset as u64)),
        None => {
            let wide = widened(out, indices, 64, true);
            out.binary_const(Mul, wide, scale)
        }
    };
    args[2] = out.constant(Type::I64, 1);
    Some(out.push(op, ty, &args))
}
