//! Trading branches for selections, which cost less in lanes than masks do.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;

use crate::analysis;
use crate::ssa::Replacements;

/// The most work that runs needlessly for one side of a branch.
const BUDGET: u32 = 10;
const LONGEST_JOINED: usize = 256;

/// Says whether anything changed.
pub fn if_convert(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut entries: Vec<usize> = function.blocks.keys().map(|block| cfg.preds(block).len()).collect();
    let mut replacements = Replacements::new(function);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        while flatten(function, block, &mut entries, &mut replacements) {
            changed = true;
        }
    }
    if changed {
        replacements.apply(function, &cfg.order);
        return true;
    }
    thread_jumps(function)
}

fn cost(function: &Function, inst: &Inst) -> u32 {
    use Binary::*;
    match inst.op {
        Op::Binary(SDiv | UDiv | SRem | URem) if function.as_const(inst.args[1]).is_none() => BUDGET + 1,
        Op::Binary(SDiv | UDiv | SRem | URem | FDiv) | Op::Unary(Unary::Sqrt) => 4,
        Op::Cast(Cast::Bitcast | Cast::Space) | Op::Extract(_) | Op::Build | Op::Splat => 0,
        _ if inst.op.is_pure() => 1,
        _ => BUDGET + 1,
    }
}

/// Where an edge leads once a cheap block on it is run in advance, and that block.
fn beyond(function: &Function, edge: &Edge, entries: &[usize]) -> (Edge, Option<Block>) {
    let side = &function[edge.to];
    let work = side
        .body
        .iter()
        .try_fold(0, |sum, &value| Some(sum + cost(function, &function[value])).filter(|&sum| sum <= BUDGET));
    match &side.end {
        Terminator::Jump(next)
            if entries[edge.to.index()] == 1 && side.params.is_empty() && !side.cold && work.is_some() =>
        {
            (next.clone(), Some(edge.to))
        }
        _ => (edge.clone(), None),
    }
}

fn flatten(function: &mut Function, block: Block, entries: &mut [usize], replacements: &mut Replacements) -> bool {
    let Terminator::Branch(condition, edges) = &function[block].end else { return false };
    let condition = *condition;
    let [(first, first_side), (second, second_side)] = edges.each_ref().map(|edge| beyond(function, edge, entries));
    if first.to != second.to {
        return false;
    }
    for side in [first_side, second_side].into_iter().flatten() {
        let body = std::mem::take(&mut function[side]).body;
        function[block].body.extend(body);
    }
    let mut builder = Builder::new(function, block);
    let choose = |(&x, &y): (&Value, &Value)| if x == y { x } else { builder.select(condition, x, y) };
    let args: Values = first.args.iter().zip(&second.args).map(choose).collect();
    builder.jump(first.to, &args);
    entries[first.to.index()] -= 1;
    // Joining lets the branch around this one be flattened too. A long tail is left to `tidy`, which copies it once.
    if entries[first.to.index()] == 1 && function[first.to].body.len() <= LONGEST_JOINED {
        let join = std::mem::take(&mut function[first.to]);
        join.params.iter().zip(&args).for_each(|(&param, &arg)| replacements.set(param, arg));
        function[block].body.extend(join.body);
        function[block].end = join.end;
    }
    true
}

/// Sends an edge that passes a constant to a block that only branches on it, as `a && b` does, straight on.
pub fn thread_jumps(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let only_branches = |block: &&Block| match (&function[**block].end, &function[**block].params[..]) {
        (Terminator::Branch(condition, _), [param]) => condition == param && function[**block].body.is_empty(),
        _ => false,
    };
    let heads_loop = |block: Block| cfg.preds(block).iter().any(|pred| cfg.rank(pred.block) >= cfg.rank(block));
    let forks: Vec<Block> =
        cfg.order[1..].iter().filter(only_branches).copied().filter(|&block| !heads_loop(block)).collect();
    if forks.is_empty() {
        return false;
    }
    let mut use_counts = vec![0u32; function.insts.len()];
    cfg.order
        .iter()
        .flat_map(|&block| analysis::uses(function, block))
        .for_each(|value| use_counts[value.index()] += 1);
    let mut changed = false;
    for fork in forks.into_iter().rev() {
        if use_counts[function[fork].params[0].index()] > 1 {
            continue;
        }
        for pred in cfg.preds(fork) {
            if let Some(bit) = function.as_const(function[pred.block].end.edges()[pred.index].args[0]) {
                function[pred.block].end.edges_mut()[pred.index] = function[fork].end.edges()[1 - bit as usize].clone();
                changed = true;
            }
        }
    }
    changed
}
