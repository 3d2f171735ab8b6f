//! Constant trip counts, found by running a loop's counters on their first values.
//!
//! That also counts loops whose counter is not affine, such as a reduction's `for (s = 64; s > 0; s >>= 1)`. For a bound
//! that is not a constant, see [`Evolution::counted_exit`](super::evolution::Evolution::counted_exit).

use lanecl_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::loops::Forest;
use crate::eval;

/// How often a loop's latch is passed at most, if that is a constant and no more than `most`.
pub fn max_trip_count(function: &Function, forest: &Forest, index: usize, most: usize) -> Option<usize> {
    let (header, latch) = (forest.loops[index].header, forest.latch(index));
    let args = |block: Block| &function[block].end.edges()[0].args;
    let mut tests = forest.exits(function, index);
    tests.retain(|&(from, _)| forest.dominators.dominates(from, latch) && forest.innermost(from) == Some(index));
    let mut params: Vec<Option<u64>> =
        args(forest.preheader(index)).iter().map(|&arg| function.as_const(arg)).collect();
    let mut known = FxHashMap::default();
    for iteration in 0..=most {
        known.clear();
        known.extend(function[header].params.iter().copied().zip(params));
        let mut decided = false;
        for &(from, to) in &tests {
            let Terminator::Branch(condition, edges) = &function[from].end else { continue };
            match evaluate(function, *condition, &mut known, 0) {
                Some(bit) if edges[1 - bit as usize].to == to => return Some(iteration),
                outcome => decided |= outcome.is_some(),
            }
        }
        if !decided {
            return None;
        }
        params = args(latch).iter().map(|&arg| evaluate(function, arg, &mut known, 0)).collect();
    }
    None
}

fn evaluate(function: &Function, value: Value, known: &mut FxHashMap<Value, Option<u64>>, depth: u32) -> Option<u64> {
    const DEEPEST: u32 = 8;
    let inst = &function[value];
    if inst.ty.is_vector() || inst.op.is_floating() || depth > DEEPEST {
        return function.as_const(value).filter(|_| !inst.ty.is_vector());
    }
    if let Some(&bits) = known.get(&value) {
        return bits;
    }
    let args =
        inst.args.iter().take_while(|_| inst.op.is_lanewise()).map(|&arg| evaluate(function, arg, known, depth + 1));
    let args: Option<SmallVec<[u64; 3]>> = args.collect();
    let bits = args.and_then(|args| eval::lane(&inst.op, inst.ty, function.ty(*inst.args.first()?), &args, None));
    known.insert(value, bits);
    bits
}
