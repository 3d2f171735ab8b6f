//! Calls into the C library.

use memmap2::MmapMut;

/// Nanoseconds on the monotonic clock, which the device and the host share.
#[inline]
pub fn now_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Asks for transparent huge pages in a part of `map`. A refusal only costs speed.
pub(crate) fn use_huge_pages(map: &MmapMut, offset: usize, len: usize) {
    let _ = map.advise_range(memmap2::Advice::HugePage, offset, len);
}

/// Registers `handler` to run in the child of every later `fork`.
pub(crate) fn on_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function, and the C library forgets it if this library is unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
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
