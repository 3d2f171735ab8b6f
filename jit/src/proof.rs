//! Proving that one launch of a checked kernel passes all its tests, so that it can run without them.
//!
//! The launch gives bounds on the ids, the integer arguments and the sizes of the objects. It is sound if none of the
//! calls that report a fault can then be reached.

use lanecl_abi::check::catalogue::{Extent, extent_position};
use lanecl_abi::{Arg, NdRange};
use lanecl_ir::*;
use lanecl_opt::analysis::ranges::Range;
use lanecl_opt::analysis::reachable::{World, explore};
use lanecl_opt::{Budget, analysis};

use crate::env::Env;
use crate::functions::KERNEL;
use crate::prepare::Prepared;

struct Launch<'a> {
    kernel: &'a Prepared,
    range: &'a NdRange,
    args: &'a [Arg<'a>],
    budget: Budget,
}

/// A proof takes time in proportion to the kernel's size, or else fails.
pub fn never_faults(kernel: &Prepared, range: &NdRange, args: &[Arg]) -> bool {
    let function = &kernel.functions[FunctionId::new(KERNEL)];
    let bounds = |(&param, arg): (&Value, &Arg)| match (function.ty(param), arg) {
        (ty, Arg::Bytes(bytes)) if ty.is_int() && !ty.is_vector() => {
            let value = ty.signed(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            Range { low: value, high: value }
        }
        (ty, _) => Range::full(ty),
    };
    let budget = Budget::new(kernel.functions.values().map(analysis::size).sum(), 64, 4000);
    let params: Vec<Range> = function.params().iter().zip(args).map(bounds).collect();
    explore(function, &params, &mut Launch { kernel, range, args, budget }).is_some()
}

impl Launch<'_> {
    /// The least and the greatest of a work-item function.
    fn geometry(&self, op: Geometry, dimension: usize) -> [u64; 2] {
        let [offset, global, local] = [self.range.offset, self.range.global, self.range.local].map(|it| it[dimension]);
        let groups = global.div_ceil(local);
        match op {
            Geometry::GlobalId => [offset, offset + global - 1],
            Geometry::LocalId => [0, local - 1],
            Geometry::GroupId => [0, groups - 1],
            Geometry::GlobalSize => [global; 2],
            Geometry::LocalSize => [global - (groups - 1) * local, local],
            Geometry::EnqueuedLocalSize => [local; 2],
            Geometry::NumGroups => [groups; 2],
            Geometry::GlobalOffset => [offset; 2],
        }
    }

    /// A word of the launch block that is an offset or a size in an argument's extent.
    fn extent_word(&self, word: u16) -> Option<u64> {
        let position = usize::from(word).checked_sub(extent_position(&self.kernel.info, 0))?;
        let (&Arg::Buffer { bytes, .. } | &Arg::Local(bytes)) = self.args.get(position / Extent::<u64>::FIELDS)? else {
            return None;
        };
        let size = Some(bytes as u64);
        let known = Extent { offset: Some(0), readable: size, writable: size, ..Extent::default() };
        known.fields()[position % Extent::<u64>::FIELDS]
    }
}

impl World for Launch<'_> {
    fn bounds(&mut self, inst: &Inst, operands: &[Range]) -> Option<Range> {
        let (items, sub_group) = (self.range.local.iter().product::<u64>(), u64::from(self.kernel.sub_group_size));
        let [low, high] = match (&inst.op, operands, Env::of(&inst.op)) {
            (&Op::Geometry(op), &[Range { low: low @ 0..3, high }], _) if low == high => {
                self.geometry(op, low as usize)
            }
            (Op::Query(Query::MaxSubGroupSize), ..) => [sub_group; 2],
            (Op::Query(Query::SubGroupLocalId), ..) => [0, sub_group - 1],
            (Op::Query(Query::SubGroupId), ..) => [0, (items - 1) / sub_group],
            (_, _, Some(Env::Word(word))) => [self.extent_word(word)?; 2],
            _ => return None,
        };
        Some(Range { low: low.try_into().ok()?, high: high.try_into().ok()? })
    }

    fn runs(&mut self, inst: &Inst, operands: &[Range]) -> Option<()> {
        match inst.op {
            Op::CallHost => None,
            Op::Call(callee) => explore(&self.kernel.functions[callee], operands, self),
            _ => Some(()),
        }
    }

    fn spend(&mut self, instructions: usize) -> Option<()> {
        self.budget.spend(instructions).then_some(())
    }
}
