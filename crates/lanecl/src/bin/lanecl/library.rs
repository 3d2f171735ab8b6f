//! The library with the C ABI, and how to make it the only OpenCL platform of another program.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanecl_runtime::offer::{self, LIBRARY as VARIABLE, Variables};
use tempfile::TempDir;

use crate::Failure;
use crate::os::{LIBRARY, loader};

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
            Err(Failure::new(format!("this build carries no library: set {VARIABLE} to the path of {LIBRARY}")))
        }
    }
}

/// The library, to be used in the loader's place.
pub fn bytes_as_loader() -> Result<Vec<u8>, Failure> {
    let mut bytes = bytes()?.into_owned();
    loader::name_as_loader(&mut bytes);
    Ok(bytes)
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
    let library = scratch.join(loader::OFFERED_NAME);
    std::fs::write(&library, bytes_as_loader()?).map_err(Failure::cannot("write", &library))?;
    loader::offer(command, &library)?;
    command.env(offer::OFFERED, library);
    offer::save(scratch, &variables(command)).map_err(Failure::cannot("write to", scratch))
}

/// The variables of ours that `command` will start with.
pub fn variables(command: &Command) -> Variables {
    let added = command.get_envs().filter_map(|(name, value)| Some((name.to_str()?.to_owned(), value?.to_owned())));
    offer::environment().into_iter().chain(added.filter(|(name, _)| name.starts_with(offer::PREFIX))).collect()
}
