//! A set of ranges of addresses that may overlap, and the search for those that meet another.

use std::collections::BTreeMap;
use std::ops::Range;

/// Ranges are sorted by their length's power of two and then by their start. So a search looks back from a range by
/// no more than each class's length.
pub(super) struct Intervals<T>(BTreeMap<(u32, usize, u64), (usize, T)>);

impl<T> Default for Intervals<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

fn key(range: &Range<usize>, id: u64) -> (u32, usize, u64) {
    (range.len().max(1).ilog2(), range.start, id)
}

impl<T> Intervals<T> {
    /// `id` tells equal ranges apart.
    pub(super) fn insert(&mut self, range: Range<usize>, id: u64, value: T) {
        self.0.insert(key(&range, id), (range.end, value));
    }

    pub(super) fn remove(&mut self, range: Range<usize>, id: u64) {
        self.0.remove(&key(&range, id));
    }

    /// The values of the ranges that have an address in common with this one.
    pub(super) fn meeting(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = &T> {
        let first_from = |class: u32| self.0.range((class, 0, 0)..).next().map(|(key, _)| key.0);
        let classes = std::iter::successors(first_from(0), move |class| first_from(class + 1));
        let near = move |class: u32| self.0.range((class, start.saturating_sub(2 << class), 0)..(class, end, 0));
        classes.flat_map(near).filter(move |(_, (own_end, _))| *own_end > start).map(|(_, (_, value))| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_what_a_scan_does() {
        let range = |id: usize| id * 37 % 200..id * 37 % 200 + 1 + id * id % 70;
        let mut set = Intervals::default();
        (0..100).for_each(|id| set.insert(range(id), id as u64, id));
        (50..100).for_each(|id| set.remove(range(id), id as u64));
        for probe in (100..300).map(range) {
            let mut found: Vec<usize> = set.meeting(probe.clone()).copied().collect();
            found.sort_unstable();
            let scanned = (0..50).filter(|&id| range(id).start < probe.end && probe.start < range(id).end);
            assert_eq!(found, Vec::from_iter(scanned));
        }
    }
}
