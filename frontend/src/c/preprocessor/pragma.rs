//! `#pragma` and `_Pragma`.

use std::fmt;
use std::rc::Rc;

use super::Preprocessor;
use crate::c::ast::Unroll;
use crate::c::lexer::Lexer;
use crate::c::source::Pos;
use crate::c::token::{Kind, Punct, Token};

/// What starts the text that [`super::print`] writes, to keep macros from being replaced a second time.
pub const PREPROCESSED: &str = "#pragma lanecl preprocessed";

/// A pragma that changes the meaning of what follows.
#[derive(Clone, Copy, Debug)]
pub enum Pragma {
    Unroll(Unroll),
    /// `None` restores the default.
    Contract(Option<bool>),
    /// The greatest alignment of a member, if there is one.
    Pack(Option<u32>),
}

impl fmt::Display for Pragma {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("#pragma ")?;
        match *self {
            Self::Unroll(Unroll::Full) => f.write_str("unroll"),
            Self::Unroll(Unroll::By(count)) => write!(f, "unroll {count}"),
            Self::Contract(Some(true)) => f.write_str("OPENCL FP_CONTRACT ON"),
            Self::Contract(Some(false)) => f.write_str("OPENCL FP_CONTRACT OFF"),
            Self::Contract(None) => f.write_str("OPENCL FP_CONTRACT DEFAULT"),
            Self::Pack(Some(align)) => write!(f, "pack({align})"),
            Self::Pack(None) => f.write_str("pack()"),
        }
    }
}

impl Preprocessor<'_> {
    /// Reads the operand of `_Pragma`.
    pub(super) fn pragma_operator(&mut self, pos: Pos) {
        let [open, string, close] = std::array::from_fn(|_| self.next_expanded());
        if !open.is(Punct::LParen) || string.kind != Kind::String || !close.is(Punct::RParen) {
            self.cx.log.error(pos, "_Pragma takes a string in parentheses");
            return;
        }
        let text = self.cx.names.text(string.symbol);
        let text = text[1..text.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
        let tokens = Lexer::tokenize(&text, pos, &mut self.cx.names);
        self.pragma(&tokens, pos);
    }

    pub(super) fn pragma(&mut self, tokens: &[Token], pos: Pos) {
        let words: Vec<Rc<str>> = tokens.iter().map(|&token| self.cx.names.spelling(token).into()).collect();
        let words: Vec<&str> = words.iter().map(|word| &**word).collect();
        match *words {
            ["once"] => {
                let index = self.file().index;
                self.once.insert(index);
            }
            ["lanecl", "preprocessed"] => self.expands = false,
            ["unroll"] | ["clang", "loop", "unroll", "(", "full" | "enable", ")", ..] => {
                self.emit(Pragma::Unroll(Unroll::Full));
            }
            ["nounroll"] | ["clang", "loop", "unroll", "(", "disable", ")", ..] => {
                self.emit(Pragma::Unroll(Unroll::By(1)));
            }
            ["unroll", ..] => self.unroll_count(&tokens[1..], pos),
            ["GCC", "unroll", _, ..] => self.unroll_count(&tokens[2..], pos),
            ["clang", "loop", "unroll_count", "(", _, ")", ..] => self.unroll_count(&tokens[4..5], pos),
            ["OPENCL" | "STDC", "FP_CONTRACT", switch] | ["clang", "fp", "contract", "(", switch, ")"] => {
                match switch {
                    "ON" | "on" | "fast" => self.emit(Pragma::Contract(Some(true))),
                    "OFF" | "off" => self.emit(Pragma::Contract(Some(false))),
                    "DEFAULT" => self.emit(Pragma::Contract(None)),
                    _ => self.cx.log.warning(pos, "expected ON, OFF or DEFAULT; the pragma is ignored"),
                }
            }
            ["OPENCL", "EXTENSION", "all", ":", "disable"] => {}
            // What the device supports is always enabled.
            ["OPENCL", "EXTENSION", name, ":", "enable" | "disable", ..] if self.unit.has(name) => {}
            ["OPENCL", "EXTENSION", name, ":", "enable" | "disable", ..] => {
                self.cx.log.warning(pos, format!("unsupported OpenCL extension '{name}'; the pragma is ignored"));
            }
            ["OPENCL", "EXTENSION", ..] => self.cx.log.warning(pos, "expected 'NAME : enable' or 'NAME : disable'"),
            ["pack", "(", .., ")"] => self.pack(&tokens[2..tokens.len() - 1], pos),
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => self.save_or_restore_macro(action, name),
            ["message", ..] => self.cx.log.warning(pos, self.cx.names.join(&tokens[1..])),
            _ => {}
        }
    }

    fn emit(&mut self, pragma: Pragma) {
        self.output.pragmas.push((self.output.tokens.len(), pragma));
    }

    fn unroll_count(&mut self, tokens: &[Token], pos: Pos) {
        let tokens = self.expand_all(tokens, pos);
        // A count that names a constant of the language is most often the loop's own bound.
        if tokens.is_empty() || tokens.iter().any(|token| token.kind == Kind::Identifier) {
            return self.emit(Pragma::Unroll(Unroll::Full));
        }
        match self.evaluate(tokens, pos).map(u32::try_from) {
            Ok(Ok(count)) => self.emit(Pragma::Unroll(Unroll::By(count.max(1)))),
            Ok(Err(_)) => _ = self.cx.log.error(pos, "the count of '#pragma unroll' is out of range"),
            Err(_) => {}
        }
    }

    fn pack(&mut self, arguments: &[Token], pos: Pos) {
        let arguments = self.expand_all(arguments, pos);
        let mut align = self.packing.pop().flatten().filter(|_| !arguments.is_empty());
        for argument in arguments {
            match self.cx.names.spelling(argument) {
                "push" => self.packing.push(align),
                "pop" => align = self.packing.pop().flatten(),
                "," => {}
                number => match number.parse() {
                    Ok(bytes @ (1 | 2 | 4 | 8 | 16)) => align = Some(bytes),
                    _ => self.cx.log.warning(pos, "expected push, pop, 1, 2, 4, 8 or 16 in '#pragma pack'"),
                },
            }
        }
        self.packing.push(align);
        self.emit(Pragma::Pack(align));
    }

    fn save_or_restore_macro(&mut self, action: &str, quoted_name: &str) {
        let name = self.cx.names.intern(quoted_name.trim_matches('"'));
        if action == "push_macro" {
            let definition = self.definition(name);
            self.saved_macros.push((name, definition));
        } else if let Some(index) = self.saved_macros.iter().rposition(|saved| saved.0 == name) {
            let (_, definition) = self.saved_macros.remove(index);
            self.set_definition(name, definition);
        }
    }
}
