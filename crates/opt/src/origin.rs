//! Which object a pointer points into, and so which accesses may overlap.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;

use crate::Facts;

/// How many steps of pointer arithmetic are followed back. A pass that must see all of an object's accesses takes a
/// pointer that is farther from it to escape.
const LONGEST_CHAIN: usize = 128;
/// Past this many rounds, no merge of pointers is seen through.
const MOST_ROUNDS: usize = 16;

/// A pointer as a base and a constant number of bytes.
pub fn base_and_offset(function: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..LONGEST_CHAIN {
        let inst = &function[pointer];
        match (&inst.op, inst.args.get(1).and_then(|&index| function.as_const(index))) {
            (Op::PtrAdd(scale), Some(index)) => offset = offset.wrapping_add(scale.wrapping_mul(index as i64)),
            (Op::Cast(Cast::Space), _) => {}
            _ => break,
        }
        pointer = inst.args[0];
    }
    (pointer, offset)
}

/// The pointer from which this one comes by arithmetic and casts alone.
pub fn root(function: &Function, mut pointer: Value) -> Value {
    for _ in 0..LONGEST_CHAIN {
        if !matches!(function[pointer].op, Op::PtrAdd(_) | Op::Cast(Cast::Space)) {
            break;
        }
        pointer = function[pointer].args[0];
    }
    pointer
}

/// The root of each pointer, seen through block parameters and selections that have only one.
pub struct Origins(Vec<Option<Value>>);

impl Origins {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut origins = Self(vec![None; function.insts.len()]);
        let mut merges: Vec<(Value, Values)> = Vec::new();
        for &block in &cfg.order[1..] {
            let pointers = function[block].params.iter().enumerate().filter(|(_, param)| function.ty(**param).is_ptr());
            for (index, &param) in pointers {
                let incoming =
                    cfg.preds(block).iter().map(|pred| function[pred.block].end.edges()[pred.index].args[index]);
                merges.push((param, incoming.collect()));
            }
        }
        for &value in cfg.order.iter().flat_map(|&block| &function[block].body) {
            if function[value].op == Op::Select && function.ty(value).is_ptr() {
                merges.push((value, function[value].args[1..].into()));
            }
        }
        origins.solve(function, &merges);
        origins
    }

    /// Each merge starts unknown, takes the root of its inputs, and becomes its own root when they disagree.
    fn solve(&mut self, function: &Function, merges: &[(Value, Values)]) {
        let mut is_merge = vec![false; function.insts.len()];
        merges.iter().for_each(|(merge, _)| is_merge[merge.index()] = true);
        for _ in 0..MOST_ROUNDS {
            let mut changed = false;
            for (merge, inputs) in merges {
                for input in inputs.iter().map(|&input| root(function, input)) {
                    let found = if is_merge[input.index()] { self.0[input.index()] } else { Some(input) };
                    let known = self.0[merge.index()];
                    if found.is_some() && found != known && known != Some(*merge) && function[input].op != Op::Undef {
                        self.0[merge.index()] = if known.is_none() { found } else { Some(*merge) };
                        changed = true;
                    }
                }
            }
            if !changed {
                return;
            }
        }
        self.0.fill(None);
    }

    pub fn of(&self, function: &Function, pointer: Value) -> Value {
        let root = root(function, pointer);
        self.0.get(root.index()).copied().flatten().unwrap_or(root)
    }

    /// The space that a pointer really points into, or `Generic` if that is not known.
    pub fn space(&self, function: &Function, pointer: Value) -> Space {
        let spaces = [pointer, self.of(function, pointer)].map(|value| function.ty(value).space());
        spaces.into_iter().flatten().find(|&space| space != Space::Generic).unwrap_or(Space::Generic)
    }
}

/// Whether a write through a pointer from one root may change what a pointer from the other reads.
pub fn may_alias(function: &Function, facts: &Facts, a: Value, b: Value) -> bool {
    if a == b {
        return true;
    }
    let is_object = |root: Value| matches!(function[root].op, Op::VariableAddr(_) | Op::GlobalAddr(_));
    let is_param = |root: Value| facts.separate_params && function.params().contains(&root);
    let spaces = [a, b].map(|root| match function.ty(root).space() {
        Some(Space::Private) if facts.one_arena => Space::Local,
        space => space.unwrap_or(Space::Generic),
    });
    let apart_by_space =
        spaces.contains(&Space::Constant) || (spaces[0] != spaces[1] && !spaces.contains(&Space::Generic));
    !(apart_by_space || [a, b].into_iter().all(|root| is_object(root) || is_param(root)))
}

/// Whether two accesses, each a pointer and a type, lie at known and separate distances from one base.
pub fn are_apart(function: &Function, a: (Value, Type), b: (Value, Type)) -> bool {
    let ((base, from), (other, to)) = (base_and_offset(function, a.0), base_and_offset(function, b.0));
    let gap = to.wrapping_sub(from);
    base == other && (gap >= a.1.bytes().into() || gap <= -i64::from(b.1.bytes()))
}
