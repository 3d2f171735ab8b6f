//! Who may change a file, and who has it open.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use memmap2::MmapRaw;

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
    #[cfg(target_os = "linux")]
    return unsafe { libc::getauxval(libc::AT_SECURE) != 0 };
    // SAFETY: as above.
    #[cfg(target_os = "macos")]
    return unsafe { libc::issetugid() != 0 };
}

/// Maps a file, for which [`is_in_use`] then holds until this process ends.
pub(crate) fn map_for_life(file: File) -> std::io::Result<&'static MmapRaw> {
    // Some network file systems have no locks. The command still sees its own descendants there.
    let _ = file.lock_shared();
    let map = Box::leak(Box::new(MmapRaw::map_raw(&file)?));
    // On Linux the mapping keeps the lock, even from a host that closes descriptors which it does not know.
    if cfg!(not(target_os = "linux")) {
        std::mem::forget(file);
    }
    Ok(map)
}

pub(crate) fn is_in_use(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}
