//! One record of the checker's trace for a whole vector.

use lanecl_ir::*;

use super::Vectoriser;
use super::memory::Indexed;
use crate::lower::trace::{Keys, Record, bytes_of};

impl Vectoriser<'_> {
    pub(super) fn trace(&mut self, inst: &Inst) {
        let (key, label) = (inst.args[0], inst.args[1]);
        let active = match self.mask {
            Some(mask) => self.simd(Simd::MaskBits, Type::I64, &[mask]),
            None => self.out.constant(Type::I64, u64::MAX >> (64 - self.lanes)),
        };
        let record = Record {
            lanes: self.lanes,
            active,
            item: self.common_to_lanes(inst.args[3], active),
            label: self.value(label),
            bytes: bytes_of(self.source, inst),
            values: inst.args.get(4).map(|&value| self.interleave(value, self.source.ty(value))),
        };
        match self.divergence.is_uniform(label) {
            true => self.append(record, key),
            false => self.append_by_label(record, key, label),
        }
    }

    /// The scalar of an `i64` on which the active lanes agree. It is still varying if it has left a divergent loop.
    fn common_to_lanes(&mut self, value: Value, active: Value) -> Value {
        if self.divergence.is_uniform(value) {
            return self.value(value);
        }
        let copies = self.vector(value);
        let (slot, lane) = (self.spill(copies), self.out.push(Op::Unary(Unary::Ctz), Type::I64, &[active]));
        // With no active lane, the count is past the vector's end.
        let lane = self.out.binary_const(Binary::And, lane, u64::from(self.lanes - 1));
        self.lane_of(slot, Type::I64, lane)
    }

    /// A record for each set of lanes that agree.
    fn append_by_label(&mut self, record: Record, key: Value, label: Value) {
        let labels = self.vector(label);
        let (slot, [round, after]) = (self.spill(labels), [(); 2].map(|()| self.add_block(false)));
        self.out.jump(round, &[record.active]);
        self.out.block = round;
        let left = self.out.function.add_param(round, Type::I64);
        let lane = self.out.push(Op::Unary(Unary::Ctz), Type::I64, &[left]);
        let label = self.lane_of(slot, Type::I64, lane);
        let everywhere = self.out.splat(label, self.lanes);
        let agree = self.out.compare(Compare::Eq, labels, everywhere);
        let agree = self.simd(Simd::MaskBits, Type::I64, &[agree]);
        let active = self.out.binary(Binary::And, left, agree);
        self.append(Record { active, label, ..record }, key);
        let rest = self.out.binary(Binary::Xor, left, active);
        let more = self.out.compare_const(Compare::Ne, rest, 0);
        self.out.branch(more, Edge::new(round, &[rest]), after);
        self.out.block = after;
    }

    fn append(&mut self, record: Record, key: Value) {
        let listed = |this: &mut Self| {
            let keys = this.keys(key);
            record.append(&mut this.out, Keys::Listed(keys));
            keys
        };
        let Some(strided) = self.speculate(key).filter(|strided| i16::try_from(strided.stride).is_ok()) else {
            listed(self);
            return;
        };
        let spaced = |this: &mut Self| {
            let first = this.out.cast(Cast::PtrToInt, strided.first, Type::I64);
            record.append(&mut this.out, Keys::Strided(first, strided.stride as i16));
            first
        };
        self.either(strided, Type::VOID, spaced, listed);
    }

    /// Addresses are widened only here, which may be a block that seldom runs.
    fn keys(&mut self, key: Value) -> Value {
        if !self.source.ty(key).is_ptr() {
            return self.vector(key);
        }
        let Indexed { base, indices, scale, .. } = self.addresses(key);
        let indices = self.out.resize(indices, self.wide(Type::I64), true);
        let offsets = self.out.binary_const(Binary::Mul, indices, scale as u64);
        let base = self.out.cast(Cast::PtrToInt, base, Type::I64);
        let bases = self.out.splat(base, self.lanes);
        self.out.binary(Binary::Add, bases, offsets)
    }
}
