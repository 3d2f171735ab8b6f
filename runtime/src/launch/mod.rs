//! From a kernel and a range to a command, and the running of it.

mod arguments;
pub(crate) mod checked_memory;
mod children;
mod dispatch;
mod fusion;
mod grid;
mod kernel;
mod prepared;
mod reversal;
mod shuffle;
mod start;
mod subranges;
mod supervised;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use children::{Lineage, Spawner};
pub(crate) use dispatch::TILE_MULTIPLE;
pub(crate) use fusion::Touches;
pub use grid::{Grid, OwnedGrid};
pub use kernel::{Argument, Kernel};
pub use prepared::Launch;
use smallvec::SmallVec;
pub(crate) use start::Readied;

use crate::check::{self, Counted, Finding};
use crate::execute::{Output, STACK_RESERVE, with_worker};
use crate::graph::{SMALL_NS, Sequel, Task};
use crate::host::{FloatMode, stack_room};
use crate::{Command, Memory, Result, stack};

/// A kernel that needs more stack than this gets one of its own, since a main thread's may be unable to grow.
const BORROWED_STACK: usize = 56 << 10;
/// The guess for a kernel that has not run yet. A few hundred work-items then count as a large launch.
const FIRST_PICOS_PER_ITEM: u64 = 100_000;

/// Running this much work takes less time than handing it to another thread.
const TINY_NS: u64 = 1500;

pub(crate) struct KernelTask {
    pub(crate) launch: Launch,
    items: u64,
    picos_per_item: Arc<AtomicU64>,
    output: Output,
    /// Only for the profiler.
    summary: Option<Box<check::Launch>>,
    /// If its kernel may enqueue others, and if a kernel has enqueued it.
    spawner: Option<Box<Spawner>>,
    lineage: Option<Arc<Lineage>>,
    _objects: SmallVec<[Arc<Memory>; 4]>,
    /// Holds the program's finalizers back.
    _constructors: Option<Arc<crate::program::Constructors>>,
}

fn cost_ns(items: u64, picos_per_item: &AtomicU64) -> u64 {
    let picos = match picos_per_item.load(Ordering::Relaxed) {
        0 => FIRST_PICOS_PER_ITEM,
        measured => measured,
    };
    items.saturating_mul(picos) / 1000
}

impl KernelTask {
    pub(crate) fn cost_ns(&self) -> u64 {
        cost_ns(self.items, &self.picos_per_item)
    }

    /// Whether it is known to be too short to share among threads.
    pub(crate) fn is_small(&self) -> bool {
        self.cost_ns() < SMALL_NS && (self.launch.is_bounded() || self.picos_per_item.load(Ordering::Relaxed) > 0)
    }

    pub(crate) fn into_command(self) -> Command {
        let (units, strategy, cost_ns) = (self.launch.units(), self.launch.strategy(), self.cost_ns());
        let is_tiny = cost_ns < TINY_NS && self.launch.is_bounded() && self.spawner.is_none();
        let mut command = Command::new(self, units, cost_ns);
        command.strategy = Some(strategy);
        if is_tiny { command.bounded() } else { command }
    }
}

/// Runs `body` in the standard floating-point mode, with a stack that has room for this much of a kernel's.
#[inline]
pub(crate) fn ready_for_kernels(stack_bytes: usize, body: impl FnOnce() -> Result<()>) -> Result<()> {
    let _mode = FloatMode::standard();
    match stack_bytes {
        ..=BORROWED_STACK if stack_bytes + STACK_RESERVE <= stack_room() => body(),
        _ => stack::with_stack(stack_bytes + STACK_RESERVE, body),
    }
}

impl Task for KernelTask {
    fn run(&self, units: Range<u64>) -> Result<()> {
        ready_for_kernels(self.launch.stack_bytes(), || {
            let (printer, spawner) = (self.output.printer(units.start), self.spawner.as_deref());
            // SAFETY: this task keeps the memory objects alive, and the caller of `Kernel::launch` vouched for the rest.
            with_worker(printer, spawner.map(|it| it as _), |worker| unsafe { self.launch.run(units, worker) })
        })
    }

    fn sequel(&self) -> Result<Sequel> {
        self.spawner.as_ref().map_or_else(|| Ok(Sequel::default()), |spawner| spawner.start_children())
    }

    fn finish(&self, busy_ns: u64) -> Vec<Finding> {
        self.picos_per_item.store((busy_ns.saturating_mul(1000) / self.items).max(1), Ordering::Relaxed);
        self.launch.account(busy_ns);
        self.output.write_out();
        Vec::new()
    }

    fn launch(&self) -> Option<Counted> {
        Some((*self.summary.clone()?, self.launch.session().map(|session| session.costs()).unwrap_or_default()))
    }
}
