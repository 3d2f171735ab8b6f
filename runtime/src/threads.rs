//! All that `graph` and `pool` use of threads and of time.
//! The model checker in `tests/model` puts its own in this one's place.

pub(crate) use std::hint::spin_loop;
pub(crate) use std::sync::MutexGuard as Guard;
pub(crate) use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Barrier, Condvar, OnceLock, PoisonError};
pub(crate) use std::thread::{LocalKey as Local, yield_now};
pub(crate) use std::thread_local;
use std::time::Duration;

pub(crate) use crossbeam_deque::{Injector, Steal};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

pub(crate) use crate::host::{Activity, FloatMode, PerProcess, cpu_time_ns, now_ns, run_on, stack_room};
use crate::host::{Origin, Topology, current_cpu};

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

/// glibc aborts if a starting thread has no memory to register its thread-local destructors. So threads start only
/// while there is some, and the call that starts them waits until they are past that.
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
pub(crate) struct Threads {
    pool: OnceLock<Option<ThreadPool>>,
    topology: OnceLock<Topology>,
}

impl Threads {
    /// Where this thread's CPU lies, if the machine is divided into `parts` parts whose neighbours share the most.
    #[inline]
    pub(crate) fn position_among(&self, parts: u32) -> u32 {
        let cpu = current_cpu();
        self.topology.get().map_or_else(|| cpu as u32 % parts, |topology| topology.position_among(cpu, parts))
    }

    /// Reading costs about as much for a CPU as starting a thread. So it is left out where the threads are few beside
    /// the CPUs, and for two CPUs, which have only one order.
    fn read_topology(&self, threads: u32) {
        let cpus = Origin::get().cpus();
        if (3..=2 * threads as usize).contains(&cpus.len()) {
            self.topology.get_or_init(|| Topology::of(cpus));
        }
    }

    pub(crate) fn have_started(&self) -> bool {
        self.pool.get().is_some()
    }

    /// Says whether the job will run. If the threads could not start, none ever does.
    pub(crate) fn spawn(&self, threads: u32, job: impl FnOnce() + Send + 'static) -> bool {
        // The pool lasts, so it is left to a thread whose priority it should have.
        if self.pool.get().is_none() && Origin::get().outranks_this_thread() {
            return spawn("lanecl-spare", job);
        }
        let build = || {
            let builder = ThreadPoolBuilder::new().num_threads(threads as usize).stack_size(STACK);
            // Without a handler, rayon aborts the process on a panic.
            let builder = builder.thread_name(|index| format!("lanecl-{index}")).panic_handler(drop);
            let pool = Origin::get().start_threads(|| builder.build()).ok()?;
            pool.broadcast(|_| Origin::get().adopt());
            self.read_topology(threads);
            Some(pool)
        };
        let is_possible = self.pool.get().is_some() || can_start(threads);
        is_possible && self.pool.get_or_init(build).as_ref().map(|pool| pool.spawn(job)).is_some()
    }
}
