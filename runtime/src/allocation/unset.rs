//! Which bytes of shared memory have never been set.
//!
//! The host writes to it with no call, so a shadow could not be kept. A new allocation is filled with a rare word instead,
//! and each checked launch makes a shadow from the words that still have it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use lanecl_abi::check::catalogue::origin::BUFFER_SHADOW;

use super::Storage;
use crate::check::Written;

const MARK: u32 = 0xe79b_d3b5;
/// An allocation that is never filled would be searched at every launch. After this many bytes, it counts as set.
const MOST_SEARCHED: usize = 1 << 30;
/// A larger allocation counts as set, since programs often use only a part of one, and marking it would touch it all.
const LARGEST: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Unset {
    searches_left: usize,
}

fn words(storage: &Storage) -> &[AtomicU32] {
    // SAFETY: the storage is aligned, and has these bytes.
    unsafe { std::slice::from_raw_parts(storage.start().cast(), storage.len() / 4) }
}

impl Unset {
    pub(crate) fn mark(storage: &Storage) -> Self {
        if storage.len() > LARGEST {
            return Self::default();
        }
        words(storage).iter().for_each(|word| word.store(MARK, Relaxed));
        Self { searches_left: MOST_SEARCHED / storage.len() }
    }

    /// `None` if all of it is set.
    pub(super) fn shadow(&mut self, storage: &Storage) -> Option<(Storage, Written)> {
        self.searches_left = self.searches_left.checked_sub(1)?;
        let is_marked = |word: &AtomicU32| word.load(Relaxed) == MARK;
        let marked = words(storage).iter().filter(|word| is_marked(word)).count();
        if marked == 0 {
            self.searches_left = 0;
            return None;
        }
        let shadow = Storage::new(storage.len()).ok()?;
        let unset = words(storage).iter().zip(words(&shadow)).filter(|(word, _)| is_marked(word));
        unset.for_each(|(_, bits)| bits.store(u32::from_ne_bytes([BUFFER_SHADOW; 4]), Relaxed));
        Some((shadow, if marked == words(storage).len() { Written::Nothing } else { Written::Some }))
    }
}
