//! Worker slots: a thread holds one while it runs jobs, so that such threads do not outnumber the cores.
//!
//! A host thread that has just enqueued is about to wait, or has work of its own, so one slot is reserved for it. If it
//! does neither, the watcher gives that slot to a worker.
//!
//! A thread in a callback or a native kernel may be blocked while it holds a slot. When jobs wait meanwhile, the
//! watcher allows a spare slot for each such thread.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crossbeam_utils::CachePadded;

use super::{CoreSet, PerCore, per_core};
use crate::threads::{AtomicBool, AtomicU32};

#[derive(Clone, Copy)]
pub(super) enum Slot {
    Ordinary(u32),
    Reserved,
    Spare,
}

pub(super) struct Slots {
    free: CoreSet,
    reserved_is_taken: CachePadded<AtomicBool>,
    sleeping_hosts: CachePadded<AtomicU32>,
    spares_allowed: AtomicU32,
    spares_taken: AtomicU32,
    /// The threads in a callback or a native kernel, by the core on which they entered it.
    in_host_code: PerCore<AtomicU32>,
}

impl Slots {
    pub(super) fn new(cores: u32) -> Self {
        Self {
            free: CoreSet::new(cores, cores - 1),
            reserved_is_taken: CachePadded::default(),
            sleeping_hosts: CachePadded::default(),
            spares_allowed: AtomicU32::new(0),
            spares_taken: AtomicU32::new(0),
            in_host_code: per_core(cores),
        }
    }

    /// Whether [`Slots::take_for_worker`] would succeed now.
    pub(super) fn has_one_for_worker(&self, core: u32, use_reserved: bool) -> bool {
        self.free.nearest(core).is_some()
            || use_reserved && !self.reserved_is_taken.load(SeqCst)
            || self.spares_allowed() > self.spares_taken.load(SeqCst)
    }

    pub(super) fn take_for_worker(&self, core: u32, use_reserved: bool) -> Option<Slot> {
        self.take_ordinary(core).or_else(|| use_reserved.then(|| self.take_reserved())?).or_else(|| self.take_spare())
    }

    pub(super) fn take_for_host(&self, core: u32) -> Option<Slot> {
        self.take_reserved().or_else(|| self.take_ordinary(core))
    }

    fn take_ordinary(&self, core: u32) -> Option<Slot> {
        self.free.take_nearest(core).map(Slot::Ordinary)
    }

    fn take_reserved(&self) -> Option<Slot> {
        (!self.reserved_is_taken.load(SeqCst) && !self.reserved_is_taken.swap(true, SeqCst)).then_some(Slot::Reserved)
    }

    fn take_spare(&self) -> Option<Slot> {
        let allowed = self.spares_allowed();
        let one_more = |taken: u32| (taken < allowed).then_some(taken + 1);
        self.spares_taken.fetch_update(SeqCst, SeqCst, one_more).ok().map(|_| Slot::Spare)
    }

    pub(super) fn release(&self, slot: Slot) {
        match slot {
            Slot::Ordinary(index) => self.free.insert(index),
            Slot::Reserved => self.reserved_is_taken.store(false, SeqCst),
            Slot::Spare => _ = self.spares_taken.fetch_sub(1, SeqCst),
        }
    }

    /// Whether it is a spare one, for a thread that has since left the host's code.
    pub(super) fn is_surplus(&self, slot: Slot) -> bool {
        matches!(slot, Slot::Spare) && self.spares_taken.load(SeqCst) > self.spares_allowed()
    }

    /// The allowance shrinks as threads leave the host's code, and only the watcher raises it.
    pub(super) fn spares_allowed(&self) -> u32 {
        if self.spares_allowed.load(Relaxed) == 0 {
            return 0;
        }
        let limit = self.threads_in_host_code();
        self.spares_allowed.fetch_min(limit, Relaxed).min(limit)
    }

    pub(super) fn allow_spares(&self, count: u32) {
        self.spares_allowed.store(count, Relaxed);
    }

    pub(super) fn threads_in_host_code(&self) -> u32 {
        self.in_host_code.iter().map(|count| count.load(Relaxed)).sum()
    }

    pub(super) fn enter_host_code(&'static self, core: u32) -> InHostCode {
        let count = &self.in_host_code[core as usize];
        count.fetch_add(1, Relaxed);
        InHostCode(count)
    }

    /// Counts this host thread as asleep during `sleep`.
    pub(super) fn while_host_sleeps(&self, sleep: impl FnOnce()) {
        self.sleeping_hosts.fetch_add(1, SeqCst);
        sleep();
        self.sleeping_hosts.fetch_sub(1, SeqCst);
    }

    pub(super) fn has_sleeping_hosts(&self) -> bool {
        self.sleeping_hosts.load(SeqCst) > 0
    }
}

/// A thread's stay in a callback or a native kernel.
pub(crate) struct InHostCode(&'static AtomicU32);

impl Drop for InHostCode {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
