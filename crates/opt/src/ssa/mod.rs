//! Editing SSA form. To mend it after a change of the graph, values are demoted to variables and promoted again.

mod promote;

use std::cell::Cell;

use lanecl_ir::*;

pub use promote::{argument_budget, promote, promote_chosen, promote_with};

use crate::analysis::{defining_blocks, uses};

/// Replacements of values by others, applied to a whole function at once.
pub struct Replacements(Vec<Cell<Option<Value>>>);

impl Replacements {
    pub fn new(function: &Function) -> Self {
        Self(vec![Cell::new(None); function.insts.len()])
    }

    pub fn set(&mut self, old: Value, new: Value) {
        let new = self.get(new);
        if old != new {
            self.0[old.index()].set(Some(new));
        }
    }

    pub fn get(&self, mut value: Value) -> Value {
        let next = |value: Value| self.0.get(value.index()).and_then(Cell::get);
        while let Some(new) = next(value) {
            // Halving the path keeps a long chain of replacements from being walked for each use.
            let Some(newer) = next(new) else { return new };
            self.0[value.index()].set(Some(newer));
            value = newer;
        }
        value
    }

    pub fn apply(&self, function: &mut Function, blocks: &[Block]) {
        for &block in blocks {
            map_uses(function, block, |value| self.get(value));
        }
    }
}

/// Changes every operand in a block.
pub fn map_uses(function: &mut Function, block: Block, mut map: impl FnMut(Value) -> Value) {
    let data = &mut function.blocks[block];
    for &value in &data.body {
        function.insts[value].args.iter_mut().for_each(|arg| *arg = map(*arg));
    }
    data.end.map_uses(map);
}

/// Rebuilds a block's body. `visit` gets each instruction with a builder in its place, and says whether to keep it.
pub fn rebuild(function: &mut Function, block: Block, mut visit: impl FnMut(&mut Builder, Value) -> bool) {
    let body = std::mem::take(&mut function[block].body);
    let end = std::mem::take(&mut function[block].end);
    function[block].body.reserve(body.len());
    let mut builder = Builder::new(function, block);
    for value in body {
        builder.place = builder.function[value].place;
        if visit(&mut builder, value) {
            builder.function[builder.block].body.push(value);
        }
    }
    builder.end(end);
}

/// Replaces instructions. Where `expand` gives a value, it stands for the instruction. It may add blocks.
/// Says whether anything changed.
pub fn expand_insts(function: &mut Function, mut expand: impl FnMut(&mut Builder, Value) -> Option<Value>) -> bool {
    let mut replacements = Replacements::new(function);
    let mut changed = false;
    for block in cfg::reverse_post_order(function) {
        rebuild(function, block, |builder, value| {
            if changed {
                builder.function[value].args.iter_mut().for_each(|arg| *arg = replacements.get(*arg));
            }
            let Some(new) = expand(builder, value) else { return true };
            replacements.set(value, new);
            changed = true;
            false
        });
    }
    if changed {
        function.blocks.values_mut().for_each(|block| block.end.map_uses(|value| replacements.get(value)));
    }
    changed
}

/// Keeps values in variables, so that the graph may change freely until [`promote`] runs.
/// Each is stored where it is defined, and loaded by the other blocks that use it. Gives each one's variable.
pub fn demote(function: &mut Function, blocks: &[Block], chosen: impl Fn(Value) -> bool) -> Vec<Option<Value>> {
    let defined_in = defining_blocks(function, blocks);
    let mut slots = vec![None; defined_in.len()];
    for &block in blocks {
        let foreign =
            |value: &Value| defined_in[value.index()].is_some_and(|definition| definition != block) && chosen(*value);
        for value in uses(function, block).filter(foreign).collect::<Vec<_>>() {
            slots[value.index()].get_or_insert_with(|| function.add_variable("", 0, 1));
        }
    }
    for &block in blocks {
        let slot = |value: &Value| slots.get(value.index()).copied().flatten();
        let body = std::mem::take(&mut function[block].body);
        let mut end = std::mem::take(&mut function[block].end);
        let params = function[block].params.clone();
        let mut builder = Builder::new(function, block);
        let fetch = |builder: &mut Builder, value: Value| match slot(&value) {
            Some(slot) if defined_in[value.index()] != Some(block) => builder.load(builder.ty(value), slot),
            _ => value,
        };
        params.iter().for_each(|param| slot(param).into_iter().for_each(|slot| builder.store(slot, *param)));
        for value in body {
            for index in 0..builder.function[value].args.len() {
                let arg = builder.function[value].args[index];
                builder.function[value].args[index] = fetch(&mut builder, arg);
            }
            builder.function[block].body.push(value);
            slot(&value).into_iter().for_each(|slot| builder.store(slot, value));
        }
        end.map_uses(|value| fetch(&mut builder, value));
        builder.end(end);
    }
    slots
}

/// The type in which memory holds a value. A `bool` has no form there, and becomes 0 or -1.
pub fn stored_type(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(Scalar::I32) } else { ty }
}

/// Stores a value of any type, as its [`stored_type`].
pub fn save(builder: &mut Builder, pointer: Value, value: Value) {
    let stored = builder.cast(Cast::SExt, value, stored_type(builder.ty(value)));
    builder.store(pointer, stored);
}

/// Loads what [`save`] stored.
pub fn restore(builder: &mut Builder, ty: Type, pointer: Value) -> Value {
    let stored = builder.load(stored_type(ty), pointer);
    if ty.is_bool() { builder.compare_const(Compare::SLt, stored, 0) } else { stored }
}
