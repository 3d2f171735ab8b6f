//! How queues, events and running commands tell the history of themselves.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};

use super::clock::{Clock, Gate};
use super::{History, Record};
use crate::check::{CallSite, Finding, Footprint};
use crate::graph::{Command, Event, Observer, Ordering, QueueMode, Sequel, Task, Witness};
use crate::{Lock, Result};

/// The end of a command, of a user event, or of many commands.
pub(super) struct End {
    pub history: Arc<History>,
    pub clock: Clock,
    pub gate: Option<Gate>,
}

impl Witness for End {
    fn seen(&self) {
        self.history.learn(&self.clock.now());
    }

    fn ending(&self) {
        self.gate.iter().for_each(|gate| _ = gate.set(self.history.known_to_host()));
    }
}

#[derive(Default)]
pub(super) struct Order {
    /// What every new command waits for.
    fence: Clock,
    all: Clock,
    commands: u64,
}

pub(super) struct QueueObserver {
    pub history: Arc<History>,
    /// From 1, in the order in which the context's queues were made.
    pub number: u32,
    pub order: Lock<Order>,
}

impl QueueObserver {
    /// Numbers a command. Gives that, its place in the queue, and its clocks at its start and at its end.
    fn add(&self, ordering: Ordering, wait_list: &[Arc<Event>], mode: QueueMode) -> (u64, u64, [Clock; 2]) {
        let mut order = self.order.lock();
        let mut start =
            if ordering != Ordering::Plain && wait_list.is_empty() { &order.all } else { &order.fence }.clone();
        let ends = wait_list.iter().filter_map(|event| (&**event.witness.get()? as &dyn Any).downcast_ref::<End>());
        ends.for_each(|end| start.join(&end.clock));
        let number = self.history.number(&mut start);
        let mut end = start.clone();
        end.known.add(number);
        order.all.join(&end);
        if ordering == Ordering::Barrier || !mode.out_of_order {
            order.fence = end.clone();
        }
        order.commands += 1;
        (number, order.commands, [start, end])
    }
}

impl Observer for QueueObserver {
    fn enqueue(
        &self,
        mut command: Command,
        wait_list: &[Arc<Event>],
        mode: QueueMode,
        submit: &dyn Fn(Command) -> Result<Arc<Event>>,
    ) -> Result<Arc<Event>> {
        self.history.is_out_of_order.fetch_or(mode.out_of_order, Relaxed);
        let (number, place, [start, end]) = self.add(command.ordering, wait_list, mode);
        if let Some(task) = command.task.take() {
            let (mut uses, is_blocking) = (task.uses(), command.is_blocking);
            uses.may_write.extend(command.calls_host.then_some(0..usize::MAX));
            let footprint = Lock::new(std::mem::take(&mut uses.footprint));
            let record =
                Arc::new(Record { number, queue: self.number, place, site: CallSite::here(), uses, is_blocking });
            self.history.enqueued(&record);
            let history = self.history.clone();
            command.task = Some(Arc::new(Observed { task, history, record, start, footprint, started: Once::new() }));
        }
        let event = submit(command).inspect_err(|_| self.history.abandon(number))?;
        _ = event.witness.set(Arc::new(End { history: self.history.clone(), clock: end, gate: None }));
        Ok(event)
    }

    fn all(&self) -> Arc<dyn Witness> {
        Arc::new(End { history: self.history.clone(), clock: self.order.lock().all.clone(), gate: None })
    }
}

impl Drop for QueueObserver {
    fn drop(&mut self) {
        self.history.queues.fetch_sub(1, Relaxed);
    }
}

struct Observed {
    task: Arc<dyn Task>,
    history: Arc<History>,
    record: Arc<Record>,
    start: Clock,
    footprint: Lock<Footprint>,
    started: Once,
}

impl Task for Observed {
    fn run(&self, units: Range<u64>) -> Result<()> {
        self.started.call_once(|| self.history.started(&self.record));
        self.task.run(units)
    }

    fn finish(&self, busy_ns: u64) -> Vec<Finding> {
        self.task.finish(busy_ns)
    }

    fn sequel(&self) -> Result<Sequel> {
        self.task.sequel()
    }
}

/// A task is dropped before its event ends, whether or not it has run.
impl Drop for Observed {
    fn drop(&mut self) {
        let footprint = || self.task.footprint().unwrap_or_else(|| std::mem::take(&mut *self.footprint.lock()));
        self.history.ended(&self.record, &self.start.now(), self.started.is_completed().then(footprint));
    }
}
