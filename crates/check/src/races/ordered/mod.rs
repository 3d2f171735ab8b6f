//! The race detector for kernels that release and acquire. Each access is compared with the few that its bytes
//! remember.

mod cells;
mod order;

use cells::{Cell, Cells};
pub use order::{Order, is_wide};

use super::{Class, Party, Race};

/// How an access takes part in races.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomicity {
    Plain,
    /// Atomic only among the work-items of its group.
    NarrowAtomic,
    WideAtomic,
}

/// An access, in one word. From the top: its time, its work-item's local id, its site, its atomicity, and whether another
/// work-item has read the same since.
#[derive(Clone, Copy)]
pub struct Stamp(u64);

impl Stamp {
    const SHARED: u64 = 1;
    const LAST_SITE: u32 = 0xffff;
    const LAST_TIME: u64 = u64::MAX >> 31;

    fn new(time: u64, item: u32, site: u32, atomicity: Atomicity) -> Self {
        Self(time << 31 | u64::from(item) << 19 | u64::from(site.min(Self::LAST_SITE)) << 3 | (atomicity as u64) << 1)
    }

    pub fn time(self) -> u64 {
        self.0 >> 31
    }

    pub fn item(self) -> u32 {
        (self.0 >> 19 & 0xfff) as u32
    }

    pub fn site(self) -> Option<u32> {
        Some((self.0 >> 3) as u32 & Self::LAST_SITE).filter(|&site| site != Self::LAST_SITE)
    }

    pub fn atomicity(self) -> Atomicity {
        [Atomicity::Plain, Atomicity::NarrowAtomic, Atomicity::WideAtomic][(self.0 >> 1 & 3).min(2) as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub item: u32,
    pub site: u32,
    pub address: usize,
    pub bytes: usize,
    pub writes: bool,
    /// What a plain write stores, if that is known.
    pub value: Option<&'a [u8]>,
    pub atomicity: Atomicity,
    pub is_local: bool,
}

fn class(writes: bool, atomicity: Atomicity) -> Class {
    match (writes, atomicity == Atomicity::Plain) {
        (true, true) => Class::Write,
        (false, true) => Class::Read,
        (true, false) => Class::AtomicWrite,
        (false, false) => Class::AtomicRead,
    }
}

pub struct OrderedRaces {
    pub order: Order,
    cells: Cells,
    local_bits: u32,
    /// Whether the kernel uses what its atomics give, so that a work-item may know that it was the last to update a word.
    sees_order: bool,
    /// The address of the latest atomic write to global memory, its time and its work-item.
    last_update: (usize, u64, u32),
}

impl OrderedRaces {
    pub fn new(sub_group_size: u32, local_bits: u32, sees_order: bool) -> Self {
        Self { order: Order::new(sub_group_size), cells: Cells::new(), local_bits, sees_order, last_update: (0, 0, 0) }
    }

    /// The last work-group to arrive at a counter may reset it with a plain write, since a word's writes have one order.
    fn is_reset(&self, attempt: &Attempt, race: &Race) -> bool {
        let (address, time, item) = self.last_update;
        let is_own = (address, item) == (attempt.address, attempt.item) && time >= self.order.group_start;
        self.sees_order && is_own && (race.blamed.class, race.other.class) == (Class::Write, Class::AtomicWrite)
    }

    /// Records an access, and gives its worst race.
    #[inline(always)]
    pub fn access(&mut self, attempt: &Attempt) -> Option<Race> {
        let (mut done, mut race) = (0, None::<Race>);
        while done < attempt.bytes && !self.order.is_full {
            let address = attempt.address + done;
            let Some((cell, held)) = self.cells.at(address, attempt.bytes - done) else {
                // The rest of the process needs the memory to report this.
                (self.order.is_full, self.cells) = (true, Cells::new());
                break;
            };
            let value = attempt.value.and_then(|value| value.get(done..done + held.len()));
            let is_same = value.is_some_and(|value| value == held) && cell[2] == 0;
            value.into_iter().for_each(|value| held.copy_from_slice(value));
            done += held.len();
            if let Some((earlier, wrote)) = attempt.enter(&self.order, cell, is_same)
                && race.is_none_or(|race| race.is_benign)
            {
                race = Some(Race { is_benign: wrote && is_same, ..self.race(attempt, earlier, wrote, address) });
            }
        }
        if attempt.writes && attempt.atomicity == Atomicity::WideAtomic && !attempt.is_local {
            self.last_update = (attempt.address, self.order.now, attempt.item);
        }
        race.filter(|race| !self.is_reset(attempt, race))
    }

    #[cold]
    fn race(&self, attempt: &Attempt, earlier: Stamp, wrote: bool, address: usize) -> Race {
        let party = |time: u64, item: u32, site: u32, class: Class| Party {
            id: self.order.group_at(time).0 << self.local_bits | u64::from(item),
            site,
            class,
        };
        let site = earlier.site().unwrap_or(attempt.site);
        Race {
            blamed: party(self.order.now, attempt.item, attempt.site, class(attempt.writes, attempt.atomicity)),
            other: party(earlier.time(), earlier.item(), site, class(wrote, earlier.atomicity())),
            address,
            is_benign: false,
            barrier: self.order.barrier_since(earlier.time(), earlier.item(), attempt.item),
        }
    }
}

impl Attempt<'_> {
    /// Records this access in a cell. Gives one there that it races with, and whether that one wrote. `is_same` says that
    /// it stores what the cell's write did.
    #[inline(always)]
    fn enter(&self, order: &Order, cell: &mut Cell, is_same: bool) -> Option<(Stamp, bool)> {
        let (stamp, is_plain) =
            (Stamp::new(order.now, self.item, self.site, self.atomicity), self.atomicity == Atomicity::Plain);
        let earlier = cell.map(Stamp);
        let [write_is_open, read_is_open, update_is_open] = earlier.map(|earlier| self.is_concurrent(order, earlier));
        let with_write = write_is_open.then_some((earlier[0], true));
        let with_update = (update_is_open && self.conflicts(order, earlier[2])).then_some((earlier[2], true));
        let ([write, read, update], earlier_read) = (cell, earlier[1]);
        // A concurrent access stays, since later ones are the more likely to be concurrent with it too.
        if !self.writes {
            let stays = read_is_open && (earlier_read.atomicity() == Atomicity::Plain || !is_plain);
            let is_own_again = !read_is_open && self.hides_reader(order, earlier_read);
            *read = if stays || is_own_again { *read | if is_plain { Stamp::SHARED } else { 0 } } else { stamp.0 };
            return with_write.or(with_update);
        }
        match is_plain {
            true if !(write_is_open && is_same) => (*write, *update) = (stamp.0, 0),
            false if !update_is_open => *update = stamp.0,
            _ => {}
        }
        let with_read = (read_is_open && self.conflicts(order, earlier_read)) || self.hides_reader(order, earlier_read);
        let with_read = with_read.then_some((earlier_read, false));
        if is_same { with_read.or(with_write) } else { with_write.or(with_update).or(with_read) }
    }

    /// Whether there was an earlier access that does not happen before this one.
    #[inline(always)]
    fn is_concurrent(&self, order: &Order, earlier: Stamp) -> bool {
        let (time, other) = (earlier.time(), earlier.item());
        let is_ordered = match time >= order.group_start {
            true => other == self.item || order.is_fenced(time, other, self.item, self.is_local),
            // Local memory belonged to another work-group then.
            false => time == 0 || self.is_local,
        };
        !is_ordered && !order.is_published(time, other, self.item, self.is_local)
    }

    /// Two atomics do not conflict if each one's scope has the other's work-item.
    fn conflicts(&self, order: &Order, earlier: Stamp) -> bool {
        let atomicities = [self.atomicity, earlier.atomicity()];
        atomicities.contains(&Atomicity::Plain)
            || (atomicities.contains(&Atomicity::NarrowAtomic) && earlier.time() < order.group_start)
    }

    /// Whether an earlier read is this work-item's own, but another's came after it with nothing to order that.
    #[inline(always)]
    fn hides_reader(&self, order: &Order, read: Stamp) -> bool {
        read.0 & Stamp::SHARED != 0
            && read.item() == self.item
            && read.time() >= order.group_start
            && !order.is_fenced(read.time(), self.item, self.item, self.is_local)
            && !order.has_acquired(self.item)
    }
}
