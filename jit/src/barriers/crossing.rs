//! Finding the values that are live across a barrier or a yield.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::analysis::liveness::LiveIn;
use lanecl_opt::{Budget, analysis};

use super::split::Split;

/// Restoring every live value at every split may add this many instructions for each that the kernel has, and a few more.
const MOST_RESTORED: usize = 2;

/// The values that may be live across a split.
pub struct Crossing {
    pub values: Vec<Value>,
    /// For each split, exactly those that are live across it, if they are few enough to restore there.
    /// Otherwise each use fetches its own, which is slower to run and keeps the build linear.
    pub by_split: Option<Vec<Vec<Value>>>,
}

/// Walks back from each use to its definition, noting the splits on the way. Values of the entry block never need saving.
pub fn find_crossing(function: &Function, cfg: &Cfg, splits: &[Split]) -> Crossing {
    let defined_in = analysis::defining_blocks(function, &cfg.order[1..]);
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for &block in &cfg.order {
        let foreign = analysis::uses(function, block)
            .filter(|value| defined_in[value.index()].is_some_and(|definition| definition != block));
        uses.extend(foreign.map(|value| (value, block)));
    }
    uses.sort_unstable();
    let mut split_at = vec![None; function.blocks.len()];
    splits.iter().enumerate().for_each(|(index, split)| split_at[split.resume.index()] = Some(index));
    let size = analysis::size(function);
    let (mut steps, mut restores) = (Budget::new(size, 32, 200_000), Budget::new(size, MOST_RESTORED, 500));
    let mut live = LiveIn::new(function);
    let mut crossing = Crossing { values: Vec::new(), by_split: Some(vec![Vec::new(); splits.len()]) };
    for uses in uses.chunk_by(|a, b| a.0 == b.0) {
        let (value, users) = (uses[0].0, uses.iter().map(|&(_, user)| user));
        steps.grant(16);
        let crossed: Option<Vec<usize>> = live
            .find(cfg, users, |block| Some(block) == defined_in[value.index()], &mut steps)
            .map(|live| live.blocks().iter().filter_map(|block| split_at[block.index()]).collect());
        crossing.values.extend(crossed.as_ref().is_none_or(|crossed| !crossed.is_empty()).then_some(value));
        match (&mut crossing.by_split, crossed.filter(|crossed| restores.spend(crossed.len()))) {
            (Some(by_split), Some(crossed)) => crossed.into_iter().for_each(|index| by_split[index].push(value)),
            _ => crossing.by_split = None,
        }
    }
    crossing
}
