//! Between the compiler's places and the protocol's, which count lines from 0 and columns in UTF-16.

use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// The path of a `file:` URI. Any other, such as that of a text which was never saved, stands for itself.
pub fn file_name(uri: &str) -> String {
    let Some(path) = uri.strip_prefix("file://") else { return uri.into() };
    let path = percent_decode_str(path).decode_utf8_lossy();
    match path.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => with_drive.into(),
        Some(_) => path.into(),
        None => format!("//{path}"),
    }
}

pub fn uri(file_name: &str) -> String {
    crate::check::uri(&std::path::absolute(file_name).unwrap_or(Path::new(file_name).into()))
}

/// Each line without its end, which is any that the compiler and the protocol know.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The byte of a line at which a column of the protocol's is.
pub fn byte_of(line: &str, column: usize) -> usize {
    let mut units = 0;
    let is_past = |(_, c): &(usize, char)| {
        units += c.len_utf16();
        units > column
    };
    line.char_indices().find(is_past).map_or(line.len(), |(byte, _)| byte)
}

/// The range of the word at a place of the compiler's, or else of one character.
pub fn range(text: &str, line: u32, column: u32) -> Value {
    let line = line.saturating_sub(1);
    let own = lines(text.trim_start_matches('\u{feff}')).nth(line as usize).unwrap_or_default();
    let (before, after) = own.split_at(own.floor_char_boundary(column.saturating_sub(1) as usize));
    let start = before.encode_utf16().count();
    let length: usize = after.chars().take_while(|&c| is_in_word(c)).map(char::len_utf16).sum();
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": start + length.max(1) } })
}
