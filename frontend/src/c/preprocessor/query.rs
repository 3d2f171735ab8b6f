//! `__has_include`, and the other macros by which a program asks clang what it can do.

use super::Preprocessor;
use crate::c::diagnostics::Result;
use crate::c::parser::{has_attribute, has_bracketed_attribute, has_builtin};
use crate::c::token::{Kind, Punct, Token};
use crate::c::warning::has_warning;

const QUERIES: &str = "__has_include __has_include_next __has_attribute __has_c_attribute __has_declspec_attribute \
    __has_builtin __has_feature __has_extension __has_warning __is_identifier __is_target_arch __is_target_vendor \
    __is_target_os __is_target_environment";
const FEATURES: [&str; 6] =
    ["c_static_assert", "c_generic_selections", "c_alignas", "c_alignof", "c_fixed_enum", "attribute_overloadable"];

pub fn is_query(name: &str) -> bool {
    name.starts_with("__") && QUERIES.split(' ').any(|query| query == name)
}

impl Preprocessor<'_> {
    /// Reads the operand that follows the query's name, and gives the answer.
    pub(super) fn query(&mut self, name: Token) -> Result<bool> {
        let tokens = self.query_operand(name)?;
        let operand = self.cx.names.join(&tokens);
        Ok(match &*self.cx.names.text(name.symbol).clone() {
            query @ ("__has_include" | "__has_include_next") => {
                self.find_header(&operand, query.ends_with("next"), name.pos)?.is_some()
            }
            "__has_attribute" => has_attribute(&operand),
            "__has_c_attribute" => has_bracketed_attribute(&operand),
            "__has_builtin" => has_builtin(&operand),
            "__has_feature" | "__has_extension" => FEATURES.contains(&operand.trim_matches('_')),
            "__has_warning" => operand.trim_matches('"').strip_prefix("-W").is_some_and(has_warning),
            "__is_identifier" => {
                matches!(tokens[..], [one] if one.kind == Kind::Identifier && self.cx.names.keyword(one.symbol).is_none())
            }
            _ => false,
        })
    }

    fn query_operand(&mut self, name: Token) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        let is_open = self.next_expanded().is(Punct::LParen);
        loop {
            match self.next_expanded() {
                token if token.kind == Kind::End || !is_open => {
                    let message = format!("'{}' takes an operand in parentheses", self.cx.names.text(name.symbol));
                    return Err(self.cx.log.error(name.pos, message));
                }
                token if token.is(Punct::RParen) => return Ok(tokens),
                token => tokens.push(token),
            }
        }
    }
}
