//! The variables that `lanecl exec` and `lanecl check` hand to their children.
//!
//! Test runners and launchers often pass on only the variables that they know. So the command also saves ours in its
//! temporary folder, where a process that is still offered the library finds them.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs::canonicalize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::host;

/// How the name of each of our variables starts.
pub const PREFIX: &str = "LANECL_";
/// Names a library for the command to offer in place of its own.
pub const LIBRARY: &str = "LANECL_LIBRARY";
/// Names the file of the library that is on offer.
pub const OFFERED: &str = "LANECL_OFFERED";
/// The checks that `lanecl check` asks for, in the form of `LANECL_CHECK`.
pub const REQUIRED_CHECKS: &str = "LANECL_REQUIRED_CHECKS";
/// The folder in which `lanecl profile` wants recordings.
pub const RECORDING: &str = "LANECL_RECORDING";
/// Which launches it wants counted: `all`, `some` or `none`.
pub const COUNTED: &str = "LANECL_COUNTED_LAUNCHES";
/// How the name of the command's temporary folder starts.
pub const FOLDER_PREFIX: &str = "lanecl-offer-";
/// In that folder: the [`Variables`], in `postcard`'s format.
const SAVED: &str = "saved-variables";
/// The variable by which the command offers the library to a loader.
const LOADER_PATH: &str = if cfg!(windows) { "OCL_ICD_FILENAMES" } else { "OCL_ICD_VENDORS" };
/// The variable by which it offers the library in a loader's place.
const LINKER_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

pub type Variables = BTreeMap<String, OsString>;

/// Those of the environment's variables that are ours.
pub fn environment() -> Variables {
    let ours = env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()));
    ours.map(|(name, value)| (name.to_string_lossy().into_owned(), value)).collect()
}

/// The environment's as they were at the first call, and any that the command saved and this process has not got.
pub(crate) fn variables() -> &'static Variables {
    static ALL: LazyLock<Variables> =
        LazyLock::new(|| saved().unwrap_or_default().into_iter().chain(environment()).collect());
    &ALL
}

pub fn save(folder: &Path, variables: &Variables) -> std::io::Result<()> {
    std::fs::write(folder.join(SAVED), postcard::to_allocvec(variables).map_err(std::io::Error::other)?)
}

/// A process that is not under the command touches no file here.
fn saved() -> Option<Variables> {
    let lists = Vec::from_iter([LINKER_PATH, LOADER_PATH].iter().filter_map(env::var_os));
    let paths: Vec<PathBuf> = host::own_path().into_iter().chain(lists.iter().flat_map(env::split_paths)).collect();
    let is_ours = |folder: &&Path| {
        folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes()))
    };
    let folder = paths.iter().flat_map(|path| path.ancestors().take(3)).find(is_ours)?;
    postcard::from_bytes(&std::fs::read(folder.join(SAVED)).ok()?).ok()
}

/// Whether this process's loader finds a copy of the library that the command offers, and this code is in another.
pub fn another_copy_is_offered() -> bool {
    let Some(offered) = variables().get(OFFERED).and_then(|path| canonicalize(path).ok()) else { return false };
    let searched = env::var_os(LOADER_PATH).and_then(|path| canonicalize(path).ok());
    searched.is_some_and(|searched| searched.parent() == offered.parent())
        && host::own_path().and_then(|own| canonicalize(own).ok()).is_some_and(|own| own != offered)
}
