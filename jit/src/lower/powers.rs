//! Division by a value that is most likely a power of two, as a test and then a shift.

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::ssa;

/// The operand of an instruction that doubles or halves it, once or more.
fn scaled_operand(function: &Function, value: Value) -> Option<Value> {
    let inst = &function[value];
    let is_power = || function.as_const(inst.args[1]).is_some_and(u64::is_power_of_two);
    match inst.op.binary()? {
        Shl | LShr | AShr => Some(inst.args[0]),
        Mul | SDiv | UDiv if is_power() => Some(inst.args[0]),
        _ => None,
    }
}

/// In reductions, scans, sorts and transforms, the divisor is a counter that doubles or halves.
pub fn shift_by_likely_powers(function: &mut Function) {
    let (mut counters, mut divisions) = (EntitySet::new(), EntitySet::new());
    for edge in cfg::reverse_post_order(function).into_iter().flat_map(|block| function[block].end.edges()) {
        let passed = function[edge.to].params.iter().zip(&edge.args);
        counters
            .extend(passed.filter(|&(&param, &arg)| scaled_operand(function, arg) == Some(param)).map(|pair| *pair.0));
    }
    for (value, inst) in
        function.insts.iter().filter(|(_, inst)| matches!(inst.op, Op::Binary(SDiv | UDiv | SRem | URem)))
    {
        let y = scalar_of(function, inst.args[1]);
        let source = scaled_operand(function, y).unwrap_or(y);
        let is_power = source != y && function.as_const(source).is_some_and(u64::is_power_of_two);
        if !function.ty(y).is_vector() && (counters.contains(source) || is_power) {
            divisions.insert(value);
        }
    }
    if !divisions.is_empty() {
        ssa::expand_insts(function, |builder, value| {
            divisions.contains(value).then(|| shift_or_divide(builder, value))
        });
    }
}

fn scalar_of(function: &Function, value: Value) -> Value {
    if function[value].op == Op::Splat { function[value].args[0] } else { value }
}

fn shift_or_divide(out: &mut Builder, division: Value) -> Value {
    let Inst { op, ty, args, .. } = out.function[division].clone();
    let (x, y) = (args[0], scalar_of(out.function, args[1]));
    let cold = out.function[out.block].cold;
    let [shift, divide, after] =
        [cold, true, cold].map(|cold| out.function.blocks.push(BlockData { cold, ..BlockData::default() }));
    let low_bits = out.binary_const(Sub, y, 1);
    let (others, zero) = (out.binary(And, y, low_bits), out.constant(out.ty(y), 0));
    let [is_single, is_positive] = [out.compare(Compare::Eq, others, zero), out.compare(Compare::SLt, zero, y)];
    let is_power = out.binary(And, is_single, is_positive);
    out.branch(is_power, shift, divide);

    out.block = divide;
    let result = out.push(op.clone(), ty, &args);
    out.jump(after, &[result]);

    out.block = shift;
    let count = out.push(Op::Unary(Unary::Ctz), out.ty(y), &[y]);
    let [count, low_bits] =
        [count, low_bits].map(|scalar| if ty.is_vector() { out.splat(scalar, ty.lanes) } else { scalar });
    let result = match op.binary() {
        Some(UDiv) => out.binary(LShr, x, count),
        Some(URem) => out.binary(And, x, low_bits),
        signed => {
            let sign = out.binary_const(AShr, x, (ty.lane_bits() - 1).into());
            let bias = out.binary(And, sign, low_bits);
            let biased = out.binary(Add, x, bias);
            let rest = out.binary(And, biased, low_bits);
            if signed == Some(SDiv) { out.binary(AShr, biased, count) } else { out.binary(Sub, rest, bias) }
        }
    };
    out.jump(after, &[result]);
    out.block = after;
    out.function.add_param(after, ty)
}
