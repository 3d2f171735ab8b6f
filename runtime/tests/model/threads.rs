//! Stands in for `src/threads.rs`. Each lock, atomic and wait is a point at which the checker may switch threads.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;

pub use shuttle::thread::{LocalKey as Local, yield_now};
pub use shuttle::thread_local;

use crate::clock;
pub use crate::clock::now_ns;
pub use crate::sync::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize, Guard, Injector, Steal};

/// The machine of one execution.
#[derive(Clone, Copy, Debug, Default)]
pub struct World {
    pub threads: u32,
    pub starts_workers: bool,
    pub starts_watcher: bool,
    pub has_deep_stacks: bool,
}

// The checker runs all of an execution's threads on one of the system's.
std::thread_local! {
    pub static WORLD: Cell<World> = Cell::default();
    static CORES_GIVEN: Cell<u32> = const { Cell::new(0) };
    static SINGLETON: RefCell<Option<&'static dyn std::any::Any>> = const { RefCell::new(None) };
}

pub fn begin(world: World) {
    WORLD.set(world);
    clock::reset();
    CORES_GIVEN.set(0);
    SINGLETON.take();
}

/// The number of this thread.
pub fn task() -> usize {
    shuttle::current::me().into()
}

pub fn spin_loop() {
    clock::pass(1000);
}

/// The process looks idle, as it does when its threads are blocked.
pub fn cpu_time_ns() -> u64 {
    0
}

pub fn run_on<T>(_cpus: &[usize], body: impl FnOnce() -> T) -> T {
    body()
}

pub fn stack_room() -> usize {
    if WORLD.get().has_deep_stacks { usize::MAX } else { 0 }
}

pub struct FloatMode;

impl FloatMode {
    pub fn standard() -> Self {
        Self
    }
}

#[derive(Default)]
pub struct Signal(shuttle::sync::Condvar);

impl Signal {
    pub fn wait<'a, T>(&self, guard: Guard<'a, T>) -> Guard<'a, T> {
        self.0.wait(guard).unwrap()
    }

    /// The checker has no clock, so a thread of its own rings when the time is up.
    pub fn wait_at_most<'a, T>(&'static self, guard: Guard<'a, T>, ns: u64) -> Guard<'a, T> {
        let is_over = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
        let seen = is_over.clone();
        shuttle::thread::spawn(move || {
            clock::pass(ns);
            while !seen.load(std::sync::atomic::Ordering::Relaxed) {
                self.notify_all();
                yield_now();
            }
        });
        let guard = self.wait(guard);
        is_over.store(true, std::sync::atomic::Ordering::Relaxed);
        guard
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

pub fn spawn(_name: &str, body: impl FnOnce() + Send + 'static) -> bool {
    WORLD.get().starts_watcher.then(|| shuttle::thread::spawn(body)).is_some()
}

#[derive(Default)]
pub struct Threads(());

impl Threads {
    pub fn have_started(&self) -> bool {
        true
    }

    /// Threads get the cores in turn, and stay there.
    pub fn position_among(&self, parts: u32) -> u32 {
        shuttle::thread_local! {
            static CORE: u32 = CORES_GIVEN.replace(CORES_GIVEN.get() + 1) % WORLD.get().threads;
        }
        CORE.with(|core| core * parts / WORLD.get().threads)
    }

    pub fn spawn(&self, _threads: u32, job: impl FnOnce() + Send + 'static) -> bool {
        WORLD.get().starts_workers.then(|| shuttle::thread::spawn(job)).is_some()
    }
}

pub struct PerProcess<T>(PhantomData<T>);

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(PhantomData)
    }

    pub fn get(&'static self, make: fn() -> T) -> &'static T {
        SINGLETON
            .with_borrow_mut(|known| *known.get_or_insert_with(|| Box::leak(Box::new(make()))))
            .downcast_ref()
            .unwrap()
    }
}

/// There is no `fork` here.
pub struct Activity;

impl Activity {
    pub fn check() -> crate::Result<()> {
        Ok(())
    }

    pub fn hold() -> Self {
        Self
    }
}
