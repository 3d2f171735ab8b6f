//! The device, and the order of its commands.

use std::sync::Arc;

use lanecl_runtime::{self as rt, Lock};

use crate::Event;
use crate::turn::Turn;

/// The CPU, with a set of settings. It makes programs, buffers and images.
///
/// Those work only with others of the same device, or of a clone. Devices are cheap, and share one pool of threads,
/// so each test can open its own.
///
/// ```
/// let device = lanecl::Device::new();
/// let program = device.build("kernel void nothing() {}")?;
/// program.kernel("nothing")?.launch(device.compute_units(), [])?;
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    /// Out of order: [`Turn`]s order the commands.
    queue: rt::Queue,
    /// Held while a command takes its turns, so that it gets them all at once.
    submitting: Lock<()>,
}

impl Device {
    /// How many threads run a launch.
    pub fn compute_units(&self) -> usize {
        self.0.queue.device().compute_units() as usize
    }

    /// Waits for all commands so far. Their [`Event`]s tell whether they failed.
    pub fn finish(&self) {
        self.0.queue.finish();
    }

    pub(crate) fn with_settings(settings: rt::Settings) -> Self {
        let mode = rt::QueueMode { out_of_order: true, profiling: true };
        let queue = rt::Queue::unobserved(rt::Context::with_settings(settings), rt::Device::root(), mode);
        Self(Arc::new(Inner { queue, submitting: Lock::default() }))
    }

    pub(crate) fn rt_queue(&self) -> &rt::Queue {
        &self.0.queue
    }

    pub(crate) fn context(&self) -> &Arc<rt::Context> {
        self.0.queue.context()
    }

    pub(crate) fn emulation(&self) -> &rt::Emulation {
        &self.context().settings().emulation
    }

    /// `what` names an object of `owner`'s.
    pub(crate) fn check_owns(&self, owner: &Self, what: &str) -> rt::Result<()> {
        let is_own = Arc::ptr_eq(&self.0, &owner.0);
        rt::ensure!(is_own, InvalidContext, "another device made {what}: use one Device, or its clones, for both");
        Ok(())
    }

    /// No command takes a turn while `body` runs.
    pub(crate) fn locked<T>(&self, body: impl FnOnce() -> T) -> T {
        let _submitting = self.0.submitting.lock();
        body()
    }

    /// Calls `enqueue` with a wait list: the events of `after`, and the last command of each of `turns`.
    pub(crate) fn submit(
        &self,
        turns: &[Arc<Turn>],
        after: &[Event],
        enqueue: impl FnOnce(&[Arc<rt::Event>]) -> rt::Result<Event>,
    ) -> rt::Result<Event> {
        // A child of `fork` that could not wait for the command must not start it: it may borrow the caller's memory.
        let _activity = rt::Activity::begin()?;
        self.locked(|| {
            turns.iter().try_for_each(|turn| turn.check_unmapped())?;
            let named = after.iter().map(|event| event.inner().clone());
            let event = enqueue(&Vec::from_iter(turns.iter().filter_map(|turn| turn.pending()).chain(named)))?;
            turns.iter().for_each(|turn| turn.take(event.inner()));
            Ok(event)
        })
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Device").field("compute_units", &self.compute_units()).finish()
    }
}
