//! Conversions between types.

use cranelift_codegen::ir::{InstBuilder, types};
use lanecl_ir::*;
use smallvec::smallvec;

use super::function::{Lowering, Reg, Regs, filled, lane_type, reg_count, reg_type};
use super::rearrange::Lane;

/// The least and greatest value of a narrow integer type, as 32-bit patterns.
fn limits(ty: Type, signed: bool) -> [u64; 2] {
    if signed { [!(ty.lane_mask() >> 1), ty.lane_mask() >> 1] } else { [0, ty.lane_mask()] }
}

impl Lowering<'_> {
    pub fn cast(&mut self, op: Cast, value: Value) -> Regs {
        let x = self.source[value].args[0];
        let (from, to) = (self.source.ty(x), self.source.ty(value));
        if from.is_bool() && from.is_vector() {
            let ones = self.at_width(x, to.lane_bits());
            let count = self.int(types::I32, (to.lane_bits() - 1).into());
            return ones
                .into_iter()
                .map(|reg| if op == Cast::ZExt { self.out.ins().ushr(reg, count) } else { reg })
                .collect();
        }
        let regs = self.regs(x);
        match op {
            Cast::Bitcast => self.reinterpret(regs, from, to),
            _ if !to.is_vector() => smallvec![self.scalar_cast(op, regs[0], from, to)],
            Cast::PtrToInt | Cast::IntToPtr | Cast::Space => regs,
            Cast::ZExt | Cast::SExt => self.widen(regs, from, to, op == Cast::SExt),
            Cast::Trunc => self.narrow(regs, from, to, false),
            Cast::FloatResize if to.lane_bits() == 64 => {
                self.each_half(&regs, to, |this, low| this.out.ins().fvpromote_low(low))
            }
            Cast::FloatResize => self.join_halves(&regs, types::F32, |this, reg| this.out.ins().fvdemote(reg)),
            Cast::SToF | Cast::UToF if from.lane_bits() <= 32 => self.ints_as_floats(regs, from, to, op == Cast::SToF),
            Cast::FToS | Cast::FToU if to.lane_bits() <= 32 => self.floats_as_ints(regs, from, to, op == Cast::FToS),
            _ => unreachable!("{op:?} from {from} to {to} is legalised"),
        }
    }

    fn reinterpret(&mut self, regs: Regs, from: Type, to: Type) -> Regs {
        if from.is_vector() == to.is_vector() {
            return regs.into_iter().map(|reg| self.bitcast(reg, reg_type(to))).collect();
        }
        if to.is_vector() {
            let vector = self.first_lane(regs[0]);
            return smallvec![self.bitcast(vector, reg_type(to))];
        }
        let vector = self.bitcast(regs[0], filled(lane_type(to)));
        smallvec![self.out.ins().extractlane(vector, 0)]
    }

    pub fn scalar_cast(&mut self, op: Cast, x: Reg, from: Type, to: Type) -> Reg {
        let (ty, signed) = (lane_type(to), matches!(op, Cast::SToF | Cast::FToS));
        if matches!(op, Cast::SToF | Cast::UToF) && from.lane_bits() < 32 {
            let word = self.scalar_cast(if signed { Cast::SExt } else { Cast::ZExt }, x, from, Type::I32);
            return self.out.ins().fcvt_from_sint(ty, word);
        }
        if matches!(op, Cast::FToS | Cast::FToU) && to.lane_bits() < 32 {
            let word = self.out.ins().fcvt_to_sint_sat(types::I32, x);
            let clamped = self.clamp(word, limits(to, signed));
            return self.out.ins().ireduce(ty, clamped);
        }
        let (same, ins) = (lane_type(from) == ty, self.out.ins());
        match op {
            Cast::SExt if from.is_bool() => ins.bmask(ty, x),
            _ if same => x,
            Cast::Trunc => ins.ireduce(ty, x),
            Cast::ZExt => ins.uextend(ty, x),
            Cast::SExt => ins.sextend(ty, x),
            Cast::FloatResize if ty == types::F64 => ins.fpromote(ty, x),
            Cast::FloatResize => ins.fdemote(ty, x),
            Cast::SToF => ins.fcvt_from_sint(ty, x),
            Cast::UToF => ins.fcvt_from_uint(ty, x),
            Cast::FToS => ins.fcvt_to_sint_sat(ty, x),
            Cast::FToU => ins.fcvt_to_uint_sat(ty, x),
            Cast::Bitcast | Cast::PtrToInt | Cast::IntToPtr | Cast::Space => self.bitcast(x, ty),
        }
    }

    fn clamp(&mut self, x: Reg, limits: [u64; 2]) -> Reg {
        let [low, high] = limits.map(|bits| self.int(self.type_of(x), bits));
        let raised = self.out.ins().smax(x, low);
        self.out.ins().smin(raised, high)
    }

    pub fn widen_half(&mut self, reg: Reg, high: bool, signed: bool) -> Reg {
        let ins = self.out.ins();
        match (high, signed) {
            (false, false) => ins.uwiden_low(reg),
            (false, true) => ins.swiden_low(reg),
            (true, false) => ins.uwiden_high(reg),
            (true, true) => ins.swiden_high(reg),
        }
    }

    pub fn widen(&mut self, mut regs: Regs, mut from: Type, to: Type, signed: bool) -> Regs {
        while from.lane_bits() < to.lane_bits() {
            from = from.with_scalar(Scalar::int(2 * from.lane_bits()).expect("below 64 bits"));
            regs = (0..reg_count(from)).map(|half| self.widen_half(regs[half / 2], half % 2 == 1, signed)).collect();
        }
        regs
    }

    /// Keeps each lane's low bits. Packing saturates, so unless the lanes are a mask's, the high bits are cleared first.
    pub fn narrow(&mut self, mut regs: Regs, from: Type, to: Type, is_mask: bool) -> Regs {
        if from.lane_bits() == 64 {
            let low_words = |pair: &[Reg]| {
                let lanes: Vec<Lane> = pair.iter().flat_map(|&reg| [Lane::Of(reg, 0), Lane::Of(reg, 2)]).collect();
                self.assemble(types::I32, &lanes)
            };
            regs = regs.chunks(2).map(low_words).collect();
        }
        let mut width = from.lane_bits().min(32);
        if !is_mask && width > to.lane_bits() {
            let low_bits = self.int(self.type_of(regs[0]), to.lane_mask());
            regs = regs.into_iter().map(|reg| self.out.ins().band(reg, low_bits)).collect();
        }
        while width > to.lane_bits() {
            let pack = |pair: &[Reg]| {
                let (ins, low, high) = (self.out.ins(), pair[0], pair[pair.len() - 1]);
                if is_mask { ins.snarrow(low, high) } else { ins.unarrow(low, high) }
            };
            regs = regs.chunks(2).map(pack).collect();
            width /= 2;
        }
        regs
    }

    /// Converts 32-bit lanes to 64-bit ones, by a function that converts a register's low half.
    fn each_half(&mut self, regs: &[Reg], to: Type, convert: impl Fn(&mut Self, Reg) -> Reg) -> Regs {
        let half = |half: usize| {
            let (reg, first) = (regs[half / 2], half as u8 % 2 * 2);
            let low = self.assemble(self.type_of(reg).lane_type(), &[Lane::Of(reg, first), Lane::Of(reg, first + 1)]);
            convert(self, low)
        };
        (0..reg_count(to)).map(half).collect()
    }

    /// Converts 64-bit lanes to 32-bit ones, by a function that fills a register's low half.
    fn join_halves(
        &mut self,
        regs: &[Reg],
        lane: cranelift_codegen::ir::Type,
        convert: impl Fn(&mut Self, Reg) -> Reg,
    ) -> Regs {
        let join = |pair: &[Reg]| {
            let lanes: Vec<Lane> = pair
                .iter()
                .map(|&reg| convert(self, reg))
                .flat_map(|low| [Lane::Of(low, 0), Lane::Of(low, 1)])
                .collect();
            self.assemble(lane, &lanes)
        };
        regs.chunks(2).map(join).collect()
    }

    fn ints_as_floats(&mut self, regs: Regs, from: Type, to: Type, signed: bool) -> Regs {
        let words = self.widen(regs, from, from.with_scalar(Scalar::I32), signed);
        let signed = signed || from.lane_bits() < 32;
        let convert = |this: &mut Self, reg: Reg| match signed {
            true => this.out.ins().fcvt_from_sint(reg_type(to), reg),
            false => this.out.ins().fcvt_from_uint(reg_type(to), reg),
        };
        if to.lane_bits() == 32 {
            return words.into_iter().map(|reg| convert(self, reg)).collect();
        }
        self.each_half(&words, to, |this, low| {
            let wide = this.widen_half(low, false, signed);
            convert(this, wide)
        })
    }

    fn floats_as_ints(&mut self, regs: Regs, from: Type, to: Type, signed: bool) -> Regs {
        let as_signed = signed || to.lane_bits() < 32;
        let convert = |this: &mut Self, reg: Reg| match as_signed {
            true => this.out.ins().fcvt_to_sint_sat(reg_type(from).as_int(), reg),
            false => this.out.ins().fcvt_to_uint_sat(reg_type(from).as_int(), reg),
        };
        let words = match from.lane_bits() {
            32 => regs.into_iter().map(|reg| convert(self, reg)).collect(),
            // Cranelift has this conversion only together with a narrowing beside zeros.
            _ => self.join_halves(&regs, types::I32, |this, reg| {
                let (wide, zero) = (convert(this, reg), this.int(types::I64X2, 0));
                if as_signed { this.out.ins().snarrow(wide, zero) } else { this.out.ins().uunarrow(wide, zero) }
            }),
        };
        if to.lane_bits() == 32 {
            return words;
        }
        let clamped = words.into_iter().map(|reg| self.clamp(reg, limits(to, signed))).collect();
        self.narrow(clamped, to.with_scalar(Scalar::I32), to, false)
    }
}
