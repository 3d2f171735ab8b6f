//! The command graph and the threads that run it.
//!
//! A [`Command`] is work that has been checked. A [`Queue`] turns it into an [`Event`], the graph's node, with an edge
//! from each event that it waits for. When the last of those ends, the event is posted on the scheduler's board, and
//! any thread may take a seat at it and run a share of its units. There is no thread per queue.
//!
//! Three kinds of thread take seats: one that waits for an event runs what that event depends on (`wait`), the pool's
//! workers are called for large or flushed commands (`pool`), and a watcher calls workers for whatever was left lying.
//! So a small launch and its wait involve one thread and no system call.
//!
//! Locks nest in one order only: a context's list of queues, a queue, an event; and the board, a batch of
//! callbacks. None is held during a callback.

mod callbacks;
mod command;
mod event;
mod pool;
mod queue;
mod shares;
mod wait;

pub use callbacks::Destructors;
pub use command::Command;
pub(crate) use command::Task;
pub use event::{Event, Profile, Status};
pub(crate) use queue::Backlogs;
pub use queue::{Queue, QueueMode};

/// Makes room for one more item in a list whose length the host decides, so that the push cannot abort.
fn make_room<T>(list: &mut Vec<T>) -> crate::Result<()> {
    list.try_reserve(1).map_err(no_room)
}

fn no_room<E>(_: E) -> crate::Error {
    crate::error!(OutOfHostMemory, "the system has no memory left for another command or callback")
}
