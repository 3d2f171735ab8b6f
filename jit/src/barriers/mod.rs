//! Making the work-items of a group wait for each other. Both mechanisms start from the same vectorised kernel.

mod cuts;
pub mod group;
pub mod regions;
mod retries;
pub mod waits;

use lanecl_abi::HostCall;
use lanecl_ir::*;
use lanecl_opt::ssa;

use crate::env::Env;
use crate::lower::services::{HOST_POINTER, call_host};

/// Whether other work-items run during this operation.
pub fn pauses(op: &Op) -> bool {
    matches!(op, Op::Barrier | Op::Simd(Simd::Yield))
}

pub fn has_pause(function: &Function) -> bool {
    cfg::reverse_post_order(function)
        .iter()
        .flat_map(|&block| &function[block].body)
        .any(|&value| pauses(&function[value].op))
}

/// With fibers, each pause is a call that switches to the next.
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
