//! Sets of commands that are known to have ended. Commands are numbered as they are enqueued, and nearly all early ones
//! are known, so a set is a number and the exceptions below it.

use std::sync::{Arc, OnceLock};

/// A command that is this many older than another counts as known to it. That bounds the cost of a command.
pub const WINDOW: u64 = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Known {
    end: u64,
    /// In order.
    missing: Vec<u64>,
}

impl Known {
    pub fn all_below(end: u64) -> Self {
        Self { end, missing: Vec::new() }
    }

    pub fn contains(&self, number: u64) -> bool {
        number < self.end && self.missing.binary_search(&number).is_err()
    }

    /// The numbers below `end` that it lacks.
    pub fn unknown(&self, end: u64) -> impl Iterator<Item = u64> {
        self.missing.iter().copied().chain(self.end.max(end.saturating_sub(WINDOW))..end)
    }

    /// For a number that is later than all that it has.
    pub fn add(&mut self, number: u64) {
        *self = Self { end: number + 1, missing: self.unknown(number).filter(|old| old + WINDOW >= number).collect() };
    }

    pub fn join(&mut self, other: &Self) {
        let (later, earlier) = if self.end >= other.end { (&*self, other) } else { (other, &*self) };
        let missing = later.missing.iter().copied().filter(|&number| !earlier.contains(number)).collect();
        *self = Self { end: later.end, missing };
    }
}

/// What the host knew when it ended a user event.
pub type Gate = Arc<OnceLock<Known>>;

/// What will have ended once a command may start, or has ended.
#[derive(Clone, Default)]
pub struct Clock {
    pub known: Known,
    /// The user events that it waits for, and that were still open when that was last asked.
    pub gates: Vec<Gate>,
}

impl Clock {
    pub fn join(&mut self, other: &Self) {
        self.known.join(&other.known);
        self.gates.extend(other.gates.iter().cloned());
        self.gates.sort_by_key(Arc::as_ptr);
        self.gates.dedup_by(|first, second| Arc::ptr_eq(first, second));
        self.gates.retain(|gate| gate.get().inspect(|known| self.known.join(known)).is_none());
    }

    /// With what the user events that have ended add.
    pub fn now(&self) -> Known {
        let mut known = self.known.clone();
        self.gates.iter().filter_map(|gate| gate.get()).for_each(|more| known.join(more));
        known
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_holds_what_a_plain_set_would() {
        let mut all: Vec<(Known, BTreeSet<u64>)> = Vec::new();
        for number in 0..200 {
            let (mut known, mut plain) = <(Known, BTreeSet<u64>)>::default();
            for earlier in [7, 31].map(|seed| number * seed % 13 + 1).into_iter().filter(|&back| back <= number) {
                let (their_known, their_plain) = &all[(number - earlier) as usize];
                known.join(their_known);
                plain.extend(their_plain);
            }
            known.add(number);
            plain.insert(number);
            assert!((0..200).all(|other| known.contains(other) == plain.contains(&other)), "{number}");
            all.push((known, plain));
        }
    }
}
