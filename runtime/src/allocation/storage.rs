//! The bytes behind memory objects.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::mappings::{HUGE_PAGE, Mapping};
use crate::limits::BUFFER_ALIGNMENT;
use crate::{Result, error};

const STAGGERED_FROM: usize = 128 << 10;
/// Spare bytes at the end. Kernels written for GPUs often overrun a little, and that must not hit the host's heap.
const SLACK: usize = 256;

/// Zeroed bytes, aligned for every OpenCL C type.
pub(crate) struct Storage {
    start: *mut u8,
    len: usize,
    owner: Owner,
}

enum Owner {
    Heap(*mut u8, Layout),
    Map(Mapping),
}

// SAFETY: this owns its bytes and only hands out a raw pointer to them.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Storage {
    pub(crate) fn new(len: usize) -> Result<Self> {
        let stagger = if len < STAGGERED_FROM { 0 } else { next_stagger() };
        // Below a huge page the heap is better, since it reuses pages that a new mapping would have to fault in.
        let allocate = if len < HUGE_PAGE { on_heap } else { mapped };
        let allocation = len.checked_add(stagger + SLACK).and_then(allocate);
        let (base, owner) =
            allocation.ok_or_else(|| error!(MemObjectAllocationFailure, "the system refused {len} bytes"))?;
        Ok(Self { start: base.wrapping_add(stagger), len, owner })
    }

    /// Says that nothing is about to be copied in, so a kernel will most likely be the first to write.
    pub(crate) fn expecting_output(mut self) -> Self {
        if let Owner::Map(mapping) = &mut self.owner {
            mapping.fill_ahead(self.start.addr() - mapping.start().addr() + self.len);
        }
        self
    }

    pub(crate) fn garbled_if(self, holds: bool) -> Self {
        if holds {
            // SAFETY: it owns these bytes.
            unsafe { super::garble(self.start, self.len) };
        }
        self
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

fn on_heap(size: usize) -> Option<(*mut u8, Owner)> {
    let layout = Layout::from_size_align(size, BUFFER_ALIGNMENT).ok()?;
    // The system's, since the C ABI's own allocator would answer a shortage from its reserve.
    // SAFETY: the size includes the slack, so it is not zero.
    let base = unsafe { System.alloc_zeroed(layout) };
    (!base.is_null()).then(|| (base, Owner::Heap(base, layout)))
}

fn mapped(size: usize) -> Option<(*mut u8, Owner)> {
    Mapping::new(size).map(|mapping| (mapping.start(), Owner::Map(mapping)))
}

/// An offset that differs from one large buffer to the next, within a page and in whole pages. Otherwise `a[i]`, `b[i]`
/// and `c[i]` fall in one cache set, and loads wait on stores whose addresses merely agree in the low 12 bits.
/// It is never 0, since the host's own large arrays start there.
fn next_stagger() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let turn = COUNT.fetch_add(1, Ordering::Relaxed) % 15 + 1;
    turn * 4096 + turn * 5 * 256 % 4096
}

impl Drop for Owner {
    fn drop(&mut self) {
        if let Self::Heap(base, layout) = *self {
            // SAFETY: `on_heap` allocated `base` with this layout.
            unsafe { System.dealloc(base, layout) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_buffers_start_in_different_cache_sets() {
        let offsets = [(); 60].map(|()| next_stagger());
        assert!(offsets.iter().all(|offset| offset % BUFFER_ALIGNMENT == 0 && offset % 4096 != 0));
        let distinct = |part: fn(usize) -> usize| std::collections::BTreeSet::from(offsets.map(part)).len();
        // Other tests take turns too, so some may be missed.
        assert!(distinct(|offset| offset % 4096) > 8 && distinct(|offset| offset / 4096) > 8);
    }

    #[test]
    fn storage_of_each_size_is_aligned_and_zeroed_to_the_end_of_its_slack() {
        for len in [1, STAGGERED_FROM, HUGE_PAGE, 3 * HUGE_PAGE - 1] {
            let storage = Storage::new(len).unwrap();
            assert_eq!((storage.len(), storage.start().addr() % BUFFER_ALIGNMENT), (len, 0));
            // SAFETY: the storage owns these bytes.
            assert!(unsafe { std::slice::from_raw_parts(storage.start(), len + SLACK) }.iter().all(|&byte| byte == 0));
        }
    }
}
