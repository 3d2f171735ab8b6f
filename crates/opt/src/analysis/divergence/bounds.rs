//! A coarse account of where lanes meet, which takes linear time on any control flow.
//!
//! All the paths to a block lie between its dominator and itself in the forest's order. If no branch in that range is
//! divergent, the lanes come together and by one edge.

use lanecl_ir::*;

use crate::analysis::loops::Forest;

pub struct Bounds {
    /// For each position in the forest's order, that of the last divergent branch up to it.
    last_divergent: Vec<Option<usize>>,
}

impl Bounds {
    pub fn new(function: &Function) -> Self {
        Self { last_divergent: vec![None; function.blocks.len()] }
    }

    /// Blocks must be given in the forest's order.
    pub fn leave(&mut self, forest: &Forest, block: Block, diverges: bool) {
        let position = forest.position(block);
        let earlier = position.checked_sub(1).and_then(|before| self.last_divergent[before]);
        self.last_divergent[position] = if diverges { Some(position) } else { earlier };
    }

    /// Whether a block from the first position to the last ends in a divergent branch.
    pub fn diverges_between(&self, first: usize, last: usize) -> bool {
        self.last_divergent[last].is_some_and(|position| position >= first)
    }

    /// Whether lanes may come by more than one edge, or in more than one iteration of a loop, before the block runs.
    pub fn is_join(&self, forest: &Forest, block: Block) -> bool {
        let has_many_ways_in =
            forest.follows(block).is_some() || (forest.cfg.preds(block).len() > 1 && forest.headed_by(block).is_none());
        has_many_ways_in && self.diverges_between(forest.position(forest.parent(block)), forest.position(block) - 1)
    }
}
