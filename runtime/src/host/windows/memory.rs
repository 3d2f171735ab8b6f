//! Mappings for buffers, stacks and code.

use std::io;

use memmap2::{Mmap, MmapMut};
use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::{PAGE_NOACCESS, VirtualProtect};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// Large pages take a privilege, and must be asked for when the mapping is made.
pub(crate) fn use_huge_pages(_map: &MmapMut, _offset: usize, _len: usize) {}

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
