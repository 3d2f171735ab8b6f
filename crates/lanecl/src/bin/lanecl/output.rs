//! The files that the user asks for. Each is written whole or not at all.

use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Failure;

/// The most links that Linux follows in a path.
const MOST_LINKS: usize = 40;

pub struct Output {
    /// As the user spelled it.
    pub name: PathBuf,
    /// With no link in it.
    path: PathBuf,
    /// What was there.
    old: Option<Metadata>,
    way: Way,
}

enum Way {
    /// A new file is renamed into place.
    Replace,
    /// An empty file is filled, since whoever made it may have it open.
    Fill(File),
    /// A pipe, a device, or a descriptor that this process was given.
    Stream(File),
}

/// An output that is all on the disk, and only has to take its name.
pub struct Staged<'a>(&'a Output, Option<NamedTempFile>);

fn is_same(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref())
}

/// Follows links, even to a file that does not exist. It stops at a descriptor, such as `/dev/stdout` leads to.
fn resolve(name: &Path) -> io::Result<(PathBuf, Option<RawFd>)> {
    let (mut path, descriptors) = (name.to_owned(), Path::new("/proc/self/fd").canonicalize().ok());
    for _ in 0..MOST_LINKS {
        let file = path.file_name().filter(|_| !path.as_os_str().as_encoded_bytes().ends_with(b"/"));
        let (folder, file) = (folder_of(&path).canonicalize()?, file.ok_or(ErrorKind::IsADirectory)?);
        let Ok(target) = folder.join(file).read_link() else { return Ok((folder.join(file), None)) };
        if Some(&folder) == descriptors.as_ref() {
            return Ok((folder.join(file), file.to_string_lossy().parse().ok()));
        }
        path = folder.join(target);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: it is open, and nothing in this process closes one that it did not open.
    Ok(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?.into())
}

/// A file that would have the permissions of any new one. Dropping it removes it.
fn temporary(beside: &Path) -> io::Result<NamedTempFile> {
    let create = |path: &Path| File::create_new(path);
    tempfile::Builder::new().prefix(".lanecl-").make_in(folder_of(beside), create)
}

impl Output {
    /// Changes nothing, but fails if the file could not be written, so that a bad path shows before a long run.
    pub fn open(name: &Path) -> Result<Self, Failure> {
        Self::examine(name).map_err(Failure::cannot("write", name))
    }

    fn examine(name: &Path) -> io::Result<Self> {
        let (path, descriptor) = resolve(name)?;
        let old = name.metadata().ok();
        // What has been printed to a file would be lost with it.
        let is_redirected = |&stream: &RawFd| {
            duplicate(stream).and_then(|file| file.metadata()).is_ok_and(|it| old.iter().any(|old| is_same(old, &it)))
        };
        let way = match (descriptor.or([1, 2].into_iter().find(is_redirected)), &old) {
            (Some(descriptor), _) => Way::Stream(duplicate(descriptor)?),
            (None, None) => temporary(&path).map(|_| Way::Replace)?,
            (None, Some(old)) => match OpenOptions::new().write(true).open(name)? {
                file if !old.is_file() => Way::Stream(file),
                file if old.len() == 0 => Way::Fill(file),
                _ => Way::Replace,
            },
        };
        Ok(Self { name: name.into(), path, old, way })
    }

    /// Fails if two of them are one file. Streams lose nothing by being shared.
    pub fn check_distinct<'a>(outputs: impl Iterator<Item = &'a Self>) -> Result<(), Failure> {
        let files: Vec<_> = outputs.filter(|output| !matches!(output.way, Way::Stream(_))).collect();
        for (index, later) in files.iter().enumerate() {
            if let Some(first) = files[..index].iter().find(|first| first.path == later.path || first.is(&later.path)) {
                let (first, later) = (first.name.display(), later.name.display());
                return Err(Failure::usage(format!("two outputs would go to one file: {first} and {later}")));
            }
        }
        Ok(())
    }

    /// Whether it would replace the file that `other` leads to.
    pub fn is(&self, other: &Path) -> bool {
        self.old.iter().any(|old| old.is_file() && other.metadata().is_ok_and(|other| is_same(old, &other)))
    }

    /// The first bytes of what it would replace, if it would replace anything.
    pub fn old_start(&self) -> Option<Vec<u8>> {
        self.old.as_ref().filter(|_| matches!(self.way, Way::Replace))?;
        let mut start = Vec::new();
        // What cannot be read is not recognised either.
        let _ = File::open(&self.path).and_then(|file| file.take(4096).read_to_end(&mut start));
        Some(start)
    }

    pub fn replaces_a_program(&self) -> bool {
        self.old.iter().any(|old| old.mode() & 0o111 != 0)
    }

    /// Takes the old contents away. A file that cannot be removed, such as one mounted into a container, is emptied.
    pub fn discard_old(&mut self) -> Result<(), Failure> {
        if self.old.is_some() && matches!(self.way, Way::Replace) && std::fs::remove_file(&self.path).is_err() {
            self.way = Way::Fill(File::create(&self.path).map_err(Failure::cannot("write", &self.name))?);
        }
        Ok(())
    }

    /// After [`Self::discard_old`]: whether someone else has written the file since.
    pub fn is_taken(&self) -> bool {
        !matches!(self.way, Way::Stream(_)) && self.path.metadata().is_ok_and(|now| now.len() > 0)
    }

    pub fn stage(&self, pieces: &[&[u8]]) -> Result<Staged<'_>, Failure> {
        let write = |mut file: &File| pieces.iter().try_for_each(|piece| file.write_all(piece));
        let staged = || match &self.way {
            Way::Stream(file) => match write(file) {
                Err(reason) if reason.kind() != ErrorKind::BrokenPipe => Err(reason),
                _ => Ok(None),
            },
            Way::Fill(file) if self.is(&self.path) => write(file).inspect_err(|_| _ = file.set_len(0)).map(|()| None),
            Way::Fill(_) | Way::Replace => {
                let new = temporary(&self.path)?;
                if let Some(old) = &self.old {
                    // Only root may give a file away, and some file systems have no permissions.
                    let _ =
                        fchown(&new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&new, None, Some(old.gid())));
                    let _ = new.as_file().set_permissions(Permissions::from_mode(old.mode() & 0o777));
                }
                write(new.as_file())?;
                // A network file system reports a full disk only now.
                new.as_file().sync_all().map(|()| Some(new))
            }
        };
        staged().map(|new| Staged(self, new)).map_err(Failure::cannot("write", &self.name))
    }
}

impl Staged<'_> {
    pub fn commit(self) -> Result<(), Failure> {
        let Self(output, Some(new)) = self else { return Ok(()) };
        new.persist(&output.path).map(drop).map_err(|failed| Failure::cannot("write", &output.name)(failed.error))
    }
}
