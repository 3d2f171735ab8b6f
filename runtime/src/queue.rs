//! Command queues, which join a context and a device to the command graph.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::graph::{Backlog, Observer, Placement};
use crate::pool::Pool;
use crate::threads::Activity;
use crate::{Command, Context, Device, Event, QueueMode, Result, ensure, overdue, recording};

/// A command queue. Dropping it lets its commands run on.
pub struct Queue {
    context: Arc<Context>,
    device: Device,
    backlog: Arc<Backlog>,
    observer: Option<Box<dyn Observer>>,
    /// Its number in the profiler's recording, if there is one.
    number: Option<u64>,
}

impl Queue {
    pub fn new(context: Arc<Context>, device: Device, mode: QueueMode) -> Self {
        let observer = context.observe_queue(mode);
        Self { observer, ..Self::unobserved(context, device, mode) }
    }

    /// For commands that lanecl orders itself, so that the checks need not.
    pub fn unobserved(context: Arc<Context>, device: Device, mode: QueueMode) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let number = recording::is_wanted().then(|| COUNT.fetch_add(1, Relaxed));
        Self { backlog: context.backlogs.add(mode), context, device, observer: None, number }
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> Device {
        self.device
    }

    pub fn mode(&self) -> QueueMode {
        self.backlog.mode()
    }

    /// Changes the mode for later commands. They start after all earlier ones.
    pub fn set_mode(&self, mode: QueueMode) -> Result<()> {
        self.enqueue(Command::barrier(), &[])?;
        self.backlog.set_mode(mode);
        Ok(())
    }

    #[inline]
    pub fn check_wait_list(&self, wait_list: &[Arc<Event>]) -> Result<()> {
        let are_own = wait_list.iter().all(|event| event.context_id == self.context.id);
        ensure!(are_own, InvalidContext, "an event to wait for belongs to another context");
        Ok(())
    }

    /// Enqueues `command` to start after the events of `wait_list`.
    ///
    /// It fails if one of those does, or if a pending command that the queue orders before it does. A failure that
    /// came before this call does not count in that way, so the queue stays usable.
    pub fn enqueue(&self, command: Command, wait_list: &[Arc<Event>]) -> Result<Arc<Event>> {
        Activity::check()?;
        self.check_wait_list(wait_list)?;
        let (command, is_late) = (self.recorded(command), self.context.runs_commands_late());
        let submit = |command: Command| {
            let placement = Placement { is_late, ..self.placement(&command) };
            let event = self.backlog.enqueue(command, placement, wait_list)?;
            if is_late {
                overdue::set_alarm(&event);
            }
            Ok(event)
        };
        match &self.observer {
            Some(observer) => observer.enqueue(command, wait_list, self.mode(), &submit),
            None => submit(command),
        }
    }

    #[inline]
    fn recorded(&self, command: Command) -> Command {
        if let Some(number) = self.number { recording::timed(command, number) } else { command }
    }

    #[inline]
    fn placement(&self, command: &Command) -> Placement {
        Placement {
            context_id: self.context.id,
            context: command.has_task().then(|| self.context.clone() as _),
            compute_units: self.device.compute_units(),
            cpus: self.device.cpus(),
            is_late: false,
        }
    }

    /// An event for this queue's device that the queue does not order. The caller adds its edges, and submits it.
    pub(crate) fn detached(&self, command: Command, is_profiled: bool) -> Arc<Event> {
        let placement = self.placement(&command);
        Arc::new(Event::new(self.recorded(command), placement, is_profiled))
    }

    /// Whether the checks or the profiler want to see each command.
    pub(crate) fn is_watched(&self) -> bool {
        self.observer.is_some() || self.number.is_some()
    }

    /// Starts the commands of all queues now. Without it, small ones start at a wait, or within a few milliseconds.
    pub fn flush_all() {
        Pool::get().flush();
    }

    /// Blocks until all commands enqueued so far have ended. Their events tell whether they failed.
    pub fn finish(&self) {
        let all = self.observer.as_ref().map(|observer| observer.all());
        self.backlog.finish();
        all.into_iter().for_each(|all| all.seen());
    }
}

impl Command {
    /// Runs it now, apart from the host's queues, and waits for it.
    pub(crate) fn run(self, context: &Arc<Context>) -> Result<()> {
        let queue = Queue::unobserved(context.clone(), Device::root(), QueueMode::default());
        Queue { number: queue.number.map(|_| 0), ..queue }.enqueue(self, &[])?.wait()
    }
}

impl Event {
    /// An event that the host ends, with [`Event::end_user_event`].
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        let event = Self::user_in(context.id);
        context.observe_user_event().into_iter().for_each(|witness| _ = event.witness.set(witness));
        event
    }
}
