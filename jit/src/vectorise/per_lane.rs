//! What has no vector form, atomics and calls to the host, as a loop over the active lanes.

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

    fn operand(&mut self, arg: Value) -> Operand {
        let ty = self.source.ty(arg);
        if self.divergence.is_uniform(arg) {
            return Operand::Uniform(self.value(arg));
        }
        if ty.is_ptr() {
            let addresses = self.addresses(arg);
            let index = self.out.ty(addresses.indices).lane();
            return Operand::Address(Indexed { indices: self.spill(addresses.indices), ..addresses }, index);
        }
        let vector = self.vector(arg);
        Operand::InSlot(self.spill(vector), ty)
    }

    pub(super) fn per_lane(&mut self, value: Value) -> Value {
        let inst = &self.source[value];
        self.remark(inst.place, Remark::PerLane);
        let operands: Vec<Operand> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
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
            Operand::InSlot(slot, ty) => self.lane_of(slot, ty, lane),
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

    /// Lanes that update one word by an associative operation combine their operands and take one turn between them.
    pub(super) fn atomic(&mut self, value: Value) -> Value {
        let inst = &self.source[value];
        let (combine, apply) = match inst.op {
            _ if !self.divergence.is_uniform(inst.args[0]) => return self.per_lane(value),
            Op::Atomic(Atomic::Add) => (Binary::Add, Binary::Add),
            Op::Atomic(Atomic::Sub) => (Binary::Add, Binary::Sub),
            Op::Atomic(Atomic::And) => (Binary::And, Binary::And),
            Op::Atomic(Atomic::Or) => (Binary::Or, Binary::Or),
            Op::Atomic(Atomic::Xor) => (Binary::Xor, Binary::Xor),
            Op::Atomic(Atomic::SMin) => (Binary::SMin, Binary::SMin),
            Op::Atomic(Atomic::SMax) => (Binary::SMax, Binary::SMax),
            Op::Atomic(Atomic::UMin) => (Binary::UMin, Binary::UMin),
            Op::Atomic(Atomic::UMax) => (Binary::UMax, Binary::UMax),
            _ => return self.per_lane(value),
        };
        let total = self.scan(Scan::Reduce, combine, inst.args[1]);
        let strongest =
            [abi::order::SEQ_CST, abi::scope::ALL_DEVICES].map(|bits| self.out.constant(Type::I32, bits.into()));
        let args = [self.value(inst.args[0]), total, strongest[0], strongest[1]];
        let old = self.out.push(inst.op.clone(), inst.ty, &args);
        let (old, before) = (self.out.splat(old, self.lanes), self.scan(Scan::Exclusive, combine, inst.args[1]));
        self.out.binary(apply, old, before)
    }
}
