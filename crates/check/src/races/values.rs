//! What has been written to a page. Two writes of the same value cannot go wrong, so only strict mode reports them.

use std::ops::Range;

use super::Access;
use crate::bytes::{PAGE, PageBits, words_of};

pub struct Values {
    written: PageBits,
    /// The bytes that have been given more than one value, or one that is not known.
    differs: PageBits,
    /// Whether any byte may have been written twice.
    pub has_repeats: bool,
    bytes: [u8; PAGE],
}

/// A bit for each byte in which two slices of up to 64 differ.
fn differences(old: &[u8], new: &[u8]) -> u64 {
    const LOW_BITS: u64 = u64::MAX / 0xff;
    let ((old_words, old_rest), (new_words, new_rest)) = (old.as_chunks::<8>(), new.as_chunks::<8>());
    let rest = old_rest.iter().zip(new_rest).rev().fold(0, |bits, (old, new)| bits << 1 | u64::from(old != new));
    old_words.iter().zip(new_words).rev().fold(rest, |bits, (&old, &new)| {
        let changed = u64::from_le_bytes(old) ^ u64::from_le_bytes(new);
        let tops = (changed | ((changed & (0x7f * LOW_BITS)) + 0x7f * LOW_BITS)) >> 7 & LOW_BITS;
        // The product gathers the bytes' low bits in its top byte.
        bits << 8 | tops.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

impl Values {
    /// `None` if memory has run out.
    pub fn new() -> Option<Box<Self>> {
        crate::take_room(size_of::<Self>()).and_then(|()| bytemuck::allocation::try_zeroed_box().ok())
    }

    pub fn clear(&mut self) {
        self.written = [0; _];
        if std::mem::take(&mut self.has_repeats) {
            self.differs = [0; _];
        }
    }

    #[inline]
    pub fn touch(&self, offset: usize) -> u64 {
        self.written[offset / 64] ^ u64::from(self.bytes[offset])
    }

    /// For a write that lies in this page.
    #[inline]
    pub fn note(&mut self, access: &Access) {
        if let Some(values) = access.adjacent_values() {
            return self.write(access.run.start % PAGE, values);
        }
        for index in 0..access.run.count {
            let offset = access.run.address(index) % PAGE;
            match access.value(index) {
                Some(value) => self.write(offset, value),
                None => {
                    words_of(offset..offset + access.run.bytes).for_each(|(word, mask)| self.differs[word] |= mask);
                    self.has_repeats = true;
                }
            }
        }
    }

    #[inline]
    fn write(&mut self, offset: usize, value: &[u8]) {
        for (word, mask) in words_of(offset..offset + value.len()) {
            let repeated = mask & self.written[word];
            if repeated != 0 && repeated & !self.differs[word] != 0 {
                self.has_repeats = true;
                let (low, length) = (mask.trailing_zeros() as usize, mask.count_ones() as usize);
                let (old, new) = (&self.bytes[64 * word + low..], &value[64 * word + low - offset..]);
                self.differs[word] |= repeated & differences(&old[..length], &new[..length]) << low;
            }
            self.written[word] |= mask;
        }
        self.bytes[offset..][..value.len()].copy_from_slice(value);
    }

    pub fn differ(&self, offsets: Range<usize>) -> bool {
        words_of(offsets).any(|(word, mask)| self.differs[word] & mask != 0)
    }
}

// SAFETY: it holds only integers and a flag.
unsafe impl bytemuck::Zeroable for Values {}
