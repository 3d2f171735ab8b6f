//! Identities of integer and float arithmetic. Those for floats are exact.

use lanecl_ir::Binary::*;
use lanecl_ir::*;

use super::Simplifier;
use crate::analysis::ranges::Range;
use crate::eval;

impl Simplifier<'_> {
    pub(super) fn integer(&mut self, full_op: &Op, op: Binary, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        let range = self.ranges.of_inst(self.function, full_op, ty, &[x, y]);
        if let Some(point) = range.filter(|range| range.low == range.high) {
            return Some(self.function.constant(ty, point.low as u64));
        }
        self.known(y)
            .and_then(|bits| self.with_constant(full_op, op, x, bits))
            .or_else(|| self.of_related(op, x, y))
            .or_else(|| self.on_widened_bools(op, x, y))
            .or_else(|| self.by_ranges(op, x, y))
            .or_else(|| self.in_32_bits(op, x, y, range?))
    }

    fn with_constant(&mut self, full_op: &Op, op: Binary, x: Value, bits: u64) -> Option<Value> {
        let ty = self.ty(x);
        let (ones, width) = (ty.lane_mask(), u64::from(ty.lane_bits()));
        let range = self.range(x);
        let below = |limit: u64| range.is_natural() && (range.high as u64) < limit;
        Some(match (op, bits) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | RotL | UMax, 0) | (Mul, 1) | (SDiv | UDiv, 0 | 1) => x,
            (Mul | And | UMin | SMulHi | UMulHi, 0) | (SRem | URem, 0 | 1) => self.function.constant(ty, 0),
            (And, _) if bits == ones || ((bits + 1).is_power_of_two() && below(bits + 1)) => x,
            (Or, _) if bits == ones => self.function.constant(ty, ones),
            (URem, _) if below(bits) => x,
            (Shl | LShr | AShr | RotL, _) if bits >= width => self.binary_const(op, x, bits % width),
            (Sub, _) => {
                let promised = matches!(full_op, Op::NoWrap(_)) && bits != 1 << (width - 1);
                let negated = self.function.constant(ty, bits.wrapping_neg());
                self.emit(if promised { Op::NoWrap(Add) } else { Op::Binary(Add) }, ty, &[x, negated])
            }
            (UDiv, _) if bits.is_power_of_two() => self.binary_const(LShr, x, bits.ilog2().into()),
            (URem, _) if bits.is_power_of_two() => self.binary_const(And, x, bits - 1),
            _ => return self.merge_constants(full_op, op, x, bits),
        })
    }

    /// Joins the constant to one inside `x`, or moves an added one outwards, where an address can take it.
    fn merge_constants(&mut self, full_op: &Op, op: Binary, x: Value, bits: u64) -> Option<Value> {
        let ty = self.ty(x);
        if let Some((inner, first)) = self.with_const(x, op) {
            if matches!(op, Add | Mul | And | Or | Xor) {
                let merged = eval::lane(&Op::Binary(op), ty, ty, &[first, bits], None)?;
                let exact = op == Add && ty.signed(first).checked_add(ty.signed(bits)) == Some(ty.signed(merged));
                let promised = exact && matches!(full_op, Op::NoWrap(_)) && self.function[x].op == *full_op;
                let merged = self.function.constant(ty, merged);
                return Some(self.emit(if promised { full_op.clone() } else { Op::Binary(op) }, ty, &[inner, merged]));
            }
            if matches!(op, Shl | LShr) && first + bits < ty.lane_bits().into() {
                return Some(self.binary_const(op, inner, first + bits));
            }
        }
        if let Some((inner, factor)) = self.with_const(x, Mul) {
            let zeros = u64::from(factor.trailing_zeros());
            let is_exact = self.range(inner).is_natural() && self.range(x).is_natural() && ty.signed(factor) > 0;
            match op {
                And if bits.checked_shr(zeros as u32) == Some(0) => return Some(self.function.constant(ty, 0)),
                LShr if is_exact && bits <= zeros => return Some(self.binary_const(Mul, inner, factor >> bits)),
                _ => {}
            }
        }
        if let Some(rest) =
            self.operands(x, Add).filter(|_| op == And).and_then(|terms| self.without_multiple(terms, bits))
        {
            return Some(self.binary_const(And, rest, bits));
        }
        let (inner, addend) = self.with_const(x, Add).filter(|_| matches!(op, Mul | Shl))?;
        let scaled = self.binary_const(op, inner, bits);
        Some(self.binary_const(Add, scaled, eval::lane(&Op::Binary(op), ty, ty, &[addend, bits], None)?))
    }

    /// The other term of a sum, if one is a multiple that leaves all of a mask's bits alone.
    fn without_multiple(&self, (x, y): (Value, Value), mask: u64) -> Option<Value> {
        let is_multiple = |term: Value| {
            let by_shift = || self.with_const(term, Shl).map(|(_, count)| count as u32);
            let zeros = self.with_const(term, Mul).map(|(_, factor)| factor.trailing_zeros()).or_else(by_shift);
            zeros.is_some_and(|zeros| mask.checked_shr(zeros) == Some(0))
        };
        [(x, y), (y, x)].into_iter().find(|&(term, _)| is_multiple(term)).map(|(_, rest)| rest)
    }

    fn of_related(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        match op {
            Sub | Xor if x == y => Some(self.function.constant(self.ty(x), 0)),
            And | Or | SMin | SMax | UMin | UMax if x == y => Some(x),
            Sub => match self.operands(x, Add)? {
                (first, rest) | (rest, first) if first == y => Some(rest),
                _ => None,
            },
            // The operation masks its count itself.
            Shl | LShr | AShr | RotL => {
                let needed = u64::from(self.ty(x).lane_bits() - 1);
                let (count, _) = self.with_const(y, And).filter(|(_, mask)| mask & needed == needed)?;
                Some(self.binary(op, x, count))
            }
            _ => None,
        }
    }

    fn by_ranges(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        let (a, b) = (self.range(x), self.range(y));
        let natural = a.is_natural() && b.is_natural();
        match op {
            SDiv if natural => Some(self.binary(UDiv, x, y)),
            SRem if natural => Some(self.binary(URem, x, y)),
            AShr if a.is_natural() => Some(self.binary(LShr, x, y)),
            UMin if natural => Some(self.binary(SMin, x, y)),
            UMax if natural => Some(self.binary(SMax, x, y)),
            SMin | SMax if a.high <= b.low => Some(if op == SMin { x } else { y }),
            SMin | SMax if b.high <= a.low => Some(if op == SMin { y } else { x }),
            _ => None,
        }
    }

    /// Most 64-bit arithmetic is on `size_t` ids that fit in half that, and twice as many of those fit a register.
    fn in_32_bits(&mut self, op: Binary, x: Value, y: Value, result: Range) -> Option<Value> {
        let ty = self.ty(x);
        let sound = match op {
            Add | Sub | Mul | And | Or | Xor | SMin | SMax => true,
            UDiv | URem => self.range(x).is_natural() && self.range(y).is_natural(),
            Shl | LShr => self.range(x).is_natural() && self.known(y).is_some_and(|count| count < 32),
            _ => false,
        };
        if ty.scalar != Scalar::I64 || !sound || !result.within(Range::full(Type::I32)) {
            return None;
        }
        let [x, y] = self.both_narrowed(x, y)?;
        let narrow = self.binary(op, x, y);
        Some(self.cast(Cast::SExt, narrow, ty))
    }

    pub(super) fn float(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        let constant = eval::to_f64(ty, self.function.as_const(y)?);
        match op {
            FMul | FDiv if constant == 1.0 => Some(x),
            FAdd if constant == 0.0 && constant.is_sign_negative() => Some(x),
            FSub if constant == 0.0 && constant.is_sign_positive() => Some(x),
            FDiv if constant.is_normal() && constant.to_bits() << 12 == 0 => {
                let inverse = eval::from_f64(ty, constant.recip());
                (eval::to_f64(ty, inverse) * constant == 1.0).then(|| self.binary_const(FMul, x, inverse))
            }
            _ => None,
        }
    }

    pub(super) fn unary(&mut self, op: Unary, x: Value) -> Option<Value> {
        if op == Unary::Abs
            && let Some(distance) = self.narrow_distance(x)
        {
            return Some(distance);
        }
        match (op, &self.function[x].op) {
            (Unary::Abs, _) if self.range(x).is_natural() => Some(x),
            (Unary::FNeg, Op::Unary(Unary::FNeg)) => Some(self.function[x].args[0]),
            (Unary::FAbs, Op::Unary(Unary::FNeg | Unary::FAbs)) => {
                Some(self.emit(Op::Unary(op), self.ty(x), &[self.function[x].args[0]]))
            }
            _ => None,
        }
    }
}
