//! The shared virtual memory of a context. Any host pointer works in a kernel, so this only owns and bounds it.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::{Access, Storage, Unset};
use crate::check::{Mapped, Region, Written};

/// With checks on, this many freed bytes or blocks are kept from reuse, so that a pointer to them is known to dangle.
const QUARANTINE_BYTES: usize = 256 << 20;
const QUARANTINE_BLOCKS: usize = 16384;

/// What the host wants to be told again about a shared allocation. It means nothing to the runtime.
pub type Label = Option<Arc<dyn Any + Send + Sync>>;

/// A block of shared virtual memory.
pub struct Allocation {
    pub start: usize,
    pub size: usize,
    pub label: Label,
}

/// How the host and kernels share an allocation.
#[derive(Clone, Copy, Debug)]
pub struct Sharing {
    pub kernel: Access,
    /// Whether the host must map it to use it, and unmap it for kernels.
    pub is_coarse: bool,
}

impl Sharing {
    pub const FREELY: Self = Self { kernel: Access::ALL, is_coarse: false };
}

struct Block {
    storage: Storage,
    sharing: Sharing,
    label: Label,
    mapped: Mapped,
    freed: bool,
    unset: Unset,
}

#[derive(Default)]
pub(crate) struct SharedMemory {
    /// By address.
    blocks: BTreeMap<usize, Block>,
    /// The freed ones among them, oldest first.
    quarantine: VecDeque<usize>,
    quarantined_bytes: usize,
}

impl SharedMemory {
    pub(crate) fn add(&mut self, storage: Storage, sharing: Sharing, label: Label, unset: Unset) {
        let start = storage.start() as usize;
        self.blocks.insert(start, Block { storage, sharing, label, mapped: Mapped::No, freed: false, unset });
    }

    /// Frees the block that starts at `address`, if there is one. Gives what the caller should drop with no lock held.
    pub(crate) fn free(&mut self, address: usize, quarantines: bool) -> Option<(Label, Vec<Storage>)> {
        let block = self.blocks.get_mut(&address).filter(|block| !block.freed)?;
        block.freed = true;
        let label = block.label.take();
        self.quarantine.push_back(address);
        self.quarantined_bytes += block.storage.len();
        let mut released = Vec::new();
        // The newest stays whatever its size.
        while self.quarantine.len() > usize::from(quarantines) && (!quarantines || self.is_over_quota()) {
            let oldest = self.blocks.remove(&self.quarantine.pop_front()?)?;
            self.quarantined_bytes -= oldest.storage.len();
            released.push(oldest.storage);
        }
        Some((label, released))
    }

    fn is_over_quota(&self) -> bool {
        self.quarantined_bytes > QUARANTINE_BYTES || self.quarantine.len() > QUARANTINE_BLOCKS
    }

    /// The live allocation that holds `address`.
    pub(crate) fn allocation(&self, address: usize) -> Option<Allocation> {
        let (&start, block) = self.blocks.range(..=address).next_back()?;
        let size = block.storage.len();
        (address - start < size && !block.freed).then(|| Allocation { start, size, label: block.label.clone() })
    }

    /// The block, live or freed, that holds `address` or ends at it.
    pub(crate) fn region(&self, address: usize) -> Option<Region> {
        let (&start, &Block { ref storage, sharing, mapped, freed, .. }) = self.blocks.range(..=address).next_back()?;
        let Access { read: readable, write: writable } = sharing.kernel;
        let region = Region { start, bytes: storage.len(), readable, writable, mapped, freed, ..Region::default() };
        (address - start <= region.bytes).then_some(region)
    }

    pub(crate) fn is_coarse(&self, address: usize) -> bool {
        let block = self.allocation(address).and_then(|allocation| self.blocks.get(&allocation.start));
        block.is_some_and(|block| block.sharing.is_coarse)
    }

    /// A shadow for one launch of the block that starts here, unless all of it is set. A kernel that `polls` may be told
    /// of what the host writes while it runs.
    pub(crate) fn shadow(&mut self, start: usize, polls: bool) -> Option<(Storage, Written)> {
        let block = self.blocks.get_mut(&start).filter(|block| block.sharing.is_coarse || !polls)?;
        block.unset.shadow(&block.storage)
    }

    /// Only a mapping of a whole allocation counts: kernels may use the rest of one that is mapped in part.
    pub(crate) fn map(&mut self, address: usize, size: usize, mapped: Mapped) {
        let block = self.blocks.get_mut(&address);
        if let Some(block) = block.filter(|block| block.sharing.is_coarse && block.storage.len() == size) {
            block.mapped = block.mapped.max(mapped);
        }
    }

    pub(crate) fn unmap(&mut self, address: usize) {
        if let Some(block) = self.blocks.get_mut(&address) {
            block.mapped = Mapped::No;
        }
    }
}
