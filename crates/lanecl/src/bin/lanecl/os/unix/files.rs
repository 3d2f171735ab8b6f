//! What a name leads to, and a file's owner and permissions.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use crate::os::folder_of;

pub const NOWHERE: &std::ffi::CStr = c"/dev/null";
pub const STANDARD_INPUT: &str = "/dev/stdin";
const DESCRIPTORS: &str = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };
/// The most links that Linux follows in a path.
const MOST_LINKS: usize = 40;

/// Tells a file from all others, whatever its names.
#[derive(PartialEq)]
pub struct Identity(u64, u64);

impl Identity {
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().map(Self::from_metadata)
    }

    fn from_metadata(metadata: Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }
}

/// The path with no link in it, and the stream of this process's that it leads to, if any.
pub fn resolve(name: &Path) -> io::Result<(PathBuf, Option<File>)> {
    let (path, descriptor) = follow_links(name)?;
    let is_redirected = |&stream: &RawFd| {
        let metadata = duplicate(stream).and_then(|file| file.metadata());
        metadata.is_ok_and(|metadata| Some(Identity::from_metadata(metadata)) == Identity::of(name))
    };
    Ok((path, descriptor.or([1, 2].into_iter().find(is_redirected)).map(duplicate).transpose()?))
}

/// Follows links, even to a file that does not exist. It stops at a descriptor, such as `/dev/stdout` leads to.
fn follow_links(name: &Path) -> io::Result<(PathBuf, Option<RawFd>)> {
    let (mut path, descriptors) = (name.to_owned(), Path::new(DESCRIPTORS).canonicalize().ok());
    for _ in 0..MOST_LINKS {
        let file = path.file_name().filter(|_| !path.as_os_str().as_encoded_bytes().ends_with(b"/"));
        let (folder, file) = (folder_of(&path).canonicalize()?, file.ok_or(ErrorKind::IsADirectory)?);
        if Some(&folder) == descriptors.as_ref() && folder.join(file).symlink_metadata().is_ok() {
            return Ok((folder.join(file), file.to_string_lossy().parse().ok()));
        }
        let Ok(target) = folder.join(file).read_link() else { return Ok((folder.join(file), None)) };
        path = folder.join(target);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: it is open, and nothing in this process closes one that it did not open.
    Ok(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?.into())
}

pub fn is_program(_path: &Path, metadata: &Metadata) -> bool {
    metadata.mode() & 0o111 != 0
}

/// Only root may give a file away, and some file systems have no permissions, so this may do nothing.
pub fn copy_permissions(old: &Metadata, new: &File) {
    let _ = fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid())));
    let _ = new.set_permissions(Permissions::from_mode(old.mode() & 0o777));
}

pub fn let_all_read(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))
}

/// Lets every user into the folders that this process makes from now on, whatever root's own mask is.
pub fn share_new_folders() {
    // SAFETY: the call touches no memory.
    unsafe { libc::umask(0o022) };
}
