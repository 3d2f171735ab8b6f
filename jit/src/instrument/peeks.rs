//! Plain reads that only prepare an atomic, as in `old = *p; while (atomic_cmpxchg(p, old, ...) != old) ...`.
//!
//! A stale value costs such code a retry, or an `atomic_min` that changes nothing. So the read counts as a relaxed atomic.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;

use super::library::{built_in, is_library};

/// Each atomic costs a pass over the function.
const MOST_ATOMICS: usize = 32;
/// How far two addresses are compared.
const DEEPEST: u32 = 8;

/// Its variables must have been promoted. `names` are the functions'.
pub fn find(function: &Function, names: &[String]) -> EntitySet<Value> {
    let (cfg, mut peeks) = (Cfg::new(function), EntitySet::new());
    let positions = cfg.order.iter().flat_map(|&block| (0..function[block].body.len()).map(move |at| (block, at)));
    let atomics = positions.filter(|&(block, at)| retries(&function[function[block].body[at]].op, names));
    for (block, at) in atomics.take(MOST_ATOMICS) {
        let pointer = function[function[block].body[at]].args[0];
        let (mut earlier, mut pending) = (EntitySet::new(), vec![block]);
        while let Some(next) = pending.pop() {
            pending.extend(cfg.preds(next).iter().map(|pred| pred.block).filter(|&pred| earlier.insert(pred)));
        }
        let before = earlier.iter().flat_map(|block| &function[block].body).chain(&function[block].body[..at]);
        let reads_it = |&&value: &&Value| {
            matches!(function[value].op, Op::Load(_)) && is_same(function, names, [function[value].args[0], pointer], 0)
        };
        peeks.extend(before.filter(reads_it).copied());
    }
    peeks
}

fn retries(op: &Op, names: &[String]) -> bool {
    use Atomic::*;
    let Some(callee) = op.callee() else {
        return matches!(op, Op::Atomic(CompareExchange | SMin | SMax | UMin | UMax));
    };
    let name = built_in(&names[callee.index()]).map_or("", |(name, _)| name);
    name.starts_with("atom") && ["cmpxchg", "compare_exchange", "_min", "_max"].iter().any(|part| name.contains(part))
}

/// Whether two values are computed in the same way, as when the source spells an address twice.
fn is_same(function: &Function, names: &[String], values: [Value; 2], depth: u32) -> bool {
    let uncast = |value: Value| {
        let steps = std::iter::successors(Some(value), |&value| {
            (function[value].op == Op::Cast(Cast::Space)).then(|| function[value].args[0])
        });
        steps.last().unwrap_or(value)
    };
    let [x, y] = values.map(uncast);
    let (first, second) = (&function[x], &function[y]);
    let is_repeatable = match first.op {
        Op::Load(_) => true,
        Op::Call(callee) => is_library(&names[callee.index()]),
        ref op => op.is_pure(),
    };
    let args_agree = || first.args.iter().zip(&second.args).all(|(&x, &y)| is_same(function, names, [x, y], depth + 1));
    x == y || (depth < DEEPEST && is_repeatable && first.op == second.op && args_agree())
}
