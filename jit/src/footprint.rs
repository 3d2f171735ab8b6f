//! Which bytes of its arguments each work-item of a launch touches, where that is an affine function of its ids.
//!
//! The launch's range and integer arguments are taken as constants, so `y * width + x` is affine. Command buffers use the
//! answer to tell whether two launches may take turns on pieces of their range.

use lanecl_abi::{Arg, NdRange};
use lanecl_ir::cfg::{self, Cfg};
use lanecl_ir::*;
use lanecl_opt::analysis::alias::Origins;
use rustc_hash::FxHashMap;

use crate::functions::KERNEL;
use crate::prepare::Prepared;

/// The work-item at `position` in the range touches only bytes within `bytes + strides . position`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strided {
    pub strides: [i128; 3],
    pub bytes: std::ops::Range<i128>,
}

/// How a launch uses the memory that one argument points to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub argument: usize,
    pub writes: bool,
    /// `None` if a work-item may touch any of it.
    pub pattern: Option<Strided>,
}

impl Strided {
    /// One that covers both, if they have the same strides.
    pub fn union(&self, other: &Self) -> Option<Self> {
        let bytes = self.bytes.start.min(other.bytes.start)..self.bytes.end.max(other.bytes.end);
        (self.strides == other.strides).then_some(Self { strides: self.strides, bytes })
    }

    /// Whether no two work-items of a range of this size share a byte: each stride steps over all the smaller ones.
    pub fn is_injective(&self, sizes: [u64; 3]) -> bool {
        let mut axes = [0, 1, 2].map(|axis| (self.strides[axis].abs(), i128::from(sizes[axis]) - 1));
        axes.sort_unstable();
        let mut moving = axes.into_iter().filter(|&(_, steps)| steps > 0);
        let widen = |span: i128, (stride, steps): (i128, i128)| (stride >= span).then(|| span + stride * steps);
        moving.try_fold(self.bytes.end - self.bytes.start, widen).is_some()
    }
}

/// `None` if the kernel has an effect that these cannot describe, such as an atomic or an access to other memory.
pub fn footprints(kernel: &Prepared, range: &NdRange, args: &[Arg]) -> Option<Vec<Footprint>> {
    let mut all: Vec<Footprint> = Vec::new();
    for (id, function) in kernel.functions.iter() {
        let args = if id.index() == KERNEL { args } else { &[] };
        let origins = Origins::new(function, &Cfg::new(function));
        let mut values = Evaluator::new(function, range, args);
        for &value in cfg::reverse_post_order(function).iter().flat_map(|&block| &function[block].body) {
            values.visit(value);
            for (pointer, bytes, writes) in accesses(function, value)? {
                if matches!(origins.space(function, pointer), Space::Private) {
                    continue;
                }
                let origin = origins.of(function, pointer);
                if matches!(function[origin].op, Op::GlobalAddr(_))
                    && function.ty(origin).space() == Some(Space::Constant)
                {
                    continue;
                }
                let argument = function.params().iter().take(args.len()).position(|&param| param == origin)?;
                let pattern = values.of(pointer).zip(bytes).map(|(Affine { strides, base }, bytes)| Strided {
                    strides,
                    bytes: base..base + i128::from(bytes),
                });
                add(&mut all, Footprint { argument, writes, pattern });
            }
        }
    }
    Some(all)
}

fn add(all: &mut Vec<Footprint>, new: Footprint) {
    let Some(known) = all.iter_mut().find(|known| known.argument == new.argument) else { return all.push(new) };
    known.writes |= new.writes;
    known.pattern = known.pattern.take().zip(new.pattern).and_then(|(old, new)| old.union(&new));
}

/// A pointer, the number of bytes if that is known, and whether they are written.
type Touch = (Value, Option<u64>, bool);

/// `None` for an instruction with any other effect.
fn accesses(function: &Function, value: Value) -> Option<Vec<Touch>> {
    let Inst { op, ty, args, .. } = &function[value];
    Some(match op {
        Op::Load(access) | Op::Store(access) | Op::Copy(access) | Op::Fill(access) if access.volatile => return None,
        Op::Load(_) => vec![(args[0], Some(ty.bytes().into()), false)],
        Op::Store(_) => vec![(args[0], Some(function.ty(args[1]).bytes().into()), true)],
        Op::Copy(_) => vec![(args[0], function.as_const(args[2]), true), (args[1], function.as_const(args[2]), false)],
        Op::Fill(_) => vec![(args[0], function.as_const(args[2]), true)],
        // Each callee is looked at in its turn.
        Op::Call(_) | Op::CallEach(_) | Op::LifetimeStart | Op::LifetimeEnd | Op::Hint(_) => Vec::new(),
        _ if op.has_effect() => return None,
        _ => Vec::new(),
    })
}

/// `base + strides . position`, as a signed number. For a pointer, it is the offset from an argument.
#[derive(Clone, Copy)]
struct Affine {
    strides: [i128; 3],
    base: i128,
}

impl Affine {
    fn constant(base: impl Into<i128>) -> Self {
        Self { strides: [0; 3], base: base.into() }
    }

    fn as_constant(self) -> Option<i128> {
        (self.strides == [0; 3]).then_some(self.base)
    }

    fn plus(self, other: Self) -> Self {
        Self { strides: [0, 1, 2].map(|axis| self.strides[axis] + other.strides[axis]), base: self.base + other.base }
    }

    fn times(self, factor: i128) -> Self {
        Self { strides: self.strides.map(|stride| stride * factor), base: self.base * factor }
    }

    /// The least and the greatest value in a range of this size.
    fn bounds(self, sizes: [u64; 3]) -> Option<[i128; 2]> {
        (0..3).try_fold([self.base; 2], |[low, high], axis| {
            let reach = self.strides[axis].checked_mul(i128::from(sizes[axis]) - 1)?;
            Some([low.checked_add(reach.min(0))?, high.checked_add(reach.max(0))?])
        })
    }
}

/// Keeps a value only if it cannot wrap. So all its numbers fit 64 bits, and a product of two fits 128.
struct Evaluator<'a> {
    function: &'a Function,
    range: &'a NdRange,
    known: FxHashMap<Value, Affine>,
}

impl<'a> Evaluator<'a> {
    fn new(function: &'a Function, range: &'a NdRange, args: &[Arg]) -> Self {
        let value = |(&param, arg): (&Value, &Arg)| match (function.ty(param), arg) {
            (ty, Arg::Bytes(bytes)) if ty.is_int() && !ty.is_vector() => {
                let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                Some((param, Affine::constant(ty.signed(bits))))
            }
            (_, Arg::Buffer { .. } | Arg::Pointer(_)) => Some((param, Affine::constant(0))),
            _ => None,
        };
        Self { function, range, known: function.params().iter().zip(args).filter_map(value).collect() }
    }

    fn of(&self, value: Value) -> Option<Affine> {
        let ty = self.function.ty(value);
        let constant = self.function.as_const(value).filter(|_| ty.is_int() && !ty.is_vector());
        constant.map(|bits| Affine::constant(ty.signed(bits))).or_else(|| self.known.get(&value).copied())
    }

    /// Its operands have been visited.
    fn visit(&mut self, value: Value) {
        let ty = self.function.ty(value);
        if ty.is_vector() || !(ty.is_int() || ty.is_ptr()) {
            return;
        }
        let limit = 1i128 << (ty.lane_bits() - 1);
        let fits = |[low, high]: [i128; 2]| -limit <= low && high < limit;
        let affine = self.compute(&self.function[value]).filter(|it| it.bounds(self.range.global).is_some_and(fits));
        self.known.extend(affine.map(|affine| (value, affine)));
    }

    fn compute(&self, inst: &Inst) -> Option<Affine> {
        let operand = |index: usize| self.of(inst.args[index]);
        let product = |x: Affine, y: Affine| Some(x.times(y.as_constant()?));
        match (&inst.op, inst.op.binary()) {
            (Op::Geometry(op), _) => self.geometry(*op, self.function.as_const(inst.args[0])? as usize),
            (Op::Cast(Cast::Trunc | Cast::SExt | Cast::Space), _) => operand(0),
            (Op::Cast(Cast::ZExt), _) => {
                operand(0).filter(|x| x.bounds(self.range.global).is_some_and(|it| it[0] >= 0))
            }
            (Op::PtrAdd(scale), _) => Some(operand(0)?.plus(operand(1)?.times((*scale).into()))),
            (_, Some(Binary::Add)) => Some(operand(0)?.plus(operand(1)?)),
            (_, Some(Binary::Sub)) => Some(operand(0)?.plus(operand(1)?.times(-1))),
            (_, Some(Binary::Mul)) => product(operand(0)?, operand(1)?).or_else(|| product(operand(1)?, operand(0)?)),
            (_, Some(Binary::Shl)) => {
                let count =
                    operand(1)?.as_constant().filter(|count| (0..inst.ty.lane_bits().into()).contains(count))?;
                Some(operand(0)?.times(1 << count))
            }
            _ => None,
        }
    }

    fn geometry(&self, op: Geometry, axis: usize) -> Option<Affine> {
        let (&offset, &size) = (self.range.offset.get(axis)?, self.range.global.get(axis)?);
        match op {
            Geometry::GlobalId => {
                let strides = [0, 1, 2].map(|own| (own == axis && size > 1).into());
                Some(Affine { strides, base: offset.into() })
            }
            Geometry::GlobalSize => Some(Affine::constant(size)),
            Geometry::GlobalOffset => Some(Affine::constant(offset)),
            _ => None,
        }
    }
}
