//! Sets of addresses: what a command has read and written.

use std::ops::Range;

use rustc_hash::FxHashMap;

pub const PAGE: usize = 4096;

/// A bit for each byte of a page.
pub type PageBits = [u64; PAGE / 64];

/// For a range that is not empty: each word of a bitmap that has some of its bits, and those.
#[inline]
pub fn words_of(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (range.start / 64..range.end.div_ceil(64)).map(move |word| {
        let (low, high) = (range.start.saturating_sub(64 * word), (range.end - 64 * word).min(64));
        (word, u64::MAX << low & u64::MAX >> (64 - high))
    })
}

/// The parts of a range that each lie in one page.
#[inline]
pub fn by_pages(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let pages = range.start / PAGE..range.end.div_ceil(PAGE);
    pages.map(move |page| range.start.max(page * PAGE)..range.end.min((page + 1) * PAGE)).filter(|it| !it.is_empty())
}

/// A set that is being gathered.
#[derive(Default)]
pub(crate) struct Bitmap(FxHashMap<usize, Box<PageBits>>);

impl Bitmap {
    fn page(&mut self, number: usize) -> &mut PageBits {
        self.0.entry(number).or_insert_with(|| Box::new([0; _]))
    }

    pub fn insert(&mut self, range: Range<usize>) {
        for part in by_pages(range) {
            let bits = self.page(part.start / PAGE);
            words_of(part).for_each(|(word, mask)| bits[word % (PAGE / 64)] |= mask);
        }
    }

    pub fn extend(&mut self, other: Self) {
        for (number, bits) in other.0 {
            self.page(number).iter_mut().zip(*bits).for_each(|(own, more)| *own |= more);
        }
    }
}

/// All of a range, or those bytes of a page that have their bit.
struct Piece(Range<usize>, Option<Box<PageBits>>);

impl Piece {
    fn word(&self, index: usize) -> u64 {
        self.1.as_ref().map_or(u64::MAX, |bits| bits[index % bits.len()])
    }
}

/// Its pieces are in order, and apart.
#[derive(Default)]
pub struct Bytes(Vec<Piece>);

impl Bytes {
    pub fn count(&self) -> usize {
        let ones = |bits: &PageBits| bits.iter().map(|word| word.count_ones() as usize).sum();
        self.0.iter().map(|Piece(range, bits)| bits.as_deref().map_or(range.len(), ones)).sum()
    }

    fn push(&mut self, piece: Piece) {
        match self.0.last_mut() {
            Some(Piece(last, None)) if piece.1.is_none() && last.end == piece.0.start => last.end = piece.0.end,
            _ if piece.0.is_empty() => {}
            _ => self.0.push(piece),
        }
    }

    /// The lowest address that is in both.
    fn first_shared(&self, other: &Self) -> Option<usize> {
        let (mut mine, mut theirs) = (self.0.iter().peekable(), other.0.iter().peekable());
        loop {
            let (&own, &their) = (mine.peek()?, theirs.peek()?);
            let common = own.0.start.max(their.0.start)..own.0.end.min(their.0.end);
            let shared = |(word, mask): (usize, u64)| {
                let both = mask & own.word(word) & their.word(word);
                (both != 0).then(|| 64 * word + both.trailing_zeros() as usize)
            };
            if let Some(address) = (!common.is_empty()).then(|| words_of(common).find_map(shared)).flatten() {
                return Some(address);
            }
            if own.0.end <= their.0.end {
                mine.next()
            } else {
                theirs.next()
            };
        }
    }
}

/// The ranges must be in order, and apart.
impl FromIterator<Range<usize>> for Bytes {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut bytes = Self::default();
        ranges.into_iter().for_each(|range| bytes.push(Piece(range, None)));
        bytes
    }
}

impl From<Bitmap> for Bytes {
    fn from(bitmap: Bitmap) -> Self {
        let (mut pages, mut bytes) = (Vec::from_iter(bitmap.0), Self::default());
        pages.sort_unstable_by_key(|&(number, _)| number);
        for (number, bits) in pages {
            let is_whole = bits.iter().all(|&word| word == u64::MAX);
            bytes.push(Piece(number * PAGE..(number + 1) * PAGE, (!is_whole).then_some(bits)));
        }
        bytes
    }
}

/// The bytes that a command has touched.
#[derive(Default)]
pub struct Footprint {
    pub reads: Bytes,
    pub writes: Bytes,
    /// Written with atomics.
    pub updates: Bytes,
}

impl Footprint {
    /// The lowest address at which two commands conflict, and whether each writes it.
    pub fn conflict(&self, other: &Self) -> Option<(usize, [bool; 2])> {
        let pairs = [
            (&self.writes, &other.writes, [true, true]),
            (&self.writes, &other.updates, [true, true]),
            (&self.updates, &other.writes, [true, true]),
            (&self.writes, &other.reads, [true, false]),
            (&self.updates, &other.reads, [true, false]),
            (&self.reads, &other.writes, [false, true]),
            (&self.reads, &other.updates, [false, true]),
        ];
        pairs.into_iter().filter_map(|(own, their, writes)| Some((own.first_shared(their)?, writes))).min()
    }

    /// Drops at least the addresses in a range.
    pub fn forget(&mut self, range: &Range<usize>) {
        for bytes in [&mut self.reads, &mut self.writes, &mut self.updates] {
            bytes.0.retain(|piece| piece.0.end <= range.start || range.end <= piece.0.start);
        }
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let pieces = [&self.reads, &self.writes, &self.updates].into_iter().flat_map(|bytes| &bytes.0);
        pieces.map(|piece| size_of::<Piece>() + piece.1.as_deref().map_or(0, size_of_val)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_shared_byte_is_the_one_that_a_scan_finds() {
        let ranges = |seed: usize| {
            (0..seed % 7).map(move |at| at * 3000 + seed * 37 % 900).map(move |at| at..at + 1 + seed * seed % 2000)
        };
        for (first, second) in (1..60).flat_map(|first| (1..60).map(move |second| (first, second))) {
            let mut bitmap = Bitmap::default();
            ranges(first).for_each(|range| bitmap.insert(range));
            let scanned = ranges(first).flatten().find(|address| ranges(second).any(|range| range.contains(address)));
            assert_eq!(Bytes::from(bitmap).first_shared(&ranges(second).collect()), scanned);
        }
    }
}
