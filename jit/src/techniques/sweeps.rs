//! Loops that sweep through memory in long steps, as a grid-stride loop does.
//!
//! One vector that runs such a loop to its end touches a sliver of each page, which defeats the cache and the
//! prefetcher. If it yields after each round, its neighbours take the same round next, and memory is read in order.

use lanecl_ir::*;
use lanecl_opt::loops::Forest;

use crate::barriers::pauses;
use crate::divergence::{self, Divergence, Shape, UNIFORM};
use crate::env::{Env, word};
use crate::vectorise::shapes;

/// How far back an address or a step is traced.
const DEEPEST: u32 = 6;
/// How many of a loop's accesses are traced.
const MOST_RUNS: usize = 32;

/// A loop that could advance together with its neighbours'.
pub struct Sweep {
    latch: Block,
    /// Its step comes from the size of the whole range, so it is sure to be long.
    pub is_grid_stride: bool,
}

/// The outermost loops in which the lanes share a run of global memory that moves from round to round.
pub fn find(kernel: &mut Function, small_objects: bool) -> Vec<Sweep> {
    let forest = divergence::normalise(kernel);
    let divergence = shapes::analyse(kernel, &forest, &vec![UNIFORM; kernel.params().len()], small_objects);
    let outermost = (0..forest.loops.len()).filter(|&index| forest.loops[index].parent.is_none());
    outermost.filter_map(|index| sweep(kernel, &forest, &divergence, index)).collect()
}

fn sweep(function: &Function, forest: &Forest, divergence: &Divergence, index: usize) -> Option<Sweep> {
    let insts = || forest.blocks(index).iter().flat_map(|&block| &function[block].body).map(|&value| &function[value]);
    if insts().any(|inst| pauses(&inst.op)) {
        return None;
    }
    let is_run = |pointer: &Value| {
        function.ty(*pointer).space() == Some(Space::Global)
            && matches!(divergence.shape(*pointer), Shape::Strided(stride) if stride != 0)
    };
    let accesses = insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_)));
    let runs: Vec<Value> = accesses.map(|inst| inst.args[0]).filter(is_run).take(MOST_RUNS).collect();
    let latch = forest.latch(index);
    let counters = function[forest.loops[index].header].params.iter().zip(&function[latch].end.edges()[0].args);
    let moves_run = |counter: Value| runs.iter().any(|&run| comes_from(function, run, &|value| value == counter, 0));
    let is_range_size = |value: Value| {
        let first_words = [word::GLOBAL_SIZE, word::NUM_GROUPS];
        matches!(Env::of(&function[value].op), Some(Env::Word(index)) if first_words.contains(&index))
    };
    let sweeps = counters.filter(|(counter, _)| moves_run(**counter));
    let is_grid_stride = sweeps.map(|(_, &next)| comes_from(function, next, &is_range_size, 0)).max()?;
    Some(Sweep { latch, is_grid_stride })
}

fn comes_from(function: &Function, value: Value, chosen: &dyn Fn(Value) -> bool, depth: u32) -> bool {
    let inst = &function[value];
    chosen(value)
        || (depth < DEEPEST
            && inst.op.is_lanewise()
            && inst.args.iter().any(|&arg| comes_from(function, arg, chosen, depth + 1)))
}

impl Sweep {
    pub fn yield_each_round(&self, kernel: &mut Function) {
        Builder::new(kernel, self.latch).push(Op::Simd(Simd::Yield), Type::VOID, &[]);
    }
}
