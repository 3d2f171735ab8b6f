//! Checked mode.

mod finding;
mod memory;

pub use finding::{Checks, Finding, Kind, Location, Note, Target};
pub use memory::{HostMemory, Mapped, Region};
