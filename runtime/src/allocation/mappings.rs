//! The mappings behind large buffers. A new page costs a fault, which is slower than most kernels that write to it. So a
//! few released mappings are kept for the next buffers, and a new one is filled with pages in the background.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use memmap2::MmapMut;

use crate::host::{self, Machine};
use crate::sync::Lock;
use crate::{Settings, background};

pub(super) const HUGE_PAGE: usize = 2 << 20;
/// A larger buffer gets neither service, since programs often use only a part of one.
const LARGEST: usize = 66 << 20;
const MOST_KEPT: usize = 8;
const MOST_KEPT_BYTES: usize = 128 << 20;

/// The most recently released come last.
static KEPT: Lock<Vec<MmapMut>> = Lock::new(Vec::new());
/// The bytes of live mappings that were filled ahead of use.
static FILLED_BYTES: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Mapping {
    /// It is taken only when this is dropped.
    map: Option<Arc<MmapMut>>,
    filled_bytes: usize,
}

fn aligned_start(map: &MmapMut) -> usize {
    map.as_ptr().align_offset(HUGE_PAGE)
}

/// What lanecl may make resident beyond what the program touches, for each of the two purposes.
fn spare_bytes() -> usize {
    Machine::get().memory as usize / 32
}

impl Mapping {
    /// At least `size` zeroed bytes, from the start of a huge page.
    pub(super) fn new(size: usize) -> Option<Self> {
        if let Some(mut map) = take_kept(size) {
            let start = aligned_start(&map);
            map[start..start + size].fill(0);
            return Some(Self { map: Some(Arc::new(map)), filled_bytes: 0 });
        }
        let length = size.checked_add(HUGE_PAGE)?.checked_next_multiple_of(HUGE_PAGE / 8)?;
        let without_kept = |_| MmapMut::map_anon(length);
        let map = MmapMut::map_anon(length).inspect_err(|_| KEPT.lock().clear()).or_else(without_kept).ok()?;
        // The ragged end stays in small pages, or it would cost a whole huge one.
        host::use_huge_pages(&map, aligned_start(&map), size / HUGE_PAGE * HUGE_PAGE);
        Some(Self { map: Some(Arc::new(map)), filled_bytes: 0 })
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.map.as_ref().map_or(std::ptr::null_mut(), |map| map.as_ptr().cast_mut().wrapping_add(aligned_start(map)))
    }

    /// Has an idle thread fault the first `size` bytes in, within a bound on all mappings together.
    pub(super) fn fill_ahead(&mut self, size: usize) {
        let add = |filled: usize| Some(filled + size).filter(|&sum| sum <= spare_bytes());
        if size <= LARGEST && Settings::get().threads > 1 && FILLED_BYTES.fetch_update(Relaxed, Relaxed, add).is_ok() {
            self.filled_bytes = size;
            let map = self.map.as_ref().map(Arc::downgrade).unwrap_or_default();
            background::spawn(move || fill(&map, size));
        }
    }
}

/// It goes from the end, and so meets a command that starts at the front half way. It stops if the buffer is released.
fn fill(map: &Weak<MmapMut>, size: usize) {
    for offset in (0..size).step_by(HUGE_PAGE).rev() {
        let Some(map) = map.upgrade() else { return };
        host::fault_in(&map, aligned_start(&map) + offset, HUGE_PAGE.min(size - offset));
    }
}

fn take_kept(size: usize) -> Option<MmapMut> {
    let mut kept = KEPT.lock();
    let suits = |map: &MmapMut| (size..size + size / 4).contains(&(map.len() - HUGE_PAGE));
    let index = kept.iter().rposition(suits)?;
    Some(kept.remove(index))
}

impl Drop for Mapping {
    fn drop(&mut self) {
        FILLED_BYTES.fetch_sub(self.filled_bytes, Relaxed);
        let Some(map) = self.map.take().and_then(Arc::into_inner).filter(|map| map.len() <= LARGEST + HUGE_PAGE) else {
            return;
        };
        let (mut kept, most_bytes) = (KEPT.lock(), MOST_KEPT_BYTES.min(spare_bytes()));
        kept.push(map);
        while kept.len() > MOST_KEPT || kept.iter().map(|map| map.len()).sum::<usize>() > most_bytes {
            kept.remove(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_mapping_comes_back_zeroed_and_few_are_kept() {
        // No other test has buffers of about this size.
        const SIZE: usize = 21 << 20;
        let first = Mapping::new(SIZE).unwrap();
        let start = first.start();
        // SAFETY: the mapping has this many bytes.
        unsafe { start.write_bytes(7, SIZE) };
        drop(first);
        let [smaller, second] = [SIZE / 2, SIZE - 4096].map(|size| Mapping::new(size).unwrap());
        assert!(second.start() == start && smaller.start() != start);
        // SAFETY: as above.
        assert!(unsafe { std::slice::from_raw_parts(start, SIZE - 4096) }.iter().all(|&byte| byte == 0));
        drop([(); 20].map(|()| Mapping::new(SIZE)));
        assert!(KEPT.lock().iter().map(|map| map.len()).sum::<usize>() <= MOST_KEPT_BYTES);
    }
}
