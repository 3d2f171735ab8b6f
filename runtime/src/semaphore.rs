//! Binary semaphores. Each wait is paired with a signal, in the order in which they are enqueued.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::{Code, Context, Event, Lock, Result, Status};

#[derive(Default)]
pub struct Semaphore(Lock<Unpaired>);

/// One of the two is empty.
#[derive(Default)]
struct Unpaired {
    signals: VecDeque<Arc<Event>>,
    /// User events that stand for signals which have not been enqueued.
    waits: VecDeque<Arc<Event>>,
}

impl Semaphore {
    /// Says that it is signalled when `event` ends.
    pub fn signal(&self, event: &Arc<Event>) -> Result<()> {
        let mut unpaired = self.0.lock();
        let Some(wait) = unpaired.waits.pop_front() else {
            unpaired.signals.push_back(event.clone());
            return Ok(());
        };
        drop(unpaired);
        event.on_status(Status::COMPLETE, move |status| _ = wait.end_user_event(status))
    }

    /// Takes the next signal, as an event to wait for.
    pub fn take(&self, context: &Arc<Context>) -> Arc<Event> {
        let mut unpaired = self.0.lock();
        unpaired
            .signals
            .pop_front()
            .unwrap_or_else(|| unpaired.waits.push_back_mut(Event::user(context.clone())).clone())
    }

    pub fn is_signalled(&self) -> bool {
        let next = self.0.lock().signals.front().cloned();
        next.is_some_and(|signal| signal.poll() == Status::COMPLETE)
    }
}

impl Drop for Semaphore {
    /// Nothing can signal it now, so those that wait fail.
    fn drop(&mut self) {
        let waits = std::mem::take(&mut self.0.lock().waits);
        waits.into_iter().for_each(|wait| _ = wait.end_user_event(Status(Code::InvalidSemaphore as i32)));
    }
}
