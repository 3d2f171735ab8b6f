//! The race detectors.
//!
//! Most kernels order their accesses by work-group barriers alone. Two accesses then race if they conflict and either
//! belong to different work-groups, or to different work-items with no barrier between them. That needs no clock, only a
//! map from bytes to who touched them: one for the `launch`, and one for each `epoch` between barriers. What a map holds
//! does not depend on the order of its entries, so all threads can fill it at once.
//!
//! A kernel that also releases and acquires runs on one thread, and `ordered` follows it one access at a time.

mod cells;
pub mod epoch;
pub mod launch;
pub mod ordered;
mod page;
mod runs;
mod series;
mod values;

use lanecl_abi::check::trace::{Event, Tag};
pub use runs::{Access, Run, for_each_access};

/// How an access takes part in races.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Write,
    Read,
    AtomicWrite,
    AtomicRead,
}

impl Class {
    /// The pairs that conflict.
    const CONFLICTS: [[Self; 2]; 5] = [
        [Self::Write, Self::Write],
        [Self::Write, Self::Read],
        [Self::Write, Self::AtomicWrite],
        [Self::Write, Self::AtomicRead],
        [Self::Read, Self::AtomicWrite],
    ];

    /// `None` for what is not an access.
    #[inline]
    pub fn of(event: Event) -> Option<Self> {
        Some(match event {
            Event::Read => Self::Read,
            Event::Write => Self::Write,
            Event::AtomicRead => Self::AtomicRead,
            Event::AtomicWrite | Event::AtomicUpdate => Self::AtomicWrite,
            _ => return None,
        })
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        self >= Self::AtomicWrite
    }

    #[inline]
    fn conflicts_with(self, other: Self) -> bool {
        let pair = [self.min(other), self.max(other)];
        pair[0] == Self::Write || pair == [Self::Read, Self::AtomicWrite]
    }
}

/// An id above a site.
pub type Stamp = u64;

#[inline]
pub fn stamp(id: u64, site: u32) -> Stamp {
    id << Tag::SITE_BITS | u64::from(site)
}

/// Which part of an id says who cannot race with itself.
#[derive(Clone, Copy)]
struct Owners {
    /// The bits that name a work-item.
    item_mask: u64,
    /// Those of them that are left out, where an owner is a work-group.
    local_bits: u32,
}

impl Owners {
    #[inline]
    fn item(self, stamp: Stamp) -> u64 {
        stamp >> Tag::SITE_BITS & self.item_mask
    }

    #[inline]
    fn differ(self, first: Stamp, second: Stamp) -> bool {
        self.item(first ^ second) >> self.local_bits != 0
    }
}

/// One of the two accesses of a race.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Party {
    pub id: u64,
    pub site: u32,
    pub class: Class,
}

impl Party {
    pub fn new(stamp: Stamp, class: Class) -> Self {
        Self { id: stamp >> Tag::SITE_BITS, site: stamp as u32 & Tag::LAST_SITE, class }
    }
}

#[derive(Clone, Copy)]
pub struct Race {
    pub blamed: Party,
    pub other: Party,
    /// The first that the two share.
    pub address: usize,
    /// Both write the same value there.
    pub is_benign: bool,
    /// The site of a barrier between them that lacks the flag for this memory.
    pub barrier: Option<u32>,
}
