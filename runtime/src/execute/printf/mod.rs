//! A launch's `printf` output. It is written when the launch ends, in the order of its work-groups, whichever threads
//! ran them. Whatever is lost on the way gets a warning.

mod format;
mod number;

use std::cell::RefCell;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use format::Misuse;

use crate::check::warn;
use crate::{Lock, host, limits};

/// Gives the string at an address of the kernel's, if it may be read.
pub(super) type Strings<'a> = &'a dyn Fn(usize) -> Option<&'a [u8]>;

static STDOUT_HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Whether a kernel's text could not be written, other than to a reader that had had enough.
pub fn stdout_has_failed() -> bool {
    STDOUT_HAS_FAILED.load(Relaxed)
}

/// Holds nothing for a kernel that does not print.
#[derive(Default)]
pub(crate) struct Output(Option<Box<Buffer>>);

#[derive(Default)]
struct Buffer {
    kernel: String,
    chunks: Lock<Vec<Chunk>>,
    /// It passes the limit with the first call that does not fit, so that no later and shorter one does.
    bytes: AtomicUsize,
    /// The first bad call, and its format.
    misuse: Lock<Option<(Misuse, String)>>,
}

/// The text of a run of units.
#[derive(Default)]
struct Chunk {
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
    pub(crate) fn of(kernel: &lanecl_jit::Kernel) -> Self {
        Self(kernel.prints.then(|| Box::new(Buffer { kernel: kernel.name.clone(), ..Buffer::default() })))
    }

    /// Collects the text of the run that starts at `first_unit`.
    pub(crate) fn printer(&self, first_unit: u64) -> Printer<'_> {
        Printer { buffer: self.0.as_deref(), chunk: Chunk { first_unit, ..Chunk::default() }.into() }
    }

    pub(crate) fn write_out(&self) {
        let Some(Buffer { kernel, chunks, misuse, .. }) = self.0.as_deref() else { return };
        let mut chunks = std::mem::take(&mut *chunks.lock());
        chunks.sort_by_key(|chunk| chunk.first_unit);
        // Text after a cut would hide the hole before it.
        chunks.truncate(chunks.iter().position(|chunk| chunk.cut.is_some()).map_or(usize::MAX, |index| index + 1));
        if !chunks.is_empty()
            && let Err(reason) = host::write_stdout(chunks.iter().map(|chunk| &chunk.text[..]))
            && reason.kind() != ErrorKind::BrokenPipe
        {
            STDOUT_HAS_FAILED.store(true, Relaxed);
            warn(format_args!("printf in kernel '{kernel}' could not write to standard output: {reason}"));
        }
        match chunks.last().and_then(|chunk| chunk.cut) {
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

pub(crate) struct Printer<'a> {
    buffer: Option<&'a Buffer>,
    chunk: RefCell<Chunk>,
}

impl Printer<'_> {
    /// Returns 0, or else -1 and prints nothing: the format does not suit the record, or the launch's buffer is full.
    pub(crate) fn printf(&self, format: &[u8], record: &[u8], strings: Strings) -> i32 {
        let mut chunk = self.chunk.borrow_mut();
        let Some(buffer) = self.buffer.filter(|_| chunk.cut.is_none()) else { return -1 };
        let mut text = Vec::with_capacity(2 * format.len() + 32);
        if let Err(misuse) = format::format(&mut text, format, record, strings) {
            buffer.misuse.lock().get_or_insert_with(|| (misuse, String::from_utf8_lossy(format).into_owned()));
            if misuse != Misuse::WrongType {
                return -1;
            }
        }
        if buffer.bytes.fetch_add(text.len(), Relaxed) + text.len() > limits::PRINTF_BUFFER {
            chunk.cut = Some(Cut::Limit);
        } else if chunk.text.try_reserve(text.len()).is_err() {
            chunk.cut = Some(Cut::Memory);
        } else {
            chunk.text.extend(text);
        }
        -i32::from(chunk.cut.is_some())
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        let chunk = self.chunk.get_mut();
        if let Some(buffer) = self.buffer.filter(|_| !chunk.text.is_empty() || chunk.cut.is_some()) {
            buffer.chunks.lock().push(std::mem::take(chunk));
        }
    }
}
