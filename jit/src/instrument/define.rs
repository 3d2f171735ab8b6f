//! Leaving a checked kernel nothing undefined that the optimiser could use, since it might then give a test and its
//! access different addresses.

use lanecl_ir::*;
use lanecl_opt::ssa;

/// Makes a function return where its source says that it never gets. Once inlined, such an end would leave the caller
/// instead, before the companions of its result are set.
pub fn return_from_unreachable(function: &mut Function) {
    for block in cfg::reverse_post_order(function) {
        if function[block].end == Terminator::Unreachable {
            let result = (!function.result.is_void()).then(|| function.undef(function.result));
            function[block].end = Terminator::Return(result);
        }
    }
}

/// Makes signed arithmetic wrap, and gives unset values and the first `count` variables the value zero.
pub fn define_everything(function: &mut Function, count: usize) {
    for inst in function.insts.values_mut() {
        match inst.op {
            Op::NoWrap(op) => inst.op = Op::Binary(op),
            Op::Undef => inst.op = Op::Const(0),
            _ => {}
        }
    }
    ssa::expand_insts(function, |out, value| {
        matches!(out.function[value].op, Op::LifetimeStart | Op::LifetimeEnd).then_some(value)
    });
    let variable = |(address, inst): (Value, &Inst)| match inst.op {
        Op::VariableAddr(variable) if variable.index() < count => Some((address, function.variables[variable].clone())),
        _ => None,
    };
    let variables: Vec<_> = function.insts.iter().filter_map(variable).collect();
    let mut out = Builder::new(function, Function::ENTRY);
    for (address, VariableData { size, align, .. }) in &variables {
        let args = [*address, out.constant(Type::I8, 0), out.constant(Type::I64, *size)];
        out.push(Op::Fill(Access::aligned(*align)), Type::VOID, &args);
    }
    function[Function::ENTRY].body.rotate_right(variables.len());
}

/// For a function that gets no checks.
pub fn define_as_if_checked(function: &mut Function) {
    return_from_unreachable(function);
    // A variable that is read before it is set is zero in each round of a loop, unless it stays in memory.
    super::shadow::promote_variables(function);
    define_everything(function, function.variables.len());
}
