//! Mappings for buffers, stacks and code.

use std::io;

use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE, c_void};
use memmap2::MmapMut;

unsafe extern "C" {
    fn sys_icache_invalidate(start: *mut c_void, len: usize);
}

/// The system has none to give.
pub(crate) fn use_huge_pages(_map: &MmapMut, _offset: usize, _len: usize) {}

/// `count` stacks of `stride` bytes, of which the lowest `guard` fault.
pub(crate) fn map_stacks(count: usize, stride: usize, guard: usize) -> Option<MmapMut> {
    let mut map = MmapMut::map_anon(stride.checked_mul(count)?).ok()?;
    for stack in map.chunks_mut(stride) {
        // SAFETY: the pages are in the mapping, and nothing will use them.
        unsafe { libc::mprotect(stack.as_mut_ptr().cast(), guard, PROT_NONE) };
    }
    Some(map)
}

/// Memory that can be executed, and no longer written. A host with the hardened runtime may have such memory only from
/// `MAP_JIT`, whose pages each thread sees as either writable or executable.
pub(crate) struct Executable {
    start: *mut u8,
    len: usize,
}

// SAFETY: it owns its pages, which are only read once it has been made.
unsafe impl Send for Executable {}
// SAFETY: as above.
unsafe impl Sync for Executable {}

/// While this lives, this thread can write all of the process's `MAP_JIT` pages, and can execute none.
struct Writing;

impl Writing {
    fn begin() -> Self {
        // SAFETY: the thread runs no generated code until this is dropped.
        unsafe { libc::pthread_jit_write_protect_np(0) };
        Self
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        // SAFETY: this is the state in which a thread starts, and in which a host's own generated code calls us.
        unsafe { libc::pthread_jit_write_protect_np(1) };
    }
}

impl Executable {
    /// `fill` gets the bytes at their final address.
    pub(crate) fn new(len: usize, fill: impl FnOnce(&mut [u8])) -> io::Result<Self> {
        let (rights, flags) = (PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT);
        // SAFETY: the system chooses the address.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), len, rights, flags, -1, 0) };
        if start == MAP_FAILED {
            let reason = io::Error::last_os_error();
            let advice = "a host with the hardened runtime needs the entitlement com.apple.security.cs.allow-jit";
            return Err(io::Error::new(reason.kind(), format!("{reason}; {advice}")));
        }
        let (memory, writing) = (Self { start: start.cast(), len }, Writing::begin());
        // SAFETY: the mapping is new, and has this size.
        fill(unsafe { std::slice::from_raw_parts_mut(memory.start, len) });
        drop(writing);
        // SAFETY: the range is mapped, and its contents do not change.
        unsafe { sys_icache_invalidate(start, len) };
        Ok(memory)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the mapping lives as long as this, and nothing writes it.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing uses it any more.
        unsafe { libc::munmap(self.start.cast(), self.len) };
    }
}
