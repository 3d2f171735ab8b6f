//! The files that the user asks for. Each is written whole or not at all.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Failure;
use crate::os::files::{self, Identity};
use crate::os::folder_of;

pub struct Output {
    /// As the user spelled it.
    pub name: PathBuf,
    /// With no link in it.
    path: PathBuf,
    /// What was there.
    old: Option<Metadata>,
    old_identity: Option<Identity>,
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
        let ((path, stream), old) = (files::resolve(name)?, name.metadata().ok());
        let way = match (stream, &old) {
            // What has been printed to a file would be lost with it.
            (Some(stream), _) => Way::Stream(stream),
            (None, None) => temporary(&path).map(|_| Way::Replace)?,
            (None, Some(old)) => match OpenOptions::new().write(true).open(name)? {
                file if !old.is_file() => Way::Stream(file),
                file if old.len() == 0 => Way::Fill(file),
                _ => Way::Replace,
            },
        };
        Ok(Self { name: name.into(), path, old, old_identity: Identity::of(name), way })
    }

    /// Fails if two of them are one file. Streams lose nothing by being shared.
    pub fn check_distinct<'a>(outputs: impl Iterator<Item = &'a Self>) -> Result<(), Failure> {
        let files: Vec<_> = outputs.filter(|output| !output.is_stream()).collect();
        for (index, later) in files.iter().enumerate() {
            if let Some(first) = files[..index].iter().find(|first| first.path == later.path || first.is(&later.path)) {
                let (first, later) = (first.name.display(), later.name.display());
                return Err(Failure::usage(format!("two outputs would go to one file: {first} and {later}")));
            }
        }
        Ok(())
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.way, Way::Stream(_))
    }

    /// Whether it would replace the file that `other` leads to.
    pub fn is(&self, other: &Path) -> bool {
        self.old.iter().any(Metadata::is_file)
            && self.old_identity.is_some()
            && Identity::of(other) == self.old_identity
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
        self.old.iter().any(|old| files::is_program(&self.path, old))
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
        !self.is_stream() && self.path.metadata().is_ok_and(|now| now.len() > 0)
    }

    pub fn save(&self, text: &str) -> Result<(), Failure> {
        self.stage(&[text.as_bytes()])?.commit()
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
                self.old.iter().for_each(|old| files::copy_permissions(old, new.as_file()));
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
