//! The loops of a function, as a forest, and an order of the blocks that keeps each loop together.

use lanecl_ir::cfg::{Cfg, Dominators, Pred};
use lanecl_ir::*;

pub struct Loop {
    pub header: Block,
    pub parent: Option<usize>,
    pub depth: u32,
    pub is_innermost: bool,
    /// Its blocks, as a range of the forest's `order`.
    span: std::ops::Range<usize>,
}

/// The natural loops of a function.
///
/// Preheaders, latches and the order's promises need *canonical loop form*, which `loops::canonicalise` makes: every
/// cycle has one header, which is entered only from a preheader and a latch that both end in a jump, and a block that an
/// edge leaves a loop for has no other edge in.
pub struct Forest {
    pub cfg: Cfg,
    pub dominators: Dominators,
    /// Outer loops come before the loops inside them.
    pub loops: Vec<Loop>,
    /// Every block comes after those with forward edges to it. The blocks of a loop are adjacent, and so are those
    /// that a block dominates, with each loop taken as one block.
    pub order: Vec<Block>,
    position: Vec<usize>,
    innermost: Vec<Option<usize>>,
}

impl Forest {
    pub fn find(function: &Function) -> Self {
        let mut forest = Self::unordered(function);
        forest.arrange();
        forest
    }

    /// The loops, without the order of the blocks.
    pub(crate) fn unordered(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let count = function.blocks.len();
        let mut forest = Self {
            cfg,
            dominators,
            loops: Vec::new(),
            order: Vec::new(),
            position: vec![0; count],
            innermost: vec![None; count],
        };
        forest.find_loops();
        forest
    }

    fn back_edges(&self, header: Block) -> impl Iterator<Item = Pred> {
        self.cfg.preds(header).iter().copied().filter(move |pred| self.dominators.dominates(header, pred.block))
    }

    fn find_loops(&mut self) {
        let headers = self.cfg.order.iter().filter(|&&block| self.back_edges(block).next().is_some());
        self.loops =
            headers.map(|&header| Loop { header, parent: None, depth: 1, is_innermost: true, span: 0..0 }).collect();
        // A union-find forest, whose roots are the outermost loops so far.
        let mut outer: Vec<usize> = (0..self.loops.len()).collect();
        for index in (0..self.loops.len()).rev() {
            let header = self.loops[index].header;
            self.innermost[header.index()] = Some(index);
            let mut work: Vec<Block> = self.back_edges(header).map(|pred| pred.block).collect();
            while let Some(mut block) = work.pop() {
                if let Some(mut inner) = self.innermost(block) {
                    while outer[inner] != inner {
                        outer[inner] = outer[outer[inner]];
                        inner = outer[inner];
                    }
                    if inner == index {
                        continue;
                    }
                    outer[inner] = index;
                    (self.loops[inner].parent, self.loops[index].is_innermost) = (Some(index), false);
                    block = self.loops[inner].header;
                } else {
                    self.innermost[block.index()] = Some(index);
                }
                work.extend(self.cfg.preds(block).iter().map(|pred| pred.block));
            }
        }
        for index in 0..self.loops.len() {
            self.loops[index].depth += self.loops[index].parent.map_or(0, |parent| self.loops[parent].depth);
        }
    }

    /// Walks the dominator tree, with each block that a loop leaves for moved up to follow that loop.
    fn arrange(&mut self) {
        let mut children = vec![Vec::new(); self.position.len()];
        let mut followers = vec![Vec::new(); self.position.len()];
        for &block in &self.cfg.order[1..] {
            match self.follows(block) {
                Some(left) => followers[self.loops[left].header.index()].push(block),
                None => children[self.dominators.parent(block).index()].push(block),
            }
        }
        let mut stack = vec![Function::ENTRY];
        while let Some(block) = stack.pop() {
            self.position[block.index()] = self.order.len();
            self.order.push(block);
            stack.extend(children[block.index()].iter().chain(&followers[block.index()]).rev());
        }
        for (position, block) in self.order.iter().enumerate() {
            let mut next = self.innermost[block.index()];
            while let Some(data) = next.map(|index| &mut self.loops[index]) {
                data.span = self.position[data.header.index()]..position + 1;
                next = data.parent;
            }
        }
    }

    /// The outermost loop that holds a block's immediate dominator and not the block.
    pub fn follows(&self, block: Block) -> Option<usize> {
        let shared_depth = self.depth(block) - u32::from(self.headed_by(block).is_some());
        self.enclosing(self.dominators.parent(block)).take_while(|&outer| self.loops[outer].depth > shared_depth).last()
    }

    /// The block's immediate dominator or, if it follows a loop, that loop's preheader.
    /// `order` is a pre-order walk of the tree that these parents make.
    pub fn parent(&self, block: Block) -> Block {
        self.follows(block).map_or(self.dominators.parent(block), |left| self.preheader(left))
    }

    /// The loop whose header this is.
    pub fn headed_by(&self, block: Block) -> Option<usize> {
        self.innermost(block).filter(|&inner| self.loops[inner].header == block)
    }

    /// Whether every cycle is a natural loop.
    pub fn is_reducible(&self, function: &Function) -> bool {
        let is_natural =
            |from: Block, to: Block| self.cfg.rank(from) < self.cfg.rank(to) || self.dominators.dominates(to, from);
        self.cfg.order.iter().all(|&block| function[block].end.edges().iter().all(|edge| is_natural(block, edge.to)))
    }

    /// A block's index in `order`.
    pub fn position(&self, block: Block) -> usize {
        self.position[block.index()]
    }

    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost[block.index()]
    }

    /// The loops around a block, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost(block), |&inner| self.loops[inner].parent)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |inner| self.loops[inner].depth)
    }

    pub fn contains(&self, index: usize, block: Block) -> bool {
        self.loops[index].span.contains(&self.position(block))
    }

    /// A loop's blocks, from its header to its latch.
    pub fn blocks(&self, index: usize) -> &[Block] {
        &self.order[self.loops[index].span.clone()]
    }

    pub fn preheader(&self, index: usize) -> Block {
        self.cfg.preds(self.loops[index].header)[0].block
    }

    pub fn latch(&self, index: usize) -> Block {
        self.cfg.preds(self.loops[index].header)[1].block
    }

    /// The last block that runs in every iteration of a loop, however that ends. So do the blocks that dominate it.
    pub fn last_certain(&self, function: &Function, index: usize) -> Block {
        self.exits(function, index).into_iter().fold(self.latch(index), |mut above, (end, _)| {
            while !self.dominators.dominates(above, end) {
                above = self.dominators.parent(above);
            }
            above
        })
    }

    /// The edges that leave a loop, as their two blocks.
    pub fn exits(&self, function: &Function, index: usize) -> Vec<(Block, Block)> {
        let edges = self
            .blocks(index)
            .iter()
            .flat_map(|&block| function[block].end.edges().iter().map(move |edge| (block, edge.to)));
        edges.filter(|&(_, to)| !self.contains(index, to)).collect()
    }
}
