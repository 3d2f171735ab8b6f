//! Giving a cycle that `goto` enters at several blocks a single header, which sends each entry on by a number.
//!
//! The same kind of header merges a nest of loops into one. A state machine made of `goto`s would otherwise become a
//! nest as deep as it has states.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use rustc_hash::FxHashSet;

use crate::ssa;

/// Loop passes take time for each loop around a block, so no nest is left deeper than this.
pub(super) const DEEPEST_NEST: u32 = 24;
/// A cycle with several entries, inside this many others like it, has all its loops merged.
const MOST_NESTED_HEADERS: u32 = 3;

pub(super) fn make_reducible(function: &mut Function) {
    let (order, own_variables) = (cfg::reverse_post_order(function), function.variables.len());
    ssa::demote(function, &order, |_| true);
    // The bodies of the loops at one depth, each with the number of added headers around it.
    let mut bodies = vec![(order, 0)];
    for depth in 1..=DEEPEST_NEST {
        let cfg = Cfg::new(function);
        for (body, headers) in std::mem::take(&mut bodies) {
            for mut cycle in cycles(function, &cfg, &body) {
                let inside: FxHashSet<Block> = cycle.iter().copied().collect();
                let is_entry = |block: &Block| cfg.preds(*block).iter().any(|pred| !inside.contains(&pred.block));
                let entries: Vec<Block> = cycle.iter().copied().filter(is_entry).collect();
                if depth == DEEPEST_NEST || (entries.len() > 1 && headers == MOST_NESTED_HEADERS) {
                    let is_target =
                        |block: &Block| cfg.preds(*block).iter().any(|pred| cfg.rank(pred.block) >= cfg.rank(*block));
                    cycle.retain(|block| is_entry(block) || is_target(block));
                    add_header(function, &cfg, &cycle);
                    function.remark("loops that are deeply nested or entangled by goto are merged into one");
                } else if let [header] = entries[..] {
                    cycle.retain(|&block| block != header);
                    bodies.push((cycle, headers));
                } else {
                    add_header(function, &cfg, &entries);
                    bodies.push((cycle, headers + 1));
                }
            }
        }
        if bodies.is_empty() {
            break;
        }
    }
    // The checks may still have to see the function's own variables.
    ssa::promote_chosen(function, &|variable| variable.index() >= own_variables);
}

/// The strongly connected sets of more than one block among `blocks`, by Kosaraju's method.
fn cycles(function: &Function, cfg: &Cfg, blocks: &[Block]) -> Vec<Vec<Block>> {
    let mut unseen: FxHashSet<Block> = blocks.iter().copied().collect();
    let mut finished = Vec::new();
    for &start in blocks {
        let mut stack: Vec<(Block, usize)> = unseen.take(&start).map(|block| (block, 0)).into_iter().collect();
        while let Some((block, next)) = stack.pop() {
            let Some(edge) = function[block].end.edges().get(next) else {
                finished.push(block);
                continue;
            };
            stack.push((block, next + 1));
            stack.extend(unseen.take(&edge.to).map(|block| (block, 0)));
        }
    }
    unseen.extend(blocks);
    let mut found = Vec::new();
    for start in finished.into_iter().rev() {
        let mut set: Vec<Block> = unseen.take(&start).into_iter().collect();
        let mut next = 0;
        while let Some(&block) = set.get(next) {
            set.extend(cfg.preds(block).iter().filter_map(|pred| unseen.take(&pred.block)));
            next += 1;
        }
        if set.len() > 1 {
            found.push(set);
        }
    }
    found
}

fn add_header(function: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let header = function.add_block();
    let chosen = function.add_param(header, Type::I32);
    let mut cases = Vec::new();
    for (number, &entry) in entries.iter().enumerate() {
        let params = function[entry].params.clone();
        let slots: Vec<Value> = params.iter().map(|_| function.add_variable("", 0, 1)).collect();
        for pred in cfg.preds(entry) {
            let block = function.add_block();
            let edge = std::mem::replace(&mut function[pred.block].end.edges_mut()[pred.index], block.into());
            let mut builder = Builder::new(function, block);
            slots.iter().zip(edge.args).for_each(|(&slot, arg)| builder.store(slot, arg));
            let number = builder.constant(Type::I32, number as u64);
            builder.jump(header, &[number]);
        }
        let block = function.add_block();
        let mut builder = Builder::new(function, block);
        let args: Values =
            params.iter().zip(slots).map(|(&param, slot)| builder.load(builder.ty(param), slot)).collect();
        builder.jump(entry, &args);
        cases.push((number as u64, block));
    }
    Builder::new(function, header).switch(chosen, &cases[1..], cases[0].1);
}
