//! Work that no command waits for. It takes one of the pool's threads, and commands go on without that.

use std::sync::Arc;

use crate::pool::{Job, Pool, Pusher, Wake};
use crate::sync::Lock;

struct Background<F>(Lock<Option<F>>);

impl<F: FnOnce() + Send> Job for Background<F> {
    fn is_open(&self) -> bool {
        self.0.lock().is_some()
    }

    fn holds_off_fork(&self) -> bool {
        false
    }

    fn run(self: Arc<Self>) {
        let work = self.0.lock().take();
        work.into_iter().for_each(|work| work());
    }
}

/// The host cannot know of the work, or wait for it before a `fork`. So it must take no lock that a child could need,
/// and a child must do without its result. If no other thread can start, this one does it, so it may hold no lock.
pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) {
    let pool = Pool::get();
    pool.push(Arc::new(Background(Lock::new(Some(work)))), 1, pool.cheapest_wake(), Pusher::Other);
}

/// Has the pool's threads started while this one gets on, so that no launch waits for that.
pub(crate) fn start_threads() {
    if Pool::get().cheapest_wake() == Wake::Later {
        spawn(|| {});
    }
}
