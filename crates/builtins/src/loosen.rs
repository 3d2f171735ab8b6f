//! Making a program's math about as inexact as the specification allows.

use lanecl_ir::*;

/// What the specification allows the `half_*` functions, less our own error. It sets no bound for `native_*`.
const LOW_PRECISION: u64 = 8100;

/// For `float` and for `double`, the whole units in the last place that lie between our error and the bound.
#[rustfmt::skip]
const SLACK: &[(&str, [u64; 2])] = &[
    ("acos", [2, 2]), ("acosh", [1, 2]), ("acospi", [2, 2]), ("asin", [1, 2]), ("asinh", [2, 2]), ("asinpi", [1, 2]),
    ("atan", [2, 3]), ("atan2", [3, 4]), ("atan2pi", [3, 3]), ("atanh", [2, 3]), ("atanpi", [2, 2]), ("cbrt", [1, 1]),
    ("cos", [2, 2]), ("cosh", [2, 2]), ("cospi", [1, 2]), ("erf", [14, 14]), ("erfc", [11, 11]), ("exp", [1, 1]),
    ("exp10", [1, 1]), ("exp2", [1, 1]), ("expm1", [1, 1]), ("hypot", [2, 2]), ("log", [1, 2]), ("log10", [0, 1]),
    ("log1p", [0, 1]), ("log2", [1, 1]), ("pow", [15, 14]), ("pown", [15, 14]), ("powr", [15, 14]), ("rootn", [15, 14]),
    ("sin", [2, 2]), ("sinh", [2, 2]), ("sinpi", [2, 2]), ("sqrt", [2, 0]), ("tan", [1, 2]), ("tanh", [2, 2]),
    ("tanpi", [5, 2]), ("tgamma", [15, 8]),
];

/// A division of floats may be 2.5 units off.
const DIVISION: u64 = 2;

fn slack(symbol: &str, is_double: bool, rounds_correctly: bool) -> Option<u64> {
    match symbol.strip_prefix("cl.")?.split('.').next()? {
        "sqrt" if rounds_correctly => None,
        name if name.starts_with("native_") || name.starts_with("half_") => Some(LOW_PRECISION),
        name => SLACK.iter().find(|entry| entry.0 == name).map(|entry| entry.1[usize::from(is_double)]),
    }
}

/// For a module that has not been linked with the library. `rounds_correctly` keeps division and `sqrt` as they are.
pub fn loosen(module: &mut Module, rounds_correctly: bool) {
    let names: Vec<String> = module.functions.values().map(|function| function.name.clone()).collect();
    let helpers = [("float", Type::F32), ("double", Type::F64)].map(|(name, ty)| {
        module.functions.push(Function::new(format!("cl.__loosen.{name}.int"), Linkage::Import, &[ty, Type::I32], ty))
    });
    let units = |inst: &Inst| {
        let is_double = [Type::F32, Type::F64].iter().position(|&ty| ty == inst.ty.lane())? == 1;
        let units = match inst.op.callee() {
            Some(callee) => slack(&names[callee.index()], is_double, rounds_correctly)?,
            None => (inst.op == Op::Binary(Binary::FDiv) && !is_double && !rounds_correctly).then_some(DIVISION)?,
        };
        (units > 0).then_some((helpers[usize::from(is_double)], units))
    };
    for function in module.functions.values_mut() {
        for block in function.blocks.keys() {
            for value in std::mem::take(&mut function[block].body) {
                if let Some((helper, units)) = units(&function[value]) {
                    pass_through(function, block, value, helper, units);
                }
                function[block].body.push(value);
            }
        }
    }
}

/// Appends a copy of an instruction to the block, and makes the instruction itself the helper's call on that.
fn pass_through(function: &mut Function, block: Block, value: Value, helper: FunctionId, units: u64) {
    let inst = function[value].clone();
    let units = function.constant(Type::I32.with_lanes(inst.ty.lanes), units);
    let op = if inst.ty.is_vector() { Op::CallEach(helper) } else { Op::Call(helper) };
    let exact = function.insts.push(inst);
    function[block].body.push(exact);
    (function[value].op, function[value].args) = (op, [exact, units][..].into());
}
