//! What keeps commands and the host from racing for memory.

use std::sync::Arc;

use lanecl_runtime::{self as rt, Lock, ensure};

/// The order of the commands that use some memory, or some queue. Each waits for the one before.
///
/// Only [`Device`](crate::Device) changes it, with its lock held.
#[derive(Default)]
pub(crate) struct Turn(Lock<State>);

#[derive(Default)]
struct State {
    last: Option<Arc<rt::Event>>,
    /// The host's mappings, which count as a `RefCell`'s borrows do.
    readers: usize,
    has_writer: bool,
}

impl Turn {
    /// A failure that is over must not spoil the memory for ever, so an event that has ended does not count.
    pub(crate) fn pending(&self) -> Option<Arc<rt::Event>> {
        self.0.lock().last.clone().filter(|last| !last.status().has_ended())
    }

    pub(crate) fn take(&self, event: &Arc<rt::Event>) {
        self.0.lock().last = Some(event.clone());
    }

    /// Waiting for the mapping to end could be waiting for this very thread, so it is an error.
    pub(crate) fn check_unmapped(&self) -> rt::Result<()> {
        let state = self.0.lock();
        ensure!(
            state.readers == 0 && !state.has_writer,
            InvalidOperation,
            "a buffer is mapped: drop the mapping first"
        );
        Ok(())
    }

    pub(crate) fn map(&self, writes: bool) -> rt::Result<()> {
        let mut state = self.0.lock();
        let is_free = !state.has_writer && (!writes || state.readers == 0);
        ensure!(is_free, InvalidOperation, "the buffer is already mapped, and one of the mappings is for writing");
        (state.readers, state.has_writer) = (state.readers + usize::from(!writes), writes);
        Ok(())
    }

    pub(crate) fn unmap(&self) {
        let mut state = self.0.lock();
        (state.readers, state.has_writer) = (state.readers.saturating_sub(1), false);
    }
}
