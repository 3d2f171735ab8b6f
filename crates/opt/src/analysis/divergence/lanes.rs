//! The shape of each instruction's result when each lane is a work-item.

use lanecl_ir::*;

use super::{Divergence, Shape, UNIFORM};
use crate::SMALL;
use crate::analysis::alias::root;
use crate::analysis::linear::linear_stride;
use crate::analysis::loops::Forest;
use crate::analysis::ranges::{Range, Ranges};

/// A 32-bit index with a stride up to this spans far less than a small object.
pub const LONGEST_STRIDE: i64 = 1 << 20;

/// Finds the shapes in a kernel, whose arguments are the same for all work-items.
pub fn analyse_kernel(kernel: &Function, forest: &Forest, small_objects: bool) -> Divergence {
    analyse(kernel, forest, &vec![UNIFORM; kernel.params().len()], small_objects)
}

/// Finds the shapes in a function whose parameters have the given ones.
pub fn analyse(function: &Function, forest: &Forest, params: &[Shape], small_objects: bool) -> Divergence {
    analyse_along(function, forest, params, small_objects, 0)
}

/// The same for code that still asks for its ids, if the lanes were to run along this dimension.
pub fn analyse_along(
    function: &Function,
    forest: &Forest,
    params: &[Shape],
    small_objects: bool,
    dimension: usize,
) -> Divergence {
    let rules = Rules { function, ranges: Ranges::of_function(function, &forest.order), small_objects, dimension };
    Divergence::new(function, forest, &|known, value| match function[value].op {
        Op::Param => function.params().iter().position(|&param| param == value).map_or(Shape::Varying, |at| params[at]),
        _ => rules.shape(known, value),
    })
}

/// The 32-bit value that an index is widened from.
pub fn narrow_index(function: &Function, index: Value) -> Option<Value> {
    let inst = &function[index];
    (inst.op == Op::Cast(Cast::SExt) && function.ty(inst.args[0]) == Type::I32).then(|| inst.args[0])
}

struct Rules<'a> {
    function: &'a Function,
    ranges: Ranges,
    small_objects: bool,
    dimension: usize,
}

impl Rules<'_> {
    fn shape(&self, known: &Divergence, value: Value) -> Shape {
        let inst = &self.function[value];
        match inst.op {
            Op::Simd(Simd::LaneId) | Op::Query(Query::SubGroupLocalId) => Shape::Strided(1),
            // Ids and private variables are still in this form when the cost model asks.
            Op::Geometry(Geometry::GlobalId | Geometry::LocalId)
                if self.function.as_const(inst.args[0]) == Some(self.dimension as u64) =>
            {
                Shape::Strided(1)
            }
            Op::Load(_) if matches!(self.function[root(self.function, inst.args[0])].op, Op::VariableAddr(_)) => {
                Shape::Varying
            }
            Op::Simd(Simd::InAllLanes) | Op::Scan(Scan::Reduce, _) | Op::SubGroup(SubGroup::Ballot) => UNIFORM,
            Op::SubGroup(SubGroup::Shuffle) if inst.args.iter().any(|&arg| known.is_uniform(arg)) => UNIFORM,
            Op::Scan(..) | Op::Atomic(_) | Op::Call(_) | Op::CallHost => Shape::Varying,
            _ if known.of_operands(inst) == UNIFORM => UNIFORM,
            _ if inst.ty.is_vector() || !inst.op.is_pure() => Shape::Varying,
            _ => self.stride(known, inst).map_or(Shape::Varying, Shape::Strided),
        }
    }

    fn stride(&self, known: &Divergence, inst: &Inst) -> Option<i64> {
        let stride = |value: Value| match known.shape(value) {
            Shape::Strided(stride) => Some(stride),
            _ => None,
        };
        let short = |value: Value| stride(value).filter(|stride| stride.unsigned_abs() <= LONGEST_STRIDE as u64);
        match inst.op {
            // Widening keeps the spacing unless the lanes straddle the end of the narrow type.
            Op::Cast(Cast::SExt) if self.function.ty(inst.args[0]) == Type::I32 => short(inst.args[0])
                .filter(|_| self.ranges.get(self.function, inst.args[0]).within(Range { low: -SMALL, high: SMALL })),
            // They cannot if an active one indexes a small object, whatever the inactive ones hold.
            Op::PtrAdd(_) if self.small_objects && stride(inst.args[1]).is_none() => linear_stride(
                self.function,
                inst,
                &[stride(inst.args[0])?, short(narrow_index(self.function, inst.args[1])?)?],
            ),
            _ => {
                let strides: Option<smallvec::SmallVec<[i64; 3]>> = inst.args.iter().map(|&arg| stride(arg)).collect();
                linear_stride(self.function, inst, &strides?)
            }
        }
    }
}
