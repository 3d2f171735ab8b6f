//! Preprocessed tokens back to text that means the same, line numbers included.

use std::fmt::Write;

use super::Tokens;
use super::pragma::PREPROCESSED;
use crate::c::Context;
use crate::c::literal::quote;
use crate::c::token::{Kind, Punct, Token};

/// A longer step forward is written as `#line`.
const MAX_BLANK_LINES: u32 = 8;
/// A token further to the right does not keep its column.
const MAX_COLUMN: usize = 200;

pub fn print(cx: &Context, tokens: &Tokens) -> String {
    let mut text = String::from(PREPROCESSED);
    let mut pragmas = tokens.pragmas.iter().peekable();
    // The file and line that the text has reached, when it is in step with the source.
    let mut reached = None;
    let mut line_start = 0;
    let mut previous = Token::end(Default::default());
    for (index, &token) in tokens.tokens.iter().enumerate() {
        while let Some((_, pragma)) = pragmas.next_if(|(before, _)| *before <= index) {
            _ = write!(text, "\n{pragma}");
            reached = None;
        }
        if token.kind == Kind::End {
            break;
        }
        let at = cx.sources.locate(token.pos);
        let length = text.len();
        match reached {
            Some((file, line)) if file == at.file && at.line.wrapping_sub(line) <= MAX_BLANK_LINES => {
                text.extend((line..at.line).map(|_| '\n'));
            }
            Some((file, _)) if file == at.file => _ = write!(text, "\n#line {}\n", at.line),
            _ => _ = write!(text, "\n#line {} {}\n", at.line, quote(at.file)),
        }
        reached = Some((at.file, at.line));
        if text.len() != length {
            line_start = text.len();
        }
        let column = text.len() - line_start;
        let least = usize::from(column > 0 && could_merge(previous, token));
        let padding = (at.column as usize - 1).min(MAX_COLUMN).saturating_sub(column).max(least);
        text.extend(std::iter::repeat_n(' ', padding));
        // A question mark is kept from starting a trigraph.
        text.push_str(&cx.names.spelling(token).replace("??", "?\\?"));
        previous = token;
    }
    text.push('\n');
    text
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
