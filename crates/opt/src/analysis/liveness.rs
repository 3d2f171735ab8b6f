//! Where one value or variable is live.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;

use crate::Budget;

/// The blocks on whose entry something is live. One of these serves for many questions in turn.
pub struct LiveIn {
    blocks: Vec<Block>,
    is_live: EntitySet<Block>,
}

impl LiveIn {
    pub fn new(function: &Function) -> Self {
        Self { blocks: Vec::new(), is_live: EntitySet::with_capacity(function.blocks.len()) }
    }

    /// Walks back from the blocks that need it on entry to those that define it, at a step for each edge.
    /// Gives `None` if the budget runs out.
    pub fn find(
        &mut self,
        cfg: &Cfg,
        users: impl IntoIterator<Item = Block>,
        defines: impl Fn(Block) -> bool,
        budget: &mut Budget,
    ) -> Option<&Self> {
        self.blocks.drain(..).for_each(|block| _ = self.is_live.remove(block));
        users.into_iter().for_each(|block| self.insert(block));
        let mut done = 0;
        while let Some(&block) = self.blocks.get(done) {
            budget.spend(cfg.preds(block).len()).then_some(())?;
            cfg.preds(block).iter().filter(|pred| !defines(pred.block)).for_each(|pred| self.insert(pred.block));
            done += 1;
        }
        Some(self)
    }

    fn insert(&mut self, block: Block) {
        if self.is_live.insert(block) {
            self.blocks.push(block);
        }
    }

    pub fn contains(&self, block: Block) -> bool {
        self.is_live.contains(block)
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }
}
