//! The parallel part of a loop, as a function that runs one iteration in each lane.

use lanecl_ir::*;
use lanecl_opt::analysis;
use lanecl_opt::ssa::{self, Replacements};

use super::chunks::{Slots, advanced};
use super::partition::{Partition, Role};
use crate::lower::geometry::lane_id;

/// The function takes the number of iterations to run, and then the caller's values that this also gives. Among them,
/// the header's parameters stand for the chunk's first iteration.
pub fn outline(caller: &Function, partition: &Partition, slots: &Slots) -> (Function, Vec<Value>) {
    let mut body = caller.clone();
    (body.kernel, body.result, body[Function::ENTRY]) = (None, Type::VOID, BlockData::default());
    body.remarks.clear();
    let count = body.add_param(Function::ENTRY, Type::I32);
    let done = body.blocks.push(BlockData { end: Terminator::Return(None), ..BlockData::default() });
    let mut out = Builder::new(&mut body, Function::ENTRY);
    let lane = lane_id(&mut out, partition.lanes.into(), Type::I32);
    let mut outliner = Outliner { out, partition, slots, lane, done };
    let counters = outliner.enter(count);
    partition.blocks.iter().for_each(|&block| outliner.rewrite(block));
    let dropped: Vec<Value> = partition.serial.iter().copied().filter(|_| !partition.keeps_record).collect();
    let inputs = take_inputs(&mut body, &counters, &dropped);
    body.compact();
    (body, inputs)
}

/// Makes a parameter of each value that comes from the caller. `counters` have theirs already.
fn take_inputs(body: &mut Function, counters: &[Value], serial: &[Value]) -> Vec<Value> {
    let order = cfg::reverse_post_order(body);
    let (defined_in, mut replacements) = (analysis::defining_blocks(body, &order), Replacements::new(body));
    let mut inputs: Vec<Value> = order.iter().flat_map(|&block| analysis::uses(body, block)).collect();
    inputs.sort_unstable();
    inputs.dedup();
    for dropped in inputs.extract_if(.., |value| serial.contains(value)).collect::<Vec<_>>() {
        replacements.set(dropped, body.undef(body.ty(dropped)));
    }
    inputs.retain(|&value| {
        defined_in[value.index()].is_none()
            && (!body[value].op.is_floating() || analysis::variable_at(body, value).is_some())
    });
    inputs.iter().for_each(|&input| replacements.set(input, body.add_param(Function::ENTRY, body.ty(input))));
    replacements.apply(body, &order);
    [counters, &inputs].concat()
}

struct Outliner<'a> {
    out: Builder<'a>,
    partition: &'a Partition,
    slots: &'a Slots,
    lane: Value,
    done: Block,
}

impl Outliner<'_> {
    fn element(&mut self, slot: Value, ty: Type) -> Value {
        let lane = self.out.resize(self.lane, Type::I64, true);
        self.out.ptr_add(slot, lane, ssa::stored_type(ty).bytes().into())
    }

    fn save(&mut self, slot: Value, value: Value) {
        let element = self.element(slot, self.out.ty(value));
        ssa::save(&mut self.out, element, value);
    }

    fn set_flag(&mut self, slot: Value, is_set: bool) {
        let flag = self.out.constant(Type::BOOL, is_set.into());
        self.save(slot, flag);
    }

    /// Starts each lane on its iteration. Gives the induction variables and records, for each of which it has added a parameter.
    fn enter(&mut self, count: Value) -> Vec<Value> {
        let (header, roles, mut counters) = (self.partition.header(), &self.partition.roles, Vec::new());
        [self.slots.busy, self.slots.leaving].into_iter().flatten().for_each(|slot| self.set_flag(slot, false));
        let params = self.out.function[header].params.clone();
        let first = |(&param, role): (&Value, &Role)| match (role, self.out.ty(param)) {
            (&Role::Induction(stride), ty) => {
                counters.push(param);
                let first = self.out.function.add_param(Function::ENTRY, ty);
                advanced(&mut self.out, first, self.lane, stride)
            }
            (Role::Reduction(_), ty) => {
                let element = self.element(self.slots.of[&param], ty);
                self.out.load(ty, element)
            }
            (Role::Serial, ty) if self.partition.keeps_record => {
                counters.push(param);
                self.out.function.add_param(Function::ENTRY, ty)
            }
            (Role::Serial, ty) => self.out.function.undef(ty),
        };
        let start = Edge { to: header, args: params.iter().zip(roles).map(first).collect() };
        if self.partition.leaves_early {
            let is_wanted = self.out.compare(Compare::SLt, self.lane, count);
            self.out.branch(is_wanted, start, self.done);
        } else {
            self.out.end(Terminator::Jump(start));
        }
        counters
    }

    fn rewrite(&mut self, block: Block) {
        let BlockData { params, body, end, .. } = self.out.function[block].clone();
        self.out.function[block].body.clear();
        self.out.block = block;
        for &value in body.iter().filter(|value| self.partition.keeps_record || !self.partition.serial.contains(*value))
        {
            // A lane's share of a total may overflow where the total does not.
            if let (true, Op::NoWrap(op)) = (self.partition.reduced.contains(&value), &self.out.function[value].op) {
                self.out.function[value].op = Op::Binary(*op);
            }
            self.out.function[block].body.push(value);
        }
        for &value in params.iter().chain(&body).filter(|value| self.partition.crossing.contains(value)) {
            self.save(self.slots.of[&value], value);
        }
        if let Some(slot) =
            self.slots.busy.filter(|_| self.partition.busy_blocks.contains(&block) && !self.partition.keeps_record)
        {
            self.set_flag(slot, true);
        }
        self.end(block, end);
    }

    fn changes_record(&mut self, params: &[Value], nexts: &[Value]) -> Value {
        let mut changes = self.out.constant(Type::BOOL, 0);
        for (&param, &next) in params.iter().zip(nexts).filter(|(param, _)| self.partition.serial.contains(*param)) {
            let [old, new] =
                [param, next].map(|value| self.out.cast(Cast::Bitcast, value, self.out.ty(value).as_int()));
            let differs = self.out.compare(Compare::Ne, old, new);
            changes = self.out.binary(Binary::Or, changes, differs);
        }
        changes
    }

    fn end(&mut self, block: Block, mut end: Terminator) {
        let (header, partition) = (self.partition.header(), self.partition);
        if block == header {
            return self.out.end(Terminator::Jump(end.edges()[0].clone()));
        } else if block == partition.latch() {
            let params = self.out.function[header].params.clone();
            for ((param, &next), role) in params.iter().zip(&end.edges()[0].args).zip(&partition.roles) {
                if let Role::Reduction(_) = role {
                    self.save(self.slots.of[param], next);
                }
            }
            if let Some(slot) = self.slots.busy.filter(|_| partition.keeps_record) {
                let changes = self.changes_record(&params, &end.edges()[0].args);
                self.save(slot, changes);
            }
            return self.out.jump(self.done, &[]);
        }
        // One iteration that leaves ends the chunk, and so takes the others with it.
        if let Terminator::Branch(condition, edges) = &mut end
            && edges.iter().any(|edge| !partition.blocks.contains(&edge.to))
        {
            if !partition.blocks.contains(&edges[0].to) {
                edges.swap(0, 1);
                *condition = self.out.not(*condition);
            }
            *condition = self.out.push(Op::Simd(Simd::InAllLanes), Type::BOOL, &[*condition]);
        }
        for edge in end.edges_mut().iter_mut().filter(|edge| !partition.blocks.contains(&edge.to)) {
            self.out.block = self.out.function.add_block();
            self.set_flag(self.slots.leaving.expect("the loop has an early exit"), true);
            self.out.jump(self.done, &[]);
            *edge = self.out.block.into();
        }
        self.out.function[block].end = end;
    }
}
