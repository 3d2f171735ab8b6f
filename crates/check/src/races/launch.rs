//! The races on global memory that no barrier could prevent. All threads fill one map, which is read when the launch ends.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::page::Page;
use super::{Access, Owners, Race};
use crate::bytes::PAGE;
use crate::locked;

const CHUNK_PAGES: usize = 32;

type Chunk = Mutex<[Page; CHUNK_PAGES]>;
type Chunks = FxHashMap<usize, Arc<Chunk>>;

/// Clear chunks, for later launches. Faulting their memory in again would take longer than most kernels do.
static SPARE: Mutex<Vec<Arc<Chunk>>> = Mutex::new(Vec::new());
const MOST_SPARE: usize = 320;

/// It never waits, since the host may have forked while another thread held the lock.
fn with_spare<T>(work: impl FnOnce(&mut Vec<Arc<Chunk>>) -> T) -> Option<T> {
    SPARE.try_lock().ok().map(|mut spare| work(&mut spare))
}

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
        chunks.values().for_each(|chunk| *locked(chunk) = Default::default());
    }

    /// Empties the map. `None` if memory has run out.
    pub fn find_races(&self, mut found: impl FnMut(Race)) -> Option<()> {
        for (number, mut chunk) in std::mem::take(&mut *locked(&self.chunks)) {
            for (index, page) in locked(&chunk).iter_mut().enumerate() {
                page.find_races(number * CHUNK_PAGES + index, self.owners, &mut found)?;
                page.drop_cells();
                page.clear();
            }
            // A launch that was stopped may still be writing to it.
            if Arc::get_mut(&mut chunk).is_some() {
                with_spare(|spare| spare.extend((spare.len() < MOST_SPARE).then_some(chunk)));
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
    /// Each access must lie in one page. `None` if memory has run out.
    ///
    /// Taking a lock waits for the stores before it, which mostly miss the cache. So neighbours share one.
    pub fn add(&mut self, accesses: &[Access]) -> Option<()> {
        let (owners, number) = (self.map.owners, |access: &Access| access.run.start / (PAGE * CHUNK_PAGES));
        for neighbours in accesses.chunk_by(|first, second| number(first) == number(second)) {
            let mut pages = locked(match self.known.get(&number(&neighbours[0])) {
                Some(chunk) => chunk,
                None => self.fetch(number(&neighbours[0]))?,
            });
            // Their misses overlap in a loop that has nothing else to do.
            let touched = neighbours.iter().map(|access| pages[access.run.start / PAGE % CHUNK_PAGES].touch(access));
            std::hint::black_box(touched.fold(0, |all, next| all ^ next));
            for access in neighbours {
                pages[access.run.start / PAGE % CHUNK_PAGES].add(access, owners)?;
            }
        }
        Some(())
    }

    #[cold]
    fn fetch(&mut self, number: usize) -> Option<&Arc<Chunk>> {
        crate::take_room(CHUNK_PAGES * PAGE)?;
        let mut chunks = locked(&self.map.chunks);
        chunks.try_reserve(1).and(self.known.try_reserve(1)).ok()?;
        let chunk = chunks.entry(number).or_insert_with(|| with_spare(Vec::pop).flatten().unwrap_or_default());
        Some(self.known.entry(number).or_insert(chunk.clone()))
    }
}
