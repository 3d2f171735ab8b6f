//! Errors, warnings and remarks as the protocol has them.

use std::collections::BTreeSet;

use lanecl_runtime::outline::{Diagnostic, Place, Severity};
use serde_json::{Value, json};

use super::document::{Document, Documents, location};
use super::text;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const HINT: u8 = 4;

pub fn of(document: &Document, open: &Documents) -> Vec<Value> {
    let related = |it: &Diagnostic| json!({ "location": location(&it.place, open), "message": it.message });
    let convert = |with_notes: &[Diagnostic]| {
        let Diagnostic { severity, place, message } = &with_notes[0];
        let (at, is_own) = (within(document, place), place.file == document.name);
        json!({
            "range": text::range(&document.text, at.0, at.1),
            "severity": if *severity == Severity::Error { ERROR } else { WARNING },
            "source": "lanecl",
            "message": if is_own { message.clone() } else { format!("in {}:{}: {message}", place.file, place.line) },
            "relatedInformation": Value::from_iter(with_notes[usize::from(is_own)..].iter().map(related)),
        })
    };
    document.outline.diagnostics.chunk_by(|_, next| next.severity == Severity::Note).map(convert).collect()
}

/// The line and column of a place, or else of the document's `#include` that leads to its file.
fn within<'a>(document: &'a Document, mut place: &'a Place) -> (u32, u32) {
    // A header's first inclusion comes after that of the file which has it.
    let mut earlier = &document.outline.inclusions[..];
    while place.file != document.name {
        let Some(index) = earlier.iter().position(|inclusion| inclusion.header == place.file) else { return (1, 1) };
        (place, earlier) = (&earlier[index].place, &earlier[..index]);
    }
    (place.line, place.column)
}

/// `printed` has lines of the form `FILE:LINE:COLUMN: remark: TEXT`.
pub fn remarks(document: &Document, printed: &str) -> Vec<Value> {
    let convert = |row: &str| {
        let (place, message) = row.strip_prefix(&document.name)?.strip_prefix(':')?.split_once(": remark: ")?;
        let (line, column) = place.split_once(':')?;
        let range = text::range(&document.text, line.parse().ok()?, column.parse().ok()?);
        Some(json!({ "range": range, "severity": HINT, "source": "lanecl", "message": message }))
    };
    BTreeSet::from_iter(printed.lines()).into_iter().filter_map(convert).collect()
}
