//! Numbers, characters and strings.

use super::Parser;
use crate::Scalar;
use crate::c::ast::ExprId;
use crate::c::diagnostics::Result;
use crate::c::literal::{self, Number};
use crate::c::source::Pos;
use crate::c::token::{Kind, Token};
use crate::c::types::Type;
use crate::c::warning::Warning;

impl Parser<'_> {
    pub(super) fn number(&mut self, token: Token) -> std::result::Result<ExprId, String> {
        let (text, dialect, pos) = (self.check.name(token.symbol), self.check.dialect, token.pos);
        if token.kind == Kind::Character {
            let value = literal::character(&text)?;
            // Clang keeps quiet about four, which spell a tag.
            if !text.starts_with('L') && !matches!(literal::unescape(&text)?.len(), 1 | 4) {
                self.check.cx.log.warning(Warning::Multichar, pos, "this constant has more than one character");
            }
            return Ok(self.check.constant(value as u64, Type::INT, pos));
        }
        let unsuffixed =
            if dialect.fp64 && !dialect.single_precision_constant { Scalar::Double } else { Scalar::Float };
        let exists = |scalar| (scalar != Scalar::Half || dialect.fp16) && (scalar != Scalar::Double || dialect.fp64);
        match literal::number(&text, unsuffixed)? {
            Number::Integer(bits, scalar) => Ok(self.check.constant(bits, Type::Number(scalar, 1), pos)),
            Number::Float(value, scalar) if exists(scalar) => {
                if value.is_infinite() {
                    let message = format!("this constant is too large for '{}'", scalar.name());
                    self.check.cx.log.warning(Warning::LiteralRange, pos, message);
                }
                let constant = self.check.float(value, scalar, pos);
                Ok(*self.check.last_literal.insert(constant))
            }
            Number::Float(_, scalar) => Err(format!("the device has no '{}' arithmetic", scalar.name())),
        }
    }

    /// The type of a character in the adjacent strings that start `ahead`, which are all wide if one is.
    pub(super) fn string_character(&self, ahead: usize) -> Scalar {
        let mut strings = self.tokens[self.at + ahead..].iter().take_while(|token| token.kind == Kind::String);
        if strings.any(|token| self.check.cx.names.text(token.symbol).starts_with('L')) {
            Scalar::Int
        } else {
            Scalar::Char
        }
    }

    /// The bytes of adjacent string literals and of their terminator, and the type of a character.
    pub(super) fn string(&mut self) -> Result<(Vec<u8>, Scalar)> {
        if self.peek().kind != Kind::String {
            return self.expected("a string");
        }
        let (mut bytes, character) = (Vec::new(), self.string_character(0));
        while self.peek().kind == Kind::String {
            let token = self.advance();
            let text = self.check.name(token.symbol);
            let part = match character {
                Scalar::Char => literal::unescape(&text),
                _ => literal::unescape_wide(&text).map(|codes| codes.into_iter().flat_map(u32::to_le_bytes).collect()),
            };
            bytes.extend(part.or_else(|message| self.check.error(token.pos, message))?);
        }
        bytes.resize(bytes.len() + character.bytes() as usize, 0);
        Ok((bytes, character))
    }

    /// A string that is for the compiler.
    pub(super) fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string()?.0).replace('\0', ""))
    }

    pub(super) fn string_of(&mut self, text: &str, pos: Pos) -> Result<ExprId> {
        self.check.count_data(text.len() as u64, pos)?;
        Ok(self.check.string(text.bytes().chain([0]).collect(), Scalar::Char, pos))
    }
}
