//! Making the work-items of a group wait for each other. Both mechanisms start from the same vectorised kernel.

mod carry;
mod crossing;
pub mod group;
pub mod regions;
mod rematerialise;
mod retries;
mod split;
pub mod waits;

use lanecl_abi::HostCall;
use lanecl_ir::*;
use lanecl_opt::ssa;

use crate::env::Env;
use crate::lower::services::{HOST_POINTER, call_host};

/// Whether other work-items run during this operation: it is a barrier or a yield.
pub fn is_yield_point(op: &Op) -> bool {
    matches!(op, Op::Barrier | Op::Simd(Simd::Yield))
}

pub fn has_yield_point(function: &Function) -> bool {
    cfg::reverse_post_order(function)
        .iter()
        .flat_map(|&block| &function[block].body)
        .any(|&value| is_yield_point(&function[value].op))
}

pub fn remove(function: &mut Function) {
    ssa::expand_insts(function, |builder, value| (builder.function[value].op == Op::Barrier).then_some(value));
}

/// With fibers, each yield point is a call that switches to the next.
pub fn switch_fibers(function: &mut Function) {
    ssa::expand_insts(function, |builder, value| {
        let call = match builder.function[value].op {
            Op::Barrier => HostCall::Barrier,
            Op::Simd(Simd::Yield) => HostCall::Yield,
            _ => return None,
        };
        let context = Env::Context.read(builder, HOST_POINTER);
        Some(call_host(builder, call, Type::VOID, &[context]))
    });
}
