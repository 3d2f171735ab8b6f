//! The grammar of expressions.

use lanecl_ir::Linkage;

use super::Parser;
use super::scope::Binding;
use crate::Space;
use crate::c::ast::{ExprId, ExprKind, Storage};
use crate::c::diagnostics::{Failed, Result};
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct, Token};
use crate::c::types::{Qualified, Type};
use crate::c::warning::Warning;

/// The operator that a compound assignment applies.
fn compound(punct: Punct) -> Option<Punct> {
    Some(match punct {
        Punct::PlusAssign => Punct::Plus,
        Punct::MinusAssign => Punct::Minus,
        Punct::StarAssign => Punct::Star,
        Punct::SlashAssign => Punct::Slash,
        Punct::PercentAssign => Punct::Percent,
        Punct::AmpAssign => Punct::Amp,
        Punct::PipeAssign => Punct::Pipe,
        Punct::CaretAssign => Punct::Caret,
        Punct::ShlAssign => Punct::Shl,
        Punct::ShrAssign => Punct::Shr,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment()?;
        while self.peek().is(Punct::Comma) {
            let pos = self.advance().pos;
            let right = self.assignment()?;
            left = self.check.comma(left, right, pos)?;
        }
        Ok(left)
    }

    pub(super) fn constant_expression(&mut self) -> Result<i128> {
        let expr = self.conditional()?;
        self.check.integer(expr)
    }

    pub(super) fn assignment(&mut self) -> Result<ExprId> {
        let target = self.conditional()?;
        let Token { kind: Kind::Punct(punct), pos, .. } = self.peek() else { return Ok(target) };
        if punct != Punct::Assign && compound(punct).is_none() {
            return Ok(target);
        }
        self.advance();
        let value = self.nested(Self::assignment)?;
        match compound(punct) {
            Some(operator) => self.check.update(operator, target, value, pos),
            None => self.check.assign(target, value, pos),
        }
    }

    fn conditional(&mut self) -> Result<ExprId> {
        let (condition, _) = self.binary(1)?;
        if !self.peek().is(Punct::Question) {
            return Ok(condition);
        }
        let pos = self.advance().pos;
        let condition = self.check.value(condition)?;
        let known = self.check.as_truth(condition).filter(|_| !self.check.ty(condition).is_vector());
        if self.eat(Punct::Colon) {
            let no = self.conditionally(known != Some(true), |this| this.nested(Self::conditional))?;
            return self.check.value_or(condition, no, pos);
        }
        let yes = self.conditionally(known != Some(false), |this| this.nested(Self::expression))?;
        self.expect(Punct::Colon)?;
        let no = self.conditionally(known != Some(true), |this| this.nested(Self::conditional))?;
        self.check.conditional(condition, yes, no, pos)
    }

    /// Operators that bind at least as tightly as `least`. Also gives the last to be applied.
    fn binary(&mut self, least: u8) -> Result<(ExprId, Option<Punct>)> {
        let (mut left, mut last) = (self.cast()?, None);
        while let Kind::Punct(operator) = self.peek().kind
            && operator.precedence() >= least
        {
            let token = self.advance();
            left = self.check.value(left)?;
            let is_decided = match operator {
                Punct::AmpAmp | Punct::PipePipe => self.check.as_truth(left) == Some(operator == Punct::PipePipe),
                _ => false,
            };
            let (right, inner) = self.conditionally(!is_decided, |this| this.binary(operator.precedence() + 1))?;
            if !token.is_from_macro() {
                self.lint_precedence(operator, [last, inner], token.pos);
            }
            last = Some(operator);
            left = self.check.binary(operator, left, right, token.pos)?;
        }
        Ok((left, last))
    }

    /// Warns of `a & b == c` and `a << b + c`. `inner` has the outermost operator of each operand without parentheses.
    fn lint_precedence(&mut self, operator: Punct, inner: [Option<Punct>; 2], pos: Pos) {
        use Punct::{Amp, Caret, EqEq, Ge, Gt, Le, Lt, Minus, Ne, Pipe, Plus, Shl, Shr};
        let (kind, tighter) = match (operator, inner) {
            (Amp | Pipe | Caret, [Some(Amp | Pipe | Caret), _] | [_, Some(Amp | Pipe | Caret)]) => return,
            (Amp | Pipe | Caret, _) => {
                match inner.map(|inner| inner.filter(|inner| matches!(inner, EqEq | Ne | Lt | Le | Gt | Ge))) {
                    [Some(comparison), None] | [None, Some(comparison)] => (Warning::Parentheses, comparison),
                    _ => return,
                }
            }
            (Shl | Shr, [Some(sum @ (Plus | Minus)), _] | [_, Some(sum @ (Plus | Minus))]) => {
                (Warning::ShiftParentheses, sum)
            }
            _ => return,
        };
        let message = format!("'{}' is applied before '{}'; add parentheses", tighter.spelling(), operator.spelling());
        self.check.cx.log.warning(kind, pos, message);
    }

    fn at_parenthesized_type(&mut self) -> bool {
        self.peek().is(Punct::LParen) && self.starts_type(1)
    }

    fn cast(&mut self) -> Result<ExprId> {
        self.nested(|this| if this.at_parenthesized_type() { this.after_type() } else { this.unary() })
    }

    /// A cast, a compound literal or a vector literal.
    fn after_type(&mut self) -> Result<ExprId> {
        let pos = self.pos();
        let ty = self.parenthesized(Self::type_name)?;
        let opens_list = self.peek().is(Punct::LParen) && !self.peek_at(1).is(Punct::LBrace) && !self.starts_type(1);
        let literal = if self.peek().is(Punct::LBrace) {
            self.compound_literal(ty, pos)?
        } else if ty.ty.is_vector() && opens_list {
            let parts = self.arguments()?;
            match parts[..] {
                [only] => self.check.cast(only, ty.ty, pos)?,
                _ => self.check.vector(ty.ty, parts, false, pos)?,
            }
        } else {
            let operand = self.cast()?;
            return self.check.cast(operand, ty.ty, pos);
        };
        self.postfix(literal)
    }

    fn compound_literal(&mut self, ty: Qualified, pos: Pos) -> Result<ExprId> {
        let (complete, parts) = self.initializer(ty.ty)?;
        let (storage, space) = match (&self.function, ty.qualifiers.space) {
            (Some(_), None | Some(Space::Private)) => (Storage::Automatic, Space::Private),
            (_, None | Some(Space::Constant)) => (Storage::Static(Linkage::Internal), Space::Constant),
            (None, Some(Space::Global)) => (Storage::Static(Linkage::Internal), Space::Global),
            _ => return self.check.error(pos, "a compound literal cannot be in this address space"),
        };
        let name = self.check.cx.names.intern("compound literal");
        let id = self.check.add_object(name, ty.with_type(complete).in_space(space), storage, pos);
        Ok(match self.initialize(id, parts)? {
            Some(parts) => self.check.compound_literal(id, parts, pos),
            None => self.check.object(id, pos),
        })
    }

    fn unary(&mut self) -> Result<ExprId> {
        use Punct::{Amp, Bang, Minus, MinusMinus, Plus, PlusPlus, Star, Tilde};
        let Token { kind, pos, .. } = self.peek();
        match kind {
            Kind::Punct(operator @ (Plus | Minus | Tilde | Bang | Star | Amp | PlusPlus | MinusMinus)) => {
                self.advance();
                // An address may be just past its array.
                let operand = if operator == Amp { self.conditionally(false, Self::cast)? } else { self.cast()? };
                match operator {
                    Star => self.check.deref(operand, pos),
                    Amp => self.check.address_of(operand, pos),
                    PlusPlus | MinusMinus => self.check.increment(operator, operand, false, pos),
                    _ => self.check.unary(operator, operand, pos),
                }
            }
            Kind::Keyword(keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep)) => {
                self.conditionally(false, |this| this.measure(keyword))
            }
            Kind::Keyword(Keyword::Extension) => {
                self.advance();
                self.cast()
            }
            _ => {
                let primary = self.primary()?;
                self.postfix(primary)
            }
        }
    }

    /// `sizeof`, `_Alignof` or `vec_step`.
    fn measure(&mut self, keyword: Keyword) -> Result<ExprId> {
        let pos = self.advance().pos;
        let ty = if self.at_parenthesized_type() {
            let ty = self.parenthesized(Self::type_name)?;
            match self.peek().is(Punct::LBrace) {
                true => {
                    let literal = self.compound_literal(ty, pos)?;
                    let operand = self.postfix(literal)?;
                    self.check.program[operand].ty
                }
                false => ty,
            }
        } else {
            let operand = self.cast()?;
            if let (Keyword::Sizeof, &ExprKind::Object(id), Some(function)) =
                (keyword, &self.check.program[operand].kind, &self.function)
                && function.array_params.contains(&id)
            {
                let message = "this parameter is a pointer, and has the size of one";
                self.check.cx.log.warning(Warning::SizeofArrayArgument, pos, message);
            }
            match self.check.program[operand].kind {
                ExprKind::Object(id) => self.check.program[id].ty.aligned(self.check.program[id].align),
                _ => self.check.program[operand].ty,
            }
        };
        let (value, result) = match (keyword, ty.ty) {
            (Keyword::VecStep, Type::Number(_, lanes)) => (lanes.next_power_of_two().into(), Type::INT),
            (Keyword::VecStep, _) => return self.check.error(pos, "'vec_step' takes a scalar or a vector"),
            (Keyword::Alignof, _) => (self.check.program.types.align_of(ty).into(), Type::ULONG),
            (_, ty) => (self.check.size_of(ty, pos)?, Type::ULONG),
        };
        Ok(self.check.constant(value, result, pos))
    }

    pub(super) fn postfix(&mut self, mut expr: ExprId) -> Result<ExprId> {
        loop {
            let Token { kind: Kind::Punct(punct), pos, .. } = self.peek() else { return Ok(expr) };
            expr = match punct {
                _ if self.check.cx.log.stopped() => return Err(Failed),
                Punct::LBracket => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(Punct::RBracket)?;
                    self.check.subscript(expr, index, pos)?
                }
                Punct::Dot | Punct::Arrow => {
                    self.advance();
                    let base = if punct == Punct::Arrow { self.check.deref(expr, pos)? } else { expr };
                    let name = self.identifier()?;
                    self.check.member(base, name, pos)?
                }
                Punct::PlusPlus | Punct::MinusMinus => {
                    self.advance();
                    self.check.increment(punct, expr, true, pos)?
                }
                Punct::LParen if let Some(function) = self.check.block_function(self.check.ty(expr)) => {
                    let arguments = self.arguments()?;
                    self.check.call_block(function, expr, arguments, pos)?
                }
                Punct::LParen => {
                    let message = format!("cannot call {}, which is no function", self.check.show(self.check.ty(expr)));
                    return self.check.error(pos, message);
                }
                _ => return Ok(expr),
            };
        }
    }

    /// The values of a list in parentheses.
    pub(super) fn arguments(&mut self) -> Result<Vec<ExprId>> {
        self.parenthesized(|this| {
            let mut values = Vec::new();
            while if values.is_empty() { !this.peek().is(Punct::RParen) } else { this.eat(Punct::Comma) } {
                let argument = this.assignment()?;
                values.push(this.check.value(argument)?);
            }
            Ok(values)
        })
    }

    fn primary(&mut self) -> Result<ExprId> {
        let token = self.peek();
        let pos = token.pos;
        match token.kind {
            Kind::Identifier => {
                self.advance();
                self.name(token)
            }
            Kind::Number | Kind::Character => {
                self.advance();
                self.number(token).or_else(|message| self.check.error(pos, message))
            }
            Kind::String => self.string().map(|(bytes, character)| self.check.string(bytes, character, pos)),
            Kind::Keyword(keyword @ (Keyword::True | Keyword::False)) => {
                self.advance();
                Ok(self.check.constant((keyword == Keyword::True).into(), Type::BOOL, pos))
            }
            Kind::Keyword(Keyword::Selection) => {
                self.advance();
                self.conditionally(false, |this| this.parenthesized(Self::generic_selection))
            }
            Kind::Punct(Punct::LParen) if self.peek_at(1).is(Punct::LBrace) => {
                self.parenthesized(Self::statement_expression)
            }
            // `(min)(a, b)`, which is how a program gets past a macro of that name.
            Kind::Punct(Punct::LParen)
                if self.peek_at(1).kind == Kind::Identifier
                    && self.peek_at(2).is(Punct::RParen)
                    && self.peek_at(3).is(Punct::LParen) =>
            {
                let name = self.peek_at(1);
                self.at += 3;
                self.name(name)
            }
            Kind::Punct(Punct::LParen) => {
                self.parenthesized(Self::expression).inspect(|&expr| self.parenthesized = Some(expr))
            }
            Kind::Punct(Punct::Caret) => self.block_literal(),
            _ => self.expected("an expression"),
        }
    }

    /// What the name just read means, with the arguments after it if it is a function's.
    fn name(&mut self, token: Token) -> Result<ExprId> {
        let Token { symbol, pos, .. } = token;
        if let Some(&(_, value)) = self.template.iter().flatten().find(|(name, _)| *name == symbol) {
            return Ok(value);
        }
        let is_called = self.peek().is(Punct::LParen);
        match self.lookup(symbol) {
            Some(Binding::Object(id)) => self.variable_use(id, pos),
            Some(Binding::Enumerator(value, scalar)) => {
                Ok(self.check.constant(value as u64, Type::Number(scalar, 1), pos))
            }
            Some(Binding::Functions(declared)) if is_called => {
                let arguments = self.arguments()?;
                self.check.call(symbol, &declared, arguments, pos)
            }
            Some(Binding::Functions(_)) => {
                self.check.error(pos, "a function can only be called: OpenCL C has no pointers to functions")
            }
            Some(Binding::Typedef(_) | Binding::FunctionType(..)) => self
                .check
                .error(pos, format!("expected an expression, but found the type '{}'", self.check.name(symbol))),
            Some(Binding::Poisoned) => Err(Failed),
            None => match (&*self.check.name(symbol), &self.function) {
                _ if is_called => self.undeclared_call(symbol, pos),
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) => {
                    let name = self.check.name(self.check.program[function.id].name);
                    self.string_of(&name, pos)
                }
                (name, _) => {
                    self.bind(symbol, Binding::Poisoned);
                    self.check.error(pos, format!("use of undeclared identifier '{name}'"))
                }
            },
        }
    }

    /// The operands of `_Generic`.
    fn generic_selection(&mut self) -> Result<ExprId> {
        let pos = self.pos();
        let control = match self.starts_type(0) {
            true => self.type_name()?.ty,
            false => {
                self.assignment().and_then(|control| self.check.value(control)).map(|value| self.check.ty(value))?
            }
        };
        let (mut chosen, mut default) = (None, None);
        while self.eat(Punct::Comma) {
            let ty = if self.eat_keyword(Keyword::Default) { None } else { Some(self.type_name()?.ty) };
            self.expect(Punct::Colon)?;
            let value = self.assignment()?;
            match ty {
                None => default = Some(value),
                Some(ty) if ty == control => chosen = Some(value),
                Some(_) => {}
            }
        }
        let message = format!("'_Generic' has no choice for {}", self.check.show(control));
        chosen.or(default).ok_or_else(|| self.check.cx.log.error(pos, message))
    }
}
