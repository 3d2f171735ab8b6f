//! From a kernel and a range to a command, and the running of it.

mod arguments;
pub(crate) mod checked_memory;
mod dispatch;
mod grid;
mod kernel;
mod prepared;
mod reversal;
mod shuffle;
mod subranges;
mod supervised;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use grid::Grid;
pub use kernel::{Argument, Kernel};
pub use prepared::Launch;
use smallvec::SmallVec;

use crate::check::{self, Counted, Finding};
use crate::execute::{Output, STACK_RESERVE, with_worker};
use crate::graph::Task;
use crate::host::{FloatMode, stack_room};
use crate::{Command, Memory, Result, stack};

/// A kernel that needs more stack than this gets one of its own, since a main thread's may be unable to grow.
const BORROWED_STACK: usize = 56 << 10;
/// The guess for a kernel that has not run yet. A few hundred work-items then count as a large launch.
const FIRST_PICOS_PER_ITEM: u64 = 100_000;

/// Running this much work takes less time than handing it to another thread.
const TINY_NS: u64 = 1500;

struct KernelTask {
    launch: Launch,
    items: u64,
    picos_per_item: Arc<AtomicU64>,
    output: Output,
    /// Only for the profiler.
    summary: Option<Box<check::Launch>>,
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
    fn cost_ns(&self) -> u64 {
        cost_ns(self.items, &self.picos_per_item)
    }

    fn into_command(self) -> Command {
        let (units, strategy, cost_ns) = (self.launch.units(), self.launch.strategy(), self.cost_ns());
        let is_tiny = cost_ns < TINY_NS && self.launch.is_bounded();
        let mut command = Command::new(self, units, cost_ns);
        command.strategy = Some(strategy);
        if is_tiny { command.bounded() } else { command }
    }
}

impl Task for KernelTask {
    fn run(&self, units: Range<u64>) -> Result<()> {
        let _mode = FloatMode::standard();
        let run = || {
            let printer = self.output.printer(units.start);
            // SAFETY: this task keeps the memory objects alive, and the caller of `Kernel::launch` vouched for the rest.
            with_worker(printer, |worker| unsafe { self.launch.run(units, worker) })
        };
        match self.launch.stack_bytes() {
            bytes @ ..=BORROWED_STACK if bytes + STACK_RESERVE <= stack_room() => run(),
            bytes => stack::with_stack(bytes + STACK_RESERVE, run),
        }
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
