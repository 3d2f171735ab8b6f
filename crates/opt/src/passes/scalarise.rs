//! Splitting arithmetic on vectors into their components, so that each can be vectorised across work-items.
//!
//! Afterwards a vector is only made by `build`, a load, a call or the function's caller, and only used by
//! `extract`, a store, a call or a return.

use lanecl_ir::*;
use smallvec::SmallVec;

use crate::ssa::{self, Replacements};

type Components = SmallVec<[Value; 4]>;

struct Scalariser {
    components: Vec<Option<Components>>,
    replacements: Replacements,
}

pub fn scalarise(function: &mut Function) {
    if !function.insts.values().any(|inst| inst.ty.is_vector()) {
        return;
    }
    let order = cfg::reverse_post_order(function);
    let mut pass =
        Scalariser { components: vec![None; function.insts.len()], replacements: Replacements::new(function) };
    for &block in &order[1..] {
        for param in std::mem::take(&mut function[block].params) {
            let ty = function.ty(param);
            if ty.is_vector() {
                pass.components[param.index()] =
                    Some((0..ty.lanes).map(|_| function.add_param(block, ty.lane())).collect());
            } else {
                function[block].params.push(param);
            }
        }
    }
    for &block in &order {
        ssa::rebuild(function, block, |builder, value| pass.inst(builder, value));
        let mut end = std::mem::take(&mut function[block].end);
        let mut builder = Builder::new(function, block);
        for edge in end.edges_mut() {
            edge.args = edge.args.iter().flat_map(|&arg| pass.split(&mut builder, arg)).collect();
        }
        end.map_uses(|value| pass.whole(&mut builder, value));
        builder.end(end);
    }
}

impl Scalariser {
    fn split(&self, builder: &mut Builder, value: Value) -> Components {
        let (value, ty) = (self.replacements.get(value), builder.ty(value));
        if let Some(Some(components)) = self.components.get(value.index()) {
            return components.clone();
        }
        let component = |lane: u16| match builder.function.const_lane(value, lane.into()) {
            Some(bits) => builder.constant(ty.lane(), bits),
            None if builder.function[value].op == Op::Undef => builder.function.undef(ty.lane()),
            None => builder.extract(value, lane),
        };
        (0..ty.lanes).map(component).collect()
    }

    fn whole(&self, builder: &mut Builder, value: Value) -> Value {
        match self.components.get(value.index()) {
            Some(Some(components)) => builder.build(components),
            _ => self.replacements.get(value),
        }
    }

    /// Says whether the instruction stays.
    fn inst(&mut self, builder: &mut Builder, value: Value) -> bool {
        let Inst { op, ty, args, .. } = builder.function[value].clone();
        let has_vector = ty.is_vector() || args.iter().any(|&arg| builder.ty(arg).is_vector());
        if !has_vector || !op.is_pure() {
            builder.function[value].args = args.iter().map(|&arg| self.whole(builder, arg)).collect();
            return true;
        }
        let mut parts: SmallVec<[Components; 3]> = args.iter().map(|&arg| self.split(builder, arg)).collect();
        let components: Components = match op {
            Op::Splat => std::iter::repeat_n(parts[0][0], ty.lanes.into()).collect(),
            Op::Build => parts.into_iter().flatten().collect(),
            Op::Extract(lane) => [parts[0][usize::from(lane)]][..].into(),
            Op::Insert(lane) => {
                parts[0][usize::from(lane)] = parts[1][0];
                parts.swap_remove(0)
            }
            Op::Shuffle(lanes) => {
                let all: Vec<Value> = parts.into_iter().flatten().collect();
                lanes.iter().map(|&lane| all[usize::from(lane)]).collect()
            }
            Op::Cast(Cast::Bitcast) if parts[0].len() != ty.lanes.into() => repack(builder, &parts[0], ty),
            _ => {
                let lane = |lane: usize| {
                    let args: Values = parts.iter().map(|part| part[lane % part.len()]).collect();
                    builder.push(op.clone(), ty.lane(), &args)
                };
                (0..ty.lanes.into()).map(lane).collect()
            }
        };
        match components[..] {
            [only] => self.replacements.set(value, only),
            _ => self.components[value.index()] = Some(components),
        }
        false
    }
}

/// The components of a bitcast that changes the size of lanes.
fn repack(builder: &mut Builder, parts: &[Value], to: Type) -> Components {
    let (from, int) = (builder.ty(parts[0]).as_int(), to.lane().as_int());
    let (from_bits, to_bits) = (from.lane_bits() as usize, to.lane_bits() as usize);
    let component = |lane: usize| {
        let start = lane * to_bits;
        let mut bits = builder.constant(int, 0);
        for (index, &part) in parts.iter().enumerate().skip(start / from_bits).take(to_bits.div_ceil(from_bits)) {
            let part = builder.cast(Cast::Bitcast, part, from);
            let part = builder.binary_const(Binary::LShr, part, start.saturating_sub(index * from_bits) as u64);
            let part = builder.resize(part, int, false);
            let part = builder.binary_const(Binary::Shl, part, (index * from_bits).saturating_sub(start) as u64);
            bits = builder.binary(Binary::Or, bits, part);
        }
        builder.cast(Cast::Bitcast, bits, to.lane())
    };
    (0..to.lanes.into()).map(component).collect()
}
