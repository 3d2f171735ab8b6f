//! Speculated strides, for indices that are evenly spaced in most vectors: clamped, wrapped, divided or widened ones.
//!
//! Each comes with a scalar test of whether it holds for this vector. An access tries that before it gathers.

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::analysis::divergence::Shape;
use lanecl_opt::analysis::divergence::lanes::LONGEST_STRIDE;
use lanecl_opt::analysis::linear::linear_stride;
use smallvec::SmallVec;

use super::Vectoriser;

/// A value as its first lane and a stride, where a test passes.
#[derive(Clone, Copy)]
pub struct SpeculatedStride {
    pub first: Value,
    pub stride: i64,
    /// The test, or `None` if the stride is proved.
    pub holds: Option<Value>,
    /// Whether it holds so often that the other case may be slow.
    pub likely: bool,
}

impl Vectoriser<'_> {
    pub(super) fn speculate(&mut self, value: Value) -> Option<SpeculatedStride> {
        match self.divergence.shape(value) {
            Shape::Strided(stride) => {
                Some(SpeculatedStride { first: self.value(value), stride, holds: None, likely: true })
            }
            _ => self.speculated[value.index()],
        }
    }

    /// Adds a condition to a speculated stride.
    pub(super) fn provided(&mut self, strided: SpeculatedStride, test: Value) -> SpeculatedStride {
        SpeculatedStride {
            holds: Some(strided.holds.map_or(test, |holds| self.out.binary(And, holds, test))),
            ..strided
        }
    }

    pub(super) fn speculate_result(&mut self, inst: &Inst) -> Option<SpeculatedStride> {
        if !inst.op.is_lanewise() || inst.ty.is_bool() {
            return None;
        }
        if inst.op == Op::Select && !self.divergence.is_uniform(inst.args[0]) {
            return self.speculate_selection(inst);
        }
        let args: SmallVec<[SpeculatedStride; 3]> =
            inst.args.iter().map(|&arg| self.speculate(arg)).collect::<Option<_>>()?;
        let strides: SmallVec<[i64; 3]> = args.iter().map(|arg| arg.stride).collect();
        let firsts: Values = args.iter().map(|arg| arg.first).collect();
        let first = self.out.push(inst.op.binary().map_or(inst.op.clone(), Op::Binary), inst.ty, &firsts);
        let mut strided = SpeculatedStride { first, stride: 0, holds: None, likely: args.iter().all(|arg| arg.likely) };
        if strides.iter().any(|&stride| stride != 0) {
            strided = match linear_stride(self.source, inst, &strides) {
                Some(stride) => SpeculatedStride { stride, ..strided },
                None => self.speculate_piecewise(inst, &args, strided)?,
            };
        }
        Some(args.iter().filter_map(|arg| arg.holds).fold(strided, |strided, holds| self.provided(strided, holds)))
    }

    /// `i == 0 ? n - 1 : i - 1` mostly takes the side that moves with the work-item.
    fn speculate_selection(&mut self, inst: &Inst) -> Option<SpeculatedStride> {
        let sides = [self.speculate(inst.args[1])?, self.speculate(inst.args[2])?];
        let mut taken = self.vector(inst.args[0]);
        let side = match sides.map(|side| side.stride != 0) {
            [true, false] => sides[0],
            [false, true] => {
                taken = self.out.not(taken);
                sides[1]
            }
            _ => return None,
        };
        let always = self.simd(Simd::All, Type::BOOL, &[taken]);
        Some(self.provided(side, always))
    }

    /// Operations that are linear in pieces. The test is that the whole vector lies in one piece.
    fn speculate_piecewise(
        &mut self,
        inst: &Inst,
        args: &[SpeculatedStride],
        result: SpeculatedStride,
    ) -> Option<SpeculatedStride> {
        let swap = inst.op.binary().is_some_and(Binary::is_commutative) && args[0].stride == 0;
        let (x, other) = (args[usize::from(swap)], args.get(usize::from(!swap)));
        let ty = self.out.ty(x.first);
        if !(1..=LONGEST_STRIDE).contains(&x.stride)
            || other.is_some_and(|other| other.stride != 0)
            || ty.lane_bits() < 32
        {
            return None;
        }
        let span = x.stride as u64 * u64::from(self.lanes - 1);
        let out = &mut self.out;
        let last = out.binary_const(Add, x.first, span);
        // No lane is negative, and none has wrapped.
        let ends = out.binary(Or, x.first, last);
        let natural = out.compare_const(Compare::ULe, ends, ty.lane_mask() >> 1);
        let at_last = |out: &mut Builder, op: Binary| out.binary(op, last, other.map_or(last, |other| other.first));
        let (stride, likely, test) = match (&inst.op, inst.op.binary()) {
            (Op::Cast(Cast::SExt | Cast::ZExt), _) => (x.stride, true, natural),
            (_, Some(op @ (SMin | UMin | SMax | UMax | SRem | URem))) => {
                let last_result = at_last(out, op);
                let moved = out.binary(Sub, last_result, result.first);
                (x.stride, true, out.compare_const(Compare::Eq, moved, span))
            }
            (_, Some(op @ (SDiv | UDiv | LShr | AShr))) => {
                let last_result = at_last(out, op);
                (0, matches!(op, SDiv | UDiv), out.compare(Compare::Eq, last_result, result.first))
            }
            (_, Some(And)) => {
                // A mask of low bits is a remainder.
                let mask = other?.first;
                let (last_result, modulus) = (at_last(out, And), out.binary_const(Add, mask, 1));
                let (moved, stray) = (out.binary(Sub, last_result, result.first), out.binary(And, mask, modulus));
                let off = out.binary_const(Xor, moved, span);
                let wrong = out.binary(Or, off, stray);
                (x.stride, false, out.compare_const(Compare::Eq, wrong, 0))
            }
            (_, Some(Xor | Or)) if x.stride == 1 => {
                let both = out.binary(Or, x.first, other?.first);
                let low_bits = out.binary_const(And, both, span);
                (1, false, out.compare_const(Compare::Eq, low_bits, 0))
            }
            _ => return None,
        };
        let strided = self.provided(SpeculatedStride { stride, likely: likely && result.likely, ..result }, natural);
        Some(self.provided(strided, test))
    }
}
