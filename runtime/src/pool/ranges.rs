//! Divides a job's units, such as work-groups, among the threads that run it.
//!
//! Each thread starts with a contiguous range, chosen by its core, so that a core meets the same data from launch to
//! launch. It takes units from the front of that range. When the range is empty, it steals the back half of the nearest
//! range that is not, and locks no other. This is done here and not with rayon's `join` because a host thread, which is
//! not in rayon's pool, takes part on equal terms.

use std::ops::Range;
use std::sync::OnceLock;

use crossbeam_utils::CachePadded;

use super::{CoreSet, PerCore, Pool};
use crate::Lock;

/// The units that no thread has taken yet.
pub(crate) struct Units {
    threads: u32,
    /// All of them, until they are divided. A small job that stays on one thread never pays for that.
    undivided: Lock<Range<u64>>,
    divided: OnceLock<Ranges>,
}

struct Ranges {
    ranges: PerCore<Lock<Range<u64>>>,
    unowned: CoreSet,
    /// The ranges that have units. A range enters and leaves the set only while it is locked.
    victims: CoreSet,
}

/// One thread's access to the units.
pub(crate) struct Taker<'a> {
    units: &'a Units,
    own: Option<u32>,
}

impl Units {
    /// For at most `threads` takers.
    pub(crate) fn new(count: u64, threads: u32) -> Self {
        Self { threads, undivided: Lock::new(0..count), divided: OnceLock::new() }
    }

    /// Divides what is left into a range for each thread, unless that has been done. It must be before a second one
    /// takes.
    pub(crate) fn divide(&self) {
        if self.divided.get().is_none() {
            let mut rest = self.undivided.lock();
            self.divided.get_or_init(|| Ranges::new(std::mem::take(&mut rest), self.threads));
        }
    }

    pub(crate) fn taker(&self) -> Taker<'_> {
        Taker { units: self, own: None }
    }

    /// Drops the units that nobody has taken.
    pub(crate) fn cancel(&self) {
        *self.undivided.lock() = 0..0;
        let Some(Ranges { ranges, victims, .. }) = self.divided.get() else { return };
        while let Some(victim) = victims.nearest(0) {
            let mut range = ranges[victim as usize].lock();
            *range = 0..0;
            victims.remove(victim);
        }
    }
}

impl Taker<'_> {
    /// Up to `most` units, or none when all are taken. If `sparingly`, most of the range is left to be stolen, in case
    /// these units turn out to be the slow ones.
    pub(crate) fn take(&mut self, most: u64, sparingly: bool) -> Option<Range<u64>> {
        let Units { threads, undivided, divided } = self.units;
        let take_front = |range: &mut Range<u64>| {
            let start = range.start;
            range.start += most.min(len(range).div_ceil(if sparingly { 4 } else { 1 }));
            Some(start..range.start).filter(|taken| !taken.is_empty())
        };
        if divided.get().is_none()
            && let Some(taken) = take_front(&mut undivided.lock())
        {
            return Some(taken);
        }
        let ranges = divided.get()?;
        let own = *self.own.get_or_insert_with(|| {
            let position = Pool::get().threads.position_among(*threads);
            ranges.unowned.take_nearest(position).expect("there is a range for each thread")
        });
        ranges.cut(own, take_front).or_else(|| {
            let mut stolen = ranges.steal(own)?;
            let taken = take_front(&mut stolen);
            ranges.refill(own, stolen);
            taken
        })
    }
}

impl Ranges {
    fn new(all: Range<u64>, count: u32) -> Self {
        let (each, rest) = (len(&all) / u64::from(count), len(&all) % u64::from(count));
        let edge = |index: u64| all.start + index * each + index.min(rest);
        Self {
            ranges: (0..count.into()).map(|index| CachePadded::new(Lock::new(edge(index)..edge(index + 1)))).collect(),
            unowned: CoreSet::new(count, count),
            victims: CoreSet::new(count, len(&all).min(count.into()) as u32),
        }
    }

    /// Has `take` cut some units off a range, unless that is empty.
    fn cut(&self, index: u32, take: impl FnOnce(&mut Range<u64>) -> Option<Range<u64>>) -> Option<Range<u64>> {
        let mut range = self.ranges[index as usize].lock();
        let taken = take(&mut range)?;
        if range.is_empty() {
            self.victims.remove(index);
        }
        Some(taken)
    }

    fn steal(&self, thief: u32) -> Option<Range<u64>> {
        let take_back_half = |range: &mut Range<u64>| {
            let end = range.end;
            range.end -= len(range).div_ceil(2);
            Some(range.end..end).filter(|taken| !taken.is_empty())
        };
        // A second victim is tried only if the first ran out in the meantime.
        std::iter::from_fn(|| self.victims.nearest(thief)).find_map(|victim| self.cut(victim, take_back_half))
    }

    fn refill(&self, own: u32, units: Range<u64>) {
        if !units.is_empty() {
            let mut range = self.ranges[own as usize].lock();
            *range = units;
            self.victims.insert(own);
        }
    }
}

fn len(range: &Range<u64>) -> u64 {
    range.end - range.start
}
