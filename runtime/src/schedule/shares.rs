//! Splits a command's units among the threads that run it.
//!
//! Each seat starts with a contiguous share, which keeps a thread on the same data from launch to launch. A thread eats
//! its share from the front, and then steals the back half of the largest one. This is done here and not with rayon's
//! `join` because a host thread, which is not in the pool, takes part on equal terms.

use std::ops::Range;

use crossbeam_utils::CachePadded;

use crate::Lock;

pub(super) struct Shares(Box<[CachePadded<Lock<Range<u64>>>]>);

impl Shares {
    pub(super) fn new(units: u64, seats: u32) -> Self {
        let edge = |seat: u32| (u128::from(units) * u128::from(seat) / u128::from(seats)) as u64;
        Self((0..seats).map(|seat| CachePadded::new(Lock::new(edge(seat)..edge(seat + 1)))).collect())
    }

    /// Up to `most` units for the thread at `seat`, or none when all are taken.
    pub(super) fn take(&self, seat: u32, most: u64) -> Option<Range<u64>> {
        let own = &self.0[seat as usize];
        loop {
            let mut share = own.lock();
            if !share.is_empty() {
                // Leave most of it to be stolen, in case these units turn out to be the slow ones.
                let start = share.start;
                share.start += most.min((share.end - start).div_ceil(4));
                return Some(start..share.start);
            }
            drop(share);
            let stolen = self.steal()?;
            *own.lock() = stolen;
        }
    }

    fn steal(&self) -> Option<Range<u64>> {
        loop {
            let sizes = self.0.iter().map(|share| (len(&share.lock()), share));
            let (_, victim) = sizes.filter(|&(size, _)| size > 0).max_by_key(|&(size, _)| size)?;
            let mut share = victim.lock();
            let end = share.end;
            share.end -= len(&share).div_ceil(2);
            if share.end < end {
                return Some(share.end..end);
            }
        }
    }

    /// Drops the units that nobody has taken.
    pub(super) fn cancel(&self) {
        self.0.iter().for_each(|share| *share.lock() = 0..0);
    }
}

fn len(range: &Range<u64>) -> u64 {
    range.end - range.start
}
