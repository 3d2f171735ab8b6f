//! One thread's trace, and reading its records. [`lanecl_abi::check::trace`] has the format.

use std::ptr::NonNull;

use lanecl_abi::check::trace::{Event, HEADER_WORDS, SLACK_WORDS, Shape, Tag};

/// The records are still in the first cache when they are read.
const RECORD_WORDS: usize = 2048;
/// The address of the next record, and the limit.
const CONTROL_WORDS: usize = 2;

/// Compiled code writes to it through its address, so no reference to its words lasts while that runs.
pub struct Trace {
    start: NonNull<u64>,
    _storage: Vec<u64>,
}

impl Trace {
    /// An immediate one is full after each record.
    pub fn new(is_immediate: bool) -> Self {
        let limit = CONTROL_WORDS + if is_immediate { 0 } else { RECORD_WORDS };
        let mut storage = vec![0; CONTROL_WORDS + RECORD_WORDS + SLACK_WORDS];
        let start = NonNull::from(&mut storage[..]).cast();
        let trace = Self { start, _storage: storage };
        // SAFETY: the control words are inside the storage.
        unsafe { start.cast().write([CONTROL_WORDS, limit].map(|at| trace.address() + 8 * at)) };
        trace
    }

    pub fn address(&self) -> usize {
        self.start.as_ptr().expose_provenance()
    }

    /// Empties it, and gives what it held.
    pub fn take(&mut self) -> &[u64] {
        let first = self.address() + 8 * CONTROL_WORDS;
        // SAFETY: code appends whole records, and stops within the slack. None runs while this is borrowed.
        unsafe {
            let end = self.start.cast::<usize>().replace(first);
            std::slice::from_raw_parts(self.start.add(CONTROL_WORDS).as_ptr(), (end - first) / 8)
        }
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub first_key: u64,
    pub active: u64,
    /// The first lane's id.
    pub item: u64,
    pub tag: Tag,
    pub object: u32,
    pub shape: Shape,
    /// All of it.
    pub words: &'a [u64],
}

#[inline]
pub fn records(mut words: &[u64]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || Record::take(&mut words))
}

/// The positions of the ones in a word.
#[inline]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

impl<'a> Record<'a> {
    /// Takes the first record off some.
    #[inline]
    pub fn take(words: &mut &'a [u64]) -> Option<Self> {
        let &[first_key, active, item, label, shape] = words.first_chunk::<HEADER_WORDS>()?;
        let (tag, object, shape) = (Tag(label as u32), (label >> 32) as u32, Shape::from_bits(shape));
        let own = words.split_off(..usize::from(shape.words).max(HEADER_WORDS))?;
        Some(Record { first_key, active, item, tag, object, shape, words: own })
    }

    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        ones(self.active)
    }

    /// Empty if they are strided.
    #[inline]
    pub fn listed_keys(&self) -> &'a [u64] {
        &self.words[self.words.len().saturating_sub(self.shape.keys.into())..]
    }

    #[inline]
    pub fn key(&self, lane: usize) -> u64 {
        let strided = || self.first_key.wrapping_add((lane as i64 * i64::from(self.shape.stride)) as u64);
        self.listed_keys().get(lane).copied().unwrap_or_else(strided)
    }

    /// Whether all its lanes have one key.
    pub fn is_uniform(&self) -> bool {
        self.shape.keys == 0 && self.shape.stride == 0
    }

    /// Each lane's in turn, or nothing.
    #[inline]
    pub fn values(&self) -> &'a [u8] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.words[HEADER_WORDS..]);
        bytes.get(..usize::from(self.shape.values) * usize::from(self.shape.bytes)).unwrap_or_default()
    }
}

/// A vector's last few writes. A read of the same bytes races only with what the write does, and where all write the
/// same value it is as harmless as they are.
#[derive(Default)]
pub struct OwnWrites([(u64, u64, u64, u16, i16); 4]);

impl OwnWrites {
    /// Notes a plain write, and says whether this is a plain read of one.
    #[inline]
    pub fn hide(&mut self, record: &Record) -> bool {
        let own = (record.first_key, record.item, record.active, record.shape.bytes, record.shape.stride);
        let slot = &mut self.0[record.object as usize % 4];
        match record.tag.event() {
            Event::Write if record.shape.keys == 0 => *slot = own,
            Event::Read => return *slot == own && record.shape.keys == 0,
            _ => {}
        }
        false
    }
}
