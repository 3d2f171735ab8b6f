//! Running every other large launch backwards, so that each core starts on the data that it has just had.
//!
//! Where launches sweep over more than the cache holds, each would otherwise evict what the next needs first.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A launch of fewer work-items may touch little of its buffers.
const MANY_ITEMS: u64 = 1 << 16;
/// A thread's share is reversed in this many blocks. Within one, units go forwards, as the CPU's prefetcher expects.
const BLOCKS: u64 = 8;

#[derive(Clone, Copy)]
pub struct Reversal {
    /// The units in a block, and in all whole shares. The few that are left over stay where they are.
    block: u64,
    covered: u64,
}

impl Reversal {
    pub fn if_due(items: u64, units: u64, threads: u32) -> Option<Self> {
        static IS_DUE: AtomicBool = AtomicBool::new(false);
        let blocks = BLOCKS * u64::from(threads);
        (items >= MANY_ITEMS && units >= blocks && IS_DUE.fetch_not(Relaxed))
            .then(|| Self { block: units / blocks, covered: units - units % blocks })
    }

    /// The units to run in place of these.
    pub fn apply(self, mut units: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        std::iter::from_fn(move || {
            let (index, offset) = (units.start / self.block, units.start % self.block);
            let count = Some((self.block - offset).min(units.end - units.start)).filter(|&count| count > 0)?;
            let start =
                if units.start < self.covered { (index ^ (BLOCKS - 1)) * self.block + offset } else { units.start };
            units.start += count;
            Some(start..start + count)
        })
    }
}

#[test]
fn each_unit_runs_once_and_stays_in_its_share() {
    let reversal = Reversal { block: 3, covered: 48 };
    let units: Vec<u64> = [0..1, 1..29, 29..53].into_iter().flat_map(|slice| reversal.apply(slice).flatten()).collect();
    assert_eq!([&units[..6], &units[24..30]], [[21, 22, 23, 18, 19, 20], [45, 46, 47, 42, 43, 44]]);
    assert!(std::collections::BTreeSet::from_iter(&units).into_iter().copied().eq(0..53) && units.len() == 53);
}
