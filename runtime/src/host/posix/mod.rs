//! What Linux and macOS do alike.

pub(crate) mod files;
mod signals;

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub(crate) use signals::Signals;

unsafe extern "C" {
    pub(crate) fn flockfile(stream: *mut libc::FILE);
    pub(crate) fn funlockfile(stream: *mut libc::FILE);
}

/// The nanoseconds that all threads of the process have run.
pub(crate) fn cpu_time_ns() -> u64 {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

#[inline]
pub(crate) fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The file that this code was loaded from, by the name that the loader used.
pub(crate) fn own_path() -> Option<PathBuf> {
    // SAFETY: zeroes are a valid record. On success, it holds the name of a loaded object, as a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(own_path as *const _, &mut info) != 0 && !info.dli_fname.is_null();
        is_known.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

/// Registers a handler for the process's normal end.
pub(crate) fn on_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function, and the library is never unmapped.
    unsafe { libc::atexit(handler) };
}

/// Registers handlers for every later `fork`.
pub(crate) fn on_fork(before: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the handlers are safe functions, and the C library forgets them if this library is unloaded.
    unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
}

/// Whether all the pages of a range are mapped.
pub(crate) fn is_mapped(addresses: &std::ops::Range<usize>) -> bool {
    // SAFETY: neither call touches memory. An asynchronous `msync` only fails or does not.
    unsafe {
        let start = addresses.start & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
        libc::msync(start as *mut _, addresses.end - start, libc::MS_ASYNC) == 0
    }
}
