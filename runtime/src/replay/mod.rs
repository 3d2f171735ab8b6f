//! Command buffers: commands that are recorded once, and enqueued many times.

mod plan;
mod tasks;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use plan::Plan;

use crate::graph::Ordering;
use crate::{Command, Event, Grid, Kernel, Lock, Memory, OwnedGrid, Queue, Result, ensure};

/// A kernel with the arguments that it had when it was recorded, and a range.
#[derive(Clone)]
pub struct RecordedLaunch {
    kernel: Kernel,
    grid: OwnedGrid,
    _objects: Vec<(String, Arc<Memory>)>,
}

impl RecordedLaunch {
    /// Makes the checks that enqueuing would. Arguments that are not set may be set before a replay.
    ///
    /// # Safety
    /// As for [`Kernel::launch`], for each replay.
    pub unsafe fn new(kernel: Kernel, queue: &Queue, grid: Grid) -> Result<Self> {
        kernel.check_launch(queue, grid)?;
        Ok(Self { grid: OwnedGrid::new(grid)?, _objects: kernel.objects(), kernel })
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub fn grid(&self) -> OwnedGrid {
        self.grid
    }
}

#[derive(Clone)]
pub enum Recorded {
    /// A transfer or a barrier.
    Command(Command),
    Launch(RecordedLaunch),
}

#[derive(Clone)]
struct Node {
    work: Recorded,
    /// An index into the queues of a replay.
    queue: usize,
    /// The earlier nodes that it waits for, whether it names them or its queue orders them.
    after: Vec<usize>,
}

/// How one queue has ordered the nodes so far, as a backlog does with events.
#[derive(Clone, Default)]
struct Order {
    fence: Option<usize>,
    unfenced: Vec<usize>,
}

#[derive(Default)]
pub struct CommandBuffer(Lock<State>);

#[derive(Default)]
struct State {
    nodes: Vec<Node>,
    orders: Vec<Order>,
    plan: Option<Arc<Plan>>,
    replays: u64,
}

impl CommandBuffer {
    /// Adds a command for the queue at `index`, and gives its number. `after` holds numbers too.
    pub fn record(&self, work: Recorded, index: usize, queue: &Queue, after: &[u32]) -> Result<u32> {
        let State { nodes, orders, plan, .. } = &mut *self.0.lock();
        let (number, mut after) = (nodes.len(), Vec::from_iter(after.iter().map(|&point| point as usize)));
        let unknown = after.iter().find(|&&point| point >= number);
        ensure!(unknown.is_none(), InvalidSyncPointWaitList, "no command has the sync-point {}", unknown.unwrap_or(&0));
        ensure!(nodes.try_reserve(1).is_ok(), OutOfHostMemory, "the system has no memory left for another command");
        orders.resize(orders.len().max(index + 1), Order::default());
        let Order { fence, unfenced } = &mut orders[index];
        let is_barrier = matches!(&work, Recorded::Command(command) if command.ordering == Ordering::Barrier);
        if is_barrier && after.is_empty() {
            after.append(unfenced);
        }
        after.extend(*fence);
        match is_barrier || !queue.mode().out_of_order {
            true => *fence = Some(number),
            false => unfenced.push(number),
        }
        nodes.push(Node {
            work: if is_barrier { Recorded::Command(Command::nothing()) } else { work },
            queue: index,
            after,
        });
        *plan = None;
        Ok(number as u32)
    }

    pub fn launch(&self, number: u32) -> Option<RecordedLaunch> {
        match &self.0.lock().nodes.get(number as usize)?.work {
            Recorded::Launch(launch) => Some(launch.clone()),
            Recorded::Command(_) => None,
        }
    }

    /// Replays that are already enqueued keep the old launches.
    pub fn replace_launches(&self, launches: Vec<(u32, RecordedLaunch)>) {
        // Declared first, so that their objects' destructor callbacks run with no lock held.
        let (_old_plan, _old_work): (_, Vec<_>);
        let mut state = self.0.lock();
        let replace = |(number, launch): (u32, _)| {
            std::mem::replace(&mut state.nodes[number as usize].work, Recorded::Launch(launch))
        };
        _old_work = launches.into_iter().map(replace).collect();
        _old_plan = state.plan.take();
    }

    /// Whether all arguments of all its launches are set.
    pub fn is_complete(&self) -> bool {
        let is_complete = |node: &Node| !matches!(&node.work, Recorded::Launch(launch) if !launch.kernel.is_complete());
        let state = self.0.lock();
        state.plan.is_some() || state.nodes.iter().all(is_complete)
    }

    /// A copy for `count` queues. A command goes to the queue at its index, modulo that.
    pub fn remapped(&self, count: usize) -> Self {
        let state = self.0.lock();
        let nodes = state.nodes.iter().map(|node| Node { queue: node.queue % count, ..node.clone() }).collect();
        let mut orders = vec![Order::default(); count];
        for (index, Order { fence, unfenced }) in state.orders.iter().enumerate() {
            let order = &mut orders[index % count];
            order.unfenced.extend(unfenced.iter().chain(&order.fence));
            order.fence = *fence;
        }
        Self(Lock::new(State { nodes, orders, ..State::default() }))
    }

    /// Enqueues all the commands. On each queue they count as one. The last of the events ends when they all have, and
    /// any others hold what the checks found.
    pub fn enqueue(&self, queues: &[&Queue], wait_list: &[Arc<Event>]) -> Result<Vec<Arc<Event>>> {
        let (first, others) = queues.split_first().expect("a command buffer has a queue");
        first.check_wait_list(wait_list)?;
        let mut state = self.0.lock();
        let is_checked = |node: &Node| matches!(&node.work, Recorded::Launch(launch) if launch.kernel.is_checked());
        let shows_each = first.is_watched() || (state.plan.is_none() && state.nodes.iter().any(is_checked));
        let commands = match shows_each {
            true => state.nodes.iter().map(|node| Ok((node.command(queues)?, node.clone()))).collect::<Result<_>>()?,
            false => Vec::new(),
        };
        let whole = if shows_each { Command::nothing() } else { state.planned(queues)? };
        drop(state);

        let mut wait_list = wait_list.to_vec();
        for queue in others {
            wait_list.push(queue.enqueue(Command::nothing(), &[])?);
        }
        let mut events = enqueue_each(commands, queues, &wait_list)?;
        let last = first.enqueue(whole, if events.is_empty() { &wait_list } else { &events })?;
        others.iter().try_for_each(|queue| queue.enqueue(Command::nothing(), std::slice::from_ref(&last)).map(drop))?;
        events.push(last);
        Ok(events)
    }
}

impl State {
    /// Kernels get faster code and better estimates as they run, so a plan is renewed each time that the count of
    /// replays has doubled.
    fn planned(&mut self, queues: &[&Queue]) -> Result<Command> {
        self.replays += 1;
        let kept = self.plan.take().filter(|_| !self.replays.is_power_of_two());
        let plan = kept.map_or_else(|| Plan::new(&self.nodes, queues).map(Arc::new), Ok)?;
        self.plan = plan.is_reusable.then(|| plan.clone());
        Ok(plan.command())
    }
}

impl Node {
    fn command(&self, queues: &[&Queue]) -> Result<Command> {
        match &self.work {
            Recorded::Command(command) => Ok(command.clone()),
            // SAFETY: the promise made to `RecordedLaunch::new`.
            Recorded::Launch(launch) => unsafe { launch.kernel.launch(queues[self.queue], launch.grid.get()) },
        }
    }
}

/// With only the order that was recorded, so that the checks find a missing sync-point.
fn enqueue_each(
    commands: Vec<(Command, Node)>,
    queues: &[&Queue],
    wait_list: &[Arc<Event>],
) -> Result<Vec<Arc<Event>>> {
    let mut events: Vec<Arc<Event>> = Vec::new();
    if commands.is_empty() {
        return Ok(events);
    }
    let start = queues[0].enqueue(Command::nothing(), wait_list)?;
    for (command, node) in commands {
        let after = Vec::from_iter(node.after.iter().map(|&earlier| &events[earlier]).chain([&start]).cloned());
        events.push(queues[node.queue].enqueue(command, &after)?);
    }
    Ok(events)
}
