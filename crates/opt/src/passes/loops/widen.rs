//! Counting in 64 bits where an `int` counter indexes memory, which saves widening it in every iteration.

use lanecl_ir::*;

use super::canonicalise;
use crate::analysis::evolution::{Affine, Carried, Evolution, Stride};
use crate::ssa;

/// More counters than this in one loop would not stay in registers.
const MOST_COUNTERS: usize = 16;

/// The narrow counter is left to `tidy`, and the widened bounds to `hoist`.
pub fn widen_counters(function: &mut Function) {
    let forest = canonicalise(function);
    let mut is_widened = EntitySet::new();
    let insts = forest.order.iter().flat_map(|&block| &function[block].body).map(|&value| &function[value]);
    is_widened
        .extend(insts.filter(|inst| inst.op == Op::Cast(Cast::SExt) && inst.ty == Type::I64).map(|inst| inst.args[0]));
    // For a counter and for its next value: the same in 64 bits.
    let mut wide: Vec<Option<Value>> = vec![None; function.insts.len()];
    for index in (0..forest.loops.len()).filter(|&index| forest.loops[index].is_innermost) {
        let (header, ends) = (forest.loops[index].header, [forest.preheader(index), forest.latch(index)]);
        if !function[header].params.iter().any(|&param| is_widened.contains(param)) {
            continue;
        }
        let evolution = Evolution::new(function, &forest, index);
        let widened = evolution.carried().iter().filter(|carried| is_widened.contains(carried.param));
        for &Carried { param: counter, first, next } in widened.take(MOST_COUNTERS) {
            let affine = evolution.affine(counter).filter(|_| function.ty(counter) == Type::I32);
            let Some(Affine { stride: Stride::Constant(step), no_signed_wrap: true, .. }) = affine else { continue };
            let param = function.add_param(header, Type::I64);
            let first = Builder::new(function, ends[0]).cast(Cast::SExt, first, Type::I64);
            let wide_next = add_before(function, forest.blocks(index), next, param, step);
            for (block, arg) in ends.into_iter().zip([first, wide_next]) {
                function[block].end.edges_mut()[0].args.push(arg);
            }
            (wide[counter.index()], wide[next.index()]) = (Some(param), Some(wide_next));
        }
    }
    if wide.iter().any(Option::is_some) {
        use_wide(function, &|value| wide.get(value.index()).copied().flatten());
    }
}

/// Adds a constant to `x`, just before an instruction in one of these blocks.
fn add_before(function: &mut Function, blocks: &[Block], later: Value, x: Value, step: i64) -> Value {
    let place = |&block: &Block| Some((block, function[block].body.iter().position(|&own| own == later)?));
    let (block, at) = blocks.iter().find_map(place).expect("it depends on the loop's parameter");
    let sum = Builder::new(function, block).binary_const(Binary::Add, x, step as u64);
    function[block].body[at..].rotate_right(1);
    sum
}

fn use_wide(function: &mut Function, wide: &dyn Fn(Value) -> Option<Value>) {
    ssa::expand_insts(function, |out, value| match (&out.function[value].op, &out.function[value].args[..]) {
        (Op::Cast(Cast::SExt), &[x]) => wide(x),
        (&Op::Compare(op), &[x, y]) if wide(x).or(wide(y)).is_some() => {
            let [x, y] = [x, y].map(|side| match (wide(side), out.function.as_const(side)) {
                (Some(counter), _) => counter,
                (_, Some(bits)) => out.constant(Type::I64, Type::I32.signed(bits) as u64),
                _ => out.cast(Cast::SExt, side, Type::I64),
            });
            Some(out.compare(op, x, y))
        }
        _ => None,
    });
}
