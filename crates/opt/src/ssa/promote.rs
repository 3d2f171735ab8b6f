//! Promoting variables to values.
//!
//! SSA form can be quadratic in the function: with N variables live across a join of N edges, each edge passes them
//! all. So the block parameters have a budget, and a variable that would exceed it stays in memory.

use lanecl_ir::cfg::{Cfg, Dominators};
use lanecl_ir::*;
use smallvec::SmallVec;

use super::{Replacements, expand_insts, restore, save, stored_type};
use crate::Budget;
use crate::analysis::liveness::LiveIn;
use crate::analysis::variable_at;

/// Gives what a variable holds before it is set.
type Unset<'a> = &'a mut dyn FnMut(&mut Function, Variable, Type) -> Value;

/// Turns each variable that is only loaded and stored whole, with one type, into values.
/// Says whether the budget sufficed for all of them.
pub fn promote(function: &mut Function) -> bool {
    promote_with(function, &mut |function, _, ty| function.undef(ty))
}

/// As [`promote`], where `unset` gives what a variable holds before it is set.
pub fn promote_with(function: &mut Function, unset: Unset) -> bool {
    run(function, None, unset)
}

/// Promotes only the variables that `chosen` picks, and gives no loop a parameter for a variable that it does not set.
/// The other pass-made ones become fit to stay in memory.
pub fn promote_chosen(function: &mut Function, chosen: &dyn Fn(Variable) -> bool) {
    run(function, Some(chosen), &mut |function, _, ty| function.undef(ty));
}

/// How many more arguments a function's edges may be given. Those that they have already count against it, so that
/// passes which follow one another share one bound.
pub fn argument_budget(function: &Function, blocks: &[Block]) -> Budget {
    const FIXED: usize = 2000;
    let size: usize = blocks.iter().map(|&block| function[block].body.len() + 1).sum();
    let passed: usize = blocks.iter().flat_map(|&block| function[block].end.edges()).map(|edge| edge.args.len()).sum();
    Budget::new(0, 0, (size / 3 + FIXED).saturating_sub(passed))
}

fn run(function: &mut Function, only: Option<&dyn Fn(Variable) -> bool>, unset: Unset) -> bool {
    if function.variables.is_empty() {
        return true;
    }
    let cfg = Cfg::new(function);
    let mut all = find_usage(function, &cfg);
    if all.iter().all(|usage| usage.escapes || usage.users.is_empty()) {
        return true;
    }
    let dominators = Dominators::new(&cfg);
    let mut placer = Placer::new(function, &cfg, &dominators);
    // Without frontiers, every join where a variable is live gets a parameter.
    let may_promote = only.is_none() || placer.frontiers.is_some();
    let chosen = |variable: Variable| only.is_none_or(|chosen| chosen(variable));
    let mut added: Vec<Vec<(usize, Value)>> = vec![Vec::new(); function.blocks.len()];
    let mut left = Vec::new();
    for (variable, usage) in all.iter_mut().enumerate() {
        let (Some(ty), false) = (usage.ty, usage.escapes) else { continue };
        let Some(joins) = (may_promote && chosen(Variable::new(variable))).then(|| placer.joins(usage)).flatten()
        else {
            usage.escapes = true;
            left.push((Variable::new(variable), ty));
            continue;
        };
        joins.iter().for_each(|&join| added[join.index()].push((variable, function.add_param(join, ty))));
    }
    rename(function, &cfg, &dominators, &all, &added, unset);
    leave_in_memory(function, &left);
    if left.iter().any(|&(variable, _)| chosen(variable)) {
        function.remark("some variables stay in memory, because too many are live where many paths meet");
    }
    left.is_empty()
}

/// A pass's own variables have no size, and may hold a `bool`, since it expects them to be promoted.
fn leave_in_memory(function: &mut Function, variables: &[(Variable, Type)]) {
    for &(variable, ty) in variables {
        let data = &mut function.variables[variable];
        if data.size == 0 {
            (data.size, data.align) = (stored_type(ty).bytes().into(), stored_type(ty).lane_bytes());
        }
    }
    if variables.iter().any(|(_, ty)| ty.is_bool()) {
        expand_insts(function, |builder, value| {
            match (&builder.function[value].op, &builder.function[value].args[..]) {
                (Op::Load(_), &[pointer]) if builder.ty(value).is_bool() => {
                    Some(restore(builder, builder.ty(value), pointer))
                }
                (Op::Store(_), &[pointer, x]) if builder.ty(x).is_bool() => {
                    save(builder, pointer, x);
                    Some(value)
                }
                _ => None,
            }
        });
    }
}

/// How a variable is used.
#[derive(Clone, Default)]
struct Usage {
    ty: Option<Type>,
    escapes: bool,
    /// The blocks that set it, and those that touch it at all, in reverse post-order.
    setters: SmallVec<[Block; 4]>,
    users: SmallVec<[Block; 4]>,
    /// The blocks that read it before they set it.
    readers: SmallVec<[Block; 4]>,
    starts_with_set: bool,
}

fn find_usage(function: &Function, cfg: &Cfg) -> Vec<Usage> {
    let mut all = vec![Usage::default(); function.variables.len()];
    for &block in &cfg.order {
        for inst in function[block].body.iter().map(|&value| &function[value]) {
            for (position, &arg) in inst.args.iter().enumerate() {
                let Some(variable) = variable_at(function, arg).map(Variable::index) else { continue };
                let (usage, size) = (&mut all[variable], function.variables[Variable::new(variable)].size);
                let (ty, sets) = match (&inst.op, position) {
                    (Op::Load(access), 0) if !access.volatile => (Some(inst.ty), false),
                    (Op::Store(access), 0) if !access.volatile => (Some(function.ty(inst.args[1])), true),
                    (Op::LifetimeStart, _) => (None, true),
                    (Op::LifetimeEnd, _) => continue,
                    _ => {
                        usage.escapes = true;
                        continue;
                    }
                };
                usage.escapes |= ty.is_some_and(|ty| *usage.ty.get_or_insert(ty) != ty);
                // Checked mode must see an access that is too large. A pass's own variables have no size.
                usage.escapes |= ty.is_some_and(|ty| (1..ty.bytes().into()).contains(&size));
                usage.starts_with_set |= sets && usage.users.is_empty();
                if usage.users.last() != Some(&block) {
                    usage.users.push(block);
                    usage.readers.extend((!sets).then_some(block));
                }
                if sets && usage.setters.last() != Some(&block) {
                    usage.setters.push(block);
                }
            }
        }
        for variable in function[block].end.uses().filter_map(|value| variable_at(function, value)) {
            all[variable.index()].escapes = true;
        }
    }
    all
}

type Blocks = SmallVec<[Block; 2]>;

/// Each block's dominance frontier, unless they are too large in all.
fn frontiers(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Option<Vec<Blocks>> {
    let mut budget = Budget::new(cfg.order.len(), 32, 10_000);
    let mut frontiers = vec![Blocks::new(); function.blocks.len()];
    for &join in cfg.order.iter().filter(|&&block| cfg.preds(block).len() > 1) {
        for pred in cfg.preds(join) {
            let mut runner = pred.block;
            while runner != dominators.parent(join) && frontiers[runner.index()].last() != Some(&join) {
                budget.spend(1).then_some(())?;
                frontiers[runner.index()].push(join);
                runner = dominators.parent(runner);
            }
        }
    }
    Some(frontiers)
}

/// Finds the blocks that need a parameter for a variable.
struct Placer<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    frontiers: Option<Vec<Blocks>>,
    live: LiveIn,
    /// Scratch space, which is empty between variables.
    is_join: EntitySet<Block>,
    steps: Budget,
    arguments: Budget,
}

impl<'a> Placer<'a> {
    fn new(function: &Function, cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        Self {
            cfg,
            dominators,
            frontiers: frontiers(function, cfg, dominators),
            live: LiveIn::new(function),
            is_join: EntitySet::new(),
            steps: Budget::new(cfg.order.len(), 64, 200_000),
            arguments: argument_budget(function, &cfg.order),
        }
    }

    /// Liveness takes a walk over the variable's whole range. Most variables have so few joins that it is cheaper to
    /// give a parameter to each and let the dead ones be removed.
    fn joins(&mut self, usage: &Usage) -> Option<Blocks> {
        if usage.readers.is_empty() {
            return Some(Blocks::new());
        }
        let (dominators, scope) = (self.dominators, usage.users[0]);
        // Outside the scope that its first setting opens, it is dead.
        let scoped = usage.starts_with_set && usage.users.iter().all(|&user| dominators.dominates(scope, user));
        let in_scope = |join: Block| !scoped || (join != scope && dominators.dominates(scope, join));
        let (cfg, mut allowance) = (self.cfg, Budget::new(usage.users.len(), 8, 48));
        let unpruned = self.frontiers.as_ref().and_then(|frontiers| {
            iterated_frontier(cfg, frontiers, &usage.setters, &mut self.is_join, in_scope, &mut allowance)
        });
        self.arguments.grant(3 * usage.users.len());
        unpruned.filter(|joins| self.pay_for(joins)).or_else(|| self.live_joins(usage))
    }

    fn pay_for(&mut self, joins: &[Block]) -> bool {
        self.arguments.spend(joins.iter().map(|&join| self.cfg.preds(join).len()).sum())
    }

    fn live_joins(&mut self, usage: &Usage) -> Option<Blocks> {
        let cfg = self.cfg;
        self.steps.grant(32 * usage.users.len());
        let sets = |block: Block| usage.setters.binary_search_by_key(&cfg.rank(block), |&own| cfg.rank(own)).is_ok();
        let live = self.live.find(cfg, usage.readers.iter().copied(), sets, &mut self.steps)?;
        let joins: Blocks = match &self.frontiers {
            Some(frontiers) => {
                let is_live = |join: Block| live.contains(join);
                iterated_frontier(cfg, frontiers, &usage.setters, &mut self.is_join, is_live, &mut self.steps)?
            }
            None => live.blocks().iter().copied().filter(|&block| cfg.preds(block).len() > 1).collect(),
        };
        self.pay_for(&joins).then_some(joins)
    }
}

/// The blocks where two of the settings meet, among those that `is_live` picks.
fn iterated_frontier(
    cfg: &Cfg,
    frontiers: &[Blocks],
    setters: &[Block],
    is_join: &mut EntitySet<Block>,
    is_live: impl Fn(Block) -> bool,
    budget: &mut Budget,
) -> Option<Blocks> {
    let (mut joins, mut work, mut fits) = (Blocks::new(), SmallVec::<[Block; 8]>::from(setters), true);
    while let Some(block) = work.pop().filter(|_| fits) {
        fits = budget.spend(frontiers[block.index()].len());
        for &join in frontiers[block.index()].iter().take(if fits { usize::MAX } else { 0 }) {
            if is_live(join) && is_join.insert(join) {
                fits &= budget.spend(cfg.preds(join).len());
                joins.push(join);
                work.push(join);
            }
        }
    }
    joins.iter().for_each(|&join| _ = is_join.remove(join));
    fits.then_some(joins)
}

/// Replaces each load by the value that reaches it, and passes those values to the `added` parameters.
fn rename(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
    all: &[Usage],
    added: &[Vec<(usize, Value)>],
    unset: Unset,
) {
    let mut replacements = Replacements::new(function);
    // For each variable, what the blocks on the way down the dominator tree set it to.
    let mut settings = vec![SmallVec::<[(Block, Option<Value>); 2]>::new(); all.len()];
    for block in dominators.pre_order(cfg) {
        let mut access = |variable: usize, new: Option<Option<Value>>| {
            let stack = &mut settings[variable];
            while stack
                .last()
                .is_some_and(|&(at, _)| !dominators.dominates(at, block) || (new.is_some() && at == block))
            {
                stack.pop();
            }
            stack.extend(new.map(|value| (block, value)));
            stack.last().and_then(|(_, value)| *value)
        };
        for &(variable, param) in &added[block.index()] {
            access(variable, Some(Some(param)));
        }
        let mut body = std::mem::take(&mut function[block].body);
        body.retain(|&value| {
            function[value].args.iter_mut().for_each(|arg| *arg = replacements.get(*arg));
            let inst = &function[value];
            let variable = inst.args.first().and_then(|&pointer| variable_at(function, pointer)).map(Variable::index);
            // An address that was just loaded from another variable has escaped into it.
            let Some(variable) = variable.filter(|&variable| !all[variable].escapes) else { return true };
            match inst.op {
                Op::Load(_) => {
                    let ty = inst.ty;
                    replacements.set(
                        value,
                        access(variable, None).unwrap_or_else(|| unset(function, Variable::new(variable), ty)),
                    );
                }
                Op::Store(_) => drop(access(variable, Some(Some(inst.args[1])))),
                Op::LifetimeStart => drop(access(variable, Some(None))),
                _ => {}
            }
            false
        });
        let mut end = std::mem::take(&mut function[block].end);
        end.map_uses(|value| replacements.get(value));
        for edge in end.edges_mut() {
            for &(variable, param) in &added[edge.to.index()] {
                let ty = function.ty(param);
                edge.args.push(access(variable, None).unwrap_or_else(|| unset(function, Variable::new(variable), ty)));
            }
        }
        (function[block].body, function[block].end) = (body, end);
    }
}
