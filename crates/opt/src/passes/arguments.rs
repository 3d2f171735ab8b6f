//! Argument promotion: a callee that only reads members of a private struct takes those members in its place.
//!
//! The struct can then be split into scalars, and a member that is uniform or strided stays so across the call.

use std::collections::BTreeMap;

use lanecl_ir::*;

use super::clean;
use crate::analysis::alias::{base_and_offset, root};
use crate::analysis::calls::calls;
use crate::ssa::{self, Replacements};
use crate::{Facts, analysis};

const MOST_MEMBERS: usize = 48;

/// The members that a callee reads through one parameter, by their offsets.
type Members = BTreeMap<i64, Type>;

/// Each function must come before those that it calls, and the first is the only one that others may call.
pub fn promote_arguments(functions: &mut PrimaryMap<FunctionId, Function>, facts: &Facts) {
    if functions.len() == 1 {
        return;
    }
    let readable = readable_bytes(functions);
    let mut promoted: Vec<Vec<(usize, Members)>> = vec![Vec::new(); functions.len()];
    let mut writers = EntitySet::new();
    for (id, function) in functions.iter_mut().rev() {
        if calls(function).iter().any(|(callee, _)| !promoted[callee.index()].is_empty()) {
            pass_members(function, &promoted);
            clean(function, facts);
        }
        if may_write_callers_variables(function, &writers) {
            writers.insert(id);
            continue;
        }
        let candidates = readable[id.index()].iter().enumerate().filter(|&(_, &bytes)| bytes > 0);
        let members = |(position, &bytes)| Some((position, members(function, function.params()[position], bytes)?));
        promoted[id.index()] = candidates.filter_map(members).collect();
        promoted[id.index()].iter().for_each(|(position, members)| take_members(function, *position, members));
    }
}

fn insts(function: &Function) -> impl Iterator<Item = Value> {
    cfg::reverse_post_order(function).into_iter().flat_map(|block| function[block].body.iter().copied())
}

/// For each parameter, how many bytes of a private variable it points to in every call.
fn readable_bytes(functions: &PrimaryMap<FunctionId, Function>) -> Vec<Vec<u64>> {
    let unbounded = |(id, function): (FunctionId, &Function)| {
        vec![if id.index() == 0 { 0 } else { u64::MAX }; function.params().len()]
    };
    let mut readable: Vec<Vec<u64>> = functions.iter().map(unbounded).collect();
    for (id, function) in functions.iter() {
        for inst in insts(function).map(|value| &function[value]) {
            let Some(callee) = inst.op.callee() else { continue };
            for (position, &arg) in inst.args.iter().enumerate() {
                let (base, offset) = base_and_offset(function, arg);
                let own = function.params().iter().position(|&param| param == base).map(|at| readable[id.index()][at]);
                let size = analysis::variable_at(function, base).map(|variable| function.variables[variable].size);
                let bytes = size.or(own).filter(|_| inst.op == Op::Call(callee)).unwrap_or(0);
                let known = &mut readable[callee.index()][position];
                *known = bytes.saturating_sub(offset as u64).min(*known);
            }
        }
    }
    readable
}

fn may_write_callers_variables(function: &Function, writers: &EntitySet<FunctionId>) -> bool {
    let may_be_foreign = |pointer: Value| {
        let root = root(function, pointer);
        matches!(function.ty(root).space(), Some(Space::Private | Space::Generic) | None)
            && analysis::variable_at(function, root).is_none()
    };
    insts(function).map(|value| &function[value]).any(|inst| match inst.op {
        Op::Store(_) | Op::Copy(_) | Op::Fill(_) | Op::Atomic(_) => may_be_foreign(inst.args[0]),
        ref op => op.callee().is_some_and(|callee| writers.contains(callee)),
    })
}

/// `None` unless the pointer is only loaded from, at constant offsets within its first `bytes`, as one type at each.
fn members(function: &Function, param: Value, bytes: u64) -> Option<Members> {
    let offset_of = |value: Value| Some(base_and_offset(function, value)).filter(|at| at.0 == param).map(|at| at.1);
    let mut members = Members::new();
    for block in cfg::reverse_post_order(function) {
        function[block].end.uses().all(|used| offset_of(used).is_none()).then_some(())?;
        for &value in &function[block].body {
            let inst = &function[value];
            let Some(offset) = inst.args.iter().find_map(|&arg| offset_of(arg)) else { continue };
            if let Op::Load(Access { volatile: false, .. }) = inst.op {
                let fits = u64::try_from(offset).is_ok_and(|start| start + u64::from(inst.ty.bytes()) <= bytes);
                (fits && *members.entry(offset).or_insert(inst.ty) == inst.ty).then_some(())?;
            } else {
                offset_of(value)?;
            }
        }
    }
    Some(members).filter(|members| (1..=MOST_MEMBERS).contains(&members.len()))
}

/// The members come after all the other parameters, and the pointer stays unused.
fn take_members(function: &mut Function, position: usize, members: &Members) {
    let (pointer, mut replacements) = (function.params()[position], Replacements::new(function));
    let params: BTreeMap<i64, Value> =
        members.iter().map(|(&offset, &ty)| (offset, function.add_param(Function::ENTRY, ty))).collect();
    for load in insts(function).filter(|&value| matches!(function[value].op, Op::Load(_))) {
        let (base, offset) = base_and_offset(function, function[load].args[0]);
        if base == pointer {
            replacements.set(load, params[&offset]);
        }
    }
    replacements.apply(function, &cfg::reverse_post_order(function));
    function.remark("it takes members of a struct in place of a pointer");
    super::tidy(function);
}

fn pass_members(function: &mut Function, promoted: &[Vec<(usize, Members)>]) {
    ssa::expand_insts(function, |out, call| {
        for (position, members) in &promoted[out.function[call].op.callee()?.index()] {
            let pointer = out.function[call].args[*position];
            out.function[call].args[*position] = out.constant(out.ty(pointer), 0);
            for (&offset, &ty) in members {
                let address = out.offset(pointer, offset);
                let member = out.load(ty, address);
                out.function[call].args.push(member);
            }
        }
        None
    });
}
