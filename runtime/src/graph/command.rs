//! The recording of a command: what to run, with nothing of any one execution.

use std::ops::Range;
use std::sync::Arc;

use lanecl_jit::Strategy;

use super::callbacks::in_host_code;
use crate::check::{Counted, Finding, Footprint, Uses};
use crate::threads::FloatMode;
use crate::{Error, Lock, Result};

/// Work that threads can share, in independent units.
pub(crate) trait Task: Send + Sync {
    /// Runs some of the units on this thread. An execution runs each unit once at most.
    fn run(&self, units: Range<u64>) -> Result<()>;

    /// Called after an execution's last `run`, before its event ends, with the time that all threads spent together.
    /// Gives what the checks found.
    fn finish(&self, _busy_ns: u64) -> Vec<Finding> {
        Vec::new()
    }

    /// Called after `finish`, unless a `run` failed. It may start more commands, and its own ends after those.
    fn sequel(&self) -> Result<Sequel> {
        Ok(Sequel::default())
    }

    /// Only checked mode asks.
    fn uses(&self) -> Uses {
        Uses::default()
    }

    /// After `finish`: the bytes that it has touched, if [`Self::uses`] could not tell.
    fn footprint(&self) -> Option<Footprint> {
        None
    }

    /// Only the profiler asks, once it has run.
    fn launch(&self) -> Option<Counted> {
        None
    }
}

#[derive(Default)]
pub(crate) struct Sequel {
    pub(crate) events: Vec<Arc<super::Event>>,
    /// Whether the profile counts them as the command's own work, and not as its children's.
    pub(crate) is_own_work: bool,
}

/// Below this much work, calling a second thread costs more than it saves.
pub(crate) const SMALL_NS: u64 = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ordering {
    /// Ordered by its wait list, and by the queue's mode.
    Plain,
    /// With an empty wait list, waits for all earlier commands.
    Marker,
    /// A marker that all later commands wait for.
    Barrier,
}

/// What a queue can run. See also the constructors for transfers, and [`crate::Kernel::launch`].
///
/// A clone shares the task, and can be enqueued for another execution. That suits any task but one that keeps state
/// from `run` to `finish`, as a launch with checks or `printf` does.
#[derive(Clone)]
pub struct Command {
    pub(crate) task: Option<Arc<dyn Task>>,
    pub(crate) units: u64,
    /// An estimate of the time on one thread.
    pub(crate) cost_ns: u64,
    /// The estimate is a bound and the task cannot block, so the enqueuing thread may run it.
    pub(crate) bounded: bool,
    /// The task is a function of the host's, which expects a main thread's stack.
    pub(crate) calls_host: bool,
    pub(crate) ordering: Ordering,
    /// The call that enqueues it also waits for it.
    pub is_blocking: bool,
    pub(crate) strategy: Option<Strategy>,
}

impl Command {
    pub(crate) fn new(task: impl Task + 'static, units: u64, cost_ns: u64) -> Self {
        Self { task: Some(Arc::new(task)), units, cost_ns, ..Self::nothing() }
    }

    /// Promises that the cost is a bound and that the task cannot block.
    pub(crate) fn bounded(self) -> Self {
        Self { bounded: true, ..self }
    }

    /// For a task that does not say itself what it uses.
    pub(crate) fn using(self, uses: impl Fn() -> Uses + Send + Sync + 'static) -> Self {
        Self { task: self.task.map(|task| Arc::new(Described(task, uses)) as _), ..self }
    }

    pub(crate) fn has_task(&self) -> bool {
        self.task.is_some()
    }

    /// Does nothing, in its turn.
    pub fn nothing() -> Self {
        Self {
            task: None,
            units: 0,
            cost_ns: 0,
            bounded: false,
            calls_host: false,
            ordering: Ordering::Plain,
            is_blocking: false,
            strategy: None,
        }
    }

    /// Ends after its wait list or, if that is empty, after all earlier commands of the queue.
    pub fn marker() -> Self {
        Self { ordering: Ordering::Marker, ..Self::nothing() }
    }

    /// A marker that also holds back all later commands of the queue.
    pub fn barrier() -> Self {
        Self { ordering: Ordering::Barrier, ..Self::nothing() }
    }

    /// Calls a function of ours, once, on some thread. What it has captured is dropped as the command ends.
    pub(crate) fn call(function: impl FnMut() + Send + 'static) -> Self {
        Self::new(Call(Lock::new(function)), 1, SMALL_NS)
    }

    /// The same for a function of the host's, which may block.
    pub fn host_call(mut function: impl FnMut() + Send + 'static) -> Self {
        let call = move || {
            let _mode = FloatMode::standard();
            in_host_code(&mut function);
        };
        Self { calls_host: true, ..Self::call(call) }
    }

    /// Fails in its turn.
    pub(crate) fn failure(error: Error) -> Self {
        Self::new(Failure(error), 1, 0).bounded()
    }

    /// Does nothing but keep `objects` alive until its turn.
    pub fn hold(objects: impl Send + 'static) -> Self {
        Self::quick_call(move || _ = &objects)
    }

    /// Calls a function that takes no time and cannot block.
    pub(crate) fn quick_call(function: impl FnMut() + Send + 'static) -> Self {
        Self { cost_ns: 0, bounded: true, ..Self::call(function) }
    }
}

struct Call<F>(Lock<F>);

impl<F: FnMut() + Send> Task for Call<F> {
    fn run(&self, _: Range<u64>) -> Result<()> {
        self.0.lock()();
        Ok(())
    }
}

struct Failure(Error);

impl Task for Failure {
    fn run(&self, _: Range<u64>) -> Result<()> {
        Err(self.0.clone())
    }
}

struct Described<F>(Arc<dyn Task>, F);

impl<F: Fn() -> Uses + Send + Sync> Task for Described<F> {
    fn run(&self, units: Range<u64>) -> Result<()> {
        self.0.run(units)
    }

    fn uses(&self) -> Uses {
        self.1()
    }
}
