//! Moving arithmetic down to the branches that use it, so that the other paths do without.

use lanecl_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::loops::canonicalise;
use crate::analysis;
use crate::analysis::loops::Forest;
use crate::ssa;

type Blocks = SmallVec<[Block; 2]>;

/// An instruction moves past at most this many blocks. Its operands stay live on the way, so a long sum that followed
/// its one use to the end would keep all of its terms live.
const LONGEST_MOVE: usize = 96;

/// Pure instructions move to the one side of a branch that uses them. Those that only cold blocks use are copied
/// into each. A later `simplify` would merge the copies again, so this comes last.
pub fn sink(function: &mut Function) {
    let forest = canonicalise(function);
    let mut room = analysis::size(function);
    let mut users = vec![Blocks::new(); function.insts.len()];
    let mut arrivals: Vec<Vec<Value>> = vec![Vec::new(); function.blocks.len()];
    let mut copies: FxHashMap<(Block, Value), Value> = FxHashMap::default();
    for &block in forest.order.iter().rev() {
        function[block].end.uses().for_each(|value| note_use(&mut users, value, block));
        let mut kept = Vec::with_capacity(function[block].body.len());
        for value in std::mem::take(&mut function[block].body).into_iter().rev() {
            let mut targets = std::mem::take(&mut users[value.index()]);
            targets.sort_unstable();
            targets.dedup();
            let is_near =
                |&user: &Block| (1..=LONGEST_MOVE).contains(&(forest.position(user) - forest.position(block)));
            let moves = function[value].op.is_pure() && !targets.contains(&block) && targets.iter().any(is_near);
            let all_cold = !function[block].cold && targets.iter().all(|&user| function[user].cold);
            if moves && all_cold && targets.len() <= room {
                room -= targets.len() - 1;
                for &target in &targets {
                    let copy = function.insts.push(function[value].clone());
                    copies.insert((target, value), copy);
                    arrivals[target.index()].push(copy);
                }
            } else if let Some(target) = moves.then(|| one_side(function, &forest, block, &targets)).flatten() {
                arrivals[target.index()].push(value);
                targets = [target][..].into();
            } else {
                kept.push(value);
                targets = [block][..].into();
            }
            for &target in &targets {
                function[value].args.iter().for_each(|&arg| note_use(&mut users, arg, target));
            }
        }
        kept.reverse();
        function[block].body = kept;
    }
    for &block in forest.order.iter().filter(|block| !arrivals[block.index()].is_empty()) {
        function[block].body.splice(0..0, arrivals[block.index()].iter().rev().copied());
        ssa::map_uses(function, block, |value| copies.get(&(block, value)).copied().unwrap_or(value));
    }
}

/// A block may be noted twice: a search for it would be slow for a value that every block uses.
fn note_use(users: &mut [Blocks], value: Value, block: Block) {
    let known = &mut users[value.index()];
    if known.last() != Some(&block) {
        known.push(block);
    }
}

/// The block that all the users follow, if a branch leads there and it is in the same loop as `definition`.
fn one_side(function: &Function, forest: &Forest, definition: Block, users: &[Block]) -> Option<Block> {
    let mut above = std::iter::successors(Some(users[0]), |&block| Some(forest.dominators.parent(block)));
    let follows_branch =
        |block: Block| matches!(forest.cfg.preds(block), [pred] if function[pred.block].end.edges().len() == 2);
    let suits = |block: Block| {
        follows_branch(block)
            && forest.innermost(block) == forest.innermost(definition)
            && users.iter().all(|&user| forest.dominators.dominates(block, user))
    };
    // A value that is used far from its definition is not worth the search.
    const FARTHEST: usize = 16;
    above.by_ref().take(FARTHEST).take_while(|&block| block != definition).find(|&block| suits(block))
}
