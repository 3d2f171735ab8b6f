//! Makes lanecl the only OpenCL platform of another program, with nothing installed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Failure;

const VARIABLE: &str = "LANECL_LIBRARY";

/// The absolute path of the library with the C ABI.
fn find() -> Result<PathBuf, Failure> {
    let name = format!("{}lanecl{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    let path = match std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        Some(path) => path.into(),
        None => std::env::current_exe().unwrap_or_default().with_file_name(&name),
    };
    path.canonicalize().ok().filter(|path| path.is_file()).ok_or_else(|| {
        Failure::new(format!("there is no library at {}: set {VARIABLE} to the path of {name}", path.display()))
    })
}

/// Points the OpenCL loaders of `command` and its children at the library alone. `scratch` must outlast them.
pub fn offer(command: &mut Command, scratch: &Path) -> Result<(), Failure> {
    let mut line: OsString = find()?.into();
    line.push("\n");
    // Some loaders put a file's name straight after the folder's, so this one ends in a separator.
    let vendors = scratch.join("vendors").join("");
    std::fs::create_dir(&vendors)
        .and_then(|()| std::fs::write(vendors.join("lanecl.icd"), line.as_encoded_bytes()))
        .map_err(|reason| Failure::new(format!("cannot write to {}: {reason}", vendors.display())))?;
    command.env("OCL_ICD_VENDORS", vendors).env_remove("OCL_ICD_FILENAMES");
    Ok(())
}
