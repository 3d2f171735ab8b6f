//! The bytes behind memory objects.

use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapMut;

use crate::limits::BUFFER_ALIGNMENT;
use crate::{Result, error, host};

const HUGE_PAGE: usize = 2 << 20;
/// From this size on, storage is mapped: its zeroes are free, and untouched pages cost nothing.
const MAPPED_FROM: usize = 256 << 10;
/// Spare bytes at the end. Kernels written for GPUs often overrun a little, and that must not hit the host's heap.
const SLACK: usize = 256;

/// Zeroed bytes, aligned for every OpenCL C type.
pub(crate) struct Storage {
    start: NonNull<u8>,
    len: usize,
    owner: Owner,
}

enum Owner {
    Heap(Layout),
    Map { _map: MmapMut },
}

// SAFETY: this owns its bytes and only hands out a raw pointer to them.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Storage {
    pub(crate) fn new(len: usize) -> Result<Self> {
        let storage = if len < MAPPED_FROM { Self::on_heap(len) } else { Self::mapped(len) };
        storage.ok_or_else(|| error!(MemObjectAllocationFailure, "the system refused {len} bytes"))
    }

    fn on_heap(len: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len + SLACK, BUFFER_ALIGNMENT).ok()?;
        // SAFETY: the layout's size is not zero.
        let start = NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) })?;
        Some(Self { start, len, owner: Owner::Heap(layout) })
    }

    fn mapped(len: usize) -> Option<Self> {
        let stagger = next_stagger();
        let used = len.checked_add(stagger + SLACK)?;
        let alignment = if len >= HUGE_PAGE { HUGE_PAGE } else { BUFFER_ALIGNMENT };
        let mut map = MmapMut::map_anon(used.checked_add(alignment)?).ok()?;
        let skipped = map.as_ptr().align_offset(alignment);
        if len >= HUGE_PAGE {
            // The ragged end stays in small pages, or it would cost a whole huge one.
            host::use_huge_pages(&map, skipped, used / HUGE_PAGE * HUGE_PAGE);
        }
        let start = NonNull::new(map.as_mut_ptr().wrapping_add(skipped + stagger))?;
        Some(Self { start, len, owner: Owner::Map { _map: map } })
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

/// An offset that differs from one large buffer to the next, within a page and in whole pages. Otherwise `a[i]`, `b[i]`
/// and `c[i]` fall in one cache set, and loads wait on stores whose addresses merely agree in the low 12 bits.
fn next_stagger() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let turn = COUNT.fetch_add(1, Ordering::Relaxed) % 16;
    turn * 4096 + turn * 5 * 256 % 4096
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Owner::Heap(layout) = self.owner {
            // SAFETY: `on_heap` allocated `start` with this layout.
            unsafe { std::alloc::dealloc(self.start(), layout) };
        }
    }
}
