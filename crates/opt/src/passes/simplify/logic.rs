//! Identities of comparisons, selections and masks.

use lanecl_ir::Compare::*;
use lanecl_ir::*;

use super::Simplifier;

impl Simplifier<'_> {
    /// The `x` of `not x`.
    pub(super) fn negated(&self, value: Value) -> Option<Value> {
        self.with_const(value, Binary::Xor).filter(|(_, bits)| *bits == self.ty(value).lane_mask()).map(|(x, _)| x)
    }

    fn not(&mut self, x: Value) -> Value {
        self.binary_const(Binary::Xor, x, u64::MAX)
    }

    pub(super) fn boolean(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        match (op, self.known(y)) {
            (Binary::And, Some(1)) | (Binary::Or | Binary::Xor, Some(0)) => Some(x),
            (Binary::And | Binary::Or, Some(bit)) => Some(self.function.constant(ty, bit)),
            (Binary::Xor, Some(_)) => self.negated(x).or_else(|| self.opposite(x)),
            _ if x == y => Some(if op == Binary::Xor { self.function.constant(ty, 0) } else { x }),
            _ if self.negated(x) == Some(y) || self.negated(y) == Some(x) => {
                Some(self.function.constant(ty, (op != Binary::And).into()))
            }
            _ => None,
        }
    }

    /// The scalar comparison that holds when this one does not. In lanes, `not` is free to `and` and to `select`.
    fn opposite(&mut self, test: Value) -> Option<Value> {
        let inst = &self.function[test];
        let (&Op::Compare(op), &[x, y], false) = (&inst.op, &inst.args[..], inst.ty.is_vector()) else { return None };
        let (op, args) = match op {
            Eq => (Ne, [x, y]),
            Ne => (Eq, [x, y]),
            SLt => (SLe, [y, x]),
            SLe => (SLt, [y, x]),
            ULt => (ULe, [y, x]),
            ULe => (ULt, [y, x]),
            _ => return None,
        };
        Some(self.emit(Op::Compare(op), Type::BOOL, &args))
    }

    pub(super) fn comparison(&mut self, op: Compare, x: Value, y: Value) -> Option<Value> {
        let (ty, result) = (self.ty(x), self.ty(x).with_scalar(Scalar::Bool));
        if op.is_float() {
            return None;
        }
        if x == y {
            return Some(self.function.constant(result, matches!(op, Eq | SLe | ULe).into()));
        }
        if ty.is_bool() {
            let differ = self.binary(Binary::Xor, x, y);
            return Some(if op == Ne { differ } else { self.not(differ) });
        }
        if ty.is_ptr() {
            return None;
        }
        if let Some(test) = self.of_widened_bools(op, x, y) {
            return Some(test);
        }
        let (a, b) = (self.range(x), self.range(y));
        let outcome = match op {
            ULt | ULe if a.is_natural() && b.is_natural() => {
                return Some(self.emit(Op::Compare(if op == ULt { SLt } else { SLe }), result, &[x, y]));
            }
            Eq | Ne if a.high < b.low || b.high < a.low => op == Ne,
            SLt if a.high < b.low || a.low >= b.high => a.high < b.low,
            SLe if a.high <= b.low || a.low > b.high => a.high <= b.low,
            // Machines compare lanes only for these two, and `not` is free to most users.
            Ne | SLe if ty.is_vector() => {
                let (opposite, args) = if op == Ne { (Eq, [x, y]) } else { (SLt, [y, x]) };
                let opposite = self.emit(Op::Compare(opposite), result, &args);
                return Some(self.not(opposite));
            }
            _ if ty.scalar == Scalar::I32 => return self.compare_narrowed(op, x, y),
            _ if ty.scalar == Scalar::I64 => {
                // Sign extension keeps both the signed and the unsigned order.
                let args = self.both_narrowed(x, y)?;
                return Some(self.emit(Op::Compare(op), result, &args));
            }
            _ => return None,
        };
        Some(self.function.constant(result, outcome.into()))
    }

    /// The `bool` behind an integer, and what the integer is when that is true.
    fn widened_bool(&mut self, value: Value) -> Option<(Value, u64)> {
        let (ty, inst) = (self.ty(value), &self.function[value]);
        let (&Op::Cast(cast @ (Cast::ZExt | Cast::SExt)), &[test]) = (&inst.op, &inst.args[..]) else { return None };
        self.ty(test).is_bool().then_some((test, if cast == Cast::ZExt { 1 } else { ty.lane_mask() }))
    }

    /// C turns each `bool` into an integer and back. This undoes that.
    fn of_widened_bools(&mut self, op: Compare, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        let holds = |a: u64, b: u64| crate::eval::lane(&Op::Compare(op), Type::BOOL, ty, &[a, b], None) == Some(1);
        let (test, outcomes) = match (self.widened_bool(x), self.widened_bool(y)) {
            (Some((a, first)), Some((b, second))) if first == second && matches!(op, Eq | Ne) => {
                return self.comparison(op, a, b);
            }
            (Some((test, set)), None) => (test, [0, set].map(|bits| self.known(y).map(|other| holds(bits, other)))),
            (None, Some((test, set))) => (test, [0, set].map(|bits| self.known(x).map(|other| holds(other, bits)))),
            _ => return None,
        };
        Some(match (outcomes[0]?, outcomes[1]?) {
            (false, true) => test,
            (true, false) => self.not(test),
            (always, _) => self.function.constant(self.ty(test), always.into()),
        })
    }

    /// Does `and`, `or` or `xor` of two widened `bool`s before widening.
    pub(super) fn on_widened_bools(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        let ((a, first), (b, second)) = (self.widened_bool(x)?, self.widened_bool(y)?);
        (first == second && matches!(op, Binary::And | Binary::Or | Binary::Xor)).then(|| {
            let test = self.binary(op, a, b);
            self.emit(self.function[x].op.clone(), self.ty(x), &[test])
        })
    }

    pub(super) fn selection(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        if let Some(taken) = self.outcome(condition) {
            return Some(if taken { x } else { y });
        }
        if x == y || self.function[y].op == Op::Undef {
            return Some(x);
        }
        if self.function[x].op == Op::Undef {
            return Some(y);
        }
        if let Some(opposite) = self.negated(condition) {
            return Some(self.emit(Op::Select, ty, &[opposite, y, x]));
        }
        if self.ty(condition).lanes != ty.lanes {
            return None;
        }
        if !ty.is_bool()
            && let Some(shuffle) = self.selection_as_shuffle(condition, x, y)
        {
            return Some(shuffle);
        }
        match (self.known(x), self.known(y)) {
            (_, Some(0)) if ty.is_bool() => Some(self.binary(Binary::And, condition, x)),
            (Some(1), _) if ty.is_bool() => Some(self.binary(Binary::Or, condition, y)),
            (Some(_), _) | (_, Some(_)) if ty.is_bool() => {
                let opposite = self.not(condition);
                Some(self.emit(Op::Select, ty, &[opposite, y, x])).filter(|_| self.negated(opposite).is_none())
            }
            (Some(1), Some(0)) if ty.is_int() => Some(self.cast(Cast::ZExt, condition, ty)),
            (Some(bits), Some(0)) if ty.is_int() && bits == ty.lane_mask() => {
                Some(self.cast(Cast::SExt, condition, ty))
            }
            _ if ty.is_int() => self.integer_selection(condition, x, y),
            _ => None,
        }
    }

    fn integer_selection(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        if self.with_const(x, Binary::Add) == Some((y, 1)) {
            // A true lane is -1, so counting needs no blend.
            let step = self.cast(Cast::SExt, condition, self.ty(x));
            return Some(self.binary(Binary::Sub, y, step));
        }
        if let Some(distance) = self.selected_distance(condition, x, y) {
            return Some(distance);
        }
        let test = &self.function[condition];
        let [least, most] = match test.op {
            Op::Compare(SLt | SLe) => [Binary::SMin, Binary::SMax],
            Op::Compare(ULt | ULe) => [Binary::UMin, Binary::UMax],
            _ => return None,
        };
        let op = [([x, y], least), ([y, x], most)].into_iter().find(|(args, _)| test.args[..] == *args)?.1;
        Some(self.binary(op, x, y))
    }

    pub(super) fn mask_test(&mut self, op: Simd, mask: Value) -> Option<Value> {
        let lanes = usize::from(self.ty(mask).lanes);
        if self.is_constant(mask) {
            let set = (0..lanes).filter(|&lane| self.function.const_lane(mask, lane) == Some(1));
            return Some(match op {
                Simd::Any => self.function.constant(Type::BOOL, (set.count() > 0).into()),
                Simd::All => self.function.constant(Type::BOOL, (set.count() == lanes).into()),
                _ => self.function.constant(Type::I64, set.map(|lane| 1 << lane).sum()),
            });
        }
        if op == Simd::MaskBits {
            return None;
        }
        if let Some(opposite) = self.negated(mask) {
            let dual =
                self.emit(Op::Simd(if op == Simd::Any { Simd::All } else { Simd::Any }), Type::BOOL, &[opposite]);
            return Some(self.not(dual));
        }
        self.operand(mask, &Op::Splat).or_else(|| self.test_of_ramp(op, mask))
    }

    /// A vector of one scalar plus 0, 1, 2 and so on, or plus other rising constants, that is known not to be negative.
    /// Gives the scalar, and the first and last of the constants.
    fn ramp(&self, value: Value) -> Option<(Value, [u64; 2])> {
        let (splat, steps) = self.operands(value, Binary::Add).filter(|_| self.range(value).is_natural())?;
        let Op::ConstVector(steps) = &self.function[steps].op else { return None };
        let rises = steps.is_sorted_by_key(|&bits| self.ty(value).signed(bits));
        Some((self.operand(splat, &Op::Splat).filter(|_| rises)?, [steps[0], steps[steps.len() - 1]]))
    }

    /// Whether any or all of a ramp's lanes are beyond a bound depends on its two ends alone.
    fn test_of_ramp(&mut self, test: Simd, mask: Value) -> Option<Value> {
        let inst = self.function[mask].clone();
        let (Op::Compare(op), &[x, y]) = (inst.op, &inst.args[..]) else { return None };
        let ramp_is_first = self.ramp(x).is_some();
        let (ramp, bound) = if ramp_is_first { (x, y) } else { (y, x) };
        let (start, ends) = self.ramp(ramp)?;
        let constant = self.function.as_const(bound).map(|bits| self.function.constant(self.function.ty(start), bits));
        let bound = constant.or_else(|| self.operand(bound, &Op::Splat))?;
        let (op, args) = match op {
            SLt | SLe | ULt | ULe => {
                let end =
                    self.binary_const(Binary::Add, start, ends[usize::from(ramp_is_first == (test == Simd::All))]);
                (op, if ramp_is_first { [end, bound] } else { [bound, end] })
            }
            Eq if test == Simd::Any && self.counts_up(ramp) => {
                let span = self.function.constant(self.ty(start), ends[1]);
                (ULe, [self.binary(Binary::Sub, bound, start), span])
            }
            _ => return None,
        };
        Some(self.emit(Op::Compare(op), Type::BOOL, &args))
    }

    fn counts_up(&self, ramp: Value) -> bool {
        let steps = self.function[ramp].args[1];
        (0..self.ty(ramp).lanes).all(|lane| self.function.const_lane(steps, lane.into()) == Some(lane.into()))
    }
}
