//! Unrolling loops in which each work-item walks along a row of its own.
//!
//! Such a loop gathers one element for each lane in each round. With several rounds in one, `lower::coalesce` can fetch
//! their elements together.

use lanecl_ir::*;
use lanecl_opt::copy::Copier;
use lanecl_opt::loops::Forest;
use lanecl_opt::ssa;
use smallvec::SmallVec;

use crate::divergence::{self, Divergence, UNIFORM};
use crate::lower::coalesce::{WIDEST, is_piecemeal};
use crate::vectorise::shapes;

/// The most rounds that are put together, and the most instructions that they may have.
const MOST_ROUNDS: u32 = 8;
const MOST_UNROLLED: usize = 320;

/// A loop of the form `for (...; counter < bound; counter += step)`.
pub struct Walk {
    blocks: Vec<Block>,
    preheader: Block,
    test: Value,
    step: u64,
    rounds: u32,
}

/// Loop bounds must have been hoisted, and loops not yet rotated.
pub fn find(function: &mut Function, small_objects: bool) -> Vec<Walk> {
    let forest = divergence::normalise(function);
    let divergence = shapes::analyse(function, &forest, &vec![UNIFORM; function.params().len()], small_objects);
    let homes = ssa::homes(function, &forest.order);
    let innermost = (0..forest.loops.len()).filter(|&index| forest.loops[index].is_innermost);
    innermost.filter_map(|index| Survey { function, forest: &forest, homes: &homes, index }.walk(&divergence)).collect()
}

struct Survey<'a> {
    function: &'a Function,
    forest: &'a Forest,
    homes: &'a [Option<Block>],
    index: usize,
}

impl Survey<'_> {
    fn walk(&self, divergence: &Divergence) -> Option<Walk> {
        let (function, blocks) = (self.function, self.forest.blocks(self.index));
        let header = &function[blocks[0]];
        let Terminator::Branch(test, [_, exit]) = &header.end else { return None };
        let (Op::Compare(Compare::SLt | Compare::ULt), &[counter, bound]) =
            (&function[*test].op, &function[*test].args[..])
        else {
            return None;
        };
        let step = self.step(counter, 0).filter(|step| (1..=WIDEST.into()).contains(step))?;
        let is_plain = self.forest.exits(function, self.index) == [(blocks[0], exit.to)]
            && header.params.contains(&counter)
            && matches!(function.ty(counter), Type::I32 | Type::I64)
            && self.is_invariant(bound)
            && header.unroll != Unroll::Never
            && header.body.iter().all(|&value| function[value].op.is_pure());
        let insts = || blocks.iter().flat_map(|&block| &function[block].body).map(|&value| &function[value]);
        let element = |inst: &Inst| {
            let (ty, writes) = match inst.op {
                Op::Load(_) => (inst.ty, false),
                Op::Store(_) => (function.ty(inst.args[1]), true),
                _ => return None,
            };
            let is_walked = self.step(inst.args[0], 0) == Some(ty.bytes().into())
                && function.ty(inst.args[0]).space() != Some(Space::Private);
            (is_walked && is_piecemeal(divergence.shape(inst.args[0]), ty, writes)).then_some(ty.bytes())
        };
        let rounds = (WIDEST / insts().filter_map(element).min()?).min(MOST_ROUNDS);
        let fits = rounds > 1 && rounds as usize * insts().count() <= MOST_UNROLLED;
        let preheader = self.forest.preheader(self.index);
        (is_plain && fits && !insts().any(|inst| crate::barriers::pauses(&inst.op))).then(|| Walk {
            blocks: blocks.to_vec(),
            preheader,
            test: *test,
            step: step as u64,
            rounds,
        })
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value.index()].is_none_or(|home| !self.forest.contains(self.index, home))
    }

    /// How much a value grows from round to round.
    fn step(&self, value: Value, depth: u32) -> Option<i64> {
        const DEEPEST: u32 = 6;
        let (function, inst) = (self.function, &self.function[value]);
        if self.is_invariant(value) {
            return Some(0);
        }
        if let Some(at) = function[self.forest.loops[self.index].header].params.iter().position(|&own| own == value) {
            let next = &function[function[self.forest.latch(self.index)].end.edges()[0].args[at]];
            let scale = match next.op {
                Op::PtrAdd(scale) => scale,
                _ => next.op.binary().filter(|&op| op == Binary::Add).map(|_| 1)?,
            };
            let added = function.ty(next.args[1]).signed(function.as_const(next.args[1])?);
            return (next.args[0] == value).then_some(added.wrapping_mul(scale));
        }
        let steps = inst.args.iter().map(|&arg| (depth < DEEPEST).then(|| self.step(arg, depth + 1)).flatten());
        let steps: SmallVec<[i64; 3]> = steps.collect::<Option<_>>()?;
        match inst.op {
            Op::Cast(Cast::SExt | Cast::ZExt) => Some(steps[0]),
            _ => shapes::linear_stride(function, inst, &steps),
        }
    }
}

impl Walk {
    /// Puts an unrolled loop before this one, which is left with the last few rounds.
    pub fn unroll(&self, function: &mut Function) {
        let (header, latch) = (self.blocks[0], self.blocks[self.blocks.len() - 1]);
        let (mut previous, mut first) = (self.preheader, None);
        let mut copier = Copier::default();
        for _ in 0..self.rounds {
            copier.copy_blocks(function, &self.blocks);
            let copy = copier.blocks[&header];
            function[previous].end.edges_mut()[0].to = copy;
            previous = copier.blocks[&latch];
            let onward = function[copy].end.edges()[0].clone();
            match first {
                Some(_) => function[copy].end = Terminator::Jump(onward),
                None => self.test_for_all_rounds(&mut Builder::new(function, copy), copier.value(self.test), onward),
            }
            first.get_or_insert(copy);
        }
        function[previous].end.edges_mut()[0].to = first.expect("there is a round");
    }

    fn test_for_all_rounds(&self, out: &mut Builder, test: Value, onward: Edge) {
        let [counter, bound] = [0, 1].map(|side| out.function[test].args[side]);
        let (left, needed) = (
            out.binary(Binary::Sub, bound, counter),
            out.constant(out.ty(bound), self.step * u64::from(self.rounds - 1)),
        );
        let has_room = out.compare(Compare::ULt, needed, left);
        let goes_on = out.binary(Binary::And, test, has_room);
        let rest = Edge::new(self.blocks[0], &out.function[out.block].params);
        out.branch(goes_on, onward, rest);
    }
}
