//! Counting in 64 bits where an `int` counter indexes memory, which saves widening it in every round.

use lanecl_ir::*;

use super::Forest;
use crate::ssa;

/// More counters than this in one loop would not stay in registers.
const MOST_COUNTERS: usize = 16;

/// The narrow counter is left to `tidy`, and the widened bounds to `hoist`.
pub fn widen_counters(function: &mut Function) {
    let forest = Forest::new(function);
    let mut is_widened = vec![false; function.insts.len()];
    for &value in forest.order.iter().flat_map(|&block| &function[block].body) {
        if function[value].op == Op::Cast(Cast::SExt) && function.ty(value) == Type::I64 {
            is_widened[function[value].args[0].index()] = true;
        }
    }
    // For a counter and for its next value: the same in 64 bits.
    let mut wide: Vec<Option<Value>> = vec![None; function.insts.len()];
    for index in (0..forest.loops.len()).filter(|&index| forest.loops[index].is_innermost) {
        let (header, ends) = (forest.loops[index].header, [forest.preheader(index), forest.latch(index)]);
        let params = function[header].params.clone().into_iter().enumerate();
        for (at, counter) in params.filter(|(_, param)| is_widened[param.index()]).take(MOST_COUNTERS) {
            let [first, next] = ends.map(|block| function[block].end.edges()[0].args[at]);
            let inst = &function[next];
            let counts = inst.op == Op::NoWrap(Binary::Add) && inst.ty == Type::I32 && inst.args[0] == counter;
            let Some(step) = counts.then(|| function.as_const(inst.args[1])).flatten() else { continue };
            let param = function.add_param(header, Type::I64);
            let first = Builder::new(function, ends[0]).cast(Cast::SExt, first, Type::I64);
            let wide_next = add_before(function, forest.blocks(index), next, param, Type::I32.signed(step));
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
