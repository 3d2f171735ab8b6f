//! The expressions of `#if`.

use super::Preprocessor;
use crate::Scalar;
use crate::c::diagnostics::{Failed, Result};
use crate::c::literal::{self, Number};
use crate::c::source::Pos;
use crate::c::token::{Kind, Punct, Token};

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(holds: bool) -> Self {
        Self { bits: holds.into(), unsigned: false }
    }
}

impl Preprocessor<'_> {
    pub(super) fn evaluate(&mut self, tokens: Vec<Token>, pos: Pos) -> Result<i64> {
        self.reading(tokens, pos, |preprocessor| {
            let token = preprocessor.next_expanded();
            let mut evaluator = Evaluator { preprocessor, token };
            let value = evaluator.conditional(true)?;
            match evaluator.token.kind {
                Kind::End => Ok(value.bits),
                _ => Err(evaluator.error("expected an operator in preprocessor expression")),
            }
        })
    }
}

/// In each method, `live` is false in an operand that `&&`, `||` or `?:` passes over.
struct Evaluator<'a, 'b> {
    preprocessor: &'a mut Preprocessor<'b>,
    token: Token,
}

impl Evaluator<'_, '_> {
    fn error(&mut self, message: impl Into<String>) -> Failed {
        self.preprocessor.cx.log.error(self.token.pos, message)
    }

    fn advance(&mut self) {
        self.token = self.preprocessor.next_expanded();
    }

    fn check(&mut self, punct: Punct) -> Result<()> {
        match self.token.is(punct) {
            true => Ok(()),
            false => Err(self.error(format!("expected '{}' in preprocessor expression", punct.spelling()))),
        }
    }

    fn nested(&mut self, inner: impl FnOnce(&mut Evaluator<'_, '_>) -> Result<Value>) -> Result<Value> {
        let token = self.token;
        let run = |preprocessor: &mut Preprocessor<'_>| {
            let mut evaluator = Evaluator { preprocessor, token };
            evaluator.advance();
            inner(&mut evaluator).ok().map(|value| (value, evaluator.token))
        };
        let (value, next) = self.preprocessor.nested(token.pos, run).ok_or(Failed)?;
        self.token = next;
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Result<Value> {
        let condition = self.binary(1, live)?;
        if !self.token.is(Punct::Question) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let yes = self.nested(|this| this.conditional(live && holds))?;
        self.check(Punct::Colon)?;
        let no = self.nested(|this| this.conditional(live && !holds))?;
        Ok(Value { bits: if holds { yes.bits } else { no.bits }, unsigned: yes.unsigned || no.unsigned })
    }

    fn binary(&mut self, least: u8, live: bool) -> Result<Value> {
        let mut left = self.unary(live)?;
        while let Kind::Punct(operator) = self.token.kind
            && operator.precedence() >= least
        {
            let pos = self.token.pos;
            self.advance();
            let decided = operator == if left.bits == 0 { Punct::AmpAmp } else { Punct::PipePipe };
            let right = self.binary(operator.precedence() + 1, live && !decided)?;
            if live && right.bits == 0 && matches!(operator, Punct::Slash | Punct::Percent) {
                return Err(self.preprocessor.cx.log.error(pos, "division by zero in preprocessor expression"));
            }
            left = apply(operator, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Value> {
        let text = self.preprocessor.cx.names.text(self.token.symbol).clone();
        let value = match self.token.kind {
            Kind::Punct(operator @ (Punct::Plus | Punct::Minus | Punct::Tilde | Punct::Bang)) => {
                let operand = self.nested(|this| this.unary(live))?;
                return Ok(match operator {
                    Punct::Minus => Value { bits: operand.bits.wrapping_neg(), ..operand },
                    Punct::Tilde => Value { bits: !operand.bits, ..operand },
                    Punct::Bang => (operand.bits == 0).into(),
                    _ => operand,
                });
            }
            Kind::Punct(Punct::LParen) => {
                let mut value = self.nested(|this| this.conditional(live))?;
                while self.token.is(Punct::Comma) {
                    value = self.nested(|this| this.conditional(live))?;
                }
                self.check(Punct::RParen)?;
                value
            }
            Kind::Number => match literal::number(&text, Scalar::Double).map_err(|message| self.error(message))? {
                Number::Integer(bits, _) => {
                    Value { bits: bits as i64, unsigned: bits > i64::MAX as u64 || text.contains(['u', 'U']) }
                }
                Number::Float(..) => return Err(self.error("floating constant in preprocessor expression")),
            },
            Kind::Character => Value {
                bits: literal::character(&text).map_err(|message| self.error(message))?.into(),
                unsigned: false,
            },
            Kind::Identifier if &*text == "defined" => self.defined()?.into(),
            Kind::Identifier => (&*text == "true").into(),
            _ => return Err(self.error("expected a value in preprocessor expression")),
        };
        self.advance();
        Ok(value)
    }

    /// Stops on the operator's last token.
    fn defined(&mut self) -> Result<bool> {
        self.token = self.preprocessor.next_unexpanded();
        let parenthesized = self.token.is(Punct::LParen);
        if parenthesized {
            self.token = self.preprocessor.next_unexpanded();
        }
        if self.token.kind != Kind::Identifier {
            return Err(self.error("expected a macro name after 'defined'"));
        }
        let defined = self.preprocessor.definition(self.token.symbol).is_some();
        if parenthesized {
            self.token = self.preprocessor.next_unexpanded();
            self.check(Punct::RParen)?;
        }
        Ok(defined)
    }
}

fn apply(operator: Punct, left: Value, right: Value) -> Value {
    let unsigned = left.unsigned || (right.unsigned && !matches!(operator, Punct::Shl | Punct::Shr));
    let widen = |value: Value| if unsigned { i128::from(value.bits as u64) } else { value.bits.into() };
    let (a, b) = (widen(left), widen(right));
    let wide = match operator {
        Punct::PipePipe => return (a != 0 || b != 0).into(),
        Punct::AmpAmp => return (a != 0 && b != 0).into(),
        Punct::EqEq => return (a == b).into(),
        Punct::Ne => return (a != b).into(),
        Punct::Lt => return (a < b).into(),
        Punct::Gt => return (a > b).into(),
        Punct::Le => return (a <= b).into(),
        Punct::Ge => return (a >= b).into(),
        Punct::Pipe => a | b,
        Punct::Caret => a ^ b,
        Punct::Amp => a & b,
        Punct::Shl => a << b.clamp(0, 64),
        Punct::Shr => a >> b.clamp(0, 64),
        Punct::Plus => a + b,
        Punct::Minus => a - b,
        Punct::Star => a.wrapping_mul(b),
        Punct::Slash => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    Value { bits: wide as i64, unsigned }
}
