//! macOS.

mod memory;

use std::ffi::CStr;
use std::ops::Range;

use libc::qos_class_t;
pub(crate) use memory::{Executable, map_stacks, use_huge_pages};

use super::Machine;
pub(crate) use super::posix::*;

/// Nanoseconds on the clock that the device and the host share. `CLOCK_MONOTONIC` counts only microseconds here.
#[inline]
pub fn now_ns() -> u64 {
    read_clock(libc::CLOCK_UPTIME_RAW)
}

#[inline]
pub(crate) fn current_cpu() -> usize {
    let mut cpu = 0;
    // SAFETY: `cpu` is a valid place for the result.
    unsafe { libc::pthread_cpu_number_np(&mut cpu) };
    cpu
}

/// The cores of a cluster have neighbouring numbers already.
pub(crate) fn domains_of(_cpu: usize) -> [Option<usize>; 3] {
    [None; 3]
}

pub(crate) fn domain_of(_cpu: usize, _: crate::host::Domain) -> Option<usize> {
    None
}

/// Threads are not bound to CPUs here.
pub(crate) fn run_on<T>(_cpus: &[usize], body: impl FnOnce() -> T) -> T {
    body()
}

pub(crate) fn stdout() -> *mut libc::FILE {
    unsafe extern "C" {
        static mut __stdoutp: *mut libc::FILE;
    }
    // SAFETY: the C library defines it, and a host changes it only before it starts threads.
    unsafe { __stdoutp }
}

pub(crate) fn describe_machine() -> Machine {
    let number = |name: &CStr| sysctl(name).map(u64::from_le_bytes);
    let name = sysctl::<128>(c"machdep.cpu.brand_string");
    let name = name.as_ref().and_then(|bytes| CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok());
    let caches = [c"hw.l3cachesize", c"hw.perflevel0.l2cachesize", c"hw.l2cachesize"];
    Machine {
        cpu_name: name.unwrap_or(std::env::consts::ARCH).into(),
        clock_mhz: (number(c"hw.cpufrequency_max").unwrap_or(0) / 1_000_000) as u32,
        memory: number(c"hw.memsize").unwrap_or(0),
        cache_size: caches.into_iter().filter_map(number).max().unwrap_or(0),
        cache_line: number(c"hw.cachelinesize").unwrap_or(128) as u32,
    }
}

/// A shorter value is followed by zeroes.
fn sysctl<const BYTES: usize>(name: &CStr) -> Option<[u8; BYTES]> {
    let (mut value, mut len) = ([0; BYTES], BYTES);
    // SAFETY: the call is told the size of `value`, and is given nothing to set.
    let status =
        unsafe { libc::sysctlbyname(name.as_ptr(), value.as_mut_ptr().cast(), &mut len, std::ptr::null_mut(), 0) };
    (status == 0).then_some(value)
}

/// A thread's quality of service, which decides whether it gets the fast cores. No thread can be bound to a CPU.
pub(crate) struct Scheduling(qos_class_t);

impl Scheduling {
    pub(crate) fn of_this_thread() -> Self {
        let mut class = qos_class_t::QOS_CLASS_DEFAULT;
        // SAFETY: `class` is a valid place for the result, and the priority within it may be left out.
        unsafe { libc::pthread_get_qos_class_np(libc::pthread_self(), &mut class, std::ptr::null_mut()) };
        Self(class)
    }

    pub(crate) fn cpus(&self) -> Vec<usize> {
        Vec::new()
    }

    pub(crate) fn adopt(&self) {
        // SAFETY: the call changes only this thread.
        unsafe { libc::pthread_set_qos_class_self_np(self.0, 0) };
    }

    /// Any thread may raise its own class.
    pub(crate) fn outranks_this_thread(&self) -> bool {
        false
    }
}

#[cold]
pub(crate) fn stack_bounds() -> Option<Range<usize>> {
    // SAFETY: the calls only read this thread's record.
    let (top, size) = unsafe {
        let thread = libc::pthread_self();
        (libc::pthread_get_stackaddr_np(thread).addr(), libc::pthread_get_stacksize_np(thread))
    };
    Some(top.checked_sub(size)?..top)
}
