//! Short children, run one after another with no command for each.
//!
//! A recursion ends in many launches that take less time than it takes to make a command. A [`Series`] runs one child,
//! then the children of that one, depth first. When its time is up, those that are left become commands of their own,
//! which other cores can take.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::{Action, Child, Lineage, Spawner};
use crate::execute::{Output, with_worker};
use crate::graph::{SMALL_NS, Sequel, Task};
use crate::launch::{Argument, Kernel, Launch, OwnedGrid, cost_ns, ready_for_kernels};
use crate::threads::now_ns;
use crate::{Command, Result};

/// Long enough that the commands made at its end cost little, and short enough that an idle core hardly waits.
const SERIES_NS: u64 = 200_000;

/// A child with no event, no wait list and no argument but its captures.
pub(super) struct Plain {
    /// Its kernel's.
    pub index: usize,
    pub grid: OwnedGrid,
    pub captures: SmallVec<[u8; 48]>,
    pub lineage: Arc<Lineage>,
}

impl Plain {
    fn items(&self) -> u64 {
        self.grid.get().global.iter().fold(1, |items, &size| items.saturating_mul(size as u64))
    }

    /// `sibling` is any kernel of its program.
    fn cost_ns(&self, sibling: &Kernel) -> u64 {
        cost_ns(self.items(), &sibling.executable.notes[self.index].picos_per_item)
    }

    fn is_known_to_be_short(&self, sibling: &Kernel) -> bool {
        sibling.executable.notes[self.index].picos_per_item.load(Relaxed) > 0 && self.cost_ns(sibling) < SMALL_NS
    }

    /// Whether a second thread would be of no use to it.
    pub fn suits_series(&self, sibling: &Kernel) -> bool {
        self.items() == 1 || self.is_known_to_be_short(sibling)
    }

    fn kernel(&self, sibling: &Kernel) -> Kernel {
        let kernel = sibling.sibling(self.index);
        kernel.set_argument(0, Argument::Bytes(&self.captures)).expect("the captures have their parameter's size");
        kernel
    }

    pub fn into_child(self, sibling: &Kernel) -> Child {
        let kernel = self.kernel(sibling);
        Child { kernel, grid: self.grid, wait_list: Vec::new(), lineage: self.lineage, handle: None }
    }
}

/// The spawner's actions are the stack of children to run.
pub(super) struct Series(Spawner);

/// A launch that serves all children of one block over one range.
struct Reused {
    index: usize,
    grid: OwnedGrid,
    launch: Launch,
    items: u64,
    busy_ns: u64,
}

impl Series {
    pub fn command(sibling: &Kernel, first: Plain) -> Command {
        let (spawner, cost_ns) =
            (Spawner::in_family(sibling, first.lineage.family().clone(), None), first.cost_ns(sibling));
        spawner.record(Action::Plain(first));
        Command::new(Self(spawner), 1, cost_ns)
    }

    fn pop_if(&self, suits: impl FnOnce(&Plain) -> bool) -> Option<Plain> {
        match self.0.records.lock().actions.pop_if(|last| matches!(last, Action::Plain(child) if suits(child))) {
            Some(Action::Plain(child)) => Some(child),
            _ => None,
        }
    }

    fn prepare(&self, child: &Plain) -> Result<Reused> {
        let launch = child.kernel(&self.0.kernel).plain_launch(&self.0.family.queue, child.grid.get())?;
        Ok(Reused { index: child.index, grid: child.grid, launch, items: 0, busy_ns: 0 })
    }

    fn run_child(&self, launch: &mut Launch, child: Plain) -> Result<()> {
        launch.set_first_argument(&child.captures);
        self.0.records.lock().lineage = Some(child.lineage);
        ready_for_kernels(launch.stack_bytes(), || {
            // SAFETY: the host has vouched for its launch, of which this is a part, and the family holds its memory.
            with_worker(Output::default().printer(0), Some(&self.0), |worker| unsafe {
                launch.run(0..launch.units(), worker)
            })
        })
    }
}

impl Task for Series {
    fn run(&self, _: Range<u64>) -> Result<()> {
        let (kernel, started, mut known) = (&self.0.kernel, now_ns(), Vec::<Reused>::new());
        let (mut next, mut now) = (self.pop_if(|_| true), started);
        while let Some(child) = next {
            let at =
                known.iter().position(|it| it.index == child.index && it.grid == child.grid).unwrap_or(known.len());
            if at == known.len() {
                known.push(self.prepare(&child)?);
                // That may have taken compiling.
                now = now_ns();
            }
            let (reused, before) = (&mut known[at], now);
            reused.items += child.items();
            self.run_child(&mut reused.launch, child)?;
            now = now_ns();
            reused.busy_ns += now - before;
            next = self.pop_if(|child| now - started < SERIES_NS && child.is_known_to_be_short(kernel));
        }
        for Reused { index, launch, items, busy_ns, .. } in known {
            kernel.executable.notes[index].picos_per_item.store((busy_ns * 1000 / items).max(1), Relaxed);
            launch.account(busy_ns);
        }
        Ok(())
    }

    fn sequel(&self) -> Result<Sequel> {
        self.0.start_children()
    }
}
