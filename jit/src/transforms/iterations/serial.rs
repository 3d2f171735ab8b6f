//! The serial part of a loop, as a scalar loop over those of a chunk's iterations that have any.

use lanecl_ir::*;
use lanecl_opt::copy::Copier;
use lanecl_opt::ssa;

use super::chunks::{Slots, advanced};
use super::partition::{Partition, Role};

/// `busy` has a bit for each such iteration. `carried` are the header's parameters at the start of the chunk, and the
/// serial ones among them are brought to its end.
pub fn add_loop(out: &mut Builder, partition: &Partition, slots: &Slots, busy: Value, carried: &mut [Value]) {
    let positions: Vec<usize> = (0..carried.len()).filter(|&at| partition.roles[at] == Role::Serial).collect();
    let firsts: Values = positions.iter().map(|&at| carried[at]).collect();
    let [round, after] = [(); 2].map(|()| out.function.add_block());
    let [current, lasts] = [round, after]
        .map(|block| Values::from_iter(firsts.iter().map(|&first| out.function.add_param(block, out.ty(first)))));
    let left = out.function.add_param(round, Type::I64);
    repeat_while_any(out, busy, round, after, &firsts);

    out.block = round;
    let lane = out.push(Op::Unary(Unary::Ctz), Type::I64, &[left]);
    let mut body = Body { out, partition, slots, lane, copier: Copier::default() };
    body.enter(carried, &current);
    let nexts = body.copy_blocks();
    let below = out.binary_const(Binary::Add, left, u64::MAX);
    let rest = out.binary(Binary::And, left, below);
    repeat_while_any(out, rest, round, after, &nexts);

    out.block = after;
    positions.into_iter().zip(lasts).for_each(|(at, last)| carried[at] = last);
}

fn repeat_while_any(out: &mut Builder, bits: Value, round: Block, after: Block, values: &[Value]) {
    let any = out.compare_const(Compare::Ne, bits, 0);
    out.branch(any, Edge::new(round, &[values, &[bits]].concat()), Edge::new(after, values));
}

struct Body<'a, 'f> {
    out: &'a mut Builder<'f>,
    partition: &'a Partition,
    slots: &'a Slots,
    lane: Value,
    /// For the serial values, the induction variables, and the blocks that matter.
    copier: Copier,
}

impl Body<'_, '_> {
    /// Jumps to the copy of the first block that matters.
    fn enter(&mut self, carried: &[Value], serial: &[Value]) {
        let partition = self.partition;
        for block in partition.serial_blocks() {
            let copy = self.out.function.add_block();
            self.copier.blocks.insert(block, copy);
            for param in
                self.out.function[block].params.clone().into_iter().filter(|param| partition.serial.contains(param))
            {
                self.copier.values.insert(param, self.out.function.add_param(copy, self.out.ty(param)));
            }
        }
        let params = self.out.function[partition.header()].params.clone();
        for ((param, &first), role) in params.into_iter().zip(carried).zip(&partition.roles) {
            if let Role::Induction(stride) = *role {
                self.copier.values.insert(param, advanced(self.out, first, self.lane, stride));
            }
        }
        self.out.jump(self.landing(partition.header()), serial);
    }

    fn landing(&self, block: Block) -> Block {
        self.copier.blocks[&self.partition.landings[&block]]
    }

    /// A value of the original loop, as it is in this iteration.
    fn value(&mut self, value: Value) -> Value {
        let Inst { op, ty, args, .. } = self.out.function[value].clone();
        if self.partition.recomputed.contains(&value) {
            let args: Values = args.iter().map(|&arg| self.value(arg)).collect();
            self.out.push(op, ty, &args)
        } else if self.partition.crossing.contains(&value) {
            let element = self.out.ptr_add(self.slots.of[&value], self.lane, ssa::stored_type(ty).bytes().into());
            ssa::restore(self.out, ty, element)
        } else {
            self.copier.value(value)
        }
    }

    fn args(&mut self, edge: &Edge) -> Values {
        let args: Values = self.partition.serial_args(self.out.function, edge).map(|(_, arg)| arg).collect();
        args.into_iter().map(|arg| self.value(arg)).collect()
    }

    /// Leaves the builder at the end of the latch's copy, and gives the serial values for the next iteration.
    fn copy_blocks(&mut self) -> Values {
        let partition = self.partition;
        for block in partition.serial_blocks() {
            self.out.block = self.copier.blocks[&block];
            for value in
                self.out.function[block].body.clone().into_iter().filter(|value| partition.serial.contains(value))
            {
                let Inst { op, ty, args, .. } = self.out.function[value].clone();
                let args: Values = args.iter().map(|&arg| self.value(arg)).collect();
                self.copier.values.insert(value, self.out.push(op, ty, &args));
            }
            if block != partition.latch() {
                self.end(block);
            }
        }
        self.args(&self.out.function[partition.latch()].end.edges()[0].clone())
    }

    fn end(&mut self, block: Block) {
        let edges: Vec<Edge> = self.partition.inner_edges(self.out.function, block).cloned().collect();
        let edges: Vec<Edge> =
            edges.iter().map(|edge| Edge { to: self.landing(edge.to), args: self.args(edge) }).collect();
        match self.partition.serial_condition(self.out.function, block) {
            Some(condition) => {
                let condition = self.value(condition);
                self.out.branch(condition, edges[0].clone(), edges[1].clone());
            }
            None => self.out.end(Terminator::Jump(edges[0].clone())),
        }
    }
}
