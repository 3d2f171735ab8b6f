//! What a finding comes down to, whatever its line's number and whatever sizes were written into a generated kernel.

use std::collections::BTreeMap;

use lanecl_runtime::check::journal::Located;
use lanecl_runtime::check::{Finding, Kind, Location, Note, TEXT};

/// A text with `#` for each number, and with spaces only between words.
pub fn outline(text: &str) -> String {
    let (mut outline, mut has_gap) = (String::new(), false);
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '#';
    for c in text.chars().map(|c| if c.is_ascii_digit() { '#' } else { c }) {
        if has_gap && is_in_word(c) && outline.ends_with(is_in_word) {
            outline.push(' ');
        }
        has_gap = c.is_whitespace();
        if !(has_gap || c == '#' && outline.ends_with('#')) {
            outline.push(c);
        }
    }
    outline
}

/// The outline of the statement at a place. A kernel that a macro has made into a string is all one line.
pub fn statement(location: &Location) -> String {
    let Some(text) = &location.text else { return outline(&location.file) };
    let at = text.char_indices().nth(location.characters_before()).map_or(text.len(), |(at, _)| at);
    let (before, after) = text.split_at(at);
    let start = before.rsplit([';', '{', '}']).next().unwrap_or(before);
    outline(&format!("{start}{}", after.split([';', '{', '}']).next().unwrap_or(after)))
}

/// The place that must change, if that is another than the finding's own.
pub fn cause(finding: &Finding) -> Option<(&Note, &Location)> {
    let origin = finding.note.iter().filter(|_| finding.kind == Kind::Uninitialized);
    finding.help.iter().chain(origin).find_map(|note| Some((note, note.location.as_ref()?)))
}

/// For each finding, the number of its group. Those of one group have one cure.
pub fn groups(findings: &[Located<Finding>]) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let number = |Located { item: finding, .. }: &Located<Finding>| {
        let (message, at) =
            cause(finding).map_or((&finding.message, &finding.location), |(note, at)| (&note.message, at));
        let place = if at.file == TEXT { (statement(at), 0) } else { (at.file.clone(), at.line) };
        let next = numbers.len();
        *numbers.entry((finding.kind, outline(message), place)).or_insert(next)
    };
    findings.iter().map(number).collect()
}

#[test]
fn a_statement_is_the_same_whatever_its_numbers_spaces_and_neighbours() {
    let at = |text: &str, column| statement(&Location { text: Some(text.into()), column, ..Location::default() });
    assert_eq!(at("  float2 R0 = lds[me + 12]; // one", 15), "float# R#=lds[me+#]");
    assert_eq!(at("x = 1; {float2  R31=lds[ me+4096 ];}", 21), "float# R#=lds[me+#]");
}
