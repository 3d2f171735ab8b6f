//! Statements, and the labels of a function.

use rustc_hash::FxHashMap;

use super::Parser;
use super::attribute::Attributes;
use super::scope::Binding;
use crate::c::ast::{Case, ExprId, ExprKind, FunctionId, Label, Loop, ObjectId, Stmt, Switch, Unroll};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct, Symbol};
use crate::c::types::Type;

pub struct FunctionState {
    pub id: FunctionId,
    /// For each label, once it is placed, the innermost statement expression around it.
    labels: Vec<Option<Option<usize>>>,
    placed_labels: usize,
    named_labels: FxHashMap<Symbol, Label>,
    gotos: Vec<Goto>,
    switches: Vec<OpenSwitch>,
    loops: u32,
    /// The open statement expressions, each by the index of its first token. No jump may enter one.
    regions: Vec<usize>,
    /// The variables in scope that no label has followed yet.
    variables: Vec<ObjectId>,
}

struct Goto {
    name: Symbol,
    pos: Pos,
    regions: Vec<usize>,
}

struct OpenSwitch {
    ty: Type,
    cases: Vec<Case>,
    default: Option<Label>,
    regions: usize,
    /// The first object declared inside it.
    first_object: usize,
}

impl FunctionState {
    pub fn new(id: FunctionId) -> Self {
        let (labels, named_labels, gotos, switches, regions, variables) = Default::default();
        Self { id, labels, placed_labels: 0, named_labels, gotos, switches, loops: 0, regions, variables }
    }

    pub fn add_variable(&mut self, id: ObjectId) {
        self.variables.push(id);
    }

    pub fn forget_variables_from(&mut self, first: usize) {
        while self.variables.pop_if(|id| id.0 as usize >= first).is_some() {}
    }

    fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    fn named_label(&mut self, name: Symbol) -> Label {
        let label = self.named_labels.get(&name).copied().unwrap_or_else(|| self.new_label());
        self.named_labels.insert(name, label);
        label
    }
}

impl Parser<'_> {
    fn state(&mut self) -> &mut FunctionState {
        self.function.as_mut().expect("statements are parsed only inside a function")
    }

    /// Ends the function, checks its `goto`s, and gives the number of its labels.
    pub(super) fn finish_labels(&mut self) -> usize {
        let Some(state) = self.function.take() else { return 0 };
        for Goto { name, pos, regions } in state.gotos {
            let fault = match state.labels[state.named_labels[&name].0 as usize] {
                None => "is never defined",
                Some(Some(region)) if !regions.contains(&region) => "is inside a statement expression",
                Some(_) => continue,
            };
            self.check.cx.log.error(pos, format!("the label '{}' {fault}", self.check.name(name)));
        }
        state.labels.len()
    }

    /// Parses from `{` to `}` in the current scope. Errors inside are reported and skipped.
    pub(super) fn block_items(&mut self) -> Result<Vec<Stmt>> {
        self.expect(Punct::LBrace)?;
        let mut statements = Vec::new();
        while !self.peek().is(Punct::RBrace) && self.peek().kind != Kind::End {
            let start = self.at;
            if self.block_item(&mut statements).is_err() {
                self.skip_construct(start);
            }
        }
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
        if self.starts_declaration() {
            return self.declaration(attributes, statements);
        }
        if !(labelled && self.peek().is(Punct::RBrace)) {
            statements.push(self.nested(|this| this.unlabelled(unroll))?);
        }
        Ok(())
    }

    fn starts_declaration(&mut self) -> bool {
        let ahead = usize::from(self.peek().kind == Kind::Keyword(Keyword::Extension));
        let token = self.peek();
        // Two names in a row can only be a declaration, whose type is then reported as unknown.
        let two_names = token.kind == Kind::Identifier && self.peek_at(1).kind == Kind::Identifier;
        self.starts_type(ahead) || (two_names && matches!(self.lookup(token.symbol), None | Some(Binding::Poisoned)))
    }

    /// A statement that is a part of another.
    fn statement(&mut self) -> Result<Stmt> {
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
            Kind::Keyword(Keyword::Goto) => {
                self.advance();
                let name = self.identifier()?;
                let state = self.state();
                state.gotos.push(Goto { name, pos: token.pos, regions: state.regions.clone() });
                Stmt::Goto(state.named_label(name))
            }
            Kind::Keyword(Keyword::Break) if self.state().loops == 0 && self.state().switches.is_empty() => {
                return self.check.error(token.pos, "'break' is not inside a loop or a switch");
            }
            Kind::Keyword(Keyword::Continue) if self.state().loops == 0 => {
                return self.check.error(token.pos, "'continue' is not inside a loop");
            }
            Kind::Keyword(keyword @ (Keyword::Break | Keyword::Continue)) => {
                self.advance();
                if keyword == Keyword::Break { Stmt::Break } else { Stmt::Continue }
            }
            Kind::Keyword(Keyword::Asm) => return self.check.error(token.pos, "inline assembly is not supported"),
            _ => Stmt::Expr(self.full_expression()?),
        };
        self.expect(Punct::Semicolon).map(|()| statement)
    }

    fn full_expression(&mut self) -> Result<ExprId> {
        let expr = self.expression()?;
        self.check.value(expr)
    }

    fn condition(&mut self) -> Result<ExprId> {
        let expr = self.expression()?;
        self.check.condition(expr)
    }

    /// Takes one label, if one stands here.
    fn label(&mut self) -> Result<Option<Label>> {
        let token = self.peek();
        let (label, first_bypassed) = match token.kind {
            Kind::Identifier if self.peek_at(1).is(Punct::Colon) => {
                self.advance();
                (self.state().named_label(token.symbol), 0)
            }
            Kind::Keyword(Keyword::Case | Keyword::Default) => self.case()?,
            _ => return Ok(None),
        };
        self.expect(Punct::Colon)?;
        let state = self.function.as_mut().expect("labels are parsed only inside a function");
        state.placed_labels += 1;
        while let Some(id) = state.variables.pop_if(|id| id.0 as usize >= first_bypassed) {
            self.check.program[id].bypassed = true;
        }
        if state.labels[label.0 as usize].replace(state.regions.last().copied()).is_some() {
            return self
                .check
                .error(token.pos, format!("redefinition of the label '{}'", self.check.name(token.symbol)));
        }
        Ok(Some(label))
    }

    /// Parses `case` and its value, or `default`. Also gives the first object declared in the switch.
    fn case(&mut self) -> Result<(Label, usize)> {
        let token = self.advance();
        let state = self.state();
        let label = state.new_label();
        let Some(ty) = state.switches.last().filter(|open| open.regions == state.regions.len()).map(|open| open.ty)
        else {
            return self.check.error(token.pos, format!("'{}' is not inside a switch", self.check.name(token.symbol)));
        };
        let mut range = None;
        if token.kind == Kind::Keyword(Keyword::Case) {
            let low = self.case_value(ty)?;
            range = Some((low, if self.eat(Punct::Ellipsis) { self.case_value(ty)? } else { low }));
        }
        let open = self.state().switches.last_mut().expect("it was there before the value");
        match range {
            Some((low, high)) => open.cases.push(Case { low, high, label, pos: token.pos }),
            None if open.default.is_none() => open.default = Some(label),
            None => return self.check.error(token.pos, "a switch cannot have two 'default' labels"),
        }
        Ok((label, open.first_object))
    }

    fn case_value(&mut self, ty: Type) -> Result<i128> {
        let pos = self.pos();
        let value = self.constant_expression()?;
        let converted = self.check.constant(value as u64, ty, pos);
        self.check.integer(converted)
    }

    fn switch(&mut self) -> Result<Stmt> {
        let pos = self.advance().pos;
        let value = self.parenthesized(Self::full_expression)?;
        let value = self.check.promote(value);
        let ty = self.check.ty(value);
        if !ty.is_integer() {
            return self.check.error(pos, format!("a switch needs an integer, not {}", self.check.show(ty)));
        }
        let (regions, first_object) = (self.state().regions.len(), self.check.program.objects.len());
        self.state().switches.push(OpenSwitch { ty, cases: Vec::new(), default: None, regions, first_object });
        let body = self.statement();
        let OpenSwitch { mut cases, default, .. } = self.state().switches.pop().expect("it was pushed above");
        cases.retain(|case| case.low <= case.high);
        cases.sort_by_key(|case| case.low);
        for pair in cases.windows(2).filter(|pair| pair[0].high >= pair[1].low) {
            self.check.cx.log.error(pair[0].pos.max(pair[1].pos), format!("duplicate case value {}", pair[1].low));
        }
        Ok(Stmt::Switch(Box::new(Switch { value, cases, default, body: body? })))
    }

    /// Drops an arm that can never run, so that it may call what is never defined, as macros often make it.
    fn if_chain(&mut self) -> Result<Stmt> {
        let mut arms = Vec::new();
        let mut decided = false;
        loop {
            self.advance();
            let condition = self.parenthesized(Self::condition)?;
            let known = self.check.as_truth(condition);
            arms.extend(self.arm(decided || known == Some(false))?.map(|body| (condition, body)));
            decided |= known == Some(true);
            if !self.eat_keyword(Keyword::Else) {
                return Ok(Stmt::If(arms, None));
            }
            if self.peek().kind != Kind::Keyword(Keyword::If) {
                return Ok(Stmt::If(arms, self.arm(decided)?.map(Box::new)));
            }
        }
    }

    fn arm(&mut self, is_dead: bool) -> Result<Option<Stmt>> {
        let labels = self.state().placed_labels;
        let body = self.statement()?;
        Ok((!is_dead || self.state().placed_labels != labels).then_some(body))
    }

    fn loop_body(&mut self) -> Result<Stmt> {
        self.state().loops += 1;
        let body = self.statement();
        self.state().loops -= 1;
        body
    }

    fn while_loop(&mut self, unroll: Option<Unroll>) -> Result<Stmt> {
        self.advance();
        let condition = Some(self.parenthesized(Self::condition)?);
        Ok(Stmt::Loop(Box::new(Loop { condition, step: None, body: self.loop_body()?, tests_first: true, unroll })))
    }

    fn do_loop(&mut self, unroll: Option<Unroll>) -> Result<Stmt> {
        self.advance();
        let body = self.loop_body()?;
        if !self.eat_keyword(Keyword::While) {
            return self.expected("'while'");
        }
        let condition = Some(self.parenthesized(Self::condition)?);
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
        let body = self.loop_body()?;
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
        let result = self.check.program[id].result;
        let value = if self.peek().is(Punct::Semicolon) { None } else { Some(self.full_expression()?) };
        Ok(match (value, result) {
            (None, Type::Void) => Stmt::Return(None),
            (None, _) => {
                return self.check.error(pos, format!("this function must return {}", self.check.show(result)));
            }
            (Some(value), Type::Void) if self.check.ty(value) == Type::Void => {
                Stmt::Block(vec![Stmt::Expr(value), Stmt::Return(None)])
            }
            (Some(_), Type::Void) => return self.check.error(pos, "a 'void' function cannot return a value"),
            (Some(value), _) => Stmt::Return(Some(self.check.coerce(value, result, "returning")?)),
        })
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
