//! What happens before what: by program order, by barriers, and by releases and acquires.
//!
//! Work-groups run one after another, and one clock ticks at each thing that orders accesses. Vector clocks would
//! grow with the number of work-items, so what a work-item has acquired is summed up as a time and a set of atomic
//! objects. That can only see more order than there is, so it may miss a race and never invents one.

use lanecl_ir::abi::{fence, order, scope};
use rustc_hash::FxHashMap;

use super::Stamp;

/// The releases up to a time, on the atomic objects whose addresses hash to these bits.
#[derive(Clone, Copy, Default)]
struct Knowledge {
    time: u64,
    objects: u64,
}

impl Knowledge {
    fn join(self, other: Self) -> Self {
        Self { time: self.time.max(other.time), objects: self.objects | other.objects }
    }
}

/// For global and for local memory: the time up to which a barrier has ordered accesses.
type Fenced = [u64; 2];

/// The accesses that a release publishes, by their latest times.
#[derive(Clone, Copy, Default)]
struct Published {
    own: u64,
    sub_group: Fenced,
    group: Fenced,
}

/// Releases in a row by one work-item on one object.
struct Release {
    first: u64,
    last: u64,
    item: u32,
    object: u64,
    published: Published,
}

/// What an acquire on an atomic object learns.
#[derive(Clone, Copy, Default)]
struct Mailbox {
    for_all: Knowledge,
    /// From releases of a narrower scope, with the start of their work-group.
    for_group: (u64, Knowledge),
}

#[derive(Clone, Copy, Default)]
struct Item {
    known: Knowledge,
    /// What relaxed reads have seen, which an acquire fence makes known: at any scope, and at the device's.
    seen: [Knowledge; 2],
    /// The last release fence, and whether its scope goes beyond the work-group.
    fence: Option<(Published, bool)>,
}

#[derive(Clone, Copy, Default)]
struct Team {
    fenced: Fenced,
    known: Knowledge,
    /// The time and the site of its last barrier, whatever that fenced.
    barrier: (u64, u32),
}

#[derive(Default)]
pub struct Order {
    pub now: u64,
    /// Memory or the clock has run out, so no more accesses are judged, and the launch fails.
    pub is_full: bool,
    /// When each work-group started, and its linear id.
    groups: Vec<(u64, u64)>,
    pub group_start: u64,
    /// Sub-groups have a power of two of work-items.
    sub_group_bits: u32,
    group: Team,
    sub_groups: Vec<Team>,
    items: Vec<Item>,
    /// What any work-item of the group knows, and a barrier tells the rest.
    known_to_any: Knowledge,
    releases: Vec<Release>,
    /// For each work-item of this group, the indices of its releases.
    releases_by: Vec<Vec<usize>>,
    mailboxes: FxHashMap<usize, Mailbox>,
}

pub fn is_wide(of: u32) -> bool {
    matches!(of, scope::DEVICE | scope::ALL_DEVICES)
}

fn acquires(how: u32) -> bool {
    matches!(how, order::ACQUIRE | order::ACQ_REL | order::SEQ_CST)
}

fn releases(how: u32) -> bool {
    how >= order::RELEASE
}

impl Order {
    pub fn new(sub_group_size: u32) -> Self {
        Self { sub_group_bits: sub_group_size.ilog2(), ..Self::default() }
    }

    pub fn start_group(&mut self, id: u64, items: usize) {
        self.tick();
        self.is_full |= self.groups.try_reserve(1).is_err();
        if !self.is_full {
            self.groups.push((self.now, id));
        }
        (self.group_start, self.group, self.known_to_any) = (self.now, Team::default(), Knowledge::default());
        self.sub_groups.clear();
        self.sub_groups.resize(items.div_ceil(1 << self.sub_group_bits), Team::default());
        self.items.clear();
        self.items.resize(items, Item::default());
        self.releases_by.iter_mut().for_each(Vec::clear);
        self.releases_by.resize(items, Vec::new());
    }

    /// The linear id of the work-group that ran at a time, and when the next one started.
    pub fn group_at(&self, time: u64) -> (u64, u64) {
        let next = self.groups.partition_point(|&(start, _)| start <= time);
        (self.groups[next - 1].1, self.groups.get(next).map_or(u64::MAX, |&(start, _)| start))
    }

    fn sub_group(&self, item: u32) -> usize {
        (item >> self.sub_group_bits) as usize
    }

    /// Ends a moment, and gives it.
    fn tick(&mut self) -> u64 {
        self.now += 1;
        self.is_full |= self.now > Stamp::LAST_TIME;
        self.now - 1
    }

    /// A barrier of the work-group, or of this work-item's sub-group.
    pub fn barrier(&mut self, site: u32, flags: u32, of_sub_group: Option<u32>) {
        let (time, index) = (self.tick(), of_sub_group.map(|item| self.sub_group(item)));
        let team = index.map_or(&mut self.group, |index| &mut self.sub_groups[index]);
        (team.known, team.barrier) = (self.known_to_any, (time, site));
        for (fenced, flag) in team.fenced.iter_mut().zip([fence::GLOBAL, fence::LOCAL]) {
            *fenced = if flags & flag == 0 { *fenced } else { time };
        }
    }

    /// The site of a barrier that both work-items of this group have passed since `time`.
    pub fn barrier_since(&self, time: u64, earlier: u32, item: u32) -> Option<u32> {
        let sub_group = (earlier != item && self.sub_group(earlier) == self.sub_group(item))
            .then(|| self.sub_groups[self.sub_group(item)].barrier);
        let (passed, site) = self.group.barrier.max(sub_group.unwrap_or_default());
        (time <= passed).then_some(site)
    }

    fn known(&self, item: u32) -> Knowledge {
        self.items[item as usize].known.join(self.sub_groups[self.sub_group(item)].known).join(self.group.known)
    }

    pub fn has_acquired(&self, item: u32) -> bool {
        self.known(item).objects != 0
    }

    fn learn(&mut self, item: u32, news: Knowledge) {
        self.items[item as usize].known = self.items[item as usize].known.join(news);
        self.known_to_any = self.known_to_any.join(news);
    }

    fn publish(&mut self, item: u32) -> Published {
        Published {
            own: self.tick(),
            sub_group: self.sub_groups[self.sub_group(item)].fenced,
            group: self.group.fenced,
        }
    }

    pub fn fence(&mut self, item: u32, how: u32, within: u32) {
        if acquires(how) {
            self.learn(item, self.items[item as usize].seen[usize::from(is_wide(within))]);
        }
        if releases(how) {
            self.items[item as usize].fence = Some((self.publish(item), is_wide(within)));
        }
    }

    pub fn atomic_read(&mut self, item: u32, address: usize, how: u32, within: u32) {
        let Some(&Mailbox { for_all, for_group: (group, news) }) = self.mailboxes.get(&address) else { return };
        let near = if group == self.group_start { news } else { Knowledge::default() };
        let seen = [near, near.join(for_all)];
        let own = &mut self.items[item as usize].seen;
        *own = [own[0].join(seen[0]), own[1].join(seen[1])];
        if acquires(how) {
            self.learn(item, seen[usize::from(is_wide(within))]);
        }
    }

    pub fn atomic_write(&mut self, item: u32, address: usize, how: u32, within: u32) {
        let by_fence = self.items[item as usize].fence;
        let own = releases(how).then(|| (self.publish(item), is_wide(within)));
        for (published, is_wide) in by_fence.into_iter().chain(own) {
            let room = self.releases.try_reserve(1).and(self.releases_by[item as usize].try_reserve(1));
            self.is_full = self.is_full || room.and(self.mailboxes.try_reserve(1)).is_err();
            if self.is_full {
                self.releases_by.fill(Vec::new());
                (self.releases, self.mailboxes) = Default::default();
                return;
            }
            let (time, object) = (self.tick(), 1 << ((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58));
            let release = Release { first: time, last: time, item, object, published };
            // A work-item that spins would otherwise fill the log.
            match self.releases.last_mut().filter(|last| (last.item, last.object) == (item, object)) {
                Some(last) if last.first >= self.group_start && last.published.own <= published.own => {
                    (last.last, last.published) = (time, published)
                }
                _ => {
                    self.releases_by[item as usize].push(self.releases.len());
                    self.releases.push(release);
                }
            }
            let news = self.known(item).join(Knowledge { time, objects: object });
            let mailbox = self.mailboxes.entry(address).or_default();
            let earlier =
                if mailbox.for_group.0 == self.group_start { mailbox.for_group.1 } else { Knowledge::default() };
            mailbox.for_group = (self.group_start, earlier.join(news));
            mailbox.for_all = if is_wide { mailbox.for_all.join(news) } else { mailbox.for_all };
        }
    }

    /// Whether a barrier has come between an access of this work-group's at `time` and what `item` does now.
    #[inline]
    pub fn is_fenced(&self, time: u64, earlier: u32, item: u32, is_local: bool) -> bool {
        let (space, sub_group) = (usize::from(is_local), self.sub_group(item));
        time <= self.group.fenced[space]
            || (time <= self.sub_groups[sub_group].fenced[space] && self.sub_group(earlier) == sub_group)
    }

    /// Whether `item` has acquired a release that published an access by `earlier` at `time`.
    #[inline]
    pub fn is_published(&self, time: u64, earlier: u32, item: u32, is_local: bool) -> bool {
        self.known_to_any.time >= time && self.finds_release(time, earlier, item, is_local)
    }

    #[inline(never)]
    fn finds_release(&self, time: u64, earlier: u32, item: u32, is_local: bool) -> bool {
        let (known, space) = (self.known(item), usize::from(is_local));
        if known.time < time {
            return false;
        }
        if time >= self.group_start && !self.is_fenced(time, earlier, earlier, is_local) {
            return self.finds_own_release(time, earlier, known);
        }
        let (first, (_, group_end)) =
            (self.releases.partition_point(|release| release.last < time), self.group_at(time));
        let later = &self.releases[first..];
        let later = &later[..later.partition_point(|release| release.first <= known.time && release.first < group_end)];
        let publishes = |Release { item, object, published, .. }: &Release| {
            object & known.objects != 0
                && ((*item == earlier && time <= published.own)
                    || (self.sub_group(*item) == self.sub_group(earlier) && time <= published.sub_group[space])
                    || time <= published.group[space])
        };
        // The release is usually the next after the access, or the last before the acquire, however many lie between.
        let mut pairs = later.iter().zip(later.iter().rev()).take(later.len().div_ceil(2));
        pairs.any(|(early, late)| publishes(early) || publishes(late))
    }

    /// An access that no barrier has followed yet can be published only by its own work-item.
    fn finds_own_release(&self, time: u64, earlier: u32, known: Knowledge) -> bool {
        let own = &self.releases_by[earlier as usize];
        let later = &own[own.partition_point(|&index| self.releases[index].last < time)..];
        let mut acquired =
            later.iter().map(|&index| &self.releases[index]).take_while(|release| release.first <= known.time);
        acquired.any(|release| release.object & known.objects != 0 && time <= release.published.own)
    }
}
