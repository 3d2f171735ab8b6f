//! Converting, testing and blending by masks.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, types};
use lanecl_ir::*;
use smallvec::smallvec;

use super::function::{Lowering, REGISTER_BYTES, Reg, Regs, reg_count, reg_type};
use crate::codegen::masks::held_as;
use crate::target::{Feature, Gap};

impl Lowering<'_> {
    /// A mask's registers at a width. Any other value's, as they are.
    pub fn at_width(&mut self, value: Value, width: u32) -> Regs {
        let inst = &self.source[value];
        let (from, to) = (self.held(value), held_as(inst.ty, width));
        if from == to {
            return self.regs(value);
        }
        if inst.op.is_floating() {
            return self.constant_as(value, to);
        }
        self.remembered(value, width, |this| {
            let regs = this.regs(value);
            match inst.op {
                Op::Splat => smallvec![this.bitcast(regs[0], reg_type(to)); reg_count(to)],
                _ if to.lane_bits() > from.lane_bits() => this.widen(regs, from, to, true),
                _ => this.narrow(regs, from, to, true),
            }
        })
    }

    fn remembered(&mut self, value: Value, width: u32, make: impl FnOnce(&mut Self) -> Regs) -> Regs {
        if let Some((regs, block)) = self.converted.get(&(value, width))
            && self.forest.dominators.dominates(*block, self.block)
        {
            return regs.clone();
        }
        let regs = make(self);
        self.converted.insert((value, width), (regs.clone(), self.block));
        regs
    }

    /// An `i64` with a bit for each lane.
    pub fn mask_bits(&mut self, mask: Value) -> Reg {
        let make = |this: &mut Self| {
            let (mut ty, mut regs) = (this.held(mask), this.regs(mask));
            if regs.len() > 2 || ty.lane_bits() == 16 {
                (ty, regs) = (ty.with_scalar(Scalar::I8), this.at_width(mask, 8));
            }
            let per_reg = i64::from(REGISTER_BYTES / ty.lane_bytes());
            let mut bits = this.out.ins().vhigh_bits(types::I64, regs[0]);
            for (index, &reg) in (1..).zip(&regs[1..]) {
                let part = this.out.ins().vhigh_bits(types::I64, reg);
                let part = this.out.ins().ishl_imm_u(part, index * per_reg);
                bits = this.out.ins().bor(bits, part);
            }
            let has_spare_lanes = i64::from(ty.lanes) % per_reg != 0;
            smallvec![if has_spare_lanes { this.out.ins().band_imm_u(bits, (1 << ty.lanes) - 1) } else { bits }]
        };
        self.remembered(mask, 0, make)[0]
    }

    /// Whether all of a mask's lanes are set, or else whether any is.
    pub fn test_lanes(&mut self, mask: Value, all: bool) -> Reg {
        let ty = self.held(mask);
        if !ty.is_vector() {
            return self.scalar(mask);
        }
        let (bits, full) = if ty.bytes().is_multiple_of(REGISTER_BYTES) {
            let regs = self.regs(mask).into_iter();
            let folded = regs.reduce(|a, b| if all { self.out.ins().band(a, b) } else { self.out.ins().bor(a, b) });
            let bytes = self.bitcast(folded.expect("a mask has a register"), types::I8X16);
            if self.target.lacks(Gap::CheapMaskBits) {
                return if all { self.out.ins().vall_true(bytes) } else { self.out.ins().vany_true(bytes) };
            }
            (self.out.ins().vhigh_bits(types::I32, bytes), 0xffff)
        } else {
            (self.mask_bits(mask), u64::MAX >> (64 - ty.lanes))
        };
        let (test, other) = if all { (IntCC::Equal, full as i64) } else { (IntCC::NotEqual, 0) };
        self.out.ins().icmp_imm_u(test, bits, other)
    }

    /// Each lane of `x` where the mask's is set, and else of `y`.
    pub fn blend(&mut self, mask: Reg, x: Reg, y: Reg) -> Reg {
        let ty = self.type_of(x);
        if self.target.features().contains(Feature::Sse41) {
            let lanes = if ty.lane_bits() < 32 { types::I8X16 } else { ty.as_int() };
            let [mask, x, y] = [mask, x, y].map(|reg| self.bitcast(reg, lanes));
            let blended = self.out.ins().blendv(mask, x, y);
            return self.bitcast(blended, ty);
        }
        let mask = self.bitcast(mask, ty);
        self.out.ins().bitselect(mask, x, y)
    }
}
