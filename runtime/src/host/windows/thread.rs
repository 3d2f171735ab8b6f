//! A thread's CPU, priority and stack.

use std::ops::Range;

use windows_sys::Win32::System::Kernel::PROCESSOR_NUMBER;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcessorNumberEx, GetCurrentThread, GetCurrentThreadStackLimits, GetThreadPriority, SetThreadPriority,
};

use super::module;

#[inline]
pub(crate) fn current_cpu() -> usize {
    let mut cpu = PROCESSOR_NUMBER::default();
    // SAFETY: `cpu` is a valid place for the result.
    unsafe { GetCurrentProcessorNumberEx(&mut cpu) };
    64 * usize::from(cpu.Group) + usize::from(cpu.Number)
}

/// A thread's priority. A new thread takes its CPUs from the process, and nothing from the thread that starts it.
pub(crate) struct Scheduling(i32);

impl Scheduling {
    pub(crate) fn of_this_thread() -> Self {
        // Every thread of ours starts after this.
        module::pin();
        // SAFETY: the call only reads this thread's record.
        Self(unsafe { GetThreadPriority(GetCurrentThread()) })
    }

    pub(crate) fn cpus(&self) -> Vec<usize> {
        Vec::new()
    }

    pub(crate) fn adopt(&self) {
        // SAFETY: the call changes only this thread.
        unsafe { SetThreadPriority(GetCurrentThread(), self.0) };
    }

    pub(crate) fn outranks_this_thread(&self) -> bool {
        false
    }
}

/// Windows has no signal masks.
pub(crate) struct Signals;

impl Signals {
    pub(crate) fn of_this_thread() -> Self {
        Self
    }

    pub(crate) fn while_blocked<T>(&self, body: impl FnOnce() -> T) -> T {
        body()
    }

    pub(crate) fn adopt(&self) {}
}

/// Those of the stack that is in use, which may be a fiber's.
#[cold]
pub(crate) fn stack_bounds() -> Option<Range<usize>> {
    /// The lowest pages are for the guard, and for the handler of an overflow.
    const KEPT_BACK: usize = 64 << 10;
    let (mut low, mut high) = (0, 0);
    // SAFETY: both are valid places for the results.
    unsafe { GetCurrentThreadStackLimits(&mut low, &mut high) };
    Some(low + KEPT_BACK..high)
}
