//! The device, and the order of its commands.

use std::sync::Arc;

use lanecl_runtime::{self as rt, Lock};

use crate::Event;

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

/// The last command to use some memory. Each waits for the one before, so no two race for it.
#[derive(Default)]
pub(crate) struct Turn(Lock<Option<Arc<rt::Event>>>);

impl Device {
    /// How many threads run a launch.
    pub fn compute_units(&self) -> usize {
        self.0.queue.device().compute_units() as usize
    }

    /// Waits for all launches so far. Their [`Event`]s tell whether they failed.
    pub fn finish(&self) {
        self.0.queue.finish();
    }

    pub(crate) fn with_settings(settings: rt::Settings) -> Self {
        let mode = rt::QueueMode { out_of_order: true, profiling: true };
        let queue = rt::Queue::unobserved(rt::Context::with_settings(settings), rt::Device::root(), mode);
        Self(Arc::new(Inner { queue, submitting: Lock::default() }))
    }

    pub(crate) fn queue(&self) -> &rt::Queue {
        &self.0.queue
    }

    pub(crate) fn context(&self) -> &Arc<rt::Context> {
        self.0.queue.context()
    }

    /// Enqueues `command` behind the events of `after`, and behind the last command of each of `turns`.
    pub(crate) fn submit<'a>(
        &self,
        command: rt::Command,
        turns: impl Iterator<Item = &'a Turn> + Clone,
        after: &[&Event],
    ) -> rt::Result<Arc<rt::Event>> {
        // A child of `fork` that could not wait for the command must not start it: it may borrow the caller's memory.
        let _activity = rt::Activity::begin()?;
        let _submitting = self.0.submitting.lock();
        // A failure that is over must not spoil the memory for ever.
        let pending = |turn: &Turn| turn.0.lock().clone().filter(|last| !last.status().has_ended());
        let named = after.iter().map(|event| event.inner().clone());
        let event =
            self.0.queue.enqueue(command, &turns.clone().filter_map(pending).chain(named).collect::<Vec<_>>())?;
        turns.for_each(|turn| *turn.0.lock() = Some(event.clone()));
        Ok(event)
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Device").field("compute_units", &self.compute_units()).finish()
    }
}
