//! Calls of functions that the program has not declared, and the built-ins that have a grammar of their own.

use super::{Parser, template};
use crate::Space;
use crate::c::ast::ExprId;
use crate::c::check::is_builtin;
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Punct, Symbol};
use crate::c::types::Type;

/// What follows `__builtin_` in those that take something other than values, or that ask where they are.
const SPECIAL: &str = "astype convertvector bit_cast offsetof types_compatible_p vectorelements addressof \
    choose_expr LINE COLUMN FILE FUNCTION";

fn special(name: &str) -> Option<&str> {
    name.strip_prefix("__builtin_").filter(|&name| SPECIAL.split(' ').any(|special| special == name))
}

/// The answer of `__has_builtin`.
pub fn has_builtin(name: &str) -> bool {
    special(name).is_some() || template::find(name).next().is_some() || is_builtin(name)
}

impl Parser<'_> {
    /// From the parenthesis after the name.
    pub(super) fn undeclared_call(&mut self, symbol: Symbol, pos: Pos) -> Result<ExprId> {
        let name = self.check.name(symbol);
        if self.check.dialect.rules.lacks_builtin(&name) {
            self.check.needs_new_clang(pos, &format!("'{name}'"));
        }
        if let Some(name) = special(&name) {
            return self.parenthesized(|this| this.special_builtin(name, pos));
        }
        let arguments = self.arguments()?;
        match template::find(&name).min_by_key(|text| template::parameter_count(text) != arguments.len()) {
            Some(text) => self.instantiate(&name, &text, arguments, pos),
            None => self.check.special_call(symbol, arguments, pos),
        }
    }

    /// The operands of one of [`SPECIAL`].
    fn special_builtin(&mut self, name: &str, pos: Pos) -> Result<ExprId> {
        let at = self.check.cx.sources.locate(pos);
        let (file, line, column) = (at.file.clone(), at.line, at.column);
        match name {
            "LINE" => Ok(self.check.constant(line.into(), Type::UINT, pos)),
            "COLUMN" => Ok(self.check.constant(column.into(), Type::UINT, pos)),
            "FILE" => self.string_of(&file, pos),
            "FUNCTION" => {
                let name = self.function.as_ref().map(|function| self.check.program[function.id].name);
                self.string_of(&self.check.name(name.unwrap_or_default()), pos)
            }
            "choose_expr" => {
                let holds = self.constant_expression()? != 0;
                let mut arm =
                    |is_live| self.expect(Punct::Comma).and_then(|()| self.conditionally(is_live, Self::assignment));
                let (yes, no) = (arm(holds)?, arm(!holds)?);
                Ok(if holds { yes } else { no })
            }
            "addressof" => self.assignment().and_then(|place| self.check.address_of(place, pos)),
            "vectorelements" => {
                let ty = if self.starts_type(0) {
                    self.type_name()?.ty
                } else {
                    self.assignment().map(|x| self.check.ty(x))?
                };
                Ok(self.check.constant(ty.lanes().into(), Type::ULONG, pos))
            }
            "astype" | "convertvector" => {
                let operand = self.assignment()?;
                self.expect(Punct::Comma)?;
                let ty = self.type_name()?.ty;
                if name == "astype" {
                    self.check.reinterpret(operand, ty, pos)
                } else {
                    self.check.convert_lanes(operand, ty, pos)
                }
            }
            _ => self.builtin_of_type(name, pos),
        }
    }

    /// Those whose first operand is a type.
    fn builtin_of_type(&mut self, name: &str, pos: Pos) -> Result<ExprId> {
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        if name == "bit_cast" {
            return self.assignment().and_then(|operand| self.check.reinterpret(operand, ty.ty, pos));
        }
        if name == "types_compatible_p" {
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
}
