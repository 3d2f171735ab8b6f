//! Laying out a vector's control flow as nested guards, in space that is linear for any function.
//!
//! This serves where lanes may be waiting at too many blocks for partial linearisation. The blocks follow one another in
//! the forest's order. One that has no lane is skipped, along with all the blocks that it dominates. Lanes wait in the
//! vector's frame, where a block has a slot for its mask and one for each parameter.

use lanecl_ir::*;
use lanecl_opt::analysis::divergence::Shape;
use lanecl_opt::ssa;

use super::Vectoriser;
use crate::env::{allocate_in_frame, in_frame};

/// How a block gets its mask and its parameters.
#[derive(Clone)]
enum Inputs {
    /// It heads a loop, and takes them as parameters. Only the preheader and the latch lead to it.
    Params,
    /// One edge leads to it, from the block that it is nested in, which leaves these values.
    Direct(Values),
    /// They gather at these offsets in the frame.
    Frame(Vec<i64>),
}

/// The output's blocks, for each position in the forest's order.
struct Layout {
    /// Where its guard starts. A last one follows all the blocks.
    starts: Vec<Block>,
    /// The first position past the blocks that are nested in it.
    ends: Vec<usize>,
    inputs: Vec<Inputs>,
}

impl Vectoriser<'_> {
    pub(super) fn nest(&mut self, entry_mask: Option<Value>) {
        self.out.function.remark("every block tests its mask, because work-items may be waiting in too many places");
        let mut layout = self.layout();
        for (position, &block) in self.forest.order.iter().enumerate() {
            self.mask = entry_mask;
            if position > 0 {
                self.guard(block, &layout, entry_mask);
            }
            self.source[block].body.iter().for_each(|&value| self.inst(value));
            self.clear_masks(position, &layout);
            self.send_lanes(block, &mut layout);
        }
    }

    /// The mask's type, and then those of the block's parameters.
    fn input_types(&self, block: Block) -> Vec<Type> {
        let params = self.source[block].params.iter();
        let types = params.map(|&param| self.type_for(self.source.ty(param), self.divergence.shape(param)));
        [self.mask_type()].into_iter().chain(types).collect()
    }

    fn layout(&mut self) -> Layout {
        let (forest, count) = (self.forest, self.forest.order.len());
        let starts = [Function::ENTRY].into_iter().chain((0..count).map(|_| self.out.function.add_block())).collect();
        let mut layout = Layout { starts, ends: (1..=count).collect(), inputs: vec![Inputs::Params; count] };
        for (position, &block) in forest.order.iter().enumerate().skip(1).rev() {
            let (parent, types) = (forest.position(forest.parent(block)), self.input_types(block));
            layout.ends[parent] = layout.ends[parent].max(layout.ends[position]);
            if forest.headed_by(block).is_some() {
                types.into_iter().for_each(|ty| _ = self.out.function.add_param(layout.starts[position], ty));
            } else if forest.cfg.preds(block).len() == 1 && forest.follows(block).is_none() {
                layout.inputs[position] = Inputs::Direct(Values::new());
            } else {
                let offsets = types.into_iter().map(|ty| allocate_in_frame(self.frame_bytes, ssa::stored_type(ty)));
                layout.inputs[position] = Inputs::Frame(offsets.collect());
            }
        }
        layout
    }

    /// Fetches a block's inputs, and skips it if it has no lane.
    fn guard(&mut self, block: Block, layout: &Layout, entry_mask: Option<Value>) {
        let position = self.forest.position(block);
        self.out.block = layout.starts[position];
        let inputs: Values = match &layout.inputs[position] {
            Inputs::Params => self.out.function[self.out.block].params[..].into(),
            Inputs::Direct(values) => values.clone(),
            Inputs::Frame(offsets) => {
                self.input_types(block).into_iter().zip(offsets).map(|(ty, &offset)| self.fetch(ty, offset)).collect()
            }
        };
        for (param, &input) in self.source[block].params.iter().zip(&inputs[1..]) {
            self.values[param.index()] = Some(input);
        }
        self.mask = if self.divergence.is_convergent(block) { entry_mask } else { Some(inputs[0]) };
        if self.forest.headed_by(block).is_none() {
            let (any, body) = (self.simd(Simd::Any, Type::BOOL, &[inputs[0]]), self.out.function.add_block());
            self.out.branch(any, body, layout.starts[layout.ends[position]]);
            self.out.block = body;
        }
    }

    fn fetch(&mut self, ty: Type, offset: i64) -> Value {
        let slot = in_frame(&mut self.out, offset);
        ssa::restore(&mut self.out, ty, slot)
    }

    fn put(&mut self, offset: i64, value: Value) {
        let slot = in_frame(&mut self.out, offset);
        ssa::save(&mut self.out, slot, value);
    }

    /// No lane is bound for a block before the one that it is nested in has run.
    fn clear_masks(&mut self, position: usize, layout: &Layout) {
        let no_lanes = self.out.constant(self.mask_type(), 0);
        let mut child = position + 1;
        while child < layout.ends[position] {
            if let Inputs::Frame(offsets) = &layout.inputs[child] {
                self.put(offsets[0], no_lanes);
            }
            child = layout.ends[child];
        }
    }

    /// Hands the block's lanes to its successors, and goes on to the next block in order, or round the loop.
    fn send_lanes(&mut self, block: Block, layout: &mut Layout) {
        let end = &self.source[block].end;
        let masks = match *end {
            Terminator::Branch(condition, _) => self.split_mask(condition),
            Terminator::Jump(_) => [self.active(); 2],
            _ => {
                let result = end.operand().map(|result| self.vector(result));
                return self.out.end(Terminator::Return(result));
            }
        };
        let mut onward = Edge::from(layout.starts[self.forest.position(block) + 1]);
        for (edge, mask) in end.edges().iter().zip(masks) {
            let (params, target) = (&self.source[edge.to].params, self.forest.position(edge.to));
            let args =
                edge.args.iter().zip(params).map(|(&arg, &param)| self.as_shape(arg, self.divergence.shape(param)));
            let inputs: Values = [mask].into_iter().chain(args).collect();
            match &mut layout.inputs[target] {
                Inputs::Params => onward = Edge { to: layout.starts[target], args: inputs },
                Inputs::Direct(values) => *values = inputs,
                Inputs::Frame(offsets) => self.join_waiting_lanes(params, &inputs, offsets),
            }
        }
        self.out.end(Terminator::Jump(onward));
    }

    fn join_waiting_lanes(&mut self, params: &[Value], inputs: &[Value], offsets: &[i64]) {
        let mask = inputs[0];
        let waiting = self.fetch(self.mask_type(), offsets[0]);
        let all = self.out.binary(Binary::Or, waiting, mask);
        self.put(offsets[0], all);
        for ((&param, &new), &offset) in params.iter().zip(&inputs[1..]).zip(&offsets[1..]) {
            let old = self.fetch(self.out.ty(new), offset);
            let merged = if self.divergence.shape(param) == Shape::Varying {
                self.blend(mask, self.source.ty(param), new, old)
            } else {
                // All the lanes that come take one edge.
                let is_taken = self.simd(Simd::Any, Type::BOOL, &[mask]);
                self.out.select(is_taken, new, old)
            };
            self.put(offset, merged);
        }
    }
}
