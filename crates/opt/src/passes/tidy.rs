//! Removing what a function does not need: dead values, parameters with one value, and blocks that only jump.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;

use crate::ssa::Replacements;

/// Says whether it replaced a value or joined blocks, either of which may let `simplify` do more.
pub fn tidy(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    spread_cold(function, &cfg);
    let replaced = replace_constant_params(function, &cfg);
    remove_dead_values(function, &cfg, &cfg.order);
    if skip_empty_blocks(function, &cfg) {
        return join_blocks(function, &Cfg::new(function)) || replaced;
    }
    join_blocks(function, &cfg) || replaced
}

/// What only cold blocks lead to is cold.
fn spread_cold(function: &mut Function, cfg: &Cfg) {
    for &block in &cfg.order[1..] {
        let mut earlier = cfg.preds(block).iter().filter(|pred| cfg.rank(pred.block) < cfg.rank(block));
        function[block].cold |= earlier.all(|pred| function[pred.block].cold);
    }
}

fn incoming(function: &Function, cfg: &Cfg, block: Block, index: usize) -> impl Iterator<Item = Value> {
    cfg.preds(block).iter().map(move |pred| function[pred.block].end.edges()[pred.index].args[index])
}

fn replace_constant_params(function: &mut Function, cfg: &Cfg) -> bool {
    // A round sees through one more level of loops. What is left after these is only slower.
    const MOST_ROUNDS: usize = 12;
    let mut replacements = Replacements::new(function);
    let mut round = || {
        let mut changed = false;
        for &block in &cfg.order[1..] {
            for (index, &param) in function[block].params.iter().enumerate() {
                let others = incoming(function, cfg, block, index).map(|arg| replacements.get(arg));
                let mut others = others.filter(|&arg| arg != param);
                let only = others.next().filter(|&first| others.all(|arg| arg == first));
                drop(others);
                if let Some(only) = only.filter(|_| replacements.get(param) == param) {
                    replacements.set(param, only);
                    changed = true;
                }
            }
        }
        changed
    };
    let changed = (0..MOST_ROUNDS).take_while(|_| round()).count() > 0;
    if changed {
        replacements.apply(function, &cfg.order);
    }
    changed
}

fn live_values(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut param_at = vec![None; function.insts.len()];
    let mut work = Vec::with_capacity(function.insts.len());
    for &block in &cfg.order {
        let data = &function[block];
        for (index, param) in data.params.iter().enumerate() {
            param_at[param.index()] = Some((block, index as u32));
        }
        work.extend(data.body.iter().filter(|&&value| function[value].op.has_effect()));
        work.extend(data.end.operand());
    }
    let mut live = EntitySet::with_capacity(function.insts.len());
    while let Some(value) = work.pop() {
        if live.insert(value) {
            match param_at[value.index()] {
                Some((block, index)) => work.extend(incoming(function, cfg, block, index as usize)),
                None => work.extend_from_slice(&function[value].args),
            }
        }
    }
    live
}

pub(super) fn remove_dead_values(function: &mut Function, cfg: &Cfg, blocks: &[Block]) {
    let live = live_values(function, cfg);
    for &block in blocks {
        function[block].body.retain(|&value| live.contains(value));
        if block == Function::ENTRY || function[block].params.iter().all(|&param| live.contains(param)) {
            continue;
        }
        let mut params = std::mem::take(&mut function[block].params);
        for pred in cfg.preds(block) {
            let mut keep = params.iter().map(|&param| live.contains(param));
            function[pred.block].end.edges_mut()[pred.index].args.retain(|_| keep.next() == Some(true));
        }
        params.retain(|&param| live.contains(param));
        function[block].params = params;
    }
}

/// Points edges past blocks that hold only a jump, and drops branches whose edges are then alike.
fn skip_empty_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        for index in 0..function[block].end.edges().len() {
            let next = &function[function[block].end.edges()[index].to];
            let plain = next.body.is_empty() && next.params.is_empty() && next.unroll == Unroll::Auto;
            if let (true, Terminator::Jump(edge)) = (plain, &next.end) {
                function[block].end.edges_mut()[index] = edge.clone();
                changed = true;
            }
        }
        if let Terminator::Branch(_, [first, second]) = &function[block].end
            && first == second
        {
            function[block].end = Terminator::Jump(first.clone());
            changed = true;
        }
    }
    changed
}

/// Appends to each block the one that it alone jumps to.
fn join_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let mut replacements = None;
    let mut changed = false;
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = &function[block].end
            && cfg.preds(edge.to).len() == 1
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut function[edge.to]);
            for (&param, &arg) in next.params.iter().zip(&edge.args) {
                replacements.get_or_insert_with(|| Replacements::new(function)).set(param, arg);
            }
            function[block].body.extend(next.body);
            function[block].end = next.end;
            changed = true;
        }
    }
    if let Some(replacements) = replacements {
        replacements.apply(function, &cfg.order);
    }
    changed
}
