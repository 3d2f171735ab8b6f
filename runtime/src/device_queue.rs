//! Device queues. One only bounds how much its kernels may enqueue: their commands go straight into the command graph.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use crate::{Device, Result, ensure, limits};

pub struct DeviceQueue {
    /// What a kernel knows it by. Unique in the process, and never 0.
    pub(crate) id: u64,
    pub(crate) device: Device,
    pub size: u32,
    used: AtomicU64,
}

impl DeviceQueue {
    /// Says whether there was room.
    pub(crate) fn reserve(&self, bytes: u64) -> bool {
        let fits = |used: u64| Some(used + bytes).filter(|&total| total <= self.size.into());
        self.used.fetch_update(Relaxed, Relaxed, fits).is_ok()
    }

    pub(crate) fn release(&self, bytes: u64) {
        self.used.fetch_sub(bytes, Relaxed);
    }
}

/// One context's.
#[derive(Default)]
pub struct DeviceQueues {
    all: Vec<Weak<DeviceQueue>>,
    /// At most one for each device.
    defaults: Vec<Weak<DeviceQueue>>,
}

impl DeviceQueues {
    pub fn create(&mut self, device: Device, size: u32) -> Result<Arc<DeviceQueue>> {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let most = limits::DEVICE_QUEUE_BYTES[1];
        ensure!((1..=most).contains(&size), InvalidValue, "a device queue has 1 to {most} bytes, not {size}");
        self.all.retain(|queue| queue.strong_count() > 0);
        let count = self.all.len();
        ensure!(
            count < limits::DEVICE_QUEUES as usize,
            OutOfResources,
            "the context already has {count} device queues"
        );
        let queue = Arc::new(DeviceQueue { id: COUNT.fetch_add(1, Relaxed), device, size, used: 0.into() });
        self.all.push(Arc::downgrade(&queue));
        Ok(queue)
    }

    pub fn set_default(&mut self, queue: &Arc<DeviceQueue>) {
        self.defaults.retain(|other| other.upgrade().is_some_and(|other| other.device != queue.device));
        self.defaults.push(Arc::downgrade(queue));
    }

    pub(crate) fn default_of(&self, device: Device) -> Option<Arc<DeviceQueue>> {
        self.defaults.iter().filter_map(Weak::upgrade).find(|queue| queue.device == device)
    }

    pub(crate) fn all(&self) -> Vec<Arc<DeviceQueue>> {
        self.all.iter().filter_map(Weak::upgrade).collect()
    }
}
