//! What a command touches.

use std::ops::Range;

use super::Footprint;

/// Why the host must leave some of its memory alone for a while.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HostUse {
    Source,
    Target,
    ReadMapping,
}

type Search = Box<dyn Fn() -> Option<(usize, usize)> + Send + Sync>;

#[derive(Default)]
pub struct Uses {
    /// What a report calls the command, such as "a write to a buffer".
    pub(crate) name: String,
    /// For a launch: the kernel, and the names and addresses of its arguments.
    pub(crate) kernel: String,
    pub(crate) objects: Vec<(String, Range<usize>)>,
    /// A launch knows this only afterwards.
    pub(crate) footprint: Footprint,
    /// No less than all that it writes.
    pub(crate) may_write: Vec<Range<usize>>,
    /// With the addresses of each row.
    pub(crate) host: Option<(HostUse, Vec<Range<usize>>)>,
    /// The address of the mapping for reading that it ends.
    pub(crate) unmaps: Option<usize>,
    /// Of the bytes that it gives the host, finds the first that is unset: its offset, and its object's size.
    pub(crate) first_unset: Option<Search>,
}

impl Uses {
    pub(crate) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// What the profiler is told of a launch.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Launch {
    pub program: u64,
    pub kernel: String,
    pub global: [u64; 3],
    pub local: [u64; 3],
    /// If it ran the code that counts: how many work-items shared an instruction.
    pub width: Option<u32>,
}

/// A launch, with the counts at each of its places.
pub type Counted = (Launch, Vec<(super::Location, lanecl_check::Costs)>);
