//! How programs find OpenCL: an `.icd` file for a loader, and a search path for the loader itself.

use std::ffi::{CString, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use super::soname::name_as_loader;
pub use super::system::{LOADER, LOADER_PATH};
use super::system::{LOADER_NAMES, SEARCH_PATHS};
use crate::Failure;
use crate::os::{LIBRARY, first_in_path, folder_of, replace};

/// The name of the copy that is offered to a program.
pub const OFFERED_NAME: &str = LIBRARY;
pub const HOW_TO_GAIN_RIGHTS: &str = "run it as root";
const ICD: &str = "lanecl.icd";

pub fn system_folder() -> PathBuf {
    "/usr/local/lib/lanecl".into()
}

/// Makes `library`, which lies in a folder of ours, the only platform of `command` and its children.
pub fn offer(command: &mut Command, library: &Path) -> Result<(), Failure> {
    let scratch = folder_of(library);
    // A loader would pass over the library in silence.
    if forbids_code(scratch) {
        return Err(unfit(scratch, "it is mounted with noexec"));
    }
    // Some loaders put a file's name straight after the folder's, so this one ends in a separator.
    let folder = scratch.join("opencl").join("");
    if folder.as_os_str().as_bytes().iter().any(|byte| b":;".contains(byte)) {
        return Err(unfit(scratch, &format!("its name cannot go in {LOADER_PATH}")));
    }
    fill(&folder, library).map_err(Failure::cannot("write to", &folder))?;
    for variable in SEARCH_PATHS {
        command.env(variable, first_in_path(&folder, variable));
    }
    command.env("OCL_ICD_VENDORS", folder).env_remove("OCL_ICD_FILENAMES");
    Ok(())
}

fn fill(folder: &Path, library: &Path) -> io::Result<()> {
    // For a program that wants the system's loader, which may not exist.
    for path in LOADER_NAMES.iter().map(|name| folder.join(name)) {
        std::fs::create_dir_all(folder_of(&path))?;
        std::os::unix::fs::symlink(library, path)?;
    }
    // For one that brings a loader of its own, as PyOpenCL does.
    std::fs::write(folder.join(ICD), icd_text(library))
}

fn icd_text(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_bytes(), b"\n"].concat()
}

fn forbids_code(folder: &Path) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    // SAFETY: zeroes are a valid record, and both pointers are valid for the call.
    unsafe {
        #[cfg(target_os = "linux")]
        {
            let mut status: libc::statvfs = std::mem::zeroed();
            libc::statvfs(path.as_ptr(), &mut status) == 0 && status.f_flag & libc::ST_NOEXEC != 0
        }
        #[cfg(target_os = "macos")]
        {
            let mut status: libc::statfs = std::mem::zeroed();
            libc::statfs(path.as_ptr(), &mut status) == 0 && status.f_flags & libc::MNT_NOEXEC as u32 != 0
        }
    }
}

fn unfit(scratch: &Path, reason: &str) -> Failure {
    Failure::new(format!("cannot load the library from {}, since {reason}: set TMPDIR to another", scratch.display()))
}

/// The `.icd` file that tells loaders of an installed library.
pub struct Registration {
    icd: PathBuf,
    library: PathBuf,
}

impl Registration {
    pub fn new(prefix: Option<&Path>, library: &Path) -> Self {
        Self { icd: prefix.unwrap_or("/".as_ref()).join("etc/OpenCL/vendors").join(ICD), library: library.into() }
    }

    /// For messages.
    pub fn place(&self) -> &Path {
        &self.icd
    }

    pub fn exists(&self) -> bool {
        self.icd.symlink_metadata().is_ok()
    }

    /// Whether it is someone else's: a package manager's, say.
    pub fn is_foreign(&self) -> bool {
        // The prefix may have been spelled in another way.
        let folder_of = |library: &Path| library.parent().and_then(|folder| folder.canonicalize().ok());
        let is_ours = |named: &Path| {
            named == self.library
                || named.ends_with(LIBRARY) && folder_of(named).is_some_and(|at| Some(at) == folder_of(&self.library))
        };
        let text = std::fs::read(&self.icd);
        self.exists() && !text.is_ok_and(|text| is_ours(OsStr::from_bytes(text.trim_ascii_end()).as_ref()))
    }

    /// Says whether there was anything to write.
    pub fn write(&self) -> io::Result<bool> {
        replace(&self.icd, &icd_text(&self.library)).map(|()| true)
    }

    pub fn remove(&self) -> io::Result<()> {
        std::fs::remove_file(&self.icd)
    }

    /// What makes a loader use an installation under a prefix.
    pub fn setting(&self) -> String {
        format!("OCL_ICD_VENDORS={}/", folder_of(&self.icd).display())
    }
}
