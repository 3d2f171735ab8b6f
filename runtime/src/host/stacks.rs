//! Stacks for fibers. A thread's all lie in one mapping.

use corosensei::stack::{Stack, StackPointer};
use memmap2::MmapMut;

use super::system::map_stacks;

/// A multiple of every page size in use.
const GUARD: usize = 64 << 10;

/// Stacks of one size.
pub(crate) struct Stacks {
    map: MmapMut,
    /// The size of a stack with the guard below it.
    stride: usize,
}

impl Stacks {
    /// An older Linux has no guards between them. Kernels cannot recurse, so the caller knows the most that they need.
    pub(crate) fn new(count: usize, bytes_each: usize) -> Option<Self> {
        let stride = bytes_each.checked_next_multiple_of(GUARD)?.checked_add(GUARD)?;
        Some(Self { map: map_stacks(count, stride, GUARD)?, stride })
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

    /// All its pages are committed, so it never grows.
    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        corosensei::stack::StackTebFields {
            StackBase: self.base().get(),
            StackLimit: self.limit().get() + GUARD,
            DeallocationStack: self.limit().get(),
            GuaranteedStackBytes: 0,
        }
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, _stack_limit: usize, _guaranteed_stack_bytes: usize) {}
}
