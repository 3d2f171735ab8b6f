//! Following, bit by bit, values that were never set and the results of divisions that have none.
//!
//! Moves, masks and shifts are exact. A sum or a product spoils the bits above an unset one, and anything else spoils
//! its whole lane. Floating-point arithmetic keeps its operands' bits, which may lose a fault and never invents one.

use lanecl_abi::CheckCall;
use lanecl_abi::check::catalogue::origin;
use lanecl_abi::check::{Kind, Use};
use lanecl_ir::Binary::*;
use lanecl_ir::*;

use super::Instrumenter;

#[derive(Clone, Copy)]
pub struct Poison {
    /// Ones where the value is unset.
    pub bits: Value,
    /// One [`origin`] for all lanes.
    pub origin: Value,
}

/// The type of a value's unset bits. A pointer is set or unset as a whole.
pub fn type_for(ty: Type) -> Type {
    if ty.is_ptr() { ty.with_scalar(Scalar::Bool) } else { ty.as_int() }
}

fn nonzero(out: &mut Builder, x: Value) -> Value {
    if out.ty(x).is_bool() { x } else { out.compare_const(Compare::Ne, x, 0) }
}

/// Whether any bit of any lane is 1.
pub fn any_lane(out: &mut Builder, x: Value) -> Value {
    let all = (1..out.ty(x).lanes).fold(out.extract(x, 0), |all, lane| {
        let next = out.extract(x, lane);
        out.binary(Or, all, next)
    });
    nonzero(out, all)
}

/// Ones in each lane where `x` has any, or in every lane if the two differ in their lanes.
fn smear(out: &mut Builder, x: Value, ty: Type) -> Value {
    let is_spoilt = if out.ty(x).lanes == ty.lanes { nonzero(out, x) } else { any_lane(out, x) };
    let lanes = out.ty(is_spoilt).lanes;
    let bits = out.cast(Cast::SExt, is_spoilt, ty.with_lanes(lanes));
    out.splat(bits, ty.lanes / lanes)
}

/// Whether an instruction is a division that may have no result.
pub fn may_fail(function: &Function, inst: &Inst) -> bool {
    let is_safe = |lane: usize| {
        function.const_lane(inst.args[1], lane).is_some_and(|divisor| divisor != 0 && divisor != inst.ty.lane_mask())
    };
    matches!(inst.op, Op::Binary(SDiv | UDiv | SRem | URem)) && !(0..inst.ty.lanes.into()).all(is_safe)
}

impl Instrumenter<'_> {
    pub(super) fn poison(&self, value: Value) -> Option<Poison> {
        self.poisons.get(&value).copied()
    }

    pub(super) fn poison_or_none(&mut self, value: Value) -> Poison {
        let ty = type_for(self.out.ty(value));
        self.poison(value)
            .unwrap_or_else(|| Poison { bits: self.out.constant(ty, 0), origin: self.out.constant(Type::I32, 0) })
    }

    /// The poison of bits that may all be zero, which then have no origin.
    pub(super) fn settled(&mut self, bits: Value, origin: Value) -> Poison {
        let (is_unset, none) = (any_lane(&mut self.out, bits), self.out.constant(Type::I32, 0));
        Poison { bits, origin: self.out.select(is_unset, origin, none) }
    }

    pub(super) fn merge(&mut self, poisons: impl IntoIterator<Item = Option<Poison>>) -> Option<Poison> {
        poisons.into_iter().flatten().reduce(|x, y| Poison {
            bits: self.out.binary(Or, x.bits, y.bits),
            origin: self.out.binary(UMax, x.origin, y.origin),
        })
    }

    pub(super) fn smeared(&mut self, poison: Poison, ty: Type) -> Poison {
        Poison { bits: smear(&mut self.out, poison.bits, type_for(ty)), ..poison }
    }

    /// The poison of a result in whose lanes every bit may depend on every bit of the operands'.
    pub(super) fn spoilt_by(&mut self, args: &[Value], ty: Type) -> Option<Poison> {
        let each: Vec<_> = args.iter().map(|&arg| self.poison(arg).map(|poison| self.smeared(poison, ty))).collect();
        self.merge(each)
    }

    pub(super) fn follow_poison(&mut self, value: Value, inst: &Inst) {
        let has_poison = !inst.ty.is_void() && inst.args.iter().any(|arg| self.poisons.contains_key(arg));
        let poisons = [has_poison.then(|| self.result_poison(inst)).flatten(), self.division_poison(inst)];
        let poison = self.merge(poisons);
        self.poisons.extend(poison.map(|poison| (value, poison)));
    }

    /// A division by zero traps on no GPU, so it is a fault only once its result is used.
    fn division_poison(&mut self, inst: &Inst) -> Option<Poison> {
        (self.checks(Kind::Arithmetic) && !self.in_library && may_fail(self.out.function, inst)).then_some(())?;
        let (out, x, y) = (&mut self.out, inst.args[0], inst.args[1]);
        let by_zero = out.compare_const(Compare::Eq, y, 0);
        let mut fails = by_zero;
        if matches!(inst.op, Op::Binary(SDiv | SRem)) {
            let is_least = out.compare_const(Compare::Eq, x, 1 << (inst.ty.lane_bits() - 1));
            let by_minus_one = out.compare_const(Compare::Eq, y, u64::MAX);
            let overflows = out.binary(And, is_least, by_minus_one);
            fails = out.binary(Or, by_zero, overflows);
        }
        let by_zero = any_lane(out, by_zero);
        let which = out.cast(Cast::ZExt, by_zero, Type::I32);
        if self.checks.strict {
            let fails = any_lane(out, fails);
            self.when(fails, true, |this| this.report(CheckCall::BadArithmetic, &[which]));
            return None;
        }
        let (bits, site) = (out.cast(Cast::SExt, fails, inst.ty), self.own_site());
        let origin = self.out.binary_const(Or, which, (origin::DIVISION | site << 1).into());
        Some(self.settled(bits, origin))
    }

    fn result_poison(&mut self, inst: &Inst) -> Option<Poison> {
        let (ty, all) = (type_for(inst.ty), Vec::from_iter(inst.args.iter().map(|&arg| self.poison(arg))));
        match (inst.op.binary().map_or(inst.op.clone(), Op::Binary), &inst.args[..]) {
            (Op::Binary(op @ (And | Or)), &[x, y]) => {
                let sides = [self.masked(op, x, y), self.masked(op, y, x)];
                self.merge_and_settle(sides)
            }
            (Op::Binary(Xor), &[x, y]) => {
                self.bit_selection(x, y).or_else(|| self.bit_selection(y, x)).or_else(|| self.merge(all))
            }
            (Op::Binary(op @ (Shl | LShr | AShr | RotL)), &[_, count]) => {
                let moved = all[0].map(|poison| Poison { bits: self.out.binary(op, poison.bits, count), ..poison });
                let sides = [moved, self.spoilt_by(&[count], inst.ty)];
                self.merge_and_settle(sides)
            }
            (Op::Binary(Add | Sub), _) => self.merge(all).map(|poison| self.carried(poison)),
            (Op::Binary(Mul), &[x, y]) => {
                let sides = [self.masked(Mul, x, y), self.masked(Mul, y, x)];
                self.merge_and_settle(sides).map(|poison| self.carried(poison))
            }
            (Op::Binary(_) | Op::Unary(_) | Op::MulAdd | Op::Fma, _) if inst.ty.is_float() => self.merge(all),
            (Op::Compare(Compare::Eq | Compare::Ne), &[x, y]) if self.out.ty(x).is_int() => {
                self.merge(all).map(|poison| self.equality(x, y, poison))
            }
            (Op::Select, &[condition, x, y]) => self.selection(condition, x, y),
            (Op::Cast(Cast::Bitcast | Cast::Space), _) => {
                all[0].map(|poison| Poison { bits: self.out.cast(Cast::Bitcast, poison.bits, ty), ..poison })
            }
            (op @ (Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt) | Op::Splat | Op::Build), _)
            | (op @ (Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_)), _) => Some(self.rearranged(op, &inst.args, ty)),
            (op @ Op::SubGroup(SubGroup::Shuffle), &[_, id]) => all[0].map(|Poison { bits, origin }| {
                let [bits, origin] =
                    [bits, origin].map(|part| self.out.push(op.clone(), self.out.ty(part), &[part, id]));
                Poison { bits, origin }
            }),
            (Op::Scan(scan, _), _) => all[0].map(|Poison { origin, .. }| {
                let origin = self.out.push(Op::Scan(scan, UMax), Type::I32, &[origin]);
                Poison { bits: smear(&mut self.out, origin, ty), origin }
            }),
            (op, args) if op.is_lanewise() || matches!(op, Op::Libm(_)) => self.spoilt_by(args, inst.ty),
            _ => None,
        }
    }

    fn merge_and_settle(&mut self, poisons: impl IntoIterator<Item = Option<Poison>>) -> Option<Poison> {
        self.merge(poisons).map(|Poison { bits, origin }| self.settled(bits, origin))
    }

    /// The unset bits of `x` that have a bearing on the result. Where the other operand decides it, they have none.
    fn masked(&mut self, op: Binary, x: Value, other: Value) -> Option<Poison> {
        let (poison, unset) = (self.poison(x)?, self.poison_or_none(other).bits);
        let (ty, out) = (self.out.ty(unset), &mut self.out);
        let open = if op == Or { out.not(other) } else { other };
        let open = out.binary(Or, open, unset);
        let open = if op == Mul { smear(out, open, ty) } else { open };
        Some(Poison { bits: out.binary(And, poison.bits, open), ..poison })
    }

    /// For `x ^ ((x ^ y) & choice)`, which is `bitselect`.
    fn bit_selection(&mut self, x: Value, changes: Value) -> Option<Poison> {
        let both_ways = |value: Value, op: Binary| match self.out.function[value] {
            Inst { op: Op::Binary(own), ref args, .. } if own == op => vec![(args[0], args[1]), (args[1], args[0])],
            _ => Vec::new(),
        };
        let (y, choice) = both_ways(changes, And).into_iter().find_map(|(difference, choice)| {
            both_ways(difference, Xor).into_iter().find(|&(first, _)| first == x).map(|(_, y)| (y, choice))
        })?;
        let sides = [self.masked(Or, x, choice), self.masked(And, y, choice), self.poison(choice)];
        self.merge_and_settle(sides)
    }

    fn carried(&mut self, poison: Poison) -> Poison {
        let zero = self.out.constant(self.out.ty(poison.bits), 0);
        let above = self.out.binary(Sub, zero, poison.bits);
        Poison { bits: self.out.binary(Or, poison.bits, above), ..poison }
    }

    /// Two values that differ in a set bit are unequal, whatever the rest are.
    fn equality(&mut self, x: Value, y: Value, poison: Poison) -> Poison {
        let out = &mut self.out;
        // The gap in the shadow of a buffer's byte is no set bit.
        let below = out.binary_const(LShr, poison.bits, 1);
        let gaps = out.binary_const(And, below, u64::from_ne_bytes([!origin::BUFFER_SHADOW; 8]));
        let unset = out.binary(Or, poison.bits, gaps);
        let (difference, set) = (out.binary(Xor, x, y), out.not(unset));
        let known = out.binary(And, difference, set);
        let (is_open, is_unset) = (out.compare_const(Compare::Eq, known, 0), nonzero(out, poison.bits));
        let bits = out.binary(And, is_open, is_unset);
        self.settled(bits, poison.origin)
    }

    fn selection(&mut self, condition: Value, x: Value, y: Value) -> Option<Poison> {
        let (ty, [x, y]) = (self.out.ty(x), [x, y].map(|side| self.poison_or_none(side)));
        let bits = self.out.select(condition, x.bits, y.bits);
        let chosen = if self.out.ty(condition).is_vector() {
            let origin = self.out.binary(UMax, x.origin, y.origin);
            self.settled(bits, origin)
        } else {
            Poison { bits, origin: self.out.select(condition, x.origin, y.origin) }
        };
        let undecided = self.spoilt_by(&[condition], ty);
        self.merge([Some(chosen), undecided])
    }

    /// Does to the unset bits what an instruction does to the value's.
    fn rearranged(&mut self, op: Op, args: &[Value], ty: Type) -> Poison {
        let keeps_all = matches!(op, Op::Cast(Cast::ZExt | Cast::SExt) | Op::Splat | Op::Build);
        let poisons: Vec<Poison> = args.iter().map(|&arg| self.poison_or_none(arg)).collect();
        let bits = self.out.push(op, ty, &Values::from_iter(poisons.iter().map(|poison| poison.bits)));
        let origin = poisons[1..].iter().fold(poisons[0].origin, |all, next| self.out.binary(UMax, all, next.origin));
        if keeps_all { Poison { bits, origin } } else { self.settled(bits, origin) }
    }

    pub(super) fn report_unset(&mut self, origin: Value, how: Use) {
        let how = self.out.constant(Type::I32, how as u64);
        self.report(CheckCall::UnsetValue, &[how, origin]);
    }

    /// The library's branches are no fault: to a program, `sin(x)` is arithmetic like any other.
    pub(super) fn test_condition(&mut self, condition: Value) {
        if let Some(Poison { bits, origin }) = self.poison(condition).filter(|_| !self.in_library) {
            let place = self.out.function[condition].place;
            self.out.place = if place == Place::NONE { self.out.place } else { place };
            self.when(bits, true, |this| this.report_unset(origin, Use::Branch));
        }
    }
}
