//! A concurrent set of cores, in which the member nearest to a given core is found with a few loads.
//!
//! It is a bitmap of two levels. Each group of neighbouring cores has a word in its own cache line, and a summary word
//! has a bit for each group that may have members. That bit is cleared only by a search that finds the group empty, so
//! the summary is seldom written.
//!
//! Cores that share a cache have neighbouring numbers, so the distance between two is the XOR of their numbers: the
//! smaller the aligned block that holds both, the nearer they are.

use std::sync::atomic::Ordering::SeqCst;

use crossbeam_utils::CachePadded;

use super::PerCore;
use crate::threads::AtomicU64;

/// About as many as share a last-level cache.
const SMALLEST_GROUP: u32 = 16;

pub(crate) struct CoreSet {
    /// The summary, and then the groups.
    words: PerCore<AtomicU64>,
    /// The logarithm of a group's size.
    shift: u32,
}

impl CoreSet {
    pub(crate) const CAPACITY: u32 = u64::BITS * u64::BITS;

    /// A set with room for `cores`, which holds the first `members` of them.
    pub(crate) fn new(cores: u32, members: u32) -> Self {
        let size = cores.div_ceil(u64::BITS).next_power_of_two().max(SMALLEST_GROUP);
        let groups = (0..cores.div_ceil(size)).map(|group| members.saturating_sub(group * size).min(size));
        let counts = [members.div_ceil(size)].into_iter().chain(groups);
        let words = counts.map(|count| CachePadded::new(AtomicU64::new(low_bits(count)))).collect();
        Self { words, shift: size.ilog2() }
    }

    fn summary(&self) -> &AtomicU64 {
        &self.words[0]
    }

    fn group(&self, group: u32) -> &AtomicU64 {
        &self.words[1 + group as usize]
    }

    /// A core's group, and its index there.
    fn locate(&self, core: u32) -> (u32, u32) {
        (core >> self.shift, core & ((1 << self.shift) - 1))
    }

    pub(crate) fn insert(&self, core: u32) {
        let (group, index) = self.locate(core);
        set_bit(self.group(group), index);
        set_bit(self.summary(), group);
    }

    /// Says whether it was a member.
    pub(crate) fn remove(&self, core: u32) -> bool {
        let (group, index) = self.locate(core);
        self.group(group).fetch_and(!(1 << index), SeqCst) & (1 << index) != 0
    }

    /// The member that is nearest to `core`, which may be itself.
    pub(crate) fn nearest(&self, core: u32) -> Option<u32> {
        let (home, index) = self.locate(core);
        let search = |group: u32| Some(group << self.shift | nearest_bit(self.group(group).load(SeqCst), index)?);
        if let Some(member) = search(home) {
            return Some(member);
        }
        loop {
            let group = nearest_bit(self.summary().load(SeqCst) & !(1 << home), home)?;
            if let Some(member) = search(group) {
                return Some(member);
            }
            self.summary().fetch_and(!(1 << group), SeqCst);
            // An insertion just before that may have relied on the bit.
            if self.group(group).load(SeqCst) != 0 {
                set_bit(self.summary(), group);
            }
        }
    }

    pub(crate) fn take_nearest(&self, core: u32) -> Option<u32> {
        std::iter::from_fn(|| self.nearest(core)).find(|&member| self.remove(member))
    }
}

fn low_bits(count: u32) -> u64 {
    u64::MAX.unbounded_shr(u64::BITS - count)
}

/// Looks first, since a write would take the cache line away from all who read it.
fn set_bit(word: &AtomicU64, index: u32) {
    if word.load(SeqCst) & (1 << index) == 0 {
        word.fetch_or(1 << index, SeqCst);
    }
}

/// The set bit whose index has the least XOR with `origin`.
fn nearest_bit(bits: u64, origin: u32) -> Option<u32> {
    let descend = |start: u32, half: u32| {
        let near = start | origin & half;
        if (bits >> near) & low_bits(half) != 0 { near } else { near ^ half }
    };
    (bits != 0).then(|| [32, 16, 8, 4, 2, 1].into_iter().fold(0, descend))
}
