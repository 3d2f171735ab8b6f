//! Macros and their replacement.

use std::rc::Rc;

use super::{Blame, Preprocessor, predefined, query};
use crate::c::diagnostics::Result;
use crate::c::lexer::Lexer;
use crate::c::literal::quote;
use crate::c::source::Pos;
use crate::c::token::{Kind, Punct, Symbol, Token};

pub struct Macro {
    /// The number of parameters of a function-like macro, the variadic one included.
    pub arity: Option<usize>,
    pub variadic: bool,
    pub body: Body,
}

pub enum Body {
    Tokens(Vec<Element>),
    File,
    Line,
    /// `__FILE__` without its directories.
    FileName,
    BaseFile,
    IncludeLevel,
    Counter,
    /// `__has_include` and its like.
    Query,
}

/// A token of a macro's body.
#[derive(Clone, Copy)]
pub struct Element {
    pub token: Token,
    pub role: Role,
    /// Whether `##` follows.
    pub pastes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Parameter(usize),
    Stringified(usize),
    /// `__VA_OPT__`, which governs this many elements after it.
    Optional(usize),
}

/// What a name means to the preprocessor.
#[derive(Clone, Default)]
pub struct Slot {
    definition: Option<Rc<Macro>>,
    /// Predefined macros are looked up when their name is first met, so that a build pays only for those it uses.
    resolved: bool,
    expanding: bool,
}

/// Tokens that are read before the rest of the input.
pub struct Expansion {
    tokens: Vec<Token>,
    next: usize,
    of: Option<Symbol>,
}

impl Preprocessor<'_> {
    fn slot(&mut self, name: Symbol) -> &mut Slot {
        if self.macros.len() <= name.index() {
            self.macros.resize(name.index() + 64, Slot::default());
        }
        &mut self.macros[name.index()]
    }

    pub(super) fn definition(&mut self, name: Symbol) -> Option<Rc<Macro>> {
        if !self.slot(name).resolved {
            let definition = self.predefined(name);
            self.set_definition(name, definition.map(Rc::new));
        }
        self.macros[name.index()].definition.clone()
    }

    pub(super) fn set_definition(&mut self, name: Symbol, definition: Option<Rc<Macro>>) {
        let slot = self.slot(name);
        slot.definition = definition;
        slot.resolved = true;
    }

    fn predefined(&mut self, name: Symbol) -> Option<Macro> {
        let body = match &**self.cx.names.text(name) {
            "__FILE__" => Body::File,
            "__LINE__" => Body::Line,
            "__COUNTER__" => Body::Counter,
            "__FILE_NAME__" => Body::FileName,
            "__BASE_FILE__" => Body::BaseFile,
            "__INCLUDE_LEVEL__" => Body::IncludeLevel,
            text if query::is_query(text) => Body::Query,
            text => {
                let definition = predefined::definition(text, self.unit)?;
                let tokens = Lexer::tokenize(&definition, Pos::default(), &mut self.cx.names);
                return self.parse_macro(&tokens).ok();
            }
        };
        Some(Macro { arity: None, variadic: false, body })
    }

    /// The next token, whether it names a macro or not.
    pub(super) fn next_unexpanded(&mut self) -> Token {
        while let Some(expansion) = self.expansions.last_mut() {
            if let Some(&(mut token)) = expansion.tokens.get(expansion.next) {
                // An end stays, so that nothing reads past an argument or a directive.
                expansion.next += usize::from(token.kind != Kind::End);
                token.inert |= token.kind == Kind::Identifier && self.slot(token.symbol).expanding;
                return token;
            }
            self.pop_expansion();
        }
        self.next_from_file()
    }

    fn put_back(&mut self, token: Token) {
        match self.expansions.last_mut() {
            _ if token.kind == Kind::End => {}
            Some(expansion) => expansion.next -= 1,
            None => self.pending = Some(token),
        }
    }

    fn pop_expansion(&mut self) {
        if let Some(Expansion { of: Some(name), .. }) = self.expansions.pop() {
            self.slot(name).expanding = false;
        }
    }

    /// The next token that no macro replaces.
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let token = self.next_unexpanded();
            if token.kind != Kind::Identifier || token.inert || !self.expands {
                return token;
            }
            let Some(definition) = self.definition(token.symbol) else { return token };
            if self.cx.log.stopped() {
                return Token::end(token.pos);
            }
            let (kind, text) = match &definition.body {
                Body::Tokens(body) if self.replace(token, &definition, body) => continue,
                Body::Tokens(_) => return token,
                Body::Query => {
                    let holds = self.nested(token.pos, |this| this.query(token).unwrap_or_default());
                    (Kind::Number, u8::from(holds).to_string())
                }
                Body::FileName => {
                    let path = self.cx.sources.locate(token.pos).file;
                    (Kind::String, quote(path.rsplit(std::path::is_separator).next().unwrap_or_default()))
                }
                Body::BaseFile => (Kind::String, quote(self.unit.name)),
                Body::IncludeLevel => (Kind::Number, (self.files.len() - 1).to_string()),
                Body::File => (Kind::String, quote(self.cx.sources.locate(token.pos).file)),
                Body::Line => (Kind::Number, self.cx.sources.locate(token.pos).line.to_string()),
                Body::Counter => {
                    self.counter += 1;
                    (Kind::Number, (self.counter - 1).to_string())
                }
            };
            return Token { kind, symbol: self.cx.names.intern(&text), ..token };
        }
    }

    /// Lets `read` see `tokens` as the whole input.
    pub(super) fn reading<T>(&mut self, mut tokens: Vec<Token>, end: Pos, read: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.expansions.len();
        tokens.push(Token::end(end));
        self.expansions.push(Expansion { tokens, next: 0, of: None });
        let result = read(self);
        while self.expansions.len() > depth {
            self.pop_expansion();
        }
        result
    }

    /// Replaces all macros in `tokens`.
    pub(super) fn expand_all(&mut self, tokens: &[Token], pos: Pos) -> Vec<Token> {
        self.charge(tokens.len(), pos);
        let drain = |this: &mut Self| {
            let mut expanded = Vec::with_capacity(tokens.len());
            expanded.extend(std::iter::repeat_with(|| this.next_expanded()).take_while(|t| t.kind != Kind::End));
            expanded
        };
        let mut input = Vec::with_capacity(tokens.len() + 1);
        input.extend_from_slice(tokens);
        self.nested(pos, |this| this.reading(input, pos, drain))
    }

    /// Starts to read the replacement of the macro `name`, unless it takes arguments and has none.
    fn replace(&mut self, name: Token, definition: &Macro, body: &[Element]) -> bool {
        let mut arguments = Vec::new();
        if let Some(arity) = definition.arity {
            let next = self.next_unexpanded();
            if !next.is(Punct::LParen) {
                self.put_back(next);
                return false;
            }
            let Ok(given) = self.arguments(name, arity, definition.variadic) else { return true };
            arguments = given;
        }
        let mut tokens = self.substitute(body, &arguments, definition.variadic, name.pos);
        if let Some(first) = tokens.first_mut() {
            first.after_space = name.after_space;
        }
        self.slot(name.symbol).expanding = true;
        self.expansions.push(Expansion { tokens, next: 0, of: Some(name.symbol) });
        true
    }

    fn arguments(&mut self, name: Token, arity: usize, variadic: bool) -> Result<Vec<Vec<Token>>> {
        let mut arguments = Vec::with_capacity(arity);
        let mut current = Vec::new();
        let mut depth = 0;
        loop {
            let token = self.next_unexpanded();
            match token.kind {
                Kind::End => {
                    let message = format!("unterminated call of macro '{}'", self.cx.names.text(name.symbol));
                    return Err(self.cx.log.error(name.pos, message));
                }
                Kind::Punct(Punct::RParen) if depth == 0 => break,
                Kind::Punct(Punct::Comma) if depth == 0 && !(variadic && arguments.len() + 1 == arity) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                Kind::Punct(Punct::LParen) => depth += 1,
                Kind::Punct(Punct::RParen) => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
        if arity > 0 || !current.is_empty() || !arguments.is_empty() {
            arguments.push(current);
        }
        if variadic && arguments.len() + 1 == arity {
            arguments.push(Vec::new());
        }
        if arguments.len() != arity {
            let (text, given) = (self.cx.names.text(name.symbol), arguments.len());
            return Err(self.cx.log.error(name.pos, format!("macro '{text}' takes {arity} arguments, not {given}")));
        }
        Ok(arguments)
    }

    /// The body with its parameters replaced and its operators applied. `pos` is that of the call.
    fn substitute(&mut self, body: &[Element], arguments: &[Vec<Token>], variadic: bool, pos: Pos) -> Vec<Token> {
        let mut output = Vec::with_capacity(body.len());
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        // After a `##`: whether its left side has any tokens.
        let mut left: Option<bool> = None;
        let mut index = 0;
        while let Some(element) = body.get(index).filter(|_| !self.cx.log.stopped()) {
            index += 1;
            // A predefined macro has no place of definition.
            let stays = self.blame == Blame::Definition && element.token.pos != Pos::default();
            let mut own = [if stays { element.token } else { Token { pos, ..element.token } }];
            let tokens: &[Token] = match element.role {
                Role::Plain => &own,
                Role::Stringified(parameter) => {
                    own[0].kind = Kind::String;
                    own[0].symbol = self.stringify(&arguments[parameter], pos);
                    &own
                }
                Role::Parameter(parameter) if element.pastes || left.is_some() => &arguments[parameter],
                Role::Parameter(parameter) => {
                    expanded[parameter].get_or_insert_with(|| self.expand_all(&arguments[parameter], pos))
                }
                Role::Optional(length) => {
                    let last = arguments.len() - 1;
                    if expanded[last].get_or_insert_with(|| self.expand_all(&arguments[last], pos)).is_empty() {
                        index += length;
                        left = body[index - 1].pastes.then_some(left == Some(true));
                    }
                    continue;
                }
            };
            self.charge(tokens.len() + 1, pos);
            if self.cx.log.stopped() {
                break;
            }
            let is_rest = variadic && element.role == Role::Parameter(arguments.len() - 1);
            let start = output.len();
            match (left, tokens) {
                // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no arguments.
                (Some(true), _) if is_rest && output.last().is_some_and(|last: &Token| last.is(Punct::Comma)) => {
                    output.truncate(start - usize::from(tokens.is_empty()));
                    output.extend_from_slice(tokens);
                    left = Some(false);
                }
                (Some(true), [first, rest @ ..]) => {
                    output[start - 1] = self.paste(output[start - 1], *first, pos);
                    output.extend_from_slice(rest);
                }
                (_, [first, rest @ ..]) => {
                    output.push(Token { after_space: element.token.after_space && left.is_none(), ..*first });
                    output.extend_from_slice(rest);
                }
                (_, []) => {}
            }
            left = element.pastes.then_some(left == Some(true) || !tokens.is_empty());
        }
        output
    }

    fn stringify(&mut self, tokens: &[Token], pos: Pos) -> Symbol {
        let mut text = String::from('"');
        for (index, &token) in tokens.iter().enumerate() {
            if token.after_space && index > 0 {
                text.push(' ');
            }
            for c in self.cx.names.spelling(token).chars() {
                if c == '"' || (c == '\\' && token.kind != Kind::Other) {
                    text.push('\\');
                }
                text.push(c);
            }
        }
        text.push('"');
        self.charge(text.len(), pos);
        self.cx.names.intern(&text)
    }

    fn paste(&mut self, left: Token, right: Token, pos: Pos) -> Token {
        let text = [self.cx.names.spelling(left), self.cx.names.spelling(right)].concat();
        self.charge(text.len(), pos);
        if let [token] = *Lexer::tokenize(&text, pos, &mut self.cx.names) {
            return Token { after_space: left.after_space, ..token };
        }
        self.cx.log.error(pos, format!("pasting formed '{text}', an invalid preprocessing token"));
        left
    }
}
