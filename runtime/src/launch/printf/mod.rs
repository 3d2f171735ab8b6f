//! A launch's `printf` output. It is written when the launch ends, in the order of its work-groups, whichever threads
//! ran them. Whatever is lost on the way gets a warning.

mod format;
mod number;

use std::cell::RefCell;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use format::Misuse;
use lanecl_jit::Strings;

use crate::check::warn;
use crate::{Lock, host, limits};

static STDOUT_HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Whether a kernel's text could not be written, other than to a reader that had had enough.
pub fn stdout_has_failed() -> bool {
    STDOUT_HAS_FAILED.load(Relaxed)
}

/// Holds nothing for a kernel that does not print.
#[derive(Default)]
pub(super) struct Output(Option<Box<Buffer>>);

#[derive(Default)]
struct Buffer {
    kernel: String,
    pieces: Lock<Vec<Piece>>,
    /// It passes the limit with the first call that does not fit, so that no later and shorter one does.
    bytes: AtomicUsize,
    /// The first bad call, and its format.
    misuse: Lock<Option<(Misuse, String)>>,
}

/// The text of a run of units.
#[derive(Default)]
struct Piece {
    first_unit: u64,
    text: Vec<u8>,
    /// Why the rest is missing, if it is.
    cut: Option<Cut>,
}

#[derive(Clone, Copy)]
enum Cut {
    Limit,
    Memory,
}

impl Output {
    pub(super) fn of(kernel: &lanecl_jit::Kernel) -> Self {
        Self(kernel.prints.then(|| Box::new(Buffer { kernel: kernel.name.clone(), ..Buffer::default() })))
    }

    /// Collects the text of the run that starts at `first_unit`.
    pub(super) fn printer(&self, first_unit: u64) -> Printer<'_> {
        Printer { buffer: self.0.as_deref(), piece: Piece { first_unit, ..Piece::default() }.into() }
    }

    pub(super) fn write_out(&self) {
        let Some(Buffer { kernel, pieces, misuse, .. }) = self.0.as_deref() else { return };
        let mut pieces = std::mem::take(&mut *pieces.lock());
        pieces.sort_by_key(|piece| piece.first_unit);
        // Text after a cut would hide the hole before it.
        pieces.truncate(pieces.iter().position(|piece| piece.cut.is_some()).map_or(usize::MAX, |index| index + 1));
        if !pieces.is_empty()
            && let Err(reason) = host::write_stdout(pieces.iter().map(|piece| &piece.text[..]))
            && reason.kind() != ErrorKind::BrokenPipe
        {
            STDOUT_HAS_FAILED.store(true, Relaxed);
            warn(format_args!("printf in kernel '{kernel}' could not write to standard output: {reason}"));
        }
        match pieces.last().and_then(|piece| piece.cut) {
            Some(Cut::Limit) => {
                let limit = limits::PRINTF_BUFFER >> 20;
                warn(format_args!("printf in kernel '{kernel}' passed a launch's {limit} MiB, and the rest was lost"));
            }
            Some(Cut::Memory) => {
                warn(format_args!("printf in kernel '{kernel}' ran out of memory, and the rest was lost"))
            }
            None => {}
        }
        if let Some((misuse, format)) = misuse.lock().take() {
            warn(format_args!("printf({format:?}) in kernel '{kernel}' {}", misuse.consequence()));
        }
    }
}

pub(super) struct Printer<'a> {
    buffer: Option<&'a Buffer>,
    piece: RefCell<Piece>,
}

impl Printer<'_> {
    /// Returns 0, or else -1 and prints nothing: the format does not suit the record, or the launch's buffer is full.
    pub(super) fn printf(&self, format: &[u8], record: &[u8], strings: Strings) -> i32 {
        let mut piece = self.piece.borrow_mut();
        let Some(buffer) = self.buffer.filter(|_| piece.cut.is_none()) else { return -1 };
        let mut text = Vec::with_capacity(2 * format.len() + 32);
        if let Err(misuse) = format::format(&mut text, format, record, strings) {
            buffer.misuse.lock().get_or_insert_with(|| (misuse, String::from_utf8_lossy(format).into_owned()));
            if misuse != Misuse::WrongType {
                return -1;
            }
        }
        if buffer.bytes.fetch_add(text.len(), Relaxed) + text.len() > limits::PRINTF_BUFFER {
            piece.cut = Some(Cut::Limit);
        } else if piece.text.try_reserve(text.len()).is_err() {
            piece.cut = Some(Cut::Memory);
        } else {
            piece.text.extend(text);
        }
        -i32::from(piece.cut.is_some())
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        let piece = self.piece.get_mut();
        if let Some(buffer) = self.buffer.filter(|_| !piece.text.is_empty() || piece.cut.is_some()) {
            buffer.pieces.lock().push(std::mem::take(piece));
        }
    }
}
