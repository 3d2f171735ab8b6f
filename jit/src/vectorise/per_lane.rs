//! What has no vector form, such as most atomics and calls to the host, as a loop over the active lanes.

use lanecl_ir::*;

use super::Vectoriser;
use super::memory::Indexed;
use crate::remarks::Remark;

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
        let active = self.active();
        let bits = self.simd(Simd::MaskBits, Type::I64, &[active]);
        let (body, after) = (self.add_block(false), self.add_block(false));
        self.out.jump(body, &[bits]);

        self.out.block = body;
        let left = self.out.function.add_param(body, Type::I64);
        let lane = self.out.push(Op::Unary(Unary::Ctz), Type::I64, &[left]);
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
        let below = self.out.binary_const(Binary::Sub, left, 1);
        let rest = self.out.binary(Binary::And, left, below);
        let more = self.out.compare_const(Compare::Ne, rest, 0);
        self.out.branch(more, Edge::new(body, &[rest]), after);

        self.out.block = after;
        results.map_or(result, |results| self.out.load(wide, results))
    }
}
