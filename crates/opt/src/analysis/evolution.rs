//! Scalar evolution: how each value of a loop changes from one iteration to the next.
//!
//! An integer or an address is *affine* if it is `base + stride * n` in iteration `n`, wrapping, where neither the base
//! nor the stride changes in the loop. The base is its value in the first iteration. One loop takes two passes over its
//! instructions, so all the loops of a function take time in proportion to its size and the depth of its nests.

use lanecl_ir::*;
use rustc_hash::FxHashMap;

use super::linear;
use super::loops::Forest;

/// How much a value grows in each iteration. For a pointer, it is in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Constant(i64),
    /// A loop-invariant value, read as signed, times a constant.
    Scaled(Value, i64),
    /// Loop-invariant, but of neither form.
    Other,
}

impl Stride {
    const ZERO: Self = Self::Constant(0);

    fn times(self, factor: i64) -> Self {
        match self {
            _ if factor == 0 => Self::ZERO,
            Self::Constant(stride) => Self::Constant(stride.wrapping_mul(factor)),
            Self::Scaled(value, scale) => Self::Scaled(value, scale.wrapping_mul(factor)),
            Self::Other => Self::Other,
        }
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::ZERO, only) | (only, Self::ZERO) => only,
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a.wrapping_add(b)),
            (Self::Scaled(value, a), Self::Scaled(same, b)) if value == same => Self::Scaled(value, a.wrapping_add(b)),
            _ => Self::Other,
        }
    }

    /// A loop-invariant value as a stride.
    fn of(function: &Function, value: Value) -> Self {
        function.as_const(value).map_or(Self::Scaled(value, 1), |bits| Self::Constant(function.ty(value).signed(bits)))
    }

    fn wrapped_to(self, ty: Type) -> Self {
        if let Self::Constant(stride) = self { Self::Constant(ty.signed(stride as u64)) } else { self }
    }
}

/// A value that is `base + stride * n` in iteration `n`. [`Evolution::base`] tells how to compute the base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Affine {
    pub stride: Stride,
    /// The source promises that it never overflows as a signed number.
    pub no_signed_wrap: bool,
    /// If not, it is widened from an integer that may wrap, and is affine only until that does. Such a stride may guide
    /// a choice, but a transform that relies on it needs a test or an assumption.
    pub is_exact: bool,
}

const INVARIANT: Affine = Affine { stride: Stride::ZERO, no_signed_wrap: true, is_exact: true };

/// A parameter of the loop's header.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub param: Value,
    /// What the preheader passes, and what the latch does.
    pub first: Value,
    pub next: Value,
}

/// The exit of a loop that runs while `counter < bound`, tested at its top, where the counter rises by `step`.
/// Unless the counter wraps, the trip count is the distance from its first value to the bound over `step`, rounded up.
#[derive(Clone, Copy, Debug)]
pub struct CountedExit {
    /// The signed or unsigned comparison.
    pub test: Value,
    pub counter: Value,
    pub bound: Value,
    pub step: u64,
}

/// What is known of a value that the loop defines.
#[derive(Clone, Copy, Default)]
struct Entry {
    is_invariant: bool,
    affine: Option<Affine>,
    /// The header's parameters that it is computed from by arithmetic alone, as a [`bit`] for each.
    sources: u64,
}

/// The parameters from the 64th on share one bit.
fn bit(position: usize) -> u64 {
    1 << position.min(63)
}

/// The evolution of all values with respect to one loop. It borrows nothing, and holds until the loop is edited.
pub struct Evolution {
    index: usize,
    carried: Vec<Carried>,
    /// A value without an entry is defined outside the loop.
    entries: FxHashMap<Value, Entry>,
}

impl Evolution {
    /// The function must be in canonical loop form.
    pub fn new(function: &Function, forest: &Forest, index: usize) -> Self {
        let blocks = forest.blocks(index);
        let [first, next] =
            [forest.preheader(index), forest.latch(index)].map(|from| &function[from].end.edges()[0].args);
        let carried = function[blocks[0]].params.iter().zip(first).zip(next);
        let carried = carried.map(|((&param, &first), &next)| Carried { param, first, next }).collect();
        let mut evolution = Self { index, carried, entries: FxHashMap::default() };
        evolution.find_invariants(function, blocks);
        evolution.find_affine_values(function, blocks);
        evolution
    }

    fn find_invariants(&mut self, function: &Function, blocks: &[Block]) {
        for &block in blocks {
            for (position, &param) in function[block].params.iter().enumerate() {
                let sources = if block == blocks[0] { bit(position) } else { 0 };
                self.entries.insert(param, Entry { sources, ..Entry::default() });
            }
            for &value in &function[block].body {
                let Inst { op, args, .. } = &function[value];
                let is_invariant = op.is_pure() && args.iter().all(|&arg| self.is_invariant(arg));
                let operands = args.iter().filter(|_| op.is_lanewise()).filter_map(|arg| self.entries.get(arg));
                let sources = operands.fold(0, |all, entry| all | entry.sources);
                self.entries.insert(value, Entry { is_invariant, affine: is_invariant.then_some(INVARIANT), sources });
            }
        }
    }

    fn find_affine_values(&mut self, function: &Function, blocks: &[Block]) {
        for position in 0..self.carried.len() {
            let carried = self.carried[position];
            self.set_affine(carried.param, self.induction(function, carried));
        }
        for &value in blocks.iter().flat_map(|&block| &function[block].body) {
            if function[value].op.is_lanewise() && !self.is_invariant(value) {
                self.set_affine(value, self.derive(function, &function[value]));
            }
        }
    }

    fn set_affine(&mut self, value: Value, affine: Option<Affine>) {
        self.entries.entry(value).and_modify(|entry| entry.affine = affine);
    }

    /// A parameter is an induction variable if its next value is itself plus a few invariant terms.
    fn induction(&self, function: &Function, Carried { param, next, .. }: Carried) -> Option<Affine> {
        const MOST_TERMS: usize = 8;
        let (mut rest, mut stride) = (next, Stride::ZERO);
        for terms in 1..=MOST_TERMS {
            let inst = &function[rest];
            let (&[x, y], Some([1, factor])) = (&inst.args[..], linear::coefficients(function, inst)) else { break };
            let is_swapped = inst.op.binary() == Some(Binary::Add) && self.is_invariant(x);
            let (earlier, term) = if is_swapped { (y, x) } else { (x, y) };
            if !self.is_invariant(term) {
                break;
            }
            (rest, stride) = (earlier, stride.plus(Stride::of(function, term).times(factor)));
            if rest == param {
                let no_signed_wrap = terms == 1 && inst.op == Op::NoWrap(Binary::Add);
                return Some(Affine { stride: stride.wrapped_to(inst.ty), no_signed_wrap, is_exact: true });
            }
        }
        None
    }

    /// The result of an instruction that is not invariant, from its operands.
    fn derive(&self, function: &Function, inst: &Inst) -> Option<Affine> {
        let x = self.affine(inst.args[0])?;
        let y = inst.args.get(1).map_or(Some(INVARIANT), |&arg| self.affine(arg))?;
        let stride = match (&inst.op, linear::coefficients(function, inst)) {
            (Op::Cast(Cast::SExt), _) => return Some(Affine { is_exact: x.is_exact && x.no_signed_wrap, ..x }),
            (Op::Cast(Cast::ZExt), _) => return Some(Affine { is_exact: false, ..x }),
            (_, Some([a, b])) => x.stride.times(a).plus(y.stride.times(b)),
            (op, None) if op.binary() == Some(Binary::Mul) => {
                let sides = [(x, inst.args[1]), (y, inst.args[0])];
                match sides.into_iter().find(|&(_, factor)| self.is_invariant(factor))? {
                    (Affine { stride: Stride::Constant(stride), .. }, factor) => {
                        Stride::of(function, factor).times(stride)
                    }
                    _ => Stride::Other,
                }
            }
            _ => return None,
        };
        // Two values that fit the type can be farther apart than any stride that does.
        let fits = stride.wrapped_to(inst.ty) == stride;
        let no_signed_wrap = matches!(inst.op, Op::NoWrap(_)) && x.no_signed_wrap && y.no_signed_wrap && fits;
        Some(Affine { stride: stride.wrapped_to(inst.ty), no_signed_wrap, is_exact: x.is_exact && y.is_exact })
    }

    /// Whether a value is the same in every iteration. It may still be computed inside the loop.
    pub fn is_invariant(&self, value: Value) -> bool {
        self.entries.get(&value).is_none_or(|entry| entry.is_invariant)
    }

    /// An invariant value has the stride 0.
    pub fn affine(&self, value: Value) -> Option<Affine> {
        self.entries.get(&value).map_or(Some(INVARIANT), |entry| entry.affine)
    }

    /// The stride of an affine value, exact or not, if it is a constant.
    pub fn constant_stride(&self, value: Value) -> Option<i64> {
        let Stride::Constant(stride) = self.affine(value)?.stride else { return None };
        Some(stride)
    }

    /// The header's parameters, in order. Those that are affine are the loop's induction variables.
    pub fn carried(&self) -> &[Carried] {
        &self.carried
    }

    /// The header's parameters from which arithmetic computes any of these values, affine or not.
    pub fn sources(&self, values: impl IntoIterator<Item = Value>) -> impl Iterator<Item = Carried> {
        let entries = values.into_iter().filter_map(|value| self.entries.get(&value));
        let sources = entries.fold(0, |all, entry| all | entry.sources);
        self.carried.iter().enumerate().filter(move |&(at, _)| sources & bit(at) != 0).map(|(_, &carried)| carried)
    }

    /// The arithmetic that computes a value from the header's parameters and from values outside the loop, operands
    /// first, if it takes at most `most` instructions. With each parameter's first value, it gives the value's base.
    pub fn base(&self, function: &Function, value: Value, most: usize) -> Option<Vec<Value>> {
        let (mut insts, mut work) = (Vec::new(), vec![value]);
        while let Some(value) = work.pop() {
            let is_carried = |entry: &Entry| function[value].op == Op::Param && entry.sources != 0;
            if self.entries.get(&value).is_some_and(|entry| !is_carried(entry)) {
                (function[value].op.is_lanewise() && insts.len() < most).then_some(())?;
                insts.push(value);
                work.extend(function[value].args.iter().rev());
            }
        }
        insts.reverse();
        Some(insts)
    }

    /// The loop's counted exit, if it has no other.
    pub fn counted_exit(&self, function: &Function, forest: &Forest) -> Option<CountedExit> {
        self.counted_top(function, forest).filter(|_| forest.exits(function, self.index).len() == 1)
    }

    /// The loop's counted exit, whatever others it has.
    pub fn counted_top(&self, function: &Function, forest: &Forest) -> Option<CountedExit> {
        let header = forest.loops[self.index].header;
        let Terminator::Branch(test, [_, exit]) = &function[header].end else { return None };
        let Inst { op: Op::Compare(Compare::SLt | Compare::ULt), args, .. } = &function[*test] else { return None };
        let (counter, bound) = (args[0], args[1]);
        let step = self.constant_stride(counter).filter(|&step| step > 0)?;
        let is_counted = function[header].params.contains(&counter)
            && self.is_invariant(bound)
            && !forest.contains(self.index, exit.to);
        is_counted.then_some(CountedExit { test: *test, counter, bound, step: step as u64 })
    }
}
