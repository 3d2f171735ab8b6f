//! Files that only this user can change.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// With its parents, where those are missing.
pub(crate) fn create_private_folder(path: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a plain file for reading, unless another user could have written it.
pub(crate) fn open_if_private(path: &Path) -> Option<(File, Metadata)> {
    // Opening a named pipe would block.
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    let metadata = file.metadata().ok()?;
    // SAFETY: the call has no argument, and cannot fail.
    let is_own = metadata.uid() == unsafe { libc::geteuid() };
    (is_own && metadata.is_file() && metadata.mode() & 0o022 == 0).then_some((file, metadata))
}

/// Whether a file may have this size. Writing past the process's limit raises a signal that would end the host.
pub(crate) fn may_write(bytes: u64) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is a valid place for the result.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    bytes <= limit.rlim_cur
}

/// Whether the process has gained privileges, as a set-user-id program does. Its environment is then not to be trusted.
pub(crate) fn is_privileged() -> bool {
    // SAFETY: the call only reads what the kernel gave the process.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}
