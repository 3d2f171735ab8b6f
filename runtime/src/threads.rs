//! All that `schedule` uses of threads and of time. The model checker in `tests/model` puts its own in this one's place.

pub(crate) use std::hint::spin_loop;
pub(crate) use std::sync::MutexGuard as Guard;
pub(crate) use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};
use std::sync::{Arc, Barrier, Condvar, OnceLock, PoisonError};
pub(crate) use std::thread::{LocalKey as Local, yield_now};
pub(crate) use std::thread_local;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::host::Origin;
pub(crate) use crate::host::{Activity, FloatMode, PerProcess, cpu_time_ns, now_ns, stack_room};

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

/// glibc aborts if a starting thread has no memory to register its thread-local destructors. So threads start only while
/// there is some, and the call that starts them waits until they are past that.
fn can_start(threads: u32) -> bool {
    lanecl_ir::has_room(threads as usize, STACK)
}

/// Says whether the thread started.
pub(crate) fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> bool {
    let started = Arc::new(Barrier::new(2));
    let (builder, arrived) = (std::thread::Builder::new().name(name.into()).stack_size(STACK), started.clone());
    let run = move || {
        Origin::get().adopt();
        arrived.wait();
        body();
    };
    (can_start(1) && Origin::get().start_threads(|| builder.spawn(run)).is_ok()).then(|| started.wait()).is_some()
}

/// Threads that start with the first job.
#[derive(Default)]
pub(crate) struct Pool(OnceLock<Option<ThreadPool>>);

impl Pool {
    /// Says whether the job will run. If the threads could not start, none ever does.
    pub(crate) fn spawn(&self, threads: u32, job: impl FnOnce() + Send + 'static) -> bool {
        // The pool lasts, so it is left to a thread whose priority it should have.
        if self.0.get().is_none() && Origin::get().outranks_this_thread() {
            return spawn("lanecl-spare", job);
        }
        let build = || {
            let builder = ThreadPoolBuilder::new().num_threads(threads as usize).stack_size(STACK);
            // Without a handler, rayon aborts the process on a panic.
            let builder = builder.thread_name(|index| format!("lanecl-{index}")).panic_handler(drop);
            let pool = Origin::get().start_threads(|| builder.build()).ok()?;
            pool.broadcast(|_| Origin::get().adopt());
            Some(pool)
        };
        let is_possible = self.0.get().is_some() || can_start(threads);
        is_possible && self.0.get_or_init(build).as_ref().map(|pool| pool.spawn(job)).is_some()
    }
}
