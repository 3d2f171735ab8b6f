//! The passes that usually run together.

use lanecl_ir::{Function, Linkage, Module};

use super::{if_convert, inline, loops, simplify, split_variables};
use crate::analysis::calls::callees_first;
use crate::analysis::size;
use crate::{Facts, ssa};

/// Moves variables to registers and simplifies: the quick passes that never grow code.
pub fn clean(function: &mut Function, facts: &Facts) {
    // Promoting a pointer can free the variable that it points to, so go round again.
    const ROUNDS: usize = 4;
    ssa::promote(function);
    simplify(function, facts);
    for _ in 0..ROUNDS {
        let Some(promoted_all) = split_variables(function) else { break };
        simplify(function, facts);
        if !promoted_all {
            break;
        }
    }
    if if_convert(function) {
        simplify(function, facts);
    }
}

/// Unrolls the loops of a clean function, from the inside out.
pub fn unroll(function: &mut Function, facts: &Facts, barriers_are_cheap: bool) {
    const ROUNDS: usize = 6;
    for _ in 0..ROUNDS {
        if !loops::unroll(function, barriers_are_cheap) {
            break;
        }
        clean(function, facts);
    }
}

/// Does for the built-in library what can be done before the CPU and the caller are known.
pub fn optimise_library(module: &mut Module) {
    let facts = Facts::new(&module.globals, None);
    let all: Vec<_> = module.functions.keys().collect();
    let Ok(order) = callees_first(&module.functions, &all) else { return };
    for id in order {
        if module.functions[id].linkage != Linkage::Import {
            inline::inline_calls(&mut module.functions, id, &|_, callee| size(callee) <= inline::TINY);
            clean(&mut module.functions[id], &facts);
        }
    }
}
