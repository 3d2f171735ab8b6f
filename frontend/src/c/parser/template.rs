//! Clang's built-ins that an expression of OpenCL C defines. The expression is parsed at each call, so it takes
//! operands of any type, and is a constant if they are.

use super::{Parser, mark_keywords};
use crate::c::Dialect;
use crate::c::ast::ExprId;
use crate::c::diagnostics::Result;
use crate::c::lexer::Lexer;
use crate::c::preprocessor::BYTES_PER_TOKEN;
use crate::c::source::Pos;
use crate::c::token::{Kind, Punct, Token};
use crate::c::types::Type;
use crate::c::warning::Levels;
use crate::{Scalar, Space};

/// Its first lines describe its form.
const TEMPLATES: &str = include_str!("templates.txt");

/// The texts of a built-in, with `$` replaced. It has one for each number of parameters.
pub fn find(name: &str) -> impl Iterator<Item = String> {
    let may_have_one = ["__builtin_", "__atomic_", "__sync_"].iter().any(|start| name.starts_with(start));
    let entries = if may_have_one { TEMPLATES } else { "" }.split("\n\n");
    entries.filter(|entry| !entry.starts_with("//")).filter_map(move |entry| {
        let (names, text) = entry.split_at(entry.find('(')?);
        let mut names = names.split_whitespace().map(|name| name.split_once('=').unwrap_or((name, "")));
        let is_wanted =
            |own: &str| if own.starts_with("__") { own == name } else { name.strip_prefix("__builtin_") == Some(own) };
        let (_, argument) = names.find(|(own, _)| is_wanted(own))?;
        Some(text.replace('$', argument).replace('\n', " "))
    })
}

pub fn parameter_count(text: &str) -> usize {
    text.split(')').next().unwrap_or_default().split_whitespace().count() / 2
}

impl Parser<'_> {
    /// Calls the built-in `name`, whose template is `text`.
    pub(super) fn instantiate(&mut self, name: &str, text: &str, arguments: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        if arguments.len() != parameter_count(text) {
            return Err(self.check.wrong_count(name, parameter_count(text), arguments.len(), pos));
        }
        let mut tokens = Lexer::tokenize(text, pos, &mut self.check.cx.names);
        tokens.push(Token::end(pos));
        self.check.cx.take_memory(tokens.len(), BYTES_PER_TOKEN, pos)?;
        self.check.cx.room.set_aside += tokens.len() * BYTES_PER_TOKEN;
        mark_keywords(&mut tokens, &self.check.cx.names, self.check.dialect);
        // The text may use the library's intrinsics and its generic pointers, and draws no warnings.
        let dialect =
            Dialect { is_library: true, generic_space: true, rules: Default::default(), ..self.check.dialect };
        let outer = (
            std::mem::replace(&mut self.tokens, tokens),
            std::mem::take(&mut self.at),
            self.template.replace(Vec::new()),
            std::mem::replace(&mut self.check.dialect, dialect),
            std::mem::replace(&mut self.check.cx.log.levels, Levels::IGNORED),
        );
        let result = self.template_body(name, arguments);
        (self.tokens, self.at, self.template, self.check.dialect, self.check.cx.log.levels) = outer;
        result
    }

    fn template_body(&mut self, name: &str, arguments: Vec<ExprId>) -> Result<ExprId> {
        let count = arguments.len();
        let mut steps = Vec::new();
        for argument in arguments {
            self.advance();
            let value = self.template_argument(name, argument)?;
            let binding = (self.identifier()?, self.check.save(value, &mut steps));
            self.template.get_or_insert_default().push(binding);
        }
        self.at += if count == 0 { 2 } else { 1 };
        while self.peek().kind == Kind::Identifier && self.peek_at(1).is(Punct::Assign) {
            let name = self.identifier()?;
            self.advance();
            let value = self.full_expression()?;
            self.expect(Punct::Semicolon)?;
            let binding = (name, self.check.save(value, &mut steps));
            self.template.get_or_insert_default().push(binding);
        }
        let result = self.full_expression()?;
        Ok(self.check.sequence(steps, result))
    }

    /// Takes the word before a parameter's name, and converts the argument to that type or checks that it is of that kind.
    fn template_argument(&mut self, name: &str, argument: ExprId) -> Result<ExprId> {
        if self.starts_type(0) {
            let ty = self.specifiers()?.ty.ty;
            return self.check.coerce(argument, ty, "initializing a parameter of type");
        }
        let (kind, ty) = (self.identifier()?, self.check.ty(argument));
        let pointee = self.check.program.types.pointee(ty);
        let target = pointee.filter(|pointee| !pointee.is_read_only()).map(|pointee| pointee.ty);
        let is_word =
            |ty: Type| matches!(ty, Type::Number(Scalar::Int | Scalar::UInt | Scalar::Long | Scalar::ULong, 1));
        let (suits, wanted) = match &*self.check.name(kind) {
            "integer" => (ty.is_integer() && ty != Type::BOOL, "an integer"),
            "real" => (ty.is_arithmetic() && ty.has_floats(), "a floating number"),
            "pointer" => (pointee.is_some(), "a pointer"),
            "target" => (target.is_some(), "a pointer to what may be written"),
            "result" => (target.is_some_and(|ty| ty.is_integer() && ty != Type::BOOL), "a pointer to an integer"),
            "atomic" => {
                let suits = pointee.is_some_and(|pointee| is_word(pointee.ty) && pointee.space() != Space::Constant);
                (suits, "a pointer to an integer of 32 or 64 bits")
            }
            _ => (ty != Type::Void, "a value"),
        };
        match suits {
            true => Ok(argument),
            false => self
                .check
                .error(self.check.pos(argument), format!("'{name}' takes {wanted} here, not {}", self.check.show(ty))),
        }
    }
}
