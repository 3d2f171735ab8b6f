//! What each step of the pipeline does, in the order in which they run.

use lanecl_ir::*;
use lanecl_opt::{self as opt, Facts, ParamSet, analysis, loops};

use super::budget;
use super::compilation::Compilation;
use super::policy::Effort;
use crate::driver::Driver;
use crate::functions::{KERNEL, without_uncalled};
use crate::lower::{
    arguments, coalesce, copies, division, geometry, half, powers, private, services, stops, strength, trace,
};
use crate::plan::{Layout, Transform, axes};
use crate::target::Gap;
use crate::transforms::{iterations, jam, lock_step, non_temporal, prefetch, unmask, unroll_and_transpose};
use crate::{barriers, codegen, vectorise};

/// Unrolling stops once a kernel's functions have grown by this many instructions in all.
const MOST_UNROLLED: usize = 200_000;

/// A work-group of up to this many work-items is nearly always one vector.
const SMALL_GROUP: u32 = 16;

/// Puts in what the launch fixes.
pub fn specialise(work: &mut Compilation) {
    let (key, sub_group_size) = (work.key, work.kernel.sub_group_size);
    arguments::bind_scalars(work.entry(), &key.known_args);
    arguments::bind_formats(work.entry(), &key.known_args);
    work.each(|function, _| geometry::bind_sizes(function, key, sub_group_size));
    if work.policy.lone_vector() == Some(1) {
        work.each(|function, _| barriers::remove(function));
    }
}

pub fn optimise(work: &mut Compilation) {
    if !work.policy.optimises() {
        return;
    }
    let likely_lanes = work.kernel.summary.lanes.unwrap_or(SMALL_GROUP);
    let (mut unrolled, barriers_are_cheap) = (0, work.policy.lone_vector().is_some_and(|items| items <= likely_lanes));
    work.each(|function, facts| {
        opt::clean(function, facts);
        if unrolled < MOST_UNROLLED {
            let before = analysis::size(function);
            opt::unroll(function, facts, barriers_are_cheap);
            unrolled += analysis::size(function).saturating_sub(before);
        }
    });
}

pub fn drop_uncalled(work: &mut Compilation) {
    work.functions = without_uncalled(std::mem::take(&mut work.functions));
}

/// Takes the measure of the optimised work-item, for the budget and for the cost model.
pub fn choose_lanes(work: &mut Compilation) {
    match work.policy.effort {
        Effort::Usual => work.heaviest = budget::heaviest(&work.functions),
        Effort::Least => work.entry().remark("it is not optimised, because the code would have grown too large"),
    }
    work.is_bounded = !work.functions.values_mut().any(has_loops);
    work.policy.choose_lanes(&mut work.functions);
}

/// Turns ids into arithmetic, and expands what else depends on the lane count.
pub fn lower_work_item_functions(work: &mut Compilation) {
    let (key, lanes, stoppable) = (work.key, work.lanes(), work.kernel.options.stoppable);
    geometry::guard_lanes(work.entry(), key, lanes);
    work.each(|function, _| {
        if stoppable {
            stops::return_when_stopped(function);
        }
        geometry::bind_ids(function, key, lanes);
        copies::expand(function);
        if lanes == 1 {
            services::expand_lone_sub_groups(function);
        }
    });
}

pub fn unroll_and_transpose(work: &mut Compilation) {
    if !is_optimised_vector(work) || !has_loops(work.entry()) {
        return;
    }
    let facts = work.facts(FunctionId::new(KERNEL));
    opt::simplify(work.entry(), &facts);
    loops::hoist(work.entry(), &facts);
    let found = unroll_and_transpose::find(work.entry(), facts.small_objects);
    if work.policy.decide(Transform::UnrollAndTranspose, !found.is_empty(), true) {
        found.iter().for_each(|row_loop| row_loop.unroll(work.entry()));
    }
}

pub fn add_unmasked_copies(work: &mut Compilation) {
    let branches = work.entry().blocks.values().any(|block| matches!(block.end, Terminator::Branch(..)));
    if is_optimised_vector(work) && !is_jammed(work) && work.policy.decide(Transform::Unmask, branches, false) {
        let facts = work.facts(FunctionId::new(KERNEL));
        opt::simplify(work.entry(), &facts);
        if !unmask::add_copies(work.entry(), facts.small_objects) {
            work.policy.chosen.transforms.remove(Transform::Unmask);
        }
    }
}

/// With one work-item in a vector, the iterations of its loops can fill the lanes.
pub fn vectorise_loops(work: &mut Compilation) {
    if work.lanes() > 1 || !work.policy.may_reorder() {
        return;
    }
    let mut found = Vec::new();
    let target = work.target;
    work.each(|function, facts| {
        let has_loops = has_loops(function);
        if has_loops {
            opt::simplify(function, facts);
            loops::hoist(function, facts);
        }
        found.push(if has_loops { iterations::find(function, facts, target) } else { Vec::new() });
    });
    let pays = found.iter().flatten().any(|partition| partition.pays);
    if !work.policy.decide(Transform::VectoriseLoops, found.iter().any(|own| !own.is_empty()), pays) {
        return;
    }
    for (id, mut chosen) in work.functions.keys().zip(found) {
        chosen.retain(|partition| partition.pays || !pays || work.policy.tries_everything());
        if !chosen.is_empty() {
            let facts = work.facts(id);
            let Compilation { functions, assumptions, frame_bytes, remarks, .. } = work;
            let mut context = iterations::Context { facts, assumptions: *assumptions, target, frame_bytes, remarks };
            iterations::vectorise_loops(functions, id, &chosen, &mut context);
        }
    }
    // What is left holds inactive lanes' values too.
    work.assumptions.small_objects = false;
    drop_uncalled(work);
}

pub fn rotate_and_hoist(work: &mut Compilation) {
    if !work.policy.optimises() {
        return;
    }
    let splits_vectors = splits_vectors(work);
    work.each(|function, facts| {
        loops::rotate(function);
        if splits_vectors {
            opt::scalarise(function);
        }
        opt::simplify(function, facts);
        loops::hoist(function, facts);
    });
}

/// It follows hoisting, which could no longer tell one row's total from another's.
pub fn jam_rows(work: &mut Compilation) {
    if let (true, Layout::Range { dimension, .. }) = (is_jammed(work), work.key.layout) {
        let rows = work.policy.chosen.lanes.rows;
        jam::run_rows(work.entry(), rows, axes(dimension)[1]);
    }
}

/// Leaves only what the vectoriser and the back ends know. Private variables get their places in the frame.
pub fn lower_services_and_variables(work: &mut Compilation) {
    let lanes = work.policy.chosen.lanes.count;
    for function in work.functions.values_mut() {
        services::expand(function, work.target.has_fma());
        private::place(function, lanes, &mut work.frame_bytes);
    }
}

/// Joins a work-item's neighbouring accesses, and splits its own vectors into components unless they stay whole.
pub fn coalesce_and_scalarise(work: &mut Compilation) {
    let (optimise, splits_vectors) = (work.policy.optimises(), splits_vectors(work));
    work.each(|function, facts| {
        if optimise {
            opt::simplify(function, facts);
            if splits_vectors && function.kernel.is_some() && coalesce::coalesce(function, facts) {
                opt::simplify(function, facts);
            }
        }
        if splits_vectors {
            // Simplifying may have joined components again.
            opt::scalarise(function);
        }
    });
}

pub fn run_loops_in_lock_step(work: &mut Compilation) {
    if !is_optimised_vector(work)
        || is_jammed(work)
        || work.policy.is_one_vector()
        || !work.policy.allows_lock_step(work.frame_bytes, callee_yields(work))
        || !has_loops(work.entry())
    {
        return;
    }
    let small_objects = work.assumptions.small_objects;
    let found = lock_step::find(work.entry(), small_objects);
    let pays = found.iter().any(|candidate| candidate.is_grid_stride);
    if work.policy.decide(Transform::LockStep, !found.is_empty(), pays) {
        let chosen = found.iter().filter(|candidate| candidate.is_grid_stride == pays);
        chosen.for_each(|candidate| candidate.yield_each_iteration(work.entry()));
    }
}

pub fn reduce_strength(work: &mut Compilation) {
    if work.policy.optimises() && work.assumptions.small_objects {
        let has_lanes = work.lanes() > 1;
        strength::reduce(work.entry(), has_lanes);
    }
}

pub fn vectorise(work: &mut Compilation) {
    let Compilation { functions, assumptions, frame_bytes, remarks, policy, .. } = work;
    let lanes = policy.chosen.lanes;
    if lanes.count > 1 {
        *functions = vectorise::vectorise(std::mem::take(functions), lanes, *assumptions, frame_bytes, remarks);
    } else if work.kernel.options.checks.traces() {
        functions.values_mut().for_each(trace::expand);
    }
    // The strides have had the benefit of this assumption, and what is left holds inactive lanes' values too.
    assumptions.small_objects = false;
}

/// A vector's instructions are in order, so if it is the whole work-group, its barriers order nothing more.
pub fn drop_needless_barriers(work: &mut Compilation) {
    if work.policy.is_one_vector() {
        work.each(|function, _| barriers::remove(function));
        work.entry().remark("it needs no barriers, because a work-group is one vector");
    }
}

/// Halves and divisions are expanded here, ahead of the legaliser, so that their expansions are optimised too.
pub fn clean_vector_code(work: &mut Compilation) {
    let (optimise, lanes) = (work.policy.optimises(), work.lanes());
    let converts_half = !work.target.lacks(Gap::HalfConversions);
    work.each(|function, facts| {
        clear_up(function, &Facts { no_alias: ParamSet::NONE, ..*facts }, optimise, lanes);
        if optimise {
            opt::thread_jumps(function);
        }
        half::expand(function, converts_half);
        if optimise {
            powers::shift_by_likely_powers(function);
        }
        division::expand(function);
    });
}

/// The legaliser acts on the choice.
pub fn choose_gathers(work: &mut Compilation) {
    let mut insts = work.functions.values().flat_map(|function| function.insts.values());
    let has_gathers = insts.any(|inst| matches!(inst.op, Op::Simd(Simd::Gather | Simd::Scatter)));
    work.policy.decide(Transform::Gather, has_gathers, false);
}

pub fn prefetch(work: &mut Compilation) {
    let streams = prefetch::find_streams(work.entry());
    let readers = if streams.is_empty() { prefetch::find(work.entry()) } else { Vec::new() };
    if work.policy.decide(Transform::Prefetch, !readers.is_empty() || !streams.is_empty(), !streams.is_empty()) {
        readers.iter().for_each(|reader| reader.prefetch(work.entry()));
        prefetch::prefetch_streams(work.entry(), &streams);
    }
}

pub fn use_non_temporal_stores(work: &mut Compilation) {
    let bytes = work.target.register_bytes();
    let stores = if work.policy.exceeds_cache() { non_temporal::find(work.entry(), bytes) } else { Vec::new() };
    if work.policy.decide(Transform::NonTemporalStores, !stores.is_empty(), false) {
        non_temporal::bypass_cache(work.entry(), &stores, bytes);
    }
}

/// Makes the kernel into the entry that a launch calls, and carries out its barriers.
pub fn add_work_item_loops(work: &mut Compilation) {
    work.barriers = work.policy.barriers(callee_yields(work));
    let driver = Driver {
        info: &work.kernel.info,
        key: work.key,
        strategy: work.strategy(),
        assumptions: work.assumptions,
        interleaves: work.barriers.is_some() || work.policy.chosen.transforms.contains(Transform::LockStep),
        locals: &work.kernel.locals,
    };
    work.frame_bytes = driver.build(&mut work.functions, work.frame_bytes);
}

pub fn optimise_work_item_loops(work: &mut Compilation) {
    let (optimise, lanes) = (work.policy.optimises(), work.lanes());
    work.each(|function, facts| {
        let facts = &Facts { one_arena: true, ..*facts };
        clear_up(function, facts, optimise, lanes);
        if optimise {
            loops::widen_counters(function);
            loops::hoist(function, facts);
            opt::tidy(function);
            opt::sink(function);
        }
        opt::bound_pressure(function);
        function.compact();
    });
}

pub fn legalise(work: &mut Compilation) {
    let (target, prefers_gather) = (work.target, work.policy.chosen.transforms.contains(Transform::Gather));
    work.each(|function, _| codegen::legalise(function, target, prefers_gather));
}

fn is_optimised_vector(work: &Compilation) -> bool {
    work.policy.optimises() && work.lanes() > 1
}

fn is_jammed(work: &Compilation) -> bool {
    work.policy.chosen.lanes.rows > 1
}

fn splits_vectors(work: &Compilation) -> bool {
    work.lanes() > 1 && !work.policy.chosen.lanes.packed
}

/// Whether a function that was not inlined has a barrier or a yield point.
fn callee_yields(work: &Compilation) -> bool {
    work.functions.values().skip(1).any(barriers::has_yield_point)
}

fn has_loops(function: &mut Function) -> bool {
    !loops::canonicalise(function).loops.is_empty()
}

/// Vector code needs simplifying even when unoptimised. One unoptimised lane meets no rewrite rule at all, so that a
/// fault in a rule shows as a difference from it.
fn clear_up(function: &mut Function, facts: &Facts, optimise: bool, lanes: u32) {
    if optimise || lanes > 1 {
        opt::simplify(function, facts);
    } else {
        opt::tidy(function);
    }
}
