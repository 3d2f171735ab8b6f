//! The loop over chunks, which runs before the original loop.

use lanecl_ir::*;
use lanecl_opt::copy::Copier;
use lanecl_opt::ssa;
use rustc_hash::FxHashMap;

use super::dependence::identity;
use super::partition::{Partition, Role};
use super::serial;

/// The smallest page of any supported system.
const PAGE: u64 = 4096;

/// The addresses of variables that have an element for each lane.
pub struct Slots {
    /// For the values that cross to the serial part, and for the reductions by their parameters.
    pub of: FxHashMap<Value, Value>,
    /// Whether an iteration has a serial part, and whether it leaves the loop.
    pub busy: Option<Value>,
    pub leaving: Option<Value>,
}

impl Slots {
    pub fn new(function: &mut Function, partition: &Partition) -> Self {
        let params = function[partition.header()].params.iter().zip(&partition.roles);
        let reductions = params.filter(|(_, role)| matches!(role, Role::Reduction(_))).map(|(&param, _)| param);
        let values: Vec<(Value, Type)> =
            reductions.chain(partition.crossing.iter().copied()).map(|value| (value, function.ty(value))).collect();
        let mut slot = |ty: Type| {
            function.add_variable("", u64::from(ssa::stored_type(ty).bytes()) * u64::from(partition.lanes), 16)
        };
        Self {
            of: values.into_iter().map(|(value, ty)| (value, slot(ty))).collect(),
            busy: (!partition.busy_blocks.is_empty()).then(|| slot(Type::BOOL)),
            leaving: partition.leaves_early.then(|| slot(Type::BOOL)),
        }
    }
}

/// An induction variable, some iterations on.
pub fn advanced(out: &mut Builder, first: Value, iterations: Value, stride: i64) -> Value {
    let ty = out.ty(first);
    let iterations = out.resize(iterations, ty.as_int(), true);
    if ty.is_ptr() {
        return out.ptr_add(first, iterations, stride);
    }
    let distance = out.binary_const(Binary::Mul, iterations, stride as u64);
    out.binary(Binary::Add, first, distance)
}

/// `callee` is the parallel part, and `inputs` are what it takes after its count.
pub fn add_loop(function: &mut Function, partition: &Partition, slots: &Slots, callee: FunctionId, inputs: &[Value]) {
    let params = function[partition.header()].params.clone();
    let [test, chunk, done] = [(); 3].map(|()| function.add_block());
    let carried: Vec<Value> = params.iter().map(|&param| function.add_param(test, function.ty(param))).collect();
    let mut start = Copier::default();
    start.values.extend(params.iter().copied().zip(carried.iter().copied()));
    let mut builder = ChunkBuilder { out: Builder::new(function, partition.preheader), partition, slots, params };
    builder.start_reductions();
    builder.out.function[partition.preheader].end.edges_mut()[0].to = test;

    builder.out.block = test;
    let has_chunk = builder.has_whole_chunk(&start);
    builder.out.branch(has_chunk, chunk, done);

    builder.out.block = chunk;
    let count = builder.count(&mut start);
    for (block, count) in builder.whole_or_short(count) {
        builder.out.block = block;
        let args: Values = [count].into_iter().chain(inputs.iter().map(|&input| start.value(input))).collect();
        builder.out.push(Op::Call(callee), Type::VOID, &args);
        let next = builder.finish_chunk(carried.clone(), count, done);
        builder.out.jump(test, &next);
    }

    builder.out.block = done;
    let rest = builder.finish_reductions(carried);
    builder.out.jump(partition.header(), &rest);
}

struct ChunkBuilder<'a> {
    out: Builder<'a>,
    partition: &'a Partition,
    slots: &'a Slots,
    /// The original header's.
    params: Vec<Value>,
}

impl ChunkBuilder<'_> {
    /// Each reduction's position, operation and slot, and the type of all its lanes.
    fn reductions(&self) -> Vec<(usize, Binary, Value, Type)> {
        let describe = |(at, role): (usize, &Role)| {
            let (&Role::Reduction(op), param) = (role, self.params[at]) else { return None };
            Some((at, op, self.slots.of[&param], self.out.ty(param).with_lanes(self.partition.lanes)))
        };
        self.partition.roles.iter().enumerate().filter_map(describe).collect()
    }

    fn start_reductions(&mut self) {
        for (_, op, slot, ty) in self.reductions() {
            let nothing = self.out.constant(ty, identity(op, ty));
            self.out.store(slot, nothing);
        }
    }

    fn finish_reductions(&mut self, mut carried: Vec<Value>) -> Vec<Value> {
        for (at, op, slot, ty) in self.reductions() {
            let mut total = self.out.load(ty, slot);
            for half in (0..ty.lanes.ilog2()).rev().map(|log| 1 << log) {
                let [low, high] = [0, half].map(|first| self.out.shuffle(total, first..first + half));
                total = self.out.binary(op, low, high);
            }
            carried[at] = self.out.binary(op, carried[at], total);
        }
        carried
    }

    fn has_whole_chunk(&mut self, start: &Copier) -> Value {
        let (exit, out) = (self.partition.exit, &mut self.out);
        let counter = start.value(exit.counter);
        let goes_on = out.push(out.function[exit.test].op.clone(), Type::BOOL, &[counter, exit.bound]);
        let left = out.binary(Binary::Sub, exit.bound, counter);
        let needed = out.constant(out.ty(left), exit.step * u64::from(self.partition.lanes - 1));
        let has_room = out.compare(Compare::ULt, needed, left);
        out.binary(Binary::And, goes_on, has_room)
    }

    /// How many iterations the chunk has: fewer than the lanes, where a load that is made ahead would reach a new page.
    fn count(&mut self, start: &mut Copier) -> Value {
        let (out, mut count) = (&mut self.out, None);
        let lanes = out.constant(Type::I32, self.partition.lanes.into());
        for lookahead in self.partition.lookaheads.iter().filter(|lookahead| lookahead.bytes != 0) {
            start.copy_insts(out, &lookahead.recipe);
            let address = out.cast(Cast::PtrToInt, start.value(lookahead.pointer), Type::I64);
            let address = out.resize(address, Type::I32, false);
            let (in_page, page) = (out.binary_const(Binary::And, address, PAGE - 1), out.constant(Type::I32, PAGE));
            let bytes = out.binary(Binary::Sub, page, in_page);
            let elements = out.binary_const(Binary::LShr, bytes, lookahead.bytes.ilog2().into());
            count = Some(out.binary(Binary::SMin, count.unwrap_or(lanes), elements));
        }
        count.map_or(lanes, |count| out.binary_const(Binary::SMax, count, 1))
    }

    /// The blocks in which a chunk runs, each with its count. A whole chunk has a copy of its own, whose loads need no mask.
    fn whole_or_short(&mut self, count: Value) -> Vec<(Block, Value)> {
        let lanes = self.out.constant(Type::I32, self.partition.lanes.into());
        if count == lanes {
            return vec![(self.out.block, count)];
        }
        let [whole, short] = [(); 2].map(|()| self.out.function.add_block());
        let is_whole = self.out.compare(Compare::Eq, count, lanes);
        self.out.branch(is_whole, whole, short);
        vec![(whole, lanes), (short, count)]
    }

    fn flags(&mut self, slot: Value) -> Value {
        ssa::restore(&mut self.out, Type::BOOL.with_lanes(self.partition.lanes), slot)
    }

    /// The bits from the lowest one that is set up to the chunk's last iteration.
    fn onwards(&mut self, bits: Value, count: Value) -> Value {
        let out = &mut self.out;
        let (zero, one, count) =
            (out.constant(Type::I64, 0), out.constant(Type::I64, 1), out.resize(count, Type::I64, false));
        let (negated, beyond) = (out.binary(Binary::Sub, zero, bits), out.binary(Binary::Shl, one, count));
        let (upwards, within) = (out.binary(Binary::Or, bits, negated), out.binary(Binary::Sub, beyond, one));
        out.binary(Binary::And, upwards, within)
    }

    /// Does what follows the parallel part, and gives the carried values for the next chunk.
    fn finish_chunk(&mut self, mut carried: Vec<Value>, count: Value, done: Block) -> Vec<Value> {
        if let Some(slot) = self.slots.leaving {
            let (leaving, stays) = (self.flags(slot), self.out.function.add_block());
            let any = self.out.push(Op::Simd(Simd::Any), Type::BOOL, &[leaving]);
            self.out.branch(any, done, stays);
            self.out.block = stays;
        }
        if let Some(slot) = self.slots.busy {
            let busy = self.flags(slot);
            let mut bits = self.out.push(Op::Simd(Simd::MaskBits), Type::I64, &[busy]);
            if self.partition.keeps_record {
                bits = self.onwards(bits, count);
            }
            serial::add_loop(&mut self.out, self.partition, self.slots, bits, &mut carried);
        }
        for (value, role) in carried.iter_mut().zip(&self.partition.roles) {
            if let Role::Induction(stride) = *role {
                *value = advanced(&mut self.out, *value, count, stride);
            }
        }
        carried
    }
}
