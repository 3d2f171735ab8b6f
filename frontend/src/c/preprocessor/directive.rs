//! Directives: definitions, conditionals, `#line` and messages.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::expand::{Body, Element, Macro, Role};
use crate::c::diagnostics::Result;
use crate::c::literal::unescape;
use crate::c::source::Pos;
use crate::c::token::{Kind, Punct, Symbol, Token};
use crate::c::warning::Warning;
use crate::outline::Meaning;

/// The index of each parameter of a macro.
type Parameters = FxHashMap<Symbol, usize>;

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub pos: Pos,
    seen_else: bool,
}

impl Preprocessor<'_> {
    /// Carries out the directive whose `#` was just read.
    pub(super) fn directive(&mut self) {
        let Some(name) = self.next_in_line() else { return };
        let pos = name.pos;
        match &*self.cx.names.text(name.symbol).clone() {
            "define" => _ = self.define(pos),
            "undef" => {
                if let Ok(name) = self.macro_name(pos) {
                    self.set_definition(name, None);
                }
                self.file().lexer.skip_line();
            }
            directive @ ("include" | "include_next") => _ = self.include(directive != "include", pos),
            "ident" | "sccs" => self.file().lexer.skip_line(),
            test @ ("if" | "ifdef" | "ifndef") => {
                self.file().conditionals.push(Conditional { pos, seen_else: false });
                if !self.test(test, pos) {
                    self.skip_groups(true);
                }
            }
            branch @ ("elif" | "elifdef" | "elifndef" | "else") => {
                self.file().lexer.skip_line();
                if self.next_group(branch, pos).is_ok() {
                    self.skip_groups(false);
                }
            }
            "endif" => {
                self.end_directive();
                if self.file().conditionals.pop().is_none() {
                    self.cx.log.error(pos, "#endif without #if");
                }
            }
            "line" => self.line(None, pos),
            _ if name.kind == Kind::Number => self.line(Some(name), pos),
            "pragma" => {
                let tokens = self.rest_of_line();
                self.pragma(&tokens, pos);
            }
            severity @ ("error" | "warning") => {
                let tokens = self.rest_of_line();
                let message = if tokens.is_empty() { format!("#{severity}") } else { self.cx.names.join(&tokens) };
                match severity {
                    "error" => _ = self.cx.log.error(pos, message),
                    _ => self.cx.log.warning(Warning::Directive, pos, message),
                }
            }
            _ => {
                self.cx.log.error(pos, format!("invalid preprocessing directive '#{}'", self.cx.names.spelling(name)));
                self.file().lexer.skip_line();
            }
        }
    }

    fn end_directive(&mut self) {
        if let Some(extra) = self.next_in_line() {
            self.cx.log.warning(Warning::ExtraTokens, extra.pos, "extra tokens follow the directive");
        }
        self.file().lexer.skip_line();
    }

    fn next_in_line(&mut self) -> Option<Token> {
        self.files.last_mut()?.lexer.next_in_line(&mut self.cx.names)
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line()).collect()
    }

    fn macro_name(&mut self, pos: Pos) -> Result<Symbol> {
        match self.next_in_line() {
            Some(token) if token.kind == Kind::Identifier && &**self.cx.names.text(token.symbol) != "defined" => {
                Ok(token.symbol)
            }
            other => {
                self.file().lexer.skip_line();
                Err(self.cx.log.error(other.map_or(pos, |token| token.pos), "expected a macro name"))
            }
        }
    }

    fn define(&mut self, pos: Pos) -> Result<()> {
        let name = self.macro_name(pos)?;
        self.cx.index.iter_mut().for_each(|index| index.define(name, Meaning::Macro, pos, 0));
        let tokens = self.rest_of_line();
        let new = self.parse_macro(&tokens)?;
        if self.definition(name).is_some_and(|old| !same_definition(&old, &new)) {
            self.cx.log.warning(
                Warning::MacroRedefined,
                pos,
                format!("'{}' macro redefined", self.cx.names.text(name)),
            );
        }
        self.set_definition(name, Some(Rc::new(new)));
        Ok(())
    }

    /// Parses what follows the name in a `#define`.
    pub(super) fn parse_macro(&mut self, mut tokens: &[Token]) -> Result<Macro> {
        let mut parameters = None;
        let mut variadic = false;
        if let [open, rest @ ..] = tokens
            && open.is(Punct::LParen)
            && !open.after_space
        {
            let close = rest.iter().position(|token| token.is(Punct::RParen));
            let close = close.ok_or_else(|| self.cx.log.error(open.pos, "missing ')' in macro parameter list"))?;
            parameters = Some(self.parameters(&rest[..close], open.pos)?);
            variadic = close > 0 && rest[close - 1].is(Punct::Ellipsis);
            tokens = &rest[close + 1..];
        }
        let body = Body::Tokens(self.elements(tokens, parameters.as_ref(), variadic)?);
        Ok(Macro { arity: parameters.map(|parameters| parameters.len()), variadic, body })
    }

    fn parameters(&mut self, tokens: &[Token], pos: Pos) -> Result<Parameters> {
        let mut names = Parameters::default();
        let mut groups = tokens.split(|token| token.is(Punct::Comma)).filter(|_| !tokens.is_empty()).peekable();
        while let Some(group) = groups.next() {
            let ends_list = |token: &Token| token.is(Punct::Ellipsis);
            let name = match group {
                [name] if name.kind == Kind::Identifier => name.symbol,
                [dots] if ends_list(dots) && groups.peek().is_none() => self.cx.names.intern("__VA_ARGS__"),
                [name, dots] if name.kind == Kind::Identifier && ends_list(dots) && groups.peek().is_none() => {
                    name.symbol
                }
                _ => return Err(self.cx.log.error(pos, "invalid macro parameter list")),
            };
            if names.insert(name, names.len()).is_some() {
                return Err(self
                    .cx
                    .log
                    .error(pos, format!("duplicate macro parameter '{}'", self.cx.names.text(name))));
            }
        }
        Ok(names)
    }

    fn elements(&mut self, tokens: &[Token], parameters: Option<&Parameters>, variadic: bool) -> Result<Vec<Element>> {
        let parameter = |token: &Token| parameters?.get(&token.symbol).copied();
        let mut body: Vec<Element> = Vec::with_capacity(tokens.len());
        // An open `__VA_OPT__`: its element, and the depth of parentheses inside it.
        let mut optional: Option<(usize, u32)> = None;
        let mut tokens = tokens.iter().peekable();
        while let Some(&token) = tokens.next() {
            let mut role = parameter(&token).map_or(Role::Plain, Role::Parameter);
            match (token.kind, &mut optional) {
                (Kind::Punct(Punct::HashHash), _) => {
                    let Some(last) = body.last_mut().filter(|_| tokens.peek().is_some()) else {
                        return Err(self.cx.log.error(token.pos, "'##' cannot start or end a macro's body"));
                    };
                    last.pastes = true;
                    continue;
                }
                (Kind::Punct(Punct::Hash), _) if parameters.is_some() => {
                    let Some(index) = tokens.next().and_then(parameter) else {
                        return Err(self.cx.log.error(token.pos, "'#' is not followed by a macro parameter"));
                    };
                    role = Role::Stringified(index);
                }
                (Kind::Identifier, None)
                    if variadic
                        && !self.unit.rules.is_old_clang
                        && &**self.cx.names.text(token.symbol) == "__VA_OPT__"
                        && tokens.next_if(|next| next.is(Punct::LParen)).is_some() =>
                {
                    optional = Some((body.len(), 0));
                }
                (Kind::Punct(Punct::RParen), &mut Some((start, 0))) => {
                    body[start].role = Role::Optional(body.len() - start - 1);
                    optional = None;
                    continue;
                }
                (Kind::Punct(Punct::LParen), Some((_, depth))) => *depth += 1,
                (Kind::Punct(Punct::RParen), Some((_, depth))) => *depth -= 1,
                _ => {}
            }
            body.push(Element { token, role, pastes: false });
        }
        match optional {
            Some((start, _)) => Err(self.cx.log.error(body[start].token.pos, "missing ')' after '__VA_OPT__'")),
            None => Ok(body),
        }
    }

    /// Reads and evaluates the condition of `#if` or one of its relatives.
    fn test(&mut self, directive: &str, pos: Pos) -> bool {
        let holds = match directive {
            "if" | "elif" => {
                let tokens = self.rest_of_line();
                self.evaluate(tokens, pos).is_ok_and(|value| value != 0)
            }
            "else" => true,
            _ => self.macro_name(pos).is_ok_and(|name| self.definition(name).is_some() != directive.ends_with("ndef")),
        };
        self.file().lexer.skip_line();
        holds
    }

    /// Checks that an `#elif` or `#else` may stand here.
    fn next_group(&mut self, directive: &str, pos: Pos) -> Result<()> {
        let Some(conditional) = self.file().conditionals.last_mut() else {
            return Err(self.cx.log.error(pos, format!("#{directive} without #if")));
        };
        if std::mem::replace(&mut conditional.seen_else, directive == "else") {
            self.cx.log.error(pos, format!("#{directive} after #else"));
        }
        Ok(())
    }

    /// Skips to the `#endif` of the innermost conditional or, if `choosing`, to its first group whose test holds.
    fn skip_groups(&mut self, choosing: bool) {
        let mut depth = 0;
        loop {
            let lexer = &mut self.file().lexer;
            lexer.skip_line();
            if !lexer.next_line() {
                return;
            }
            let Some(name) = lexer.take_directive_mark().then(|| self.next_in_line()).flatten() else { continue };
            match &*self.cx.names.text(name.symbol).clone() {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "endif" => {
                    self.file().conditionals.pop();
                    return self.end_directive();
                }
                branch @ ("elif" | "elifdef" | "elifndef" | "else") if depth == 0 => {
                    _ = self.next_group(branch, name.pos);
                    if choosing && self.test(branch, name.pos) {
                        return;
                    }
                }
                _ => {}
            }
        }
    }

    /// `#line 7 "file"`, or the `# 7 "file"` that other preprocessors write, whose number is `first`.
    fn line(&mut self, first: Option<Token>, pos: Pos) {
        let tokens: Vec<Token> = first.into_iter().chain(self.rest_of_line()).collect();
        let tokens = self.expand_all(&tokens, pos);
        let Some(line) = tokens.first().and_then(|&token| self.cx.names.spelling(token).parse().ok()) else {
            self.cx.log.error(pos, "#line needs a line number");
            return;
        };
        let name = tokens.get(1).filter(|token| token.kind == Kind::String);
        let name = name.and_then(|token| unescape(self.cx.names.text(token.symbol)).ok());
        let end = self.file().lexer.pos();
        self.cx.sources.mark_line(end, line, name.map(|bytes| String::from_utf8_lossy(&bytes).into()));
    }
}

fn same_definition(a: &Macro, b: &Macro) -> bool {
    let (Body::Tokens(a_body), Body::Tokens(b_body)) = (&a.body, &b.body) else { return false };
    let key = |element: &Element| (element.token.kind, element.token.symbol, element.role, element.pastes);
    (a.arity, a.variadic) == (b.arity, b.variadic) && a_body.iter().map(key).eq(b_body.iter().map(key))
}
