//! What a checked launch needs to know of the host's memory objects.

use crate::finding::Finding;

/// How the host has a buffer mapped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mapped {
    #[default]
    No,
    ForReading,
    ForWriting,
}

/// How much of an object has been set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Written {
    #[default]
    All,
    /// Only its shadow can tell.
    Some,
    Nothing,
}

/// A buffer, a sub-buffer, an image or an allocation of shared memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub start: usize,
    pub bytes: usize,
    /// What its flags let kernels do.
    pub readable: bool,
    pub writable: bool,
    pub mapped: Mapped,
    /// It is shared memory that has been freed, and is not yet used for anything else.
    pub freed: bool,
    /// The address of its shadow, which has a 1 for each bit that is unset. Or 0, if all of it always counts as set.
    pub shadow: usize,
    pub written: Written,
}

/// The memory of a launch, as it is when that starts to run, and the host's ear for its faults.
pub trait HostMemory: Send + Sync {
    /// The buffer or image that an argument was set to, or the allocation that it points into. `None` for any other argument.
    fn argument(&self, index: usize) -> Option<Region>;

    /// The allocation of shared memory that holds an address or ends at it, for a pointer that a kernel finds in memory.
    fn find(&self, address: usize) -> Option<Region>;

    /// What to call the memory that `find` gives, if that is not shared memory.
    fn name(&self, _address: usize) -> Option<String> {
        None
    }

    /// Whether the host wants to know which bytes the launch touches.
    fn wants_footprint(&self) -> bool;

    /// Called for the first fault of each kind at each place, as it happens, since the launch may never end.
    /// It may be on a fiber, with at least 32 KiB of stack left, and must not panic.
    fn notice(&self, finding: &Finding);
}
