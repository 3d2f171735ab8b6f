//! The optimiser: passes from IR to IR that know no machine. Internal to lanecl: no stable interface.
//!
//! It is a crate apart from the JIT so that the built-in library can be optimised when it is built.
//! `analysis` answers questions about a function, `ssa` and `copy` are tools for editing one, and `passes` use both.
//! No pass changes the bits that a well-defined program computes.

#![forbid(unsafe_code)]

pub mod analysis;
mod budget;
pub mod copy;
pub mod eval;
mod facts;
mod passes;
pub mod ssa;

pub use budget::Budget;
pub use facts::{Facts, ParamSet, SMALL};
pub use passes::*;
