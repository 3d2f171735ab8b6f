//! Waiting for an event by doing its work.

use std::sync::Arc;

use super::callbacks::is_in_host_code;
use super::pool::{Runner, Scheduler, spin_until};
use super::{Event, Status};
use crate::Result;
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
            self.help_until_ended();
        }
        self.outcome()
    }

    fn help_until_ended(self: &Arc<Self>) {
        let helper = Scheduler::get().enlist();
        // Each event here blocks the one before it, and the first blocks `self`.
        let mut path: Vec<Arc<Self>> = Vec::new();
        while !self.status().has_ended() {
            let event = path.last().unwrap_or(self);
            let status = event.status();
            let may_run = !event.calls_host || stack_room() >= HOST_CALL_STACK || !helper.has_company();
            let has_seat = || may_run && event.vacancies() > 0;
            if status.has_ended() {
                path.pop();
            } else if has_seat() && (event.is_untouched() || helper.has_core()) {
                // A command that nobody has started is taken even without a core, so a wait always makes progress.
                event.take_part(Runner::Host);
            } else if let Some(blocker) = event.blocker() {
                path.push(blocker);
            } else if is_in_host_code() && event.end_if_only_destructors_are_left() {
                // This thread may be running one of them.
            } else if !(may_run && helper.has_core() && spin_until(|| event.status() != status || has_seat())) {
                if status == Status::QUEUED {
                    // Its last blocker has just ended. Sleeping now could leave it to workers that are all blocked.
                    yield_now();
                } else {
                    helper.sleep_on(event);
                }
            }
        }
    }
}
