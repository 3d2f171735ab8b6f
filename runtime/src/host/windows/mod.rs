//! Windows.

pub(crate) mod files;
mod machine;
mod memory;
mod module;
mod thread;

use std::sync::LazyLock;

pub(crate) use machine::{describe_machine, domains_of};
pub(crate) use memory::{Executable, is_mapped, map_stacks, use_huge_pages};
pub(crate) use module::{on_exit, own_path};
pub(crate) use thread::{Scheduling, Signals, current_cpu, stack_bounds};
use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

unsafe extern "C" {
    #[link_name = "_lock_file"]
    pub(crate) fn flockfile(stream: *mut libc::FILE);
    #[link_name = "_unlock_file"]
    pub(crate) fn funlockfile(stream: *mut libc::FILE);
    safe fn __acrt_iob_func(index: u32) -> *mut libc::FILE;
}

pub(crate) fn stdout() -> *mut libc::FILE {
    __acrt_iob_func(1)
}

/// Nanoseconds on the performance counter, which the device and the host share.
#[inline]
pub fn now_ns() -> u64 {
    fn query(call: unsafe extern "system" fn(*mut i64) -> i32) -> u64 {
        let mut value = 0;
        // SAFETY: `value` is a valid place for the result.
        unsafe { call(&mut value) };
        value as u64
    }
    static HERTZ: LazyLock<u64> = LazyLock::new(|| query(QueryPerformanceFrequency));
    let (ticks, hertz) = (query(QueryPerformanceCounter), *HERTZ);
    ticks / hertz * 1_000_000_000 + ticks % hertz * 1_000_000_000 / hertz
}

/// The nanoseconds that all threads of the process have run.
pub(crate) fn cpu_time_ns() -> u64 {
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: all four are valid places for the results.
    unsafe { GetProcessTimes(GetCurrentProcess(), &mut created, &mut ended, &mut kernel, &mut user) };
    [kernel, user].iter().map(|time| 100 * (u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime))).sum()
}

/// There is no `fork`.
pub(crate) fn on_fork(_before: extern "C" fn(), _in_child: extern "C" fn()) {}

pub(crate) fn domain_of(_cpu: usize, _: crate::host::Domain) -> Option<usize> {
    None
}

/// Threads are not bound to CPUs here.
pub(crate) fn run_on<T>(_cpus: &[usize], body: impl FnOnce() -> T) -> T {
    body()
}
