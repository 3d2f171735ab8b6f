//! The C99 preprocessor, with clang's common extensions.
//!
//! Tokens come from a stack of macro expansions, and when that is empty from a stack of open files.

mod condition;
mod directive;
mod expand;
mod include;
mod pragma;
mod predefined;
mod print;
mod query;

use std::path::PathBuf;
use std::rc::Rc;

use lanecl_ir::has_room;
use rustc_hash::{FxHashMap, FxHashSet};

use self::expand::{Expansion, Macro, Slot};
pub use self::pragma::Pragma;
pub use self::print::print;
use super::Context;
use super::lexer::Lexer;
use super::source::Pos;
use super::token::{Kind, Symbol, Token};
use super::warning::Levels;
use crate::{MacroOption, Unit};

/// Bounds the tokens that macros and headers may produce, since either can double its work at each level.
const MAX_WORK: usize = 1 << 26;
/// Bounds the memory of all later stages.
const MAX_TOKENS: usize = 1 << 23;
/// The most that they have been seen to take.
pub const BYTES_PER_TOKEN: usize = 400;
/// Bounds the length of the tokens that macros give, since later stages copy names and strings at each use.
const MAX_EXPANDED_BYTES: usize = 1 << 28;
/// A wide string takes four bytes for one, in a list that doubles as it grows.
const COPIES_OF_TEXT: usize = 8;
/// Memory is asked about after each so much work.
const WORK_PER_QUESTION: usize = 1 << 18;
/// Bounds recursion: macro calls in arguments, and operators in `#if`.
const MAX_NESTING: u32 = 1000;

/// A preprocessed unit.
pub struct Tokens {
    /// Ends with [`Kind::End`].
    pub tokens: Vec<Token>,
    /// Each pragma that the parser needs, with the index of the token after it.
    pub pragmas: Vec<(usize, Pragma)>,
    /// Whether they come from a binary of format 1, in which `typeof` never gives an address space.
    pub is_format_1: bool,
}

/// Which position the tokens of a macro's body get.
#[derive(Clone, Copy, PartialEq)]
pub enum Blame {
    Call,
    Definition,
}

pub fn run(cx: &mut Context, unit: &Unit<'_>, main_file: usize, blame: Blame) -> Tokens {
    let mut preprocessor = Preprocessor {
        cx,
        unit,
        blame,
        files: Vec::new(),
        pending: None,
        expansions: Vec::new(),
        macros: Vec::new(),
        expands: true,
        work: 0,
        expanded_bytes: 0,
        nesting: 0,
        counter: 0,
        loaded: FxHashMap::default(),
        once: FxHashSet::default(),
        saved_macros: FxHashMap::default(),
        packing: None,
        saved_packing: Vec::new(),
        saved_levels: Vec::new(),
        pushed_attributes: Vec::new(),
        output: Tokens {
            tokens: Vec::with_capacity((unit.source.len() / 3).min(1 << 16)),
            pragmas: Vec::new(),
            is_format_1: false,
        },
    };
    preprocessor.open(main_file, include::Origin::Main);
    preprocessor.open_command_line();
    preprocessor.drain();
    preprocessor.output
}

struct Preprocessor<'a> {
    cx: &'a mut Context,
    unit: &'a Unit<'a>,
    blame: Blame,
    files: Vec<OpenFile>,
    /// A token read from a file and put back.
    pending: Option<Token>,
    expansions: Vec<Expansion>,
    /// By symbol.
    macros: Vec<Slot>,
    /// False in text that is already preprocessed.
    expands: bool,
    work: usize,
    expanded_bytes: usize,
    nesting: u32,
    /// `__COUNTER__`.
    counter: u32,
    /// The index of each header read so far, by its canonical path or its embedded name.
    loaded: FxHashMap<PathBuf, usize>,
    /// The files that said `#pragma once`.
    once: FxHashSet<usize>,
    /// The stacks of `#pragma push_macro`.
    saved_macros: FxHashMap<Symbol, Vec<Option<Rc<Macro>>>>,
    /// What `#pragma pack` has set, and what it has pushed, each with its label.
    packing: Option<u32>,
    saved_packing: Vec<(Option<Symbol>, Option<u32>)>,
    /// The stack of `#pragma clang diagnostic`.
    saved_levels: Vec<Levels>,
    /// The stack of `#pragma clang attribute`: whether functions are `overloadable` at each level.
    pushed_attributes: Vec<bool>,
    output: Tokens,
}

struct OpenFile {
    index: usize,
    origin: include::Origin,
    lexer: Lexer,
    at_line_start: bool,
    conditionals: Vec<directive::Conditional>,
}

impl Preprocessor<'_> {
    fn open(&mut self, index: usize, origin: include::Origin) {
        let file = self.cx.sources.file(index);
        let lexer = Lexer::new(file.text.clone(), file.start);
        if file.is_utf16() {
            self.cx.log.fatal(file.start, "the text is encoded as UTF-16: save it as UTF-8");
        }
        self.files.push(OpenFile { index, origin, lexer, at_line_start: true, conditionals: Vec::new() });
    }

    /// Turns `-D` and `-U` into a file that is read first.
    fn open_command_line(&mut self) {
        let mut text = String::new();
        for option in &self.unit.options.macros {
            let line = match option {
                MacroOption::Define(definition) => {
                    let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
                    format!("#define {name} {body}")
                }
                MacroOption::Undefine(name) => format!("#undef {name}"),
            };
            let line = line.split(['\n', '\r']).next().unwrap_or_default();
            text.push_str(line);
            // The second line end is for a value that ends in a backslash.
            text.push_str(if line.ends_with('\\') { "\n\n" } else { "\n" });
        }
        if !text.is_empty()
            && let Some(index) = self.cx.sources.add("<command line>", text.as_bytes())
        {
            self.open(index, include::Origin::Main);
        }
    }

    fn drain(&mut self) {
        let pragma_operator = self.cx.names.intern("_Pragma");
        loop {
            let token = self.next_expanded();
            match token.kind {
                // Only now, so that one in a macro's argument acts where the argument is used.
                Kind::Identifier if token.symbol == pragma_operator => self.pragma_operator(token.pos),
                Kind::End => return self.finish(token.pos),
                _ if self.output.tokens.len() == MAX_TOKENS => {
                    self.cx.log.fatal(token.pos, format!("the program is too large: the limit is {MAX_TOKENS} tokens"));
                    return self.finish(token.pos);
                }

                _ if self.output.tokens.try_reserve(2).is_err() => return self.run_out_of_memory(token.pos),
                _ if self.expansions.is_empty() => self.output.tokens.push(Token { inert: false, ..token }),
                _ => {
                    self.expanded_bytes += self.cx.names.text(token.symbol).len();
                    if self.expanded_bytes > MAX_EXPANDED_BYTES {
                        self.cx.log.fatal(token.pos, "macros and headers expand to too much text");
                        return self.finish(token.pos);
                    }
                    self.output.tokens.push(Token { inert: true, ..token });
                }
            }
        }
    }

    fn finish(&mut self, pos: Pos) {
        match has_room(self.output.tokens.len() * BYTES_PER_TOKEN + self.expanded_bytes * COPIES_OF_TEXT, 1) {
            true => self.output.tokens.push(Token::end(pos)),
            false => self.run_out_of_memory(pos),
        }
    }

    fn run_out_of_memory(&mut self, pos: Pos) {
        self.cx.log.fatal(pos, "out of host memory");
        self.output.tokens = vec![Token::end(pos)];
    }

    fn file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("the main file is never closed")
    }

    /// The next token of the open files, after any directives.
    fn next_from_file(&mut self) -> Token {
        if let Some(token) = self.pending.take() {
            return token;
        }
        while !self.cx.log.stopped() {
            let file = self.files.last_mut().expect("the main file is never closed");
            let starts_line = std::mem::take(&mut file.at_line_start);
            if starts_line && file.lexer.take_directive_mark() {
                self.directive();
            } else if let Some(token) = file.lexer.next_in_line(&mut self.cx.names) {
                return Token { after_space: token.after_space || starts_line, ..token };
            } else if file.lexer.next_line() {
                file.at_line_start = true;
            } else if !self.close_file() {
                break;
            }
        }
        Token::end(self.file().lexer.pos())
    }

    /// Ends the current file, and says whether one remains.
    fn close_file(&mut self) -> bool {
        if let Some(pos) = self.file().lexer.unclosed_comment.take() {
            self.cx.log.error(pos, "unterminated comment");
        }
        for conditional in std::mem::take(&mut self.file().conditionals) {
            self.cx.log.error(conditional.pos, "unterminated conditional directive");
        }
        self.files.len() > 1 && self.files.pop().is_some()
    }

    fn charge(&mut self, work: usize, pos: Pos) {
        let before = self.work;
        self.work += work;
        if self.work > MAX_WORK {
            self.cx.log.fatal(pos, "macros and headers expand to too much text");
        } else if before / WORK_PER_QUESTION != self.work / WORK_PER_QUESTION {
            // All of it may be in one list of tokens, which doubles as it grows.
            _ = self.cx.take_memory(self.work, 2 * size_of::<Token>(), pos);
        }
    }

    /// Runs `inner` one level deeper, unless that is too deep.
    fn nested<T: Default>(&mut self, pos: Pos, inner: impl FnOnce(&mut Self) -> T) -> T {
        if self.nesting == MAX_NESTING {
            self.cx.log.fatal(pos, "macro calls or operators are nested too deeply");
            return T::default();
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }
}
