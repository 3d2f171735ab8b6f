//! Unrolling loops whose trip count is constant, which turns their indices into constants.

use lanecl_ir::*;

use super::canonicalise;
use crate::analysis;
use crate::analysis::alias::root;
use crate::analysis::evolution::Evolution;
use crate::analysis::loops::Forest;
use crate::analysis::trip_count::max_trip_count;
use crate::copy::Copier;

/// The most instructions that a loop may become: by default, when that may free a private array, and when asked.
const PLAIN_LIMIT: usize = 96;
const ARRAY_LIMIT: usize = 1600;
const ASKED_LIMIT: usize = 16_000;
/// The same, for a loop with barriers that will be dropped.
const EXCHANGE_LIMIT: usize = 600;
/// No function grows past this.
const LARGEST_FUNCTION: usize = 50_000;

/// Unrolls the loops that it should and that hold no other such loop. Says whether there was one.
pub fn unroll(function: &mut Function, barriers_are_cheap: bool) -> bool {
    let forest = canonicalise(function);
    let mut room = LARGEST_FUNCTION.saturating_sub(analysis::size(function));
    let mut must_wait = vec![false; forest.loops.len()];
    let mut chosen = Vec::new();
    for index in (0..forest.loops.len()).rev() {
        let blocks = forest.blocks(index);
        let size = blocks
            .iter()
            .filter(|&&block| !function[block].cold)
            .map(|&block| function[block].body.len())
            .sum::<usize>()
            .max(1);
        if must_wait[index] {
            continue;
        }
        let limit = limit(function, &forest, index, barriers_are_cheap).min(room);
        // A loop of two iterations costs little to unroll, and its counter mostly chooses between two cases.
        let most = (limit / size).max(if size <= limit { 2 } else { 0 });
        if let Some(trips) = max_trip_count(function, &forest, index, most.max(1)) {
            room = room.saturating_sub(trips * size);
            forest.enclosing(blocks[0]).for_each(|outer| must_wait[outer] = true);
            chosen.push((index, trips));
        }
    }
    if !chosen.is_empty() {
        super::close_loops(function, &forest);
    }
    for &(index, trips) in &chosen {
        peel(function, &forest, index, trips + 1);
    }
    !chosen.is_empty()
}

fn limit(function: &Function, forest: &Forest, index: usize, barriers_are_cheap: bool) -> usize {
    let insts = || forest.blocks(index).iter().flat_map(|&block| &function[block].body).map(|&value| &function[value]);
    let indexes_array = |inst: &Inst| {
        matches!(inst.op, Op::PtrAdd(_))
            && function.as_const(inst.args[1]).is_none()
            && matches!(function[root(function, inst.args[0])].op, Op::VariableAddr(_))
    };
    let nest = || forest.blocks(index).iter().filter_map(|&block| forest.headed_by(block));
    // Where an inner loop can end early, its counter is no constant afterwards, so the array stays in memory.
    let searches = |inner: usize| inner != index && forest.exits(function, inner).len() > 1;
    // Bounds tests swell a loop, and many of them fold once its counter is a constant.
    let plain = if insts().any(|inst| inst.op == Op::Simd(Simd::InAllLanes)) { 4 * PLAIN_LIMIT } else { PLAIN_LIMIT };
    let has_barrier = insts().any(|inst| inst.op == Op::Barrier);
    let counts_evenly = || {
        let evolution = Evolution::new(function, forest, index);
        evolution.carried().iter().any(|carried| evolution.constant_stride(carried.param).is_some_and(|step| step != 0))
    };
    match function[forest.loops[index].header].unroll {
        Unroll::Never | Unroll::By(1) => 0,
        Unroll::Full => ASKED_LIMIT,
        _ if insts().any(indexes_array) && !nest().any(searches) => ARRAY_LIMIT,
        // A counter that doubles or halves says which work-items exchange data, so a constant makes a fixed pattern.
        _ if has_barrier && barriers_are_cheap && !counts_evenly() => EXCHANGE_LIMIT,
        // Each copy of a barrier would be a region of its own.
        _ if has_barrier || !forest.loops[index].is_innermost => 0,
        // What an inner loop reads may then turn out to be the same in each iteration of the outer one.
        _ if forest.loops[index].parent.is_some() => 2 * plain,
        _ => plain,
    }
}

/// Puts `copies` copies of the body in place of the loop. The last one's latch is never reached.
fn peel(function: &mut Function, forest: &Forest, index: usize, copies: usize) {
    let (header, latch) = (forest.loops[index].header, forest.latch(index));
    let mut previous = forest.preheader(index);
    let mut copier = Copier::default();
    for _ in 0..copies {
        copier.copy_blocks(function, forest.blocks(index));
        function[copier.blocks[&header]].unroll = Unroll::Auto;
        function[previous].end.edges_mut()[0].to = copier.blocks[&header];
        previous = copier.blocks[&latch];
    }
    function[previous].end = Terminator::Unreachable;
}
