//! Running a whole work-group in one function: the kernel is split at its barriers and yields into regions, which
//! loop over the vectors.
//!
//! When every vector is sure to reach the same barriers, each region gets a loop and a copy of its code, and control
//! passes from region to region as it did in the source. Otherwise one loop resumes each vector where it left off.

use lanecl_ir::*;
use lanecl_opt::analysis::alias::root;
use lanecl_opt::analysis::divergence::{Divergence, Shape, UNIFORM};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::copy::Copier;
use lanecl_opt::{analysis, loops, ssa};
use rustc_hash::FxHashMap;

use super::carry::carry_values;
use super::group::Group;
use super::split::{Split, split_at_yield_points};
use crate::assumptions::Assumptions;
use crate::env::{Env, allocate_in_frame, in_frame};
use crate::usage::polls;

/// Regions may have this many times the kernel's blocks between them, and a few more.
const MOST_GROWTH: usize = 3;

/// Gives each vector its own copy of the variables from the `first` on, which are only loaded and stored whole.
fn move_to_frame(function: &mut Function, first: usize, frame_bytes: &mut u64) {
    let mut offsets: FxHashMap<Variable, i64> = FxHashMap::default();
    ssa::expand_insts(function, |builder, value| {
        let Inst { ty, args, .. } = &builder.function[value];
        let variable =
            analysis::variable_at(builder.function, *args.first()?).filter(|variable| variable.index() >= first)?;
        let ty = args.get(1).map_or(*ty, |&stored| builder.ty(stored));
        let offset = *offsets.entry(variable).or_insert_with(|| allocate_in_frame(frame_bytes, ty));
        builder.function[value].args[0] = in_frame(builder, offset);
        None
    });
}

/// What differs between a work-group's vectors.
fn across_group(function: &Function, forest: &Forest, race_free: bool) -> Divergence {
    let defined_in = analysis::defining_blocks(function, &[Function::ENTRY]);
    // The launch block, the first parameter, never changes. Nor does a program's constant.
    let is_immutable = |pointer: Value| {
        let object = root(function, pointer);
        let is_constant =
            matches!(function[object].op, Op::GlobalAddr(_)) && function.ty(object) == Type::ptr(Space::Constant);
        is_constant || object == function.params()[0]
    };
    Divergence::new(function, forest, &|known, value| {
        let inst = &function[value];
        let from_stack = |&pointer: &Value| matches!(function[root(function, pointer)].op, Op::VariableAddr(_));
        match inst.op {
            // The entry block runs once for all the vectors.
            _ if defined_in[value.index()].is_some() => UNIFORM,
            Op::Call(_) | Op::CallHost => Shape::Varying,
            _ if polls(&inst.op) || matches!(Env::of(&inst.op), Some(Env::Vector | Env::Frame)) => Shape::Varying,
            _ if inst.args.iter().any(from_stack) => Shape::Varying,
            // In a kernel with a race, one vector can change what the next reads from the same address.
            Op::Load(_) | Op::Simd(Simd::MaskedLoad | Simd::Gather) if !race_free && !is_immutable(inst.args[0]) => {
                Shape::Varying
            }
            _ => known.of_operands(inst),
        }
    })
}

/// Wraps the kernel, which the entry block jumps to, and gives the block that starts a work-group.
pub fn wrap(function: &mut Function, group: &Group, assumptions: Assumptions, frame_bytes: &mut u64) -> Block {
    if !super::has_yield_point(function) {
        return loop_each_region(function, group, &[], &regions(function, &[]));
    }
    let variables = function.variables.len();
    let forest = loops::canonicalise_for_divergence(function);
    // Closing loops may have left values in variables, and the stack is not a vector's own across a barrier.
    if function.variables.len() > variables {
        move_to_frame(function, variables, frame_bytes);
    }
    let divergence = across_group(function, &forest, assumptions.race_free);
    let is_convergent = |block: Block| {
        let mut yield_points =
            function[block].body.iter().map(|&value| &function[value].op).filter(|op| super::is_yield_point(op));
        yield_points.all(|op| *op == Op::Barrier && divergence.is_convergent(block))
    };
    let order = cfg::reverse_post_order(function);
    let converges = order.iter().all(|&block| is_convergent(block));
    let mut splits = split_at_yield_points(function);
    let regions = if converges { regions(function, &splits) } else { Vec::new() };
    if !regions.is_empty() {
        carry_values(function, &mut splits, &|value| divergence.is_uniform(value), frame_bytes);
        return loop_each_region(function, group, &splits, &regions);
    }
    carry_values(function, &mut splits, &|_| false, frame_bytes);
    resumable(function, group, &splits, allocate_in_frame(frame_bytes, Type::I32))
}

fn first_block(function: &Function) -> Block {
    function[Function::ENTRY].end.edges()[0].to
}

/// The blocks of each region, with definitions before uses: the start's, then each split's. None if they are too many.
fn regions(function: &Function, splits: &[Split]) -> Vec<Vec<Block>> {
    let mut room = MOST_GROWTH * cfg::reverse_post_order(function).len() + 32;
    let (mut ends_region, mut seen) = (EntitySet::new(), vec![false; function.blocks.len()]);
    ends_region.extend(splits.iter().map(|split| split.before));
    let region = |start: Block| {
        let blocks = cfg::reverse_post_order_from(function, start, &mut seen, |block| ends_region.contains(block));
        room = room.checked_sub(blocks.len())?;
        Some(blocks)
    };
    let starts = [first_block(function)].into_iter().chain(splits.iter().map(|split| split.resume));
    starts.map(region).collect::<Option<_>>().unwrap_or_default()
}

/// For each block that ends a region: the number of the next region, or 0 for the end of the kernel.
fn region_exits(function: &Function, splits: &[Split]) -> Vec<Option<usize>> {
    let mut next_region: Vec<_> =
        function.blocks.values().map(|block| block.end.edges().is_empty().then_some(0)).collect();
    (1..).zip(splits).for_each(|(number, split)| next_region[split.before.index()] = Some(number));
    next_region
}

/// For convergent barriers: copies each region into a loop over the vectors. Gives the block that starts the first.
fn loop_each_region(function: &mut Function, group: &Group, splits: &[Split], regions: &[Vec<Block>]) -> Block {
    let next_region = region_exits(function, splits);
    let heads: Vec<Block> = regions.iter().map(|_| function.add_block()).collect();
    for (number, blocks) in regions.iter().enumerate() {
        let exits: Vec<(Block, usize)> =
            blocks.iter().filter_map(|&block| Some((block, next_region[block.index()]?))).collect();
        let mut copier = Copier::default();
        if !splits.is_empty() {
            copier.copy_blocks(function, blocks);
        }
        let copy = |block: Block| copier.blocks.get(&block).copied().unwrap_or(block);
        let (step, after) = (function.add_block(), function.add_block());
        let next = function.add_param(step, Type::I32);
        let mut builder = Builder::new(function, heads[number]);
        for &(ty, from, to) in number.checked_sub(1).map_or(&[][..], |index| &splits[index].shared_copies) {
            let value = builder.load(ty, from);
            builder.store(to, value);
        }
        group.first_vector(&mut builder, copy(blocks[0]));
        for &(block, target) in &exits {
            builder.block = copy(block);
            let target = builder.constant(Type::I32, target as u64);
            builder.jump(step, &[target]);
        }
        builder.block = step;
        group.next_vector(&mut builder, copy(blocks[0]).into(), after.into());
        builder.block = after;
        let mut cases: Vec<_> =
            exits.iter().map(|&(_, to)| (to as u64, if to == 0 { group.done } else { heads[to] })).collect();
        cases.sort_unstable();
        cases.dedup();
        let (_, last) = cases.pop().unwrap_or((0, group.done));
        builder.switch(next, &cases, last);
    }
    heads[0]
}

/// Each vector's frame holds its state at `state`: 0 when it has returned, 1 at the start, and then one for each split,
/// with the yields last. Rounds go on until all have returned. While any has yielded, those at barriers stay there.
fn resumable(function: &mut Function, group: &Group, splits: &[Split], state: i64) -> Block {
    const START: u64 = 1;
    let (order, next_region) = (cfg::reverse_post_order(function), region_exits(function, splits));
    let exits: Vec<(Block, usize)> =
        order.iter().filter_map(|&block| Some((block, next_region[block.index()]?))).collect();
    let first = first_block(function);
    let [head, reset, round, visit, dispatch, step, after] = [(); 7].map(|()| function.add_block());
    let (least, new_state) = (function.add_param(round, Type::I32), function.add_param(step, Type::I32));
    let highest = function.add_variable("", 4, 4);
    let mut builder = Builder::new(function, head);
    let [zero, start] = [0, START].map(|number| builder.constant(Type::I32, number));
    group.first_vector(&mut builder, reset);

    builder.block = reset;
    let pointer = in_frame(&mut builder, state);
    builder.store(pointer, start);
    group.next_vector(&mut builder, reset.into(), Edge::new(round, &[start]));

    builder.block = round;
    builder.store(highest, zero);
    group.first_vector(&mut builder, visit);

    builder.block = visit;
    let pointer = in_frame(&mut builder, state);
    let current = builder.load(Type::I32, pointer);
    let runs = builder.compare(Compare::ULe, least, current);
    builder.branch(runs, dispatch, Edge::new(step, &[current]));

    builder.block = dispatch;
    let cases: Vec<_> = (START + 1..).zip(splits.iter().map(|split| split.resume)).collect();
    builder.switch(current, &cases, first);
    for (block, target) in exits {
        builder.block = block;
        let target = builder.constant(Type::I32, if target == 0 { 0 } else { START + target as u64 });
        builder.jump(step, &[target]);
    }

    builder.block = step;
    builder.store(pointer, new_state);
    let so_far = builder.load(Type::I32, highest);
    let top = builder.binary(Binary::UMax, so_far, new_state);
    builder.store(highest, top);
    group.next_vector(&mut builder, visit.into(), after.into());

    builder.block = after;
    let first_yield =
        builder.constant(Type::I32, START + 1 + splits.iter().filter(|split| !split.is_yield).count() as u64);
    let any_yielded = builder.compare(Compare::ULe, first_yield, top);
    let least = builder.select(any_yielded, first_yield, start);
    let unfinished = builder.compare(Compare::Ne, top, zero);
    builder.branch(unfinished, Edge::new(round, &[least]), group.done);
    head
}
