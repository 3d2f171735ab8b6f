//! What new memory holds on a GPU: whatever was there before.

/// Fills memory with bytes that are the same in every run, and of which no word is zero or a small float.
///
/// # Safety
/// The bytes must be valid for writing.
pub(crate) unsafe fn garble(start: *mut u8, len: usize) {
    // SAFETY: the caller's promise.
    let bytes = unsafe { std::slice::from_raw_parts_mut(start, len) };
    let word = |index: u32| (index.wrapping_add(1).wrapping_mul(0x9e37_79b1) | 0x5000_0001).to_le_bytes();
    let (words, rest) = bytes.as_chunks_mut::<4>();
    words.iter_mut().enumerate().for_each(|(index, own)| *own = word(index as u32));
    rest.copy_from_slice(&word(0)[..rest.len()]);
}
