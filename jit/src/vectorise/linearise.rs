//! Laying out a vector's control flow by partial linearisation, as its [`Schedule`] says.
//!
//! Lanes that wait at a block are a mask and the values of that block's parameters. These travel as parameters of
//! every block that runs in the meantime, and simplifying removes the ones that never change.

use lanecl_ir::*;
use lanecl_opt::analysis::divergence::Schedule;
use smallvec::SmallVec;

use super::Vectoriser;

/// The lanes that are bound for a block, and what they bring.
#[derive(Clone)]
struct PendingLanes {
    block: Block,
    mask: Value,
    args: Values,
}

type PendingList = SmallVec<[PendingLanes; 2]>;

/// A block of the output, with its parameters: for its own lanes, then for those that wait elsewhere.
struct OutputBlock {
    block: Block,
    pending: PendingList,
}

impl<'a> Vectoriser<'a> {
    fn schedule(&self) -> &'a Schedule {
        self.divergence.schedule().expect("a function without one is laid out by `nest`")
    }

    pub(super) fn linearise(&mut self, entry_mask: Option<Value>) {
        let source = self.source;
        let mut outputs: Vec<Option<OutputBlock>> = source.blocks.keys().map(|_| None).collect();
        for &block in &self.forest.order[1..] {
            outputs[block.index()] = Some(self.output_block(block));
        }
        for &block in &self.forest.order {
            self.mask = entry_mask;
            let mut waiting: &[PendingLanes] = &[];
            if let Some(OutputBlock { block: output, pending }) = &outputs[block.index()] {
                self.out.block = *output;
                waiting = &pending[1..];
                self.enter(block, &pending[0], waiting, &outputs);
            }
            source[block].body.iter().for_each(|&value| self.inst(value));
            self.leave(block, waiting, &outputs);
        }
    }

    fn output_block(&mut self, block: Block) -> OutputBlock {
        let output = self.out.function.add_block();
        let (source, schedule) = (self.source, self.schedule());
        let waiter = |&block: &Block| {
            let mask = self.out.function.add_param(output, self.mask_type());
            let param = |&param: &Value| {
                let ty = self.type_for(self.source.ty(param), self.divergence.shape(param));
                self.out.function.add_param(output, ty)
            };
            PendingLanes { block, mask, args: source[block].params.iter().map(param).collect() }
        };

        OutputBlock { block: output, pending: [block].iter().chain(schedule.waiting(block)).map(waiter).collect() }
    }

    fn enter(&mut self, block: Block, own: &PendingLanes, waiting: &[PendingLanes], outputs: &[Option<OutputBlock>]) {
        for (param, &arg) in self.source[block].params.iter().zip(&own.args) {
            self.values[param.index()] = Some(arg);
        }
        if !waiting.is_empty() {
            self.mask = Some(own.mask);
        }
        let is_guarded = self.schedule().is_guarded(self.source, self.forest, block);
        if is_guarded {
            let body = self.out.function.add_block();
            let any = self.simd(Simd::Any, Type::BOOL, &[own.mask]);
            let skip = self.edge_to(waiting[0].block, waiting, outputs);
            self.out.branch(any, body, skip);
            self.out.block = body;
        }
        // A block that runs even with no lane is not rare.
        self.out.function[self.out.block].cold =
            self.source[block].cold && (is_guarded || !self.schedule().may_be_empty(block));
    }

    fn leave(&mut self, block: Block, waiting: &[PendingLanes], outputs: &[Option<OutputBlock>]) {
        let active = self.active();
        let end = match &self.source[block].end {
            Terminator::Unreachable => Terminator::Unreachable,
            Terminator::Return(result) => Terminator::Return(result.map(|result| self.vector(result))),
            Terminator::Jump(edge) => {
                Terminator::Jump(self.take(block, std::slice::from_ref(edge), &[active], waiting, outputs))
            }
            Terminator::Branch(condition, edges) if self.divergence.is_uniform(*condition) => {
                let (condition, from) = (self.value(*condition), self.out.block);
                let sides = edges.each_ref().map(|edge| {
                    self.out.block = from;
                    let side = self.add_block(false);
                    self.out.block = side;
                    let onward = self.take(block, std::slice::from_ref(edge), &[active], waiting, outputs);
                    self.out.end(Terminator::Jump(onward));
                    side.into()
                });
                self.out.block = from;
                Terminator::Branch(condition, sides)
            }
            Terminator::Branch(condition, edges) => {
                let masks = self.split_mask(*condition);
                Terminator::Jump(self.take(block, edges, &masks, waiting, outputs))
            }
        };
        self.out.end(end);
    }

    /// Sends lanes along edges, to join those that wait already. Gives the edge that the vector takes.
    fn take(
        &mut self,
        from: Block,
        edges: &[Edge],
        masks: &[Value],
        waiting: &[PendingLanes],
        outputs: &[Option<OutputBlock>],
    ) -> Edge {
        let mut pending: PendingList = waiting.into();
        for (edge, &mask) in edges.iter().zip(masks) {
            let params = &self.source[edge.to].params;
            let args =
                edge.args.iter().zip(params).map(|(&arg, &param)| self.as_shape(arg, self.divergence.shape(param)));
            let args: Values = args.collect();
            let Some(waiter) = pending.iter_mut().find(|waiter| waiter.block == edge.to) else {
                pending.push(PendingLanes { block: edge.to, mask, args });
                continue;
            };
            waiter.mask = self.out.binary(Binary::Or, waiter.mask, mask);
            for ((held, arg), &param) in waiter.args.iter_mut().zip(args).zip(params) {
                *held = self.blend(mask, self.source.ty(param), arg, *held);
            }
        }
        self.edge_to(self.schedule().destinations(self.forest, from, edges)[0], &pending, outputs)
    }

    fn edge_to(&mut self, block: Block, pending: &[PendingLanes], outputs: &[Option<OutputBlock>]) -> Edge {
        let output = outputs[block.index()].as_ref().expect("no edge leads to the entry");
        let mut args = Values::new();
        for expected in &output.pending {
            match pending.iter().find(|waiter| waiter.block == expected.block) {
                Some(waiter) => args.extend([waiter.mask].into_iter().chain(waiter.args.iter().copied())),
                None => {
                    args.push(self.out.constant(self.mask_type(), 0));
                    args.extend(expected.args.iter().map(|&param| self.out.function.undef(self.out.ty(param))));
                }
            }
        }
        Edge { to: output.block, args }
    }
}
