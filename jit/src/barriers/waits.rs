//! Loops that may wait for another work-item, such as a spin lock. They must let the others run.

use lanecl_ir::*;
use lanecl_opt::analysis::alias::Location;
use lanecl_opt::analysis::divergence::{Divergence, Shape, UNIFORM};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::{Budget, Facts, ParamSet, analysis, loops};
use rustc_hash::FxHashSet;

use super::retries::is_retry;
use crate::usage::polls;

/// Each wait that is to keep its lanes costs a pass over the function.
const MOST_IN_LANES: usize = 4;

/// What a function's waits call for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waits {
    None,
    /// Vectors must take turns.
    BetweenVectors,
    /// A lane could wait for another that has left the loop, and which would in turn wait for it there.
    WithinVectors,
}

/// Makes each loop yield on its back edge if when it ends depends on an atomic or volatile read inside it.
/// `callee_polls` tells which calls may do such a read.
pub fn yield_in_waits(function: &mut Function, facts: &Facts, callee_polls: &dyn Fn(FunctionId) -> bool) -> Waits {
    let forest = loops::canonicalise_for_divergence(function);
    let finder = WaitFinder { function, forest: &forest, facts, callee_polls };
    // Following a loop's reads takes a pass over the function. Past a budget, one pass follows the reads of all loops.
    let (size, mut shared) = (analysis::size(function), None);
    let mut budget = Budget::new(size, 8, 100_000);
    let mut waits = |index: usize| {
        let reads = finder.reads(forest.blocks(index));
        if reads.is_empty()
            || always_meets_barrier(function, &forest, index)
            || is_retry(function, &forest, index, &reads)
        {
            return false;
        }
        match budget.spend(size) {
            true => finder.influence(forest.blocks(index)).has_divergent_exit(&forest, index),
            false => shared.get_or_insert_with(|| finder.influence(&forest.order)).has_divergent_exit(&forest, index),
        }
    };
    let found: Vec<usize> = (0..forest.loops.len()).filter(|&index| waits(index)).collect();
    let kind = match found.len() {
        0 => Waits::None,
        1..=MOST_IN_LANES if found.iter().all(|&index| finder.needs_no_later_write(index)) => Waits::BetweenVectors,
        _ => Waits::WithinVectors,
    };
    for index in found {
        Builder::new(function, forest.latch(index)).push(Op::Simd(Simd::Yield), Type::VOID, &[]);
    }
    kind
}

/// A loop that goes round only by way of a barrier lets the others run already, and all lanes go round together.
fn always_meets_barrier(function: &Function, forest: &Forest, index: usize) -> bool {
    let mut certain =
        forest.blocks(index).iter().filter(|&&block| forest.dominators.dominates(block, forest.latch(index)));
    certain.any(|&block| function[block].body.iter().any(|&value| function[value].op == Op::Barrier))
}

struct WaitFinder<'a> {
    function: &'a Function,
    forest: &'a Forest,
    facts: &'a Facts<'a>,
    callee_polls: &'a dyn Fn(FunctionId) -> bool,
}

impl WaitFinder<'_> {
    fn insts(&self, blocks: &[Block]) -> impl Iterator<Item = Value> {
        blocks.iter().flat_map(|&block| &self.function[block].body).copied()
    }

    /// The instructions that may read what another work-item is changing.
    fn reads(&self, blocks: &[Block]) -> Vec<Value> {
        let reads = |op: &Op| polls(op) || op.callee().is_some_and(self.callee_polls);
        self.insts(blocks).filter(|&value| reads(&self.function[value].op)).collect()
    }

    /// Whether lanes that have left a loop, or passed it by, can do nothing to end it for the others. That holds if what
    /// it polls is written only before it and by the poll itself, as in a probe of a hash table.
    fn needs_no_later_write(&self, index: usize) -> bool {
        let (function, forest) = (self.function, self.forest);
        let is_whole_story = function.kernel.is_some() && forest.loops[index].parent.is_none();
        let &[poll] = &self.reads(forest.blocks(index))[..] else { return false };
        if !is_whole_story || !matches!(function[poll].op, Op::Atomic(_) | Op::Load(_)) {
            return false;
        }
        let (mut earlier, mut pending) = (FxHashSet::default(), vec![forest.preheader(index)]);
        while let Some(block) = pending.pop() {
            if earlier.insert(block) {
                pending.extend(forest.cfg.preds(block).iter().map(|pred| pred.block));
            }
        }
        let polled = Location::whole_object(function, function[poll].args[0]);
        let facts = Facts { no_alias: ParamSet::ALL, ..*self.facts };
        let may_release = |value: Value| match function[value].op {
            Op::Atomic(Atomic::Load) => false,
            Op::Store(_) | Op::Copy(_) | Op::Fill(_) | Op::Atomic(_) => {
                value != poll && Location::whole_object(function, function[value].args[0]).may_overlap(&polled, &facts)
            }
            ref op => op.callee().is_some(),
        };
        let later = forest.order.iter().filter(|&block| !earlier.contains(block));
        !later.flat_map(|&block| &function[block].body).any(|&value| may_release(value))
    }

    /// What depends on the reads in some blocks: by data, by control, or through memory that those blocks write.
    fn influence(&self, blocks: &[Block]) -> Divergence {
        /// A value can go through memory this often before every load is taken to depend on the reads.
        const MOST_ROUNDS: usize = 3;
        let mut sources: FxHashSet<Value> = self.reads(blocks).into_iter().collect();
        for _ in 0..MOST_ROUNDS {
            let (influenced, count) = (self.dependents(&sources), sources.len());
            let written = self.written(blocks, &influenced);
            sources.extend(self.insts(blocks).filter(|&value| self.may_read(value, written.as_deref())));
            if sources.len() == count {
                return influenced;
            }
        }
        sources.extend(self.insts(blocks).filter(|&value| self.may_read(value, None)));
        self.dependents(&sources)
    }

    /// Exactly what would vary from lane to lane if only the sources did.
    fn dependents(&self, sources: &FxHashSet<Value>) -> Divergence {
        Divergence::new(self.function, self.forest, &|known, value| match self.function[value].op {
            _ if sources.contains(&value) => Shape::Varying,
            Op::Param => UNIFORM,
            _ => known.of_operands(&self.function[value]),
        })
    }

    /// The objects that an instruction other than an atomic may write, or read.
    fn objects(&self, value: Value, writes: bool) -> impl Iterator<Item = Location> {
        let Inst { op, args, .. } = &self.function[value];
        let args = match (op, writes) {
            (Op::Store(_) | Op::Copy(_) | Op::Fill(_), true) | (Op::Load(_), false) => &args[..1],
            (Op::Copy(_), false) => &args[1..2],
            (Op::Call(_), _) => &args[..],
            _ => &[],
        };
        args.iter()
            .filter(|&&arg| self.function.ty(arg).is_ptr())
            .map(|&pointer| Location::whole_object(self.function, pointer))
    }

    /// The objects whose contents come to depend on the reads, unless they are too many to list.
    fn written(&self, blocks: &[Block], influenced: &Divergence) -> Option<Vec<Location>> {
        const MOST_OBJECTS: usize = 32;
        let mut objects: FxHashSet<Location> = FxHashSet::default();
        for &block in blocks {
            let depends = |value: &&Value| !influenced.is_convergent(block) || !influenced.is_uniform(**value);
            objects
                .extend(self.function[block].body.iter().filter(depends).flat_map(|&value| self.objects(value, true)));
        }
        (objects.len() <= MOST_OBJECTS).then(|| objects.into_iter().collect())
    }

    /// Whether an instruction may read one of these objects, or with `None`, any.
    fn may_read(&self, value: Value, objects: Option<&[Location]>) -> bool {
        // Buffers are taken to be apart: a wait does not write its flag by one argument and read it by another.
        let no_alias = if self.function.kernel.is_some() { ParamSet::ALL } else { ParamSet::NONE };
        let facts = Facts { no_alias, ..*self.facts };
        let meets =
            |read: Location, objects: &[Location]| objects.iter().any(|object| object.may_overlap(&read, &facts));
        self.objects(value, false).any(|read| objects.is_none_or(|objects| meets(read, objects)))
    }
}
