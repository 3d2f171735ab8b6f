//! How checked mode learns what orders the commands, and what the host knows of them.

use std::any::Any;
use std::sync::Arc;

use super::{Command, Event, QueueMode};
use crate::Result;

/// Is told of all that one queue does.
pub(crate) trait Observer: Send + Sync {
    /// `submit` enqueues the command.
    fn enqueue(
        &self,
        command: Command,
        wait_list: &[Arc<Event>],
        mode: QueueMode,
        submit: &dyn Fn(Command) -> Result<Arc<Event>>,
    ) -> Result<Arc<Event>>;

    /// What stands for all the commands so far.
    fn all(&self) -> Arc<dyn Witness>;
}

/// Goes with an event.
pub(crate) trait Witness: Any + Send + Sync {
    /// The host has seen that it has ended.
    fn seen(&self);

    /// The host is about to end this user event.
    fn ending(&self);
}
