//! The library with the C ABI, and how to make it the only OpenCL platform of another program.

use std::borrow::Cow;
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanecl_runtime::offer::{self, LIBRARY as VARIABLE, Variables};
use tempfile::TempDir;

use crate::{Failure, soname};

pub const NAME: &str = "liblanecl.so";
pub const ICD: &str = "lanecl.icd";

static CARRIED: Option<&[u8]> = lanecl_embed::library!();

/// The library that the user wants in place of the one that the command carries.
fn chosen() -> Result<Option<PathBuf>, Failure> {
    let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) else { return Ok(None) };
    match Path::new(&path).canonicalize() {
        Ok(path) if path.is_file() => Ok(Some(path)),
        _ => Err(Failure::new(format!("there is no library at {}, which {VARIABLE} names", path.display()))),
    }
}

pub fn bytes() -> Result<Cow<'static, [u8]>, Failure> {
    match (chosen()?, CARRIED) {
        (Some(path), _) => std::fs::read(&path).map(Cow::Owned).map_err(Failure::cannot("read", &path)),
        (None, Some(bytes)) => Ok(bytes.into()),
        (None, None) => {
            Err(Failure::new(format!("this build carries no library: set {VARIABLE} to the path of {NAME}")))
        }
    }
}

/// The library, to be used in the loader's place.
pub fn bytes_as_loader() -> Result<Vec<u8>, Failure> {
    let mut bytes = bytes()?.into_owned();
    soname::name_as_loader(&mut bytes);
    Ok(bytes)
}

/// What an `.icd` file holds.
pub fn icd_text(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_bytes(), b"\n"].concat()
}

/// A private folder, which is removed when it is dropped.
pub fn scratch() -> Result<TempDir, Failure> {
    tempfile::Builder::new()
        .prefix(offer::FOLDER_PREFIX)
        .tempdir()
        .map_err(Failure::cannot("write to", &std::env::temp_dir()))
}

/// Makes the library the only platform of `command` and its children. `scratch` must outlast them.
pub fn offer(command: &mut Command, scratch: &Path) -> Result<(), Failure> {
    // One file serves as both loader and driver, so that a process which uses it in both ways has one set of objects.
    let library = unpack(scratch)?;
    // Some loaders put a file's name straight after the folder's, so this one ends in a separator.
    let folder = scratch.join("opencl").join("");
    let fill = || {
        std::fs::create_dir(&folder)?;
        // For a program that brings a loader of its own, as PyOpenCL does.
        std::fs::write(folder.join(ICD), icd_text(&library))?;
        // For one that wants the system's, which may not exist. Those that load it by hand use either name.
        [soname::LOADER, "libOpenCL.so"]
            .iter()
            .try_for_each(|name| std::os::unix::fs::symlink(&library, folder.join(name)))
    };
    fill().map_err(Failure::cannot("write to", &folder))?;

    if folder.as_os_str().as_bytes().iter().any(|byte| b":;".contains(byte)) {
        return Err(unfit(scratch, "its name cannot go in LD_LIBRARY_PATH"));
    }
    let mut search = folder.clone().into_os_string();
    // An empty entry would stand for the working folder.
    if let Some(rest) = std::env::var_os("LD_LIBRARY_PATH").filter(|rest| !rest.is_empty()) {
        search.extend([":".as_ref(), rest.as_os_str()]);
    }
    command.env("LD_LIBRARY_PATH", search).env("OCL_ICD_VENDORS", folder).env_remove("OCL_ICD_FILENAMES");
    command.env(offer::OFFERED, library);
    offer::save(scratch, &variables(command)).map_err(Failure::cannot("write to", scratch))
}

/// The variables of ours that `command` will start with.
pub fn variables(command: &Command) -> Variables {
    let added = command.get_envs().filter_map(|(name, value)| Some((name.to_str()?.to_owned(), value?.to_owned())));
    offer::environment().into_iter().chain(added.filter(|(name, _)| name.starts_with(offer::PREFIX))).collect()
}

fn unpack(scratch: &Path) -> Result<PathBuf, Failure> {
    // A loader would pass over the library in silence.
    if forbids_code(scratch) {
        return Err(unfit(scratch, "it is mounted with noexec"));
    }
    let path = scratch.join(NAME);
    std::fs::write(&path, bytes_as_loader()?).map_err(Failure::cannot("write", &path))?;
    Ok(path)
}

fn forbids_code(folder: &Path) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    // SAFETY: zeroes are a valid record, and both pointers are valid for the call.
    unsafe {
        let mut status: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut status) == 0 && status.f_flag & libc::ST_NOEXEC != 0
    }
}

fn unfit(scratch: &Path, reason: &str) -> Failure {
    Failure::new(format!("cannot load the library from {}, since {reason}: set TMPDIR to another", scratch.display()))
}
