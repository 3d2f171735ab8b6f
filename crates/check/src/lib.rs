//! The run-time half of checked mode. Internal to lanecl: no stable interface.
//!
//! The compiler instruments a kernel so that it tests bounds, alignment, access rights, division and unset values
//! inline, and `calls` this crate only to report. Each access to memory that work-items share, and each barrier, is a
//! call, from which `races` and `arrivals` follow the launch. A `session` holds one launch's objects and findings.

mod arrivals;
mod calls;
mod finding;
mod memory;
mod pointers;
mod races;
mod session;

pub use calls::{Checker, Context, OutOfMemory, address_of};
pub use finding::{Finding, Note, Target};
pub use lanecl_abi::check::{Checks, Kind, Location, printable};
pub use memory::{HostMemory, Mapped, Region};
pub use session::{CheckedKernel, Session};
