//! Waiting for an event by doing its work.

use std::sync::Arc;

use super::callbacks::is_in_host_code;
use super::execution::Execution;
use super::{Event, Status};
use crate::Result;
use crate::pool::{Pusher, Waiter, spin_until};
use crate::threads::{Activity, stack_room, yield_now};

/// A waiting thread with less stack than this leaves a native kernel to a worker.
const HOST_CALL_STACK: usize = 7 << 20;

impl Event {
    /// Blocks until the event has ended, and returns the reason if it failed.
    ///
    /// Meanwhile this thread runs the command and those that it depends on. It runs no other: one could take much
    /// longer, or wait for something that the host does after this call.
    pub fn wait(self: &Arc<Self>) -> Result<()> {
        if !self.status().has_ended() {
            Activity::check()?;
            self.demand();
            self.help_until_ended();
        }
        self.note_seen();
        self.outcome()
    }

    fn help_until_ended(self: &Arc<Self>) {
        let mut waiter = Waiter::new();
        // Each event here blocks the one before it, and the first blocks `self`.
        let mut path: Vec<Arc<Self>> = Vec::new();
        while !self.status().has_ended() {
            let event = path.last().unwrap_or(self);
            let status = event.status();
            let may_run = !event.calls_host || stack_room() >= HOST_CALL_STACK || !waiter.can_leave_work();
            let can_join = || may_run && event.execution.is_open();
            if status.has_ended() {
                path.pop();
            } else if can_join() && should_join(&event.execution, &mut waiter) {
                event.join(Pusher::Other);
            } else if let Some(blocker) = event.blocker() {
                path.push(blocker);
            } else if is_in_host_code() && event.end_if_only_destructors_are_left() {
                // This thread may be running one of them.
            } else if !(may_run && waiter.claim_core() && spin_until(|| event.status() != status || can_join())) {
                if status == Status::QUEUED {
                    // Its last blocker has just ended. Sleeping now could leave it to workers that are all blocked.
                    yield_now();
                } else {
                    waiter.sleep(|| event.sleep());
                }
            }
        }
    }
}

/// A command that nobody has started is run even without a core, so that a wait always makes progress.
fn should_join(execution: &Execution, waiter: &mut Waiter) -> bool {
    let is_untouched = execution.is_untouched();
    // For a small one, claiming a core is not worth its cost.
    let has_core = (execution.is_large() || !is_untouched) && waiter.claim_core();
    has_core || is_untouched
}
