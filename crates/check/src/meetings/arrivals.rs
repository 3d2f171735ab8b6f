//! Whether all of a work-group's work-items pass the same barriers.

use lanecl_abi::MAX_GROUP_SIZE;
use lanecl_abi::check::Kind;

use super::Fault;
use crate::trace::Record;

/// A barrier, and those who have passed it in this round.
#[derive(Clone, Copy)]
struct Place {
    site: u32,
    key: u64,
    first: u64,
    present: u32,
}

#[derive(Default)]
pub struct Arrivals {
    items: u32,
    /// A bit for each work-item that has passed this round's barrier.
    passed: [u64; MAX_GROUP_SIZE as usize / 64],
    places: Vec<Place>,
    /// After one divergence the rounds no longer mean anything.
    pub has_diverged: bool,
}

impl Arrivals {
    pub fn start_group(&mut self, items: u32) {
        (self.items, self.has_diverged) = (items, false);
    }

    /// The word of `passed` that a record's lanes are in, and their bits.
    #[inline]
    fn bits(&self, record: &Record) -> (usize, u64) {
        (record.item as usize / 64 % self.passed.len(), record.active << (record.item % 64))
    }

    /// Whether these lanes are the first to come out of a barrier. If so, call [`Self::end_round`] before they pass.
    #[inline]
    pub fn starts_round(&self, record: &Record) -> bool {
        let (word, bits) = self.bits(record);
        self.places.is_empty() || self.passed[word] & bits != 0
    }

    #[inline]
    pub fn pass(&mut self, record: &Record) {
        let (word, bits) = self.bits(record);
        self.passed[word] |= bits;
        let mut arrive = |lane: usize, present: u32| {
            let new =
                Place { site: record.tag.site(), key: record.key(lane), first: record.item + lane as u64, present };
            match self.places.iter_mut().find(|place| (place.site, place.key) == (new.site, new.key)) {
                Some(place) => (place.first, place.present) = (place.first.min(new.first), place.present + present),
                None => self.places.push(new),
            }
        };
        match record.is_uniform() {
            true => arrive(record.active.trailing_zeros() as usize, record.active.count_ones()),
            false => record.lanes().for_each(|lane| arrive(lane, 1)),
        }
    }

    pub fn end_round(&mut self) -> Option<Fault> {
        self.passed = [0; _];
        self.places.sort_unstable_by_key(|place| place.first);
        let (first, second) = (self.places.first().copied(), self.places.get(1).copied());
        self.places.clear();
        let first = first.filter(|first| first.present != self.items)?;
        (!std::mem::replace(&mut self.has_diverged, true)).then(|| self.describe(first, second))
    }

    #[cold]
    fn describe(&self, own: Place, other: Option<Place>) -> Fault {
        let every = "every work-item of a work-group must reach a barrier, or none";
        let (deed, instead, help) = match other.filter(|other| other.site == own.site) {
            Some(other) if other.key as u32 != own.key as u32 => {
                ("give this barrier the same flags and scope", "others differ here", "all must pass the same arguments")
            }
            Some(_) => (
                "reach this barrier or collective together",
                "others reach it in another round of a loop, or by another call",
                "every work-item of a work-group must reach a barrier in the same round",
            ),
            None => ("reach this barrier or collective", "meanwhile this one is reached", every),
        };
        Fault {
            kind: Kind::BarrierDivergence,
            site: own.site,
            item: own.first,
            message: format!("only {} of the work-group's {} work-items {deed}", own.present, self.items),
            other: other.map(|other| (instead, other.site, other.first)),
            help,
        }
    }
}
