//! Mappings for buffers, stacks and code.

use std::io;

use memmap2::{Mmap, MmapMut};
use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEMORY_BASIC_INFORMATION, PAGE_NOACCESS, VirtualProtect, VirtualQuery,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// Large pages take a privilege, and must be asked for when the mapping is made.
pub(crate) fn use_huge_pages(_map: &MmapMut, _offset: usize, _len: usize) {}

/// Whether all the pages of a range are mapped.
pub(crate) fn is_mapped(addresses: &std::ops::Range<usize>) -> bool {
    let (mut next, mut info) = (addresses.start, MEMORY_BASIC_INFORMATION::default());
    while next < addresses.end {
        // SAFETY: the record has this size, and any address may be asked about.
        if unsafe { VirtualQuery(next as *const _, &mut info, size_of_val(&info)) } == 0 || info.State != MEM_COMMIT {
            return false;
        }
        next = info.BaseAddress as usize + info.RegionSize;
    }
    true
}

/// `count` stacks of `stride` bytes, of which the lowest `guard` fault.
pub(crate) fn map_stacks(count: usize, stride: usize, guard: usize) -> Option<MmapMut> {
    let mut map = MmapMut::map_anon(stride.checked_mul(count)?).ok()?;
    for stack in map.chunks_mut(stride) {
        // SAFETY: the pages are in the mapping, and nothing will use them.
        unsafe { VirtualProtect(stack.as_ptr().cast(), guard, PAGE_NOACCESS, &mut 0) };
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
        // SAFETY: the range is mapped, and its contents do not change.
        unsafe { FlushInstructionCache(GetCurrentProcess(), map.as_ptr().cast(), len) };
        Ok(Self(map))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }
}
