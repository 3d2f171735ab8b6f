//! The checks of the host's side: commands that race with each other, or with the host.
//!
//! A command comes after those that its queue or its wait list orders before it, and after all that the host knew to have
//! ended when it enqueued it. Two commands race if neither comes after the other and their bytes conflict, whether or not
//! they happened to run at once. The host's threads synchronise in ways that cannot be seen, so they count as one.

mod clock;
mod observer;
mod watch;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use clock::{Clock, Gate, Known, WINDOW};
use observer::{End, QueueObserver};
use watch::Watch;

use crate::Lock;
use crate::check::{self, CallSite, Checks, Finding, Footprint, HostUse, Kind, Note, Target, Uses};
use crate::graph::{Observer, QueueMode, Witness};

/// The most memory that the footprints of past commands take.
const MOST_WEIGHT: usize = 32 << 20;

/// A command that has work to do.
struct Record {
    number: u64,
    /// Its queue, and its place in that, both from 1.
    queue: u32,
    place: u64,
    site: CallSite,
    uses: Uses,
    is_blocking: bool,
}

impl Record {
    fn position(&self) -> String {
        format!("command {} of queue {}", self.place, self.queue)
    }

    fn finding(&self, kind: Kind, message: String) -> Finding {
        let (kernel, note) = (self.uses.kernel.clone(), Some(Note::new(format!("it is {}", self.position()), None)));
        Finding { location: self.site.locate(), kernel, note, ..Finding::on_host(kind, message) }
    }

    fn may_write(&self, range: &Range<usize>) -> bool {
        self.uses.may_write.iter().any(|own| own.start < range.end && range.start < own.end)
    }
}

#[derive(Default)]
struct State {
    next: u64,
    host: Known,
    /// How many records have not ended, and those of them that have started.
    pending: usize,
    running: Vec<Arc<Record>>,
    /// The commands that a later one may yet race with.
    ended: BTreeMap<u64, (Arc<Record>, Footprint, usize)>,
    weight: usize,
    watches: Vec<Watch>,
}

impl State {
    /// Memory that another command is writing changes through no fault of the host's.
    fn watch(&mut self, record: &Arc<Record>) {
        let watch = Watch::new(record).filter(|_| self.watches.len() < WINDOW as usize);
        self.watches.extend(watch.filter(|watch| !self.running.iter().any(|other| other.may_write(&watch.bounds))));
    }

    /// Takes some watches away, and gives the faults that they have seen.
    fn verify(&mut self, is_due: impl Fn(&Watch) -> bool) -> Vec<Finding> {
        self.watches.extract_if(.., |watch| is_due(watch)).filter_map(|watch| watch.verify()).collect()
    }

    fn drop_old_footprints(&mut self) {
        while let Some(oldest) = self.ended.first_entry() {
            let is_past =
                oldest.key() + 2 * WINDOW < self.next || (self.pending == 0 && self.host.contains(*oldest.key()));
            if !is_past && self.weight <= MOST_WEIGHT {
                break;
            }
            self.weight -= oldest.remove().2;
        }
    }
}

/// One context's.
pub(crate) struct History {
    checks: Checks,
    quiet: bool,
    /// How many queues there are, and have been.
    queues: AtomicU32,
    queues_made: AtomicU32,
    is_out_of_order: AtomicBool,
    state: Lock<State>,
}

impl History {
    /// `None` if these checks need none.
    pub(crate) fn new(checks: Checks, quiet: bool) -> Option<Arc<Self>> {
        let (queues, queues_made, is_out_of_order, state) = Default::default();
        let is_needed = [Kind::HostRace, Kind::Access].into_iter().any(|kind| checks.contains(kind)) || checks.strict;
        is_needed.then(|| Arc::new(Self { checks, quiet, queues, queues_made, is_out_of_order, state }))
    }

    pub(crate) fn observe_queue(self: &Arc<Self>, mode: QueueMode) -> Box<dyn Observer> {
        self.queues.fetch_add(1, Relaxed);
        self.is_out_of_order.fetch_or(mode.out_of_order, Relaxed);
        let number = self.queues_made.fetch_add(1, Relaxed) + 1;
        Box::new(QueueObserver { history: self.clone(), number, order: Lock::default() })
    }

    pub(crate) fn observe_user_event(self: &Arc<Self>) -> Arc<dyn Witness> {
        let gate = Gate::default();
        Arc::new(End {
            history: self.clone(),
            clock: Clock { gates: vec![gate.clone()], ..Clock::default() },
            gate: Some(gate),
        })
    }

    /// What stands for all the commands so far.
    pub(crate) fn all(self: &Arc<Self>) -> Arc<dyn Witness> {
        let known = Known::all_below(self.state.lock().next);
        Arc::new(End { history: self.clone(), clock: Clock { known, ..Clock::default() }, gate: None })
    }

    /// Whether commands can be unordered. If not, a launch need not find out which bytes it touches.
    pub(crate) fn may_race(&self) -> bool {
        self.checks.contains(Kind::HostRace) && (self.queues.load(Relaxed) > 1 || self.is_out_of_order.load(Relaxed))
    }

    /// For memory that is being freed, and whose addresses may come again.
    pub(crate) fn forget(&self, addresses: Range<usize>) {
        let mut state = self.state.lock();
        state.ended.values_mut().for_each(|(_, footprint, _)| footprint.forget(&addresses));
        state.watches.retain(|watch| watch.bounds.end <= addresses.start || addresses.end <= watch.bounds.start);
    }

    fn report(&self, findings: impl IntoIterator<Item = Finding>) {
        let wanted = findings.into_iter().filter(|finding| self.checks.contains(finding.kind));
        wanted.for_each(|finding| check::report_on_host(self.quiet, finding));
    }

    fn known_to_host(&self) -> Known {
        self.state.lock().host.clone()
    }

    /// The host has seen that these have ended, so their memory is its own again.
    fn learn(&self, known: &Known) {
        let mut state = self.state.lock();
        state.host.join(known);
        let faults =
            state.verify(|watch| watch.purpose != HostUse::ReadMapping && known.contains(watch.command.number));
        state.drop_old_footprints();
        drop(state);
        self.report(faults);
    }

    /// Gives a new command its number, and what the host knows.
    fn number(&self, start: &mut Clock) -> u64 {
        let mut state = self.state.lock();
        start.known.join(&state.host);
        state.next += 1;
        state.next - 1
    }

    /// For a command that could not be enqueued.
    fn abandon(&self, number: u64) {
        self.state.lock().watches.retain(|watch| watch.command.number != number);
    }

    fn watches(&self, record: &Record, purpose: HostUse) -> bool {
        let is_lent = purpose == HostUse::ReadMapping || (!record.is_blocking && self.checks.contains(Kind::HostRace));
        is_lent && record.uses.host.as_ref().is_some_and(|&(own, _)| own == purpose)
    }

    fn enqueued(&self, record: &Arc<Record>) {
        let mut state = self.state.lock();
        state.pending += 1;
        if self.watches(record, HostUse::Source) || self.watches(record, HostUse::Target) {
            state.watch(record);
        }
        // Once this call returns, the memory may be the host's own again.
        let is_its_mapping =
            |watch: &Watch| record.uses.unmaps == Some(watch.bounds.start) && watch.purpose == HostUse::ReadMapping;
        let faults = state.verify(is_its_mapping);
        drop(state);
        self.report(faults);
    }

    fn started(&self, record: &Arc<Record>) {
        let mut state = self.state.lock();
        let faults = state.verify(|watch| watch.command.number == record.number && watch.purpose == HostUse::Target);
        let is_stale =
            |watch: &Watch| record.may_write(&watch.bounds) || record.uses.unmaps == Some(watch.bounds.start);
        state.watches.retain(|watch| !is_stale(watch));
        state.running.push(record.clone());
        drop(state);
        self.report(faults.into_iter().chain(self.unset_output(record)));
    }

    fn unset_output(&self, record: &Record) -> Option<Finding> {
        let (offset, size) = record.uses.first_unset.as_ref().filter(|_| self.checks.strict)?()?;
        let finding = record
            .finding(Kind::Uninitialized, format!("{} gives the host bytes that were never set", record.uses.name));
        Some(Finding {
            target: Some(Target { name: "buffer".into(), size: size as u64, offset: offset as i64 }),
            ..finding
        })
    }

    /// `before` is what it comes after. It has no footprint if it never ran.
    fn ended(&self, record: &Arc<Record>, before: &Known, footprint: Option<Footprint>) {
        let mut state = self.state.lock();
        state.pending -= 1;
        state.running.retain(|other| other.number != record.number);
        let Some(footprint) = footprint else {
            return state.watches.retain(|watch| watch.command.number != record.number);
        };
        if self.watches(record, HostUse::Target) || self.watches(record, HostUse::ReadMapping) {
            state.watch(record);
        }
        let rivals = before.unknown(state.next).filter_map(|number| state.ended.get(&number));
        let conflicts: Vec<_> =
            rivals.filter_map(|(other, theirs, _)| Some((other.clone(), footprint.conflict(theirs)?))).collect();
        let weight = footprint.weight();
        state.weight += weight;
        state.ended.insert(record.number, (record.clone(), footprint, weight));
        state.drop_old_footprints();
        drop(state);
        self.report(
            conflicts
                .iter()
                .map(|(other, (address, writes))| race([(record, writes[0]), (other, writes[1])], *address)),
        );
    }
}

/// Each command comes with whether it writes. The one that was enqueued later is blamed, whichever ran first.
fn race(mut commands: [(&Arc<Record>, bool); 2], address: usize) -> Finding {
    commands.sort_by_key(|(record, _)| record.number);
    let [(earlier, _), (later, _)] = commands;
    let [first, second] =
        commands.map(|(record, writes)| format!("{} {}", record.uses.name, if writes { "writes" } else { "reads" }));
    let message = format!("{second} what {first}, and nothing orders the two");
    let note = format!("this is {}, and the other is {}", later.position(), earlier.position());
    let mut objects = later.uses.objects.iter().chain(&earlier.uses.objects);
    let target = objects.find(|(_, addresses)| addresses.contains(&address)).map(|(name, addresses)| Target {
        name: name.clone(),
        size: addresses.len() as u64,
        offset: (address - addresses.start) as i64,
    });
    Finding {
        target,
        note: Some(Note::new(note, Some(earlier.site.locate()))),
        help: Some(Note::new("put the earlier command's event in the later one's wait list", None)),
        ..later.finding(Kind::HostRace, message)
    }
}
