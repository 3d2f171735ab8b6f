//! Surviving `fork`. A child has none of the threads, so what they were doing would never end, and their locks never
//! open. If nothing was going on it starts afresh, and otherwise all its calls fail.

use std::marker::PhantomData;
use std::sync::Once;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::time::Duration;

use super::system::{current_cpu, now_ns, on_fork};
use crate::{Result, ensure};

/// How long a fork waits for quiet. A worker may still be tidying up after a command that the host saw end.
const PATIENCE_NS: u64 = 100_000_000;

/// The activities, counted by the CPU on which they began, so that calls on different CPUs share no cache line. The
/// counts lie in one page, of which a child gets a consistent copy.
#[repr(align(4096))]
struct Counts([Count; 64]);
#[repr(align(64))]
struct Count(AtomicU32);

static ACTIVE: Counts = Counts([const { Count(AtomicU32::new(0)) }; _]);
static IS_STRANDED: AtomicBool = AtomicBool::new(false);
/// How many forks lie between this process and the one that loaded the library.
static GENERATION: AtomicU32 = AtomicU32::new(0);

fn is_active() -> bool {
    ACTIVE.0.iter().any(|count| count.0.load(Acquire) > 0)
}

fn watch_forks() {
    extern "C" fn before() {
        let start = now_ns();
        while is_active() && !IS_STRANDED.load(Relaxed) && now_ns() - start < PATIENCE_NS {
            std::thread::sleep(Duration::from_micros(50));
        }
    }
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
        IS_STRANDED.fetch_or(is_active(), Relaxed);
    }
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| on_fork(before, in_child));
}

/// A call or a command in progress.
pub struct Activity(&'static AtomicU32);

impl Activity {
    /// Starts a call, unless this process cannot use the device.
    #[inline]
    pub fn begin() -> Result<Self> {
        Self::check()?;
        let activity = Self::hold();
        watch_forks();
        Ok(activity)
    }

    #[inline]
    pub(crate) fn check() -> Result<()> {
        ensure!(
            !IS_STRANDED.load(Relaxed),
            OutOfResources,
            "this process was forked while a call or a command was in progress: finish all queues before a fork"
        );
        Ok(())
    }

    #[inline]
    pub(crate) fn hold() -> Self {
        let Count(count) = &ACTIVE.0[current_cpu() % ACTIVE.0.len()];
        count.fetch_add(1, AcqRel);
        Self(count)
    }
}

impl Drop for Activity {
    #[inline]
    fn drop(&mut self) {
        self.0.fetch_sub(1, AcqRel);
    }
}

/// A value that owns threads, and so is made anew in each process. None is ever freed.
pub(crate) struct PerProcess<T>(AtomicPtr<(u32, T)>, PhantomData<T>);

impl<T: Sync> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    #[inline]
    pub(crate) fn get(&'static self, make: fn() -> T) -> &'static T {
        let known = self.0.load(Acquire);
        // SAFETY: the pointer is null, or to a leaked value.
        match unsafe { known.as_ref() } {
            Some((generation, value)) if *generation == GENERATION.load(Relaxed) => value,
            _ => self.replace(known, make),
        }
    }

    #[cold]
    fn replace(&'static self, stale: *mut (u32, T), make: fn() -> T) -> &'static T {
        watch_forks();
        // The loser of a race leaks a value that has never been used.
        let fresh = Box::into_raw(Box::new((GENERATION.load(Relaxed), make())));
        let _ = self.0.compare_exchange(stale, fresh, AcqRel, Acquire);
        self.get(make)
    }
}
