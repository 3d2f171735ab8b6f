//! Starts a late command that the host has not asked for, since the host may be waiting in a way that we cannot see.

use std::sync::Arc;
use std::time::Duration;

use crate::Event;
use crate::alarm::Alarm;
use crate::pool::{Job, Pool, Pusher, Wake};

const AFTER: Duration = Duration::from_millis(500);

struct Overdue(Arc<Event>);

/// The pool does the work, since an alarm must be quick.
pub(crate) fn set_alarm(event: &Arc<Event>) {
    let job = Arc::new(Overdue(event.clone()));
    let ring = move || {
        if job.is_open() {
            Pool::get().push(job, 1, Wake::Now, Pusher::Other);
        }
    };
    // Dropping the alarm would cancel it.
    Alarm::after(AFTER, ring).map_or_else(|_| event.demand(), std::mem::forget);
}

impl Job for Overdue {
    fn is_open(&self) -> bool {
        !self.0.status().has_ended()
    }

    fn run(self: Arc<Self>) {
        self.0.demand();
        Pool::get().flush();
    }
}
