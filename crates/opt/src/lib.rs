//! The optimiser: passes from IR to IR that know no machine. Internal to lanecl: no stable interface.
//!
//! It is a crate apart from the JIT so that the built-in library can be optimised when it is built.
//! No pass changes the bits that a well-defined program computes.

#![forbid(unsafe_code)]

mod budget;
pub mod copy;
pub mod eval;
mod if_convert;
pub mod inline;
pub mod loops;
pub mod origin;
mod pressure;
pub mod range;
mod scalarise;
mod simplify;
mod sink;
mod split;
pub mod ssa;
mod tidy;

pub use budget::Budget;
pub use if_convert::{if_convert, thread_jumps};
pub use pressure::bound_pressure;
pub use scalarise::scalarise;
pub use simplify::simplify;
pub use sink::sink;
pub use split::split_variables;
pub use tidy::tidy;

use lanecl_ir::{Function, Global, GlobalId, Linkage, Module, PrimaryMap, cfg};

/// What the passes may assume beyond the function itself.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub globals: &'a PrimaryMap<GlobalId, Global>,
    /// Whether `mul_add` fuses, once the CPU is known.
    pub fma: Option<bool>,
    /// No object has [`SMALL`] bytes. Then a 32-bit index that stays in its object is far from wrapping.
    pub small_objects: bool,
    /// The function's pointer parameters point to separate objects.
    pub separate_params: bool,
    /// Private pointers are made from the local pointer to the arena, so those two spaces are no longer apart.
    pub one_arena: bool,
}

/// The bound on sizes behind [`Facts::small_objects`].
pub const SMALL: i64 = 1 << 30;

impl<'a> Facts<'a> {
    pub fn new(globals: &'a PrimaryMap<GlobalId, Global>, fma: Option<bool>) -> Self {
        Self { globals, fma, small_objects: false, separate_params: false, one_arena: false }
    }
}

/// The number of instructions that the entry reaches.
pub fn size(function: &Function) -> usize {
    cfg::reverse_post_order(function).iter().map(|&block| function[block].body.len() + 1).sum()
}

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
pub fn unroll(function: &mut Function, facts: &Facts) {
    const ROUNDS: usize = 6;
    for _ in 0..ROUNDS {
        if !loops::unroll(function) {
            break;
        }
        clean(function, facts);
    }
}

/// Does for the built-in library what can be done before the CPU and the caller are known.
pub fn optimise_library(module: &mut Module) {
    let facts = Facts::new(&module.globals, None);
    let all: Vec<_> = module.functions.keys().collect();
    let Ok(order) = inline::callees_first(&module.functions, &all) else { return };
    for id in order {
        if module.functions[id].linkage != Linkage::Import {
            inline::inline_calls(&mut module.functions, id, &|_, callee| size(callee) <= inline::TINY);
            clean(&mut module.functions[id], &facts);
        }
    }
}
