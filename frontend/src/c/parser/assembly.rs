//! Inline assembly that has no instructions. Programs use it to hide a value from an optimiser or to order accesses.

use lanecl_ir::Op;
use lanecl_ir::abi::{fence, order, scope};

use super::Parser;
use crate::c::ast::{ExprId, ExprKind, Stmt};
use crate::c::diagnostics::Result;
use crate::c::token::{Keyword, Kind, Punct};
use crate::c::types::Type;

impl Parser<'_> {
    /// Outside any function.
    pub(super) fn outer_assembly(&mut self) -> Result<()> {
        self.advance();
        self.parenthesized(Self::no_instructions)?;
        self.expect(Punct::Semicolon)
    }

    /// Without the semicolon.
    pub(super) fn assembly(&mut self) -> Result<Stmt> {
        let pos = self.advance().pos;
        while self.eat_keyword(Keyword::Volatile) || self.eat_keyword(Keyword::Inline) {}
        self.expect(Punct::LParen)?;
        self.no_instructions()?;
        let (outputs, inputs) = (self.assembly_operands()?, self.assembly_operands()?);
        let mut places: Vec<_> = outputs.into_iter().map(|(_, output)| Some(output)).collect();
        let (mut steps, mut copies) = (Vec::new(), Vec::new());
        for (constraint, input) in inputs {
            let value = self.check.value(input)?;
            // An input that names an output is in the same register, and nothing changes it there.
            match constraint.parse().ok().and_then(|index: usize| places.get_mut(index)?.take()) {
                Some(place) => copies.push((place, self.check.save(value, &mut steps))),
                None => steps.push(value),
            }
        }
        for (place, value) in copies {
            steps.push(self.check.assign(place, value, pos)?);
        }
        for place in places.into_iter().flatten() {
            steps.push(self.check.value(place)?);
        }
        if self.clobbers_memory()? {
            let operands = [fence::LOCAL | fence::GLOBAL, order::ACQ_REL, scope::WORK_ITEM];
            let operands = operands.map(|operand| self.check.constant(operand.into(), Type::UINT, pos));
            steps.push(self.check.add(ExprKind::Intrinsic(Box::new(Op::Fence), operands.into()), Type::Void, pos));
        }
        self.expect(Punct::RParen)?;
        Ok(Stmt::Block(steps.into_iter().map(Stmt::Expr).collect()))
    }

    fn no_instructions(&mut self) -> Result<()> {
        let (pos, text) = (self.pos(), self.text()?);
        let does_nothing = |line: &str| {
            let code = line.split('#').next().unwrap_or_default();
            code.split(';').all(|instruction| matches!(instruction.trim(), "" | "nop" | "pause"))
        };
        if text.lines().all(does_nothing) {
            Ok(())
        } else {
            self.check.error(pos, "inline assembly with instructions is not supported")
        }
    }

    /// A colon and the operands after it, each with its constraint.
    fn assembly_operands(&mut self) -> Result<Vec<(String, ExprId)>> {
        let mut operands = Vec::new();
        let mut goes_on =
            self.eat(Punct::Colon) && !matches!(self.peek().kind, Kind::Punct(Punct::Colon | Punct::RParen));
        while goes_on {
            if self.peek().is(Punct::LBracket) {
                self.skip_group();
            }
            operands.push((self.text()?, self.parenthesized(Self::expression)?));
            goes_on = self.eat(Punct::Comma);
        }
        Ok(operands)
    }

    fn clobbers_memory(&mut self) -> Result<bool> {
        let mut found = false;
        let mut goes_on = self.eat(Punct::Colon) && !self.peek().is(Punct::RParen);
        while goes_on {
            found |= self.text()? == "memory";
            goes_on = self.eat(Punct::Comma);
        }
        Ok(found)
    }
}
