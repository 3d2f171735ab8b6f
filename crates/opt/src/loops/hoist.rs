//! Moving what a loop does not change out of it: arithmetic, loads, and a running total that is kept in memory.

use lanecl_ir::*;

use super::Forest;
use crate::origin::{Origins, are_apart, may_alias};
use crate::{Facts, ssa};

/// In a loop with more accesses than this, memory is left alone, because every pair would have to be compared.
const MOST_ACCESSES: usize = 256;

/// A hoisted value is live in all of its loop's blocks, and allocating registers takes time for each such pair.
const MOST_LIVE_PAIRS: usize = 50_000;

struct Hoister<'a> {
    facts: &'a Facts<'a>,
    forest: &'a Forest,
    origins: Origins,
    homes: Vec<Option<Block>>,
}

/// A plain load or store.
#[derive(Clone, Copy)]
struct Touch {
    inst: Value,
    block: Block,
    place: (Value, Type),
    writes: bool,
}

/// Values are not hoisted over a barrier, where each would have to be saved for every work-item.
pub fn hoist(function: &mut Function, facts: &Facts) {
    let forest = Forest::new(function);
    if forest.loops.is_empty() {
        return;
    }
    let (origins, homes) = (Origins::new(function, &forest.cfg), ssa::homes(function, &forest.order));
    let mut hoister = Hoister { facts, forest: &forest, origins, homes };
    let variables = function.variables.len();
    for index in (0..forest.loops.len()).rev() {
        let mut insts = forest.blocks(index).iter().flat_map(|&block| &function[block].body);
        if !insts.any(|&value| matches!(function[value].op, Op::Barrier | Op::Simd(Simd::Yield))) {
            hoister.hoist_from(function, index);
        }
    }
    if function.variables.len() > variables {
        ssa::promote(function);
    }
}

impl Hoister<'_> {
    fn is_invariant(&self, index: usize, value: Value) -> bool {
        // A value that this pass added has no home on record, and is not moved again.
        self.homes.get(value.index()).is_some_and(|home| home.is_none_or(|home| !self.forest.contains(index, home)))
    }

    /// A loop's loads and stores, if nothing else in it touches memory.
    fn touches(&self, function: &Function, index: usize) -> Option<Vec<Touch>> {
        let mut found = Vec::new();
        for &block in self.forest.blocks(index) {
            for &inst in &function[block].body {
                let Inst { op, ty, args, .. } = &function[inst];
                match op {
                    Op::Load(access) if !access.volatile => {
                        found.push(Touch { inst, block, place: (args[0], *ty), writes: false })
                    }
                    Op::Store(access) if !access.volatile => {
                        found.push(Touch { inst, block, place: (args[0], function.ty(args[1])), writes: true });
                    }
                    Op::LifetimeStart | Op::LifetimeEnd | Op::Libm(_) | Op::Simd(Simd::Prefetch) => {}
                    _ if op.is_pure() => {}
                    _ => return None,
                }
            }
        }
        (found.len() <= MOST_ACCESSES).then_some(found)
    }

    fn overlap(&self, function: &Function, a: (Value, Type), b: (Value, Type)) -> bool {
        let roots = [a.0, b.0].map(|pointer| self.origins.of(function, pointer));
        may_alias(function, self.facts, roots[0], roots[1]) && !are_apart(function, a, b)
    }

    fn hoist_from(&mut self, function: &mut Function, index: usize) {
        let forest = self.forest;
        let (preheader, exits) = (forest.preheader(index), forest.exits(function, index));
        let ends = exits.iter().map(|&(from, _)| from);
        let last_sure = ends.fold(forest.latch(index), |mut above, end| {
            while !forest.dominators.dominates(above, end) {
                above = forest.dominators.parent(above);
            }
            above
        });
        let always_runs = |block: Block| forest.dominators.dominates(block, last_sure);
        let touches = self.touches(function, index);
        let full = function[preheader].body.len() + MOST_LIVE_PAIRS / forest.blocks(index).len();
        for &block in forest.blocks(index) {
            if function[preheader].body.len() > full {
                break;
            }
            if forest.innermost(block) != Some(index) || function[block].cold {
                continue;
            }
            let mut body = std::mem::take(&mut function[block].body);
            let sure = always_runs(block);
            body.retain(|&value| {
                let inst = &function[value];
                let unchanged = |touches: &Vec<Touch>| {
                    !touches
                        .iter()
                        .any(|touch| touch.writes && self.overlap(function, touch.place, (inst.args[0], inst.ty)))
                };
                let moves = inst.args.iter().all(|&arg| self.is_invariant(index, arg))
                    && match inst.op {
                        Op::Load(_) => sure && touches.as_ref().is_some_and(unchanged),
                        Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem) => sure,
                        _ => inst.op.is_pure(),
                    };
                if let (true, Some(home)) = (moves, self.homes.get_mut(value.index())) {
                    *home = Some(preheader);
                    function[preheader].body.push(value);
                    return false;
                }
                true
            });
            function[block].body = body;
        }
        let Some(mut touches) = self.touches(function, index).filter(|_| !exits.is_empty()) else { return };
        let is_total =
            |touch: &Touch| touch.writes && self.is_invariant(index, touch.place.0) && always_runs(touch.block);
        for total in touches.iter().copied().filter(is_total).collect::<Vec<_>>() {
            let (same, others): (Vec<Touch>, Vec<Touch>) = touches.iter().partition(|touch| touch.place == total.place);
            if same.iter().any(|touch| !touch.writes)
                && !others.iter().any(|touch| self.overlap(function, touch.place, total.place))
            {
                keep_in_register(function, &same, preheader, &exits);
                touches = others;
            }
        }
    }
}

/// Loads a place before the loop and stores it after, and points the loop's accesses at a variable.
fn keep_in_register(function: &mut Function, touches: &[Touch], preheader: Block, exits: &[(Block, Block)]) {
    let ((pointer, ty), place) = (touches[0].place, function[touches[0].inst].place);
    let slot = function.add_variable("", ty.bytes().into(), 1);
    touches.iter().for_each(|touch| function[touch.inst].args[0] = slot);
    let mut builder = Builder { function, block: preheader, place };
    let first = builder.load(ty, pointer);
    builder.store(slot, first);
    for &(_, exit) in exits {
        builder.block = exit;
        let last = builder.load(ty, slot);
        builder.store(pointer, last);
        builder.function[exit].body.rotate_right(2);
    }
}
