//! For each piece of memory: an earlier plain write, read and atomic write, and the value that was last written.

use rustc_hash::FxHashMap;

const PAGE_BITS: u32 = 12;
const PAGE: usize = 1 << PAGE_BITS;
/// A page starts with a cell for each piece of this many bits of address, and is split as finely as its accesses need.
const COARSEST: u32 = 4;
const CACHED: usize = 64;

/// The bits of three [`super::Stamp`]s, or 0: the plain write, the read and the atomic write.
pub type Cell = [u64; 3];

struct Page {
    piece_bits: u32,
    cells: Vec<Cell>,
    values: Vec<u8>,
}

impl Page {
    #[cold]
    fn split(&mut self, piece_bits: u32) -> Option<()> {
        let (count, mut cells) = (PAGE >> piece_bits, Vec::new());
        crate::take_room(count * size_of::<Cell>() + PAGE)?;
        cells.try_reserve_exact(count).ok()?;
        let inherited =
            |index: usize| self.cells.get(index >> (self.piece_bits - piece_bits)).copied().unwrap_or_default();
        cells.extend((0..count).map(inherited));
        self.values.try_reserve_exact(PAGE - self.values.len()).ok()?;
        self.values.resize(PAGE, 0);
        (self.piece_bits, self.cells) = (piece_bits, cells);
        Some(())
    }
}

pub struct Cells {
    pages: Vec<Page>,
    by_number: FxHashMap<usize, usize>,
    /// Recent entries of `by_number`.
    cache: [(usize, usize); CACHED],
}

impl Cells {
    pub fn new() -> Self {
        Self { pages: Vec::new(), by_number: FxHashMap::default(), cache: [(usize::MAX, 0); CACHED] }
    }

    /// The cell that starts at an address, and the value of the bytes that it covers, which are at most `bytes`.
    /// `None` if memory runs out.
    #[inline(always)]
    pub fn at(&mut self, address: usize, bytes: usize) -> Option<(&mut Cell, &mut [u8])> {
        let (page, needed) = (self.page(address >> PAGE_BITS)?, (address | bytes | 1 << COARSEST).trailing_zeros());
        if page.piece_bits > needed {
            page.split(needed)?;
        }
        Some((
            &mut page.cells[(address % PAGE) >> page.piece_bits],
            &mut page.values[address % PAGE..][..1 << page.piece_bits],
        ))
    }

    #[inline]
    fn page(&mut self, number: usize) -> Option<&mut Page> {
        let slot = (number ^ number >> 6 ^ number >> 12) % CACHED;
        if self.cache[slot].0 != number {
            self.cache[slot] = (number, self.find_page(number)?);
        }
        Some(&mut self.pages[self.cache[slot].1])
    }

    #[cold]
    fn find_page(&mut self, number: usize) -> Option<usize> {
        self.by_number.try_reserve(1).and(self.pages.try_reserve(1)).ok()?;
        Some(*self.by_number.entry(number).or_insert_with(|| {
            self.pages.push(Page { piece_bits: PAGE_BITS, cells: Vec::new(), values: Vec::new() });
            self.pages.len() - 1
        }))
    }
}
