//! Questions about a function. An analysis changes nothing, and its answers hold until the function is edited.
//! Predecessors and dominators are in `lanecl_ir::cfg`, because the verifier needs them too.

pub mod alias;
pub mod calls;
pub mod divergence;
pub mod evolution;
pub mod linear;
pub mod liveness;
pub mod loops;
pub mod ranges;
pub mod reachable;
pub mod trip_count;
mod values;

pub use values::{defining_blocks, size, uses, variable_at};
