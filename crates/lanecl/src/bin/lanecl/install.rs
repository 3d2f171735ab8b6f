//! `lanecl install` and `uninstall`: a copy of the library, and the record that tells the OpenCL loader of it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::os::loader::{self, Registration};
use crate::os::{LIBRARY, files, replace};
use crate::{Failure, library, show};

#[derive(clap::Args)]
pub struct Options {
    /// Write only under DIR, in place of the system's folders
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

/// The parts of one installation.
struct Places {
    /// Ours alone, so the stand-in for the loader in it shadows the real one only for those who ask.
    folder: PathBuf,
    library: PathBuf,
    loader: PathBuf,
    registration: Registration,
}

impl Places {
    fn new(options: &Options) -> Result<Self, Failure> {
        let absolute = |prefix| std::path::absolute(prefix).map_err(Failure::cannot("find", prefix));
        let prefix = options.prefix.as_deref().map(absolute).transpose()?;
        let folder = prefix.as_ref().map_or_else(loader::system_folder, |prefix| prefix.join("lib").join("lanecl"));
        let (library, loader) = (folder.join(LIBRARY), folder.join(loader::LOADER));
        Ok(Self { registration: Registration::new(prefix.as_deref(), &library), folder, library, loader })
    }

    /// Those of the registration and the loader that exist, but are someone else's.
    fn foreign(&self) -> Vec<&Path> {
        // Every release of the library has the names of its variables in it.
        let loader_is_ours = std::fs::read(&self.loader).is_ok_and(|bytes| bytes.windows(7).any(|at| at == b"LANECL_"));
        let all = [
            (self.registration.place(), self.registration.is_foreign()),
            (&self.loader, exists(&self.loader) && !loader_is_ours),
        ];
        all.into_iter().filter_map(|(path, is_foreign)| is_foreign.then_some(path)).collect()
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn install(options: &Options) -> Result<i32, Failure> {
    let places = Places::new(options)?;
    if let Some(path) = places.foreign().first() {
        return Err(Failure::new(format!("{} belongs to another installation: remove that first", path.display())));
    }
    if places.library.as_os_str().as_encoded_bytes().contains(&b'\n') {
        return Err(Failure::usage("a loader cannot be told of a path with a line end in it".into()));
    }
    let copies = [(&places.library, library::bytes()?), (&places.loader, library::bytes_as_loader()?.into())];
    if options.prefix.is_none() {
        files::share_new_folders();
    }
    for (path, bytes) in copies {
        replace(path, &bytes).map_err(refused("write", path))?;
        show(format_args!("wrote {}", path.display()))?;
    }
    let Places { registration, folder, .. } = places;
    if registration.write().map_err(refused("write", registration.place()))? {
        show(format_args!("wrote {}", registration.place().display()))?;
    }
    if options.prefix.is_some() {
        show(format_args!("to use it through a loader, set {}", registration.setting()))?;
        show(format_args!("to use it with no loader, put {} in {}", folder.display(), loader::LOADER_PATH))?;
    }
    Ok(0)
}

pub fn uninstall(options: &Options) -> Result<i32, Failure> {
    let places = Places::new(options)?;
    let (foreign, registration) = (places.foreign(), &places.registration);
    let mut removed = 0;
    let mut remove = |path: &Path, is_there: bool, remove: &dyn Fn() -> io::Result<()>| {
        if foreign.contains(&path) {
            show(format_args!("left {}, which belongs to another installation", path.display()))?;
        } else if is_there {
            remove().map_err(refused("remove", path))?;
            show(format_args!("removed {}", path.display()))?;
            removed += 1;
        }
        Ok::<(), Failure>(())
    };
    remove(registration.place(), registration.exists(), &|| registration.remove())?;
    for path in [&places.loader, &places.library] {
        remove(path, exists(path), &|| std::fs::remove_file(path))?;
    }
    let mut folders = places.loader.ancestors().skip(1).take_while(|folder| folder.starts_with(&places.folder));
    if removed == 0 {
        show(format_args!("nothing is installed in {}", places.folder.display()))?;
    } else if folders.try_for_each(std::fs::remove_dir).is_ok() {
        show(format_args!("removed {}", places.folder.display()))?;
    }
    Ok(0)
}

fn refused(verb: &str, path: &Path) -> impl Fn(io::Error) -> Failure {
    move |reason| {
        let is_denied = reason.kind() == ErrorKind::PermissionDenied;
        let mut failure = Failure::cannot(verb, path)(reason);
        if is_denied {
            failure.message += &format!(": {}, or give a --prefix of your own", loader::HOW_TO_GAIN_RIGHTS);
        }
        failure
    }
}
