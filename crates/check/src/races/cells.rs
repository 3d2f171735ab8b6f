//! A page whose accesses follow no pattern. For each class, each cell keeps the two lowest stamps with different owners.
//! If any two accesses to a cell race, two of those do.

use std::ops::Range;

use super::{Class, Owners, Party, Run, Stamp};
use crate::bytes::PAGE;

const EMPTY: Stamp = Stamp::MAX;
/// Cells start at this many bits of address, and are split as finely as the accesses need.
const COARSEST: u32 = 6;

pub struct Cells {
    cell_bits: u32,
    /// By class, the lowest stamps and the second lowest. Each is empty until it is needed.
    planes: [[Vec<Stamp>; 2]; 4],
}

impl Default for Cells {
    fn default() -> Self {
        Self { cell_bits: COARSEST, planes: Default::default() }
    }
}

#[cold]
fn allocate(plane: &mut Vec<Stamp>, cell_bits: u32) -> Option<()> {
    crate::take_room(size_of::<Stamp>() * (PAGE >> cell_bits))?;
    plane.try_reserve_exact(PAGE >> cell_bits).ok()?;
    plane.resize(PAGE >> cell_bits, EMPTY);
    Some(())
}

impl Cells {
    /// It keeps its memory, and its size of cell.
    pub fn clear(&mut self) {
        self.planes.iter_mut().flatten().for_each(Vec::clear);
    }

    #[cold]
    fn split(&mut self, cell_bits: u32) -> Option<()> {
        for plane in self.planes.iter_mut().flatten().filter(|plane| !plane.is_empty()) {
            let coarse = std::mem::take(plane);
            allocate(plane, cell_bits)?;
            plane
                .chunks_mut(1 << (self.cell_bits - cell_bits))
                .zip(coarse)
                .for_each(|(cells, stamp)| cells.fill(stamp));
        }
        self.cell_bits = cell_bits;
        Some(())
    }

    /// For a run that lies in this page. `None` if memory has run out.
    #[inline]
    pub(super) fn add(&mut self, run: &Run, owners: Owners) -> Option<()> {
        let needed = (run.start | run.step | run.bytes).trailing_zeros();
        if needed < self.cell_bits {
            self.split(needed)?;
        }
        let (bits, [lowest, next]) = (self.cell_bits, &mut self.planes[run.class as usize]);
        if lowest.is_empty() {
            allocate(lowest, bits)?;
        }
        for index in 0..run.count {
            let (first, stamp) = ((run.address(index) % PAGE) >> bits, run.stamp_at(index.into()));
            for cell in first..first + (run.bytes >> bits) {
                let known = lowest[cell];
                lowest[cell] = known.min(stamp);
                if known != EMPTY && owners.differ(known, stamp) {
                    if next.is_empty() {
                        allocate(next, bits)?;
                    }
                    next[cell] = if stamp < known { known } else { next[cell].min(stamp) };
                }
            }
        }
        Some(())
    }

    /// Gives each stretch of the page on which the same two accesses race, with the lower of them first.
    pub(super) fn find_races(&self, owners: Owners, mut found: impl FnMut(Range<usize>, [Party; 2])) {
        let has_stamps = |classes: &[Class; 2]| {
            let [first, second] = classes.map(|class| &self.planes[class as usize]);
            !first[0].is_empty() && !second[usize::from(classes[0] == classes[1])].is_empty()
        };
        for classes in Class::CONFLICTS.into_iter().filter(has_stamps) {
            let (mut start, mut open) = (0, None);
            for cell in 0..=PAGE >> self.cell_bits {
                let pair = self.racing_pair(classes, cell, owners);
                if pair != open {
                    if let Some([first, second]) = open {
                        let mut parties = [Party::new(first, classes[0]), Party::new(second, classes[1])];
                        parties.sort_unstable();
                        found(start << self.cell_bits..cell << self.cell_bits, parties);
                    }
                    (start, open) = (cell, pair);
                }
            }
        }
    }

    #[inline]
    fn racing_pair(&self, classes: [Class; 2], cell: usize, owners: Owners) -> Option<[Stamp; 2]> {
        let at = |side: usize, rank: usize| {
            self.planes[classes[side] as usize][rank].get(cell).copied().filter(|&stamp| stamp != EMPTY)
        };
        let lowest = [at(0, 0)?, at(1, 0)?];
        if owners.differ(lowest[0], lowest[1]) {
            return Some(lowest);
        }
        let pairs = [at(1, 1).map(|second| [lowest[0], second]), at(0, 1).map(|first| [first, lowest[1]])];
        pairs.into_iter().flatten().min_by_key(|[first, second]| *first.max(second))
    }
}
