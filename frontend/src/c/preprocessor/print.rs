//! Preprocessed tokens back to text that means the same, line numbers included.
//!
//! Beside the text goes a table of origins, which is a part of the format of binaries. A row is about one line of the
//! text, and has numbers with spaces between them, a tab, and the line of the source. The numbers are the line's index,
//! the index of the first line that came from the same line of the source (only that row quotes it), and pairs of
//! columns: from the first on, the tokens were at the second.

use std::fmt::Write;

use lanecl_ir::Room;
use rustc_hash::FxHashMap;

use super::Tokens;
use super::pragma::PREPROCESSED;
use crate::c::Context;
use crate::c::diagnostics::Result;
use crate::c::literal::{self, Number, quote};
use crate::c::source::{Location, Pos};
use crate::c::token::{Kind, Names, Punct, Token};
use crate::{Preprocessed, Scalar};

/// A longer step forward is written as `#line`.
const MAX_BLANK_LINES: u32 = 8;
/// A token further to the right does not keep its column.
const MAX_COLUMN: usize = 200;

pub fn print(cx: &mut Context, tokens: &Tokens) -> Result<Preprocessed> {
    let heading = if tokens.is_format_1 { PREPROCESSED.into() } else { format!("{PREPROCESSED} 2") };
    let mut printer = Printer { text: heading, ..Printer::default() };
    let mut pragmas = tokens.pragmas.iter().peekable();
    let mut previous = Token::end(Pos::default());
    for (index, &token) in tokens.tokens.iter().enumerate() {
        while let Some((_, pragma)) = pragmas.next_if(|(before, _)| *before <= index) {
            pragma.text().inspect(|text| printer.new_lines(&format!("\n#pragma {text}")));
        }
        if token.kind == Kind::End {
            break;
        }
        let (spelling, at) = (cx.names.spelling(token), cx.sources.locate(token.pos));
        if !printer.has_room(spelling, &at) {
            return Err(cx.out_of_memory(token.pos));
        }
        printer.token(spelling, could_merge(previous, token), at);
        previous = token;
    }
    printer.new_lines("\n");
    Ok(Preprocessed { text: printer.text.into(), origins: printer.origins, depends_on_fp64: mentions_fp64(&cx.names) })
}

#[derive(Default)]
struct Printer<'a> {
    text: String,
    origins: String,
    /// The index of the line that is being written, and where it starts in the text.
    line: u32,
    line_start: usize,
    /// Where its last token came from, when the text is in step with the source.
    reached: Option<Location<'a>>,
    /// Its row's pairs of columns.
    columns: Vec<(usize, u32)>,
    /// By the address of a line of the source, the line whose row quotes it.
    quoted: FxHashMap<*const u8, u32>,
    room: Room,
}

impl<'a> Printer<'a> {
    /// Makes room for a token, and for the row of its line.
    fn has_room(&mut self, spelling: &str, at: &Location<'_>) -> bool {
        let for_text = 2 * (spelling.len() + at.file.len() + MAX_COLUMN);
        let for_origins = 3 * at.text.len() + 24 * (self.columns.len() + 2);
        [(&mut self.text, for_text), (&mut self.origins, for_origins)].into_iter().all(|(text, more)| {
            more <= text.capacity() - text.len()
                || self.room.take(text.len() + more, 3) && text.try_reserve(more).is_ok()
        })
    }

    fn token(&mut self, spelling: &str, needs_space: bool, at: Location<'a>) {
        match self.reached.as_ref().filter(|reached| reached.file == at.file).map(|reached| reached.line) {
            Some(line) if line == at.line => {}
            Some(line) if at.line.wrapping_sub(line) <= MAX_BLANK_LINES => {
                self.new_lines(&"\n".repeat((at.line - line) as usize));
            }
            Some(_) => self.new_lines(&format!("\n#line {}\n", at.line)),
            None => self.new_lines(&format!("\n#line {} {}\n", at.line, quote(at.file))),
        }
        let written = self.text.len() - self.line_start;
        let least = usize::from(written > 0 && needs_space);
        let padding = (at.column as usize - 1).min(MAX_COLUMN).saturating_sub(written).max(least);
        self.text.extend(std::iter::repeat_n(' ', padding));
        let column = written + padding + 1;
        if self.columns.last().map_or(column, |&(_, moved)| moved as usize) != at.column as usize {
            self.columns.push((column, at.column));
        }
        // A question mark is kept from starting a trigraph.
        self.text.push_str(&spelling.replace("??", "?\\?"));
        self.reached = Some(at);
    }

    /// Ends the current line with `text`, which starts with a line end.
    fn new_lines(&mut self, text: &str) {
        if let Some(source) = self.reached.take().map(|at| at.text)
            && !(self.columns.is_empty() && *source == self.text.as_bytes()[self.line_start..])
        {
            let first = *self.quoted.entry(source.as_ptr()).or_insert(self.line);
            _ = write!(self.origins, "{} {first}", self.line);
            self.columns.drain(..).for_each(|(from, column)| _ = write!(self.origins, " {from} {column}"));
            _ = writeln!(self.origins, "\t{}", String::from_utf8_lossy(if first == self.line { source } else { b"" }));
        }
        self.text.push_str(text);
        self.line += text.matches('\n').count() as u32;
        self.line_start = self.text.len();
    }
}

/// Whether the source has a word whose meaning depends on `cl_khr_fp64`. It may err towards yes.
fn mentions_fp64(names: &Names) -> bool {
    names.words().any(|word| match word.as_bytes() {
        [b'0'..=b'9' | b'.', ..] => {
            matches!(literal::number(word, Scalar::Double), Ok(Number::Float(_, Scalar::Double)))
        }
        [b'"' | b'\'', ..] => false,
        _ => {
            let is_math_constant = word.starts_with("M_") && !word.ends_with("_F");
            is_math_constant
                || matches!(word, "FP_FAST_FMA" | "HUGE_VAL")
                || ["fp64", "double", "DBL_"].iter().any(|part| word.contains(part))
        }
    })
}

/// Whether two tokens might be read as something else without a space between them.
fn could_merge(left: Token, right: Token) -> bool {
    use Punct::{Comma, Dot, LBrace, LBracket, LParen, RBrace, RBracket, RParen, Semicolon};
    match (left.kind, right.kind) {
        (Kind::Punct(LParen | RParen | LBracket | RBracket | LBrace | RBrace | Comma | Semicolon), _) => false,
        (Kind::Punct(Punct::Question), Kind::Punct(_)) => true,
        (_, Kind::Punct(LParen | RParen | LBracket | RBracket | LBrace | RBrace | Comma | Semicolon)) => false,
        (Kind::Identifier, Kind::Punct(_)) | (Kind::Punct(_), Kind::Identifier) => false,
        (Kind::Punct(punct), Kind::Number) => punct == Dot,
        _ => true,
    }
}
