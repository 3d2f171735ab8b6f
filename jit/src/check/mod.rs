//! Checked mode: finding a kernel's faults in compiled code.
//!
//! `instrument` rewrites a kernel before it is inlined or optimised, so that reports match the source. Bounds,
//! alignment, access rights, division and unset values are tested inline, and `calls` into the host only to report.
//! Each access to memory that work-items share, and each barrier, is a call, from which `races` and `arrivals` follow
//! the launch. The `catalogue` names what the code numbers, and a `session` holds one launch's objects and findings.

mod arrivals;
mod calls;
mod catalogue;
mod finding;
mod instrument;
mod memory;
mod pointers;
mod races;
mod session;

pub(crate) use calls::Checker;
pub(crate) use catalogue::{Catalogue, extent_position};
pub use finding::{Checks, Finding, Kind, Location, Note, Target, printable};
pub(crate) use instrument::{drop_image_tests, instrument};
pub use memory::{HostMemory, Mapped, Region};
pub(crate) use session::Session;
