//! What has no vector form, such as most atomics and calls to the host, as a loop over the active lanes.

use lanecl_ir::*;

use super::Vectoriser;
use super::memory::Indexed;
use crate::remarks::Remark;

/// The lanes that one round of a loop over all of them takes.
const UNROLLED: u16 = 4;

/// Where an iteration of the loop finds an operand.
enum Operand {
    Uniform(Value),
    InSlot(Value, Type),
    /// The indices are a slot of this type.
    Address(Indexed, Type),
}

impl Vectoriser<'_> {
    /// Puts a vector in memory, where its lanes can be indexed.
    pub(super) fn spill(&mut self, vector: Value) -> Value {
        let slot = self.out.function.add_variable("", self.out.ty(vector).bytes().into(), 16);
        self.out.store(slot, vector);
        slot
    }

    pub(super) fn lane_of(&mut self, slot: Value, ty: Type, lane: Value) -> Value {
        let pointer = self.out.ptr_add(slot, lane, ty.bytes().into());
        self.out.load(ty, pointer)
    }

    fn operand(&mut self, op: &Op, arg: Value) -> Operand {
        let ty = self.source.ty(arg);
        if self.divergence.is_uniform(arg) {
            return Operand::Uniform(self.value(arg));
        }
        if ty.is_ptr() {
            let addresses = self.addresses(arg);
            let index = self.out.ty(addresses.indices).lane();
            return Operand::Address(Indexed { indices: self.spill(addresses.indices), ..addresses }, index);
        }
        // This atomic takes a float as its bits, but adds it as a float.
        let inst = &self.source[arg];
        let is_float_bits = *op == Op::Atomic(Atomic::FAdd)
            && inst.op == Op::Cast(Cast::Bitcast)
            && !self.source.ty(inst.args[0]).is_vector();
        let held = if is_float_bits { inst.args[0] } else { arg };
        let vector = self.vector(held);
        Operand::InSlot(self.spill(vector), self.source.ty(held))
    }

    pub(super) fn per_lane(&mut self, value: Value) -> Value {
        let inst = &self.source[value];
        self.remark(inst.place, Remark::PerLane);
        let operands: Vec<Operand> = inst.args.iter().map(|&arg| self.operand(&inst.op, arg)).collect();
        let wide = self.wide(inst.ty);
        let results = self.used.contains(value).then(|| self.out.function.add_variable("", wide.bytes().into(), 16));
        let one_lane = |this: &mut Self, lane: Value| this.run_in_lane(inst, &operands, results, lane);
        let after = self.add_block(false);
        // An atomic in local memory is so cheap that finding the next active lane would double its cost.
        let is_cheap = matches!(inst.op, Op::Atomic(_))
            && self.origins.space(self.source, inst.args[0]) == Space::Local
            && self.lanes >= UNROLLED;
        match self.mask {
            None if is_cheap => self.for_all_lanes(after, one_lane),
            Some(mask) if is_cheap => {
                let (all, [whole, part]) =
                    (self.simd(Simd::All, Type::BOOL, &[mask]), [(); 2].map(|()| self.add_block(false)));
                self.out.branch(all, whole, part);
                self.out.block = whole;
                self.for_all_lanes(after, one_lane);
                self.out.block = part;
                self.for_active_lanes(after, one_lane);
            }
            _ => self.for_active_lanes(after, one_lane),
        }
        self.out.block = after;
        match results {
            Some(results) => self.out.load(wide, results),
            None => self.out.function.undef(wide),
        }
    }

    fn run_in_lane(&mut self, inst: &Inst, operands: &[Operand], results: Option<Value>, lane: Value) {
        let fetch = |(operand, &arg): (&Operand, &Value)| match *operand {
            Operand::Uniform(value) => value,
            Operand::InSlot(slot, ty) => {
                let held = self.lane_of(slot, ty, lane);
                self.out.cast(Cast::Bitcast, held, self.source.ty(arg))
            }
            Operand::Address(Indexed { base, indices, scale, .. }, ty) => {
                let index = self.lane_of(indices, ty, lane);
                let index = self.out.resize(index, Type::I64, true);
                let pointer = self.out.ptr_add(base, index, scale);
                self.out.cast(Cast::Space, pointer, self.source.ty(arg))
            }
        };
        let args: Values = operands.iter().zip(&inst.args).map(fetch).collect();
        let result = self.out.push(inst.op.clone(), inst.ty, &args);
        if let Some(results) = results {
            let pointer = self.out.ptr_add(results, lane, inst.ty.bytes().into());
            self.out.store(pointer, result);
        }
    }

    fn for_active_lanes(&mut self, after: Block, body: impl Fn(&mut Self, Value)) {
        let (active, round) = (self.active(), self.add_block(false));
        let bits = self.simd(Simd::MaskBits, Type::I64, &[active]);
        self.out.jump(round, &[bits]);
        self.out.block = round;
        let left = self.out.function.add_param(round, Type::I64);
        let lane = self.out.push(Op::Unary(Unary::Ctz), Type::I64, &[left]);
        body(self, lane);
        let below = self.out.binary_const(Binary::Sub, left, 1);
        let rest = self.out.binary(Binary::And, left, below);
        let more = self.out.compare_const(Compare::Ne, rest, 0);
        self.out.branch(more, Edge::new(round, &[rest]), after);
    }

    fn for_all_lanes(&mut self, after: Block, body: impl Fn(&mut Self, Value)) {
        let (zero, round) = (self.out.constant(Type::I64, 0), self.add_block(false));
        self.out.jump(round, &[zero]);
        self.out.block = round;
        let first = self.out.function.add_param(round, Type::I64);
        for step in 0..UNROLLED {
            let lane = self.out.binary_const(Binary::Add, first, step.into());
            body(self, lane);
        }
        let next = self.out.binary_const(Binary::Add, first, UNROLLED.into());
        let more = self.out.compare_const(Compare::Ne, next, self.lanes.into());
        self.out.branch(more, Edge::new(round, &[next]), after);
    }
}
