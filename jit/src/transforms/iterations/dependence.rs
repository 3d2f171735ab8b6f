//! What ties one iteration to the next: values that the loop carries, and accesses that may meet.

use lanecl_ir::*;
use lanecl_opt::Facts;
use lanecl_opt::analysis::alias::{Location, Origins, base_and_offset};
use lanecl_opt::analysis::evolution::{Carried, Evolution, Stride};
use rustc_hash::FxHashSet;

/// A load or a store in the loop.
pub struct MemoryAccess {
    pub inst: Value,
    pub block: Block,
    pub pointer: Value,
    pub writes: bool,
    pub is_volatile: bool,
    pub bytes: i64,
    /// How far it moves in each iteration, if that is a constant.
    pub stride: Option<i64>,
    object: Location,
    base: Value,
    offset: i64,
}

/// Where two accesses may touch the same bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Meeting {
    Never,
    InOneIteration,
    AcrossIterations,
}

impl MemoryAccess {
    pub fn new(
        function: &Function,
        (block, inst): (Block, Value),
        evolution: &Evolution,
        origins: &Origins,
        facts: &Facts,
    ) -> Self {
        let (pointer, stored) = (function[inst].args[0], function[inst].args.get(1));
        let (base, offset) = base_and_offset(function, pointer);
        let affine = evolution.affine(pointer).filter(|affine| affine.is_exact || facts.small_objects);
        Self {
            inst,
            block,
            pointer,
            writes: stored.is_some(),
            is_volatile: matches!(function[inst].op, Op::Load(access) | Op::Store(access) if access.volatile),
            bytes: function.ty(*stored.unwrap_or(&inst)).bytes().into(),
            stride: affine.and_then(|affine| {
                if let Stride::Constant(stride @ -4096..=4096) = affine.stride { Some(stride) } else { None }
            }),
            object: Location::whole_object(function, origins.of(function, pointer)),
            base,
            offset,
        }
    }

    /// Whether the iterations of a chunk touch consecutive bytes.
    pub fn is_adjacent(&self) -> bool {
        self.stride == Some(self.bytes)
    }

    pub fn meets(&self, other: &Self, facts: &Facts) -> Meeting {
        if !(self.writes || other.writes) || !self.object.may_overlap(&other.object, facts) {
            return Meeting::Never;
        }
        let ends = [self, other].map(|access| i128::from(access.offset) + i128::from(access.bytes));
        let span = ends[0].max(ends[1]) - i128::from(self.offset.min(other.offset));
        match self.stride.filter(|_| self.base == other.base) {
            Some(stride) if span > stride.abs().into() => Meeting::AcrossIterations,
            Some(_) if span < (self.bytes + other.bytes).into() => Meeting::InOneIteration,
            Some(_) => Meeting::Never,
            None => Meeting::AcrossIterations,
        }
    }
}

/// The operation of a reduction: an integer that the loop only ever combines with other values, by one operation whose
/// order does not matter. Also gives all that depends on it.
pub fn as_reduction(function: &Function, blocks: &[Block], carried: Carried) -> Option<(Binary, FxHashSet<Value>)> {
    use Binary::*;
    Some(function.ty(carried.param)).filter(|ty| ty.is_int() && !ty.is_vector())?;
    let (mut totals, mut operation) = (FxHashSet::from_iter([carried.param]), None);
    let mut merges: Vec<(Value, Value)> = Vec::new();
    for &block in blocks {
        for &value in &function[block].body {
            let inst = &function[value];
            let is_total: Vec<bool> = inst.args.iter().map(|arg| totals.contains(arg)).collect();
            let own = match (inst.op.binary(), &is_total[..]) {
                _ if !is_total.contains(&true) => continue,
                (Some(Sub), [true, false]) => Some(Add),
                (Some(op @ (Add | And | Or | Xor | SMin | SMax | UMin | UMax)), [true, false] | [false, true]) => {
                    Some(op)
                }
                (None, [false, true, true]) if inst.op == Op::Select => None,
                _ => return None,
            };
            own.is_none_or(|own| *operation.get_or_insert(own) == own).then_some(())?;
            totals.insert(value);
        }
        for edge in function[block].end.edges().iter().filter(|edge| blocks.contains(&edge.to)) {
            merges.extend(function[edge.to].params.iter().copied().zip(edge.args.iter().copied()));
            let passed = function[edge.to].params.iter().zip(&edge.args).filter(|(_, arg)| totals.contains(*arg));
            totals.extend(passed.map(|(&param, _)| param).collect::<Values>());
        }
    }
    let is_closed = merges.iter().all(|(param, arg)| totals.contains(param) == totals.contains(arg))
        && function[blocks[0]].params.iter().all(|param| *param == carried.param || !totals.contains(param));
    is_closed.then_some((operation?, totals))
}

/// The value that changes nothing when it is combined by a reduction's operation.
pub fn identity(op: Binary, ty: Type) -> u64 {
    match op {
        Binary::And | Binary::UMin => u64::MAX,
        Binary::SMin => ty.lane_mask() >> 1,
        Binary::SMax => 1 << (ty.lane_bits() - 1),
        _ => 0,
    }
}
