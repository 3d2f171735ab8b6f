//! The board of ready commands, the workers that serve it, and the rule for how many run.
//!
//! Workers and waiting host threads together never outnumber the cores. A host thread that has just enqueued is about
//! to wait, or has work of its own, so a core is kept for it. If it does neither, the watcher hands that core out.
//! Where no watcher can start, nothing would hand a core out later, so host threads are not counted.
//!
//! A thread in a callback or a native kernel may be blocked. When commands wait meanwhile, the watcher allows a spare
//! worker for each such thread.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use super::Event;
use super::callbacks::Batch;
use crate::threads::{self, Activity, AtomicU32, Guard, PerProcess, Pool, Signal, cpu_time_ns, now_ns};
use crate::{Lock, Settings};

/// How long an idle thread spins before it sleeps: enough to bridge a host program's gap between two launches.
const SPIN_NS: u64 = 100_000;
/// The watcher's period while commands keep coming.
const TICK_NS: u64 = 2_000_000;
/// The watcher ends after this long with no command.
const LINGER_NS: u64 = 10_000_000_000;
/// A command that has had a free seat for this long gets a worker from the watcher.
const OVERDUE_NS: u64 = 200_000;
/// While the cores are busy, threads in the host's code count as blocked only after this long with no command started.
const BUSY_PATIENCE_NS: u64 = 100_000_000;

/// The kind of thread that is acting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Runner {
    Host,
    Worker,
}

#[derive(Default)]
pub(super) struct Scheduler {
    cores: u32,
    board: Lock<Board>,
    /// Changes to call the spinning workers back to the board.
    bell: CachePadded<AtomicU32>,
    /// Host threads in a wait that are awake, and those that are asleep.
    helpers: CachePadded<AtomicU32>,
    sleepers: AtomicU32,
    /// Threads of any kind that are in a callback or a native kernel.
    in_host_code: AtomicU32,
    /// If its threads cannot start, waiting threads and the watcher run everything.
    pool: Pool,
    alarm: Signal,
}

#[derive(Default)]
struct Board {
    /// Ready commands, oldest first, with the time of posting. One without vacancies is dead and dropped when met.
    posts: VecDeque<(Arc<Event>, u64)>,
    last_post_ns: u64,
    /// Workers that are awake or being woken, and those of them that have no command.
    workers: u32,
    idle: u32,
    /// The workers that have one of the pool's threads. A spare one has a thread of its own.
    pooled: u32,
    /// How many workers may run beyond the cores, while as many threads are in the host's code.
    spares: u32,
    /// How many commands workers have taken.
    taken: u64,
    batches: Vec<Arc<Batch>>,
    watcher: Watcher,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Watcher {
    #[default]
    Absent,
    Asleep,
    Ticking,
}

/// What the watcher saw when commands began to wait, with threads in the host's code.
struct Stall {
    since_ns: u64,
    cpu_time_ns: u64,
    taken: u64,
}

impl Board {
    fn oldest(&mut self) -> Option<&(Arc<Event>, u64)> {
        while self.posts.front()?.0.vacancies() == 0 {
            self.posts.pop_front();
        }
        self.posts.front()
    }

    /// The free seats, counted no further than `enough`.
    fn vacancies(&mut self, enough: u32) -> u32 {
        let (mut count, mut index) = (0, 0);
        while let Some((event, _)) = self.posts.get(index).filter(|_| count < enough) {
            match event.vacancies() {
                0 => drop(self.posts.remove(index)),
                seats => (count, index) = (count + seats, index + 1),
            }
        }
        count
    }
}

impl Scheduler {
    #[inline]
    pub(super) fn get() -> &'static Self {
        static CURRENT: PerProcess<Scheduler> = PerProcess::new();
        CURRENT.get(|| Self { cores: Settings::get().threads, ..Self::default() })
    }

    /// Puts a ready command on the board. Only a large one gets workers at once.
    pub(super) fn post(&'static self, event: Arc<Event>, poster: Runner) {
        let (now, is_large) = (now_ns(), event.is_large());
        let mut board = self.board.lock();
        // Dead posts go from both ends, or they would pile up behind one that no thread is free for.
        board.oldest();
        while board.posts.pop_back_if(|(event, _)| event.vacancies() == 0).is_some() {}
        board.posts.push_back((event, now));
        board.last_post_ns = now;
        let has_watcher = board.watcher == Watcher::Ticking || self.rouse_watcher(&mut board);
        if is_large || !has_watcher {
            // A worker that posts is on its way back to the board.
            self.recruit(board, u32::from(poster == Runner::Worker), true);
        }
    }

    /// Calls workers for all that is ready, whatever its size.
    pub(super) fn flush(&'static self) {
        self.recruit(self.board.lock(), 0, true);
    }

    fn recruit(&'static self, mut board: Guard<'_, Board>, coming: u32, keep_core: bool) {
        let wanted = board.vacancies(self.cores + coming).saturating_sub(coming);
        if wanted == 0 {
            return;
        }
        if board.idle > 0 {
            self.bell.fetch_add(1, Relaxed);
        }
        let has_watcher = board.watcher != Watcher::Absent;
        let keep_core = keep_core && has_watcher && self.cores > 1 && self.sleepers.load(Relaxed) == 0;
        let hosts = if has_watcher { self.helpers.load(Relaxed).max(keep_core.into()) } else { 0 };
        let room = self.capacity(&mut board).saturating_sub(hosts + board.workers);
        let count = wanted.saturating_sub(board.idle).min(room);
        let pooled = count.min(self.cores - board.pooled);
        board.workers += count;
        board.idle += count;
        board.pooled += pooled;
        drop(board);
        for is_pooled in (0..count).map(|index| index < pooled) {
            let serve = move || self.serve(is_pooled);
            match if is_pooled { self.pool.spawn(self.cores, serve) } else { threads::spawn("lanecl-spare", serve) } {
                true => {}
                false if keep_core => self.retire_worker(&mut self.board.lock(), is_pooled),
                false => serve(),
            }
        }
    }

    /// How many threads may run commands.
    fn capacity(&self, board: &mut Board) -> u32 {
        if board.spares > 0 {
            board.spares = board.spares.min(self.in_host_code.load(Relaxed));
        }
        self.cores + board.spares
    }

    pub(super) fn enter_host_code(&self) {
        self.in_host_code.fetch_add(1, Relaxed);
    }

    pub(super) fn leave_host_code(&self) {
        self.in_host_code.fetch_sub(1, Relaxed);
    }

    /// Has the watcher see to it that these callbacks run, even if the thread that should run them is blocked.
    pub(super) fn watch_batch(&'static self, batch: Arc<Batch>) {
        let mut board = self.board.lock();
        while board.batches.pop_if(|batch| batch.is_empty()).is_some() {}
        board.last_post_ns = now_ns();
        if board.watcher == Watcher::Ticking || self.rouse_watcher(&mut board) {
            board.batches.push(batch);
        }
    }

    /// A worker's turn: runs commands until the board has been empty for a short spin.
    fn serve(&self, is_pooled: bool) {
        let mut board = self.board.lock();
        let mut may_spin = true;
        loop {
            let capacity = self.capacity(&mut board);
            if board.workers > capacity {
                return self.retire_worker(&mut board, is_pooled);
            } else if let Some(event) = board.oldest().map(|(event, _)| event.clone()) {
                board.idle -= 1;
                board.taken += 1;
                drop(board);
                let activity = Activity::hold();
                event.take_part(Runner::Worker);
                drop((event, activity));
                board = self.board.lock();
                board.idle += 1;
                may_spin = true;
            } else if may_spin && board.workers + self.helpers.load(Relaxed).max(1) <= capacity {
                let rung = self.bell.load(Relaxed);
                drop(board);
                may_spin = spin_until(|| self.bell.load(Relaxed) != rung);
                board = self.board.lock();
            } else {
                return self.retire_worker(&mut board, is_pooled);
            }
        }
    }

    fn retire_worker(&self, board: &mut Board, is_pooled: bool) {
        board.pooled -= u32::from(is_pooled);
        board.workers -= 1;
        board.idle -= 1;
    }

    /// Returns false if there is no watcher and none could start.
    #[cold]
    fn rouse_watcher(&'static self, board: &mut Board) -> bool {
        if board.watcher == Watcher::Asleep {
            self.alarm.notify_all();
        } else if !threads::spawn("lanecl-watch", || self.watch()) {
            return false;
        }
        board.watcher = Watcher::Ticking;
        true
    }

    /// Sees to it that work proceeds with nobody waiting, without a wake-up for each command.
    fn watch(&'static self) {
        let (mut board, mut stall) = (self.board.lock(), None);
        loop {
            let period = if board.watcher == Watcher::Ticking { TICK_NS } else { LINGER_NS };
            board = self.alarm.wait_at_most(board, period);
            let now = now_ns();
            Self::rescue_callbacks(&mut board, now);
            let earlier_stall = stall.take();
            match board.oldest().map(|&(_, posted)| posted) {
                Some(posted) if now > posted + OVERDUE_NS => {
                    stall = self.allow_spares(&mut board, earlier_stall, now);
                    self.recruit(board, 0, false);
                    board = self.board.lock();
                }
                _ if !board.batches.is_empty() => {}
                None if now > board.last_post_ns + LINGER_NS => return board.watcher = Watcher::Absent,
                None if now > board.last_post_ns + 2 * TICK_NS => board.watcher = Watcher::Asleep,
                _ => {}
            }
        }
    }

    fn rescue_callbacks(board: &mut Board, now: u64) {
        board.batches.retain(|batch| !batch.is_empty());
        for batch in board.batches.iter().filter(|batch| batch.is_stalled(now, TICK_NS / 2)) {
            let batch = batch.clone();
            threads::spawn("lanecl-spare", move || {
                let _activity = Activity::hold();
                batch.run();
            });
        }
    }

    /// Replaces the threads in the host's code if they seem blocked: a core is idle, or nothing has started for long.
    /// Native kernels that are merely busy must not each get a thread.
    fn allow_spares(&self, board: &mut Board, stall: Option<Stall>, now: u64) -> Option<Stall> {
        let in_host_code = self.in_host_code.load(Relaxed);
        if in_host_code <= board.spares {
            return None;
        }
        let fresh = Stall { since_ns: now, cpu_time_ns: cpu_time_ns(), taken: board.taken };
        let Some(stall) = stall else { return Some(fresh) };
        let (elapsed, busy) = (now - stall.since_ns, fresh.cpu_time_ns - stall.cpu_time_ns);
        let has_idle_core = busy + elapsed * 3 / 4 < elapsed * u64::from(self.cores);
        if has_idle_core || elapsed > BUSY_PATIENCE_NS * u64::from(1 + board.spares) {
            board.spares = in_host_code;
            return Some(fresh);
        }
        Some(if stall.taken == fresh.taken { stall } else { fresh })
    }

    /// Counts this host thread as running commands until the result is dropped.
    pub(super) fn enlist(&'static self) -> Helper {
        self.helpers.fetch_add(1, Relaxed);
        Helper(self)
    }
}

/// A host thread in a wait.
pub(super) struct Helper(&'static Scheduler);

impl Helper {
    /// Whether this thread can run without pushing another off its core.
    pub(super) fn has_core(&self) -> bool {
        let mut board = self.0.board.lock();
        board.workers - board.idle + self.0.helpers.load(Relaxed) <= self.0.capacity(&mut board)
    }

    /// Whether there is a watcher, so that another thread will run what this one leaves.
    pub(super) fn has_company(&self) -> bool {
        self.0.board.lock().watcher != Watcher::Absent
    }

    /// Gives this thread's core to the workers until `event` has ended.
    pub(super) fn sleep_on(&self, event: &Event) {
        let scheduler = self.0;
        scheduler.helpers.fetch_sub(1, Relaxed);
        scheduler.sleepers.fetch_add(1, Relaxed);
        scheduler.flush();
        event.sleep();
        scheduler.sleepers.fetch_sub(1, Relaxed);
        scheduler.helpers.fetch_add(1, Relaxed);
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.0.helpers.fetch_sub(1, Relaxed);
    }
}

/// Spins for a short while, and tells whether `done` came true.
pub(super) fn spin_until(done: impl Fn() -> bool) -> bool {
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
