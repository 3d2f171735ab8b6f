//! A launch's `printf` output. It is written when the launch ends, in the order of its work-groups, whichever threads
//! ran them.

mod format;
mod number;

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use lanecl_jit::Strings;

use crate::{Lock, host, limits};

#[derive(Default)]
pub(super) struct Output {
    /// The text of each run of units, with the first of them.
    pieces: Lock<Vec<(u64, Vec<u8>)>>,
    bytes: AtomicUsize,
}

impl Output {
    /// Collects the text of the run that starts at `unit`.
    pub(super) fn printer(&self, unit: u64) -> Printer<'_> {
        Printer { output: self, unit, text: RefCell::default() }
    }

    pub(super) fn write_out(&self) {
        if self.bytes.load(Ordering::Relaxed) > 0 {
            let mut pieces = self.pieces.lock();
            pieces.sort_by_key(|&(unit, _)| unit);
            host::write_stdout(&pieces.drain(..).flat_map(|(_, text)| text).collect::<Vec<_>>());
        }
    }
}

pub(super) struct Printer<'a> {
    output: &'a Output,
    unit: u64,
    text: RefCell<Vec<u8>>,
}

impl Printer<'_> {
    /// Returns 0, or else -1 and prints nothing: the format does not suit the record, or the launch's buffer is full.
    pub(super) fn printf(&self, format: &[u8], record: &[u8], strings: Strings) -> i32 {
        let mut text = self.text.borrow_mut();
        let start = text.len();
        let is_valid = format::format(&mut text, format, record, strings).is_some();
        let grow = |bytes: usize| Some(bytes + (text.len() - start)).filter(|&bytes| bytes <= limits::PRINTF_BUFFER);
        if is_valid && self.output.bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).is_ok() {
            return 0;
        }
        text.truncate(start);
        -1
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        let text = self.text.get_mut();
        if !text.is_empty() {
            self.output.pieces.lock().push((self.unit, std::mem::take(text)));
        }
    }
}
