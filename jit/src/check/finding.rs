//! The kinds of fault that checked mode looks for, and its report of one.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    OutOfBounds,
    DataRace,
    BarrierDivergence,
    Uninitialized,
    Misaligned,
    Access,
    Arithmetic,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::OutOfBounds,
        Self::DataRace,
        Self::BarrierDivergence,
        Self::Uninitialized,
        Self::Misaligned,
        Self::Access,
        Self::Arithmetic,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::DataRace => "data-race",
            Self::BarrierDivergence => "barrier-divergence",
            Self::Uninitialized => "uninitialized",
            Self::Misaligned => "misaligned",
            Self::Access => "access",
            Self::Arithmetic => "arithmetic",
        }
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks(u8);

impl Checks {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Kind::ALL.len()) - 1);
    /// Those that keep a kernel inside its objects.
    pub const BOUNDS: Self = Self(1 << Kind::OutOfBounds as u8 | 1 << Kind::Access as u8);

    /// Reads `0`, `1` for all, or names with commas between them.
    pub fn parse(text: &str) -> Option<Self> {
        match text {
            "0" => Some(Self::NONE),
            "1" => Some(Self::ALL),
            _ => text.split(',').map(|name| Kind::ALL.into_iter().find(|kind| kind.name() == name.trim())).collect(),
        }
    }

    pub fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u8 & 1 != 0
    }

    /// Races and unset values are followed one work-item and one work-group at a time.
    pub(crate) fn vectorises(self) -> bool {
        !self.contains(Kind::DataRace) && !self.contains(Kind::Uninitialized)
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn any(self) -> bool {
        self != Self::NONE
    }
}

impl FromIterator<Kind> for Checks {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        Self(kinds.into_iter().fold(0, |bits, kind| bits | 1 << kind as u8))
    }
}

/// A place in the source. Without debug information, the file is a function's name and the line is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The text of the line, if it is known.
    pub text: Option<String>,
}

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

impl Location {
    /// A longer line is not kept, since each finding on it would hold a copy.
    pub const LONGEST_TEXT: usize = 16 << 10;

    /// How many characters of the line come before the column. A byte that was not UTF-8 is one replacement character.
    pub fn characters_before(&self) -> usize {
        let bytes = (self.column as usize).saturating_sub(1);
        let Some(text) = &self.text else { return bytes };
        let width = |c: char| if c == char::REPLACEMENT_CHARACTER { 1 } else { c.len_utf8() };
        let starts = text.chars().scan(0, |next, c| Some(std::mem::replace(next, *next + width(c))));
        starts.take_while(|&start| start < bytes).count()
    }

    /// The line that starts a report or a note, and the source with a mark under the column.
    fn introduce(&self, out: &mut fmt::Formatter, text: fmt::Arguments) -> fmt::Result {
        /// A kernel that a macro has made into a string is all one line.
        const SHOWN_EACH_SIDE: usize = 160;
        writeln!(out, "{self}: {text}")?;
        let Some(source) = &self.text else { return Ok(()) };
        let before = self.characters_before();
        let skipped = before.saturating_sub(SHOWN_EACH_SIDE);
        let shown: String = source.chars().skip(skipped).take(2 * SHOWN_EACH_SIDE).collect();
        let indent: String = shown.chars().take(before - skipped).map(|c| if c == '\t' { c } else { ' ' }).collect();
        writeln!(out, "{}\n{indent}^", printable(&shown))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", printable(&self.file), self.line, self.column)
    }
}

/// Names and source text must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "?")
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let id = |[x, y, z]: [u64; 3]| format!("({x}, {y}, {z})");
        self.location.introduce(out, format_args!("error: {}: {}", self.kind.name(), printable(&self.message)))?;
        let times = if self.count == 1 { "once".into() } else { format!("{} times", self.count) };
        writeln!(out, "  kernel '{}', work-item {}, {times}", printable(&self.kernel), id(self.work_item))?;
        if let Some(Target { name, size, offset }) = &self.target {
            writeln!(out, "  object '{}' of {size} bytes, offset {offset}", printable(name))?;
        }
        let Some(note) = &self.note else { return Ok(()) };
        let by = note.work_item.map_or(String::new(), |item| format!(", by work-item {}", id(item)));
        match &note.location {
            Some(location) => location.introduce(out, format_args!("note: {}{by}", printable(&note.message))),
            None => writeln!(out, "  note: {}{by}", printable(&note.message)),
        }
    }
}
