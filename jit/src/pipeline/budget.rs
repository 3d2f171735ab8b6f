//! The bound on how far a kernel's code may grow in the pipeline.

use lanecl_ir::*;

use crate::error::Error;
use crate::functions::Functions;

/// The stages after unrolling may multiply a kernel's [`weight`] by this much, up to a limit.
const MOST_SWELLING: usize = 64;
const HEAVIEST: usize = 1_500_000;
/// The most memory that the next stage has been seen to take for each unit of weight. Up to [`LIGHT`], that is within
/// the margin that was there when compiling began.
const BYTES_FOR_WEIGHT: usize = 2048;
const LIGHT: usize = 4000;

/// The [`weight`] that no later stage's result may exceed, given the optimised kernel.
pub fn heaviest(functions: &Functions) -> usize {
    (MOST_SWELLING * weight(functions) + 100_000).min(HEAVIEST)
}

/// Fails if the code is over its budget, or if the next stage might find no memory and so abort the process.
pub fn check(functions: &Functions, heaviest: usize) -> Result<(), Error> {
    let weight = weight(functions);
    let fits = weight <= heaviest && (weight <= LIGHT || has_room(weight, BYTES_FOR_WEIGHT));
    if fits { Ok(()) } else { Err(Error::OutOfMemory("the kernel's code")) }
}

/// About how many machine instructions and moves the functions need.
fn weight(functions: &Functions) -> usize {
    let of_function = |function: &Function| -> usize {
        let registers = |value: &Value| function.ty(*value).bytes().div_ceil(32).max(1) as usize;
        // A back end may expand these into code for each lane, or into several blocks.
        let expansion = |value: &Value| match (&function[*value].op, &function[*value].args[..]) {
            (Op::Simd(Simd::Gather | Simd::Scatter), &[_, indices, ..]) => 2 * usize::from(function.ty(indices).lanes),
            (Op::Simd(Simd::MaskedLoad | Simd::MaskedStore), _) => 16,
            _ => 0,
        };
        let of_block = |block: Block| {
            let (body, edges) = (&function[block].body, function[block].end.edges());
            let values = body.iter().chain(edges.iter().flat_map(|edge| &edge.args));
            1 + values.map(registers).chain(body.iter().map(expansion)).sum::<usize>()
        };
        cfg::reverse_post_order(function).into_iter().map(of_block).sum()
    };
    functions.values().map(of_function).sum()
}
