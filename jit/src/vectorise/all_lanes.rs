//! Testing that a condition holds in every lane, from the first and the last alone where its operands are strided.

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::analysis::divergence::lanes::LONGEST_STRIDE;

use super::Vectoriser;
use super::speculate::SpeculatedStride;

impl Vectoriser<'_> {
    /// A scalar that is true only if `condition` holds in all active lanes.
    pub(super) fn holds_in_all_lanes(&mut self, condition: Value) -> Value {
        let quick = self.quick_test(condition, true);
        if self.divergence.is_uniform(condition) {
            return quick;
        }
        // Inactive lanes, or ones that are not evenly spaced, fail the quick test and may yet pass.
        let (exact, after, yes) = (self.add_block(true), self.add_block(false), self.out.constant(Type::BOOL, 1));
        self.out.branch(quick, Edge::new(after, &[yes]), exact);
        self.out.block = exact;
        let holds = self.in_active_lanes(condition, true);
        self.out.jump(after, &[holds]);
        self.out.block = after;
        self.out.function.add_param(after, Type::BOOL)
    }

    /// A scalar that is true only if `condition` has the wanted outcome in all active lanes. It may be false even so.
    fn quick_test(&mut self, condition: Value, wanted: bool) -> Value {
        let inst = &self.source[condition];
        if self.divergence.is_uniform(condition) {
            let outcome = self.value(condition);
            return if wanted { outcome } else { self.out.not(outcome) };
        }
        let scalar_test = match (&inst.op, &inst.args[..]) {
            (Op::Binary(Xor), &[x, y]) if self.source.as_const(y) == Some(1) => Some(self.quick_test(x, !wanted)),
            (&Op::Binary(op @ (And | Or)), &[x, y]) => {
                let [x, y] = [x, y].map(|side| self.quick_test(side, wanted));
                Some(self.out.binary(if (op == And) == wanted { And } else { Or }, x, y))
            }
            (&Op::Compare(op), &[x, y]) => self.compare_strided(op, x, y, wanted),
            _ => None,
        };
        scalar_test.unwrap_or_else(|| self.in_active_lanes(condition, wanted))
    }

    fn in_active_lanes(&mut self, condition: Value, wanted: bool) -> Value {
        let outcomes = self.vector(condition);
        let mut holds = if wanted { outcomes } else { self.out.not(outcomes) };
        if let Some(mask) = self.mask {
            let inactive = self.out.not(mask);
            holds = self.out.binary(Or, holds, inactive);
        }
        self.simd(Simd::All, Type::BOOL, &[holds])
    }

    /// An integer as it is in most vectors, if its lanes are then evenly spaced and close.
    fn short_stride(&mut self, value: Value) -> Option<SpeculatedStride> {
        let is_word = matches!(self.source.ty(value), Type::I32 | Type::I64);
        self.speculate(value)
            .filter(|strided| is_word && strided.likely && strided.stride.unsigned_abs() <= LONGEST_STRIDE as u64)
    }

    /// Whether all lanes have none of these bits, which their stride never changes.
    fn lacks_low_bits(&mut self, masked: Value, zero: Value) -> Option<SpeculatedStride> {
        let inst = Some(&self.source[masked]).filter(|inst| inst.op == Op::Binary(And))?;
        let bits = self.source.as_const(inst.args[1]).filter(|_| self.source.as_const(zero) == Some(0))?;
        let strided = self.short_stride(inst.args[0])?;
        let low = self.out.binary_const(And, strided.first, bits);
        let test = self.out.compare_const(Compare::Eq, low, 0);
        (bits.wrapping_add(1).is_power_of_two() && strided.stride as u64 & bits == 0)
            .then(|| self.provided(strided, test))
    }

    fn compare_strided(&mut self, op: Compare, x: Value, y: Value, wanted: bool) -> Option<Value> {
        if let Some(strided) = (op == Compare::Eq && wanted).then(|| self.lacks_low_bits(x, y)).flatten() {
            return strided.holds;
        }
        let speculated = [self.short_stride(x)?, self.short_stride(y)?];
        let sides = speculated.map(|strided| (strided.first, strided.stride * i64::from(self.lanes - 1)));
        let test = self.compare_ends(op, sides, wanted)?;
        Some(
            speculated
                .iter()
                .filter_map(|strided| strided.holds)
                .fold(test, |all, holds| self.out.binary(And, all, holds)),
        )
    }

    /// Each side is a first lane, and how much more its last has.
    fn compare_ends(&mut self, op: Compare, sides: [(Value, i64); 2], wanted: bool) -> Option<Value> {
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
        if let (Compare::ULt, [(first, span @ 1..), (bound, 0)], true) = (op, sides, wanted) {
            // A bounds test needs one comparison, since the rest does not change in a loop.
            let at_least = out.binary_const(UMax, bound, span as u64);
            let room = out.binary_const(Sub, at_least, span as u64);
            return Some(out.compare(op, first, room));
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
