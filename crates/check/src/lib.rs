//! The run-time half of checked mode. Internal to lanecl: no stable interface.
//!
//! The compiler instruments a kernel so that it tests bounds, alignment, access rights, arithmetic and unset values
//! inline, and `calls` this crate only to report. What concerns other work-items goes into a `trace`, a record for each
//! vector. Each thread's `follower` reads its own, and finds `races`, barriers and async copies that differ (`meetings`),
//! and uses of aliased `restrict` arguments. A `session` holds one launch's objects and findings.

mod bytes;
mod calls;
mod checker;
mod costs;
mod finding;
mod follower;
mod ids;
mod meetings;
mod memory;
mod pointers;
mod races;
mod session;
mod trace;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bytes::{Bytes, Footprint};
pub use calls::{Context, address_of};
pub use checker::Checker;
pub use costs::{Costs, TRANSACTION_BYTES};
pub use finding::{Finding, Note, Target};
pub use lanecl_abi::check::catalogue::{Mark, Sharing};
pub use lanecl_abi::check::{Checks, Kind, Location, printable};
pub use memory::{HostMemory, Mapped, Region, Written};
pub use session::{CheckedKernel, OutOfMemory, Session};

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says whether the checks may take this much more memory, and still leave some for all that cannot fail gently.
fn take_room(bytes: usize) -> Option<()> {
    /// What has been taken since the system last said yes.
    static UNCHECKED: AtomicUsize = AtomicUsize::new(0);
    if UNCHECKED.fetch_add(bytes, Relaxed) > 4 << 20 {
        lanecl_ir::has_room(0, 0).then(|| UNCHECKED.store(0, Relaxed))?;
    }
    Some(())
}
