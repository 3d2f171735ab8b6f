//! Renumbering a function in the order in which passes walk it.

use cranelift_entity::EntityRef;

use crate::{Block, Function, Inst, Op, Value, cfg};

impl Function {
    /// Drops the blocks and values that the entry does not reach, and numbers the rest in reverse post-order.
    ///
    /// Passes then walk memory in order, which keeps a large function's cost in proportion once it outgrows the cache.
    pub fn compact(&mut self) {
        let order = cfg::reverse_post_order(self);
        let (mut old_insts, mut old_blocks) = (std::mem::take(&mut self.insts), std::mem::take(&mut self.blocks));
        self.floating.clear();
        let mut blocks = vec![Self::ENTRY; old_blocks.len()];
        order.iter().enumerate().for_each(|(rank, block)| blocks[block.index()] = Block::new(rank));
        let mut values: Vec<Option<Value>> = vec![None; old_insts.len()];
        // A definition comes before its uses in this order, so only a floating value is first met as an operand.
        let mut moved = |function: &mut Self, value: Value| {
            if let Some(new) = values[value.index()] {
                return new;
            }
            let Inst { op, ty, args, place } = &mut old_insts[value];
            let inst =
                Inst { op: std::mem::replace(op, Op::Undef), ty: *ty, args: std::mem::take(args), place: *place };
            let new =
                if inst.op.is_floating() { function.floating(inst.op, inst.ty) } else { function.insts.push(inst) };
            *values[value.index()].insert(new)
        };
        for block in order {
            let mut data = std::mem::take(&mut old_blocks[block]);
            for value in data.params.iter_mut().chain(&mut data.body) {
                *value = moved(self, *value);
                for index in 0..self[*value].args.len() {
                    self[*value].args[index] = moved(self, self[*value].args[index]);
                }
            }
            data.end.map_uses(|value| moved(self, value));
            data.end.edges_mut().iter_mut().for_each(|edge| edge.to = blocks[edge.to.index()]);
            self.blocks.push(data);
        }
    }

    /// Compacts the function, and drops the variables that it does not use. It must have no debug information.
    pub fn drop_unused_variables(&mut self) {
        if self.blocks.is_empty() {
            return;
        }
        self.compact();
        let old = std::mem::take(&mut self.variables);
        // After compacting, each address is one floating value.
        for inst in self.insts.values_mut() {
            if let Op::VariableAddr(variable) = &mut inst.op {
                *variable = self.variables.push(old[*variable].clone());
            }
        }
        // That renews the table of floating values.
        self.compact();
    }
}
