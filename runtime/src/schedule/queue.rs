//! Command queues. A queue only adds edges to the graph.

use std::sync::Arc;

use super::command::Ordering;
use super::pool::Scheduler;
use super::{Command, Event, make_room};
use crate::threads::Activity;
use crate::{Context, Device, Lock, Result, ensure};

/// A queue's properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueMode {
    pub out_of_order: bool,
    pub profiling: bool,
}

/// A command queue. Dropping it lets its commands run on.
pub struct Queue {
    context: Arc<Context>,
    device: Device,
    state: Arc<Lock<State>>,
}

#[derive(Default)]
struct State {
    mode: QueueMode,
    /// What every new command waits for: the last barrier or, in order, the last command.
    fence: Option<Arc<Event>>,
    /// Commands that no fence covers yet.
    loose: Vec<Arc<Event>>,
}

impl Queue {
    pub fn new(context: Arc<Context>, device: Device, mode: QueueMode) -> Self {
        let state = Arc::new(Lock::new(State { mode, ..State::default() }));
        context.backlogs.add(state.clone());
        Self { context, device, state }
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> Device {
        self.device
    }

    pub fn mode(&self) -> QueueMode {
        self.state.lock().mode
    }

    /// Changes the mode for later commands. They start after all earlier ones.
    pub fn set_mode(&self, mode: QueueMode) -> Result<()> {
        self.enqueue(Command::barrier(), &[])?;
        self.state.lock().mode = mode;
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
        let ordering = command.ordering;
        // Declared first, so that an error drops the command's objects with no lock held.
        let event;
        let mut state = self.state.lock();
        let units = self.device.compute_units();
        event = Arc::new(Event::new(&self.context, command, units, state.mode.profiling));

        if state.mode.out_of_order {
            sweep_if_full(&mut state.loose, |earlier| !earlier.status().has_ended());
            make_room(&mut state.loose)?;
        }
        let waits_for_all = ordering != Ordering::Plain && wait_list.is_empty();
        let loose = if waits_for_all { &state.loose[..] } else { &[] };
        let pending = loose.iter().chain(&state.fence).filter(|earlier| !earlier.status().has_ended());
        // After an error the event is never submitted, and goes when those that it has an edge from have ended.
        pending.chain(wait_list).try_for_each(|earlier| event.depend_on(earlier))?;
        if waits_for_all {
            state.loose.clear();
        }
        if ordering == Ordering::Barrier || !state.mode.out_of_order {
            state.fence = Some(event.clone());
        } else {
            state.loose.push(event.clone());
        }
        drop(state);
        event.submit();
        Ok(event)
    }

    /// Starts the queue's commands now. Without it, small ones start at a wait, or within a few milliseconds.
    pub fn flush(&self) {
        Scheduler::get().flush();
    }

    /// Blocks until all commands enqueued so far have ended. Their events tell whether they failed.
    pub fn finish(&self) {
        finish(&self.state);
    }
}

fn finish(state: &Lock<State>) {
    let mut state = state.lock();
    state.loose.retain(|event| !event.status().has_ended());
    let (fence, loose) = (state.fence.clone(), state.loose.clone());
    drop(state);
    fence.iter().chain(&loose).for_each(|event| drop(event.wait()));
}

/// The queues of a context that exist or still have commands pending.
#[derive(Default)]
pub(crate) struct Backlogs(Lock<Vec<Arc<Lock<State>>>>);

impl Backlogs {
    fn add(&self, queue: Arc<Lock<State>>) {
        let mut queues = self.0.lock();
        sweep_if_full(&mut queues, is_needed);
        queues.push(queue);
    }

    pub(crate) fn finish(&self) {
        let mut queues = self.0.lock();
        queues.retain(is_needed);
        let needed = queues.clone();
        drop(queues);
        needed.iter().for_each(|queue| finish(queue));
    }
}

/// Whether the queue exists, or has a command pending.
fn is_needed(queue: &Arc<Lock<State>>) -> bool {
    let is_pending = |state: &State| state.fence.iter().chain(&state.loose).any(|event| !event.status().has_ended());
    Arc::strong_count(queue) > 1 || is_pending(&queue.lock())
}

/// A full list is swept, and left with room for as many again, which keeps the cost linear.
fn sweep_if_full<T>(list: &mut Vec<T>, keep: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(keep);
        // Without the room, the next sweep only comes sooner.
        let _ = list.try_reserve(list.len());
    }
}
