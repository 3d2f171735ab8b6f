//! Loop-closed SSA form: a value that is used outside the loop that defines it leaves through a parameter.

use lanecl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Budget;
use crate::analysis;
use crate::analysis::liveness::LiveIn;
use crate::analysis::loops::Forest;
use crate::passes::tidy::remove_dead_values;
use crate::ssa;

/// A value whose loops have no more exits than this gets a parameter at each, live there or not.
const FEW_EXITS: usize = 8;

/// An edge that leaves a loop, as its two blocks.
type Exit = (Block, Block);

/// Closes all the loops. Where many values are live at many exits, some leave through new variables instead.
pub fn close_loops(function: &mut Function, forest: &Forest) {
    if forest.loops.is_empty() {
        return;
    }
    let defined_in = analysis::defining_blocks(function, &forest.order);
    let outside_uses = outside_uses(function, forest, &defined_in);
    if outside_uses.is_empty() {
        return;
    }
    let mut finder = ExitFinder::new(function, forest);
    let mut leaves = EntitySet::new();
    leaves.extend(outside_uses.iter().map(|&(value, _)| value));
    let slots = ssa::demote(function, &forest.order, |value| leaves.contains(value));
    let mut promoted: FxHashSet<Variable> = FxHashSet::default();
    let mut arrivals: FxHashMap<Block, Vec<(Value, Value)>> = FxHashMap::default();
    for uses in outside_uses.chunk_by(|a, b| a.0 == b.0) {
        let value = uses[0].0;
        let (definition, slot) = defined_in[value.index()].zip(slots[value.index()]).expect("it was demoted");
        let Some(exits) = finder.exits(definition, uses) else {
            function.remark("some values leave a loop through memory, because too many are live at many exits");
            continue;
        };
        promoted.extend(analysis::variable_at(function, slot));
        for (from, to) in exits {
            let ty = function.ty(value);
            let (arg, param) = (Builder::new(function, from).load(ty, slot), function.add_param(to, ty));
            function[from].end.edges_mut()[forest.cfg.preds(to)[0].index].args.push(arg);
            arrivals.entry(to).or_default().push((slot, param));
        }
    }
    for (block, params) in arrivals {
        params.iter().for_each(|&(slot, param)| Builder::new(function, block).store(slot, param));
        function[block].body.rotate_right(params.len());
    }
    // Promoting any other variable could make a new value leave a loop.
    ssa::promote_chosen(function, &|variable| promoted.contains(&variable));
    if finder.has_pruned {
        // A join where a value is dead may have got a parameter for it, by way of an exit that has none.
        remove_dead_values(function, &forest.cfg, &forest.order[1..]);
    }
}

/// Each value that is used outside its loop, with the block that uses it, in order of the values.
fn outside_uses(function: &Function, forest: &Forest, defined_in: &[Option<Block>]) -> Vec<(Value, Block)> {
    let mut found = Vec::new();
    for &block in &forest.order {
        let is_outside = |value: &Value| {
            defined_in[value.index()]
                .and_then(|definition| forest.innermost(definition))
                .is_some_and(|own| !forest.contains(own, block))
        };
        found.extend(analysis::uses(function, block).filter(is_outside).map(|value| (value, block)));
    }
    found.sort_unstable();
    found
}

struct ExitFinder<'a> {
    forest: &'a Forest,
    /// For each loop.
    exits: Vec<Vec<Exit>>,
    live: LiveIn,
    steps: Budget,
    arguments: Budget,
    /// Whether some value has parameters only at the exits where it is live.
    has_pruned: bool,
}

impl<'a> ExitFinder<'a> {
    fn new(function: &Function, forest: &'a Forest) -> Self {
        Self {
            forest,
            exits: (0..forest.loops.len()).map(|index| forest.exits(function, index)).collect(),
            live: LiveIn::new(function),
            steps: Budget::new(forest.order.len(), 64, 200_000),
            arguments: ssa::argument_budget(function, &forest.order),
            has_pruned: false,
        }
    }

    /// The exits that need a parameter for a value that the block `definition` defines, unless they exceed the budget.
    fn exits(&mut self, definition: Block, uses: &[(Value, Block)]) -> Option<Vec<Exit>> {
        let forest = self.forest;
        if forest.enclosing(definition).map(|index| self.exits[index].len()).sum::<usize>() <= FEW_EXITS {
            let mut all: Vec<Exit> =
                forest.enclosing(definition).flat_map(|index| &self.exits[index]).copied().collect();
            all.retain(|&(from, _)| forest.dominators.dominates(definition, from));
            all.sort_unstable();
            all.dedup();
            return Some(all);
        }
        self.has_pruned = true;
        self.steps.grant(32 * uses.len());
        self.arguments.grant(2 * uses.len());
        let (own, users) = (forest.innermost(definition)?, uses.iter().map(|&(_, block)| block));
        let live = self.live.find(&forest.cfg, users, |block| forest.contains(own, block), &mut self.steps)?;
        let leaves_its_loop = |&(from, to): &Exit| {
            forest
                .enclosing(from)
                .take_while(|&left| !forest.contains(left, to))
                .any(|left| forest.contains(left, definition))
        };
        let edges = live.blocks().iter().map(|&to| (forest.cfg.preds(to)[0].block, to));
        let exits: Vec<Exit> = edges.filter(leaves_its_loop).collect();
        self.arguments.spend(exits.len()).then_some(exits)
    }
}
