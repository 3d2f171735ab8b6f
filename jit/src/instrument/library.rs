//! What the checks know of the built-in library.

use lanecl_ir::*;
use lanecl_opt::{analysis, inline};

use crate::functions::Functions;

/// The library's functions have no positions, so their faults are put down to the call that led to them.
pub fn is_library(name: &str) -> bool {
    name.starts_with("cl.")
}

/// A built-in function's name, and the types of its parameters with dots between them.
pub fn built_in(symbol: &str) -> Option<(&str, &str)> {
    symbol.strip_prefix("cl.")?.split_once('.')
}

/// Whether it is a few operations, such as `select` or `rotate`, through which unset bits are followed one by one.
pub fn is_arithmetic(function: &Function) -> bool {
    let entry = &function[Function::ENTRY];
    is_library(&function.name)
        && entry.end.edges().is_empty()
        && analysis::size(function) <= inline::TINY
        && entry.body.iter().all(|&value| function[value].op.is_lanewise())
}

pub fn insts(function: &Function) -> impl Iterator<Item = &Inst> {
    let blocks = cfg::reverse_post_order(function).into_iter();
    blocks.flat_map(|block| &function[block].body).map(|&value| &function[value])
}

/// The library's functions from scalars to a scalar, such as `sin`. They cannot fault, so they get no checks, and their
/// result is unset if any argument is.
pub fn opaque_functions(functions: &Functions) -> EntitySet<FunctionId> {
    let mut opaque = EntitySet::new();
    for (id, function) in functions.iter().rev() {
        let is_scalar = |ty: &Type| !ty.is_ptr() && !ty.is_vector();
        let stays_inside = |inst: &Inst| match inst.op {
            Op::Call(callee) => opaque.contains(callee),
            Op::Load(_) | Op::Store(_) => {
                matches!(function.ty(inst.args[0]).space(), Some(Space::Private | Space::Constant))
            }
            Op::Libm(_) | Op::LifetimeStart | Op::LifetimeEnd => true,
            ref op => op.is_pure(),
        };
        let has_scalars = function.param_types().iter().chain([&function.result]).all(is_scalar);
        if is_library(&function.name) && has_scalars && insts(function).all(stays_inside) {
            opaque.insert(id);
        }
    }
    opaque
}
