//! All that `schedule` uses of threads and of time. The model checker in `tests/model` puts its own in this one's place.

pub(crate) use std::hint::spin_loop;
pub(crate) use std::sync::MutexGuard as Guard;
pub(crate) use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};
use std::sync::{Condvar, OnceLock, PoisonError};
pub(crate) use std::thread::yield_now;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

pub(crate) use crate::host::{Activity, PerProcess, now_ns};

/// Native kernels and callbacks run on our threads, and expect a main thread's stack.
const STACK: usize = 8 << 20;

/// A condition variable that ignores poisoning, as [`crate::Lock`] does.
#[derive(Default)]
pub(crate) struct Signal(Condvar);

impl Signal {
    pub(crate) fn wait<'a, T>(&self, guard: Guard<'a, T>) -> Guard<'a, T> {
        self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn wait_at_most<'a, T>(&self, guard: Guard<'a, T>, ns: u64) -> Guard<'a, T> {
        self.0.wait_timeout(guard, Duration::from_nanos(ns)).unwrap_or_else(PoisonError::into_inner).0
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// Says whether the thread started.
pub(crate) fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> bool {
    std::thread::Builder::new().name(name.into()).stack_size(STACK).spawn(body).is_ok()
}

/// Threads that start with the first job.
#[derive(Default)]
pub(crate) struct Pool(OnceLock<Option<ThreadPool>>);

impl Pool {
    /// Says whether the job will run. If the threads could not start, none ever does.
    pub(crate) fn spawn(&self, threads: u32, job: impl FnOnce() + Send + 'static) -> bool {
        let build = || {
            let builder = ThreadPoolBuilder::new().num_threads(threads as usize).stack_size(STACK);
            // Without a handler, rayon aborts the process on a panic.
            builder.thread_name(|index| format!("lanecl-{index}")).panic_handler(drop).build().ok()
        };
        self.0.get_or_init(build).as_ref().map(|pool| pool.spawn(job)).is_some()
    }
}
