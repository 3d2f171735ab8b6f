//! Carrying values across the splits that barriers and yields leave, where the work-group's other vectors run.
//!
//! A value that is live across a split is recomputed if that is cheap, kept once if the whole work-group has the same,
//! and otherwise saved in the vector's frame where it is defined.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::ssa;
use rustc_hash::FxHashMap;

use super::crossing::{Crossing, find_crossing};
use super::rematerialise::Recipes;
use super::split::Split;
use crate::env::{allocate_in_frame, in_frame};

/// How one value gets across.
#[derive(Clone, Copy)]
enum Storage {
    Recomputed,
    /// One variable has what this region's vectors start from, and the other what they leave for the next.
    Shared {
        incoming: Value,
        outgoing: Value,
    },
    /// At this offset in the vector's frame.
    Saved {
        offset: i64,
    },
}

/// Rewrites the function so that nothing but variables and frames crosses a split.
/// `is_shared` tells which values are the same for all of a work-group's vectors.
pub fn carry_values(
    function: &mut Function,
    splits: &mut [Split],
    is_shared: &dyn Fn(Value) -> bool,
    frame_bytes: &mut u64,
) {
    let cfg = Cfg::new(function);
    let Crossing { values, by_split } = find_crossing(function, &cfg, splits);
    let layout = Layout::new(function, &cfg, &values, &|value| by_split.is_some() && is_shared(value), frame_bytes);
    let slots = ssa::demote(function, &cfg.order, |value| layout.storage(value).is_some());
    cfg.order[1..].iter().for_each(|&block| layout.save_definitions(function, block));
    match by_split {
        Some(by_split) => {
            splits.iter_mut().zip(by_split).for_each(|(split, live)| layout.restore_at(function, split, &live, &slots))
        }
        None => layout.restore_at_each_use(function, &slots),
    }
}

/// The storage of each value that crosses a split.
struct Layout {
    storage: Vec<Option<Storage>>,
    recipes: Recipes,
}

impl Layout {
    fn new(
        function: &mut Function,
        cfg: &Cfg,
        crossing: &[Value],
        is_shared: &dyn Fn(Value) -> bool,
        frame_bytes: &mut u64,
    ) -> Self {
        let (recipes, mut storage) = (Recipes::new(function, cfg), vec![None; function.insts.len()]);
        for &value in crossing {
            storage[value.index()] = Some(if recipes.contains(value) {
                Storage::Recomputed
            } else if is_shared(value) {
                Storage::Shared { incoming: function.add_variable("", 0, 1), outgoing: function.add_variable("", 0, 1) }
            } else {
                Storage::Saved { offset: allocate_in_frame(frame_bytes, ssa::stored_type(function.ty(value))) }
            });
        }
        Self { storage, recipes }
    }

    fn storage(&self, value: Value) -> Option<Storage> {
        self.storage.get(value.index()).copied().flatten()
    }

    /// Saves each value of a block as soon as it is defined.
    fn save_definitions(&self, function: &mut Function, block: Block) {
        let (params, body) = (function[block].params.clone(), std::mem::take(&mut function[block].body));
        let mut builder = Builder::new(function, block);
        params.into_iter().for_each(|param| self.save(&mut builder, param));
        for value in body {
            builder.function[block].body.push(value);
            self.save(&mut builder, value);
        }
    }

    fn save(&self, builder: &mut Builder, value: Value) {
        match self.storage(value) {
            Some(Storage::Shared { outgoing, .. }) => builder.store(outgoing, value),
            Some(Storage::Saved { offset }) => {
                let pointer = in_frame(builder, offset);
                ssa::save(builder, pointer, value);
            }
            Some(Storage::Recomputed) | None => {}
        }
    }

    fn restore(&self, builder: &mut Builder, value: Value) -> Value {
        match self.storage(value).expect("every live value has storage") {
            Storage::Recomputed => self.recipes.recompute(builder, value),
            Storage::Shared { incoming, .. } => builder.load(builder.ty(value), incoming),
            Storage::Saved { offset } => {
                let (ty, pointer) = (builder.ty(value), in_frame(builder, offset));
                ssa::restore(builder, ty, pointer)
            }
        }
    }

    /// Restores the values that are live across a split, into the variables that they were demoted to.
    fn restore_at(&self, function: &mut Function, split: &mut Split, live: &[Value], slots: &[Option<Value>]) {
        let body = std::mem::take(&mut function[split.resume].body);
        let mut builder = Builder::new(function, split.resume);
        for &value in live {
            if let Some(Storage::Shared { incoming, outgoing }) = self.storage(value) {
                split.shared_copies.push((builder.ty(value), outgoing, incoming));
            }
            let restored = self.restore(&mut builder, value);
            builder.store(slots[value.index()].expect("a live value is used in another block"), restored);
        }
        function[split.resume].body.extend(body);
    }

    /// Restores a value in place of each load of the variable that it was demoted to.
    fn restore_at_each_use(&self, function: &mut Function, slots: &[Option<Value>]) {
        function.remark("values are reloaded at each use, because too many are live across too many barriers");
        let owners: FxHashMap<Value, Value> =
            (0..).zip(slots).filter_map(|(at, slot)| Some(((*slot)?, Value::new(at)))).collect();
        ssa::expand_insts(function, |builder, value| {
            let load = Some(&builder.function[value]).filter(|inst| matches!(inst.op, Op::Load(_)))?;
            owners.get(&load.args[0]).map(|&owner| self.restore(builder, owner))
        });
    }
}
