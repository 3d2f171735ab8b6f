//! Finding and opening headers.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::Preprocessor;
use crate::c::diagnostics::Result;
use crate::c::source::{COST_PER_BYTE, MAX_BYTES, Pos};
use crate::c::token::Token;

const MAX_DEPTH: usize = 200;
/// What an inclusion counts as against the bound on work, apart from its text.
const WORK_PER_INCLUSION: usize = 500;

/// Where a file came from, which is where its own `#include "..."` looks first.
#[derive(Clone)]
pub enum Origin {
    Main,
    /// The index of an embedded header.
    Embedded(usize),
    Disk(PathBuf),
}

impl Preprocessor<'_> {
    /// `is_next` marks `#include_next`.
    pub(super) fn include(&mut self, is_next: bool, pos: Pos) -> Result<()> {
        let literal = self.file().lexer.take_header_name();
        let rest = self.rest_of_line();
        let name = literal.unwrap_or_else(|| self.computed_header_name(&rest, pos));
        let Some(origin) = self.find_header(&name, is_next, pos)? else {
            return Err(self.cx.log.fatal(pos, format!("'{}' file not found", &name[1..name.len() - 1])));
        };
        if self.files.len() > MAX_DEPTH {
            return Err(self.cx.log.fatal(pos, "#include is nested too deeply"));
        }
        let index = self.load(&origin, pos)?;
        self.cx.index.iter_mut().for_each(|it| it.inclusions.push((pos, index)));
        if !self.once.contains(&index) {
            self.charge(WORK_PER_INCLUSION + self.cx.sources.file(index).text.len() / 4, pos);
            self.open(index, origin);
        }
        Ok(())
    }

    fn computed_header_name(&mut self, tokens: &[Token], pos: Pos) -> String {
        let expanded = self.expand_all(tokens, pos);
        self.cx.names.join(&expanded)
    }

    /// Searches for `spelled`, which includes its `<>` or `""`. With `is_next`, the search starts after the current
    /// file's directory.
    pub(super) fn find_header(&mut self, spelled: &str, is_next: bool, pos: Pos) -> Result<Option<Origin>> {
        let inside = |open, close| spelled.strip_prefix(open)?.strip_suffix(close);
        let Some(name) = inside('"', '"').or_else(|| inside('<', '>')).map(Path::new) else {
            return Err(self.cx.log.error(pos, "expected \"FILE\" or <FILE>"));
        };
        let headers = self.unit.headers;
        let beside = |file: &Path| file.parent().filter(|_| spelled.starts_with('"')).map(|dir| dir.join(name));
        let embedded = |path: &Path| {
            let path = normalize(path);
            headers.iter().position(|header| normalize(header.name.as_ref()) == path).map(Origin::Embedded)
        };
        let on_disk = |path: PathBuf| path.is_file().then_some(Origin::Disk(path));
        let near = match &self.file().origin {
            Origin::Main => None,
            Origin::Embedded(index) => beside(headers[*index].name.as_ref()).and_then(|path| embedded(&path)),
            Origin::Disk(path) => beside(path).and_then(|path| embedded(&path).or_else(|| on_disk(path))),
        };
        let directories = &self.unit.options.include_dirs;
        let after = |path: &Path| directories.iter().position(|dir| path.starts_with(dir)).map(|at| at + 1);
        let passed = match &self.file().origin {
            Origin::Disk(path) if is_next => after(path),
            Origin::Embedded(index) if is_next => after(headers[*index].name.as_ref()).or(Some(0)),
            _ => None,
        };
        let in_directory = |dir: &PathBuf| embedded(&dir.join(name)).or_else(|| on_disk(dir.join(name)));
        let in_directories = || directories[passed.unwrap_or(0)..].iter().find_map(in_directory);
        let near = near.or_else(|| embedded(name)).filter(|_| passed.is_none());
        // The working directory comes last, as programs written for other implementations expect it to be searched.
        let found = near.or_else(in_directories).or_else(|| on_disk(name.into()));
        self.cx.read_files |= !matches!(found, Some(Origin::Embedded(_)));
        Ok(found)
    }

    fn load(&mut self, origin: &Origin, pos: Pos) -> Result<usize> {
        let key = match origin {
            Origin::Main => return Ok(0),
            Origin::Embedded(index) => format!("<{index}>").into(),
            Origin::Disk(path) => path.canonicalize().unwrap_or_else(|_| path.clone()),
        };
        if let Some(&index) = self.loaded.get(&key) {
            return Ok(index);
        }
        let index = match origin {
            Origin::Embedded(index) => {
                let header = self.unit.headers[*index];
                self.cx.take_memory(header.source.len(), COST_PER_BYTE, pos)?;
                self.cx.sources.add(header.name, header.source)
            }
            _ => {
                // One byte more than the limit is enough to be refused.
                let mut bytes = Vec::new();
                let read =
                    File::open(&key).and_then(|file| file.take(u64::from(MAX_BYTES) + 1).read_to_end(&mut bytes));
                read.map_err(|e| self.cx.log.fatal(pos, format!("cannot read '{}': {e}", key.display())))?;
                self.cx.take_memory(bytes.len(), COST_PER_BYTE, pos)?;
                let shown = if let Origin::Disk(path) = origin { path } else { &key };
                self.cx.sources.add(&shown.to_string_lossy(), &bytes)
            }
        };
        let index = index.ok_or_else(|| {
            self.cx
                .log
                .fatal(pos, format!("the source and its headers are too large: the limit is {} MiB", MAX_BYTES >> 20))
        })?;
        self.loaded.insert(key, index);
        Ok(index)
    }
}

/// Resolves `.` and `..` without the file system, in which embedded headers do not exist.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
