//! Atomics, locks and queues at which the checker may switch threads, and which count the traffic between caches.
//!
//! Each is taken to have a cache line of its own. A *transfer* is an operation that a real cache could not serve alone:
//! a read of a line that another thread has written since, or a write to one that another has read or written since.

use std::cell::Cell;
use std::sync::atomic::Ordering::{self, SeqCst};

pub use crossbeam_deque::Steal;
pub use shuttle::sync::MutexGuard as Guard;

use crate::threads::task;

#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub transfers: u64,
    /// The most times that any one lock has passed from one thread to another.
    pub busiest_lock: u64,
}

std::thread_local! {
    pub static TRAFFIC: Cell<Traffic> = Cell::default();
}

/// The threads that have a copy of a cache line.
#[derive(Debug, Default)]
struct Line(std::sync::Mutex<Vec<usize>>);

impl Line {
    /// Says whether it was a transfer.
    fn access(&self, writes: bool) -> bool {
        let (mut holders, me) = (self.0.lock().unwrap(), task());
        let holds = holders.contains(&me);
        let is_transfer = if writes { holders.len() > usize::from(holds) } else { !holds && !holders.is_empty() };
        if writes {
            holders.clear();
        }
        if writes || !holds {
            holders.push(me);
        }
        TRAFFIC.set(Traffic { transfers: TRAFFIC.get().transfers + u64::from(is_transfer), ..TRAFFIC.get() });
        is_transfer
    }
}

macro_rules! atomic {
    ($name:ident, $value:ty $(, $update:ident)*) => {
        #[derive(Debug, Default)]
        pub struct $name(shuttle::sync::atomic::$name, Line);

        #[allow(dead_code)]
        impl $name {
            pub fn new(value: $value) -> Self {
                Self(shuttle::sync::atomic::$name::new(value), Line::default())
            }

            pub fn load(&self, order: Ordering) -> $value {
                (self.0.load(order), self.1.access(false)).0
            }

            pub fn store(&self, value: $value, order: Ordering) {
                self.0.store(value, order);
                self.1.access(true);
            }

            pub fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let result = self.0.fetch_update(set, fetch, change);
                self.1.access(result.is_ok());
                result
            }

            $(pub fn $update(&self, value: $value, order: Ordering) -> $value {
                (self.0.$update(value, order), self.1.access(true)).0
            })*
        }
    };
}

atomic!(AtomicBool, bool, swap);
atomic!(AtomicI32, i32, swap, fetch_sub);
atomic!(AtomicU32, u32, fetch_add, fetch_sub, fetch_min);
atomic!(AtomicU64, u64, fetch_add, fetch_and, fetch_or);
atomic!(AtomicUsize, usize, swap, fetch_add, fetch_sub);

#[derive(Debug, Default)]
pub struct Lock<T> {
    mutex: shuttle::sync::Mutex<T>,
    line: Line,
    handovers: std::sync::atomic::AtomicU64,
}

impl<T> Lock<T> {
    pub fn new(value: T) -> Self {
        Self { mutex: shuttle::sync::Mutex::new(value), line: Line::default(), handovers: 0.into() }
    }

    pub fn lock(&self) -> Guard<'_, T> {
        let guard = self.mutex.lock().unwrap();
        if self.line.access(true) {
            let busiest_lock = TRAFFIC.get().busiest_lock.max(self.handovers.fetch_add(1, SeqCst) + 1);
            TRAFFIC.set(Traffic { busiest_lock, ..TRAFFIC.get() });
        }
        guard
    }
}

/// Crossbeam's own queue, each of whose operations is one step. The two atomics stand for the indices that it moves.
pub struct Injector<T> {
    queue: crossbeam_deque::Injector<T>,
    head: AtomicUsize,
    tail: AtomicUsize,
}

impl<T> Default for Injector<T> {
    fn default() -> Self {
        Self { queue: crossbeam_deque::Injector::new(), head: AtomicUsize::new(0), tail: AtomicUsize::new(0) }
    }
}

impl<T> Injector<T> {
    pub fn push(&self, item: T) {
        self.tail.fetch_add(1, SeqCst);
        self.queue.push(item);
    }

    pub fn steal(&self) -> Steal<T> {
        if self.is_empty() {
            return Steal::Empty;
        }
        self.head.fetch_add(1, SeqCst);
        self.queue.steal()
    }

    pub fn len(&self) -> usize {
        self.head.1.access(false);
        self.tail.load(SeqCst);
        self.queue.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
