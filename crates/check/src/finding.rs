//! The report of a fault.

use std::fmt;

use lanecl_abi::check::{Kind, Location, printable};
use serde::{Deserialize, Serialize};

/// Where in an object an access fell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub size: u64,
    pub offset: i64,
}

/// The other access of a race, the other barrier, or the origin of a value that was never set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    pub location: Option<Location>,
    pub work_item: Option<[u64; 3]>,
}

/// The faults of one kind at one place. The details are those of the work-item with the lowest global id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub message: String,
    pub location: Location,
    pub kernel: String,
    /// Its global id.
    pub work_item: [u64; 3],
    pub target: Option<Target>,
    pub note: Option<Note>,
    pub count: u64,
}

/// The line that starts a report or a note, and the source with a mark under the column.
fn introduce(location: &Location, out: &mut fmt::Formatter, text: fmt::Arguments) -> fmt::Result {
    /// A kernel that a macro has made into a string is all one line.
    const SHOWN_EACH_SIDE: usize = 160;
    writeln!(out, "{location}: {text}")?;
    let Some(source) = &location.text else { return Ok(()) };
    let before = location.characters_before();
    let skipped = before.saturating_sub(SHOWN_EACH_SIDE);
    let shown: String = source.chars().skip(skipped).take(2 * SHOWN_EACH_SIDE).collect();
    let indent: String = shown.chars().take(before - skipped).map(|c| if c == '\t' { c } else { ' ' }).collect();
    writeln!(out, "{}\n{indent}^", printable(&shown))
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let id = |[x, y, z]: [u64; 3]| format!("({x}, {y}, {z})");
        introduce(&self.location, out, format_args!("error: {}: {}", self.kind.name(), printable(&self.message)))?;
        let times = if self.count == 1 { "once".into() } else { format!("{} times", self.count) };
        writeln!(out, "  kernel '{}', work-item {}, {times}", printable(&self.kernel), id(self.work_item))?;
        if let Some(Target { name, size, offset }) = &self.target {
            writeln!(out, "  object '{}' of {size} bytes, offset {offset}", printable(name))?;
        }
        let Some(note) = &self.note else { return Ok(()) };
        let by = note.work_item.map_or(String::new(), |item| format!(", by work-item {}", id(item)));
        match &note.location {
            Some(location) => introduce(location, out, format_args!("note: {}{by}", printable(&note.message))),
            None => writeln!(out, "  note: {}{by}", printable(&note.message)),
        }
    }
}
