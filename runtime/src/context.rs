//! Contexts, and the shared virtual memory that they own.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::memory::Storage;
use crate::schedule::Backlogs;
use crate::{Destructors, Device, Lock, Result, ensure, limits};

/// What the host wants to be told again about a shared allocation. It means nothing to the runtime.
pub type Label = Option<Arc<dyn Any + Send + Sync>>;

/// A block of shared virtual memory.
pub struct Allocation {
    pub start: usize,
    pub size: usize,
    pub label: Label,
}

/// The scope within which objects may be used together.
pub struct Context {
    /// Unique in the process. It lets an event outlive its context, and still tell it from others.
    pub(crate) id: u64,
    /// Shared allocations by address. Any host pointer works in a kernel, so this only owns and bounds them.
    shared: Lock<BTreeMap<usize, (Storage, Label)>>,
    /// The pending commands of each queue, even of one that has been dropped.
    pub(crate) backlogs: Backlogs,
    pub destructors: Destructors,
}

impl Context {
    pub fn new() -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self {
            id,
            shared: Lock::default(),
            backlogs: Backlogs::default(),
            destructors: Destructors::default(),
        })
    }

    /// Allocates shared virtual memory. An `alignment` of 0 asks for the default.
    pub fn allocate_shared(&self, size: usize, alignment: usize, label: Label) -> Result<*mut u8> {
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
        self.shared.lock().insert(start as usize, (storage, label));
        Ok(start)
    }

    /// Frees the shared allocation that starts at `address`.
    pub fn free_shared(&self, address: usize) -> Result<()> {
        let storage = self.shared.lock().remove(&address);
        ensure!(storage.is_some(), InvalidValue, "{address:#x} is not the start of a shared allocation");
        Ok(())
    }

    /// The shared allocation that holds `address`.
    pub fn shared_allocation(&self, address: usize) -> Option<Allocation> {
        let shared = self.shared.lock();
        let (&start, (storage, label)) = shared.range(..=address).next_back()?;
        (address - start < storage.len()).then(|| Allocation { start, size: storage.len(), label: label.clone() })
    }

    /// The bytes from `address` to the end of the shared allocation that holds it, if one does.
    pub fn shared_bytes_from(&self, address: usize) -> Option<usize> {
        self.shared_allocation(address).map(|allocation| allocation.start + allocation.size - address)
    }

    /// Blocks until all commands enqueued so far, on any queue, have ended.
    pub fn finish(&self) {
        self.backlogs.finish();
    }

    /// Checks that an object, described by `what`, which belongs to `owner`, may be used in this context.
    #[inline]
    pub fn check_owns(&self, owner: &Self, what: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, owner), InvalidContext, "{what} belongs to another context");
        Ok(())
    }
}
