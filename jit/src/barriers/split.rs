//! Splitting a vectorised kernel's blocks at its barriers and yields.

use lanecl_ir::*;
use lanecl_opt::ssa;

/// Where a barrier or a yield was.
pub struct Split {
    /// The block that ends there. It jumps to `resume` until the regions are put together.
    pub before: Block,
    pub resume: Block,
    pub is_yield: bool,
    /// The values that the whole work-group shares. Once all its vectors have arrived, each is copied, as this type, from
    /// the first variable to the second.
    pub shared_copies: Vec<(Type, Value, Value)>,
}

/// Splits blocks at their barriers and yields, which are removed. The barriers come first in the list.
pub fn split_at_yield_points(function: &mut Function) -> Vec<Split> {
    let mut splits = Vec::new();
    for block in cfg::reverse_post_order(function) {
        ssa::rebuild(function, block, |builder, value| {
            let op = &builder.function[value].op;
            if !super::is_yield_point(op) {
                return true;
            }
            let is_yield = *op != Op::Barrier;
            let (before, resume) = (builder.block, builder.function.add_block());
            splits.push(Split { before, resume, is_yield, shared_copies: Vec::new() });
            builder.jump(resume, &[]);
            builder.block = resume;
            false
        });
    }
    splits.sort_by_key(|split| split.is_yield);
    splits
}
