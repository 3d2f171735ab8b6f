//! The tasks that stand for several recorded commands.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::check::Finding;
use crate::execute::{Output, Worker, with_worker};
use crate::graph::Task;
use crate::launch::{KernelTask, TILE_MULTIPLE, ready_for_kernels};
use crate::{Command, Result, now_ns};

/// Enough work-items to hide a call's cost, and few enough for their data to stay in a core's own cache.
const TILE_ITEMS: u64 = 4 * TILE_MULTIPLE;

fn with_own_worker(stack_bytes: usize, body: impl FnOnce(&Worker) -> Result<()>) -> Result<()> {
    ready_for_kernels(stack_bytes, || with_worker(Output::default().printer(0), None, body))
}

pub(super) enum Step {
    Launch(Box<KernelTask>),
    Transfer(Command),
}

/// Small commands, which one thread runs in turn with no event between them.
pub(super) struct Sequence {
    steps: Vec<Step>,
    stack_bytes: usize,
    /// Reading the clock costs as much as a tiny launch, so only a plan's first replay is timed.
    is_timed: AtomicBool,
}

impl Sequence {
    pub(super) fn command(steps: Vec<Step>) -> Command {
        let needs = |step: &Step| match step {
            Step::Launch(task) => (task.cost_ns(), task.launch.stack_bytes()),
            Step::Transfer(command) => (command.cost_ns, 0),
        };
        let (cost_ns, stack_bytes) = steps.iter().map(needs).fold((0, 0), |all, own| (all.0 + own.0, own.1.max(all.1)));
        Command::new(Self { steps, stack_bytes, is_timed: AtomicBool::new(true) }, 1, cost_ns)
    }
}

impl Task for Sequence {
    fn run(&self, _: Range<u64>) -> Result<()> {
        let is_timed = self.is_timed.swap(false, Relaxed);
        let run = |step: &Step, worker: &Worker| match step {
            Step::Transfer(command) => command.task.iter().try_for_each(|task| task.run(0..command.units)),
            Step::Launch(task) => {
                let started = is_timed.then(now_ns);
                // SAFETY: the task keeps its memory objects alive, and whoever recorded it has vouched for the rest.
                unsafe { task.launch.run(0..task.launch.units(), worker) }?;
                started.into_iter().for_each(|started| _ = task.finish(now_ns() - started));
                Ok(())
            }
        };
        with_own_worker(self.stack_bytes, |worker| self.steps.iter().try_for_each(|step| run(step, worker)))
    }
}

/// Launches over one range, which take turns on each tile of it. A unit is a tile: a piece of a row, or some whole rows.
pub(super) struct Fused {
    tasks: Vec<KernelTask>,
    width: u64,
    rows: u64,
    /// How many tiles a row has, and how many rows a tile has. One of the two is 1.
    tiles_in_row: u64,
    rows_in_tile: u64,
}

impl Fused {
    pub(super) fn command(tasks: Vec<KernelTask>, [width, height, depth]: [u64; 3]) -> Command {
        let (rows, tiles_in_row, rows_in_tile) =
            (height * depth, width.div_ceil(TILE_ITEMS), (TILE_ITEMS / width).max(1));
        let cost_ns = tasks.iter().map(KernelTask::cost_ns).fold(0, u64::saturating_add);
        Command::new(
            Self { tasks, width, rows, tiles_in_row, rows_in_tile },
            tiles_in_row * rows.div_ceil(rows_in_tile),
            cost_ns,
        )
    }
}

impl Task for Fused {
    fn run(&self, mut tiles: Range<u64>) -> Result<()> {
        let run = |tile: u64, worker: &Worker| {
            let (row, column) = (tile / self.tiles_in_row * self.rows_in_tile, tile % self.tiles_in_row * TILE_ITEMS);
            let (rows, columns) =
                (row..self.rows.min(row + self.rows_in_tile), column..self.width.min(column + TILE_ITEMS));
            // SAFETY: as for a sequence.
            self.tasks.iter().try_for_each(|task| unsafe { task.launch.run_tile(&rows, &columns, worker) })
        };
        let stack_bytes = self.tasks.iter().map(|task| task.launch.stack_bytes()).fold(0, usize::max);
        with_own_worker(stack_bytes, |worker| tiles.try_for_each(|tile| run(tile, worker)))
    }

    fn finish(&self, busy_ns: u64) -> Vec<Finding> {
        self.tasks.iter().flat_map(|task| task.finish(busy_ns / self.tasks.len() as u64)).collect()
    }
}
