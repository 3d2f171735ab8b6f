//! Moving lanes about: every splat, build, insert and shuffle becomes a list of where each lane comes from.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use lanecl_ir::*;
use smallvec::{SmallVec, smallvec};

use super::function::{Lowering, Reg, Regs, filled, lane_type, reg_count, reg_type};
use crate::codegen::masks::held_as;

#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// A lane of a register, counted in the lanes of the result.
    Of(Reg, u8),
    Scalar(Reg),
}

impl Lowering<'_> {
    pub fn rearrange(&mut self, value: Value) -> Regs {
        let (inst, held) = (&self.source[value], self.held(value));
        let width = if inst.ty.is_vector() { held.lane_bits() } else { self.held(inst.args[0]).lane_bits() };
        let mut lanes: Vec<Lane> = inst.args.iter().flat_map(|&arg| self.lanes(arg, width)).collect();
        match &inst.op {
            Op::Extract(lane) => {
                let scalar = self.lane_scalar(lanes[usize::from(*lane)]);
                let is_mask = inst.ty.is_bool();
                return smallvec![if is_mask {
                    self.out.ins().icmp_imm_u(clif::condcodes::IntCC::NotEqual, scalar, 0)
                } else {
                    scalar
                }];
            }
            Op::Splat
                if !inst.ty.is_bool()
                    && let Op::Extract(lane) = self.source[inst.args[0]].op =>
            {
                let lane = self.lanes(self.source[inst.args[0]].args[0], width)[usize::from(lane)];
                let copies = vec![lane; reg_type(held).lane_count() as usize];
                return smallvec![self.assemble(lane_type(held), &copies); reg_count(held)];
            }
            Op::Splat => {
                let scalar = self.lane_scalar(lanes[0]);
                return smallvec![self.out.ins().splat(reg_type(held), scalar); reg_count(held)];
            }
            Op::Insert(lane) => drop(lanes.swap_remove(usize::from(*lane))),
            Op::Shuffle(picks) => lanes = picks.iter().map(|&pick| lanes[usize::from(pick)]).collect(),
            _ => {}
        }
        lanes.chunks(reg_type(held).lane_count() as usize).map(|lanes| self.assemble(lane_type(held), lanes)).collect()
    }

    /// A value's lanes. Those of a `bool` are made `width` bits wide.
    pub fn lanes(&mut self, value: Value, width: u32) -> Vec<Lane> {
        let ty = self.source.ty(value);
        if !ty.is_vector() {
            let scalar = self.scalar(value);
            let wide = lane_type(held_as(ty.with_lanes(2), width));
            return vec![Lane::Scalar(if ty.is_bool() { self.out.ins().bmask(wide, scalar) } else { scalar })];
        }
        let (regs, per_reg) = (self.at_width(value, width), reg_type(held_as(ty, width)).lane_count() as usize);
        (0..ty.lanes.into()).map(|lane: usize| Lane::Of(regs[lane / per_reg], (lane % per_reg) as u8)).collect()
    }

    pub fn lane_scalar(&mut self, lane: Lane) -> Reg {
        match lane {
            Lane::Of(reg, index) => self.out.ins().extractlane(reg, index),
            Lane::Scalar(scalar) => scalar,
        }
    }

    /// A register whose first lane is `scalar`. On x86-64, Cranelift moves no byte into one by itself.
    pub fn first_lane(&mut self, scalar: Reg) -> Reg {
        let lane = self.type_of(scalar);
        let moved = if lane == types::I8 { self.out.ins().uextend(types::I32, scalar) } else { scalar };
        let ty = filled(self.type_of(moved));
        let reg = self.out.ins().scalar_to_vector(ty, moved);
        self.bitcast(reg, filled(lane))
    }

    /// A register that starts with these lanes.
    pub fn assemble(&mut self, lane: clif::Type, lanes: &[Lane]) -> Reg {
        let picks = lanes.iter().map(|lane| if let Lane::Of(reg, index) = *lane { Some((reg, index)) } else { None });
        let picks: SmallVec<[Option<(Reg, u8)>; 16]> = picks.collect();
        let (mut reg, done) = match lanes[0] {
            _ if picks.iter().any(Option::is_some) => (self.pick(lane, &picks), 0),
            Lane::Scalar(scalar) if lanes.len() > 1 && lanes.iter().all(|lane| *lane == lanes[0]) => {
                (self.out.ins().splat(filled(lane), scalar), lanes.len())
            }
            first => {
                let scalar = self.lane_scalar(first);
                (self.first_lane(scalar), 1)
            }
        };
        for (index, lane) in lanes.iter().enumerate().skip(done) {
            if let Lane::Scalar(scalar) = *lane {
                reg = self.out.ins().insertlane(reg, scalar, index as u8);
            }
        }
        reg
    }

    /// A register with the lanes that are named. The others may hold anything.
    fn pick(&mut self, lane: clif::Type, picks: &[Option<(Reg, u8)>]) -> Reg {
        let mut sources = Regs::new();
        for &(reg, _) in picks.iter().flatten() {
            if !sources.contains(&reg) {
                sources.push(reg);
            }
        }
        let in_place =
            picks.iter().enumerate().all(|(at, pick)| pick.is_none_or(|(_, index)| usize::from(index) == at));
        match (&sources[..], picks) {
            (&[only], _) if in_place => self.bitcast(only, filled(lane)),
            (&[a] | &[a, _], _) => self.shuffle(lane, a, sources[sources.len() - 1], picks),
            // A transpose: moving whole pairs first lets two results share the work.
            (_, &[Some(a), Some(b), Some(c), Some(d)]) if lane.bits() == 32 => {
                let pair = |(reg, index): (Reg, u8)| [Some((reg, index & !1)), Some((reg, index | 1))];
                let [low, high] = [[a, b], [c, d]].map(|two| self.pick(lane, two.map(pair).as_flattened()));
                self.pick(
                    lane,
                    &[(low, a.1 & 1), (low, 2 + (b.1 & 1)), (high, c.1 & 1), (high, 2 + (d.1 & 1))].map(Some),
                )
            }
            _ => {
                let is_early = |pick: &(Reg, u8)| sources[..2].contains(&pick.0);
                let early = self.pick(lane, &picks.iter().map(|pick| pick.filter(is_early)).collect::<Vec<_>>());
                let rest = (0..)
                    .zip(picks)
                    .map(|(at, pick)| pick.map(|pick| if is_early(&pick) { (early, at) } else { pick }));
                self.pick(lane, &rest.collect::<Vec<_>>())
            }
        }
    }

    fn shuffle(&mut self, lane: clif::Type, a: Reg, b: Reg, picks: &[Option<(Reg, u8)>]) -> Reg {
        let size = lane.bytes() as usize;
        let bytes: [u8; 16] = std::array::from_fn(|at| match picks.get(at / size).copied().flatten() {
            Some((reg, index)) => (usize::from(index) * size + at % size) as u8 + if reg == a { 0 } else { 16 },
            None => at as u8,
        });
        if let Some(&earlier) = self.shuffled.get(&(a, b, bytes)) {
            return self.bitcast(earlier, filled(lane));
        }
        let first = self.bitcast(a, types::I8X16);
        let second = if a == b { first } else { self.bitcast(b, types::I8X16) };
        let pattern = self.out.func.dfg.immediates.push(bytes[..].into());
        let result = self.out.ins().shuffle(first, second, pattern);
        self.shuffled.insert((a, b, bytes), result);
        self.bitcast(result, filled(lane))
    }
}
