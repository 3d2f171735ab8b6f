//! Putting loops in the canonical form that [`Forest`] describes, which the loop passes and the vectoriser count on.

use lanecl_ir::cfg::Pred;
use lanecl_ir::*;

use super::close_loops;
use super::irreducible::{DEEPEST_NEST, make_reducible};
use crate::analysis::loops::Forest;
use crate::copy::split_edges;

/// Gives each loop one header, a preheader, one latch and exit blocks of its own. Gives the loops as they then are.
pub fn canonicalise(function: &mut Function) -> Forest {
    let mut forest = Forest::find(function);
    if !forest.is_reducible(function) {
        make_reducible(function);
        forest = Forest::find(function);
    }
    if forest.loops.is_empty() {
        return forest;
    }
    if split_exits(function, &forest) {
        forest = Forest::find(function);
    }
    if split_entries(function, &forest) {
        forest = Forest::find(function);
    }
    forest
}

/// Gives a function the form that divergence analysis needs: one return, and canonical loops in loop-closed SSA form.
pub fn canonicalise_for_divergence(function: &mut Function) -> Forest {
    merge_returns(function);
    let forest = canonicalise(function);
    close_loops(function, &forest);
    forest
}

/// Merges the loops that are nested too deeply into one, and gives every cycle one header.
pub fn limit_nesting(function: &mut Function) {
    let forest = Forest::unordered(function);
    if !forest.is_reducible(function) || forest.loops.iter().any(|inner| inner.depth > DEEPEST_NEST) {
        make_reducible(function);
    }
}

fn split_exits(function: &mut Function, forest: &Forest) -> bool {
    let count = function.blocks.len();
    for &block in forest.order.iter().filter(|&&block| forest.cfg.preds(block).len() > 1) {
        for pred in forest.cfg.preds(block) {
            if forest.innermost(pred.block).is_some_and(|inner| !forest.contains(inner, block)) {
                split_edges(function, &[*pred], block);
            }
        }
    }
    function.blocks.len() > count
}

fn split_entries(function: &mut Function, forest: &Forest) -> bool {
    let count = function.blocks.len();
    for (index, data) in forest.loops.iter().enumerate() {
        let (back, entries): (Vec<Pred>, Vec<Pred>) =
            forest.cfg.preds(data.header).iter().partition(|pred| forest.contains(index, pred.block));
        for preds in [entries, back] {
            if preds.len() > 1 || !matches!(function[preds[0].block].end, Terminator::Jump(_)) {
                split_edges(function, &preds, data.header);
            }
        }
    }
    function.blocks.len() > count
}

fn merge_returns(function: &mut Function) {
    let mut ends = cfg::reverse_post_order(function);
    ends.retain(|&block| function[block].end.edges().is_empty());
    if !matches!(ends[..], [only] if matches!(function[only].end, Terminator::Return(_))) {
        let exit = function.add_block();
        let result = (!function.result.is_void()).then(|| function.add_param(exit, function.result));
        function[exit].end = Terminator::Return(result);
        for block in ends {
            let value =
                result.map(|_| function[block].end.operand().unwrap_or_else(|| function.undef(function.result)));
            function[block].end = Terminator::Jump(Edge::new(exit, value.as_slice()));
        }
    }
}
