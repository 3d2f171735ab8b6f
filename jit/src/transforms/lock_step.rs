//! Lock-step loops: a work-group's vectors take each iteration of a loop in turn.
//!
//! One vector that runs a grid-stride loop to its end touches a sliver of each page, which defeats the cache and the
//! prefetcher. If it yields after each iteration, its neighbours take the same one next, and memory is read in order.

use lanecl_ir::*;
use lanecl_opt::analysis::divergence::{Divergence, Shape, lanes};
use lanecl_opt::analysis::evolution::Evolution;
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::loops;

use crate::barriers::is_yield_point;
use crate::env::{Env, word};

/// How many instructions may lie between the size of the range and a counter's next value.
const DEEPEST: u32 = 6;

/// A loop that could run in lock step with the other vectors of its work-group.
pub struct LockStepLoop {
    latch: Block,
    /// Its step comes from the size of the whole range, so it is sure to be long.
    pub is_grid_stride: bool,
}

/// The outermost loops in which the lanes access evenly spaced global memory, at an address that each iteration moves.
pub fn find(kernel: &mut Function, small_objects: bool) -> Vec<LockStepLoop> {
    let forest = loops::canonicalise_for_divergence(kernel);
    let divergence = lanes::analyse_kernel(kernel, &forest, small_objects);
    let outermost = (0..forest.loops.len()).filter(|&index| forest.loops[index].parent.is_none());
    outermost.filter_map(|index| candidate(kernel, &forest, &divergence, index)).collect()
}

fn candidate(function: &Function, forest: &Forest, divergence: &Divergence, index: usize) -> Option<LockStepLoop> {
    let insts = || forest.blocks(index).iter().flat_map(|&block| &function[block].body).map(|&value| &function[value]);
    if insts().any(|inst| is_yield_point(&inst.op)) {
        return None;
    }
    let is_strided = |pointer: &Value| {
        function.ty(*pointer).space() == Some(Space::Global)
            && matches!(divergence.shape(*pointer), Shape::Strided(stride) if stride != 0)
    };
    let accesses = insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_)));
    let evolution = Evolution::new(function, forest, index);
    // An address need not be affine: it may also have an inner loop's counter in it.
    let counters = evolution.sources(accesses.map(|inst| inst.args[0]).filter(is_strided));
    let is_grid_stride = counters.map(|counter| comes_from_range_size(function, counter.next, DEEPEST)).max()?;
    Some(LockStepLoop { latch: forest.latch(index), is_grid_stride })
}

fn comes_from_range_size(function: &Function, value: Value, depth: u32) -> bool {
    let inst = &function[value];
    let operands = || inst.args.iter().any(|&arg| comes_from_range_size(function, arg, depth - 1));
    matches!(Env::of(&inst.op), Some(Env::Word(word::GLOBAL_SIZE | word::NUM_GROUPS)))
        || (depth > 0 && inst.op.is_lanewise() && operands())
}

impl LockStepLoop {
    pub fn yield_each_iteration(&self, kernel: &mut Function) {
        Builder::new(kernel, self.latch).push(Op::Simd(Simd::Yield), Type::VOID, &[]);
    }
}
