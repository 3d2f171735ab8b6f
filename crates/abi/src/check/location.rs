//! Places in the source.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A place in the source. Without debug information, the file is a function's name and the line is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The text of the line, if it is known.
    pub text: Option<String>,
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
