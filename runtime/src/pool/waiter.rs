//! A host thread that runs jobs while it waits.

use super::Pool;
use super::slots::Slot;

/// It takes a slot only once it asks for a core, so a wait for a small job writes nothing that other threads use.
pub(crate) struct Waiter {
    pool: &'static Pool,
    slot: Option<Slot>,
}

impl Waiter {
    pub(crate) fn new() -> Self {
        Self { pool: Pool::get(), slot: None }
    }

    /// Says whether this thread can run without pushing a busy one off its core.
    pub(crate) fn claim_core(&mut self) -> bool {
        // Without a watcher, nothing would hand the slot to a worker afterwards, so none is taken.
        if self.slot.is_some() || !self.can_leave_work() {
            return true;
        }
        let core = self.pool.current_core();
        self.slot = self.pool.slots.take_for_host(core);
        self.slot.is_some() || self.pool.spinners.any(core)
    }

    /// Whether there is a watcher, so that another thread will run what this one leaves.
    pub(crate) fn can_leave_work(&self) -> bool {
        self.pool.watcher.exists()
    }

    /// Gives this thread's core to the workers, and calls `sleep`.
    pub(crate) fn sleep(&mut self, sleep: impl FnOnce()) {
        self.release_slot();
        self.pool.slots.while_host_sleeps(|| {
            self.pool.flush();
            sleep();
        });
    }

    fn release_slot(&mut self) {
        if let Some(slot) = self.slot.take() {
            self.pool.slots.release(slot);
        }
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.release_slot();
    }
}
