//! Making the work-items of a group wait for each other. Both mechanisms start from the same vectorised kernel.

mod cuts;
pub mod regions;
mod retries;
pub mod waits;

use lanecl_ir::*;
use lanecl_opt::ssa;

use crate::env::Env;
use crate::host;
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
        let address = match builder.function[value].op {
            Op::Barrier => host::barrier as *const (),
            Op::Simd(Simd::Yield) => host::pause as *const (),
            _ => return None,
        };
        let context = Env::Context.read(builder, HOST_POINTER);
        Some(call_host(builder, address, Type::VOID, &[context]))
    });
}
