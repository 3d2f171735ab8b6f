//! What checked mode knows about a memory object. Its sub-buffers and the images over it share that.

use std::ops::Range;

use super::intervals::Intervals;
use super::{Access, Mapping, Memory, Storage};
use crate::check::{Mapped, Region};
use crate::{Lock, Result};

pub(super) struct Shadow {
    /// The address of the object's first byte.
    start: usize,
    /// A byte for each of the object's, as [`Region::unset`] describes.
    unset: Option<Storage>,
    /// The mappings whose commands have run.
    mappings: Lock<Intervals<Mapped>>,
}

impl Shadow {
    /// For an object whose bytes all count as set.
    pub(super) fn new(start: *mut u8) -> Self {
        Self { start: start as usize, unset: None, mappings: Lock::default() }
    }

    /// For an object with no contents yet.
    pub(super) fn unset(start: *mut u8, size: usize) -> Result<Self> {
        let unset = Storage::new(size)?;
        // SAFETY: the storage is new, and has this size.
        unsafe { unset.start().write_bytes(0xff, size) };
        Ok(Self { unset: Some(unset), ..Self::new(start) })
    }

    /// Counts the object's bytes at these addresses as set.
    pub(super) fn set(&self, addresses: Range<usize>) {
        if let Some(unset) = &self.unset {
            let offset = addresses.start - self.start;
            assert!(offset + addresses.len() <= unset.len(), "the bytes are outside the object");
            // SAFETY: the bytes are inside the storage. Whatever orders accesses to the object orders these.
            unsafe { unset.start().add(offset).write_bytes(0, addresses.len()) };
        }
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
    fn addresses(&self) -> Range<usize> {
        self.start() as usize..self.start() as usize + self.size
    }

    /// Counts all its bytes as set, because something that the checks cannot follow may write them.
    pub fn assume_set(&self) {
        if let Some(shadow) = &self.shadow {
            shadow.set(self.addresses());
        }
    }

    /// The object as a launch that starts now finds it.
    pub(crate) fn region(&self) -> Region {
        let (start, Access { read: readable, write: writable }) = (self.start() as usize, self.usage.kernel);
        let shadow = self.shadow.as_deref();
        let unset = shadow.and_then(|shadow| Some(shadow.unset.as_ref()?.start() as usize + (start - shadow.start)));
        Region {
            start,
            bytes: self.size,
            readable,
            writable,
            mapped: shadow.map_or(Mapped::No, |shadow| shadow.mapped(self.addresses())),
            // A buffer may be made over shared memory.
            freed: self.context.shared.lock().region(start).is_some_and(|shared| shared.freed),
            unset: unset.unwrap_or(0),
        }
    }
}
