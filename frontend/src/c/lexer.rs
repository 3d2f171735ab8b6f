//! Cleaned text to preprocessing tokens.

use std::borrow::Cow;
use std::fmt::Write;
use std::rc::Rc;

use super::source::Pos;
use super::token::{Kind, Names, Punct, Symbol, Token};

/// Reads one file. The text ends in `\n`, which no token contains.
pub struct Lexer {
    text: Rc<[u8]>,
    at: usize,
    start: Pos,
    /// Where a comment starts that never ends.
    pub unclosed_comment: Option<Pos>,
}

fn continues_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

impl Lexer {
    pub fn new(text: Rc<[u8]>, start: Pos) -> Self {
        Self { text, at: 0, start, unclosed_comment: None }
    }

    /// The tokens of a line that is in no file, all at `pos`.
    pub fn tokenize(line: &str, pos: Pos, names: &mut Names) -> Vec<Token> {
        let mut lexer = Self::new(line.bytes().chain([b'\n']).collect(), Pos(0));
        std::iter::from_fn(|| lexer.next_in_line(names)).map(|token| Token { pos, ..token }).collect()
    }

    pub fn pos(&self) -> Pos {
        Pos(self.start.0 + self.at as u32)
    }

    /// Steps over the end of a line, and says whether another follows.
    pub fn next_line(&mut self) -> bool {
        let more = self.at + 1 < self.text.len();
        self.at += usize::from(more);
        more
    }

    /// Skips blanks and comments, and says whether there were any.
    fn skip_space(&mut self) -> bool {
        let from = self.at;
        loop {
            match self.text[self.at..] {
                [b' ' | b'\t' | 0x0B | 0x0C | 0, ..] => self.at += 1,
                // A no-break space and a byte order mark, which pasting and joining files leave behind.
                [0xC2, 0xA0, ..] => self.at += 2,
                [0xEF, 0xBB, 0xBF, ..] => self.at += 3,
                [b'/', b'/', ..] => self.at += self.text[self.at..].iter().take_while(|&&byte| byte != b'\n').count(),
                [b'/', b'*', ..] => self.skip_block_comment(),
                _ => return self.at != from,
            }
        }
    }

    fn skip_block_comment(&mut self) {
        match self.text[self.at + 2..].windows(2).position(|pair| pair == b"*/") {
            Some(length) => self.at += length + 4,
            None => {
                self.unclosed_comment = Some(self.pos());
                self.at = self.text.len() - 1;
            }
        }
    }

    /// At the start of a line, takes the `#` that makes it a directive.
    pub fn take_directive_mark(&mut self) -> bool {
        self.skip_space();
        let length = match self.text[self.at..] {
            [b'#', ..] => 1,
            [b'%', b':', ..] => 2,
            _ => 0,
        };
        self.at += length;
        length > 0
    }

    /// Goes to the end of the line without making tokens.
    pub fn skip_line(&mut self) {
        loop {
            self.at += self.text[self.at..].iter().take_while(|c| !matches!(c, b'\n' | b'/' | b'"' | b'\'')).count();
            match self.text[self.at] {
                b'\n' => return,
                b'/' => self.at += usize::from(!self.skip_space()),
                _ => self.at += quoted_length(&self.text[self.at..]).unwrap_or(1),
            }
        }
    }

    /// Takes a header's name with its `<>` or `""`. Neither comments nor escapes exist inside one.
    pub fn take_header_name(&mut self) -> Option<String> {
        self.skip_space();
        let rest = &self.text[self.at..];
        let close = match rest[0] {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let length = rest[1..].iter().take_while(|&&byte| byte != b'\n').position(|&byte| byte == close)? + 2;
        self.at += length;
        Some(String::from_utf8_lossy(&rest[..length]).into_owned())
    }

    /// The next token, or none at the end of the line.
    pub fn next_in_line(&mut self, names: &mut Names) -> Option<Token> {
        let after_space = self.skip_space();
        let rest = &self.text[self.at..];
        let (kind, length) = match *rest {
            [b'\n', ..] => return None,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [quote @ (b'"' | b'\''), ..] => match quoted_length(rest) {
                Some(length) => (if quote == b'"' { Kind::String } else { Kind::Character }, length),
                None => (Kind::Other, 1),
            },
            [b'L', quote @ (b'"' | b'\''), ..] if quoted_length(&rest[1..]).is_some() => {
                (if quote == b'"' { Kind::String } else { Kind::Character }, 1 + quoted_length(&rest[1..])?)
            }
            [first, ..] if continues_identifier(first) || universal_character(rest).is_some() => {
                let (name, length) = identifier(rest);
                let token = Token { after_space, ..Token::new(Kind::Identifier, intern(&name, names), self.pos()) };
                self.at += length;
                return Some(token);
            }
            _ => punct(rest).map_or((Kind::Other, 1), |(punct, length)| (Kind::Punct(punct), length)),
        };
        let symbol = match kind {
            Kind::Punct(_) => Symbol::default(),
            _ => intern(&rest[..length], names),
        };
        let token = Token { after_space, ..Token::new(kind, symbol, self.pos()) };
        self.at += length;
        Some(token)
    }
}

/// The character and the length of `\u03b1` or `\U000003b1`, if an identifier may have it.
fn universal_character(text: &[u8]) -> Option<(char, usize)> {
    let length = match text {
        [b'\\', b'u', ..] => 6,
        [b'\\', b'U', ..] => 10,
        _ => return None,
    };
    let code =
        text.get(2..length)?.iter().try_fold(0, |code, &byte| Some(code << 4 | char::from(byte).to_digit(16)?))?;
    char::from_u32(code).filter(|&c| c > '\u{A0}' || c == '$').map(|c| (c, length))
}

/// The name that starts `text`, with its universal characters in UTF-8, and the length of its spelling.
fn identifier(text: &[u8]) -> (Cow<'_, [u8]>, usize) {
    let plain = |from: usize| &text[from..][..text[from..].iter().take_while(|&&c| continues_identifier(c)).count()];
    let mut name = Cow::Borrowed(plain(0));
    let mut at = name.len();
    while let Some((c, length)) = universal_character(&text[at..]) {
        let rest = plain(at + length);
        name.to_mut().extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().chain(rest));
        at += length + rest.len();
    }
    (name, at)
}

/// Bytes that are not UTF-8 become octal escapes, which in a literal mean the same.
fn intern(bytes: &[u8], names: &mut Names) -> Symbol {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return names.intern(text);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\{byte:03o}"));
    }
    names.intern(&text)
}

fn number_length(text: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match **pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.'] => true,
        _ => continues_identifier(pair[1]),
    };
    1 + text.windows(2).take_while(continues).count()
}

fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match text[at] {
            b'\n' => return None,
            b'\\' if text[at + 1] != b'\n' => at += 2,
            byte if byte == text[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn punct(text: &[u8]) -> Option<(Punct, usize)> {
    use Punct::*;
    Some(match *text {
        [b'(', ..] => (LParen, 1),
        [b')', ..] => (RParen, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'[', ..] => (LBracket, 1),
        [b']', ..] => (RBracket, 1),
        [b'{', ..] => (LBrace, 1),
        [b'}', ..] => (RBrace, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'<', b'<', b'=', ..] => (ShlAssign, 3),
        [b'>', b'>', b'=', ..] => (ShrAssign, 3),
        [b'<', b':', ..] => (LBracket, 2),
        [b':', b'>', ..] => (RBracket, 2),
        [b'<', b'%', ..] => (LBrace, 2),
        [b'%', b'>', ..] => (RBrace, 2),
        [b'%', b':', ..] => (Hash, 2),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'<', b'<', ..] => (Shl, 2),
        [b'>', b'>', ..] => (Shr, 2),
        [b'<', b'=', ..] => (Le, 2),
        [b'>', b'=', ..] => (Ge, 2),
        [b'=', b'=', ..] => (EqEq, 2),
        [b'!', b'=', ..] => (Ne, 2),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'+', b'=', ..] => (PlusAssign, 2),
        [b'-', b'=', ..] => (MinusAssign, 2),
        [b'*', b'=', ..] => (StarAssign, 2),
        [b'/', b'=', ..] => (SlashAssign, 2),
        [b'%', b'=', ..] => (PercentAssign, 2),
        [b'&', b'=', ..] => (AmpAssign, 2),
        [b'|', b'=', ..] => (PipeAssign, 2),
        [b'^', b'=', ..] => (CaretAssign, 2),
        [b':', ..] => (Colon, 1),
        [b'.', ..] => (Dot, 1),
        [b'#', ..] => (Hash, 1),
        [b'+', ..] => (Plus, 1),
        [b'-', ..] => (Minus, 1),
        [b'*', ..] => (Star, 1),
        [b'/', ..] => (Slash, 1),
        [b'%', ..] => (Percent, 1),
        [b'&', ..] => (Amp, 1),
        [b'|', ..] => (Pipe, 1),
        [b'^', ..] => (Caret, 1),
        [b'!', ..] => (Bang, 1),
        [b'<', ..] => (Lt, 1),
        [b'>', ..] => (Gt, 1),
        [b'=', ..] => (Assign, 1),
        _ => return None,
    })
}
