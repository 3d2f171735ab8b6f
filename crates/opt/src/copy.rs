//! Copying blocks, within a function or from another.

use lanecl_ir::*;
use rustc_hash::FxHashMap;

/// What the values and blocks of an original became.
#[derive(Default)]
pub struct Copier {
    pub values: FxHashMap<Value, Value>,
    pub blocks: FxHashMap<Block, Block>,
}

impl Copier {
    /// The copy of a value, or the value itself if it was not copied.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// Copies instructions, given with definitions before uses, to the builder's position.
    pub fn copy_insts(&mut self, out: &mut Builder, insts: &[Value]) {
        for &value in insts {
            let Inst { op, ty, args, .. } = out.function[value].clone();
            let args: Values = args.iter().map(|&arg| self.value(arg)).collect();
            self.values.insert(value, out.push(op, ty, &args));
        }
    }

    /// Copies blocks, given with definitions before uses. Edges to other blocks stay as they are.
    pub fn copy_blocks(&mut self, function: &mut Function, blocks: &[Block]) {
        for &block in blocks {
            self.blocks.insert(block, function.add_block());
        }
        for &block in blocks {
            let copy = self.blocks[&block];
            let mut data = function[block].clone();
            for value in data.params.iter_mut().chain(&mut data.body) {
                let mut inst = function[*value].clone();
                inst.args.iter_mut().for_each(|arg| *arg = self.value(*arg));
                let new = function.insts.push(inst);
                self.values.insert(std::mem::replace(value, new), new);
            }
            data.end.map_uses(|value| self.value(value));
            for edge in data.end.edges_mut() {
                edge.to = self.blocks.get(&edge.to).copied().unwrap_or(edge.to);
            }
            function[copy] = data;
        }
    }
}

/// Points edges at a new block, which passes their arguments on. Gives that block.
pub fn split_edges(function: &mut Function, preds: &[cfg::Pred], to: Block) -> Block {
    let block = function.add_block();
    let redirect = |pred: &cfg::Pred| {
        let edge = &mut function[pred.block].end.edges_mut()[pred.index];
        std::mem::replace(edge, Edge::new(block, &[])).args
    };
    let incoming: Vec<Values> = preds.iter().map(redirect).collect();
    let mut args = incoming[0].clone();
    // Where all the edges agree, a parameter would only hide what the argument is.
    for at in (0..args.len()).filter(|&at| incoming.iter().any(|other| other[at] != incoming[0][at])) {
        args[at] = function.add_param(block, function.ty(args[at]));
        for (pred, passed) in preds.iter().zip(&incoming) {
            function[pred.block].end.edges_mut()[pred.index].args.push(passed[at]);
        }
    }
    function[block].end = Terminator::Jump(Edge { to, args });
    function[block].cold = function[to].cold;

    block
}
