//! Statements. As it reads them, the parser follows whether each can be reached.

use super::Parser;
use super::attribute::Attributes;
use super::jump::Exits;
use super::scope::Binding;
use crate::c::ast::{ExprId, ExprKind, Loop, Stmt, Unroll};
use crate::c::diagnostics::Result;
use crate::c::token::{Keyword, Kind, Punct};
use crate::c::types::Type;
use crate::c::warning::Warning;

impl Parser<'_> {
    /// Parses from `{` to `}` in the current scope. Errors inside are reported and skipped.
    pub(super) fn block_items(&mut self) -> Result<Vec<Stmt>> {
        self.expect(Punct::LBrace)?;
        let hidden = self.local_labels()?;
        let mut statements = Vec::new();
        while !self.peek().is(Punct::RBrace) && self.peek().kind != Kind::End {
            let start = self.at;
            if self.block_item(&mut statements).is_err() {
                self.state().has_errors = true;
                self.skip_construct(start);
            }
        }
        self.state().restore_labels(hidden);
        self.apply_pragmas();
        self.expect(Punct::RBrace).map(|()| statements)
    }

    /// Appends any labels, and the declaration or statement after them.
    fn block_item(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        let mut labelled = false;
        while let Some(label) = self.label()? {
            statements.push(Stmt::Label(label));
            labelled = true;
        }
        self.apply_pragmas();
        let pragma = self.unroll.take();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let unroll = attributes.unroll.or(pragma);
        let (is_declaration, next) = (self.starts_declaration(), self.peek());
        if labelled && (is_declaration || next.is(Punct::RBrace)) {
            self.check.needs_new_clang(next.pos, "a label without a statement after it");
        }
        let is_loop = matches!(next.kind, Kind::Keyword(Keyword::For | Keyword::While | Keyword::Do));
        self.check.forbid(pragma.is_some() && !is_loop, next.pos, "a loop must follow '#pragma unroll'");
        if is_declaration {
            return self.declaration(attributes, statements);
        }
        if !(labelled && self.peek().is(Punct::RBrace)) {
            statements.push(self.nested(|this| this.unlabelled(unroll))?);
        }
        Ok(())
    }

    fn starts_declaration(&mut self) -> bool {
        let ahead = (0..).take_while(|&ahead| self.peek_at(ahead).kind == Kind::Keyword(Keyword::Extension)).count();
        let token = self.peek();
        // Two names in a row can only be a declaration, whose type is then reported as unknown.
        let two_names = token.kind == Kind::Identifier && self.peek_at(1).kind == Kind::Identifier;
        self.starts_type(ahead) || (two_names && matches!(self.lookup(token.symbol), None | Some(Binding::Poisoned)))
    }

    /// A statement that is a part of another.
    pub(super) fn statement(&mut self) -> Result<Stmt> {
        let mut statements = Vec::new();
        let pos = self.pos();
        self.scoped(|this| this.block_item(&mut statements))?;
        match statements[..] {
            [] | [Stmt::Declare(..), ..] => self.check.error(pos, "a declaration here needs braces around it"),
            [_] => Ok(statements.swap_remove(0)),
            _ => Ok(Stmt::Block(statements)),
        }
    }

    fn unlabelled(&mut self, unroll: Option<Unroll>) -> Result<Stmt> {
        let token = self.peek();
        let statement = match token.kind {
            Kind::Punct(Punct::LBrace) => return self.scoped(Self::block_items).map(Stmt::Block),
            Kind::Punct(Punct::Semicolon) => Stmt::Block(Vec::new()),
            Kind::Keyword(Keyword::If) => return self.if_chain(),
            Kind::Keyword(Keyword::Switch) => return self.switch(),
            Kind::Keyword(Keyword::While) => return self.while_loop(unroll),
            Kind::Keyword(Keyword::For) => return self.scoped(|this| this.for_loop(unroll)),
            Kind::Keyword(Keyword::Do) => self.do_loop(unroll)?,
            Kind::Keyword(Keyword::Return) => self.return_statement()?,
            Kind::Keyword(Keyword::Goto | Keyword::Break | Keyword::Continue) => self.jump()?,
            Kind::Keyword(Keyword::Asm) => self.assembly()?,
            _ => {
                let value = self.full_expression()?;
                // The last statement of a statement expression gives its value.
                if !token.is_from_macro()
                    && !self.tokens[self.at - 1].is_from_macro()
                    && self.state().regions.is_empty()
                {
                    self.check.lint_unused(value);
                }
                Stmt::Expr(value)
            }
        };
        self.expect(Punct::Semicolon).map(|()| statement)
    }

    pub(super) fn full_expression(&mut self) -> Result<ExprId> {
        let expr = self.expression()?;
        self.check.value(expr)
    }

    fn condition(&mut self) -> Result<ExprId> {
        let first = self.peek();
        let expr = self.expression()?;
        let is_bare = self.parenthesized != Some(expr) && !first.is_from_macro();
        if is_bare && matches!(self.check.program[expr].kind, ExprKind::Assign(..)) {
            let message = "this condition is an assignment; compare with '==', or add parentheses";
            self.check.cx.log.warning(Warning::Parentheses, self.check.pos(expr), message);
        }
        self.check.condition(expr)
    }

    /// Drops an arm that can never run, so that it may call what is never defined, as macros often make it.
    fn if_chain(&mut self) -> Result<Stmt> {
        let mut arms = Vec::new();
        let (mut decided, mut goes_on) = (false, false);
        loop {
            self.advance();
            let condition = self.parenthesized(Self::condition)?;
            self.lint_empty_body();
            let (known, tested) = (self.check.as_truth(condition), self.check.reachable);
            self.check.reachable &= known != Some(false);
            arms.extend(self.arm(decided || known == Some(false))?.map(|body| (condition, body)));
            decided |= known == Some(true);
            goes_on |= std::mem::replace(&mut self.check.reachable, tested && !decided);
            let has_else = self.eat_keyword(Keyword::Else);
            if !has_else || self.peek().kind != Kind::Keyword(Keyword::If) {
                let otherwise = if has_else { self.arm(decided)? } else { None };
                self.check.reachable |= goes_on;
                return Ok(Stmt::If(arms, otherwise.map(Box::new)));
            }
        }
    }

    /// Warns of `if (x);`. With anything between the two tokens, a macro may have been the body.
    fn lint_empty_body(&mut self) {
        let (close, next) = (self.tokens[self.at - 1], self.peek());
        let is_adjacent = next.pos.0 == close.pos.0 + 1 && !close.is_from_macro();
        if next.is(Punct::Semicolon) && is_adjacent && self.peek_at(1).kind != Kind::Keyword(Keyword::Else) {
            self.check.cx.log.warning(Warning::EmptyBody, next.pos, "this 'if' has an empty body");
        }
    }

    fn arm(&mut self, is_dead: bool) -> Result<Option<Stmt>> {
        let labels = self.state().placed_labels;
        let body = self.statement()?;
        Ok((!is_dead || self.state().placed_labels != labels).then_some(body))
    }

    /// Leaves `reachable` as it is for the next test. Also says whether a `break` can be reached.
    fn loop_body(&mut self) -> Result<(Stmt, bool)> {
        let outer = std::mem::replace(&mut self.state().exits, Exits { in_loop: true, ..Exits::default() });
        let body = self.statement();
        let exits = std::mem::replace(&mut self.state().exits, outer);
        self.check.reachable |= exits.continues;
        Ok((body?, exits.breaks))
    }

    /// The body of a loop that tests first.
    fn tested_body(&mut self, condition: Option<ExprId>) -> Result<Stmt> {
        let (known, tested) = (condition.map_or(Some(true), |test| self.check.as_truth(test)), self.check.reachable);
        self.check.reachable &= known != Some(false);
        let (body, breaks) = self.loop_body()?;
        self.check.reachable = breaks || ((tested || self.check.reachable) && known != Some(true));
        Ok(body)
    }

    fn while_loop(&mut self, unroll: Option<Unroll>) -> Result<Stmt> {
        self.advance();
        let condition = Some(self.parenthesized(Self::condition)?);
        Ok(Stmt::Loop(Box::new(Loop {
            condition,
            step: None,
            body: self.tested_body(condition)?,
            tests_first: true,
            unroll,
        })))
    }

    fn do_loop(&mut self, unroll: Option<Unroll>) -> Result<Stmt> {
        self.advance();
        let (body, breaks) = self.loop_body()?;
        if !self.eat_keyword(Keyword::While) {
            return self.expected("'while'");
        }
        let condition = Some(self.parenthesized(Self::condition)?);
        let never_ends = condition.and_then(|test| self.check.as_truth(test)) == Some(true);
        self.check.reachable = breaks || (self.check.reachable && !never_ends);
        Ok(Stmt::Loop(Box::new(Loop { condition, step: None, body, tests_first: false, unroll })))
    }

    fn for_loop(&mut self, unroll: Option<Unroll>) -> Result<Stmt> {
        self.advance();
        self.expect(Punct::LParen)?;
        let mut statements = Vec::new();
        if self.starts_declaration() {
            self.declaration(Attributes::default(), &mut statements)?;
        } else {
            statements.extend(self.clause(Self::full_expression, Punct::Semicolon)?.map(Stmt::Expr));
        }
        let condition = self.clause(Self::condition, Punct::Semicolon)?;
        let step = self.clause(Self::full_expression, Punct::RParen)?;
        let body = self.tested_body(condition)?;
        statements.push(Stmt::Loop(Box::new(Loop { condition, step, body, tests_first: true, unroll })));
        Ok(Stmt::Block(statements))
    }

    /// An optional expression, and the `end` after it.
    fn clause(&mut self, parse: fn(&mut Self) -> Result<ExprId>, end: Punct) -> Result<Option<ExprId>> {
        let expr = if self.peek().is(end) { None } else { Some(parse(self)?) };
        self.expect(end).map(|()| expr)
    }

    fn return_statement(&mut self) -> Result<Stmt> {
        let pos = self.advance().pos;
        let id = self.state().id;
        let value = if self.peek().is(Punct::Semicolon) { None } else { Some(self.full_expression()?) };
        if std::mem::take(&mut self.state().infers_result) {
            self.check.program[id].result = value.map_or(Type::Void, |value| self.check.ty(value));
        }
        let result = self.check.program[id].result;
        let statement = match (value, result) {
            (None, Type::Void) => Stmt::Return(None),
            (None, _) => {
                return self.check.error(pos, format!("this function must return {}", self.check.show(result)));
            }
            (Some(value), Type::Void) if self.check.ty(value) == Type::Void => {
                Stmt::Block(vec![Stmt::Expr(value), Stmt::Return(None)])
            }
            (Some(_), Type::Void) => return self.check.error(pos, "a 'void' function cannot return a value"),
            (Some(value), _) => {
                let value = self.check.coerce(value, result, "returning")?;
                self.check.lint_result(value);
                Stmt::Return(Some(value))
            }
        };
        self.check.reachable = false;
        Ok(statement)
    }

    /// The braces of GNU's `({ ... })`.
    pub(super) fn statement_expression(&mut self) -> Result<ExprId> {
        let (pos, region) = (self.pos(), self.at);
        let Some(state) = &mut self.function else {
            return self.check.error(pos, "a statement expression must be inside a function");
        };
        state.regions.push(region);
        let outer_depth = std::mem::take(&mut self.check.deepest);
        let statements = self.scoped(Self::block_items);
        self.state().regions.pop();
        let mut statements = statements?;
        let value = match statements.pop_if(|last| matches!(last, Stmt::Expr(_))) {
            Some(Stmt::Expr(value)) => Some(value),
            _ => None,
        };
        let ty = value.map_or(Type::Void, |value| self.check.ty(value));
        let expr = self.check.add(ExprKind::Statements(statements, value), ty, pos);
        self.check.deepest = self.check.deepest.max(outer_depth);
        Ok(expr)
    }
}
