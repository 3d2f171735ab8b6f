//! Atomics and fences.
//!
//! Both back ends make every atomic in global memory sequentially consistent, whatever order it asks for. So nothing
//! here or earlier depends on how strongly a CPU orders plain accesses.

use lanecl_abi::HostCall;
use lanecl_ir::*;
use lanecl_opt::ssa;

use crate::lower::services::call_host;

/// A work-group runs on one thread. So its local memory needs no lock, and a fence within it no instruction.
pub fn drop_within_group(function: &mut Function) {
    ssa::expand_insts(function, |out, value| {
        let inst = &out.function[value];
        match inst.op {
            Op::Atomic(op) if out.ty(inst.args[0]).space() == Some(Space::Local) => unlocked(out, op, value),
            Op::Fence if is_within_group(out.function, inst) => Some(value),
            _ => None,
        }
    });
}

fn is_within_group(function: &Function, fence: &Inst) -> bool {
    use abi::scope::{SUB_GROUP, WORK_GROUP, WORK_ITEM};
    let [flags, scope] = [0, 2].map(|at| function.as_const(fence.args[at]).map(|bits| bits as u32));
    flags == Some(abi::fence::LOCAL) || matches!(scope, Some(WORK_ITEM | SUB_GROUP | WORK_GROUP))
}

/// Has an atomic at a misaligned address run under a lock, for a CPU on which it would end the host's process.
pub fn guard_alignment(function: &mut Function) {
    ssa::expand_insts(function, |out, value| {
        let Inst { op: Op::Atomic(op), ty, args, .. } = out.function[value].clone() else { return None };
        let bytes = if op == Atomic::Store { out.ty(args[1]) } else { ty }.bytes();
        let cold = out.function[out.block].cold;
        let [aligned, misaligned, after] =
            [cold, true, cold].map(|cold| out.function.blocks.push(BlockData { cold, ..BlockData::default() }));
        let address = out.cast(Cast::PtrToInt, args[0], Type::I64);
        let excess = out.binary_const(Binary::And, address, u64::from(bytes) - 1);
        let is_aligned = out.compare_const(Compare::Eq, excess, 0);
        out.branch(is_aligned, aligned, misaligned);
        let results = usize::from(!ty.is_void());

        out.block = aligned;
        let old = out.push(Op::Atomic(op), ty, &args);
        out.jump(after, &[old][..results]);

        out.block = misaligned;
        call_host(out, HostCall::LockMisaligned, Type::VOID, &[]);
        let old = unlocked(out, op, value).expect("every atomic has a plain form");
        call_host(out, HostCall::UnlockMisaligned, Type::VOID, &[]);
        out.jump(after, &[old][..results]);

        out.block = after;
        Some(if ty.is_void() { value } else { out.function.add_param(after, ty) })
    });
}

/// The operation by which an atomic combines the old value with its operand.
pub fn combiner(op: Atomic) -> Option<Binary> {
    Binary::from_name(op.name().strip_prefix("atomic_")?)
}

/// What an atomic stores, from the bits that were there and its operand.
fn combine(out: &mut Builder, op: Binary, old: Value, operand: Value) -> Value {
    let ty = out.ty(old);
    let number = if !op.is_float() {
        ty
    } else if ty == Type::I32 {
        Type::F32
    } else {
        Type::F64
    };
    let [x, y] = [old, operand].map(|bits| out.cast(Cast::Bitcast, bits, number));
    let result = out.binary(op, x, y);
    out.cast(Cast::Bitcast, result, ty)
}

/// An atomic as plain accesses.
fn unlocked(out: &mut Builder, op: Atomic, value: Value) -> Option<Value> {
    let Inst { ty, args, .. } = out.function[value].clone();
    if op == Atomic::FAdd {
        return Some(unlocked_float_add(out, args[0], args[1]));
    }
    let old = if op == Atomic::Store { value } else { out.load(ty, args[0]) };
    let new = match op {
        Atomic::Load => return Some(old),
        Atomic::Store | Atomic::Exchange => args[1],
        Atomic::CompareExchange => {
            let expected = out.compare(Compare::Eq, old, args[1]);
            out.select(expected, args[2], old)
        }
        _ => combine(out, combiner(op)?, old, args[1]),
    };
    out.store(args[0], new);
    Some(old)
}

/// The numbers stay in floating-point registers, since moving them out and back is slower than the addition.
fn unlocked_float_add(out: &mut Builder, pointer: Value, bits: Value) -> Value {
    let (ty, inst) = (out.ty(bits), &out.function[bits]);
    let float = if ty == Type::I32 { Type::F32 } else { Type::F64 };
    let source = if inst.op == Op::Cast(Cast::Bitcast) { inst.args[0] } else { bits };
    let (old, addend) = (out.load(float, pointer), out.cast(Cast::Bitcast, source, float));
    let sum = out.binary(Binary::FAdd, old, addend);
    out.store(pointer, sum);
    out.cast(Cast::Bitcast, old, ty)
}

/// An atomic that the machine has no instruction for, or none that gives the old value.
pub fn retry_loop(out: &mut Builder, op: Binary, pointer: Value, operand: Value) -> Value {
    let (ty, cold) = (out.ty(operand), out.function[out.block].cold);
    let [round, after] = [(); 2].map(|()| out.function.blocks.push(BlockData { cold, ..BlockData::default() }));
    let first = out.load(ty, pointer);
    out.jump(round, &[first]);
    out.block = round;
    let expected = out.function.add_param(round, ty);
    let [order, scope] =
        [abi::order::SEQ_CST, abi::scope::ALL_DEVICES].map(|bits| out.constant(Type::I32, bits.into()));
    let new = combine(out, op, expected, operand);
    let found = out.push(Op::Atomic(Atomic::CompareExchange), ty, &[pointer, expected, new, order, scope]);
    let failed = out.compare(Compare::Ne, found, expected);
    out.branch(failed, Edge::new(round, &[found]), after);
    out.block = after;
    found
}
