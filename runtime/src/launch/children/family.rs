//! What a launch of the host's shares with all its descendants.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Once};

use lanecl_ir::abi::enqueue as code;

use super::Answer;
use super::events::Events;
use crate::check::{printable, warn};
use crate::launch::Kernel;
use crate::{DeviceQueue, Memory, Queue, QueueMode};

/// The room that a command takes in its queue, beside its captures.
const COMMAND_BYTES: u64 = 96;
/// A queue that is full at this depth stays full for the family. Otherwise a recursion that branches without end would
/// go on for ever, on the room that its failed branches give back.
const RUNAWAY_DEPTH: u32 = 64;

pub(super) struct Family {
    /// For the device, on which the descendants run too.
    pub queue: Queue,
    queues: Vec<Arc<DeviceQueue>>,
    /// 0 if there is none.
    pub default_queue: u64,
    pub events: Events,
    /// The arguments of the first launch, which any descendant may reach.
    objects: Vec<(String, Arc<Memory>)>,
    has_run_away: AtomicBool,
    warned: Once,
}

impl Family {
    pub fn new(kernel: &Kernel, queue: &Queue) -> Self {
        let (context, device, objects) = (queue.context(), queue.device(), kernel.objects());
        let known = context.device_queues.lock();
        Self {
            queue: Queue::unobserved(context.clone(), device, QueueMode::default()),
            queues: known.all(),
            default_queue: known.default_of(device).map_or(0, |queue| queue.id),
            events: Events::default(),
            objects,
            has_run_away: AtomicBool::new(false),
            warned: Once::new(),
        }
    }

    pub fn device_queue(&self, id: u64) -> Answer<&Arc<DeviceQueue>> {
        self.queues.iter().find(|queue| queue.id == id).ok_or(code::INVALID_QUEUE)
    }

    /// Many kernels ignore what `enqueue_kernel` returns, and their work would be lost in silence.
    pub fn warn_once(&self, kernel: &str, failure: i64) {
        let reason = match failure {
            code::INVALID_QUEUE => "the queue is not a device queue, or there is no default one",
            code::INVALID_NDRANGE => "the range is not valid",
            code::INVALID_EVENT_WAIT_LIST => "the wait list is not valid",
            code::INVALID_ARG_SIZE => "a local argument has size 0",
            code::DEVICE_QUEUE_FULL => "the queue is full",
            code::EVENT_ALLOCATION_FAILURE => "too many events have not been released",
            _ => "it needs more than the device has",
        };
        self.warned
            .call_once(|| warn(format_args!("kernel '{}' could not enqueue a command: {reason}", printable(kernel))));
    }
}

/// One launch's references to its family and a queue. Its children share it, and so leave alone the reference counts that
/// all cores use.
pub(super) struct Outlet {
    pub family: Arc<Family>,
    pub queue: Arc<DeviceQueue>,
}

/// A command's room in its queue, which it keeps until its descendants have ended too.
pub(crate) struct Lineage {
    outlet: Arc<Outlet>,
    parent: Option<Arc<Lineage>>,
    depth: u32,
    bytes: u64,
}

impl Lineage {
    pub(super) fn new(outlet: Arc<Outlet>, parent: Option<Arc<Self>>, captures: usize) -> Answer<Arc<Self>> {
        let (depth, bytes) = (parent.as_ref().map_or(1, |parent| parent.depth + 1), COMMAND_BYTES + captures as u64);
        let Outlet { family, queue } = &*outlet;
        if family.has_run_away.load(Relaxed) || !queue.reserve(bytes) {
            family.has_run_away.fetch_or(depth >= RUNAWAY_DEPTH, Relaxed);
            return Err(code::DEVICE_QUEUE_FULL);
        }
        Ok(Arc::new(Self { outlet, parent, depth, bytes }))
    }

    pub(super) fn family(&self) -> &Arc<Family> {
        &self.outlet.family
    }

    pub(crate) fn objects(&self) -> &[(String, Arc<Memory>)] {
        &self.family().objects
    }
}

impl Drop for Lineage {
    /// A loop, since the chain of parents may be as long as the queue.
    fn drop(&mut self) {
        self.outlet.queue.release(self.bytes);
        let mut next = self.parent.take();
        while let Some(mut parent) = next.and_then(Arc::into_inner) {
            next = parent.parent.take();
        }
    }
}
