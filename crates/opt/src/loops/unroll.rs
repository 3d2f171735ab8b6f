//! Unrolling loops whose number of rounds is constant, which turns their indices into constants.

use lanecl_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Forest;
use crate::copy::Copier;
use crate::eval;
use crate::origin::root;

/// The most instructions that a loop may become: by default, when that may free a private array, and when asked.
const PLAIN_LIMIT: usize = 96;
const ARRAY_LIMIT: usize = 1600;
const ASKED_LIMIT: usize = 16_000;
/// No function grows past this.
const LARGEST_FUNCTION: usize = 50_000;

/// Unrolls the loops that it should and that hold no other such loop. Says whether there was one.
pub fn unroll(function: &mut Function) -> bool {
    let forest = Forest::new(function);
    let mut room = LARGEST_FUNCTION.saturating_sub(crate::size(function));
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
        let most = limit(function, &forest, index).min(room) / size;
        if let Some(rounds) = count_rounds(function, &forest, index, most.max(1)) {
            room = room.saturating_sub(rounds * size);
            forest.enclosing(blocks[0]).for_each(|outer| must_wait[outer] = true);
            chosen.push((index, rounds));
        }
    }
    if !chosen.is_empty() {
        super::close_loops(function, &forest);
    }
    for &(index, rounds) in &chosen {
        peel(function, &forest, index, rounds + 1);
    }
    !chosen.is_empty()
}

fn limit(function: &Function, forest: &Forest, index: usize) -> usize {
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
    let plain = if insts().any(|inst| inst.op == Op::Simd(Simd::Surely)) { 4 * PLAIN_LIMIT } else { PLAIN_LIMIT };
    match function[forest.loops[index].header].unroll {
        Unroll::Never | Unroll::By(1) => 0,
        Unroll::Full => ASKED_LIMIT,
        _ if insts().any(indexes_array) && !nest().any(searches) => ARRAY_LIMIT,
        // Each copy of a barrier would be a region of its own.
        _ if insts().any(|inst| inst.op == Op::Barrier) || !forest.loops[index].is_innermost => 0,
        // What an inner loop reads may then turn out to be the same in each round of the outer one.
        _ if forest.loops[index].parent.is_some() => 2 * plain,
        _ => plain,
    }
}

/// Runs the loop's counters, and gives how often its latch is passed at most, if that is no more than `most`.
fn count_rounds(function: &Function, forest: &Forest, index: usize, most: usize) -> Option<usize> {
    let (header, latch) = (forest.loops[index].header, forest.latch(index));
    let args = |block: Block| &function[block].end.edges()[0].args;
    let mut tests = forest.exits(function, index);
    tests.retain(|&(from, _)| forest.dominators.dominates(from, latch) && forest.innermost(from) == Some(index));
    let mut params: Vec<Option<u64>> =
        args(forest.preheader(index)).iter().map(|&arg| function.as_const(arg)).collect();
    let mut known = FxHashMap::default();
    for round in 0..=most {
        known.clear();
        known.extend(function[header].params.iter().copied().zip(params));
        let mut decided = false;
        for &(from, to) in &tests {
            let Terminator::Branch(condition, edges) = &function[from].end else { continue };
            match evaluate(function, *condition, &mut known, 0) {
                Some(bit) if edges[1 - bit as usize].to == to => return Some(round),
                outcome => decided |= outcome.is_some(),
            }
        }
        if !decided {
            return None;
        }
        params = args(latch).iter().map(|&arg| evaluate(function, arg, &mut known, 0)).collect();
    }
    None
}

fn evaluate(function: &Function, value: Value, known: &mut FxHashMap<Value, Option<u64>>, depth: u32) -> Option<u64> {
    const DEEPEST: u32 = 8;
    let inst = &function[value];
    if inst.ty.is_vector() || inst.op.is_floating() || depth > DEEPEST {
        return function.as_const(value).filter(|_| !inst.ty.is_vector());
    }
    if let Some(&bits) = known.get(&value) {
        return bits;
    }
    let args =
        inst.args.iter().take_while(|_| inst.op.is_lanewise()).map(|&arg| evaluate(function, arg, known, depth + 1));
    let args: Option<SmallVec<[u64; 3]>> = args.collect();
    let bits = args.and_then(|args| eval::lane(&inst.op, inst.ty, function.ty(*inst.args.first()?), &args, None));
    known.insert(value, bits);
    bits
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
