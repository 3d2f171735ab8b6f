//! Calls into the C library.

use std::ffi::{CStr, OsStr};
use std::fs::canonicalize;
use std::os::unix::ffi::OsStrExt;

use memmap2::MmapMut;

/// Nanoseconds on the monotonic clock, which the device and the host share.
#[inline]
pub fn now_ns() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC)
}

/// The nanoseconds that all threads of the process have run.
pub(crate) fn cpu_time_ns() -> u64 {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

#[inline]
fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Asks for transparent huge pages in a part of `map`. A refusal only costs speed.
pub(crate) fn use_huge_pages(map: &MmapMut, offset: usize, len: usize) {
    let _ = map.advise_range(memmap2::Advice::HugePage, offset, len);
}

/// Names the file of the library that `lanecl exec` and `lanecl check` offer to their children.
pub const OFFERED_VARIABLE: &str = "LANECL_OFFERED";

/// Whether the command has offered this process a copy of the library, and this code is in another.
pub fn another_copy_is_offered() -> bool {
    let Some(offered) = std::env::var_os(OFFERED_VARIABLE).and_then(|path| canonicalize(path).ok()) else {
        return false;
    };
    // SAFETY: zeroes are a valid record. On success, it holds the name of a loaded object, as a C string.
    let own = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_known = libc::dladdr(another_copy_is_offered as *const _, &mut info) != 0 && !info.dli_fname.is_null();
        is_known.then(|| CStr::from_ptr(info.dli_fname))
    };
    own.and_then(|own| canonicalize(OsStr::from_bytes(own.to_bytes())).ok()).is_some_and(|own| own != offered)
}

/// Registers handlers for every later `fork`.
pub(crate) fn on_fork(before: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the handlers are safe functions, and the C library forgets them if this library is unloaded.
    unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
}

/// Writes through the C library's `stdout`, so that a kernel's output keeps its place among the host's.
pub(crate) fn write_stdout(bytes: &[u8]) {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: `stdout` is the C library's own stream, which locks itself, and `bytes` is readable.
    unsafe {
        libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout);
        libc::fflush(stdout);
    }
}
