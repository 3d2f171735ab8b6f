//! Building SSA form: promoting variables to values, and on top of that, mending SSA after a change of the graph.

use lanecl_ir::cfg::{Cfg, Dominators};
use lanecl_ir::*;
use smallvec::SmallVec;

/// Replacements of values by others, applied to a whole function at once.
pub struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn new(function: &Function) -> Self {
        Self(vec![None; function.insts.len()])
    }

    pub fn set(&mut self, old: Value, new: Value) {
        let new = self.get(new);
        if old != new {
            self.0[old.index()] = Some(new);
        }
    }

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.0.get(value.index()) {
            value = next;
        }
        value
    }

    pub fn apply(&self, function: &mut Function, blocks: &[Block]) {
        for &block in blocks {
            map_uses(function, block, |value| self.get(value));
        }
    }
}

/// Changes every operand in a block.
pub fn map_uses(function: &mut Function, block: Block, mut map: impl FnMut(Value) -> Value) {
    let data = &mut function.blocks[block];
    for &value in &data.body {
        function.insts[value].args.iter_mut().for_each(|arg| *arg = map(*arg));
    }
    data.end.map_uses(map);
}

/// Every operand in a block.
pub fn uses(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    let data = &function[block];
    data.body.iter().flat_map(|&value| function[value].args.iter().copied()).chain(data.end.uses())
}

/// The block of each value that has one.
pub fn homes(function: &Function, blocks: &[Block]) -> Vec<Option<Block>> {
    let mut homes = vec![None; function.insts.len()];
    for &block in blocks {
        for value in function[block].params.iter().chain(&function[block].body) {
            homes[value.index()] = Some(block);
        }
    }
    homes
}

/// Rebuilds a block's body. `visit` gets each instruction with a builder in its place, and says whether to keep it.
pub fn rebuild(function: &mut Function, block: Block, mut visit: impl FnMut(&mut Builder, Value) -> bool) {
    let body = std::mem::take(&mut function[block].body);
    let end = std::mem::take(&mut function[block].end);
    function[block].body.reserve(body.len());
    let mut builder = Builder::new(function, block);
    for value in body {
        builder.place = builder.function[value].place;
        if visit(&mut builder, value) {
            builder.function[builder.block].body.push(value);
        }
    }
    builder.end(end);
}

/// Replaces instructions. Where `expand` gives a value, it stands for the instruction. It may add blocks.
/// Says whether anything changed.
pub fn expand_insts(function: &mut Function, mut expand: impl FnMut(&mut Builder, Value) -> Option<Value>) -> bool {
    let mut replacements = Replacements::new(function);
    let mut changed = false;
    for block in cfg::reverse_post_order(function) {
        rebuild(function, block, |builder, value| {
            if changed {
                builder.function[value].args.iter_mut().for_each(|arg| *arg = replacements.get(*arg));
            }
            let Some(new) = expand(builder, value) else { return true };
            replacements.set(value, new);
            changed = true;
            false
        });
    }
    if changed {
        function.blocks.values_mut().for_each(|block| block.end.map_uses(|value| replacements.get(value)));
    }
    changed
}

/// Keeps values in variables, so that the graph may change freely until [`promote`] runs.
/// Each is stored where it is defined, and loaded by the other blocks that use it. Gives each one's variable.
pub fn demote(function: &mut Function, blocks: &[Block], chosen: impl Fn(Value) -> bool) -> Vec<Option<Value>> {
    let homes = homes(function, blocks);
    let mut slots = vec![None; homes.len()];
    for &block in blocks {
        let foreign = |value: &Value| homes[value.index()].is_some_and(|home| home != block) && chosen(*value);
        for value in uses(function, block).filter(foreign).collect::<Vec<_>>() {
            slots[value.index()].get_or_insert_with(|| function.add_variable("", 0, 1));
        }
    }
    for &block in blocks {
        let slot = |value: &Value| slots.get(value.index()).copied().flatten();
        let body = std::mem::take(&mut function[block].body);
        let mut end = std::mem::take(&mut function[block].end);
        let params = function[block].params.clone();
        let mut builder = Builder::new(function, block);
        let fetch = |builder: &mut Builder, value: Value| match slot(&value) {
            Some(slot) if homes[value.index()] != Some(block) => builder.load(builder.ty(value), slot),
            _ => value,
        };
        params.iter().for_each(|param| slot(param).into_iter().for_each(|slot| builder.store(slot, *param)));
        for value in body {
            for index in 0..builder.function[value].args.len() {
                let arg = builder.function[value].args[index];
                builder.function[value].args[index] = fetch(&mut builder, arg);
            }
            builder.function[block].body.push(value);
            slot(&value).into_iter().for_each(|slot| builder.store(slot, value));
        }
        end.map_uses(|value| fetch(&mut builder, value));
        builder.end(end);
    }
    slots
}

/// How a variable is used.
#[derive(Clone, Default)]
struct Usage {
    ty: Option<Type>,
    escapes: bool,
    /// The blocks that set it, and those that touch it at all, in reverse post-order.
    setters: SmallVec<[Block; 4]>,
    users: SmallVec<[Block; 4]>,
    starts_with_set: bool,
}

fn variable_at(function: &Function, pointer: Value) -> Option<usize> {
    match function[pointer].op {
        Op::VariableAddr(variable) => Some(variable.index()),
        _ => None,
    }
}

fn find_usage(function: &Function, cfg: &Cfg) -> Vec<Usage> {
    let mut all = vec![Usage::default(); function.variables.len()];
    for &block in &cfg.order {
        for inst in function[block].body.iter().map(|&value| &function[value]) {
            for (position, &arg) in inst.args.iter().enumerate() {
                let Some(variable) = variable_at(function, arg) else { continue };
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
                }
                if sets && usage.setters.last() != Some(&block) {
                    usage.setters.push(block);
                }
            }
        }
        for variable in function[block].end.uses().filter_map(|value| variable_at(function, value)) {
            all[variable].escapes = true;
        }
    }
    all
}

fn frontiers(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Vec<SmallVec<[Block; 2]>> {
    let mut frontiers = vec![SmallVec::new(); function.blocks.len()];
    for &join in cfg.order.iter().filter(|&&block| cfg.preds(block).len() > 1) {
        for pred in cfg.preds(join) {
            let mut runner = pred.block;
            while runner != dominators.parent(join) && frontiers[runner.index()].last() != Some(&join) {
                frontiers[runner.index()].push(join);
                runner = dominators.parent(runner);
            }
        }
    }
    frontiers
}

/// Adds a parameter wherever two settings of a variable meet. Gives each block's new ones, with their variables.
fn add_params(function: &mut Function, cfg: &Cfg, dominators: &Dominators, all: &[Usage]) -> Vec<Vec<(usize, Value)>> {
    let frontiers = frontiers(function, cfg, dominators);
    let mut added: Vec<Vec<(usize, Value)>> = vec![Vec::new(); function.blocks.len()];
    for (variable, usage) in all.iter().enumerate() {
        let (Some(ty), false) = (usage.ty, usage.escapes) else { continue };
        // Outside the scope that its first setting opens, it is dead.
        let scope = usage.users[0];
        let scoped = usage.starts_with_set && usage.users.iter().all(|&user| dominators.dominates(scope, user));
        let mut work = usage.setters.clone();
        while let Some(block) = work.pop() {
            for &join in &frontiers[block.index()] {
                let live = !scoped || (join != scope && dominators.dominates(scope, join));
                if live && added[join.index()].last().is_none_or(|&(last, _)| last != variable) {
                    added[join.index()].push((variable, function.add_param(join, ty)));
                    work.push(join);
                }
            }
        }
    }
    added
}

/// Turns each variable that is only loaded and stored whole, with one type, into values.
pub fn promote(function: &mut Function) {
    promote_with(function, &mut |function, _, ty| function.undef(ty));
}

/// The same, where `unset` gives what a variable holds before it is set.
pub fn promote_with(function: &mut Function, unset: &mut dyn FnMut(&mut Function, Variable, Type) -> Value) {
    if function.variables.is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    let all = find_usage(function, &cfg);
    if all.iter().all(|usage| usage.escapes || usage.users.is_empty()) {
        return;
    }
    let dominators = Dominators::new(&cfg);
    let added = add_params(function, &cfg, &dominators, &all);
    let mut replacements = Replacements::new(function);
    // For each variable, what the blocks on the way down the dominator tree set it to.
    let mut settings = vec![SmallVec::<[(Block, Option<Value>); 2]>::new(); all.len()];
    for block in dominators.pre_order(&cfg) {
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
            let variable = inst.args.first().and_then(|&pointer| variable_at(function, pointer));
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
