//! The host's standard output.

use super::system::{flockfile, funlockfile, stdout};

/// Writes through the C library's `stdout`, so that a kernel's output keeps its place among the host's.
pub(crate) fn write_stdout<'a>(mut pieces: impl Iterator<Item = &'a [u8]>) -> std::io::Result<()> {
    let stream = stdout();
    // SAFETY: the stream is the C library's own, and each piece is readable.
    unsafe {
        flockfile(stream);
        let is_written = pieces.all(|bytes| libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stream) == bytes.len());
        let outcome =
            if is_written && libc::fflush(stream) == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) };
        funlockfile(stream);
        outcome
    }
}
