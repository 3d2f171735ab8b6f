//! Passes over loops.

mod canonical;
mod close;
mod hoist;
mod irreducible;
mod rotate;
mod unroll;
mod widen;

pub use canonical::{canonicalise, canonicalise_for_divergence, limit_nesting};
pub use close::close_loops;
pub use hoist::hoist;
pub use rotate::rotate;
pub use unroll::unroll;
pub use widen::widen_counters;
