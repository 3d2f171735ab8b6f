//! Waiting for an event by doing its work.

use std::sync::Arc;

use super::pool::{Runner, Scheduler, spin_until};
use super::{Event, Status};
use crate::Result;
use crate::threads::{Activity, yield_now};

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
            if status.has_ended() {
                path.pop();
            } else if event.vacancies() > 0 && (status == Status::SUBMITTED || helper.has_core()) {
                // A command that nobody has started is taken even without a core, so a wait always makes progress.
                event.take_part(Runner::Host);
            } else if let Some(blocker) = event.blocker() {
                path.push(blocker);
            } else if !(helper.has_core() && spin_until(|| event.status() != status || event.vacancies() > 0)) {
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
