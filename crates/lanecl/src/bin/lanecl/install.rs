//! `lanecl install` and `uninstall`: a copy of the library, and the file that tells the OpenCL loader of it.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::{Failure, library, show};

#[derive(clap::Args)]
pub struct Options {
    /// Use DIR/lib and DIR/etc, in place of the system's /usr/local/lib and /etc
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

/// The paths of one installation.
struct Places {
    /// Ours alone, so the stand-in for the loader in it shadows the real one only for those who ask.
    folder: PathBuf,
    library: PathBuf,
    loader: PathBuf,
    vendors: PathBuf,
    icd: PathBuf,
}

impl Places {
    fn new(options: &Options) -> Result<Self, Failure> {
        let absolute = |prefix| std::path::absolute(prefix).map_err(Failure::cannot("find", prefix));
        let prefix = options.prefix.as_deref().map(absolute).transpose()?;
        let folder = prefix.as_deref().unwrap_or("/usr/local".as_ref()).join("lib/lanecl");
        let vendors = prefix.as_deref().unwrap_or("/".as_ref()).join("etc/OpenCL/vendors");
        let (library, loader, icd) =
            (folder.join(library::NAME), folder.join(crate::soname::LOADER), vendors.join(library::ICD));
        Ok(Self { folder, library, loader, vendors, icd })
    }

    /// Those of the `.icd` file and the loader that exist, but are someone else's: a package manager's, say.
    fn foreign(&self) -> Vec<&Path> {
        // The prefix may have been spelled in another way.
        let folder_of = |library: &Path| library.parent().and_then(|folder| folder.canonicalize().ok());
        let is_ours = |named: &Path| {
            named == self.library
                || named.ends_with(library::NAME)
                    && folder_of(named).is_some_and(|at| Some(at) == folder_of(&self.library))
        };
        let icd_is_ours =
            std::fs::read(&self.icd).is_ok_and(|text| is_ours(OsStr::from_bytes(text.trim_ascii_end()).as_ref()));
        // Every release of the library has the names of its variables in it.
        let loader_is_ours = std::fs::read(&self.loader).is_ok_and(|bytes| bytes.windows(7).any(|at| at == b"LANECL_"));
        let all = [(self.icd.as_path(), icd_is_ours), (&self.loader, loader_is_ours)];
        all.into_iter().filter(|(path, is_ours)| !is_ours && path.symlink_metadata().is_ok()).map(|all| all.0).collect()
    }
}

pub fn install(options: &Options) -> Result<u8, Failure> {
    let places = Places::new(options)?;
    if let Some(path) = places.foreign().first() {
        return Err(Failure::new(format!("{} belongs to another installation: remove that first", path.display())));
    }
    if places.library.as_os_str().as_bytes().contains(&b'\n') {
        return Err(Failure::usage("an .icd file cannot name a path with a line end in it".into()));
    }
    let bytes = library::bytes()?;
    if options.prefix.is_none() {
        // SAFETY: the call touches no memory. It lets every user into the new folders, whatever root's own mask is.
        unsafe { libc::umask(0o022) };
    }
    for folder in [&places.folder, &places.vendors] {
        std::fs::create_dir_all(folder).map_err(refused("create", folder))?;
    }
    let wrote = |path: &Path, outcome: io::Result<()>| {
        outcome.map_err(refused("write", path))?;
        show(format_args!("wrote {}", path.display()))
    };
    wrote(&places.library, replace(&places.library, &bytes))?;
    wrote(&places.loader, replace(&places.loader, &library::bytes_as_loader()?))?;
    wrote(&places.icd, replace(&places.icd, &library::icd_text(&places.library)))?;
    if options.prefix.is_some() {
        show(format_args!("to use it through a loader, set OCL_ICD_VENDORS={}/", places.vendors.display()))?;
        show(format_args!("to use it with no loader, set LD_LIBRARY_PATH={}", places.folder.display()))?;
    }
    Ok(0)
}

pub fn uninstall(options: &Options) -> Result<u8, Failure> {
    let places = Places::new(options)?;
    let foreign = places.foreign();
    let mut removed = 0;
    for path in [&places.icd, &places.loader, &places.library] {
        if foreign.contains(&path.as_path()) {
            show(format_args!("left {}, which belongs to another installation", path.display()))?;
        } else if path.symlink_metadata().is_ok() {
            std::fs::remove_file(path).map_err(refused("remove", path))?;
            show(format_args!("removed {}", path.display()))?;
            removed += 1;
        }
    }
    if removed == 0 {
        show(format_args!("nothing is installed in {}", places.folder.display()))?;
    } else if std::fs::remove_dir(&places.folder).is_ok() {
        show(format_args!("removed {}", places.folder.display()))?;
    }
    Ok(0)
}

/// Writes a new file and renames it, since running programs may have the old one mapped.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(0o644))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn refused(verb: &str, path: &Path) -> impl Fn(io::Error) -> Failure {
    move |reason| {
        let is_denied = reason.kind() == ErrorKind::PermissionDenied;
        let mut failure = Failure::cannot(verb, path)(reason);
        if is_denied {
            failure.message += ": run it as root, or give a --prefix of your own";
        }
        failure
    }
}
