//! Time, which passes in one of two ways.
//!
//! While interleavings are explored it jumps at each look, so that spinning soon gives way to sleeping. Under
//! [`Simulator`], each thread has a core and a time of its own, and the one that is furthest behind takes the next
//! step.

use std::cell::{Cell, RefCell};

use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};

use crate::threads::task;

/// What an atomic operation or a lock takes in a simulation: about a transfer between two caches.
const STEP_NS: u64 = 50;

// The checker runs all of an execution's threads on one of the system's.
std::thread_local! {
    static NOW: Cell<u64> = const { Cell::new(0) };
    /// In a simulation, when each thread can take its next step.
    static BUSY_UNTIL: RefCell<Option<Vec<u64>>> = const { RefCell::new(None) };
}

pub fn reset() {
    NOW.set(0);
}

pub fn now_ns() -> u64 {
    if BUSY_UNTIL.with_borrow(Option::is_none) {
        NOW.set(NOW.get() + 60_000);
    }
    NOW.get()
}

/// Keeps this thread busy for a while, and lets others run.
pub fn pass(ns: u64) {
    let me = task();
    BUSY_UNTIL.with_borrow_mut(|times| match times {
        Some(times) => times[me] += ns,
        None => NOW.set(NOW.get() + ns),
    });
    shuttle::thread::yield_now();
}

/// Runs one execution, as a machine with a core for each thread would.
#[derive(Default)]
pub struct Simulator {
    has_run: bool,
}

impl Scheduler for Simulator {
    fn new_execution(&mut self) -> Option<Schedule> {
        let is_first = !std::mem::replace(&mut self.has_run, true);
        BUSY_UNTIL.set(is_first.then(Vec::new));
        is_first.then(|| Schedule::new(0))
    }

    fn next_task(&mut self, runnable: &[&Task], _: Option<TaskId>, _: bool) -> Option<TaskId> {
        BUSY_UNTIL.with_borrow_mut(|times| {
            let times = times.as_mut()?;
            let ids = runnable.iter().map(|task| usize::from(task.id()));
            times.resize(times.len().max(ids.clone().max()? + 1), 0);
            let next = ids.min_by_key(|&id| times[id])?;
            NOW.set(NOW.get().max(times[next]));
            times[next] = NOW.get() + STEP_NS;
            Some(next.into())
        })
    }

    fn next_u64(&mut self) -> u64 {
        0
    }
}
