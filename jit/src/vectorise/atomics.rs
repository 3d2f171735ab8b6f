//! Atomics whose lanes share an address. Those lanes take one turn between them, as if each had followed the last at once.

use lanecl_ir::*;

use super::Vectoriser;
use super::memory::Indexed;
use crate::remarks::Remark;

/// The operation that combines the operands of two updates, and the one that applies an operand to the old value.
fn operations(op: &Op) -> Option<(Binary, Binary)> {
    use Atomic::*;
    match *op {
        Op::Atomic(Sub) => Some((Binary::Add, Binary::Sub)),
        Op::Atomic(op @ (Add | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd)) => {
            Binary::from_name(op.name().strip_prefix("atomic_")?).map(|op| (op, op))
        }
        _ => None,
    }
}

/// Neighbouring active lanes with one address.
#[derive(Clone, Copy)]
struct Run {
    pointer: Value,
    /// The slot that has all lanes' operands.
    operands: Value,
    first: Value,
    last: Value,
}

impl Vectoriser<'_> {
    pub(super) fn atomic(&mut self, value: Value) -> Value {
        let inst = &self.source[value];
        let Some((combine, apply)) = operations(&inst.op) else { return self.per_lane(value) };
        // Local memory needs no lock, so looking for runs would cost more than it saved.
        let is_locked = self.origins.space(self.source, inst.args[0]) != Space::Local;
        if self.divergence.is_uniform(inst.args[0]) && !combine.is_float() {
            self.update_for_all(inst, combine, apply)
        } else if is_locked && !self.used.contains(value) {
            self.update_by_runs(inst, combine)
        } else {
            self.per_lane(value)
        }
    }

    /// The lanes may have asked for different orders and scopes, so this has the strongest.
    fn strongest(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let ordering =
            [abi::order::SEQ_CST, abi::scope::ALL_DEVICES].map(|bits| self.out.constant(Type::I32, bits.into()));
        self.out.push(op, ty, &[args, &ordering].concat())
    }

    fn update_for_all(&mut self, inst: &Inst, combine: Binary, apply: Binary) -> Value {
        let args = [self.value(inst.args[0]), self.scan(Scan::Reduce, combine, inst.args[1])];
        let old = self.strongest(inst.op.clone(), inst.ty, &args);
        let (old, before) = (self.out.splat(old, self.lanes), self.scan(Scan::Exclusive, combine, inst.args[1]));
        self.out.binary(apply, old, before)
    }

    /// A bit for each active lane that starts a run, and one for each that ends one.
    fn run_bounds(&mut self, indices: Value) -> [Value; 2] {
        let before = self.out.shuffle(indices, (0..self.lanes).map(|lane| lane.saturating_sub(1)));
        let (is_repeat, active) = (self.out.compare(Compare::Eq, indices, before), self.active());
        let [repeats, active] = [is_repeat, active].map(|mask| self.simd(Simd::MaskBits, Type::I64, &[mask]));
        let out = &mut self.out;
        let follows_active = out.binary_const(Binary::Shl, active, 1);
        let both_active = out.binary(Binary::And, active, follows_active);
        let continues = out.binary(Binary::And, repeats, both_active);
        let is_continued = out.binary_const(Binary::LShr, continues, 1);
        [continues, is_continued].map(|inner| out.binary(Binary::Xor, active, inner))
    }

    fn update_by_runs(&mut self, inst: &Inst, combine: Binary) -> Value {
        self.remark(inst.place, Remark::ByRuns);
        let Indexed { base, indices, scale, .. } = self.addresses(inst.args[0]);
        let (bounds, index_type, operands) =
            (self.run_bounds(indices), self.out.ty(indices).lane(), self.vector(inst.args[1]));
        let (indices, operands) = (self.spill(indices), self.spill(operands));
        let (round, after) = (self.add_block(false), self.add_block(false));
        self.out.jump(round, &bounds);

        self.out.block = round;
        let left = [(); 2].map(|()| self.out.function.add_param(round, Type::I64));
        let [first, last] = left.map(|bits| self.out.push(Op::Unary(Unary::Ctz), Type::I64, &[bits]));
        let index = self.lane_of(indices, index_type, first);
        let index = self.out.resize(index, Type::I64, true);
        let pointer = self.out.ptr_add(base, index, scale);
        let run =
            Run { pointer: self.out.cast(Cast::Space, pointer, self.source.ty(inst.args[0])), operands, first, last };
        if combine.is_float() {
            self.add_floats(run, inst.ty);
        } else {
            let start = self.lane_of(operands, inst.ty, first);
            let total = self.fold(run, combine, start);
            self.strongest(inst.op.clone(), inst.ty, &[run.pointer, total]);
        }
        let rest = left.map(|bits| {
            let below = self.out.binary_const(Binary::Sub, bits, 1);
            self.out.binary(Binary::And, bits, below)
        });
        let more = self.out.compare_const(Compare::Ne, rest[0], 0);
        self.out.branch(more, Edge::new(round, &rest), after);
        self.out.block = after;
        self.out.function.undef(self.wide(inst.ty))
    }

    /// Combines `start` with the operands of each lane of a run but the first, in order.
    fn fold(&mut self, run: Run, op: Binary, start: Value) -> Value {
        let (ty, [header, body, after]) = (self.out.ty(start), [(); 3].map(|()| self.add_block(false)));
        self.out.jump(header, &[run.first, start]);
        self.out.block = header;
        let [lane, total] = [Type::I64, ty].map(|ty| self.out.function.add_param(header, ty));
        let more = self.out.compare(Compare::Ne, lane, run.last);
        self.out.branch(more, body, after);

        self.out.block = body;
        let next = self.out.binary_const(Binary::Add, lane, 1);
        let operand = self.lane_of(run.operands, ty, next);
        let more_total = self.out.binary(op, total, operand);
        self.out.jump(header, &[next, more_total]);
        self.out.block = after;
        total
    }

    /// Each sum is rounded, so the operands are added to the old value one by one, within a retry loop.
    fn add_floats(&mut self, run: Run, bits: Type) {
        let float = if bits == Type::I32 { Type::F32 } else { Type::F64 };
        let (retry, after) = (self.add_block(false), self.add_block(false));
        let guess = self.out.load(bits, run.pointer);
        self.out.jump(retry, &[guess]);
        self.out.block = retry;
        let expected = self.out.function.add_param(retry, bits);
        let (old, operand) =
            (self.out.cast(Cast::Bitcast, expected, float), self.lane_of(run.operands, float, run.first));
        let start = self.out.binary(Binary::FAdd, old, operand);
        let total = self.fold(run, Binary::FAdd, start);
        let new = self.out.cast(Cast::Bitcast, total, bits);
        let seen = self.strongest(Op::Atomic(Atomic::CompareExchange), bits, &[run.pointer, expected, new]);
        let has_failed = self.out.compare(Compare::Ne, seen, expected);
        self.out.branch(has_failed, Edge::new(retry, &[seen]), after);
        self.out.block = after;
    }
}
