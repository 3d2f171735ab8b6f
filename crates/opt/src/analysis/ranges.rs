//! Bounds on integers, read as signed. They hold for every lane, and count on no promise of the source.

use lanecl_ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub fn full(ty: Type) -> Self {
        let high = (ty.lane_mask() >> 1) as i64;
        Self { low: !high, high }
    }

    pub fn within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn is_natural(self) -> bool {
        self.low >= 0
    }

    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// The bounds of the values seen so far. Others are unbounded.
#[derive(Default)]
pub struct Ranges(Vec<Option<Range>>);

impl Ranges {
    pub fn of_function(function: &Function, order: &[Block]) -> Self {
        let mut ranges = Self::default();
        for &value in order.iter().flat_map(|&block| &function[block].body) {
            let inst = &function[value];
            ranges.set(value, ranges.of_inst(function, &inst.op, inst.ty, &inst.args));
        }
        ranges
    }

    pub fn get(&self, function: &Function, value: Value) -> Range {
        let inst = &function[value];
        let point = |&bits: &u64| Range { low: inst.ty.signed(bits), high: inst.ty.signed(bits) };
        let known = match &inst.op {
            Op::Const(bits) => Some(point(bits)),
            Op::ConstVector(lanes) => lanes.iter().map(point).reduce(Range::join),
            _ => self.0.get(value.index()).copied().flatten(),
        };
        known.unwrap_or_else(|| Range::full(inst.ty))
    }

    pub fn set(&mut self, value: Value, range: Option<Range>) {
        if range.is_some() {
            if self.0.len() <= value.index() {
                self.0.resize(value.index() * 2 + 1, None);
            }
            self.0[value.index()] = range;
        }
    }

    /// The bounds of a result, if it is an integer that is known not to wrap.
    pub fn of_inst(&self, function: &Function, op: &Op, ty: Type, args: &[Value]) -> Option<Range> {
        Range::of(function, op, ty, args, &|index| self.get(function, args[index]))
    }
}

impl Range {
    /// As [`Ranges::of_inst`], where `arg` gives the bounds of the operand at an index.
    #[inline]
    pub fn of(function: &Function, op: &Op, ty: Type, args: &[Value], arg: &impl Fn(usize) -> Self) -> Option<Self> {
        if !ty.is_int() {
            return None;
        }
        let range = match op {
            Op::Binary(op) | Op::NoWrap(op) => binary(*op, ty, arg(0), arg(1))?,
            Op::Unary(Unary::Clz | Unary::Ctz | Unary::Popcount) => Self { low: 0, high: ty.lane_bits().into() },
            Op::Select => arg(1).join(arg(2)),
            Op::Cast(Cast::SExt | Cast::Trunc) | Op::Splat | Op::Extract(_) => arg(0),
            Op::Cast(Cast::ZExt) if arg(0).is_natural() => arg(0),
            Op::Cast(Cast::ZExt) => Self { low: 0, high: function.ty(args[0]).lane_mask() as i64 },
            Op::Env(_) | Op::Simd(Simd::LaneId) if !args.is_empty() => Self { low: 0, high: arg(0).high },
            _ => return None,
        };
        range.within(Self::full(ty)).then_some(range)
    }
}

fn binary(op: Binary, ty: Type, x: Range, y: Range) -> Option<Range> {
    let range = |low: i64, high: i64| Some(Range { low, high });
    let count = (y.low == y.high).then_some(y.low as u32 % ty.lane_bits());
    let natural = x.is_natural() && y.is_natural();
    let least_natural_high = [x, y].iter().filter(|side| side.is_natural()).map(|side| side.high).min();
    match op {
        Binary::Add => range(x.low.checked_add(y.low)?, x.high.checked_add(y.high)?),
        Binary::Sub => range(x.low.checked_sub(y.high)?, x.high.checked_sub(y.low)?),
        Binary::Mul => {
            let by = |factor: i64| Some([x.low.checked_mul(factor)?, x.high.checked_mul(factor)?]);
            let ([a, b], [c, d]) = (by(y.low)?, by(y.high)?);
            range(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
        }
        Binary::Shl => {
            let factor = 1i64.checked_shl(count?).filter(|&factor| factor > 0)?;
            range(x.low.checked_mul(factor)?, x.high.checked_mul(factor)?)
        }
        Binary::AShr => range(x.low >> count?, x.high >> count?),
        Binary::LShr if x.is_natural() => range(count.map_or(0, |count| x.low >> count), x.high >> count.unwrap_or(0)),
        Binary::LShr if count? > 0 => range(0, (ty.lane_mask() >> count?) as i64),
        Binary::UMin if natural => range(x.low.min(y.low), x.high.min(y.high)),
        Binary::UMax if natural => range(x.low.max(y.low), x.high.max(y.high)),
        Binary::And | Binary::UMin => range(0, least_natural_high?),
        Binary::Or | Binary::Xor if natural => {
            range(0, ((x.high.max(y.high) as u64 + 1).next_power_of_two() - 1) as i64)
        }
        Binary::SDiv | Binary::UDiv if natural => range(0, x.high / y.low.max(1)),
        Binary::URem if y.is_natural() => range(0, (y.high - 1).max(0)),
        Binary::SRem if y.low > 0 => range(if x.is_natural() { 0 } else { 1 - y.high }, y.high - 1),
        Binary::SRem | Binary::URem if x.is_natural() => range(0, x.high),
        Binary::SMin => range(x.low.min(y.low), x.high.min(y.high)),
        Binary::SMax => range(x.low.max(y.low), x.high.max(y.high)),
        _ => None,
    }
}
