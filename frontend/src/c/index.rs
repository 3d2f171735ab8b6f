//! Where a unit defines its names and includes its headers. It is kept only for an [`Outline`](crate::outline::Outline).

use super::source::{Pos, Sources};
use super::token::{Names, Symbol};
use super::types::RecordId;
use crate::outline::{Definition, Inclusion, Meaning};

#[derive(Default)]
pub struct Index {
    entries: Vec<Entry>,
    /// The entries whose blocks are still open.
    open: Vec<usize>,
    /// Each with the index of its file.
    pub inclusions: Vec<(Pos, usize)>,
    /// The tags and typedefs at program scope that name a record.
    pub records: Vec<(RecordId, Symbol, Meaning)>,
}

struct Entry {
    name: Symbol,
    meaning: Meaning,
    pos: Pos,
    /// How many blocks are around it.
    depth: usize,
    end: Option<Pos>,
}

impl Index {
    pub fn define(&mut self, name: Symbol, meaning: Meaning, pos: Pos, depth: usize) {
        self.open.extend((depth > 0).then_some(self.entries.len()));
        self.entries.push(Entry { name, meaning, pos, depth, end: None });
    }

    /// Ends the blocks that are deeper than `depth`.
    pub fn close(&mut self, depth: usize, end: Pos) {
        while let Some(index) = self.open.pop_if(|&mut index| self.entries[index].depth > depth) {
            self.entries[index].end = Some(end);
        }
    }

    pub fn definitions(&self, sources: &Sources, names: &Names) -> Vec<Definition> {
        let definition = |entry: &Entry| {
            let at = sources.locate(entry.pos);
            // A generated source may be one long line.
            let text = String::from_utf8_lossy(&at.text[..at.text.len().min(400)]).trim().into();
            let (name, end) = (names.text(entry.name).to_string(), entry.end.map(|end| sources.locate(end).place()));
            Definition { name, meaning: entry.meaning, place: at.place(), text, end }
        };
        self.entries.iter().map(definition).collect()
    }

    pub fn inclusions(&self, sources: &Sources) -> Vec<Inclusion> {
        let inclusion = |&(pos, file): &(Pos, usize)| Inclusion {
            place: sources.locate(pos).place(),
            header: sources.file(file).name.to_string(),
        };
        self.inclusions.iter().map(inclusion).collect()
    }
}
