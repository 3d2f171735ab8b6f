//! The call graph.

use lanecl_ir::*;

/// The calls that a function's reachable code makes, each with the number of lanes that it is made for.
pub fn calls(function: &Function) -> Vec<(FunctionId, usize)> {
    let order = cfg::reverse_post_order(function);
    let insts = order.iter().flat_map(|&block| &function[block].body).map(|&value| &function[value]);
    let lanes = |inst: &Inst| if matches!(inst.op, Op::CallEach(_)) { inst.ty.lanes.into() } else { 1 };
    insts.filter_map(|inst| Some((inst.op.callee()?, lanes(inst)))).collect()
}

/// The functions that the roots reach, each after those it calls. The error is a function that calls itself.
pub fn callees_first(
    functions: &PrimaryMap<FunctionId, Function>,
    roots: &[FunctionId],
) -> Result<Vec<FunctionId>, FunctionId> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    let mut states = vec![State::New; functions.len()];
    let mut order = Vec::new();
    let mut stack: Vec<(FunctionId, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
    while let Some((id, closing)) = stack.pop() {
        match states[id.index()] {
            State::Open if closing => {
                states[id.index()] = State::Done;
                order.push(id);
            }
            State::Open => return Err(id),
            State::New => {
                states[id.index()] = State::Open;
                stack.push((id, true));
                stack.extend(calls(&functions[id]).into_iter().map(|(callee, _)| (callee, false)));
            }
            State::Done => {}
        }
    }
    Ok(order)
}
