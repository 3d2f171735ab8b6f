//! Calls into the C library.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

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

/// Gives a part of `map` its pages now, and leaves their contents alone. `madvise` would do the same, but would hold up
/// every other thread's `mmap` meanwhile, which in a virtual machine can be for milliseconds.
pub(crate) fn fault_in(map: &MmapMut, offset: usize, len: usize) {
    const SMALLEST_PAGE: usize = 4096;
    for at in (offset..map.len().min(offset + len)).step_by(SMALLEST_PAGE) {
        // SAFETY: the byte is in the mapping. The swap changes nothing, so it cannot undo another thread's store.
        let byte = unsafe { AtomicU8::from_ptr(map.as_ptr().cast_mut().add(at)) };
        let _ = byte.compare_exchange(0, 0, Relaxed, Relaxed);
    }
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

/// Writes through the C library's `stdout`, so that a kernel's output keeps its place among the host's.
pub(crate) fn write_stdout<'a>(mut pieces: impl Iterator<Item = &'a [u8]>) -> std::io::Result<()> {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
        fn flockfile(stream: *mut libc::FILE);
        fn funlockfile(stream: *mut libc::FILE);
    }
    // SAFETY: `stdout` is the C library's own stream, and each piece is readable.
    unsafe {
        flockfile(stdout);
        let is_written = pieces.all(|bytes| libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) == bytes.len());
        let outcome =
            if is_written && libc::fflush(stdout) == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) };
        funlockfile(stdout);
        outcome
    }
}
