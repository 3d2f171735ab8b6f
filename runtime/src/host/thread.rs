//! What our threads take from the host's, and how much stack a thread has.
//!
//! A new thread inherits from the one that starts it, and that may be any thread of the host's, at any time.

use std::cell::Cell;
use std::ops::Range;

use super::system::{Scheduling, Signals, stack_bounds};
use super::{PerProcess, float_mode};

/// The thread that first used the device, as it was then.
pub(crate) struct Origin {
    scheduling: Scheduling,
    signals: Signals,
}

impl Origin {
    pub(crate) fn get() -> &'static Self {
        static ORIGIN: PerProcess<Origin> = PerProcess::new();
        ORIGIN.get(|| Self { scheduling: Scheduling::of_this_thread(), signals: Signals::of_this_thread() })
    }

    /// The numbers of the CPUs that our threads may use, where the system tells them.
    pub(crate) fn cpus(&self) -> Vec<usize> {
        self.scheduling.cpus()
    }

    /// Threads of ours are started only within this.
    pub(crate) fn start_threads<T>(&self, start: impl FnOnce() -> T) -> T {
        self.signals.while_blocked(start)
    }

    /// For a thread of ours that has just started. The system may refuse a part, which then stays as it was inherited.
    pub(crate) fn adopt(&self) {
        float_mode::reset();
        self.signals.adopt();
        self.scheduling.adopt();
    }

    /// Whether this thread has a lower priority, which the threads that it starts could leave only with a privilege.
    pub(crate) fn outranks_this_thread(&self) -> bool {
        self.scheduling.outranks_this_thread()
    }
}

/// The bytes of stack that are left to this thread. On a stack that is not its own, such as a coroutine's, that is 0.
#[inline]
pub(crate) fn stack_room() -> usize {
    thread_local! {
        static BOUNDS: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
    }
    let (start, end) = BOUNDS.get().unwrap_or_else(|| {
        let Range { start, end } = stack_bounds().unwrap_or_default();
        BOUNDS.set(Some((start, end)));
        (start, end)
    });
    let here = std::ptr::from_ref(&start).addr();
    if (start..end).contains(&here) { here - start } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_is_what_is_left_of_the_threads_own_stack() {
        let room = std::thread::Builder::new().stack_size(40 << 20).spawn(stack_room).unwrap().join().unwrap();
        assert!((39 << 20..41 << 20).contains(&room), "{room}");
        assert!(stack_room() > 0);
        assert_eq!(crate::stack::with_stack(1 << 20, || Ok(stack_room())).unwrap(), 0);
    }
}
