//! The order among a queue's commands. A queue only adds edges to the graph.

use std::sync::Arc;

use super::command::Ordering;
use super::{Command, Event, Placement, make_room};
use crate::{Lock, Result};

/// A queue's properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueMode {
    pub out_of_order: bool,
    pub profiling: bool,
}

/// The pending commands of one queue. It may outlive the queue.
pub(crate) struct Backlog(Lock<State>);

#[derive(Default)]
struct State {
    mode: QueueMode,
    /// What every new command waits for: the last barrier or, in order, the last command.
    fence: Option<Arc<Event>>,
    /// Commands that no fence covers yet.
    unfenced: Vec<Arc<Event>>,
}

impl Backlog {
    pub(crate) fn mode(&self) -> QueueMode {
        self.0.lock().mode
    }

    pub(crate) fn set_mode(&self, mode: QueueMode) {
        self.0.lock().mode = mode;
    }

    /// Makes an event for `command`, with edges from `wait_list` and from the commands that the mode orders before it.
    pub(crate) fn enqueue(
        &self,
        command: Command,
        placement: Placement,
        wait_list: &[Arc<Event>],
    ) -> Result<Arc<Event>> {
        let ordering = command.ordering;
        // Declared first, so that an error drops the command's objects with no lock held.
        let event;
        let mut state = self.0.lock();
        event = Arc::new(Event::new(command, placement, state.mode.profiling));

        if state.mode.out_of_order {
            sweep_if_full(&mut state.unfenced, |earlier| !earlier.status().has_ended());
            make_room(&mut state.unfenced)?;
        }
        let waits_for_all = ordering != Ordering::Plain && wait_list.is_empty();
        let unfenced = if waits_for_all { &state.unfenced[..] } else { &[] };
        let pending = unfenced.iter().chain(&state.fence).filter(|earlier| !earlier.status().has_ended());
        // After an error the event is never submitted, and goes when those that it has an edge from have ended.
        pending.chain(wait_list).try_for_each(|earlier| event.depend_on(earlier))?;
        if waits_for_all {
            state.unfenced.clear();
        }
        if ordering == Ordering::Barrier || !state.mode.out_of_order {
            state.fence = Some(event.clone());
        } else {
            state.unfenced.push(event.clone());
        }
        drop(state);
        event.submit();
        Ok(event)
    }

    /// Blocks until all commands enqueued so far have ended.
    pub(crate) fn finish(&self) {
        let mut state = self.0.lock();
        state.unfenced.retain(|event| !event.status().has_ended());
        let (fence, unfenced) = (state.fence.clone(), state.unfenced.clone());
        drop(state);
        fence.iter().chain(&unfenced).for_each(|event| drop(event.wait()));
    }
}

/// The backlogs of a context's queues that exist or still have commands pending.
#[derive(Default)]
pub(crate) struct Backlogs(Lock<Vec<Arc<Backlog>>>);

impl Backlogs {
    /// Makes the backlog for a new queue.
    pub(crate) fn add(&self, mode: QueueMode) -> Arc<Backlog> {
        let backlog = Arc::new(Backlog(Lock::new(State { mode, ..State::default() })));
        let mut queues = self.0.lock();
        sweep_if_full(&mut queues, is_needed);
        queues.push(backlog.clone());
        backlog
    }

    pub(crate) fn finish(&self) {
        let mut queues = self.0.lock();
        queues.retain(is_needed);
        let needed = queues.clone();
        drop(queues);
        needed.iter().for_each(|queue| queue.finish());
    }
}

/// Whether the queue exists, or has a command pending.
fn is_needed(queue: &Arc<Backlog>) -> bool {
    let is_pending = |state: &State| state.fence.iter().chain(&state.unfenced).any(|event| !event.status().has_ended());
    Arc::strong_count(queue) > 1 || is_pending(&queue.0.lock())
}

/// A full list is swept, and left with room for as many again, which keeps the cost linear.
fn sweep_if_full<T>(list: &mut Vec<T>, keep: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(keep);
        // Without the room, the next sweep only comes sooner.
        let _ = list.try_reserve(list.len());
    }
}
