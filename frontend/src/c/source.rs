//! Source files, and positions in them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::outline::Place;

/// The most text in a unit and its headers.
pub const MAX_BYTES: u32 = 128 << 20;

/// The most memory that a byte of a file takes: two copies, and a place in a growing table if it ends a line.
pub const COST_PER_BYTE: usize = 10;

/// A byte of some file. Each file owns a range of positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pos(pub u32);

/// A file after the first two phases of translation: lines end in `\n`, the last too, and splices are gone.
pub struct File {
    pub name: Rc<str>,
    pub text: Rc<[u8]>,
    pub start: Pos,
    /// Where each line of the original starts in `text`. A spliced line starts in the middle of another.
    line_starts: Vec<u32>,
    /// The `#line` directives, in order.
    marks: Vec<LineMark>,
    /// In preprocessed text, by the index of a line, how that differs from the source.
    origins: FxHashMap<u32, Origin>,
}

/// The line of the source that a line of preprocessed text stands for.
struct Origin {
    text: Rc<[u8]>,
    /// From each first column on, tokens were at the second. Those before the first pair have kept their place.
    columns: Vec<(u32, u32)>,
}

struct LineMark {
    /// The index of the first line that the directive renumbers.
    from: u32,
    line: u32,
    name: Rc<str>,
}

/// A position as a message shows it, with `#line` applied.
pub struct Location<'a> {
    pub file: &'a Rc<str>,
    pub line: u32,
    pub column: u32,
    /// The whole line, without its end.
    pub text: &'a [u8],
}

impl Location<'_> {
    pub fn place(&self) -> Place {
        Place { file: self.file.to_string(), line: self.line, column: self.column }
    }
}

#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
    end: u32,
}

impl Sources {
    /// Adds a file and gives its index, unless the files together would pass [`MAX_BYTES`].
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Option<usize> {
        let start = Pos(self.end);
        self.end =
            self.end.checked_add(u32::try_from(bytes.len()).ok()?.checked_add(2)?).filter(|&end| end <= MAX_BYTES)?;
        let (text, line_starts) = clean(bytes);
        let (marks, origins) = Default::default();
        self.files.push(File { name: name.into(), text: text.into(), start, line_starts, marks, origins });
        Some(self.files.len() - 1)
    }

    /// Reads the table that the printer of preprocessed text has made. Damaged rows are passed over.
    pub fn set_origins(&mut self, file: usize, table: &str) {
        let origins = &mut self.files[file].origins;
        for (numbers, text) in table.split('\n').filter_map(|row| row.split_once('\t')) {
            let numbers: Vec<u32> = numbers.split(' ').map_while(|number| number.parse().ok()).collect();
            let [line, first_line, ref columns @ ..] = numbers[..] else { continue };
            let text = origins.get(&first_line).map_or_else(|| text.as_bytes().into(), |first| first.text.clone());
            let columns = columns.as_chunks().0.iter().map(|&[from, column]| (from, column.max(1))).collect();
            origins.insert(line, Origin { text, columns });
        }
    }

    pub fn file(&self, index: usize) -> &File {
        &self.files[index]
    }

    fn file_index(&self, pos: Pos) -> usize {
        self.files.partition_point(|file| file.start <= pos) - 1
    }

    /// Gives the line after that of `pos` the number `line`, and perhaps another file name.
    pub fn mark_line(&mut self, pos: Pos, line: u32, name: Option<Rc<str>>) {
        let name = name.unwrap_or_else(|| self.locate(pos).file.clone());
        let index = self.file_index(pos);
        let file = &mut self.files[index];
        let from = file.line_index(pos) + 1;
        if let Err(at) = file.marks.binary_search_by_key(&from, |mark| mark.from) {
            file.marks.insert(at, LineMark { from, line, name });
        }
    }

    pub fn locate(&self, pos: Pos) -> Location<'_> {
        let file = &self.files[self.file_index(pos)];
        let index = file.line_index(pos);
        let start = file.line_starts[index as usize];
        let end = file.line_starts.get(index as usize + 1).map_or(file.text.len(), |&end| end as usize);
        let text = &file.text[start as usize..end];
        let (name, line) = match file.marks[..file.marks.partition_point(|mark| mark.from <= index)].last() {
            Some(mark) => (&mark.name, mark.line.saturating_add(index - mark.from)),
            None => (&file.name, index + 1),
        };
        let column = pos.0 - file.start.0 - start + 1;
        let Some(Origin { text, columns }) = file.origins.get(&index) else {
            return Location { file: name, line, column, text: text.strip_suffix(b"\n").unwrap_or(text) };
        };
        let moved = columns[..columns.partition_point(|&(from, _)| from <= column)].last();
        Location { file: name, line, column: moved.map_or(column, |&(_, column)| column), text }
    }
}

impl File {
    /// A byte order mark tells, or else the NULs between the first two ASCII characters.
    pub fn is_utf16(&self) -> bool {
        matches!(
            *self.text,
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..]
        )
    }

    fn line_index(&self, pos: Pos) -> u32 {
        self.line_starts.partition_point(|&start| start <= pos.0 - self.start.0) as u32 - 1
    }
}

/// Drops a byte order mark and trailing NULs, unifies line ends, replaces trigraphs and joins spliced lines.
fn clean(bytes: &[u8]) -> (Vec<u8>, Vec<u32>) {
    let mut rest = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    while let [before @ .., 0 | 0x1A] = rest {
        rest = before;
    }
    let mut text = Vec::with_capacity(rest.len() + 1);
    let mut line_starts = vec![0];
    while let Some(at) = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r' | b'\\' | b'?')) {
        text.extend_from_slice(&rest[..at]);
        rest = &rest[at..];
        if let Some(after) = strip_line_end(rest) {
            text.push(b'\n');
            line_starts.push(text.len() as u32);
            rest = after;
            continue;
        }
        let (byte, length) = trigraph(rest).map_or((rest[0], 1), |byte| (byte, 3));
        rest = &rest[length..];
        let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        match strip_line_end(&rest[blanks..]) {
            Some(after) if byte == b'\\' => {
                line_starts.push(text.len() as u32);
                rest = after;
            }
            _ => text.push(byte),
        }
    }
    text.extend_from_slice(rest);
    text.push(b'\n');
    (text, line_starts)
}

fn strip_line_end(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'\r', b'\n', rest @ ..] | [b'\r' | b'\n', rest @ ..] => Some(rest),
        _ => None,
    }
}

fn trigraph(text: &[u8]) -> Option<u8> {
    let [b'?', b'?', third, ..] = text else { return None };
    b"=/'()!<>-".iter().position(|byte| byte == third).map(|index| b"#\\^[]|{}~"[index])
}
