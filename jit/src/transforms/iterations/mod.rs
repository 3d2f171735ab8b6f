//! Vectorising a loop within one work-item, for code that runs on one lane.
//!
//! A new loop before the original takes a *chunk* of iterations at a time, and leaves it the last few. The iterations are
//! split in two parts, as by loop distribution:
//!
//! - The *parallel part* is all that does not depend on an earlier iteration. It becomes a function in which each lane is
//!   an iteration, so the vectoriser for work-items does the rest. Integer reductions keep a total in each lane.
//! - The *serial part* is the rest: float sums, whose order must stay, other recurrences, and accesses that may meet. It
//!   runs afterwards in scalar code, in order, for just the iterations that have any of it to do.
//!
//! Values pass from the first to the second through *slots*, which are variables with an element for each lane. If an
//! iteration would leave the loop early, nothing of its chunk has had an effect yet, and the original loop takes over.

mod chunks;
mod dependence;
mod parallel;
mod partition;
mod serial;

use lanecl_ir::*;
use lanecl_opt::analysis::alias::Origins;
use lanecl_opt::{self as opt, Facts, ParamSet, analysis, inline, loops, ssa};

use crate::assumptions::Assumptions;
use crate::functions::Functions;
use crate::lower::{atomics, coalesce, services};
use crate::plan::Lanes;
use crate::remarks::Remarks;
use crate::target::Target;
use crate::vectorise::vectorise;
pub use partition::Partition;

/// Each loop costs a copy of the function, so their number times its size is bounded.
const MOST_COPIED: usize = 200_000;

/// Loops that can be vectorised, of which none lies in another. They must not have been rotated.
pub fn find(function: &mut Function, facts: &Facts, target: &Target) -> Vec<Partition> {
    let forest = loops::canonicalise(function);
    if forest.loops.is_empty() {
        return Vec::new();
    }
    let origins = Origins::new(function, &forest.cfg);
    let (mut found, most): (Vec<Partition>, _) = (Vec::new(), MOST_COPIED / analysis::size(function));
    for index in (0..forest.loops.len()).rev() {
        let Some(partition) = Partition::new(function, &forest, index, &origins, facts, target) else { continue };
        // An outer loop is taken only if it pays and no inner one does.
        if found.iter().filter(|inner| partition.holds(inner)).all(|inner| partition.pays && !inner.pays) {
            found.retain(|inner| !partition.holds(inner));
            found.push(partition);
        }
        if found.len() > most {
            break;
        }
    }
    found
}

pub struct Context<'a> {
    pub facts: Facts<'a>,
    pub assumptions: Assumptions,
    pub target: &'a Target,
    pub frame_bytes: &'a mut u64,
    pub remarks: &'a mut Remarks,
}

/// Vectorises these loops of a function. It leaves behind functions that nothing calls.
pub fn vectorise_loops(functions: &mut Functions, id: FunctionId, chosen: &[Partition], context: &mut Context) {
    let (first_added, first_slot) = (functions.len(), functions[id].variables.len());
    for partition in chosen {
        let slots = chunks::Slots::new(&mut functions[id], partition);
        let (body, inputs) = parallel::outline(&functions[id], partition, &slots);
        let callee = functions.push(vectorise_body(body, partition.lanes, context));
        chunks::add_loop(&mut functions[id], partition, &slots, callee, &inputs);
    }
    inline::inline_calls(functions, id, &|callee, _| callee.index() >= first_added);
    // A masked store to a slot stays within it.
    atomics::ignore_private_volatile(&mut functions[id], |variable| variable.index() >= first_slot);
    // The code now holds inactive lanes' values, as any vector code does.
    let facts = Facts { small_objects: false, no_alias: ParamSet::NONE, ..context.facts };
    opt::simplify(&mut functions[id], &facts);
    ssa::promote(&mut functions[id]);
}

fn vectorise_body(mut body: Function, lanes: u16, context: &mut Context) -> Function {
    let facts = Facts { no_alias: ParamSet::NONE, ..context.facts };
    services::expand(&mut body, context.target.has_fma());
    opt::simplify(&mut body, &facts);
    opt::scalarise(&mut body);
    opt::simplify(&mut body, &facts);
    if coalesce::coalesce(&mut body, &facts) {
        opt::simplify(&mut body, &facts);
    }
    opt::scalarise(&mut body);
    let Context { assumptions, frame_bytes, remarks, .. } = context;
    let vectorised = vectorise(Functions::from_iter([body]), Lanes::plain(lanes), *assumptions, frame_bytes, remarks);
    vectorised.into_iter().map(|(_, function)| function).next().expect("there is the one that it was given")
}
