//! The grammar of expressions.

use lanecl_ir::Linkage;

use super::Parser;
use super::scope::Binding;
use crate::c::ast::{ExprId, Storage};
use crate::c::check::is_builtin;
use crate::c::diagnostics::{Failed, Result};
use crate::c::literal::{self, Number};
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct, Token};
use crate::c::types::{Qualified, Type};
use crate::{Scalar, Space};

/// The built-ins that take a type, and so have a grammar of their own.
const TAKE_TYPES: [&str; 4] =
    ["__builtin_astype", "__builtin_convertvector", "__builtin_offsetof", "__builtin_types_compatible_p"];

/// The answer of `__has_builtin`.
pub fn has_builtin(name: &str) -> bool {
    TAKE_TYPES.contains(&name) || is_builtin(name)
}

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
        let condition = self.binary(1)?;
        if !self.peek().is(Punct::Question) {
            return Ok(condition);
        }
        let pos = self.advance().pos;
        if self.eat(Punct::Colon) {
            let no = self.nested(Self::conditional)?;
            return self.check.value_or(condition, no, pos);
        }
        let yes = self.nested(Self::expression)?;
        self.expect(Punct::Colon)?;
        let no = self.nested(Self::conditional)?;
        self.check.conditional(condition, yes, no, pos)
    }

    /// Operators that bind at least as tightly as `least`.
    fn binary(&mut self, least: u8) -> Result<ExprId> {
        let mut left = self.cast()?;
        while let Kind::Punct(operator) = self.peek().kind
            && operator.precedence() >= least
        {
            let pos = self.advance().pos;
            let right = self.binary(operator.precedence() + 1)?;
            left = self.check.binary(operator, left, right, pos)?;
        }
        Ok(left)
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
                let operand = self.cast()?;
                match operator {
                    Star => self.check.deref(operand, pos),
                    Amp => self.check.address_of(operand, pos),
                    PlusPlus | MinusMinus => self.check.increment(operator, operand, false, pos),
                    _ => self.check.unary(operator, operand, pos),
                }
            }
            Kind::Keyword(keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep)) => self.measure(keyword),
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
                true => ty.with_type(self.initializer(ty.ty)?.0),
                false => ty,
            }
        } else {
            let operand = self.cast()?;
            self.check.program[operand].ty
        };
        let (value, result) = match (keyword, ty.ty) {
            (Keyword::VecStep, Type::Number(_, lanes)) => (lanes.next_power_of_two().into(), Type::INT),
            (Keyword::VecStep, _) => return self.check.error(pos, "'vec_step' takes a scalar or a vector"),
            (Keyword::Alignof, _) => (self.check.program.types.align_of(ty).into(), Type::ULONG),
            (_, ty) => (self.check.size_of(ty, pos)?, Type::ULONG),
        };
        Ok(self.check.constant(value, result, pos))
    }

    fn postfix(&mut self, mut expr: ExprId) -> Result<ExprId> {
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
                Punct::LParen => {
                    let message = format!("cannot call {}, which is no function", self.check.show(self.check.ty(expr)));
                    return self.check.error(pos, message);
                }
                _ => return Ok(expr),
            };
        }
    }

    /// The values of a list in parentheses.
    fn arguments(&mut self) -> Result<Vec<ExprId>> {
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
            Kind::String => self.string_bytes().map(|bytes| self.check.string(bytes, pos)),
            Kind::Keyword(keyword @ (Keyword::True | Keyword::False)) => {
                self.advance();
                Ok(self.check.constant((keyword == Keyword::True).into(), Type::BOOL, pos))
            }
            Kind::Keyword(Keyword::Selection) => {
                self.advance();
                self.parenthesized(Self::generic_selection)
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
            Kind::Punct(Punct::LParen) => self.parenthesized(Self::expression),
            Kind::Punct(Punct::Caret) => {
                self.check.error(pos, "blocks need device-side enqueue, which the device lacks")
            }
            _ => self.expected("an expression"),
        }
    }

    fn number(&mut self, token: Token) -> std::result::Result<ExprId, String> {
        let (text, dialect) = (self.check.cx.names.text(token.symbol), self.check.dialect);
        if token.kind == Kind::Character {
            return Ok(self.check.constant(literal::character(text)? as u64, Type::INT, token.pos));
        }
        let unsuffixed =
            if dialect.fp64 && !dialect.single_precision_constant { Scalar::Double } else { Scalar::Float };
        match literal::number(text, unsuffixed)? {
            Number::Integer(bits, scalar) => Ok(self.check.constant(bits, Type::Number(scalar, 1), token.pos)),
            Number::Float(value, scalar) if self.check.device_has(Type::Number(scalar, 1)) => {
                Ok(self.check.float(value, scalar, token.pos))
            }
            Number::Float(_, scalar) => Err(format!("the device has no '{}' arithmetic", scalar.name())),
        }
    }

    /// The bytes of adjacent string literals, without a NUL.
    pub(super) fn string_bytes(&mut self) -> Result<Vec<u8>> {
        if self.peek().kind != Kind::String {
            return self.expected("a string");
        }
        let mut bytes = Vec::new();
        while self.peek().kind == Kind::String {
            let token = self.advance();
            let part = literal::unescape(self.check.cx.names.text(token.symbol));
            bytes.extend(part.or_else(|message| self.check.error(token.pos, message))?);
        }
        Ok(bytes)
    }

    /// What the name just read means, with the arguments after it if it is a function's.
    fn name(&mut self, token: Token) -> Result<ExprId> {
        let Token { symbol, pos, .. } = token;
        let is_called = self.peek().is(Punct::LParen);
        match self.lookup(symbol) {
            Some(Binding::Object(id)) => Ok(self.check.object(id, pos)),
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
            Some(Binding::Typedef(_)) => self
                .check
                .error(pos, format!("expected an expression, but found the type '{}'", self.check.name(symbol))),
            Some(Binding::Poisoned) => Err(Failed),
            None => match (&*self.check.name(symbol), &self.function) {
                (name, _) if is_called && TAKE_TYPES.contains(&name) => {
                    self.parenthesized(|this| this.typed_builtin(name, pos))
                }
                _ if is_called => {
                    let arguments = self.arguments()?;
                    self.check.special_call(symbol, arguments, pos)
                }
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) => {
                    let name = self.check.name(self.check.program[function.id].name);
                    Ok(self.check.string(name.as_bytes().to_vec(), pos))
                }
                (name, _) => {
                    self.scopes.bind(symbol, Binding::Poisoned);
                    self.check.error(pos, format!("use of undeclared identifier '{name}'"))
                }
            },
        }
    }

    /// The arguments of one of [`TAKE_TYPES`].
    fn typed_builtin(&mut self, name: &str, pos: Pos) -> Result<ExprId> {
        if let "__builtin_astype" | "__builtin_convertvector" = name {
            let operand = self.assignment()?;
            self.expect(Punct::Comma)?;
            let ty = self.type_name()?.ty;
            return match name {
                "__builtin_astype" => self.check.reinterpret(operand, ty, pos),
                _ => self.check.convert_lanes(operand, ty, pos),
            };
        }
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        if name == "__builtin_types_compatible_p" {
            let other = self.type_name()?.ty;
            return Ok(self.check.constant(self.check.compatible(ty.ty, other).into(), Type::INT, pos));
        }
        // The offset of a member is its address in a record at address 0.
        let pointer = self.check.program.types.pointer_to(ty.in_space(Space::Private));
        let null = self.check.constant(0, pointer, pos);
        let (record, member) = (self.check.deref(null, pos)?, self.identifier()?);
        let member = self.check.member(record, member, pos)?;
        let member = self.postfix(member)?;
        let address = self.check.address_of(member, pos)?;
        Ok(self.check.convert(address, Type::ULONG))
    }

    /// The operands of `_Generic`.
    fn generic_selection(&mut self) -> Result<ExprId> {
        let control = self.assignment()?;
        let control = self.check.value(control)?;
        let (mut chosen, mut default) = (None, None);
        while self.eat(Punct::Comma) {
            let ty = if self.eat_keyword(Keyword::Default) { None } else { Some(self.type_name()?.ty) };
            self.expect(Punct::Colon)?;
            let value = self.assignment()?;
            match ty {
                None => default = Some(value),
                Some(ty) if ty == self.check.ty(control) => chosen = Some(value),
                Some(_) => {}
            }
        }
        let message = format!("'_Generic' has no choice for {}", self.check.show(self.check.ty(control)));
        chosen.or(default).ok_or_else(|| self.check.cx.log.error(self.check.pos(control), message))
    }
}
