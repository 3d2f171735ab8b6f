//! Undoing C's promotion of bytes and shorts to `int`. Narrow lanes fill a register two or four times as well.

use lanecl_ir::Binary::*;
use lanecl_ir::*;

use super::Simplifier;
use crate::analysis::ranges::Range;

/// How deep an expression is searched.
const DEEPEST: u32 = 6;

/// Whether every value of a range is the same in a narrow type: read as signed, and as unsigned.
fn fits(range: Range, narrow: Type) -> [bool; 2] {
    [Range::full(narrow), Range { low: 0, high: narrow.lane_mask() as i64 }].map(|all| range.within(all))
}

impl Simplifier<'_> {
    /// Truncates an `int` by computing it in fewer bits, if its leaves were widened from as few.
    pub(super) fn truncate_expression(&mut self, x: Value, to: Type) -> Option<Value> {
        let mut widths = [to, to.with_scalar(Scalar::I16)].into_iter();
        let narrow = widths.find(|&ty| self.can_narrow(x, ty, 0) && !matches!(self.function[x].op, Op::Cast(_)))?;
        let value = self.narrowed(x, narrow);
        Some(self.cast(Cast::Trunc, value, to))
    }

    /// Compares two widened integers as they were.
    pub(super) fn compare_narrowed(&mut self, op: Compare, x: Value, y: Value) -> Option<Value> {
        let is_leaf = |value: Value| self.is_constant(value) || matches!(self.function[value].op, Op::Cast(_));
        let narrow = [Scalar::I8, Scalar::I16]
            .map(|scalar| self.ty(x).with_scalar(scalar))
            .into_iter()
            .find(|&ty| [x, y].into_iter().all(|value| is_leaf(value) && self.can_narrow(value, ty, 0)))?;
        let op = match (self.both_fit(x, y, narrow), op) {
            ([true, _], _) | ([_, true], Compare::Eq | Compare::Ne) => op,
            ([_, true], Compare::SLt | Compare::ULt) => Compare::ULt,
            ([_, true], _) => Compare::ULe,
            _ => return None,
        };
        let args = [x, y].map(|value| self.narrowed(value, narrow));
        Some(self.emit(Op::Compare(op), narrow.with_scalar(Scalar::Bool), &args))
    }

    /// The absolute value of a difference of two widened bytes or shorts, computed in their width.
    pub(super) fn narrow_distance(&mut self, difference: Value) -> Option<Value> {
        let (x, y) = self.operands(difference, Sub)?;
        let widening = self.function[x].op.clone();
        let [least, most] = match widening {
            Op::Cast(Cast::ZExt) => [UMin, UMax],
            Op::Cast(Cast::SExt) => [SMin, SMax],
            _ => return None,
        };
        let (a, b) = (self.operand(x, &widening)?, self.operand(y, &widening)?);
        (self.ty(a) == self.ty(b) && (8..=16).contains(&self.ty(a).lane_bits()) && !self.ty(a).is_bool())
            .then_some(())?;
        let (high, low) = (self.binary(most, a, b), self.binary(least, a, b));
        let distance = self.binary(Sub, high, low);
        Some(self.cast(Cast::ZExt, distance, self.ty(difference)))
    }

    /// The same for `b < a ? a - b : b - a`, whose comparison has been narrowed already.
    pub(super) fn selected_distance(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        let (a, b) = self.operands(x, Sub).filter(|&(a, b)| self.operands(y, Sub) == Some((b, a)))?;
        let widening = Op::Cast(match self.function[condition].op {
            Op::Compare(Compare::ULt | Compare::ULe) => Cast::ZExt,
            Op::Compare(Compare::SLt | Compare::SLe) => Cast::SExt,
            _ => return None,
        });
        let compared = [self.operand(b, &widening)?, self.operand(a, &widening)?];
        (self.function[condition].args[..] == compared).then(|| self.narrow_distance(x))?
    }

    fn both_fit(&self, x: Value, y: Value, narrow: Type) -> [bool; 2] {
        let [first, second] = [x, y].map(|value| fits(self.range(value), narrow));
        [first[0] && second[0], first[1] && second[1]]
    }

    /// The operation that gives the low bits of this one from the low bits of its operands.
    fn narrow_form(&self, inst: &Inst, narrow: Type) -> Option<Binary> {
        let (op, x, y) = (inst.op.binary()?, inst.args[0], inst.args[1]);
        let is_short = self.known(y).is_some_and(|count| count < narrow.lane_bits().into());
        match (op, self.both_fit(x, y, narrow)) {
            (Add | Sub | And | Or | Xor, _) => Some(op),
            // CPUs do not multiply bytes.
            (Mul, _) if narrow.lane_bits() > 8 => Some(op),
            (Shl, _) if is_short => Some(op),
            (LShr | AShr, [_, true]) if is_short => Some(LShr),
            (AShr, [true, _]) if is_short => Some(op),
            (SMin | SMax, [true, _]) => Some(op),
            (SMin | UMin, [_, true]) => Some(UMin),
            (SMax | UMax, [_, true]) => Some(UMax),
            _ => None,
        }
    }

    fn can_narrow(&self, value: Value, narrow: Type, depth: u32) -> bool {
        let inst = &self.function[value];
        let all = |args: &[Value]| depth < DEEPEST && args.iter().all(|&arg| self.can_narrow(arg, narrow, depth + 1));
        match inst.op {
            Op::Cast(Cast::ZExt | Cast::SExt) => self.ty(inst.args[0]).lane_bits() <= narrow.lane_bits(),
            Op::Select => all(&inst.args[1..]),
            _ => self.is_constant(value) || (self.narrow_form(inst, narrow).is_some() && all(&inst.args)),
        }
    }

    fn narrowed(&mut self, value: Value, narrow: Type) -> Value {
        let inst = self.function[value].clone();
        if inst.op == Op::Select {
            let [x, y] = [1, 2].map(|side| self.narrowed(inst.args[side], narrow));
            return self.emit(Op::Select, narrow, &[inst.args[0], x, y]);
        }
        let Some(op) = self.narrow_form(&inst, narrow) else { return self.cast(Cast::Trunc, value, narrow) };
        let [x, y] = [0, 1].map(|side| self.narrowed(inst.args[side], narrow));
        self.binary(op, x, y)
    }
}
