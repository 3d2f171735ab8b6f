//! Recursive descent over the preprocessed tokens. After an error it skips the statement or declaration and goes on.

mod assembly;
mod attribute;
mod block;
mod builtin;
mod declaration;
mod declarator;
mod expression;
mod function;
mod initializer;
mod jump;
mod literal;
mod record;
mod scope;
mod specifier;
mod statement;
mod template;

use std::collections::VecDeque;

use self::attribute::Attributes;
pub use self::attribute::{has_attribute, has_bracketed_attribute};
pub use self::builtin::has_builtin;
use self::jump::FunctionState;
use self::scope::Scopes;
use super::ast::{ExprId, Program, Unroll};
use super::check::Checker;
use super::diagnostics::Result;
use super::preprocessor::{Pragma, Tokens};
use super::source::Pos;
use super::token::{Keyword, Kind, Names, Punct, Symbol, Token};
use super::types::Type;
use super::{Context, Dialect};
use crate::{Library, Standard};

/// Bounds the recursion of the parser, and so of all that walks statements.
const MAX_NESTING: u32 = 1000;

/// The program is whole only if no error was reported.
pub fn parse(cx: &mut Context, input: Tokens, dialect: Dialect, library: &dyn Library) -> Program {
    let Tokens { mut tokens, pragmas, is_format_1 } = input;
    mark_keywords(&mut tokens, &cx.names, dialect);
    cx.log.rewind();
    let mut parser = Parser {
        scopes: Scopes::new(cx.names.count()),
        check: Checker::new(cx, dialect, library),
        tokens,
        at: 0,
        nesting: 0,
        pragmas: pragmas.into(),
        unroll: None,
        pack: None,
        overloadable: false,
        is_format_1,
        function: None,
        blocks: Vec::new(),
        template: None,
        initialized: None,
        parenthesized: None,
    };
    parser.translation_unit();
    parser.check.program
}

fn mark_keywords(tokens: &mut [Token], names: &Names, dialect: Dialect) {
    let has_old_names = dialect.standard < Standard::Cl20 && !dialect.rules.is_old_clang;
    for token in tokens.iter_mut().filter(|token| token.kind == Kind::Identifier) {
        match names.keyword(token.symbol) {
            // Older programs use these two as names.
            Some(Keyword::Pipe | Keyword::Generic) if has_old_names && !names.text(token.symbol).starts_with('_') => {}
            Some(keyword) => token.kind = Kind::Keyword(keyword),
            None => {}
        }
    }
}

struct Parser<'a> {
    check: Checker<'a>,
    tokens: Vec<Token>,
    at: usize,
    nesting: u32,
    scopes: Scopes,
    /// Those not yet applied.
    pragmas: VecDeque<(usize, Pragma)>,
    /// What was asked of the statement that starts here.
    unroll: Option<Unroll>,
    /// The greatest alignment of a member, under `#pragma pack`.
    pack: Option<u32>,
    /// Whether `#pragma clang attribute` makes all functions `overloadable`.
    overloadable: bool,
    /// As in [`Tokens`].
    is_format_1: bool,
    /// The function being defined.
    function: Option<FunctionState>,
    /// The block literals that are being read, outermost first.
    blocks: Vec<block::OpenBlock>,
    /// While the text of a built-in is read, the values of its names. The program's own names are hidden then.
    template: Option<Vec<(Symbol, ExprId)>>,
    /// The type of the object whose initialiser is being read.
    initialized: Option<Type>,
    /// The last expression that had parentheses around it.
    parenthesized: Option<ExprId>,
}

impl Parser<'_> {
    fn translation_unit(&mut self) {
        while self.peek().kind != Kind::End && !self.check.cx.log.stopped() {
            self.apply_pragmas();
            let start = self.at;
            self.check.reachable = true;
            let outcome = match self.peek().kind {
                Kind::Punct(Punct::Semicolon) => self.expect(Punct::Semicolon),
                Kind::Keyword(Keyword::Asm) => self.outer_assembly(),
                _ => self.declaration(Attributes::default(), &mut Vec::new()),
            };
            if outcome.is_err() {
                self.skip_construct(start);
            }
        }
        self.finish_declarations();
    }

    fn apply_pragmas(&mut self) {
        while let Some((_, pragma)) = self.pragmas.pop_front_if(|(before, _)| *before <= self.at) {
            match pragma {
                Pragma::Unroll(unroll) => self.unroll = Some(unroll),
                Pragma::Contract(on) => self.check.contract = on.unwrap_or(!self.check.dialect.is_library),
                Pragma::Half(on) => self.check.dialect.fp16 = on,
                Pragma::Double(on) => {
                    self.check.dialect.fp64_is_disabled = !on && self.check.dialect.standard < Standard::Cl12
                }
                Pragma::Pack(align) => self.pack = align,
                Pragma::Overloadable(holds) => self.overloadable = holds,
                Pragma::Warnings(levels) => self.check.cx.log.levels = levels,
            }
        }
    }

    fn peek(&self) -> Token {
        self.tokens[self.at]
    }

    fn peek_at(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn pos(&self) -> Pos {
        self.peek().pos
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, punct: Punct) -> bool {
        self.eat_kind(Kind::Punct(punct))
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.eat_kind(Kind::Keyword(keyword))
    }

    fn eat_kind(&mut self, kind: Kind) -> bool {
        let found = self.peek().kind == kind;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, punct: Punct) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("'{}'", punct.spelling())) }
    }

    fn identifier(&mut self) -> Result<Symbol> {
        if self.peek().kind == Kind::Identifier { Ok(self.advance().symbol) } else { self.expected("a name") }
    }

    #[cold]
    fn expected<T>(&mut self, what: &str) -> Result<T> {
        let token = self.peek();
        let Context { sources, names, .. } = &*self.check.cx;
        let previous = self.tokens[self.at.saturating_sub(1)];
        let found = match token.kind {
            Kind::End => "the end of the source".to_owned(),
            Kind::Keyword(_) => format!("the keyword '{}'", names.spelling(token)),
            _ => format!("'{}'", names.spelling(token)),
        };
        // A missing semicolon belongs to the line before.
        let on_new_line = sources.locate(previous.pos).line != sources.locate(token.pos).line;
        let pos = if token.kind == Kind::End || (what == "';'" && on_new_line) { previous.pos } else { token.pos };
        self.check.error(pos, format!("expected {what}, but found {found}"))
    }

    /// Runs `inner` one level deeper, unless that is too deep or the build has been stopped.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING || self.check.cx.log.stopped() {
            return Err(self.check.cx.log.fatal(self.pos(), "this is nested too deeply"));
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }

    /// Runs `inner` on a part that may not run, and that never does unless it `is_live`.
    fn conditionally<T>(&mut self, is_live: bool, inner: impl FnOnce(&mut Self) -> T) -> T {
        let reachable = self.check.reachable;
        self.check.reachable &= is_live;
        let result = inner(self);
        self.check.reachable = reachable;
        result
    }

    /// Runs `inner` between parentheses.
    fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Punct::LParen)?;
        let result = inner(self)?;
        self.expect(Punct::RParen)?;
        Ok(result)
    }

    /// Skips one token, or all from an opening bracket to its partner.
    fn skip_group(&mut self) {
        let mut depth = 0;
        loop {
            match self.advance().kind {
                Kind::Punct(Punct::LParen | Punct::LBracket | Punct::LBrace) => depth += 1,
                Kind::Punct(Punct::RParen | Punct::RBracket | Punct::RBrace) => depth -= 1,
                Kind::End => return,
                _ => {}
            }
            if depth <= 0 {
                return;
            }
        }
    }

    /// Goes past the statement or declaration that starts at `start`, and at least as far as the error.
    fn skip_construct(&mut self, start: usize) {
        if self.check.cx.log.stopped() {
            self.at = self.tokens.len() - 1;
            return;
        }
        let error = std::mem::replace(&mut self.at, start);
        let mut braces = 0;
        let mut in_for_head = 0;
        loop {
            let token = self.peek();
            let mut ends = false;
            match token.kind {
                Kind::End => return,
                Kind::Punct(Punct::RBrace) if braces == 0 && self.at > start => return,
                Kind::Punct(Punct::LBrace) => braces += 1,
                Kind::Punct(Punct::RBrace) => {
                    braces -= 1;
                    let goes_on = |next: Token| matches!(next.kind, Kind::Punct(p) if p != Punct::RBrace);
                    ends = braces <= 0 && !goes_on(self.peek_at(1)) && !self.peek_at(2).is(Punct::Semicolon);
                }
                Kind::Keyword(Keyword::For) if braces == 0 => in_for_head = 2,
                Kind::Punct(Punct::Semicolon) if braces == 0 && in_for_head > 0 => in_for_head -= 1,
                Kind::Punct(Punct::Semicolon) => ends = braces <= 0,
                _ => {}
            }
            self.at += 1;
            if ends && self.at >= error && self.peek().kind != Kind::Keyword(Keyword::Else) {
                return;
            }
        }
    }
}
