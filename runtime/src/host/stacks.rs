//! Stacks for fibers. They share one mapping, since a process may have only some 65,000, and a work-group can need a
//! thousand stacks on each thread.

use corosensei::stack::{Stack, StackPointer};
use memmap2::{Advice, MmapMut, MmapOptions};

/// A multiple of every page size in use.
const GUARD: usize = 64 << 10;
/// Makes pages fault without splitting their mapping. Linux has it since 6.13.
const MADV_GUARD_INSTALL: libc::c_int = 102;

/// Stacks of one size.
pub(crate) struct Stacks {
    map: MmapMut,
    /// The size of a stack with the guard below it.
    stride: usize,
}

impl Stacks {
    /// An older system has no guards between them. Kernels cannot recurse, so the caller knows the most that they need.
    pub(crate) fn new(count: usize, bytes_each: usize) -> Option<Self> {
        let stride = bytes_each.checked_next_multiple_of(GUARD)?.checked_add(GUARD)?;
        let mut map = MmapOptions::new().len(stride.checked_mul(count)?).stack().no_reserve_swap().map_anon().ok()?;
        // A fiber touches a page or two, and a huge page would make all of its neighbours' room resident.
        let _ = map.advise(Advice::NoHugePage);
        for stack in map.chunks_mut(stride) {
            // SAFETY: the pages are in the mapping, and nothing will use them.
            if unsafe { libc::madvise(stack.as_mut_ptr().cast(), GUARD, MADV_GUARD_INSTALL) } != 0 {
                break;
            }
        }
        Some(Self { map, stride })
    }

    pub(crate) fn count(&self) -> usize {
        self.map.len() / self.stride
    }

    pub(crate) fn bytes_each(&self) -> usize {
        self.stride - GUARD
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = FiberStack<'_>> {
        // Each starts a little lower than the last. Otherwise all fibers' frames fall in the same few cache sets.
        let stride = self.stride;
        self.map.chunks_mut(stride).enumerate().map(move |(at, all)| FiberStack(&mut all[..stride - at * 448 % 4096]))
    }
}

/// One stack, with its guard.
pub(crate) struct FiberStack<'a>(&'a mut [u8]);

// SAFETY: the bytes are borrowed for as long as this lives, and both ends are aligned. See `Stacks::new` on overflow.
unsafe impl Stack for FiberStack<'_> {
    fn base(&self) -> StackPointer {
        self.limit().saturating_add(self.0.len())
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.as_ptr().expose_provenance()).expect("a mapping is not at address 0")
    }
}
