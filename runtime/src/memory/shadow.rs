//! What checked mode knows about a memory object. Its sub-buffers and the images over it share that.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lanecl_abi::check::catalogue::origin::BUFFER_SHADOW;

use super::intervals::Intervals;
use super::{Access, Mapping, Memory, Storage};
use crate::check::{Mapped, Region, Written};
use crate::{Lock, Result};

/// The shadow of a new buffer is marked as unset in blocks of this size, when they are first needed. Some programs make
/// buffers as large as all of memory, and hardly touch them.
const MARKED_AT_ONCE: usize = 64 << 10;

pub(super) struct Shadow {
    /// The object's.
    addresses: Range<usize>,
    /// A byte for each of the object's, as [`Region::shadow`] describes.
    bits: Option<Storage>,
    /// The blocks of `bits` that are still zero, although their bytes are unset.
    unmarked: Lock<BTreeSet<usize>>,
    /// `None` if its bytes always count as set.
    written: Lock<Option<Written>>,
    /// How many launches have found it partly set.
    reviews: AtomicU64,
    /// The mappings whose commands have run.
    mappings: Lock<Intervals<Mapped>>,
}

impl Shadow {
    /// For an object whose bytes always count as set.
    pub(super) fn new(start: *mut u8, size: usize) -> Self {
        let (bits, unmarked, written, reviews, mappings) = Default::default();
        Self { addresses: start as usize..start as usize + size, bits, unmarked, written, reviews, mappings }
    }

    /// For a buffer that only commands can write. One that is set may yet have unset bytes copied into it.
    pub(super) fn followed(start: *mut u8, size: usize, is_set: bool) -> Result<Self> {
        let unmarked = Lock::new((0..if is_set { 0 } else { size.div_ceil(MARKED_AT_ONCE) }).collect());
        let written = Lock::new(Some(if is_set { Written::All } else { Written::Nothing }));
        Ok(Self { bits: Some(Storage::new(size)?), unmarked, written, ..Self::new(start, size) })
    }

    /// The shadow of these bytes, if it is followed. Whatever orders accesses to the object orders those to this.
    fn bits(&self, addresses: &Range<usize>) -> Option<(*mut u8, Written)> {
        let is_inside = self.addresses.start <= addresses.start && addresses.end <= self.addresses.end;
        assert!(is_inside, "the bytes are outside the object");
        let (bits, written) = (self.bits.as_ref()?, (*self.written.lock())?);
        let (start, end) = (addresses.start - self.addresses.start, addresses.end - self.addresses.start);
        let blocks = start / MARKED_AT_ONCE..end.div_ceil(MARKED_AT_ONCE);
        for first in self.unmarked.lock().extract_if(blocks, |_| true).map(|block| block * MARKED_AT_ONCE) {
            // SAFETY: the block is inside the storage, and nothing has been given its address yet.
            unsafe { bits.start().add(first).write_bytes(BUFFER_SHADOW, MARKED_AT_ONCE.min(bits.len() - first)) };
        }
        Some((bits.start().wrapping_add(start), written))
    }

    /// The same, if any of the object may be unset.
    fn unset_bits(&self, addresses: &Range<usize>) -> Option<*mut u8> {
        self.bits(addresses).filter(|&(_, written)| written != Written::All).map(|(bits, _)| bits)
    }

    fn note(&self, now: Written) {
        self.written.lock().iter_mut().for_each(|written| *written = now);
    }

    /// Counts the object's bytes at these addresses as set.
    pub(super) fn set(&self, addresses: Range<usize>) {
        if let Some(bits) = self.unset_bits(&addresses) {
            // SAFETY: the bytes are inside the storage.
            unsafe { bits.write_bytes(0, addresses.len()) };
            self.note(Written::Some);
        }
    }

    /// For a command that has set all of these bytes. It saves later launches from reading the shadow.
    pub(super) fn conclude(&self, addresses: Range<usize>) {
        if addresses == self.addresses {
            self.note(Written::All);
        }
    }

    pub(super) fn is_all_set(&self) -> bool {
        self.written.lock().is_none_or(|written| written == Written::All)
    }

    /// For bytes that have been copied here from an address in another object, or in this one.
    pub(super) fn copy(&self, addresses: Range<usize>, source: &Self, from: usize) {
        let bits = source.unset_bits(&(from..from + addresses.len())).zip(self.bits(&addresses));
        let Some((from, (to, _))) = bits else { return self.set(addresses) };
        self.note(Written::Some);
        // SAFETY: both ranges are inside their storage.
        unsafe { std::ptr::copy(from, to, addresses.len()) };
    }

    /// The offset in the object of the first of these bytes that is unset, and the object's size.
    pub(super) fn first_unset(&self, addresses: Range<usize>) -> Option<(usize, usize)> {
        const BLOCK: usize = 1024;
        // SAFETY: the bytes are inside the storage.
        let bits = unsafe { std::slice::from_raw_parts(self.unset_bits(&addresses)?, addresses.len()) };
        let block = bits.chunks(BLOCK).position(|block| block.iter().fold(0, |any, byte| any | byte) != 0)?;
        let at = block * BLOCK + bits[block * BLOCK..].iter().position(|&byte| byte != 0)?;
        Some((addresses.start - self.addresses.start + at, self.addresses.len()))
    }

    pub(super) fn add_mapping(&self, mapping: &Mapping) {
        self.mappings.lock().insert(mapping.bounds(), mapping.id, mapping.purpose.mapped());
    }

    pub(super) fn remove_mapping(&self, mapping: &Mapping) {
        self.mappings.lock().remove(mapping.bounds(), mapping.id);
    }

    fn mapped(&self, addresses: Range<usize>) -> Mapped {
        self.mappings.lock().meeting(addresses).copied().max().unwrap_or_default()
    }
}

impl Memory {
    pub(crate) fn addresses(&self) -> Range<usize> {
        self.start() as usize..self.start() as usize + self.size
    }

    /// From now on, counts as set all the bytes of it and of any object that it is part of, because something that the
    /// checks cannot follow may write them.
    pub fn assume_set(&self) {
        self.shadow.iter().for_each(|shadow| *shadow.written.lock() = None);
    }

    /// Before a launch: finds out whether all of the object has been set by now. That takes a pass over its shadow, so it is
    /// done ever more rarely.
    pub(crate) fn review_shadow(&self) {
        let Some(shadow) = self.shadow.as_ref().filter(|shadow| *shadow.written.lock() == Some(Written::Some)) else {
            return;
        };
        let is_due = (shadow.reviews.fetch_add(1, Relaxed) + 1).is_power_of_two();
        if is_due && shadow.first_unset(shadow.addresses.clone()).is_none() {
            shadow.note(Written::All);
        }
    }

    /// For a launch that may write it, once that has its [`Self::region`].
    pub(crate) fn expect_writes(&self) {
        self.shadow.iter().for_each(|shadow| shadow.note(Written::Some));
    }

    pub(crate) fn is_over_shared_memory(&self) -> bool {
        self.context.shared.lock().region(self.start() as usize).is_some()
    }

    /// The object as a launch that starts now finds it.
    pub(crate) fn region(&self) -> Region {
        let (start, Access { read: readable, write: writable }) = (self.start() as usize, self.usage.kernel);
        let shadow = self.shadow.as_deref();
        let bits = shadow.and_then(|shadow| shadow.bits(&self.addresses()));
        Region {
            start,
            bytes: self.size,
            readable,
            writable,
            mapped: shadow.map_or(Mapped::No, |shadow| shadow.mapped(self.addresses())),
            // A buffer may be made over shared memory.
            freed: self.context.shared.lock().region(start).is_some_and(|shared| shared.freed),
            shadow: bits.map_or(0, |(bits, _)| bits as usize),
            written: bits.map_or(Written::All, |(_, written)| written),
        }
    }
}
