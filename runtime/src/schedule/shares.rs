//! Splits a command's units among the threads that run it.
//!
//! Each seat starts with a contiguous share, which keeps a thread on the same data from launch to launch. A thread eats
//! its share from the front, and then steals the back half of the largest one. This is done here and not with rayon's
//! `join` because a host thread, which is not in the pool, takes part on equal terms.

use std::ops::Range;
use std::sync::Arc;

use crate::Lock;

#[derive(Clone)]
pub(super) struct Shares(Arc<[Share]>);

/// Padded, so that two threads' shares are never in one cache line. Aligning would do, but allocates more slowly.
struct Share(Lock<Range<u64>>, #[expect(dead_code)] [u8; 104]);

impl Shares {
    /// Splits the units into `count` shares. That is one for each seat, or else one for all.
    pub(super) fn new(units: u64, count: u32) -> Self {
        let (each, rest) = (units / u64::from(count), units % u64::from(count));
        let edge = |index: u64| index * each + index.min(rest);
        Self((0..count.into()).map(|index| Share(Lock::new(edge(index)..edge(index + 1)), [0; _])).collect())
    }

    /// Up to `most` units for the thread at `seat`, or none when all are taken. If `sparingly`, most of the share is
    /// left to be stolen, in case these units turn out to be the slow ones.
    pub(super) fn take(&self, seat: u32, most: u64, sparingly: bool) -> Option<Range<u64>> {
        let own = &self.0[(seat as usize).min(self.0.len() - 1)].0;
        loop {
            let mut share = own.lock();
            if !share.is_empty() {
                let start = share.start;
                share.start += most.min(len(&share).div_ceil(if sparingly { 4 } else { 1 }));
                return Some(start..share.start);
            }
            drop(share);
            if self.0.len() == 1 {
                return None;
            }
            let stolen = self.steal()?;
            *own.lock() = stolen;
        }
    }

    fn steal(&self) -> Option<Range<u64>> {
        loop {
            let sizes = self.0.iter().map(|Share(share, _)| (len(&share.lock()), share));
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
        self.0.iter().for_each(|share| *share.0.lock() = 0..0);
    }
}

fn len(range: &Range<u64>) -> u64 {
    range.end - range.start
}
