//! Contexts, and the shared virtual memory that they own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::memory::Storage;
use crate::{Destructors, Device, Lock, Result, ensure, limits};

/// The scope within which objects may be used together.
pub struct Context {
    /// Unique in the process. It lets an event outlive its context, and still tell it from others.
    pub(crate) id: u64,
    /// Shared allocations by address. Any host pointer works in a kernel, so this only owns and bounds them.
    shared: Lock<BTreeMap<usize, Storage>>,
    pub destructors: Destructors,
}

impl Context {
    pub fn new() -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { id, shared: Lock::default(), destructors: Destructors::default() })
    }

    /// Allocates shared virtual memory. An `alignment` of 0 asks for the default.
    pub fn allocate_shared(&self, size: usize, alignment: usize) -> Result<*mut u8> {
        ensure!(
            size > 0 && Device::can_allocate(size),
            InvalidBufferSize,
            "size {size} is not between 1 and {}",
            Device::max_allocation()
        );
        ensure!(
            alignment == 0 || alignment.is_power_of_two() && alignment <= limits::BUFFER_ALIGNMENT,
            InvalidValue,
            "alignment {alignment} is not a power of two up to {}",
            limits::BUFFER_ALIGNMENT
        );
        let storage = Storage::new(size)?;
        let start = storage.start();
        self.shared.lock().insert(start as usize, storage);
        Ok(start)
    }

    /// Frees the shared allocation that starts at `address`.
    pub fn free_shared(&self, address: usize) -> Result<()> {
        let storage = self.shared.lock().remove(&address);
        ensure!(storage.is_some(), InvalidValue, "{address:#x} is not the start of a shared allocation");
        Ok(())
    }

    /// The bytes from `address` to the end of the shared allocation that holds it, if one does.
    pub fn shared_bytes_from(&self, address: usize) -> Option<usize> {
        let shared = self.shared.lock();
        let (start, storage) = shared.range(..=address).next_back()?;
        (start + storage.len()).checked_sub(address).filter(|&left| left > 0)
    }

    /// Checks that an object, described by `what`, which belongs to `owner`, may be used in this context.
    #[inline]
    pub fn check_owns(&self, owner: &Self, what: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, owner), InvalidContext, "{what} belongs to another context");
        Ok(())
    }
}
