//! Reading one thread's trace, and handing each record to the checks that want it.

use std::sync::MutexGuard;

use lanecl_abi::check::Kind;
use lanecl_abi::check::catalogue::id;
use lanecl_abi::check::trace::{COPY_IDS, COPY_OPERANDS, Event, Tag};
use lanecl_ir::abi::{fence, order};

use crate::bytes::Bitmap;
use crate::costs::Counter;
use crate::finding::Note;
use crate::locked;
use crate::meetings::{Arrivals, AsyncCopy, Copies, Fault};
use crate::races::epoch::Epoch;
use crate::races::launch::LaunchWriter;
use crate::races::ordered::{Atomicity, Attempt, OrderedRaces, is_wide};
use crate::races::{Access, Class, Run, for_each_access, stamp};
use crate::session::{Aliases, Detector, LOCAL_BASE, Session, Started};
use crate::trace::{OwnWrites, Record};

/// The barrier flags that fence global memory, and local memory.
const FLAGS: [u32; 2] = [fence::GLOBAL | fence::IMAGE, fence::LOCAL];

enum Races<'a> {
    Unsought,
    /// The epochs are for global and for local memory.
    ByMaps(LaunchWriter<'a>, Box<[Epoch; 2]>),
    Ordered(MutexGuard<'a, OrderedRaces>),
}

pub struct Follower<'a> {
    session: &'a Session,
    races: Races<'a>,
    arrivals: Arrivals,
    copies: Copies,
    aliases: Option<MutexGuard<'a, Aliases>>,
    /// What has been read, written and updated, if the host wants to know.
    touched: Option<[Bitmap; 3]>,
    counts: Vec<u64>,
    costs: Option<Counter>,
    started: &'a Started,
    /// What is added to the running work-group's local ids, and to keys in local memory.
    base: u64,
    local_shift: u64,
    /// For each operand, each lane's.
    operands: Vec<[u64; 64]>,
    own_writes: OwnWrites,
    /// Always empty.
    spare_list: Vec<Access<'static>>,
    pub is_out_of_memory: bool,
}

impl<'a> Follower<'a> {
    pub fn new(session: &'a Session, started: &'a Started) -> Self {
        let races = match &session.detector {
            None => Races::Unsought,
            Some(Detector::ByMaps(map)) => Races::ByMaps(
                map.writer(),
                Box::new([started.has_aliases, false].map(|it| Epoch::new(session.ids.local_bits, it))),
            ),
            Some(Detector::Ordered(races)) => Races::Ordered(locked(races)),
        };
        let (arrivals, copies, operands, own_writes, spare_list) = Default::default();
        Self {
            session,
            races,
            arrivals,
            copies,
            aliases: started.has_restricted_aliases.then(|| locked(&session.aliases)),
            touched: started.memory.wants_footprint().then(Default::default),
            counts: vec![0; session.catalogue.counters.len()],
            costs: session.checks.costs.then(Counter::default),
            started,
            base: 0,
            local_shift: 0,
            operands,
            own_writes,
            spare_list,
            is_out_of_memory: false,
        }
    }

    /// `group` is its linear id.
    pub fn start_group(&mut self, group: u64, items: u32, arena: usize) {
        (self.base, self.local_shift) = (group << self.session.ids.local_bits, LOCAL_BASE.wrapping_sub(arena) as u64);
        self.own_writes = OwnWrites::default();
        self.arrivals.start_group(items);
        self.copies.start_group(items);
        match &mut self.races {
            Races::Unsought => {}
            Races::ByMaps(_, epochs) => epochs[1].set_shift(self.local_shift),
            Races::Ordered(races) => {
                races.order.start_group(group, (self.session.ids.first_copy() + COPY_IDS) as usize)
            }
        }
    }

    pub fn end_group(&mut self) {
        self.end_round();
        let unwaited = self.copies.end_group();
        self.report(unwaited);
        self.end_epochs(u32::MAX, 0);
        self.is_out_of_memory |= match &self.races {
            Races::Unsought => false,
            Races::ByMaps(_, epochs) => epochs.iter().any(Epoch::is_out_of_memory),
            Races::Ordered(races) => races.order.is_full,
        };
    }

    pub fn read(&mut self, mut words: &[u64]) {
        let mut for_launch = std::mem::take(&mut self.spare_list);
        let is_local_access = |record: &Record| record.tag.is_local() && record.shape.bytes != 0;
        while let (all, Some(record)) = (words, Record::take(&mut words)) {
            if self.costs.is_some() {
                self.count_costs(&record);
                continue;
            }
            if let (Races::ByMaps(_, epochs), true) = (&mut self.races, is_local_access(&record)) {
                words = epochs[1].keep(all, is_local_access);
                continue;
            }
            match record.tag.event() {
                Event::Barrier => self.barrier(&record),
                Event::SubGroupBarrier | Event::Fence => self.fence(&record),
                Event::Operand => {
                    self.operands.resize(COPY_OPERANDS, [0; 64]);
                    let operand = &mut self.operands[record.tag.site() as usize % COPY_OPERANDS];
                    record.lanes().for_each(|lane| operand[lane] = record.key(lane));
                }
                Event::AsyncCopy | Event::AsyncWait => record.lanes().for_each(|lane| self.async_call(&record, lane)),
                Event::Count => {
                    let count = self.counts.get_mut(record.tag.site() as usize);
                    count.into_iter().for_each(|count| *count += u64::from(record.active.count_ones()));
                }
                event => Class::of(event).into_iter().for_each(|class| self.access(&record, class, &mut for_launch)),
            }
        }
        self.add_to_launch(&for_launch);
        // This keeps the allocation, and changes the lifetime.
        for_launch.clear();
        self.spare_list = for_launch.into_iter().map(|access| Access::new(access.run)).collect();
    }

    /// Images have a layout and a cache of their own on a GPU, so they are left out.
    fn count_costs(&mut self, record: &Record) {
        let Some(costs) = self.costs.as_mut().filter(|_| record.active != 0) else { return };
        match record.tag.event() {
            Event::Branch => costs.branch(record),
            Event::Work => self
                .session
                .catalogue
                .work
                .get(record.tag.site() as usize)
                .into_iter()
                .for_each(|done| costs.work(record, done)),
            event if Class::of(event).is_some() && record.shape.bytes != 0 && record.object & id::IMAGE == 0 => {
                let object = self.started.objects.get((record.object & id::INDEX) as usize);
                let object = object.filter(|_| record.object & (id::FOUND | id::VARIABLE) == 0);
                costs.access(record, object.map_or(0, |object| object.region.start as u64));
            }
            _ => {}
        }
    }

    /// Each access must lie in one page.
    fn add_to_launch(&mut self, accesses: &[Access]) {
        if let Races::ByMaps(map, _) = &mut self.races
            && map.add(accesses).is_none()
        {
            (self.races, self.is_out_of_memory) = (Races::Unsought, true);
        }
    }

    fn shift(&self, is_local: bool) -> u64 {
        if is_local { self.local_shift } else { 0 }
    }

    /// Adds to `for_launch` what the launch's map is to get.
    #[inline]
    fn access<'t>(&mut self, record: &Record<'t>, class: Class, for_launch: &mut Vec<Access<'t>>) {
        let is_local = record.tag.is_local();
        if record.shape.bytes == 0 {
            return self.spans(record, class);
        }
        if !is_local && (self.touched.is_some() || self.aliases.is_some()) {
            for_each_access(record, class, self.base, 0, |access| self.note_use(record.object, &access.run));
        }
        if record.object & id::UNCHANGING != 0 || self.own_writes.hide(record) {
            return;
        }
        match &mut self.races {
            Races::Unsought => {}
            Races::ByMaps(_, epochs) => {
                for_each_access(record, class, self.base, 0, |access| access.by_pages(|part| for_launch.push(*part)));
                if self.session.catalogue.sharing.has_barriers {
                    epochs[0].keep(record.words, |_| true);
                }
            }
            Races::Ordered(_) => record.lanes().for_each(|lane| self.access_in_order(record, lane, class)),
        }
    }

    fn note_use(&mut self, object: u32, run: &Run) {
        let part = [Class::Read, Class::Write, Class::AtomicWrite].iter().position(|&class| class == run.class);
        if let (Some(touched), Some(part)) = (&mut self.touched, part) {
            run.ranges().for_each(|range| touched[part].insert(range));
        }
        self.is_out_of_memory |=
            self.aliases.as_mut().is_some_and(|aliases| aliases.add(self.session, object, run).is_none());
    }

    /// For accesses whose size is an operand.
    #[cold]
    fn spans(&mut self, record: &Record, class: Class) {
        for lane in record.lanes() {
            let bytes = self.operands.first().map_or(0, |sizes| sizes[lane]) as usize;
            let run = Run::single(
                record.key(lane) as usize,
                bytes,
                class,
                stamp(record.item + lane as u64, record.tag.site()),
            );
            if bytes > 0 {
                self.add_run(run, record.tag.is_local(), record.object);
            }
        }
    }

    /// For a plain access without a record. It has a key for its start, and a local id.
    fn add_run(&mut self, run: Run, is_local: bool, object: u32) {
        let run = Run { start: run.start.wrapping_add(self.shift(is_local) as usize), ..run };
        let raised = |by: u64| Access::new(Run { stamp: run.stamp + stamp(by, 0), ..run });
        if !is_local {
            self.note_use(object, &raised(self.base).run);
        }
        match &mut self.races {
            Races::ByMaps(map, epochs) if object & id::UNCHANGING == 0 => {
                if !is_local {
                    raised(self.base).by_pages(|part| self.is_out_of_memory |= map.add(&[*part]).is_none());
                }
                if is_local || self.session.catalogue.sharing.has_barriers {
                    let epoch = &mut epochs[usize::from(is_local)];
                    epoch.add(&raised(epoch.phase()));
                }
            }
            Races::Ordered(races) if object & id::UNCHANGING == 0 => {
                let (item, site) = ((run.stamp >> Tag::SITE_BITS) as u32, Tag(run.stamp as u32).site());
                let (writes, value, atomicity) = (run.class.writes(), None, Atomicity::Plain);
                for range in run.ranges() {
                    let attempt = Attempt {
                        item,
                        site,
                        address: range.start,
                        bytes: range.len(),
                        writes,
                        value,
                        atomicity,
                        is_local,
                    };
                    races.access(&attempt).into_iter().for_each(|race| self.session.report_race(race));
                }
            }
            _ => {}
        }
    }

    /// An update acquires before it is compared with earlier accesses, since it may be one that could not succeed sooner.
    /// A read could have come at any time, so what it acquires does not order the read itself.
    fn access_in_order(&mut self, record: &Record, lane: usize, class: Class) {
        let (tag, bytes, item) = (record.tag, usize::from(record.shape.bytes), (record.item + lane as u64) as u32);
        let address = record.key(lane).wrapping_add(self.shift(tag.is_local())) as usize;
        let (Races::Ordered(races), [how, within]) =
            (&mut self.races, [Tag::ORDER, Tag::SCOPE].map(|at| tag.field(at)))
        else {
            return;
        };
        let atomicity = match class {
            Class::Read | Class::Write => Atomicity::Plain,
            _ if is_wide(within) => Atomicity::WideAtomic,
            _ => Atomicity::NarrowAtomic,
        };
        if tag.event() == Event::AtomicUpdate {
            races.order.atomic_read(item, address, how, within);
        }
        let (site, writes, value) = (tag.site(), class.writes(), record.values().get(lane * bytes..(lane + 1) * bytes));
        let race =
            races.access(&Attempt { item, site, address, bytes, writes, value, atomicity, is_local: tag.is_local() });
        race.into_iter().for_each(|race| self.session.report_race(race));
        match class {
            Class::AtomicRead => races.order.atomic_read(item, address, how, within),
            Class::AtomicWrite => races.order.atomic_write(item, address, how, within),
            Class::Read | Class::Write => {}
        }
    }

    /// A barrier's flags, with an image's fence as a global one, and its scope.
    fn flags_and_scope(record: &Record) -> (u32, u32) {
        let key = record.key(record.active.trailing_zeros() as usize) as u32;
        (key & 0xff | if key & FLAGS[0] == 0 { 0 } else { fence::GLOBAL }, key >> 8 & 0xff)
    }

    fn fence(&mut self, record: &Record) {
        let Races::Ordered(races) = &mut self.races else { return };
        let (flags, within) = Self::flags_and_scope(record);
        let mut items = record.lanes().map(|lane| (record.item + lane as u64) as u32);
        match record.tag.event() {
            Event::Fence => items.for_each(|item| races.order.fence(item, record.tag.field(Tag::ORDER), within)),
            _ => items.next().into_iter().for_each(|item| races.order.barrier(record.tag.site(), flags, Some(item))),
        }
        self.own_writes = OwnWrites::default();
    }

    /// Lanes come out of a barrier, by when all have gone in.
    #[inline]
    fn barrier(&mut self, record: &Record) {
        if self.arrivals.starts_round(record) {
            self.start_round(record);
        }
        self.arrivals.pass(record);
        if let Races::Ordered(races) = &mut self.races
            && let (flags, within) = Self::flags_and_scope(record)
            && is_wide(within)
            && flags & fence::GLOBAL != 0
        {
            record
                .lanes()
                .for_each(|lane| races.order.fence((record.item + lane as u64) as u32, order::ACQ_REL, within));
        }
    }

    fn start_round(&mut self, record: &Record) {
        let (flags, _) = Self::flags_and_scope(record);
        self.end_round();
        self.end_epochs(flags, record.tag.site());
        if let Races::Ordered(races) = &mut self.races {
            races.order.barrier(record.tag.site(), flags, None);
        }
        (0..self.copies.pending.len()).for_each(|index| self.add_copy(index));
    }

    fn end_round(&mut self) {
        let faults = [self.arrivals.end_round(), self.copies.end_round()];
        faults.into_iter().for_each(|fault| self.report(fault));
        self.own_writes = OwnWrites::default();
    }

    fn end_epochs(&mut self, flags: u32, site: u32) {
        let Races::ByMaps(_, epochs) = &mut self.races else { return };
        // Once barriers have diverged, the epochs are not the ones that the source means.
        let is_meant = !(self.arrivals.has_diverged && self.session.checks.contains(Kind::BarrierDivergence));
        for (epoch, own) in epochs.iter_mut().zip(FLAGS) {
            match flags & own {
                0 => epoch.end_phase(site),
                _ => epoch.end(self.base, |race| {
                    if is_meant {
                        self.session.report_race(race);
                    }
                }),
            }
        }
    }

    #[cold]
    fn async_call(&mut self, record: &Record, lane: usize) {
        let is_wait = record.tag.event() == Event::AsyncWait;
        let operand = |at: usize| self.operands.get(at).filter(|_| !is_wait || at == 0).map_or(0, |lanes| lanes[lane]);
        let (site, key, is_to_local) = (record.tag.site(), record.key(lane), record.tag.is_local());
        let (call, known) = (
            AsyncCopy { site, key, is_wait, is_to_local, operands: std::array::from_fn(operand) },
            self.copies.pending.len(),
        );
        let fault = self.copies.call(record.item + lane as u64, call);
        self.report(fault);
        (known..self.copies.pending.len()).for_each(|index| self.add_copy(index));
    }

    /// Enters a pending copy's accesses, as those of a work-item of its own.
    fn add_copy(&mut self, index: usize) {
        let (copy, number) = self.copies.pending[index];
        for (run, is_local) in copy.runs(self.session.ids.first_copy() + number) {
            self.add_run(run, is_local, id::NULL);
        }
    }

    fn report(&self, fault: Option<Fault>) {
        let Some(Fault { kind, site, item, message, other, help }) = fault else { return };
        let (session, global) = (self.session, |item: u64| self.session.ids.agent(self.base + item).item);
        session.report(kind, global(item), site, |finding| {
            (finding.message, finding.help) = (message, Some(Note::new(help, None)));
            finding.note = other.map(|(message, site, item)| Note {
                work_item: Some(session.ids.global_id(global(item))),
                ..Note::new(message, session.location(site))
            });
        });
    }
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        self.session.add_totals(self.touched.take(), &self.counts);
        self.costs.take().into_iter().for_each(|costs| self.session.add_costs(costs.by_site));
    }
}
