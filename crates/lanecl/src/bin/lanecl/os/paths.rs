//! What all systems do alike with names and files.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use super::files;

/// The file's name of the library with the C ABI.
pub const LIBRARY: &str = if cfg!(windows) {
    "lanecl.dll"
} else if cfg!(target_os = "macos") {
    "liblanecl.dylib"
} else {
    "liblanecl.so"
};

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref())
}

/// The search path that `variable` holds, with `folder` put in front.
pub fn first_in_path(folder: &Path, variable: &str) -> OsString {
    let mut search = folder.as_os_str().to_owned();
    // An empty entry would stand for the working folder.
    if let Some(rest) = std::env::var_os(variable).filter(|rest| !rest.is_empty()) {
        search.extend([if cfg!(windows) { ";" } else { ":" }.as_ref(), rest.as_os_str()]);
    }
    search
}

/// Writes a new file and renames it, since running programs may have the old one mapped.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(folder_of(path))?;
    let mut file = tempfile::NamedTempFile::new_in(folder_of(path))?;
    file.write_all(bytes)?;
    files::let_all_read(file.as_file())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
