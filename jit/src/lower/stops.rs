//! Letting the host end a launch that runs for too long.

use lanecl_ir::*;
use lanecl_opt::{loops, ssa};

use crate::env::{Env, word};

/// Makes a function return once the launch's flag is set: in each round of a loop, and after each call, whose result
/// may then be anything.
pub fn return_when_stopped(function: &mut Function) {
    let forest = loops::canonicalise(function);
    let result = (!function.result.is_void()).then(|| function.undef(function.result));
    let exit = function.blocks.push(BlockData { end: Terminator::Return(result), cold: true, ..BlockData::default() });
    let test = |out: &mut Builder| {
        let flag = Env::Word(word::STOP_FLAG).read(out, Type::ptr(Space::Global));
        let flag = out.push(Op::Load(Access { align: 1, volatile: true }), Type::I8, &[flag]);
        let (is_set, onward) = (out.compare_const(Compare::Ne, flag, 0), out.function.add_block());
        out.branch(is_set, exit, onward);
        out.block = onward;
    };
    for latch in (0..forest.loops.len()).map(|index| forest.latch(index)) {
        let (end, mut out) = (std::mem::take(&mut function[latch].end), Builder::new(function, latch));
        test(&mut out);
        out.end(end);
    }
    ssa::expand_insts(function, |out, value| {
        let Inst { op, ty, args, .. } = out.function[value].op.callee().map(|_| out.function[value].clone())?;
        let result = out.push(op, ty, &args);
        test(out);
        Some(result)
    });
}
