//! Queues, and scopes for commands that borrow.

use std::marker::PhantomData;
use std::sync::Arc;

use lanecl_runtime::Lock;

use crate::turn::Turn;
use crate::{Command, Device, Event, Result};

/// Runs commands one after another, even those that share no memory. Other queues run beside it.
///
/// ```
/// use lanecl::{Command, Device};
///
/// let device = Device::new();
/// let (queue, x, y) = (device.queue(), device.buffer::<u8>(1 << 20)?, device.buffer::<u8>(1)?);
/// let first = queue.enqueue(Command::fill(&x, 1))?;
/// queue.enqueue(Command::fill(&y, 2))?.wait()?;
/// assert!(first.is_done());
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue {
    device: Device,
    order: Arc<Turn>,
}

/// Lets commands that borrow for `'env` run beside the host. [`Device::scope`] makes one.
pub struct Scope<'env> {
    events: Lock<Vec<Event>>,
    /// Invariant, or a command could borrow something of the closure's own.
    env: PhantomData<fn(&'env ()) -> &'env ()>,
}

impl Device {
    /// A new queue. Without one, only memory and events order commands.
    pub fn queue(&self) -> Queue {
        Queue { device: self.clone(), order: Arc::default() }
    }

    /// Calls `body`, and then waits for the commands that it has enqueued in the scope, also after a panic. So those may
    /// borrow, as the threads of [`std::thread::scope`] do.
    ///
    /// ```
    /// use lanecl::{Device, args};
    ///
    /// let device = Device::new();
    /// let add = device.build("kernel void add(global int *x, int y) { x[get_global_id(0)] += y; }")?.kernel("add")?;
    /// let mut x = [1, 2, 3, 4];
    /// device.scope(|scope| {
    ///     for (half, y) in x.chunks_mut(2).zip([10, 20]) {
    ///         drop(scope.enqueue(add.command(2, args![half, y]))?);
    ///     }
    ///     Ok(())
    /// })?;
    /// assert_eq!(x, [11, 12, 23, 24]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    ///
    /// # Errors
    /// That of `body`, or else of the first command that failed and that nobody waited for.
    pub fn scope<'env, T>(&self, body: impl FnOnce(&Scope<'env>) -> Result<T>) -> Result<T> {
        let scope = Scope { events: Lock::default(), env: PhantomData };
        let value = body(&scope)?;
        let events = scope.events.lock().clone();
        events.iter().filter(|event| !event.is_heard()).try_for_each(Event::wait).map(|()| value)
    }
}

impl Queue {
    /// Starts a command after the queue's earlier ones, and returns without waiting.
    pub fn enqueue(&self, command: Command<'static>) -> Result<Event> {
        // SAFETY: what it borrows lives for ever.
        unsafe { command.start(Some((&self.device, &self.order))) }.map(Event::flushed)
    }

    /// Waits for the queue's commands so far. Their [`Event`]s tell whether they failed.
    pub fn finish(&self) {
        self.order.pending().into_iter().for_each(|last| _ = last.wait());
    }
}

impl<'env> Scope<'env> {
    /// Starts a command, and returns without waiting.
    pub fn enqueue(&self, command: Command<'env>) -> Result<Event> {
        // SAFETY: the scope waits for it when it is dropped, which is within `'env`. Only `Device::scope` owns one.
        let event = unsafe { command.start(None) }?;
        self.events.lock().push(event.clone());
        Ok(event.flushed())
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        self.events.lock().iter().for_each(|event| _ = event.inner().wait());
    }
}

impl std::fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Queue").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Scope<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Scope").finish_non_exhaustive()
    }
}
