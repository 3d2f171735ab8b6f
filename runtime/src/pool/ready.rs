//! The ready queues: one for each core, from which any thread may steal.
//!
//! They are crossbeam's `Injector`s and not its `Worker` deques, which have one owner. Here any thread that happens to
//! be on a core pushes to its queue, the host's threads among them.
//!
//! Thieves leave a queue alone while it has only deferred tickets, since the host thread that pushed those is about to
//! run them. A flush exposes such queues.

use std::sync::atomic::Ordering::Relaxed;

use super::{CoreSet, PerCore, Ticket, per_core};
use crate::threads::{AtomicU64, AtomicUsize, Injector, Steal, now_ns};

/// A queue may hold this many tickets before it is first swept for stale ones.
const SWEEP_FROM: usize = 4;

pub(super) struct ReadyQueues {
    queues: PerCore<ReadyQueue>,
    /// The cores whose queue may have tickets for thieves. One leaves the set when a thief finds its queue empty.
    exposed: CoreSet,
    /// The cores whose queue has got deferred tickets since the last flush.
    deferred: CoreSet,
}

#[derive(Default)]
struct ReadyQueue {
    tickets: Injector<Ticket>,
    /// When a ticket last came to an empty queue. None has waited for longer.
    since_ns: AtomicU64,
    /// How many tickets the last sweep left.
    survivors: AtomicUsize,
}

impl ReadyQueues {
    pub(super) fn new(cores: u32) -> Self {
        Self { queues: per_core(cores), exposed: CoreSet::new(cores, 0), deferred: CoreSet::new(cores, 0) }
    }

    pub(super) fn push(&self, core: u32, ticket: Ticket) {
        self.queues[core as usize].push(ticket);
        self.exposed.insert(core);
    }

    pub(super) fn push_deferred(&self, core: u32, ticket: Ticket) {
        self.queues[core as usize].push(ticket);
        self.deferred.insert(core);
    }

    pub(super) fn expose_deferred(&self, core: u32) {
        while let Some(deferred) = self.deferred.take_nearest(core) {
            self.exposed.insert(deferred);
        }
    }

    /// For a worker that has finished a job. It takes even deferred tickets from its own core's queue, since it has
    /// most likely pushed those itself, from a callback.
    pub(super) fn pop_own_or_steal(&self, core: u32) -> Option<Ticket> {
        let mut own = std::iter::from_fn(|| self.queues[core as usize].tickets.steal().success());
        own.find(|ticket| ticket.job.is_open()).or_else(|| self.pop(core))
    }

    /// The oldest ticket of the nearest exposed queue that has one.
    pub(super) fn pop(&self, core: u32) -> Option<Ticket> {
        loop {
            let victim = self.exposed.nearest(core)?;
            let tickets = &self.queues[victim as usize].tickets;
            match tickets.steal() {
                Steal::Success(ticket) if ticket.job.is_open() => return Some(ticket),
                Steal::Success(_) | Steal::Retry => {}
                Steal::Empty => {
                    self.exposed.remove(victim);
                    // A push just before that may have found the core still in the set.
                    if !tickets.is_empty() {
                        self.exposed.insert(victim);
                    }
                }
            }
        }
    }

    pub(super) fn may_have_tickets(&self, core: u32) -> bool {
        self.exposed.nearest(core).is_some()
    }

    /// Since when a ticket may have been waiting, if there is any. This looks at every queue, so it is for the watcher.
    pub(super) fn waiting_since_ns(&self) -> Option<u64> {
        self.queues.iter().filter(|queue| !queue.tickets.is_empty()).map(|queue| queue.since_ns.load(Relaxed)).min()
    }

    /// When a queue last came into use.
    pub(super) fn last_use_ns(&self) -> u64 {
        self.queues.iter().map(|queue| queue.since_ns.load(Relaxed)).max().unwrap_or(0)
    }
}

impl ReadyQueue {
    fn push(&self, ticket: Ticket) {
        let mut len = self.tickets.len();
        // Sweeping only when the length has doubled keeps the cost for each ticket constant.
        if len >= SWEEP_FROM.max(2 * self.survivors.load(Relaxed)) {
            len = self.sweep(len);
            self.survivors.store(len, Relaxed);
        }
        if len == 0 {
            self.since_ns.store(now_ns(), Relaxed);
            self.survivors.store(0, Relaxed);
        }
        self.tickets.push(ticket);
    }

    /// Drops the tickets of jobs that waiting threads have run, which would pile up while no worker comes. The others
    /// keep their order, and are counted.
    fn sweep(&self, len: usize) -> usize {
        let open = (0..len).filter_map(|_| self.tickets.steal().success()).filter(|ticket| ticket.job.is_open());
        open.fold(0, |count, ticket| {
            self.tickets.push(ticket);
            count + 1
        })
    }
}
