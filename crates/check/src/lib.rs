//! The run-time half of checked mode. Internal to lanecl: no stable interface.
//!
//! The compiler instruments a kernel so that it tests bounds, alignment, access rights, arithmetic and unset values
//! inline, and `calls` this crate only to report. What concerns other work-items goes into a `trace`, a record for each
//! vector. Each thread's `follower` reads its own, and finds `races`, barriers and async copies that differ (`meetings`),
//! and uses of aliased `restrict` arguments. A `session` holds one launch's `objects` and findings.

mod bytes;
mod calls;
mod checker;
mod finding;
mod follower;
mod ids;
mod meetings;
mod memory;
mod objects;
mod pointers;
mod races;
mod restrict;
mod session;
mod trace;

pub use bytes::{Bytes, Footprint};
pub use calls::{Context, address_of};
pub use checker::{Checker, OutOfMemory};
pub use finding::{Finding, Note, Target};
pub use lanecl_abi::check::catalogue::{Mark, Sharing};
pub use lanecl_abi::check::{Checks, Kind, Location, printable};
pub use memory::{HostMemory, Mapped, Region, Written};
pub use session::{CheckedKernel, Session};
