//! Identities of conversions. An integer that cannot be negative is widened by `sext`, so that there is one form.

use lanecl_ir::Cast::*;
use lanecl_ir::*;

use super::Simplifier;
use crate::analysis::ranges::Range;

impl Simplifier<'_> {
    pub(super) fn conversion(&mut self, op: Cast, x: Value, to: Type) -> Option<Value> {
        let from = self.ty(x);
        if from == to {
            return Some(x);
        }
        if let Op::Cast(inner) = self.function[x].op
            && let Some(direct) = self.double_cast(op, inner, x, to)
        {
            return Some(direct);
        }
        let natural = from.is_int() && self.range(x).is_natural();
        match op {
            ZExt if natural => Some(self.cast(SExt, x, to)),
            UToF if natural => Some(self.cast(SToF, x, to)),
            SToF if from.scalar == Scalar::I64 && self.range(x).within(Range::full(Type::I32)) => {
                let narrow = self.cast(Trunc, x, from.with_scalar(Scalar::I32));
                Some(self.cast(SToF, narrow, to))
            }
            Trunc if from.scalar == Scalar::I64 => self.truncate_operands(x, to),
            Trunc if from.scalar == Scalar::I32 => self.truncate_expression(x, to),
            _ => None,
        }
    }

    fn double_cast(&mut self, outer: Cast, inner: Cast, x: Value, to: Type) -> Option<Value> {
        let source = self.function[x].args[0];
        let (from, between) = (self.ty(source), self.ty(x));
        if (inner, outer) == (Trunc, ZExt) && from == to && to.scalar == Scalar::I32 {
            return Some(self.binary_const(Binary::And, source, between.lane_mask()));
        }
        let direct = match (inner, outer) {
            (Bitcast, Bitcast) | (Space, Space) | (Trunc, Trunc) | (ZExt, ZExt) | (SExt, SExt) | (IntToPtr, Space) => {
                inner
            }
            (ZExt, SExt) => ZExt,
            (ZExt | SExt, Trunc) if to.lane_bits() < from.lane_bits() => Trunc,
            (ZExt | SExt, Trunc) => inner,
            (IntToPtr, PtrToInt) => Bitcast,
            (Space, PtrToInt) => PtrToInt,
            _ => return None,
        };
        Some(self.cast(direct, source, to))
    }

    /// The low bits of a sum or product come from its operands' low bits alone.
    fn truncate_operands(&mut self, x: Value, to: Type) -> Option<Value> {
        use Binary::*;
        let op = self.function[x].op.binary()?;
        let (a, b) = self.operands(x, op)?;
        let short_shift = op == Shl && self.known(b).is_some_and(|count| count < to.lane_bits().into());
        let is_free =
            |value: Value| self.is_constant(value) || matches!(self.function[value].op, Op::Cast(ZExt | SExt));
        let pays =
            (is_free(a) && is_free(b)) || (op == Add && [a, b].iter().any(|&v| is_free(v) && !self.is_constant(v)));
        if !(matches!(op, Add | Sub | Mul | And | Or | Xor) || short_shift) || !pays {
            return None;
        }
        let (a, b) = (self.cast(Trunc, a, to), self.cast(Trunc, b, to));
        Some(self.binary(op, a, b))
    }

    /// Two 64-bit integers as 32-bit ones with the same signed values, if that takes no instruction of their width.
    pub(super) fn both_narrowed(&mut self, x: Value, y: Value) -> Option<[Value; 2]> {
        let narrow = self.ty(x).with_scalar(Scalar::I32);
        let is_free = |value: Value| {
            let widened = self.is_constant(value) || matches!(self.function[value].op, Op::Cast(ZExt | SExt));
            widened && self.range(value).within(Range::full(narrow))
        };
        (is_free(x) && is_free(y)).then(|| [x, y].map(|value| self.cast(Trunc, value, narrow)))
    }
}
