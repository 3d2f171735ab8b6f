//! One execution of a command: the threads that join it, and the units that they have left.
//!
//! Joining and leaving take no lock, and a fixed number of atomic operations. The last thread to leave gets the task.

use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::command::{SMALL_NS, Task};
use crate::pool::{MAX_THREADS, Pool, Units};
use crate::threads::{AtomicI32, AtomicU64, now_ns};
use crate::{Error, Result, contain_panic};

/// A thread runs about this long between looks at its range, which bounds the imbalance at the end.
const SLICE_NS: u64 = 25_000;

pub(super) struct Execution {
    units: u64,
    cost_ns: u64,
    /// The most threads that may join.
    width: u32,
    /// How many more may join: none until it is opened, and none once a thread has found no unit left. Threads that
    /// come too late can take it below zero.
    vacancies: AtomicI32,
    /// The threads that have joined and not left, plus the vacancies.
    unfinished: AtomicI32,
    started_ns: AtomicU64,
    busy_ns: AtomicU64,
    /// Written before the vacancies appear, read by the threads that fill them, and taken by the last to leave.
    work: UnsafeCell<Option<Work>>,
}

// SAFETY: `work` is the only field that is not `Sync`, and is written only while no other thread can reach it.
unsafe impl Sync for Execution {}

struct Work {
    task: Arc<dyn Task>,
    units: Units,
}

/// What the last thread to leave takes with it.
pub(super) struct Finished {
    pub(super) task: Arc<dyn Task>,
    pub(super) started_ns: u64,
    /// The time that all threads spent together.
    pub(super) busy_ns: u64,
}

impl Execution {
    pub(super) fn new(units: u64, cost_ns: u64, compute_units: u32) -> Self {
        let width = units.min(compute_units.min(MAX_THREADS).into()) as u32;
        Self {
            units,
            cost_ns,
            width,
            vacancies: AtomicI32::new(0),
            unfinished: AtomicI32::new(width as i32),
            started_ns: AtomicU64::new(0),
            busy_ns: AtomicU64::new(0),
            work: UnsafeCell::new(None),
        }
    }

    pub(super) fn width(&self) -> u32 {
        self.width
    }

    pub(super) fn is_large(&self) -> bool {
        self.cost_ns >= SMALL_NS
    }

    /// Whether a thread could join now.
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.vacancies.load(Acquire) > 0
    }

    /// Whether it is open, and no thread has joined.
    pub(super) fn is_untouched(&self) -> bool {
        self.width > 0 && self.vacancies.load(Relaxed) == self.width as i32
    }

    /// Lets threads join.
    ///
    /// # Safety
    /// It may be called only once.
    pub(super) unsafe fn open(&self, task: Arc<dyn Task>) {
        let units = Units::new(self.units, self.width);
        // A small command is expected to stay on one thread, which should not have to steal it piece by piece.
        if self.is_large() && self.width > 1 {
            units.divide();
        }
        // SAFETY: there has never been a vacancy, so no thread has joined.
        unsafe { *self.work.get() = Some(Work { task, units }) };
        self.vacancies.store(self.width as i32, Release);
    }

    /// Joins if there is a vacancy, and runs units until none is left. A failure goes to `fail` before this thread
    /// leaves.
    pub(super) fn join(&self, fail: impl FnOnce(Error)) -> Option<Finished> {
        let vacancies = self.is_open().then(|| self.vacancies.fetch_sub(1, Acquire)).filter(|&count| count > 0)?;
        // SAFETY: this thread counts in `unfinished` until `leave`, so the work is not taken meanwhile.
        let work = unsafe { &*self.work.get() }.as_ref().expect("an open execution has work");
        let started = now_ns();
        if vacancies == self.width as i32 {
            self.started_ns.store(started, Relaxed);
        } else {
            work.units.divide();
        }
        if let Err(error) = contain_panic(|| self.run_units(work, started)) {
            work.units.cancel();
            fail(error);
        }
        self.busy_ns.fetch_add(now_ns() - started, Relaxed);
        self.leave()
    }

    fn run_units(&self, Work { task, units }: &Work, started: u64) -> Result<()> {
        if self.width == 1 {
            return task.run(0..self.units);
        }
        let mut most = (SLICE_NS.saturating_mul(self.units) / self.cost_ns.max(1)).max(1);
        let (mut is_long, mut has_called_help) = (self.is_large(), self.is_large());
        let (mut taker, mut before) = (units.taker(), started);
        // The first slice of a small command tests the estimate. If that holds, the rest is run at once.
        while let Some(slice) = taker.take(most, is_long || before == started) {
            // Help is called only while units are left. A thread's first slice is slow, and would start the pool.
            if is_long && !std::mem::replace(&mut has_called_help, true) {
                Pool::get().flush();
            }
            let count = slice.end - slice.start;
            task.run(slice)?;
            let now = now_ns();
            most = (count.saturating_mul(SLICE_NS) / (now - before).max(1)).clamp(1, most.saturating_mul(2));
            before = now;
            is_long |= now - started > SMALL_NS;
        }
        Ok(())
    }

    fn leave(&self) -> Option<Finished> {
        // Nothing is left for a newcomer, so the vacancies go too.
        let unfilled = if self.is_open() { self.vacancies.swap(0, Relaxed).max(0) } else { 0 };
        if self.unfinished.fetch_sub(1 + unfilled, AcqRel) > 1 + unfilled {
            return None;
        }
        // SAFETY: all that joined have left, and there is no vacancy.
        let Work { task, .. } = unsafe { &mut *self.work.get() }.take()?;
        Some(Finished { task, started_ns: self.started_ns.load(Relaxed), busy_ns: self.busy_ns.load(Relaxed) })
    }
}
