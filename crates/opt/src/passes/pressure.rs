//! Bounding register pressure, ahead of the register allocator.
//!
//! Allocation takes time for each value in each block where it is live. So when far more values are live than any
//! machine has registers, the ones that are used least for their length are spilled here, in one linear pass.

use lanecl_ir::*;

use super::loops::canonicalise;
use crate::analysis;
use crate::analysis::loops::Forest;
use crate::ssa;

/// The live intervals may add up to this many times the function's length, and a fixed amount more.
const MEAN_PRESSURE: usize = 40;
const FIXED_ALLOWANCE: usize = 400_000;
/// A value is not worth spilling unless its uses are this far apart, on average.
const SPARSE: usize = 100;
/// What a block adds to a length, in instructions.
const BLOCK_LENGTH: usize = 8;
/// All of a block's parameters are live at once, so a block with more than this gets them through memory.
const MOST_PARAMS: usize = 256;

/// The new variables belong to one run of the function, so this must come after any pass that splits it at barriers.
pub fn bound_pressure(function: &mut Function) {
    // Even if every value were live throughout, a smaller function would stay within the allowance.
    if function.insts.len().pow(2) <= FIXED_ALLOWANCE {
        return;
    }
    let forest = canonicalise(function);
    for &block in &forest.order[1..] {
        if function[block].params.len() > MOST_PARAMS {
            pass_through_memory(function, &forest, block);
        }
    }
    let chosen = choose(function, &forest);
    if !chosen.is_empty() {
        spill(function, &forest.order, &chosen);
        function.remark("some values are kept on the stack, because far more are live than there are registers");
    }
}

fn add_slot(function: &mut Function, value: Value) -> Value {
    let ty = ssa::stored_type(function.ty(value));
    function.add_variable("", ty.bytes().into(), ty.lane_bytes())
}

/// Only the block's start reads the slots, so storing them before a branch does no harm on its other edge.
fn pass_through_memory(function: &mut Function, forest: &Forest, block: Block) {
    let params = std::mem::take(&mut function[block].params);
    let slots: Vec<Value> = params.iter().map(|&param| add_slot(function, param)).collect();
    for edges in forest.cfg.preds(block).chunk_by(|a, b| a.block == b.block) {
        let from = edges[0].block;
        let take = |pred: &cfg::Pred| std::mem::take(&mut function[from].end.edges_mut()[pred.index].args);
        let (sides, condition) = (Vec::from_iter(edges.iter().map(take)), function[from].end.operand());
        let mut builder = Builder::new(function, from);
        for (index, &slot) in slots.iter().enumerate() {
            let arg = match (&sides[..], condition) {
                ([first, second], Some(condition)) => builder.select(condition, first[index], second[index]),
                _ => sides[0][index],
            };
            ssa::save(&mut builder, slot, arg);
        }
    }
    let body = std::mem::take(&mut function[block].body);
    for (param, slot) in params.into_iter().zip(slots) {
        let ty = function.ty(param);
        let loaded = ssa::restore(&mut Builder::new(function, block), ty, slot);
        // The parameter takes the instruction's place, so that its uses need no change.
        function[param] = function[loaded].clone();
        *function[block].body.last_mut().expect("it was just added") = param;
    }
    function[block].body.extend(body);
}

/// A value's live interval, in the forest's order.
#[derive(Clone, Copy, Default)]
struct Interval {
    start: usize,
    end: usize,
    uses: usize,
    /// Its uses, with more for those in loops and none for those in cold blocks.
    weight: usize,
}

/// The value that takes a register for an operand. A constant offset becomes part of each access instead.
fn held_value(function: &Function, operand: Value) -> Value {
    match (&function[operand].op, &function[operand].args[..]) {
        (Op::PtrAdd(_), &[base, index]) if function.as_const(index).is_some() => base,
        _ => operand,
    }
}

/// Gives the intervals, and the function's length.
fn intervals(function: &Function, forest: &Forest) -> (Vec<Interval>, usize) {
    let (mut ends, mut length) = (vec![0; function.blocks.len()], 0);
    for &block in &forest.order {
        length += BLOCK_LENGTH + function[block].body.len();
        ends[block.index()] = length;
    }
    let defined_in = analysis::defining_blocks(function, &forest.order);
    let mut intervals = vec![Interval::default(); defined_in.len()];
    for &block in &forest.order {
        let (data, end) = (&function[block], ends[block.index()]);
        let first = end - data.body.len();
        let params = data.params.iter().map(|param| (first, param));
        for (start, value) in params.chain((first..).zip(&data.body)) {
            intervals[value.index()] = Interval { start, end: start, uses: 0, weight: 1 };
        }
        let operands = (first..).zip(&data.body).flat_map(|(at, &inst)| {
            let Inst { op, args, .. } = &function[inst];
            let is_address = |position: usize| position == 0 && matches!(op, Op::Load(_) | Op::Store(_));
            (0..)
                .zip(args)
                .map(move |(position, &arg)| (at, if is_address(position) { held_value(function, arg) } else { arg }))
        });
        for (at, value) in operands.chain(data.end.uses().map(|value| (end, value))) {
            let Some(definition) = defined_in[value.index()] else { continue };
            // What a loop uses from outside is live until its latch.
            let entered = forest.enclosing(block).take_while(|&outer| !forest.contains(outer, definition)).last();
            let interval = &mut intervals[value.index()];
            interval.end = interval.end.max(entered.map_or(at, |outer| ends[forest.latch(outer).index()]));
            interval.uses += 1;
            interval.weight += if data.cold { 0 } else { 1 << (2 * forest.depth(block).min(6)) };
        }
    }
    (intervals, length)
}

/// The values to spill.
fn choose(function: &Function, forest: &Forest) -> Vec<Value> {
    let (intervals, length) = intervals(function, forest);
    let span = |value: &Value| intervals[value.index()].end - intervals[value.index()].start;
    let total: usize = function.insts.keys().map(|value| span(&value)).sum();
    let Some(mut excess) = total.checked_sub(MEAN_PRESSURE * length + FIXED_ALLOWANCE) else { return Vec::new() };
    // Once spilling is needed at all, going well below the limit costs the code little and saves the allocator much.
    excess += MEAN_PRESSURE * length / 2;
    let is_sparse = |value: &Value| span(value) > SPARSE * (intervals[value.index()].uses + 1);
    let mut sparse: Vec<Value> = function.insts.keys().filter(is_sparse).collect();
    sparse.sort_by_key(|value| std::cmp::Reverse(span(value) / intervals[value.index()].weight));
    let is_needed = |value: &Value| {
        let before = excess;
        excess = excess.saturating_sub(span(value));
        before > 0
    };
    sparse.into_iter().take_while(is_needed).collect()
}

/// Stores each chosen value where it is defined, and loads it for each use.
fn spill(function: &mut Function, blocks: &[Block], chosen: &[Value]) {
    let mut slots = vec![None; function.insts.len()];
    chosen.iter().for_each(|&value| slots[value.index()] = Some(add_slot(function, value)));
    let slot = |value: Value| slots.get(value.index()).copied().flatten();
    let save =
        |builder: &mut Builder, value: Value| slot(value).into_iter().for_each(|slot| ssa::save(builder, slot, value));
    let reload = |builder: &mut Builder, value: Value| {
        slot(value).map_or(value, |slot| ssa::restore(builder, builder.ty(value), slot))
    };
    for &block in blocks {
        let (body, mut end) = (std::mem::take(&mut function[block].body), std::mem::take(&mut function[block].end));
        let params = function[block].params.clone();
        let mut builder = Builder::new(function, block);
        params.into_iter().for_each(|param| save(&mut builder, param));
        for value in body {
            let args = builder.function[value].args.clone();
            builder.function[value].args = args.into_iter().map(|arg| reload(&mut builder, arg)).collect();
            builder.function[block].body.push(value);
            save(&mut builder, value);
        }
        end.map_uses(|value| reload(&mut builder, value));
        builder.end(end);
    }
}
