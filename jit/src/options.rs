//! What a program is built with. It holds for all of its kernels and their variants.

use lanecl_abi::check::Checks;
use serde::{Deserialize, Serialize};

/// The sizes that a sub-group can have.
pub const SUB_GROUP_SIZES: [u32; 7] = [1, 2, 4, 8, 16, 32, 64];
/// A sub-group's size when neither the kernel nor the configuration names one.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 8;

/// How a work-group's work-items wait for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Barriers {
    /// A fiber for each vector of work-items, switched at each barrier.
    Fibers,
    /// The kernel is split at its barriers, and each region loops over the work-group.
    Regions,
}

/// `None` leaves a choice to the compiler, kernel by kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub optimise: bool,
    pub barriers: Option<Barriers>,
    /// Work-items in a vector: a power of two up to 64. It also sets the sub-group size, unless that is given.
    pub lanes: Option<u32>,
    /// One of [`SUB_GROUP_SIZES`]. A kernel's own attribute comes first.
    pub sub_group_size: Option<u32>,
    pub checks: Checks,
    /// With the `out-of-bounds` check: whatever the kernel does, it reaches only its own variables and the objects of
    /// its arguments. A pointer into anything else is a fault.
    pub confined: bool,
    /// Without checks: it runs only launches that [`crate::never_faults`] has passed. So it must compute what the checked
    /// kernel would, even where that is faulty in other ways.
    pub proved: bool,
    /// Whether each loop tests the launch's stop flag.
    pub stoppable: bool,
    /// Whether the artifact has what a debugger needs. It is for unoptimised code from Cranelift.
    pub debug: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (barriers, lanes, sub_group_size, checks, confined, proved, stoppable, debug) = Default::default();
        Self { optimise: true, barriers, lanes, sub_group_size, checks, confined, proved, stoppable, debug }
    }
}
