//! Mappings for buffers, stacks and code.

use std::io;

use memmap2::{Advice, Mmap, MmapMut, MmapOptions};

/// Makes pages fault without splitting their mapping. Linux has it since 6.13.
const MADV_GUARD_INSTALL: libc::c_int = 102;

/// Asks for transparent huge pages in a part of `map`. A refusal only costs speed.
pub(crate) fn use_huge_pages(map: &MmapMut, offset: usize, len: usize) {
    let _ = map.advise_range(Advice::HugePage, offset, len);
}

/// `count` stacks of `stride` bytes, of which the lowest `guard` fault.
///
/// A process may have only some 65,000 mappings, and a work-group can need a thousand stacks on each thread. So a
/// kernel that would have to split the mapping gets no guards.
pub(crate) fn map_stacks(count: usize, stride: usize, guard: usize) -> Option<MmapMut> {
    let mut map = MmapOptions::new().len(stride.checked_mul(count)?).stack().no_reserve_swap().map_anon().ok()?;
    // A fiber touches a page or two, and a huge page would make all of its neighbours' room resident.
    let _ = map.advise(Advice::NoHugePage);
    for stack in map.chunks_mut(stride) {
        // SAFETY: the pages are in the mapping, and nothing will use them.
        if unsafe { libc::madvise(stack.as_mut_ptr().cast(), guard, MADV_GUARD_INSTALL) } != 0 {
            break;
        }
    }
    Some(map)
}

/// Memory that can be executed, and no longer written.
pub(crate) struct Executable(Mmap);

impl Executable {
    /// `fill` gets the bytes at their final address.
    pub(crate) fn new(len: usize, fill: impl FnOnce(&mut [u8])) -> io::Result<Self> {
        let mut map = MmapMut::map_anon(len)?;
        fill(&mut map);
        let map = map.make_exec()?;
        #[cfg(target_arch = "aarch64")]
        flush_instruction_cache(&map);
        Ok(Self(map))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(target_arch = "aarch64")]
fn flush_instruction_cache(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let std::ops::Range { start, end } = code.as_ptr_range();
    // SAFETY: the range is mapped, and its contents do not change.
    unsafe { __clear_cache(start, end) }
}
