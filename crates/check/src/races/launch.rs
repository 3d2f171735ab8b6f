//! The races on global memory that no barrier could prevent. All threads fill one map, which is read when the launch ends.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::page::Page;
use super::{Access, Owners, Race};
use crate::bytes::PAGE;
use crate::session::locked;

const CHUNK_PAGES: usize = 32;

type Chunk = [Mutex<Page>; CHUNK_PAGES];
type Chunks = FxHashMap<usize, Arc<Chunk>>;

pub struct LaunchMap {
    owners: Owners,
    chunks: Mutex<Chunks>,
}

impl LaunchMap {
    /// Work-items whose ids differ only in the low `local_bits` count as one, since their epochs have maps of their own.
    pub fn new(local_bits: u32) -> Self {
        Self { owners: Owners { item_mask: u64::MAX, local_bits }, chunks: Mutex::default() }
    }

    pub fn writer(&self) -> LaunchWriter<'_> {
        LaunchWriter { map: self, known: Chunks::default() }
    }

    pub fn clear(&self) {
        let chunks = std::mem::take(&mut *locked(&self.chunks));
        chunks.values().flat_map(|chunk| chunk.iter()).for_each(|page| *locked(page) = Page::default());
    }

    /// Empties the map. `None` if memory has run out.
    pub fn find_races(&self, mut found: impl FnMut(Race)) -> Option<()> {
        for (number, chunk) in std::mem::take(&mut *locked(&self.chunks)) {
            for (index, page) in chunk.iter().enumerate() {
                std::mem::take(&mut *locked(page)).find_races(number * CHUNK_PAGES + index, self.owners, &mut found)?;
            }
        }
        Some(())
    }
}

/// One thread's way into the map.
pub struct LaunchWriter<'a> {
    map: &'a LaunchMap,
    /// The chunks that it has used, so that it needs no lock to find them.
    known: Chunks,
}

impl LaunchWriter<'_> {
    /// `None` if memory has run out.
    #[inline]
    pub fn add(&mut self, access: &Access) -> Option<()> {
        let mut outcome = Some(());
        access.by_pages(|part| outcome = outcome.and_then(|()| self.add_in_page(part)));
        outcome
    }

    #[inline]
    fn add_in_page(&mut self, access: &Access) -> Option<()> {
        let (page, owners) = (access.run.start / PAGE, self.map.owners);
        let chunk = match self.known.get(&(page / CHUNK_PAGES)) {
            Some(chunk) => chunk,
            None => self.fetch(page / CHUNK_PAGES)?,
        };
        locked(&chunk[page % CHUNK_PAGES]).add(access, owners)
    }

    #[cold]
    fn fetch(&mut self, number: usize) -> Option<&Arc<Chunk>> {
        let mut chunks = locked(&self.map.chunks);
        chunks.try_reserve(1).and(self.known.try_reserve(1)).ok()?;
        Some(self.known.entry(number).or_insert(chunks.entry(number).or_default().clone()))
    }
}
