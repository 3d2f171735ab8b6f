//! What a name leads to, and a file's permissions.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsHandle, BorrowedHandle};
use std::path::{Component, Path, PathBuf, Prefix};

use same_file::Handle;

use crate::os::folder_of;

pub const NOWHERE: &std::ffi::CStr = c"NUL";
pub const STANDARD_INPUT: &str = "CONIN$";

/// Tells a file from all others, however its name is spelled. It holds nothing open, which could bar a renaming.
#[derive(PartialEq)]
pub struct Identity(PathBuf);

impl Identity {
    pub fn of(path: &Path) -> Option<Self> {
        path.canonicalize().ok().map(Self)
    }
}

/// The path with no link in it, and the device, or the stream of this process's, that it leads to, if any.
pub fn resolve(name: &Path) -> io::Result<(PathBuf, Option<File>)> {
    let absolute = std::path::absolute(name)?;
    if matches!(absolute.components().next(), Some(Component::Prefix(it)) if matches!(it.kind(), Prefix::DeviceNS(_))) {
        return Ok((absolute, Some(File::options().write(true).open(name)?)));
    }
    let Ok(path) = name.canonicalize() else {
        let ends_as_folder = name.to_string_lossy().ends_with(std::path::is_separator);
        let file = name.file_name().filter(|_| !ends_as_folder).ok_or(ErrorKind::IsADirectory)?;
        return Ok((folder_of(name).canonicalize()?.join(file), None));
    };
    let named = Handle::from_path(&path).ok();
    let if_named = |stream: BorrowedHandle| {
        let file = File::from(stream.try_clone_to_owned().ok()?);
        (Some(Handle::from_file(file.try_clone().ok()?).ok()?) == named).then_some(file)
    };
    Ok((path, if_named(io::stdout().as_handle()).or_else(|| if_named(io::stderr().as_handle()))))
}

pub fn is_program(path: &Path, _metadata: &Metadata) -> bool {
    path.extension()
        .is_some_and(|own| ["exe", "com", "dll", "bat", "cmd"].iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// A new file takes its permissions from its folder, as the old one most likely did.
pub fn copy_permissions(_old: &Metadata, _new: &File) {}

/// As above.
pub fn let_all_read(_file: &File) -> io::Result<()> {
    Ok(())
}

/// As above.
pub fn share_new_folders() {}
