//! The threads that run jobs, and the stealing among them. It knows nothing of commands or events.
//!
//! A [`Job`] that is ready is pushed as a *ticket*, which invites some number of threads to join it. A large job's
//! ticket goes straight to an idle worker, which passes the other invitations on to two more, so that wake-ups spread
//! as a tree. A small job's ticket is *deferred*: it goes to the current core's ready queue and wakes nobody, since the
//! thread that pushed it will most likely wait for the job and run it itself. If it does not, the watcher wakes a
//! worker.
//!
//! | file | job |
//! |---|---|
//! | `ready` | a ready queue for each core |
//! | `slots` | how many threads may run at once |
//! | `worker` | waking a worker, and its loop |
//! | `waiter` | a host thread that runs jobs while it waits |
//! | `watcher` | the thread that sees to what nobody has taken up |
//! | `ranges` | the stealing of one job's work-groups |
//! | `core_set` | finding the nearest core that has something, without looking at each |
//!
//! No lock is common to all threads, but for the one that wakes a sleeping watcher. So a thread that pushes a ticket
//! and a worker that goes idle could miss each other. To rule that out, each first publishes its own change and then
//! looks for the other's, with sequentially consistent operations.

mod core_set;
mod ranges;
mod ready;
mod slots;
mod waiter;
mod watcher;
mod worker;

use std::sync::Arc;

pub(crate) use core_set::CoreSet;
use crossbeam_utils::CachePadded;
pub(crate) use ranges::Units;
use ready::ReadyQueues;
pub(crate) use slots::InHostCode;
use slots::Slots;
pub(crate) use waiter::Waiter;
pub(crate) use watcher::CallList;
use watcher::Watcher;
use worker::Spinners;

use crate::Settings;
use crate::threads::{self, PerProcess, Threads, now_ns};

/// The most threads that run at once.
pub(crate) const MAX_THREADS: u32 = CoreSet::CAPACITY;

/// Work that one thread or several can join.
pub(crate) trait Job: Send + Sync {
    /// Whether another thread could still join. Once this is false, it stays so.
    fn is_open(&self) -> bool;

    /// Whether it may hold a lock that a child of `fork` would need.
    fn holds_off_fork(&self) -> bool {
        true
    }

    /// Joins if it is still open, and returns when nothing is left for this thread.
    fn run(self: Arc<Self>);
}

/// An invitation for `threads` threads to join a job. Waiting host threads join without one, so it may be stale.
#[derive(Clone)]
struct Ticket {
    job: Arc<dyn Job>,
    threads: u32,
}

/// When workers are woken for a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wake {
    Now,
    /// At a flush, or when the watcher finds it overdue.
    Later,
}

/// The kind of thread that pushes a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pusher {
    /// A worker that is about to look for its next job, so that one thread fewer needs waking.
    FreeWorker,
    Other,
}

/// One value for each core, each in its own cache line.
type PerCore<T> = Box<[CachePadded<T>]>;

fn per_core<T: Default>(cores: u32) -> PerCore<T> {
    (0..cores).map(|_| CachePadded::default()).collect()
}

pub(crate) struct Pool {
    cores: u32,
    ready: ReadyQueues,
    slots: Slots,
    spinners: Spinners,
    watcher: Watcher,
    /// If these cannot start, the threads that call the library and the watcher run everything.
    threads: Threads,
}

impl Pool {
    #[inline]
    pub(crate) fn get() -> &'static Self {
        static CURRENT: PerProcess<Pool> = PerProcess::new();
        CURRENT.get(|| Self::new(Settings::get().threads.min(MAX_THREADS)))
    }

    fn new(cores: u32) -> Self {
        Self {
            cores,
            ready: ReadyQueues::new(cores),
            slots: Slots::new(cores),
            spinners: Spinners::new(cores),
            watcher: Watcher::new(cores),
            threads: Threads::default(),
        }
    }

    /// The core that this thread is on, numbered so that neighbours are close. It is a hint: a thread may move at any
    /// time.
    fn current_core(&self) -> u32 {
        self.threads.position_among(self.cores)
    }

    pub(crate) fn has_threads(&self) -> bool {
        self.threads.have_started()
    }

    /// Invites `threads` threads to a job that has become ready.
    pub(crate) fn push(&'static self, job: Arc<dyn Job>, threads: u32, wake: Wake, pusher: Pusher) {
        let kept = u32::from(pusher == Pusher::FreeWorker);
        if threads == kept || wake == Wake::Later && kept > 0 {
            self.enqueue(Ticket { job, threads });
        } else if wake == Wake::Later {
            self.ready.push_deferred(self.current_core(), Ticket { job, threads });
            self.wake_watcher();
        } else {
            if !self.watcher.exists() {
                self.wake_watcher();
            }
            let own = (kept > 0).then(|| Ticket { job: job.clone(), threads: kept });
            self.offer(Ticket { job, threads: threads - kept });
            // Small jobs that came before this one need not wait any longer either.
            self.flush();
            own.into_iter().for_each(|ticket| self.enqueue(ticket));
        }
        if threads > kept && !self.watcher.exists() {
            self.flush();
        }
    }

    /// Wakes workers for all that is ready, whatever its size.
    pub(crate) fn flush(&'static self) {
        self.ready.expose_deferred(self.current_core());
        self.wake_workers();
    }

    /// Wakes workers for the tickets that are not deferred.
    fn wake_workers(&'static self) {
        self.drain_ready_queues(self.may_use_reserved_slot());
    }

    /// Hands out tickets until either they or the idle workers run out.
    fn drain_ready_queues(&'static self, use_reserved: bool) {
        let core = self.current_core();
        while self.ready.may_have_tickets(core)
            && self.has_idle_worker(core, use_reserved)
            && let Some(ticket) = self.ready.pop(core)
        {
            if let Err(ticket) = self.wake_worker(ticket, use_reserved) {
                self.enqueue(ticket);
                if self.watcher.exists() {
                    return;
                }
            }
        }
    }

    /// Gives the ticket to an idle worker, or else leaves it for the next that is free.
    fn offer(&'static self, ticket: Ticket) {
        if let Err(ticket) = self.wake_worker(ticket, self.may_use_reserved_slot()) {
            self.enqueue(ticket);
            // A worker may have gone idle since, and found the queues empty.
            self.wake_workers();
        }
    }

    fn enqueue(&'static self, ticket: Ticket) {
        self.ready.push(self.current_core(), ticket);
        self.wake_watcher();
    }

    /// The slot that is reserved for a host thread goes to a worker if there is no other, if a host thread has gone to
    /// sleep, or if there is no watcher to hand it out later.
    fn may_use_reserved_slot(&self) -> bool {
        self.cores == 1 || self.slots.has_sleeping_hosts() || !self.watcher.exists()
    }

    /// Counts this thread as being in a callback or a native kernel, until the result is dropped.
    pub(crate) fn enter_host_code(&'static self) -> InHostCode {
        self.slots.enter_host_code(self.current_core())
    }
}

/// Spins for a short while, and tells whether `done` came true.
pub(crate) fn spin_until(done: impl Fn() -> bool) -> bool {
    /// Enough to bridge a host program's gap between two launches.
    const SPIN_NS: u64 = 100_000;
    /// Past this, the thread that we wait for may be one that needs our core.
    const YIELD_AFTER_NS: u64 = 20_000;
    let start = now_ns();
    loop {
        for _ in 0..16 {
            if done() {
                return true;
            }
            threads::spin_loop();
        }
        match now_ns() - start {
            ..YIELD_AFTER_NS => {}
            YIELD_AFTER_NS..SPIN_NS => threads::yield_now(),
            _ => return false,
        }
    }
}
