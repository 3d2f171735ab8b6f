//! Partial linearisation (Moll and Hack, 2018): for each block, the later blocks where lanes may be waiting while it runs.
//!
//! That tells which block a vector goes to next, so that a branch which all lanes take alike stays a branch. It also
//! tells exactly where lanes meet. The sets grow with the depth of divergent branches and the number of a loop's exits.

use lanecl_ir::*;
use smallvec::SmallVec;

use crate::Budget;
use crate::analysis::loops::Forest;

/// A short block of plain arithmetic costs less to run for no lane than to test for.
const SHORT_BLOCK: usize = 6;

/// Blocks, in the forest's order.
type Blocks = SmallVec<[Block; 4]>;

#[derive(Clone, Default)]
struct Arrival {
    waiting: Blocks,
    /// The vector may come with no lane for this block.
    may_be_empty: bool,
    is_join: bool,
}

pub struct Schedule {
    arrivals: Vec<Arrival>,
    budget: Budget,
}

impl Schedule {
    pub(super) fn new(function: &Function) -> Self {
        let blocks = function.blocks.len();
        Self { arrivals: vec![Arrival::default(); blocks], budget: Budget::new(blocks, 32, 50_000) }
    }

    /// Later blocks where lanes may be waiting while this one runs, in the forest's order.
    pub fn waiting(&self, block: Block) -> &[Block] {
        &self.arrivals[block.index()].waiting
    }

    /// Whether the masks and values of waiting lanes, which travel through the blocks, are few enough in all.
    pub fn fits(&self, function: &Function, forest: &Forest, mut budget: Budget) -> bool {
        let mut waiting = forest.order.iter().flat_map(|&block| self.waiting(block));
        waiting.all(|&later| budget.spend(1 + function[later].params.len()))
    }

    /// Whether lanes may come by more than one edge, or in more than one iteration of a loop, before the block runs.
    pub(super) fn is_join(&self, block: Block) -> bool {
        self.arrivals[block.index()].is_join
    }

    pub fn may_be_empty(&self, block: Block) -> bool {
        self.arrivals[block.index()].may_be_empty && !self.waiting(block).is_empty()
    }

    /// Whether a block is skipped when it has no lane. Every block that touches memory or starts a loop is.
    pub fn is_guarded(&self, function: &Function, forest: &Forest, block: Block) -> bool {
        let data = &function[block];
        let is_short = matches!(&data.end, Terminator::Jump(edge) if forest.headed_by(edge.to).is_none())
            && data.body.len() <= SHORT_BLOCK
            && data.body.iter().all(|&value| function[value].op.is_pure());
        self.may_be_empty(block) && !is_short
    }

    /// The blocks that may have lanes once these edges are taken. The vector goes to the first.
    pub fn destinations(&self, forest: &Forest, block: Block, edges: &[Edge]) -> Blocks {
        let mut all = Blocks::from_slice(self.waiting(block));
        for edge in edges {
            insert(forest, &mut all, edge.to);
        }
        all
    }

    /// Carries the sets along a block's edges. Says whether that changed one that an earlier block has used.
    /// Gives `None` if the budget has run out.
    pub(super) fn leave(&mut self, function: &Function, forest: &Forest, block: Block, diverges: bool) -> Option<bool> {
        self.budget.spend(self.waiting(block).len()).then_some(())?;
        let guarded = self.is_guarded(function, forest, block);
        let mut stale = guarded && self.go(forest, block, &[], true);
        for taken in function[block].end.edges().chunks(if diverges { 2 } else { 1 }) {
            stale |= self.go(forest, block, taken, diverges || (self.may_be_empty(block) && !guarded));
            for edge in taken {
                let meets = self.waiting(block).contains(&edge.to) || (diverges && taken[0].to == taken[1].to);
                self.arrivals[edge.to.index()].is_join |= meets;
            }
        }
        Some(stale)
    }

    fn go(&mut self, forest: &Forest, block: Block, edges: &[Edge], may_be_empty: bool) -> bool {
        let all = self.destinations(forest, block, edges);
        let next = &mut self.arrivals[all[0].index()];
        next.may_be_empty |= may_be_empty || edges[0].to != all[0];
        if next.waiting[..] == all[1..] {
            return false;
        }
        let added = all[1..].iter().filter(|&&later| insert(forest, &mut next.waiting, later)).count();
        added > 0 && forest.position(all[0]) <= forest.position(block)
    }
}

/// Says whether the block is new to the set.
fn insert(forest: &Forest, set: &mut Blocks, block: Block) -> bool {
    let found = set.binary_search_by_key(&forest.position(block), |&member| forest.position(member));
    found.map_err(|at| set.insert(at, block)).is_err()
}
