//! Unroll and transpose: unrolling loops in which each work-item reads or writes along a row of its own.
//!
//! Such a loop gathers one element for each lane in each iteration. With several iterations in one, `lower::coalesce`
//! can fetch each lane's elements in one load, and the vectoriser transposes them.

use lanecl_ir::*;
use lanecl_opt::analysis::divergence::{Divergence, lanes};
use lanecl_opt::analysis::evolution::{CountedExit, Evolution};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::copy::Copier;
use lanecl_opt::loops;

use crate::barriers::is_yield_point;
use crate::lower::access_shapes::is_lane_by_lane;
use crate::lower::coalesce::WIDEST;

/// The largest unroll factor, and the most instructions that the unrolled body may have.
const LARGEST_FACTOR: u32 = 8;
const MOST_UNROLLED: usize = 320;

/// A counted loop that is worth unrolling by `factor`.
pub struct RowLoop {
    blocks: Vec<Block>,
    preheader: Block,
    exit: CountedExit,
    factor: u32,
}

/// Loop bounds must have been hoisted, and loops not yet rotated.
pub fn find(function: &mut Function, small_objects: bool) -> Vec<RowLoop> {
    let forest = loops::canonicalise_for_divergence(function);
    let divergence = lanes::analyse_kernel(function, &forest, small_objects);
    let innermost = (0..forest.loops.len()).filter(|&index| forest.loops[index].is_innermost);
    innermost.filter_map(|index| row_loop(function, &forest, &divergence, index)).collect()
}

fn row_loop(function: &Function, forest: &Forest, divergence: &Divergence, index: usize) -> Option<RowLoop> {
    let (evolution, blocks) = (Evolution::new(function, forest, index), forest.blocks(index));
    let (exit, header) = (evolution.counted_exit(function, forest)?, &function[blocks[0]]);
    let insts = || blocks.iter().flat_map(|&block| &function[block].body).map(|&value| &function[value]);
    let smallest = insts().filter_map(|inst| row_element(function, &evolution, divergence, inst)).min()?;
    let factor = (WIDEST / smallest).min(LARGEST_FACTOR);
    // The header runs once more when the original loop takes over, so it may have no effect.
    let can_unroll = matches!(function.ty(exit.counter), Type::I32 | Type::I64)
        && exit.step <= WIDEST.into()
        && header.unroll != Unroll::Never
        && header.body.iter().all(|&value| function[value].op.is_pure())
        && !insts().any(|inst| is_yield_point(&inst.op));
    let fits = factor > 1 && factor as usize * insts().count() <= MOST_UNROLLED;
    (can_unroll && fits).then(|| RowLoop { blocks: blocks.to_vec(), preheader: forest.preheader(index), exit, factor })
}

/// The size of an access that is a gather or a scatter, and that moves on to the next element in each iteration.
fn row_element(function: &Function, evolution: &Evolution, divergence: &Divergence, inst: &Inst) -> Option<u32> {
    let (ty, writes) = match inst.op {
        Op::Load(_) => (inst.ty, false),
        Op::Store(_) => (function.ty(inst.args[1]), true),
        _ => return None,
    };
    let pointer = inst.args[0];
    let follows_row = evolution.constant_stride(pointer).map(i64::unsigned_abs) == Some(ty.bytes().into())
        && function.ty(pointer).space() != Some(Space::Private);
    (follows_row && is_lane_by_lane(divergence.shape(pointer), ty, writes)).then_some(ty.bytes())
}

impl RowLoop {
    /// Puts an unrolled loop before this one, which is left with the last few iterations.
    pub fn unroll(&self, function: &mut Function) {
        let (header, latch) = (self.blocks[0], self.blocks[self.blocks.len() - 1]);
        let (mut previous, mut first) = (self.preheader, None);
        let mut copier = Copier::default();
        for _ in 0..self.factor {
            copier.copy_blocks(function, &self.blocks);
            let copy = copier.blocks[&header];
            function[previous].end.edges_mut()[0].to = copy;
            previous = copier.blocks[&latch];
            let onward = function[copy].end.edges()[0].clone();
            match first {
                Some(_) => function[copy].end = Terminator::Jump(onward),
                None => self.test_whole_body(&mut Builder::new(function, copy), &copier, onward),
            }
            first.get_or_insert(copy);
        }
        function[previous].end.edges_mut()[0].to = first.expect("the factor is not zero");
    }

    /// Enters the unrolled body only if all of its iterations would pass the loop's test.
    fn test_whole_body(&self, out: &mut Builder, copier: &Copier, onward: Edge) {
        let [test, counter, bound] =
            [self.exit.test, self.exit.counter, self.exit.bound].map(|value| copier.value(value));
        let (left, needed) = (
            out.binary(Binary::Sub, bound, counter),
            out.constant(out.ty(bound), self.exit.step * u64::from(self.factor - 1)),
        );
        let has_room = out.compare(Compare::ULt, needed, left);
        let goes_on = out.binary(Binary::And, test, has_room);
        let rest = Edge::new(self.blocks[0], &out.function[out.block].params);
        out.branch(goes_on, onward, rest);
    }
}
