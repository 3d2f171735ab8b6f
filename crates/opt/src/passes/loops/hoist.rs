//! Moving what a loop does not change out of it: arithmetic, loads, and a running total that is kept in memory.

use lanecl_ir::*;

use super::canonicalise;
use crate::analysis;
use crate::analysis::alias::{Location, Origins};
use crate::analysis::loops::Forest;
use crate::{Facts, ssa};

/// In a loop with more accesses than this, memory is left alone, because every pair would have to be compared.
const MOST_ACCESSES: usize = 256;

/// A hoisted value is live in all of its loop's blocks, and allocating registers takes time for each such pair.
const MOST_LIVE_PAIRS: usize = 50_000;

struct Hoister<'a> {
    facts: &'a Facts<'a>,
    forest: &'a Forest,
    origins: Origins,
    defined_in: Vec<Option<Block>>,
}

/// A plain load or store.
#[derive(Clone, Copy)]
struct MemoryAccess {
    inst: Value,
    block: Block,
    pointer: Value,
    ty: Type,
    location: Location,
    writes: bool,
}

/// Values are not hoisted over a barrier, where each would have to be saved for every work-item.
pub fn hoist(function: &mut Function, facts: &Facts) {
    let forest = canonicalise(function);
    if forest.loops.is_empty() {
        return;
    }
    let (origins, defined_in) =
        (Origins::new(function, &forest.cfg), analysis::defining_blocks(function, &forest.order));
    let mut hoister = Hoister { facts, forest: &forest, origins, defined_in };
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
        // A value that this pass added has no block on record, and is not moved again.
        self.defined_in
            .get(value.index())
            .is_some_and(|block| block.is_none_or(|block| !self.forest.contains(index, block)))
    }

    /// A loop's loads and stores, if nothing else in it reaches memory.
    fn accesses(&self, function: &Function, index: usize) -> Option<Vec<MemoryAccess>> {
        let mut found = Vec::new();
        for &block in self.forest.blocks(index) {
            for &inst in &function[block].body {
                let Inst { op, ty, args, .. } = &function[inst];
                let access = |ty: Type, writes: bool| {
                    let location = self.origins.location(function, args[0], ty);
                    MemoryAccess { inst, block, pointer: args[0], ty, location, writes }
                };
                match op {
                    Op::Load(how) if !how.volatile => found.push(access(*ty, false)),
                    Op::Store(how) if !how.volatile => found.push(access(function.ty(args[1]), true)),
                    Op::LifetimeStart | Op::LifetimeEnd | Op::Libm(_) | Op::Simd(Simd::Prefetch) => {}
                    _ if op.is_pure() => {}
                    _ => return None,
                }
            }
        }
        (found.len() <= MOST_ACCESSES).then_some(found)
    }

    fn hoist_from(&mut self, function: &mut Function, index: usize) {
        let forest = self.forest;
        let (preheader, exits) = (forest.preheader(index), forest.exits(function, index));
        let last_certain = forest.last_certain(function, index);
        let always_runs = |block: Block| forest.dominators.dominates(block, last_certain);
        let accesses = self.accesses(function, index);
        let full = function[preheader].body.len() + MOST_LIVE_PAIRS / forest.blocks(index).len();
        for &block in forest.blocks(index) {
            if function[preheader].body.len() > full {
                break;
            }
            if forest.innermost(block) != Some(index) || function[block].cold {
                continue;
            }
            let mut body = std::mem::take(&mut function[block].body);
            let runs = always_runs(block);
            body.retain(|&value| {
                let inst = &function[value];
                let unchanged = |accesses: &Vec<MemoryAccess>| {
                    let read = self.origins.location(function, inst.args[0], inst.ty);
                    !accesses.iter().any(|access| access.writes && access.location.may_overlap(&read, self.facts))
                };
                let moves = inst.args.iter().all(|&arg| self.is_invariant(index, arg))
                    && match inst.op {
                        Op::Load(_) => runs && accesses.as_ref().is_some_and(unchanged),
                        Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem) => runs,
                        _ => inst.op.is_pure(),
                    };
                if let (true, Some(definition)) = (moves, self.defined_in.get_mut(value.index())) {
                    *definition = Some(preheader);
                    function[preheader].body.push(value);
                    return false;
                }
                true
            });
            function[block].body = body;
        }
        let Some(mut accesses) = self.accesses(function, index).filter(|_| !exits.is_empty()) else { return };
        let is_total = |access: &MemoryAccess| {
            access.writes && self.is_invariant(index, access.pointer) && always_runs(access.block)
        };
        for total in accesses.iter().copied().filter(is_total).collect::<Vec<_>>() {
            let (same, others): (Vec<MemoryAccess>, Vec<MemoryAccess>) =
                accesses.iter().partition(|access| (access.pointer, access.ty) == (total.pointer, total.ty));
            if same.iter().any(|access| !access.writes)
                && !others.iter().any(|access| access.location.may_overlap(&total.location, self.facts))
            {
                keep_in_register(function, &same, preheader, &exits);
                accesses = others;
            }
        }
    }
}

/// Loads a location before the loop and stores it after, and points the loop's accesses at a variable.
fn keep_in_register(function: &mut Function, accesses: &[MemoryAccess], preheader: Block, exits: &[(Block, Block)]) {
    let MemoryAccess { inst, pointer, ty, .. } = accesses[0];
    let place = function[inst].place;
    let slot = function.add_variable("", ty.bytes().into(), 1);
    accesses.iter().for_each(|access| function[access.inst].args[0] = slot);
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
