//! The queues to which kernels enqueue.

use lanecl_runtime::{Lock, limits};

use super::prelude::*;

pub const FEATURE: &str = "__opencl_c_device_enqueue";

/// A context's default queues. It does not keep them alive, since they keep it alive.
#[derive(Default)]
pub struct Defaults(Lock<Vec<Raw<Queue>>>);

impl Defaults {
    pub fn of(&self, device: &Ref<Device>) -> Option<Ref<Queue>> {
        let all = self.0.lock().clone();
        all.into_iter().filter_map(|queue| queue.get().ok()).find(|queue| queue.device == *device)
    }

    fn set(&self, queue: &Ref<Queue>, inner: &Arc<rt::DeviceQueue>) {
        self.of(&queue.device).into_iter().for_each(|old| self.forget(&old));
        self.0.lock().push(queue.raw());
        queue.context.inner.device_queues.lock().set_default(inner);
    }

    /// For a queue that the host has released for good.
    pub fn forget(&self, queue: &Ref<Queue>) {
        self.0.lock().retain(|other| other.0 != queue.raw().0);
    }
}

/// Makes a device queue of a host queue that has its other properties. Asking for a second default one gives the first.
pub fn create(mut queue: Queue, size: Option<u64>, is_default: bool) -> Result<Ref<Queue>> {
    ensure!(emulation().has_feature(FEATURE), InvalidQueueProperties, "the device has no device-side queues");
    if let Some(existing) = queue.context.default_queues.of(&queue.device).filter(|_| is_default) {
        return Ok(existing);
    }
    let size = size.map_or(limits::DEVICE_QUEUE_BYTES[0], |size| size as u32);
    let inner = queue.context.inner.device_queues.lock().create(queue.device.inner, size)?;
    queue.on_device = Some(inner.clone());
    let queue = Vacancy::new()?.fill(queue);
    if is_default {
        queue.context.default_queues.set(&queue, &inner);
    }
    Ok(queue)
}

pub fn set_default(context: Raw<Context>, device: Raw<Device>, queue: Raw<Queue>) -> Result<()> {
    let context = context.get()?;
    let device = context.device(device)?;
    ensure!(emulation().has_feature(FEATURE), InvalidOperation, "the device has no device-side queues");
    let queue = queue.get()?;
    let Some(inner) = queue.on_device.as_ref().filter(|_| queue.context == context && queue.device == device) else {
        bail!(InvalidCommandQueue, "the queue is not a device queue of this context and device");
    };
    context.default_queues.set(&queue, inner);
    Ok(())
}
