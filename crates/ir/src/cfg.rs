//! The control-flow graph: an order of the blocks, predecessors and dominators.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::{Block, Function};

/// One edge into a block: the `index`th of `block`'s terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pred {
    pub block: Block,
    pub index: usize,
}

const UNREACHED: u32 = u32::MAX;

/// The blocks that the entry reaches, in reverse post-order.
pub fn reverse_post_order(function: &Function) -> Vec<Block> {
    let mut seen = vec![false; function.blocks.len()];
    reverse_post_order_from(function, Function::ENTRY, &mut seen, |_| false)
}

/// The blocks that `start` reaches without going past one that `ends` picks, in reverse post-order.
///
/// `seen` is scratch space with `false` for each block, and is left so. Sharing it keeps many short walks linear.
pub fn reverse_post_order_from(
    function: &Function,
    start: Block,
    seen: &mut [bool],
    ends: impl Fn(Block) -> bool,
) -> Vec<Block> {
    let mut order = Vec::with_capacity(if start == Function::ENTRY { seen.len() } else { 0 });
    let mut stack = vec![(start, 0)];
    seen[start.index()] = true;
    while let Some((block, done)) = stack.last_mut() {
        // Visiting the last edge first puts a branch's first target first, as in the source.
        match function[*block].end.edges().iter().rev().nth(*done).filter(|_| !ends(*block)) {
            Some(edge) => {
                *done += 1;
                if !std::mem::replace(&mut seen[edge.to.index()], true) {
                    stack.push((edge.to, 0));
                }
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.iter().for_each(|block| seen[block.index()] = false);
    order.reverse();
    order
}

/// The reachable part of a function's graph, as it was when this was made.
pub struct Cfg {
    /// Reverse post-order.
    pub order: Vec<Block>,
    rank: Vec<u32>,
    preds: Vec<SmallVec<[Pred; 2]>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let order = reverse_post_order(function);
        let mut rank = vec![UNREACHED; function.blocks.len()];
        let mut preds = vec![SmallVec::new(); function.blocks.len()];
        for (position, &block) in order.iter().enumerate() {
            rank[block.index()] = position as u32;
            for (index, edge) in function[block].end.edges().iter().enumerate() {
                preds[edge.to.index()].push(Pred { block, index });
            }
        }
        Self { order, rank, preds }
    }

    /// The block's position in `order`.
    pub fn rank(&self, block: Block) -> usize {
        self.rank[block.index()] as usize
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.rank.get(block.index()).is_some_and(|&rank| rank != UNREACHED)
    }

    /// The edges into a block, by the rank of their sources.
    pub fn preds(&self, block: Block) -> &[Pred] {
        &self.preds[block.index()]
    }
}

/// The dominator tree, by the iterative method of Cooper, Harvey and Kennedy.
pub struct Dominators {
    parent: Vec<Block>,
    /// Each block's subtree, as a range of a pre-order walk.
    span: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let by_rank: Vec<usize> = dominator_tree(cfg).iter().map(|node| node.parent as usize).collect();
        let mut size = vec![1u32; by_rank.len()];
        for rank in (1..by_rank.len()).rev() {
            size[by_rank[rank]] += size[rank];
        }
        let mut parent = vec![Function::ENTRY; cfg.rank.len()];
        let mut span = vec![(0, 0); cfg.rank.len()];
        let mut next_free = vec![1u32; by_rank.len()];
        span[0] = (0, size[0]);
        for (rank, &block) in cfg.order.iter().enumerate().skip(1) {
            let start = next_free[by_rank[rank]];
            next_free[by_rank[rank]] += size[rank];
            next_free[rank] = start + 1;
            parent[block.index()] = cfg.order[by_rank[rank]];
            span[block.index()] = (start, start + size[rank]);
        }
        Self { parent, span }
    }

    /// The immediate dominator. The entry's is itself.
    pub fn parent(&self, block: Block) -> Block {
        self.parent[block.index()]
    }

    /// Whether every path to `block` passes `above`. A block dominates itself.
    pub fn dominates(&self, above: Block, block: Block) -> bool {
        let (start, end) = self.span[above.index()];
        (start..end).contains(&self.span[block.index()].0)
    }

    /// The blocks in a pre-order walk of the tree, with siblings in reverse post-order.
    pub fn pre_order(&self, cfg: &Cfg) -> Vec<Block> {
        let mut order = cfg.order.clone();
        for &block in &cfg.order {
            order[self.span[block.index()].0 as usize] = block;
        }
        order
    }
}

/// A block in the dominator tree that is being built. Blocks are named by their ranks.
#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    depth: u32,
    /// A farther ancestor. These skew-binary jump pointers reach any ancestor in a logarithmic number of steps.
    jump: u32,
}

impl Node {
    fn child_of(parent: u32, tree: &[Self]) -> Self {
        let near = tree[parent as usize];
        let middle = tree[near.jump as usize];
        let is_balanced = near.depth - middle.depth == middle.depth - tree[middle.jump as usize].depth;
        Self { parent, depth: near.depth + 1, jump: if is_balanced { middle.jump } else { parent } }
    }
}

fn common_ancestor(tree: &[Node], mut a: u32, mut b: u32) -> u32 {
    while a != b {
        let (later, earlier) = (tree[a.max(b) as usize], a.min(b));
        (a, b) = (if later.jump >= earlier { later.jump } else { later.parent }, earlier);
    }
    a
}

fn dominator_tree(cfg: &Cfg) -> Vec<Node> {
    let mut tree = vec![Node { parent: UNREACHED, depth: 0, jump: 0 }; cfg.order.len()];
    tree[0].parent = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (rank, &block) in cfg.order.iter().enumerate().skip(1) {
            let preds = cfg.preds(block).iter().rev().map(|pred| cfg.rank[pred.block.index()]);
            let known = preds.chain([rank as u32]).filter(|&other| tree[other as usize].parent != UNREACHED);
            let parent = known.reduce(|a, b| common_ancestor(&tree, a, b)).expect("an earlier block leads to it");
            changed |= tree[rank].parent != parent;
            tree[rank] = Node::child_of(parent, &tree);
        }
    }
    tree
}
