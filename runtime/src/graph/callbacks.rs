//! Calling the host's code, which may call back into the library to any depth, and may block.
//!
//! A callback runs on the thread that causes it, with two exceptions. Past a small depth of nesting it is put off until
//! the callback around it returns, so a chain of any length is a loop. And one that is held up behind another for long
//! gets a thread of its own from the watcher.

use std::cell::Cell;
use std::collections::VecDeque;
use std::mem::{ManuallyDrop, take};
use std::sync::Arc;

use super::Status;
use crate::pool::{CallList, InHostCode, Pool};
use crate::threads::{Local, now_ns, thread_local};
use crate::{Lock, Result, contain_panic};

/// How many callbacks may run one inside another.
const DEEPEST: u32 = 4;
/// How long a callback may hold up those after it. It is long, so that slow ones still run in order.
const PATIENCE_NS: u64 = 100_000_000;

/// A function, and the status that it waits for or is to be told.
pub(super) type Callback = (Status, Box<dyn FnOnce(Status) + Send>);
type Destructor = Box<dyn FnOnce() + Send>;

// None of these has a destructor, since glibc aborts if it has no memory to register one. Each is empty between calls.
thread_local! {
    static DEPTH: Cell<u32> = Cell::default();
    static POSTPONED: Cell<ManuallyDrop<VecDeque<Arc<Batch>>>> = Cell::default();
    static COLLECTED: Cell<ManuallyDrop<Option<Vec<Destructor>>>> = Cell::default();
}

fn update<T: Default, R>(local: &'static Local<Cell<ManuallyDrop<T>>>, change: impl FnOnce(&mut T) -> R) -> R {
    local.with(|cell| {
        let mut value = cell.take();
        let result = change(&mut value);
        cell.set(value);
        result
    })
}

/// Whether this thread is inside a callback or a native kernel.
pub(super) fn is_in_host_code() -> bool {
    DEPTH.with(Cell::get) > 0
}

/// Calls each in turn. No lock may be held.
#[inline]
pub(super) fn run(callbacks: Vec<Callback>) {
    if !callbacks.is_empty() {
        run_some(callbacks);
    }
}

fn run_some(mut callbacks: Vec<Callback>) {
    if DEPTH.with(Cell::get) >= DEEPEST {
        let batch = Batch::watched(callbacks);
        update(&POSTPONED, |postponed| postponed.push_back(batch));
    } else if callbacks.len() == 1 {
        in_host_code(|| call(callbacks.remove(0)));
    } else {
        Batch::watched(callbacks).run();
    }
}

fn call((status, function): Callback) {
    // Nobody is there to hear of a callback's panic, and the graph must go on.
    let _ = contain_panic(|| {
        function(status);
        Ok(())
    });
}

/// Runs `body`, which may block, and then the callbacks that it has put off.
pub(super) fn in_host_code(body: impl FnOnce()) {
    let _nesting = Nesting::enter();
    body();
}

struct Nesting {
    outer_depth: u32,
    /// Only the outermost level counts the thread.
    _counted: Option<InHostCode>,
}

impl Nesting {
    fn enter() -> Self {
        let outer_depth = DEPTH.with(|depth| depth.replace(depth.get() + 1));
        Self { outer_depth, _counted: (outer_depth == 0).then(|| Pool::get().enter_host_code()) }
    }
}

impl Drop for Nesting {
    fn drop(&mut self) {
        run_postponed();
        DEPTH.with(|depth| depth.set(self.outer_depth));
    }
}

fn run_postponed() {
    while let Some(batch) = update(&POSTPONED, VecDeque::pop_front) {
        std::iter::from_fn(|| batch.next()).for_each(call);
    }
    update(&POSTPONED, take);
}

/// Callbacks that wait for their turn, where the watcher can see them.
struct Batch(Lock<Turns>);

struct Turns {
    left: std::vec::IntoIter<Callback>,
    /// When the last one started.
    since_ns: u64,
    patience_ns: u64,
}

impl Batch {
    fn watched(callbacks: Vec<Callback>) -> Arc<Self> {
        let turns = Turns { left: callbacks.into_iter(), since_ns: now_ns(), patience_ns: PATIENCE_NS };
        let batch = Arc::new(Self(Lock::new(turns)));
        Pool::get().watch_calls(batch.clone());
        batch
    }

    fn next(&self) -> Option<Callback> {
        let mut turns = self.0.lock();
        turns.since_ns = now_ns();
        turns.left.next()
    }
}

impl CallList for Batch {
    fn run(&self) {
        while let Some(callback) = self.next() {
            in_host_code(|| call(callback));
        }
    }

    fn is_empty(&self) -> bool {
        self.0.lock().left.len() == 0
    }

    fn is_stalled(&self, now: u64, patience_ns: u64) -> bool {
        let mut turns = self.0.lock();
        let is_stalled = now > turns.since_ns + turns.patience_ns;
        if is_stalled {
            (turns.since_ns, turns.patience_ns) = (now, patience_ns);
        }
        is_stalled
    }
}

/// Callbacks that run, newest first, when this is dropped. An owner lists it after what they may free.
#[derive(Default)]
pub struct Destructors(Lock<Vec<Destructor>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut list = self.0.lock();
        super::make_room(&mut list)?;
        list.push(Box::new(callback));
        Ok(())
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let mut own = take(&mut *self.0.lock());
        if own.is_empty() {
            return;
        }
        own.reverse();
        update(&COLLECTED, |collected| collected.as_mut().map(|all| all.append(&mut own)));
        run(Vec::from_iter(in_order(own)));
    }
}

/// One callback for all, since the specification fixes their order.
fn in_order(destructors: Vec<Destructor>) -> Option<Callback> {
    if destructors.is_empty() {
        return None;
    }
    Some((Status::COMPLETE, Box::new(|_| destructors.into_iter().for_each(|destructor| destructor()))))
}

/// Runs `body`, which does not unwind, and holds back the destructor callbacks of the objects that it drops.
pub(super) fn collect_destructors<T>(body: impl FnOnce() -> T) -> (T, Option<Callback>) {
    let outer = update(&COLLECTED, |collected| collected.replace(Vec::new()));
    let result = body();
    (result, update(&COLLECTED, |collected| std::mem::replace(collected, outer)).and_then(in_order))
}
