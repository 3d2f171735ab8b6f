//! The races within a work-group, in one address space, between two barriers that fence it.
//!
//! Records are only kept until the epoch ends. By then most can be dropped unread, since nothing in the epoch has written
//! their object.

use rustc_hash::FxHashMap;

use super::page::Page;
use super::runs::Runs;
use super::{Access, Class, Owners, Party, Race, for_each_access};
use crate::bytes::PAGE;
use crate::trace::{OwnWrites, Record, records};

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

/// The records that have yet to be looked at.
#[derive(Default)]
struct Kept {
    words: Vec<u64>,
    /// Where the words of each phase end, from `first_phase` on. The last phase is open.
    ends: Vec<usize>,
    first_phase: u64,
    /// What is added to a key to make an address.
    shift: u64,
}

impl Kept {
    /// For the records whose objects have their bits in `objects`.
    #[inline]
    fn for_each_access(&self, local_bits: u32, objects: u64, mut visit: impl FnMut(&Access)) {
        let mut start = 0;
        for (phase, &end) in (self.first_phase..).zip(self.ends.iter().chain([&self.words.len()])) {
            let mut own_writes = OwnWrites::default();
            for record in records(&self.words[start..end]).filter(|record| objects >> (record.object % 64) & 1 != 0) {
                if let Some(class) = Class::of(record.tag.event()).filter(|_| !own_writes.hide(&record)) {
                    for_each_access(&record, class, phase << local_bits, self.shift, |access| visit(access));
                }
            }
            start = end;
        }
    }

    fn clear(&mut self, phase: u64) {
        self.words.clear();
        self.ends.clear();
        self.first_phase = phase;
    }
}

/// An id here has a local one in its low bits. Above those is a *phase*: how many barriers without this space's flag
/// the epoch has had.
pub struct Epoch {
    local_bits: u32,
    /// Whether two objects may share memory.
    has_aliases: bool,
    kept: Kept,
    /// For each class, a bit for each object that has had such an access. Objects 64 apart share one.
    objects: [u64; 4],
    /// The sites of the barriers that ended each phase.
    barriers: Vec<u32>,
    runs: Runs,
    pages: Pages,
}

impl Epoch {
    pub fn new(local_bits: u32, has_aliases: bool) -> Self {
        let (kept, objects, barriers, runs, pages) = Default::default();
        Self { local_bits, has_aliases, kept, objects, barriers, runs, pages }
    }

    /// Says what is added to a key to make an address.
    pub fn set_shift(&mut self, shift: u64) {
        self.kept.shift = shift;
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

    /// Keeps the accesses at the start of some records for as long as they `belong` here, and gives the rest.
    #[inline]
    pub fn keep<'a>(&mut self, words: &'a [u64], belongs: impl Fn(&Record) -> bool) -> &'a [u64] {
        let mut rest = words;
        loop {
            let mut next = rest;
            let Some(record) = Record::take(&mut next).filter(&belongs) else { break };
            let Some(class) = Class::of(record.tag.event()) else { break };
            self.objects[class as usize] |= 1 << (record.object % 64);
            rest = next;
        }
        self.kept.words.extend_from_slice(&words[..words.len() - rest.len()]);
        if self.kept.words.len() > MOST_KEPT {
            self.enter_kept(u64::MAX);
        }
        rest
    }

    /// For an access that has no record of its own.
    pub fn add(&mut self, access: &Access) {
        self.pages.add(access, self.owners());
    }

    fn is_empty(&self) -> bool {
        self.kept.words.is_empty() && self.pages.used.is_empty()
    }

    /// For a barrier that does not fence this space.
    pub fn end_phase(&mut self, site: u32) {
        if !self.is_empty() {
            self.barriers.push(site);
            self.kept.ends.push(self.kept.words.len());
        }
    }

    fn enter_kept(&mut self, objects: u64) {
        let owners = self.owners();
        self.kept.for_each_access(self.local_bits, objects, |access| self.pages.add(access, owners));
        self.kept.clear(self.barriers.len() as u64);
    }

    /// A quick test of the records, which may say yes in error.
    fn may_race(&mut self, objects: u64) -> bool {
        let (mut fit, owners) = (true, self.owners());
        self.runs.clear();
        self.kept.for_each_access(self.local_bits, objects, |access| fit = fit && self.runs.add(&access.run));
        !fit || self.runs.may_race(owners)
    }

    /// Gives the epoch's races, with `base` added to their local ids, and starts the next.
    pub fn end(&mut self, base: u64, found: impl FnMut(Race)) {
        let widen = |objects: u64| if self.has_aliases && objects != 0 { u64::MAX } else { objects };
        let [written, read, updated, _] = std::mem::take(&mut self.objects).map(widen);
        let contested = written | (read & updated);
        if !self.pages.used.is_empty() {
            self.enter_kept(u64::MAX);
        } else if contested != 0 && self.may_race(contested) {
            self.enter_kept(contested);
        }
        if !self.pages.used.is_empty() {
            self.find_races(base, found);
        }
        self.kept.clear(0);
        self.barriers.clear();
    }

    fn find_races(&mut self, base: u64, mut found: impl FnMut(Race)) {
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
    }
}
