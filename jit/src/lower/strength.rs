//! Strength reduction: an address that moves by the same stride in each iteration becomes its first value plus an
//! offset, which all the addresses with that stride share. That saves computing and widening a 32-bit index for each.

use lanecl_ir::*;
use lanecl_opt::analysis::alias::base_and_offset;
use lanecl_opt::analysis::divergence::{Divergence, Shape, lanes};
use lanecl_opt::analysis::evolution::{Evolution, Stride};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::copy::Copier;
use lanecl_opt::{analysis, loops};

/// Each takes a register throughout the loop.
const MOST_ADDRESSES: usize = 24;
/// The most instructions that are copied to compute an address's first value.
const LONGEST_ADDRESS: usize = 10;

/// The stride of a 32-bit index, as a value and a factor, and the bytes that the index counts in.
type Step = (Option<Value>, i64, i64);

struct Address {
    pointer: Value,
    step: Step,
    recipe: Vec<Value>,
}

/// It needs small objects: the indices of two accesses that are both made then differ by just their stride.
pub fn reduce(kernel: &mut Function, has_lanes: bool) {
    let forest = loops::canonicalise_for_divergence(kernel);
    if forest.loops.is_empty() {
        return;
    }
    let divergence = has_lanes.then(|| lanes::analyse_kernel(kernel, &forest, true));
    let defined_in = analysis::defining_blocks(kernel, &forest.order);
    for index in (0..forest.loops.len()).filter(|&index| forest.loops[index].is_innermost) {
        let evolution = Evolution::new(kernel, &forest, index);
        let is_outside = |value: Value| defined_in[value.index()].is_none_or(|block| !forest.contains(index, block));
        let mut addresses = find(kernel, &forest, index, &evolution, divergence.as_ref());
        addresses.retain(|address| address.step.0.is_none_or(is_outside));
        if addresses.len() <= MOST_ADDRESSES {
            rewrite(kernel, &forest, index, &evolution, &addresses);
        }
    }
}

fn find(
    kernel: &Function,
    forest: &Forest,
    index: usize,
    evolution: &Evolution,
    divergence: Option<&Divergence>,
) -> Vec<Address> {
    let insts = |block: Block| kernel[block].body.iter().map(|&value| &kernel[value]);
    if forest
        .blocks(index)
        .iter()
        .flat_map(|&block| insts(block))
        .any(|inst| matches!(inst.op, Op::Barrier | Op::Simd(Simd::Yield)))
    {
        return Vec::new();
    }
    let last_certain = forest.last_certain(kernel, index);
    let certain = forest.blocks(index).iter().filter(|&&block| forest.dominators.dominates(block, last_certain));
    let accesses = certain.flat_map(|&block| insts(block)).filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_)));
    let mut pointers: Vec<Value> = accesses.map(|inst| base_and_offset(kernel, inst.args[0]).0).collect();
    pointers.sort_unstable();
    pointers.dedup();
    let is_strided = |value: Value| divergence.is_none_or(|divergence| divergence.shape(value) != Shape::Varying);
    let is_uniform = |value: Value| divergence.is_none_or(|divergence| divergence.is_uniform(value));
    let address = |pointer: Value| {
        let (&Op::PtrAdd(scale), &[object, wide]) = (&kernel[pointer].op, &kernel[pointer].args[..]) else {
            return None;
        };
        // A counter that is the index itself is widened later, at no cost.
        let narrow = lanes::narrow_index(kernel, wide).filter(|&narrow| kernel[narrow].op != Op::Param)?;
        let step =
            match evolution.affine(narrow).filter(|_| evolution.is_invariant(object) && is_strided(pointer))?.stride {
                Stride::Constant(factor) if factor != 0 => (None, factor, scale),
                Stride::Scaled(value, factor) if is_uniform(value) && kernel.ty(value) == Type::I32 => {
                    (Some(value), factor, scale)
                }
                _ => return None,
            };
        Some(Address { pointer, step, recipe: evolution.base(kernel, pointer, LONGEST_ADDRESS)? })
    };
    pointers.into_iter().filter_map(address).collect()
}

fn rewrite(kernel: &mut Function, forest: &Forest, index: usize, evolution: &Evolution, addresses: &[Address]) {
    let mut offsets: Vec<(Step, Value)> = Vec::new();
    let mut rewritten = Vec::new();
    for Address { pointer, step, recipe } in addresses {
        let known = offsets.iter().find(|(other, _)| other == step).map(|&(_, offset)| offset);
        let offset = known.unwrap_or_else(|| add_offset(kernel, forest, index, *step));
        offsets.push((*step, offset));
        let mut first_iteration = Copier::default();
        first_iteration.values.extend(evolution.carried().iter().map(|carried| (carried.param, carried.first)));
        first_iteration.copy_insts(&mut Builder::new(kernel, forest.preheader(index)), recipe);
        rewritten.push((*pointer, [first_iteration.value(*pointer), offset]));
    }
    for (pointer, args) in rewritten {
        (kernel[pointer].op, kernel[pointer].args) = (Op::PtrAdd(1), args[..].into());
        kernel.remark("addresses in its loops advance by addition");
    }
}

/// Adds an induction variable that counts bytes from zero.
fn add_offset(kernel: &mut Function, forest: &Forest, index: usize, (value, factor, scale): Step) -> Value {
    let offset = kernel.add_param(forest.loops[index].header, Type::I64);
    let mut out = Builder::new(kernel, forest.preheader(index));
    let value = value.unwrap_or_else(|| out.constant(Type::I32, 1));
    let narrow = out.binary_const(Binary::Mul, value, factor as u64);
    let wide = out.cast(Cast::SExt, narrow, Type::I64);
    let (bytes, zero) = (out.binary_const(Binary::Mul, wide, scale as u64), out.constant(Type::I64, 0));
    out.block = forest.latch(index);
    let next = out.binary(Binary::Add, offset, bytes);
    for (block, arg) in [(forest.preheader(index), zero), (forest.latch(index), next)] {
        kernel[block].end.edges_mut()[0].args.push(arg);
    }
    offset
}
