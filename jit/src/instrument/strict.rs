//! Strict mode's tests of arithmetic. They go in before any of the library is inlined, since its code breaks these rules
//! on purpose.

use lanecl_abi::check::BadArithmetic;
use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::ssa;

use super::library::built_in;
use super::poison::any_lane;

/// `names` are the functions'.
pub fn add_tests(function: &mut Function, names: &[String]) {
    for block in cfg::reverse_post_order(function) {
        ssa::rebuild(function, block, |out, value| {
            let inst = out.function[value].clone();
            out.function[out.block].body.push(value);
            let callee = inst.op.callee().and_then(|callee| built_in(&names[callee.index()]));
            if let Some((which, is_faulty)) = test(out, value, &inst, callee) {
                let args = [any_lane(out, is_faulty), out.constant(Type::I32, which as u64)];
                out.push(Op::Hint(Hint::Arithmetic), Type::VOID, &args);
            }
            false
        });
    }
}

fn test(out: &mut Builder, result: Value, inst: &Inst, callee: Option<(&str, &str)>) -> Option<(BadArithmetic, Value)> {
    let is_float = |value: Value| out.ty(value).is_float();
    Some(match (&inst.op, callee, &inst.args[..]) {
        (&Op::NoWrap(op), _, &[x, y]) => (BadArithmetic::SignedOverflow, overflows(out, op, x, y, result)),
        (Op::Binary(Shl | LShr | AShr), _, &[_, count]) => {
            let width = out.constant(inst.ty, inst.ty.lane_bits().into());
            (BadArithmetic::Shift, out.compare(Compare::ULe, width, count))
        }
        (&Op::Cast(op @ (Cast::FToS | Cast::FToU)), _, &[x]) => {
            (BadArithmetic::Conversion, is_out_of_range(out, x, inst.ty, op == Cast::FToS))
        }
        (_, Some((name, _)), &[x]) if is_float(x) && inst.ty.is_int() => {
            let target = name.strip_prefix("convert_").filter(|target| !target.contains('_'))?;
            (BadArithmetic::Conversion, is_out_of_range(out, x, inst.ty, !target.starts_with('u')))
        }
        (_, Some(("mul24" | "mad24", types)), &[x, y, ..]) => {
            let bias = if types.starts_with('u') { 0 } else { 1 << 23 };
            let [x, y] = [x, y].map(|factor| out.binary_const(Add, factor, bias));
            let both = out.binary(Or, x, y);
            let excess = out.binary_const(LShr, both, 24);
            (BadArithmetic::WideProduct, out.compare_const(Compare::Ne, excess, 0))
        }
        (op, _, args) if inst.ty.is_float() && computes(op, callee) && args.iter().any(|&arg| is_float(arg)) => {
            (BadArithmetic::NotANumber, makes_nan(out, result, args))
        }
        _ => return None,
    })
}

fn computes(op: &Op, callee: Option<(&str, &str)>) -> bool {
    matches!(op, Op::Binary(_) | Op::Unary(_) | Op::MulAdd | Op::Fma)
        || callee.is_some_and(|(name, _)| !name.starts_with("read_image") && name != "bitselect")
}

fn overflows(out: &mut Builder, op: Binary, x: Value, y: Value, result: Value) -> Value {
    if op == Mul {
        let (high, top) = (out.binary(SMulHi, x, y), out.ty(x).lane_bits() - 1);
        let sign = out.binary_const(AShr, result, top.into());
        return out.compare(Compare::Ne, high, sign);
    }
    let signs = [out.binary(Xor, x, result), out.binary(Xor, y, if op == Add { result } else { x })];
    let both = out.binary(And, signs[0], signs[1]);
    out.compare_const(Compare::SLt, both, 0)
}

/// Doubles hold every float and each bound exactly.
fn is_out_of_range(out: &mut Builder, x: Value, to: Type, is_signed: bool) -> Value {
    let ty = to.with_scalar(Scalar::F64);
    let wide = out.cast(Cast::FloatResize, x, ty);
    let whole = out.push(Op::Unary(Unary::RoundToZero), ty, &[wide]);
    let end = 2f64.powi(to.lane_bits() as i32 - i32::from(is_signed));
    let [least, end] = [if is_signed { -end } else { 0.0 }, end].map(|bound: f64| out.constant(ty, bound.to_bits()));
    let [above, below] = [out.compare(Compare::FLe, least, whole), out.compare(Compare::FLt, whole, end)];
    let inside = out.binary(And, above, below);
    out.not(inside)
}

fn makes_nan(out: &mut Builder, result: Value, args: &[Value]) -> Value {
    let has_nan = |out: &mut Builder, value: Value| {
        let lanes = out.compare(Compare::FUnordered, value, value);
        any_lane(out, lanes)
    };
    let floats: Values = args.iter().copied().filter(|&arg| out.ty(arg).is_float()).collect();
    floats.into_iter().fold(has_nan(out, result), |is_new, arg| {
        let had_one = has_nan(out, arg);
        let had_none = out.not(had_one);
        out.binary(And, is_new, had_none)
    })
}
