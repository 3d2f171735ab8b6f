//! How a command buffer is replayed: as stages, one after another, in the order of recording.
//!
//! That order honours every sync-point. A stage is one command, a run of small ones that one thread takes in turn, or a
//! run of large launches that are fused.

use std::ops::Range;
use std::sync::Arc;

use super::tasks::{Fused, Sequence, Step};
use super::{Node, Recorded, RecordedLaunch};
use crate::graph::{SMALL_NS, Sequel, Task};
use crate::launch::{Readied, Touches};
use crate::{Command, Event, Queue, QueueMode, Result};

/// Each launch of a run is compared with each other.
const LONGEST_FUSION: usize = 64;

pub(super) struct Plan {
    /// Each with the index of its queue.
    pub(super) stages: Vec<(Command, usize)>,
    /// For the devices of the replay's queues.
    queues: Vec<Queue>,
    /// Whether no stage keeps anything from its execution.
    pub(super) is_reusable: bool,
    /// How many launches are fused with the one before.
    #[cfg_attr(not(test), expect(dead_code))]
    pub(super) fused: usize,
}

struct Planner<'a> {
    queues: &'a [&'a Queue],
    stages: Vec<(Command, usize)>,
    /// The small commands since the last stage.
    steps: Vec<Step>,
    is_reusable: bool,
    fused: usize,
}

impl Plan {
    pub(super) fn new(nodes: &[Node], queues: &[&Queue]) -> Result<Self> {
        let mut planner = Planner { queues, stages: Vec::new(), steps: Vec::new(), is_reusable: true, fused: 0 };
        let has_work = |node: &&Node| !matches!(&node.work, Recorded::Command(command) if !command.has_task());
        let nodes = Vec::from_iter(nodes.iter().filter(has_work));
        let touches = nodes.iter().map(|node| planner.touches(node)).collect::<Result<Vec<_>>>()?;
        let mut first = 0;
        while first < nodes.len() {
            let end = fusible_run(&nodes, &touches, first).end;
            planner.add(&nodes[first..end], touches[first].as_ref())?;
            first = end;
        }
        planner.end_sequence();
        let own = |queue: &&Queue| Queue::unobserved(queue.context().clone(), queue.device(), QueueMode::default());
        let Planner { stages, is_reusable, fused, .. } = planner;
        Ok(Self { stages, queues: queues.iter().map(own).collect(), is_reusable, fused })
    }

    /// For the first queue.
    pub(super) fn command(self: Arc<Self>) -> Command {
        match &self.stages[..] {
            [] => Command::nothing(),
            [(only, 0)] => only.clone(),
            _ => Command::new(Stages(self), 1, 0).bounded(),
        }
    }
}

/// The longest run from `first` on in which each launch can be fused with all before it. It has at least one node.
fn fusible_run(nodes: &[&Node], touches: &[Option<Touches>], first: usize) -> Range<usize> {
    let joins = |&next: &usize| {
        let agrees = |earlier: &Option<Touches>| {
            earlier.as_ref().zip(touches[next].as_ref()).is_some_and(|(a, b)| a.can_fuse_with(b))
        };
        nodes[next].queue == nodes[first].queue && touches[first..next].iter().all(agrees)
    };
    first..first + 1 + (first + 1..nodes.len().min(first + LONGEST_FUSION)).take_while(joins).count()
}

impl Planner<'_> {
    fn touches(&self, node: &Node) -> Result<Option<Touches>> {
        let Recorded::Launch(RecordedLaunch { kernel, grid, .. }) = &node.work else { return Ok(None) };
        kernel.touches(self.queues[node.queue], grid.get())
    }

    fn ready(&self, node: &Node, is_tiled: bool) -> Result<Readied> {
        match &node.work {
            Recorded::Command(command) => Ok(Readied::Once(command.clone())),
            // SAFETY: the promise made to `RecordedLaunch::new`.
            Recorded::Launch(it) => unsafe { it.kernel.ready(self.queues[node.queue], it.grid.get(), None, is_tiled) },
        }
    }

    /// Adds one node, or a run that may be fused.
    fn add(&mut self, run: &[&Node], touches: Option<&Touches>) -> Result<()> {
        if let (Some(touches), [_, _, ..]) = (touches, run) {
            let tiled = |node: &&Node| match self.ready(node, true)? {
                Readied::Stateless(task) if task.launch.has_rows() => Ok(Some(task)),
                _ => Ok(None),
            };
            if let Some(tasks) = run.iter().map(tiled).collect::<Result<Option<Vec<_>>>>()? {
                self.add_stage(Fused::command(tasks, touches.range.global), run[0].queue);
                self.fused += run.len() - 1;
                return Ok(());
            }
        }
        run.iter().try_for_each(|node| self.add_node(node))
    }

    fn add_node(&mut self, node: &Node) -> Result<()> {
        match (self.ready(node, false)?, &node.work) {
            (Readied::Stateless(task), _) if task.is_small() => self.steps.push(Step::Launch(Box::new(task))),
            (Readied::Stateless(task), _) => self.add_stage(task.into_command(), node.queue),
            (Readied::Once(command), _) if !command.has_task() => {}
            (Readied::Once(command), Recorded::Command(_)) if command.cost_ns < SMALL_NS => {
                self.steps.push(Step::Transfer(command))
            }
            (Readied::Once(command), work) => {
                self.is_reusable &= matches!(work, Recorded::Command(_));
                self.add_stage(command, node.queue);
            }
        }
        Ok(())
    }

    fn add_stage(&mut self, command: Command, queue: usize) {
        self.end_sequence();
        self.stages.push((command, queue));
    }

    fn end_sequence(&mut self) {
        if !self.steps.is_empty() {
            self.stages.push((Sequence::command(std::mem::take(&mut self.steps)), 0));
        }
    }
}

/// Does nothing itself, and ends after the stages.
struct Stages(Arc<Plan>);

impl Task for Stages {
    fn run(&self, _: Range<u64>) -> Result<()> {
        Ok(())
    }

    fn sequel(&self) -> Result<Sequel> {
        let mut events: Vec<Arc<Event>> = Vec::new();
        for (command, queue) in &self.0.stages {
            let event = self.0.queues[*queue].detached(command.clone(), false);
            event.submit_after(&events);
            events = vec![event];
        }
        Ok(Sequel { events, is_own_work: true })
    }
}
