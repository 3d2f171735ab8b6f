//! Rewriting the operations that the machine lacks in terms of those it has.

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::{eval, ssa};

use crate::backend::lanewise_memory::combiner;
use crate::lower::division;

pub fn legalise(function: &mut Function) {
    while ssa::expand_insts(function, rewrite) {}
    division::guard(function);
    // A vector shift, unlike a scalar one, does not mask its count.
    ssa::expand_insts(function, |out, value| {
        let inst = &out.function[value];
        let (Op::Binary(Shl | LShr | AShr), &[_, count]) = (&inst.op, &inst.args[..]) else { return None };
        if inst.ty.is_vector() && out.function.as_const(count).is_none() {
            out.function[value].args[1] = count_in_range(out, count);
        }
        None
    });
}

fn count_in_range(out: &mut Builder, count: Value) -> Value {
    out.binary_const(And, count, (out.ty(count).lane_bits() - 1).into())
}

fn rewrite(out: &mut Builder, value: Value) -> Option<Value> {
    let inst = &out.function[value];
    let (ty, &x) = (inst.ty, inst.args.first()?);
    match (inst.op.clone(), inst.args.get(1).copied()) {
        (Op::Binary(op) | Op::NoWrap(op), Some(y)) if ty.is_int() => binary(out, op, x, y),
        (Op::Unary(op), _) if ty.is_int() => unary(out, op, x),
        (Op::Compare(op), Some(y)) => comparison(out, op, x, y),
        (Op::Cast(op), _) => conversion(out, op, x, ty),
        (Op::PtrAdd(scale), Some(index)) if ty.is_vector() => {
            let (address, offset) =
                (out.cast(Cast::PtrToInt, x, ty.as_int()), out.binary_const(Mul, index, scale as u64));
            let sum = out.binary(Add, address, offset);
            Some(out.cast(Cast::IntToPtr, sum, ty))
        }
        (Op::Atomic(Atomic::Sub), Some(y)) => {
            let zero = out.constant(ty, 0);
            let args = [x, out.binary(Sub, zero, y), out.function[value].args[2], out.function[value].args[3]];
            Some(out.push(Op::Atomic(Atomic::Add), ty, &args))
        }
        (Op::Atomic(op), Some(y)) if op != Atomic::Add => Some(retry_loop(out, combiner(op)?, x, y)),
        (Op::Simd(Simd::Gather), Some(indices)) => gather(out, value, indices),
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

fn binary(out: &mut Builder, op: Binary, x: Value, y: Value) -> Option<Value> {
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
    Some(match (op, vector, bits) {
        (Mul, true, _) if constant.is_some_and(u64::is_power_of_two) => {
            out.binary_const(Shl, x, constant?.ilog2().into())
        }
        (Mul, true, 64) if constant.is_some_and(|factor| factor.wrapping_sub(1).is_power_of_two()) => {
            let shifted = out.binary_const(Shl, x, (constant? - 1).ilog2().into());
            out.binary(Add, shifted, x)
        }
        (RotL, false, 32 | 64) if constant.is_some() => return None,
        (RotL, ..) => {
            let zero = out.constant(ty, 0);
            let opposite = constant.map(|count| out.constant(ty, count.wrapping_neg() % u64::from(bits)));
            let opposite = opposite.unwrap_or_else(|| out.binary(Sub, zero, y));
            let (high, low) = (out.binary(Shl, x, y), out.binary(LShr, x, opposite));
            out.binary(Or, high, low)
        }
        (SMin | SMax | UMin | UMax, false, _) | (SMin | SMax | UMin | UMax, true, 64) => {
            let less = out.compare(if signed { Compare::SLt } else { Compare::ULt }, x, y);
            if matches!(op, SMin | UMin) { out.select(less, x, y) } else { out.select(less, y, x) }
        }
        (SDiv | UDiv | SRem | URem, true, _) | (SMulHi | UMulHi, true, 64) => {
            lane_by_lane(out, &Op::Binary(op), ty, &[x, y])
        }
        (SDiv | UDiv | SRem | URem | SMulHi | UMulHi | Shl | LShr | AShr, false, 8 | 16) => in_wider(out, 32),
        (SMulHi | UMulHi, false, 32) => in_wider(out, 64),
        (Shl | LShr, true, 8) if constant.is_some() && ty.lanes.is_multiple_of(2) => {
            let count = constant? % 8;
            let pairs = out.cast(Cast::Bitcast, x, Type::I16.with_lanes(ty.lanes / 2));
            let shifted = out.binary_const(op, pairs, count);
            let bytes = out.cast(Cast::Bitcast, shifted, ty);
            out.binary_const(And, bytes, if op == Shl { 0xff << count } else { 0xff >> count })
        }
        (Shl | LShr | AShr, true, 8 | 16) if constant.is_none() => in_wider(out, 32),
        (Mul | SMulHi | UMulHi | Shl | LShr | AShr, true, 8) => in_wider(out, 16),
        (AShr, true, 64) => {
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

fn unary(out: &mut Builder, op: Unary, x: Value) -> Option<Value> {
    let ty = out.ty(x);
    let (bits, zero) = (ty.lane_bits(), out.constant(ty, 0));
    let count_ones = |out: &mut Builder, x: Value| out.push(Op::Unary(Unary::Popcount), ty, &[x]);
    Some(match op {
        Unary::Abs if ty.is_vector() && bits < 64 => return None,
        Unary::Abs => {
            let negated = out.binary(Sub, zero, x);
            out.binary(SMax, x, negated)
        }
        _ if !ty.is_vector() && bits >= 32 => return None,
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

fn comparison(out: &mut Builder, op: Compare, x: Value, y: Value) -> Option<Value> {
    let ty = out.ty(x);
    if ty.is_int() && !ty.is_vector() && ty.lane_bits() < 32 {
        let [x, y] = [x, y].map(|value| widened(out, value, 32, matches!(op, Compare::SLt | Compare::SLe)));
        return Some(out.compare(op, x, y));
    }
    if !ty.is_vector() || !matches!(op, Compare::ULt | Compare::ULe) {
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

fn float_const(out: &mut Builder, ty: Type, x: f64) -> Value {
    out.constant(ty, eval::from_f64(ty, x))
}

fn conversion(out: &mut Builder, op: Cast, x: Value, to: Type) -> Option<Value> {
    let (from, signed) = (out.ty(x), matches!(op, Cast::SToF | Cast::FToS));
    Some(match (op, to.is_vector(), from.lane_bits(), to.lane_bits()) {
        (Cast::SToF | Cast::UToF, _, 8 | 16, _) | (Cast::UToF, false, 32, _) => {
            let wide = widened(out, x, (2 * from.lane_bits()).max(32), signed);
            out.cast(Cast::SToF, wide, to)
        }
        (Cast::UToF, true, 32, _) | (Cast::SToF | Cast::UToF, true, 64, 64) => {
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
        (Cast::SToF | Cast::UToF, true, 64, _) | (Cast::FToS | Cast::FToU, true, _, 64) => {
            lane_by_lane(out, &Op::Cast(op), to, &[x])
        }
        (Cast::UToF, ..) => {
            // Halving keeps the lowest bit, so that the rounding is the same.
            let (half, odd) = (out.binary_const(LShr, x, 1), out.binary_const(And, x, 1));
            let half = out.binary(Or, half, odd);
            let [half, plain] = [half, x].map(|value| out.cast(Cast::SToF, value, to));
            let (doubled, is_large) = (out.binary(FAdd, half, half), out.compare_const(Compare::SLt, x, 0));
            out.select(is_large, doubled, plain)
        }
        (Cast::FToS | Cast::FToU, _, _, 8 | 16) => {
            let high = if signed { to.lane_mask() >> 1 } else { to.lane_mask() };
            let word = out.cast(Cast::FToS, x, to.with_scalar(Scalar::I32));
            let raised = out.binary_const(SMax, word, if signed { !high } else { 0 });
            let clamped = out.binary_const(SMin, raised, high);
            out.cast(Cast::Trunc, clamped, to)
        }
        (Cast::FToU, ..) => {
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

/// The machine scales an index by 8 at most.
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

/// An atomic that the machine has no instruction for, or none that gives the old value.
fn retry_loop(out: &mut Builder, op: Binary, pointer: Value, operand: Value) -> Value {
    let (ty, cold) = (out.ty(operand), out.function[out.block].cold);
    let [round, after] = [(); 2].map(|()| out.function.blocks.push(BlockData { cold, ..BlockData::default() }));
    let first = out.load(ty, pointer);
    out.jump(round, &[first]);
    out.block = round;
    let expected = out.function.add_param(round, ty);
    let [order, scope] =
        [abi::order::SEQ_CST, abi::scope::ALL_DEVICES].map(|bits| out.constant(Type::I32, bits.into()));
    let new = out.binary(op, expected, operand);
    let found = out.push(Op::Atomic(Atomic::CompareExchange), ty, &[pointer, expected, new, order, scope]);
    let failed = out.compare(Compare::Ne, found, expected);
    out.branch(failed, Edge::new(round, &[found]), after);
    out.block = after;
    found
}
