//! What checked code and the checker agree on: the kinds of fault, and the numbers that name places and objects.

mod access;
pub mod catalogue;
mod kind;
mod location;
pub mod trace;

pub use access::{BadArithmetic, Touch, Use};
pub use catalogue::Catalogue;
pub use kind::{Checks, Kind};
pub use location::{Location, printable};
