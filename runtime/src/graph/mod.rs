//! The command graph.
//!
//! A [`Command`] is the recording of work that has been checked. Enqueuing it makes an [`Event`], the graph's node,
//! with an edge from each event that it waits for. When the last of those ends, the event is pushed to the pool, and
//! its `Execution` admits threads and holds all that changes while they run. There is no thread for a queue.
//!
//! A thread that waits for an event runs what that event depends on (`wait`). So a small launch and its wait involve
//! one thread and no system call.
//!
//! Locks nest in one order only: a context's list of backlogs, a backlog, an event. None is held during a callback.

mod backlog;
mod callbacks;
mod command;
mod event;
mod execution;
mod observer;
mod status;
mod wait;

pub use backlog::QueueMode;
pub(crate) use backlog::{Backlog, Backlogs};
pub use callbacks::Destructors;
pub use command::Command;
pub(crate) use command::{Ordering, SMALL_NS, Sequel, Task};
pub use event::Event;
pub(crate) use event::Placement;
pub(crate) use observer::{Observer, Witness};
pub use status::{Profile, Status};

/// Makes room for one more item in a list whose length the host decides, so that the push cannot abort.
fn make_room<T>(list: &mut Vec<T>) -> crate::Result<()> {
    list.try_reserve(1).map_err(no_room)
}

fn no_room<E>(_: E) -> crate::Error {
    crate::error!(OutOfHostMemory, "the system has no memory left for another command or callback")
}
