//! The races within a work-group, in one address space, between two barriers that fence it.
//!
//! Records are only kept until the epoch ends. By then most can be dropped unread, since nothing in the epoch has written
//! their object.

use rustc_hash::FxHashMap;

use super::page::Page;
use super::runs::Runs;
use super::{Access, Class, Owners, Party, Race, for_each_access};
use crate::bytes::PAGE;
use crate::trace::{Record, records};

/// Past this many words of records, they are entered into the pages.
const MOST_KEPT: usize = 1 << 18;

#[derive(Default)]
struct Pages {
    /// Positions in `all`, by page number. Those beyond are clear, and wait to be used again.
    used: FxHashMap<usize, usize>,
    all: Vec<Page>,
    is_out_of_memory: bool,
}

impl Pages {
    fn add(&mut self, access: &Access, owners: Owners) {
        access.by_pages(|part| {
            let added = self.page(part.run.start / PAGE).and_then(|page| page.add(part, owners));
            self.is_out_of_memory |= added.is_none();
        });
    }

    #[inline]
    fn page(&mut self, number: usize) -> Option<&mut Page> {
        let next = self.used.len();
        self.used.try_reserve(1).and(self.all.try_reserve(1)).ok()?;
        let index = *self.used.entry(number).or_insert(next);
        self.all.extend((index == self.all.len()).then(Page::default));
        self.all.get_mut(index)
    }
}

/// An id here has a local one in its low bits. Above those is a *phase*: how many barriers without this space's flag
/// the epoch has had.
pub struct Epoch {
    local_bits: u32,
    /// What is added to a key to make an address.
    pub shift: u64,
    /// Each record's object has been replaced by its bit's position.
    kept: Vec<u64>,
    /// For each class, a bit for each object that has had such an access. Objects that may overlap share one.
    objects: [u64; 4],
    /// The sites of the barriers that ended each phase.
    barriers: Vec<u32>,
    runs: Runs,
    pages: Pages,
}

impl Epoch {
    pub fn new(local_bits: u32) -> Self {
        let (kept, objects, barriers, runs, pages) = Default::default();
        Self { local_bits, shift: 0, kept, objects, barriers, runs, pages }
    }

    fn owners(&self) -> Owners {
        Owners { item_mask: (1 << self.local_bits) - 1, local_bits: 0 }
    }

    /// What is added to a local id.
    pub fn phase(&self) -> u64 {
        (self.barriers.len() as u64) << self.local_bits
    }

    pub fn is_out_of_memory(&self) -> bool {
        self.pages.is_out_of_memory
    }

    /// `bit` is below 64.
    #[inline]
    pub fn keep(&mut self, record: &Record, class: Class, bit: u32) {
        self.objects[class as usize] |= 1 << bit;
        let start = self.kept.len();
        self.kept.extend_from_slice(record.words);
        let header = [record.item + self.phase(), u64::from(bit) << 32 | u64::from(record.tag.0)];
        self.kept[start + Record::ITEM_WORD..][..2].copy_from_slice(&header);
        if self.kept.len() > MOST_KEPT {
            self.enter_kept(u64::MAX);
        }
    }

    /// For an access that has no record of its own.
    pub fn add(&mut self, access: &Access) {
        self.pages.add(access, self.owners());
    }

    /// For a barrier that does not fence this space.
    pub fn end_phase(&mut self, site: u32) {
        if !self.kept.is_empty() || !self.pages.used.is_empty() {
            self.barriers.push(site);
        }
    }

    fn for_each_kept(kept: &[u64], shift: u64, objects: u64, mut visit: impl FnMut(&Access)) {
        for record in records(kept).filter(|record| objects >> record.object & 1 != 0) {
            if let Some(class) = Class::of(record.tag.event()) {
                for_each_access(&record, class, 0, shift, &mut visit);
            }
        }
    }

    fn enter_kept(&mut self, objects: u64) {
        let owners = self.owners();
        Self::for_each_kept(&self.kept, self.shift, objects, |access| self.pages.add(access, owners));
        self.kept.clear();
    }

    /// A quick test of the records, which may say yes in error.
    fn may_race(&mut self, objects: u64) -> bool {
        let (mut fit, owners) = (true, self.owners());
        self.runs.clear();
        Self::for_each_kept(&self.kept, self.shift, objects, |access| fit = fit && self.runs.add(&access.run));
        !fit || self.runs.may_race(owners)
    }

    /// Gives the epoch's races, with `base` added to their local ids, and starts the next.
    pub fn end(&mut self, base: u64, mut found: impl FnMut(Race)) {
        let [written, read, updated, _] = std::mem::take(&mut self.objects);
        let contested = written | (read & updated);
        if !self.pages.used.is_empty() {
            self.enter_kept(u64::MAX);
        } else if contested != 0 && self.may_race(contested) {
            self.enter_kept(contested);
        }
        let (owners, local_bits) = (self.owners(), self.local_bits);
        for (number, index) in self.pages.used.drain() {
            let searched = self.pages.all[index].find_races(number, owners, |race| {
                let [first, second] = [race.other, race.blamed].map(|party| (party.id >> local_bits) as usize);
                let barrier = self.barriers.get(first).copied().filter(|_| first < second);
                let [other, blamed] =
                    [race.other, race.blamed].map(|party| Party { id: base + (party.id & owners.item_mask), ..party });
                found(Race { blamed, other, barrier, ..race });
            });
            self.pages.is_out_of_memory |= searched.is_none();
            self.pages.all[index].clear();
        }
        self.kept.clear();
        self.barriers.clear();
    }
}
