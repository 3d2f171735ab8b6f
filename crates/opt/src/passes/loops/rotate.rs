//! Moving a loop's test from its top to its bottom. Then an iteration takes one branch, and the body is sure to run once
//! the loop is entered, which lets loads be hoisted from it.

use lanecl_ir::*;

use super::canonicalise;
use crate::analysis;
use crate::copy::Copier;
use crate::ssa;

/// The longest test that is worth having twice.
const LONGEST_HEADER: usize = 12;

/// Says whether any loop was rotated.
pub fn rotate(function: &mut Function) -> bool {
    let forest = canonicalise(function);
    let should_rotate = |&index: &usize| {
        let (header, latch) = (forest.loops[index].header, forest.latch(index));
        let exits = forest.exits(function, index);
        let body = &function[header].body;
        let tests_at_bottom = function[latch].body.is_empty()
            && matches!(forest.cfg.preds(latch), [pred] if exits.iter().any(|&(from, _)| from == pred.block));
        let can_copy = |&value: &Value| function[value].op.is_pure() || matches!(function[value].op, Op::Load(_));
        // Around a barrier, a second test would only make more regions.
        let has_barrier = || {
            forest
                .blocks(index)
                .iter()
                .flat_map(|&block| &function[block].body)
                .any(|&value| function[value].op == Op::Barrier)
        };
        exits.iter().any(|&(from, _)| from == header)
            && !tests_at_bottom
            && body.len() <= LONGEST_HEADER
            && body.iter().all(can_copy)
            && !has_barrier()
    };
    let chosen: Vec<usize> = (0..forest.loops.len()).filter(should_rotate).collect();
    if chosen.is_empty() {
        return false;
    }
    let headers: Vec<Block> = chosen.iter().map(|&index| forest.loops[index].header).collect();
    let in_header = analysis::defining_blocks(function, &headers);
    ssa::demote(function, &forest.order, |value| in_header[value.index()].is_some());
    for (index, header) in chosen.into_iter().zip(headers) {
        let mut copier = Copier::default();
        copier.copy_blocks(function, &[header]);
        function[forest.preheader(index)].end.edges_mut()[0].to = copier.blocks[&header];
    }
    ssa::promote(function);
    true
}
