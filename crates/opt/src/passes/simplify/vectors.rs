//! Identities of building vectors and taking them apart.

use lanecl_ir::*;
use smallvec::SmallVec;

use super::Simplifier;

/// A lane of a value.
type Lane = (Value, u16);

impl Simplifier<'_> {
    pub(super) fn vector(&mut self, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
        let lanes: SmallVec<[Lane; 16]> = match op {
            Op::Splat if self.is_constant(args[0]) => std::iter::repeat_n((args[0], 0), ty.lanes.into()).collect(),
            Op::Extract(_) | Op::Build | Op::Insert(_) | Op::Shuffle(_) => {
                (0..ty.lanes).map(|lane| self.trace(self.source(op, args, lane).unwrap_or((args[0], lane)))).collect()
            }
            _ => return None,
        };
        let (op_now, args_now) = self.plainest_form(ty, &lanes)?;
        match op_now {
            Op::Param => Some(args_now[0]),
            _ if op_now == *op && args_now[..] == *args => None,
            _ => Some(self.number(op_now, ty, args_now, None)),
        }
    }

    /// A constant choice between rearranged vectors is one more rearrangement, which absorbs them.
    pub(super) fn selection_as_shuffle(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        let is_rearranged = |value: Value| match self.function[value].op {
            Op::Splat => matches!(self.function[self.function[value].args[0]].op, Op::Extract(_)),
            ref op => matches!(op, Op::Shuffle(_)),
        };
        let ty = Some(self.ty(x)).filter(|_| self.is_constant(condition) && (is_rearranged(x) || is_rearranged(y)))?;
        let pick = |lane: u16| Some(lane + ty.lanes * (1 - self.function.const_lane(condition, lane.into())? as u16));
        let picks = (0..ty.lanes).map(pick).collect::<Option<_>>()?;
        Some(self.emit(Op::Shuffle(picks), ty, &[x, y]))
    }

    /// The operand lane that a lane of a rearrangement copies.
    fn source(&self, op: &Op, args: &[Value], lane: u16) -> Option<Lane> {
        let mut position = match op {
            Op::Splat => return Some((args[0], 0)),
            Op::Extract(chosen) => return Some((args[0], *chosen)),
            Op::Insert(chosen) => return Some(if lane == *chosen { (args[1], 0) } else { (args[0], lane) }),
            Op::Build => lane,
            Op::Shuffle(lanes) => lanes[usize::from(lane)],
            _ => return None,
        };
        args.iter().find_map(|&part| match position.checked_sub(self.ty(part).lanes) {
            Some(rest) => {
                position = rest;
                None
            }
            None => Some((part, position)),
        })
    }

    /// Follows a lane back through rearrangements, to where it was computed.
    fn trace(&self, (mut value, mut lane): Lane) -> Lane {
        const LONGEST: usize = 32;
        for _ in 0..LONGEST {
            let inst = &self.function[value];
            let Some(earlier) = self.source(&inst.op, &inst.args, lane) else { break };
            (value, lane) = earlier;
        }
        (value, lane)
    }

    /// One instruction that gathers these lanes. `Param` stands for its only operand, as it is.
    fn plainest_form(&mut self, ty: Type, lanes: &[Lane]) -> Option<(Op, Values)> {
        let (first, first_lane) = lanes[0];
        if lanes.iter().all(|(value, _)| self.is_constant(*value)) {
            let bits = lanes.iter().map(|&(value, lane)| self.function.const_lane(value, lane.into()));
            let bits: SmallVec<[Option<u64>; 16]> = bits.collect();
            let constant = match bits.iter().all(Option::is_none) {
                true => self.function.undef(ty),
                false => self.function.constant_lanes(ty, bits.into_iter().map(|bits| bits.unwrap_or(0))),
            };
            return Some((Op::Param, [constant][..].into()));
        }
        let mut parts = Values::new();
        let mut picks = Vec::with_capacity(lanes.len());
        for &(value, lane) in lanes {
            let before: u16 = parts.iter().take_while(|&&part| part != value).map(|&part| self.ty(part).lanes).sum();
            if !parts.contains(&value) {
                parts.push(value);
            }
            picks.push(before + lane);
        }
        let in_order = picks.iter().copied().eq(0..parts.iter().map(|&part| self.ty(part).lanes).sum());
        Some(match parts.len() {
            1 if in_order => (Op::Param, parts),
            1 if !ty.is_vector() => (Op::Extract(first_lane), parts),
            1 if !self.ty(first).is_vector() => (Op::Splat, parts),
            _ if in_order => (Op::Build, parts),
            _ => (Op::Shuffle(picks.into()), parts),
        })
    }

    /// Does an operation on splats once, on their scalars.
    pub(super) fn hoist_splats(&mut self, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
        let is_splat = |&arg: &Value| matches!(self.function[arg].op, Op::Splat | Op::Const(_));
        if !ty.is_vector() || !args.iter().all(|arg| is_splat(arg) && self.ty(*arg).lanes == ty.lanes) {
            return None;
        }
        let scalars: Values = args.iter().map(|&arg| self.emit(Op::Extract(0), self.ty(arg).lane(), &[arg])).collect();
        let scalar = self.emit(op.clone(), ty.lane(), &scalars);
        Some(self.emit(Op::Splat, ty, &[scalar]))
    }
}
