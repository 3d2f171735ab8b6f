//! The pages of a mapping.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use memmap2::MmapMut;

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
