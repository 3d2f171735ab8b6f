//! `#pragma` and `_Pragma`.

use std::rc::Rc;

use super::Preprocessor;
use crate::c::ast::Unroll;
use crate::c::lexer::Lexer;
use crate::c::source::Pos;
use crate::c::token::{Kind, Punct, Token};
use crate::c::warning::{Level, Levels, Warning};

/// What starts the text that [`super::print`] writes, to keep macros from being replaced a second time.
/// The format's version follows, unless it is 1.
pub const PREPROCESSED: &str = "#pragma lanecl preprocessed";

/// A pragma that changes the meaning of what follows.
#[derive(Clone, Copy, Debug)]
pub enum Pragma {
    Unroll(Unroll),
    /// `None` restores the default.
    Contract(Option<bool>),
    /// The greatest alignment of a member, if there is one.
    Pack(Option<u32>),
    /// Whether all functions are `overloadable`.
    Overloadable(bool),
    Warnings(Levels),
    /// Whether `half` is enabled, or `double`. Only strict rules mind.
    Half(bool),
    Double(bool),
}

impl Pragma {
    /// What follows `#pragma` in preprocessed text, which draws no warnings.
    pub fn text(self) -> Option<String> {
        Some(match self {
            Self::Unroll(Unroll::Full) => "unroll".into(),
            Self::Unroll(Unroll::By(count)) => format!("unroll {count}"),
            Self::Contract(Some(true)) => "OPENCL FP_CONTRACT ON".into(),
            Self::Contract(Some(false)) => "OPENCL FP_CONTRACT OFF".into(),
            Self::Contract(None) => "OPENCL FP_CONTRACT DEFAULT".into(),
            Self::Pack(Some(align)) => format!("pack({align})"),
            Self::Pack(None) => "pack()".into(),
            Self::Overloadable(holds) => format!("lanecl overloadable {holds}"),
            Self::Warnings(_) | Self::Half(_) | Self::Double(_) => return None,
        })
    }
}

/// Splits `name(operand) name(operand)`. What has no such form comes last, with no operand.
fn split_options(mut tokens: &[Token]) -> Vec<(Token, &[Token])> {
    let mut options = Vec::new();
    while let [name, rest @ ..] = tokens {
        let mut depth = 0;
        let close = rest.iter().position(|token| {
            depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
            depth <= 0
        });
        let (operand, after) =
            close.filter(|&at| at > 0).map_or((&[][..], &[][..]), |at| (&rest[1..at], &rest[at + 1..]));
        options.push((*name, operand));
        tokens = after;
    }
    options
}

impl Preprocessor<'_> {
    /// Reads the operand of `_Pragma`.
    pub(super) fn pragma_operator(&mut self, pos: Pos) {
        let [open, string, close] = std::array::from_fn(|_| self.next_expanded());
        if !open.is(Punct::LParen) || string.kind != Kind::String || !close.is(Punct::RParen) {
            self.cx.log.error(pos, "_Pragma takes a string in parentheses");
            return;
        }
        let text = self.cx.names.text(string.symbol).trim_start_matches('L');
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
            ["lanecl", "preprocessed", ref version @ ..] => {
                (self.expands, self.output.is_format_1) = (false, version.is_empty());
            }
            ["lanecl", "overloadable", holds] => self.emit(Pragma::Overloadable(holds == "true")),
            ["unroll"] => self.emit(Pragma::Unroll(Unroll::Full)),
            ["nounroll"] => self.emit(Pragma::Unroll(Unroll::By(1))),
            ["unroll", ..] => self.unroll_count(&tokens[1..], pos),
            ["GCC", "unroll", _, ..] => self.unroll_count(&tokens[2..], pos),
            ["clang", family @ ("loop" | "fp"), ..] => {
                split_options(&tokens[2..]).into_iter().for_each(|option| self.clang_option(family, option, pos));
            }
            ["clang" | "GCC", "diagnostic", action, ref flag @ ..] => self.diagnostic(action, flag, pos),
            ["clang", "attribute", ref rest @ ..] => self.clang_attribute(rest, pos),
            ["OPENCL" | "STDC", "FP_CONTRACT", ref switch @ ..] => self.contract(switch.first().unwrap_or(&""), pos),
            ["OPENCL", "EXTENSION", "all", ":", "disable"] | ["OPENCL", "EXTENSION", _, ":", "begin" | "end"] => {}
            [
                "OPENCL",
                "EXTENSION",
                name @ ("cl_khr_fp16" | "cl_khr_fp64"),
                ":",
                switch @ ("enable" | "disable"),
                ..,
            ] if self.unit.rules.is_strict && self.unit.accepts(name) => {
                self.emit(if name == "cl_khr_fp16" { Pragma::Half } else { Pragma::Double }(switch == "enable"));
            }
            // What the device supports is always enabled.
            ["OPENCL", "EXTENSION", name, ":", "enable" | "disable", ..] if self.unit.accepts(name) => {}
            ["OPENCL", "EXTENSION", name, ":", "enable" | "disable", ..] => {
                self.ignore(&format!("unsupported OpenCL extension '{name}'"), pos);
            }
            ["OPENCL", "EXTENSION", ..] => self.ignore("expected 'NAME : enable' or 'NAME : disable'", pos),
            ["pack", "(", .., ")"] => self.pack(&tokens[2..tokens.len() - 1], pos),
            ["options", "align", "=", mode] | ["align", "=", mode] => {
                let arguments = match mode {
                    "packed" => "push, 1",
                    "reset" => "pop",
                    _ => "push, 0",
                };
                let arguments = Lexer::tokenize(arguments, pos, &mut self.cx.names);
                self.pack(&arguments, pos);
            }
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => self.save_or_restore_macro(action, name),
            ["message", ..] => self.message(&tokens[1..], pos),
            ["GCC", "warning", ..] => self.message(&tokens[2..], pos),
            ["GCC", "error", ..] => _ = self.cx.log.error(pos, self.cx.names.join(&tokens[2..])),
            // These ask for what holds anyway.
            ["STDC", "FENV_ACCESS", "OFF" | "DEFAULT"] | ["STDC", "FENV_ROUND", "FE_TONEAREST" | "FE_DYNAMIC"] => {}
            ["OPENCL", "SELECT_ROUNDING_MODE", "rte"] => {}
            // These would change what the program means, and all others are hints.
            ["STDC", "FENV_ACCESS" | "FENV_ROUND", ..]
            | ["OPENCL", "SELECT_ROUNDING_MODE", ..]
            | ["weak" | "redefine_extname" | "ms_struct" | "pack", ..] => {
                self.ignore(&format!("'{}' is not supported", self.cx.names.join(tokens)), pos);
            }
            _ => {}
        }
    }

    fn ignore(&mut self, reason: &str, pos: Pos) {
        self.cx.log.warning(Warning::IgnoredPragma, pos, format!("{reason}; the pragma is ignored"));
    }

    fn message(&mut self, tokens: &[Token], pos: Pos) {
        let tokens = self.expand_all(tokens, pos);
        self.cx.log.warning(Warning::Message, pos, self.cx.names.join(&tokens));
    }

    fn contract(&mut self, switch: &str, pos: Pos) {
        match switch {
            "ON" | "on" | "fast" => self.emit(Pragma::Contract(Some(true))),
            "OFF" | "off" => self.emit(Pragma::Contract(Some(false))),
            "DEFAULT" => self.emit(Pragma::Contract(None)),
            _ => self.ignore("expected ON, OFF or DEFAULT", pos),
        }
    }

    /// One option of `#pragma clang loop` or `#pragma clang fp`.
    fn clang_option(&mut self, family: &str, (name, operand): (Token, &[Token]), pos: Pos) {
        let (name, text) = (self.cx.names.spelling(name).to_owned(), self.cx.names.join(operand));
        match (family, &*name, &*text) {
            ("loop", "unroll", "disable") => self.emit(Pragma::Unroll(Unroll::By(1))),
            ("loop", "unroll", _) => self.emit(Pragma::Unroll(Unroll::Full)),
            ("loop", "unroll_count", _) => self.unroll_count(operand, pos),
            ("fp", "contract", switch) => self.contract(switch, pos),
            // No kernel can see an exception, and nothing is reassociated or turned into a reciprocal.
            ("loop", ..) | ("fp", "reassociate" | "reciprocal" | "exceptions", _) | ("fp", "eval_method", "source") => {
            }
            _ => self.ignore(&format!("'{name}({text})' is not supported"), pos),
        }
    }

    fn diagnostic(&mut self, action: &str, flag: &[&str], pos: Pos) {
        let name = flag.first().and_then(|flag| flag.trim_matches('"').strip_prefix("-W"));
        let levels = &mut self.cx.log.levels;
        match (action, name) {
            ("push", _) => return self.saved_levels.push(*levels),
            ("pop", _) => *levels = self.saved_levels.pop().unwrap_or(*levels),
            ("ignored", Some(name)) => levels.set(name, Level::Ignored),
            ("warning", Some(name)) => levels.set(name, Level::Warning),
            ("error" | "fatal", Some(name)) => levels.set(name, Level::Error),
            _ => return self.ignore("expected push, pop, or a level and a flag that starts with -W", pos),
        }
        self.emit(Pragma::Warnings(self.cx.log.levels));
    }

    /// Of the attributes that clang can apply so, only `overloadable` is more than a hint.
    fn clang_attribute(&mut self, words: &[&str], pos: Pos) {
        let outer = self.pushed_attributes.last() == Some(&true);
        match words.iter().find(|word| matches!(**word, "push" | "pop" | "(")) {
            Some(&"push") => self.pushed_attributes.push(outer),
            Some(&"pop") => _ = self.pushed_attributes.pop(),
            _ => {}
        }
        if words.iter().any(|word| word.trim_matches('_') == "overloadable") {
            match self.pushed_attributes.last_mut() {
                Some(holds) => *holds = true,
                None => self.ignore("expected 'push'", pos),
            }
        }
        self.emit(Pragma::Overloadable(self.pushed_attributes.last() == Some(&true)));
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
            Ok(Ok(0)) if self.unit.rules.is_old_clang => {
                _ = self.cx.log.error(pos, "this device's compiler needs a count above 0 in '#pragma unroll'")
            }
            Ok(Ok(count)) => self.emit(Pragma::Unroll(Unroll::By(count.max(1)))),
            Ok(Err(_)) => _ = self.cx.log.error(pos, "the count of '#pragma unroll' is out of range"),
            Err(_) => {}
        }
    }

    fn pack(&mut self, arguments: &[Token], pos: Pos) {
        let arguments = self.expand_all(arguments, pos);
        let (mut action, mut label, mut align) = (None, None, arguments.is_empty().then_some(0));
        for argument in arguments.into_iter().filter(|argument| !argument.is(Punct::Comma)) {
            match (self.cx.names.spelling(argument), argument.kind) {
                (word @ ("push" | "pop"), _) => action = Some(word == "push"),
                (_, Kind::Identifier) => label = Some(argument.symbol),
                (number, _) => match number.parse() {
                    Ok(bytes @ (0 | 1 | 2 | 4 | 8 | 16)) => align = Some(bytes),
                    _ => return self.ignore("expected push, pop, 1, 2, 4, 8 or 16 in '#pragma pack'", pos),
                },
            }
        }
        match action {
            Some(true) => self.saved_packing.push((label, self.packing)),
            Some(false) => {
                if let Some(at) = self.saved_packing.iter().rposition(|saved| label.is_none() || saved.0 == label) {
                    self.packing = self.saved_packing[at].1;
                    self.saved_packing.truncate(at);
                }
            }
            None => {}
        }
        self.packing = align.map_or(self.packing, |bytes| Some(bytes).filter(|&bytes| bytes > 0));
        self.emit(Pragma::Pack(self.packing));
    }

    fn save_or_restore_macro(&mut self, action: &str, quoted_name: &str) {
        let name = self.cx.names.intern(quoted_name.trim_matches('"'));
        if action == "push_macro" {
            let definition = self.definition(name);
            self.saved_macros.entry(name).or_default().push(definition);
        } else if let Some(definition) = self.saved_macros.get_mut(&name).and_then(Vec::pop) {
            self.set_definition(name, definition);
        }
    }
}
