//! Contexts, and the shared virtual memory that they own.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use crate::allocation::{SharedMemory, Storage, Unset};
use crate::check::Kind;
use crate::device_queue::DeviceQueues;
use crate::graph::{Backlogs, Observer, QueueMode, Witness};
use crate::history::History;
use crate::{Allocation, Config, Destructors, Hazard, Label, Lock, Result, Settings, Sharing, ensure, limits};

/// The scope within which objects may be used together.
pub struct Context {
    /// Unique in the process. It lets an event outlive its context, and still tell it from others.
    pub(crate) id: u64,
    settings: Settings,
    pub(crate) shared: Lock<SharedMemory>,
    /// The pending commands of each queue, even of one that has been dropped.
    pub(crate) backlogs: Backlogs,
    pub device_queues: Lock<DeviceQueues>,
    /// The buffers whose addresses the host may pass to kernels, by those addresses. Only `memory` knows their type.
    pub(crate) addressed: Lock<BTreeMap<usize, Weak<dyn Any + Send + Sync>>>,
    /// Only with checks on.
    pub(crate) history: Option<Arc<History>>,
    pub destructors: Destructors,
}

impl Context {
    /// A context with the environment's settings.
    pub fn new() -> Arc<Self> {
        Self::with_settings(*Settings::get())
    }

    /// A context whose programs are built with `config`, and whose findings stay off standard error.
    pub fn with_config(config: Config) -> Arc<Self> {
        Self::with_settings(Settings { config, quiet: true, ..*Settings::get() })
    }

    /// The threads and the log belong to the process, so those two settings have no effect here.
    pub fn with_settings(settings: Settings) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self {
            id,
            settings,
            shared: Lock::default(),
            backlogs: Backlogs::default(),
            device_queues: Lock::default(),
            addressed: Lock::default(),
            history: History::new(settings.config.checks, settings.quiet),
            destructors: Destructors::default(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.settings.config.checks.any()
    }

    pub(crate) fn runs_commands_late(&self) -> bool {
        self.settings.emulation.hazards.contains(Hazard::Late)
    }

    pub(crate) fn observe_queue(&self, mode: QueueMode) -> Option<Box<dyn Observer>> {
        self.history.as_ref().map(|history| history.observe_queue(mode))
    }

    pub(crate) fn observe_user_event(&self) -> Option<Arc<dyn Witness>> {
        self.history.as_ref().map(History::observe_user_event)
    }

    /// For a new buffer, or shared memory.
    pub(crate) fn check_size(&self, size: usize) -> Result<()> {
        let device = &self.settings.emulation;
        let fits = size > 0 && device.can_allocate(size);
        ensure!(fits, InvalidBufferSize, "size {size} is not between 1 and {}", device.max_allocation());
        Ok(())
    }

    /// Allocates shared virtual memory. An `alignment` of 0 asks for the default.
    pub fn allocate_shared(&self, size: usize, alignment: usize, sharing: Sharing, label: Label) -> Result<*mut u8> {
        self.check_size(size)?;
        ensure!(
            alignment == 0 || alignment.is_power_of_two() && alignment <= limits::BUFFER_ALIGNMENT,
            InvalidValue,
            "alignment {alignment} is not a power of two up to {}",
            limits::BUFFER_ALIGNMENT
        );
        let storage = Storage::new(size)?.garbled_if(self.settings.emulation.hazards.contains(Hazard::Garbage));
        let start = storage.start();
        let unset = self.settings.config.checks.contains(Kind::Uninitialized).then(|| Unset::mark(&storage));
        self.shared.lock().add(storage, sharing, label, unset.unwrap_or_default());
        Ok(start)
    }

    /// Frees the shared allocation that starts at `address`.
    pub fn free_shared(&self, address: usize) -> Result<()> {
        let freed = self.shared.lock().free(address, self.is_checked());
        ensure!(freed.is_some(), InvalidValue, "{address:#x} is not the start of a shared allocation");
        Ok(())
    }

    /// The shared allocation that holds `address`.
    pub fn shared_allocation(&self, address: usize) -> Option<Allocation> {
        self.shared.lock().allocation(address)
    }

    /// The bytes from `address` to the end of the shared allocation that holds it, if one does.
    pub fn shared_bytes_from(&self, address: usize) -> Option<usize> {
        self.shared_allocation(address).map(|allocation| allocation.start + allocation.size - address)
    }

    /// Blocks until all commands enqueued so far, on any queue, have ended.
    pub fn finish(&self) {
        let all = self.history.as_ref().map(History::all);
        self.backlogs.finish();
        all.into_iter().for_each(|all| all.seen());
    }

    /// Checks that an object, described by `what`, which belongs to `owner`, may be used in this context.
    #[inline]
    pub fn check_owns(&self, owner: &Self, what: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, owner), InvalidContext, "{what} belongs to another context");
        Ok(())
    }
}
