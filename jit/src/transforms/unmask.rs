//! Copies without masks, for the vectors whose lanes all pass a test of their ids.
//!
//! `if (i < n)` and `for (...; i < n; ...)` divide the lanes of one vector in a launch, but make every vector carry a
//! mask. Here a uniform test sends the others through a copy in which the condition is known.

use lanecl_ir::*;
use lanecl_opt::analysis::divergence::{Divergence, lanes};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::copy::Copier;
use lanecl_opt::{Budget, loops};

use crate::barriers::is_yield_point;

/// A copy may hold a test that needs a copy of its own.
const ROUNDS: usize = 3;
/// The most instructions that all the copies may have.
const MOST_COPIED: usize = 3000;
/// The most blocks that a round looks at for all its candidates.
const MOST_SEARCHED: usize = 200_000;

/// Says whether it made a copy.
pub fn add_copies(kernel: &mut Function, small_objects: bool) -> bool {
    let mut room = MOST_COPIED;
    // The branches that are reached only after their uniform test has failed.
    let mut tested: Vec<Block> = Vec::new();
    for _ in 0..ROUNDS {
        let forest = loops::canonicalise_for_divergence(kernel);
        let divergence = lanes::analyse_kernel(kernel, &forest, small_objects);
        let mut chosen: Vec<Candidate> = Vec::new();
        let mut is_taken = EntitySet::new();
        is_taken.extend(tested.iter().copied());
        let mut search = Budget::new(0, 0, MOST_SEARCHED);
        for &block in &forest.order {
            if is_taken.contains(block) {
                continue;
            }
            let Some(found) = candidate(kernel, &forest, &divergence, block, &mut search) else { continue };
            if let Some(left) = room.checked_sub(size(kernel, &found.blocks)) {
                room = left;
                is_taken.extend(found.blocks.iter().copied());
                chosen.push(found);
            }
        }
        if chosen.is_empty() {
            break;
        }
        tested.extend(chosen.iter().map(|found| found.copy(kernel)));
    }
    !tested.is_empty()
}

/// A divergent branch, and what is to be copied for it.
struct Candidate {
    branch: Block,
    /// The edge that nearly all lanes take.
    usual: usize,
    /// The blocks beyond that edge or, if the branch heads a loop, the whole loop.
    blocks: Vec<Block>,
    preheader: Option<Block>,
}

fn size(function: &Function, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| function[block].body.len() + 1).sum()
}

fn candidate(
    function: &Function,
    forest: &Forest,
    divergence: &Divergence,
    branch: Block,
    search: &mut Budget,
) -> Option<Candidate> {
    let Terminator::Branch(condition, edges) = &function[branch].end else { return None };
    if divergence.is_uniform(*condition) || !divergence.compares_strided_values(function, *condition) {
        return None;
    }
    search.spend(forest.order.len() - forest.position(branch)).then_some(())?;
    let headed = forest.headed_by(branch);
    let leaving = headed.and_then(|inner| edges.iter().position(|edge| !forest.contains(inner, edge.to)));
    let found = match headed.zip(leaving) {
        Some((inner, exit)) => {
            let preheader = Some(forest.preheader(inner));
            Candidate { branch, usual: 1 - exit, blocks: forest.blocks(inner).to_vec(), preheader }
        }
        None => {
            let sides = [0, 1].map(|usual| {
                let first = edges[usual].to;
                let own =
                    |block: &Block| forest.cfg.preds(first).len() == 1 && forest.dominators.dominates(first, *block);
                let blocks = forest.order[forest.position(first)..].iter().copied().filter(own).collect();
                Candidate { branch, usual, blocks, preheader: None }
            });
            sides.into_iter().max_by_key(|side| size(function, &side.blocks))?
        }
    };
    let ops = |block: Block| function[block].body.iter().map(|&value| &function[value].op);
    let all_ops = || found.blocks.iter().flat_map(|&block| ops(block));
    // When the uniform test fails in a loop, the original runs the header again.
    let can_repeat = found.preheader.is_none() || !ops(branch).any(Op::has_effect);
    let is_unmasked = divergence.is_convergent(found.preheader.unwrap_or(branch));
    (is_unmasked && can_repeat && !all_ops().all(Op::is_pure) && !all_ops().any(is_yield_point)).then_some(found)
}

impl Candidate {
    /// Gives the block that now has the original branch.
    fn copy(&self, function: &mut Function) -> Block {
        let mut copier = Copier::default();
        copier.copy_blocks(function, &self.blocks);
        let (tester, original, fallback) = match self.preheader {
            Some(preheader) => {
                let header = copier.blocks[&self.branch];
                function[preheader].end.edges_mut()[0].to = header;
                (header, self.branch, Edge::new(self.branch, &function[header].params))
            }
            None => {
                let end = function[self.branch].end.clone();
                let original = function.blocks.push(BlockData { end, ..BlockData::default() });
                (self.branch, original, original.into())
            }
        };
        let Terminator::Branch(condition, edges) = function[tester].end.clone() else { unreachable!("it branches") };
        let usual = &edges[self.usual];
        let usual = Edge::new(copier.blocks.get(&usual.to).copied().unwrap_or(usual.to), &usual.args);
        let mut builder = Builder::new(function, tester);
        let passes = if self.usual == 0 { condition } else { builder.not(condition) };
        let all_pass = builder.push(Op::Simd(Simd::InAllLanes), Type::BOOL, &[passes]);
        builder.branch(all_pass, usual, fallback);
        original
    }
}
