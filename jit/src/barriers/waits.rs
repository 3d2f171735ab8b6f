//! Loops that may wait for another work-item, such as a spin lock. They must let the others run.

use lanecl_ir::*;
use lanecl_opt::loops::Forest;

use crate::divergence::{self, Divergence, Shape, UNIFORM};
use crate::usage::polls;

/// Makes each loop yield on its back edge if when it ends depends on an atomic or volatile read inside it.
/// `callee_polls` tells which calls may do such a read. Says whether there was such a loop.
pub fn yield_in_waits(function: &mut Function, callee_polls: &dyn Fn(FunctionId) -> bool) -> bool {
    let forest = divergence::normalise(function);
    let reads = |inst: &Inst| polls(&inst.op) || inst.op.callee().is_some_and(callee_polls);
    let mut latches = Vec::new();
    for index in 0..forest.loops.len() {
        let insts = || forest.blocks(index).iter().flat_map(|&block| &function[block].body).copied();
        let sources: Vec<Value> = insts().filter(|&value| reads(&function[value])).collect();
        if sources.is_empty() || is_retry(function, &forest, index, &sources) {
            continue;
        }
        // What was read can also reach the loop's test through memory, if the loop stores it.
        let is_load = |value: &Value| matches!(function[*value].op, Op::Load(_) | Op::Call(_));
        let mut tainted = influence(function, &forest, &sources);
        let leaks = |value: Value| match &function[value] {
            inst if inst.op.callee().is_some() => sources.contains(&value),
            inst => matches!(inst.op, Op::Store(_)) && may_be_private(function, inst.args[0]),
        };
        if insts().any(leaks) {
            let reloads = insts()
                .filter(is_load)
                .filter(|&load| function[load].args.iter().any(|&arg| may_be_private(function, arg)));
            tainted = influence(function, &forest, &reloads.chain(sources.iter().copied()).collect::<Vec<_>>());
        }
        let header = forest.loops[index].header;
        if tainted.arrival(header).waiting != tainted.arrival(forest.preheader(index)).waiting {
            latches.push(forest.latch(index));
        }
    }
    for &latch in &latches {
        Builder::new(function, latch).push(Op::Simd(Simd::Yield), Type::VOID, &[]);
    }
    !latches.is_empty()
}

fn may_be_private(function: &Function, pointer: Value) -> bool {
    matches!(function.ty(pointer).space(), Some(Space::Private | Space::Generic))
}

/// What depends on some values, by data or by control: exactly what would vary if only they did.
fn influence(function: &Function, forest: &Forest, sources: &[Value]) -> Divergence {
    Divergence::new(function, forest, &|known, value| match function[value].op {
        _ if sources.contains(&value) => Shape::Varying,
        Op::Param => UNIFORM,
        _ => known.of_operands(&function[value]),
    })
}

/// Whether a loop only retries a compare-and-swap that expects what it last read. That fails only because another
/// has succeeded, so it needs no help. A lock expects a value of its own choosing.
fn is_retry(function: &Function, forest: &Forest, index: usize, sources: &[Value]) -> bool {
    let swaps: Vec<Value> =
        sources.iter().copied().filter(|&value| function[value].op == Op::Atomic(Atomic::CompareExchange)).collect();
    let [swap] = swaps[..] else { return false };
    let is_read =
        |value: &Value| matches!(function[*value].op, Op::Load(_) | Op::Atomic(Atomic::Load | Atomic::CompareExchange));
    let exits = forest.exits(function, index);
    let tested = |(from, _): &(Block, Block)| {
        function[*from].end.operand().is_some_and(|test| comes_from(function, forest, test, &|value| value == swap, 0))
    };
    let after_swap = forest
        .blocks(index)
        .iter()
        .any(|&block| function[block].body.contains(&swap) && forest.dominators.dominates(block, forest.latch(index)));
    sources.iter().all(is_read)
        && after_swap
        && exits.iter().any(tested)
        && is_copy_of(function, forest, function[swap].args[1], &|value| is_read(&value), 0)
}

const DEEPEST: u32 = 6;

fn incoming(function: &Function, forest: &Forest, param: Value) -> Values {
    let found = forest
        .order
        .iter()
        .find_map(|&block| Some((block, function[block].params.iter().position(|&own| own == param)?)));
    let preds = found.iter().flat_map(|&(block, at)| forest.cfg.preds(block).iter().map(move |pred| (pred, at)));
    preds.map(|(pred, at)| function[pred.block].end.edges()[pred.index].args[at]).collect()
}

/// Whether a value is computed from a chosen one.
fn comes_from(function: &Function, forest: &Forest, value: Value, chosen: &dyn Fn(Value) -> bool, depth: u32) -> bool {
    let inputs =
        if function[value].op == Op::Param { incoming(function, forest, value) } else { function[value].args.clone() };
    chosen(value)
        || (depth < DEEPEST && inputs.iter().any(|&input| comes_from(function, forest, input, chosen, depth + 1)))
}

/// Whether a value has, by some path, exactly the bits of a chosen one.
fn is_copy_of(function: &Function, forest: &Forest, value: Value, chosen: &dyn Fn(Value) -> bool, depth: u32) -> bool {
    let inst = &function[value];
    let inputs = match inst.op {
        // The last is the one that a loop's back edge brings.
        Op::Param => incoming(function, forest, value).last().copied().into_iter().collect(),
        Op::Cast(Cast::Bitcast) => inst.args.clone(),
        Op::Select => inst.args[1..].into(),
        _ => Values::new(),
    };
    chosen(value)
        || (depth < DEEPEST && inputs.iter().any(|&input| is_copy_of(function, forest, input, chosen, depth + 1)))
}
