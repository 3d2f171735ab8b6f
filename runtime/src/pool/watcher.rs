//! The watcher: a thread that sees to it that work proceeds with nobody waiting, without a wake-up for each job.
//!
//! While jobs keep coming it looks at the ready queues at every tick. It wakes workers for what is overdue, and
//! replaces threads that seem blocked in the host's code. When all is quiet it sleeps, and after a long while it ends.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crossbeam_utils::CachePadded;

use super::{PerCore, Pool, per_core};
use crate::Lock;
use crate::threads::{self, Activity, AtomicU32, AtomicU64, Signal, cpu_time_ns, now_ns};

/// The watcher's period while jobs keep coming.
const TICK_NS: u64 = 2_000_000;
/// The watcher ends after this long with no job.
const LINGER_NS: u64 = 10_000_000_000;
/// A ticket that has been queued for this long gets a worker from the watcher.
const OVERDUE_NS: u64 = 200_000;
/// While the cores are busy, threads in the host's code count as blocked only after this long with no job started.
const BUSY_PATIENCE_NS: u64 = 100_000_000;

// The watcher's states.
const ABSENT: u32 = 0;
const ASLEEP: u32 = 1;
const TICKING: u32 = 2;

/// Calls into the host's code that one thread makes in turn, and that another can take over if that one is blocked.
pub(crate) trait CallList: Send + Sync {
    fn is_empty(&self) -> bool;

    /// Whether the next call has waited too long. If so, those after it will wait only for `patience_ns`.
    fn is_stalled(&self, now: u64, patience_ns: u64) -> bool;

    /// Makes the calls that are left. Several threads may do so at once.
    fn run(&self);
}

pub(super) struct Watcher {
    /// Written only with `changing` locked.
    state: CachePadded<AtomicU32>,
    changing: Lock<()>,
    alarm: Signal,
    reports: PerCore<Report>,
}

/// What the threads on one core leave for the watcher to read.
#[derive(Default)]
struct Report {
    jobs_started: AtomicU64,
    call_lists: Lock<Vec<Arc<dyn CallList>>>,
    last_call_list_ns: AtomicU64,
}

/// What the watcher saw when jobs began to wait, with threads in the host's code.
struct Stall {
    since_ns: u64,
    cpu_time_ns: u64,
    jobs_started: u64,
}

impl Watcher {
    pub(super) fn new(cores: u32) -> Self {
        let state = CachePadded::new(AtomicU32::new(ABSENT));
        Self { state, changing: Lock::default(), alarm: Signal::default(), reports: per_core(cores) }
    }

    pub(super) fn exists(&self) -> bool {
        self.state.load(SeqCst) != ABSENT
    }

    /// Notes that a worker has started a job.
    pub(super) fn note_progress(&self, core: u32) {
        self.reports[core as usize].jobs_started.fetch_add(1, Relaxed);
    }

    fn rescue_stalled_calls(&self, now: u64) {
        for report in &self.reports {
            let mut lists = report.call_lists.lock();
            lists.retain(|list| !list.is_empty());
            for list in lists.iter().filter(|list| list.is_stalled(now, TICK_NS / 2)) {
                let list = list.clone();
                threads::spawn("lanecl-spare", move || {
                    let _activity = Activity::hold();
                    list.run();
                });
            }
        }
    }
}

impl Pool {
    /// Has the watcher see to it that these calls are made, even if the thread that should make them is blocked.
    pub(crate) fn watch_calls(&'static self, list: Arc<dyn CallList>) {
        let report = &self.watcher.reports[self.current_core() as usize];
        report.last_call_list_ns.store(now_ns(), Relaxed);
        let mut lists = report.call_lists.lock();
        while lists.pop_if(|list| list.is_empty()).is_some() {}
        lists.push(list);
        drop(lists);
        self.wake_watcher();
    }

    /// Makes the watcher tick, unless there is none and none can start.
    #[inline]
    pub(super) fn wake_watcher(&'static self) {
        if self.watcher.state.load(SeqCst) != TICKING {
            self.start_ticking();
        }
    }

    #[cold]
    fn start_ticking(&'static self) {
        let watcher = &self.watcher;
        let _changing = watcher.changing.lock();
        match watcher.state.load(SeqCst) {
            ASLEEP => watcher.alarm.notify_all(),
            ABSENT if threads::spawn("lanecl-watch", || self.watch()) => {}
            _ => return,
        }
        watcher.state.store(TICKING, SeqCst);
    }

    fn watch(&'static self) {
        let watcher = &self.watcher;
        let (mut changing, mut stall) = (watcher.changing.lock(), None);
        loop {
            let period = match watcher.state.load(SeqCst) {
                TICKING => TICK_NS,
                ASLEEP => LINGER_NS,
                _ => return,
            };
            drop(watcher.alarm.wait_at_most(changing, period));
            let now = now_ns();
            watcher.rescue_stalled_calls(now);
            stall = self.serve_overdue_jobs(stall, now);
            changing = watcher.changing.lock();
            self.rest_if_quiet(now);
        }
    }

    fn serve_overdue_jobs(&'static self, stall: Option<Stall>, now: u64) -> Option<Stall> {
        self.ready.waiting_since_ns().filter(|&since| now > since + OVERDUE_NS)?;
        let stall = self.allow_spares(stall, now);
        self.ready.expose_deferred(0);
        self.drain_ready_queues(true);
        stall
    }

    /// Replaces the threads in the host's code if they seem blocked: a core is idle, or nothing has started for long.
    /// Native kernels that are merely busy must not each get a thread.
    fn allow_spares(&self, stall: Option<Stall>, now: u64) -> Option<Stall> {
        let (in_host_code, spares) = (self.slots.threads_in_host_code(), self.slots.spares_allowed());
        if in_host_code <= spares {
            return None;
        }
        let jobs_started = self.watcher.reports.iter().map(|report| report.jobs_started.load(Relaxed)).sum();
        let fresh = Stall { since_ns: now, cpu_time_ns: cpu_time_ns(), jobs_started };
        let Some(stall) = stall else { return Some(fresh) };
        let (elapsed, busy) = (now - stall.since_ns, fresh.cpu_time_ns - stall.cpu_time_ns);
        let has_idle_core = busy + elapsed * 3 / 4 < elapsed * u64::from(self.cores);
        if has_idle_core || elapsed > BUSY_PATIENCE_NS * u64::from(1 + spares) {
            self.slots.allow_spares(in_host_code);
            return Some(fresh);
        }
        Some(if stall.jobs_started == fresh.jobs_started { stall } else { fresh })
    }

    /// Moves the watcher to the state that suits the time since work last came.
    fn rest_if_quiet(&self, now: u64) {
        let Watcher { state, reports, .. } = &self.watcher;
        let has_work = || {
            self.ready.waiting_since_ns().is_some() || reports.iter().any(|report| !report.call_lists.lock().is_empty())
        };
        let calls_ns = reports.iter().map(|report| report.last_call_list_ns.load(Relaxed));
        let quiet_ns = now.saturating_sub(calls_ns.fold(self.ready.last_use_ns(), u64::max));
        if quiet_ns <= 2 * TICK_NS || has_work() {
            return;
        }
        state.store(if quiet_ns > LINGER_NS { ABSENT } else { ASLEEP }, SeqCst);
        // Work may have come just before that, from a thread that saw the watcher ticking.
        if has_work() {
            state.store(TICKING, SeqCst);
        }
    }
}
