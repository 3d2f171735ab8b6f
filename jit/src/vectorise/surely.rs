//! Testing that a condition holds in every lane, from the first and the last alone where its operands are strided.

use lanecl_ir::Binary::*;
use lanecl_ir::*;

use super::Vectoriser;
use super::shapes::LONGEST_STRIDE;
use crate::divergence::Shape;

impl Vectoriser<'_> {
    /// A scalar that is true only if `condition` has the wanted outcome in all lanes. It may be false even so.
    pub(super) fn surely(&mut self, condition: Value, wanted: bool) -> Value {
        let inst = &self.source[condition];
        if self.divergence.is_uniform(condition) {
            let outcome = self.value(condition);
            return if wanted { outcome } else { self.out.not(outcome) };
        }
        let scalar_test = match (&inst.op, &inst.args[..]) {
            (Op::Binary(Xor), &[x, y]) if self.source.as_const(y) == Some(1) => Some(self.surely(x, !wanted)),
            (&Op::Binary(op @ (And | Or)), &[x, y]) => {
                let [x, y] = [x, y].map(|side| self.surely(side, wanted));
                Some(self.out.binary(if (op == And) == wanted { And } else { Or }, x, y))
            }
            (&Op::Compare(op), &[x, y]) => self.compare_ends(op, x, y, wanted),
            _ => None,
        };
        scalar_test.unwrap_or_else(|| {
            let outcomes = self.vector(condition);
            let holds = if wanted { outcomes } else { self.out.not(outcomes) };
            self.simd(Simd::All, Type::BOOL, &[holds])
        })
    }

    /// An integer's first lane, and how much more its last has.
    fn first_and_span(&mut self, value: Value) -> Option<(Value, i64)> {
        let (Shape::Strided(stride), Type::I32 | Type::I64) = (self.divergence.shape(value), self.source.ty(value))
        else {
            return None;
        };
        (stride.unsigned_abs() <= LONGEST_STRIDE as u64)
            .then(|| (self.value(value), stride * i64::from(self.lanes - 1)))
    }

    fn compare_ends(&mut self, op: Compare, x: Value, y: Value, wanted: bool) -> Option<Value> {
        let sides = [self.first_and_span(x)?, self.first_and_span(y)?];
        let out = &mut self.out;
        let [firsts, lasts] =
            [0, 1].map(|end| sides.map(|(first, span)| out.binary_const(Add, first, (end * span) as u64)));
        if matches!(op, Compare::Eq | Compare::Ne) {
            // The difference, counted up from its lowest lane, does not wrap round to zero.
            let span = sides[0].1 - sides[1].1;
            let lowest = if span < 0 { lasts } else { firsts };
            let distance_to_zero = out.binary(Sub, lowest[1], lowest[0]);
            let near = out.compare_const(Compare::ULe, distance_to_zero, span.unsigned_abs());
            return ((op == Compare::Ne) == wanted).then(|| out.not(near));
        }
        // Unless a side wraps, an order that holds at both ends holds between them.
        let in_order = if matches!(op, Compare::SLt | Compare::SLe) { Compare::SLe } else { Compare::ULe };
        let mut tests = Values::new();
        for [x, y] in [firsts, lasts] {
            let outcome = out.compare(op, x, y);
            tests.push(if wanted { outcome } else { out.not(outcome) });
        }
        for (side, (_, span)) in sides.into_iter().enumerate() {
            let [low, high] = if span < 0 { [lasts, firsts] } else { [firsts, lasts] };
            tests.push(out.compare(in_order, low[side], high[side]));
        }
        tests.into_iter().reduce(|all, test| out.binary(And, all, test))
    }
}
