//! A kernel's own copy of its functions, which is what the passes work on.

use lanecl_ir::*;
use lanecl_opt::analysis::calls::callees_first;
use rustc_hash::FxHashMap;

/// The kernel first, then the functions that it calls.
pub type Functions = PrimaryMap<FunctionId, Function>;

/// The kernel's index among its [`Functions`].
pub const KERNEL: usize = 0;

/// Is shown the name of each stage that ends, and its result. It has no say in the code.
pub type Observer<'a> = &'a dyn Fn(&'static str, &Functions);

/// Copies the functions that are listed, with the last one first, and renumbers their calls.
pub fn renumbered(functions: impl DoubleEndedIterator<Item = (FunctionId, Function)>) -> Functions {
    let (old_ids, mut copies): (Vec<FunctionId>, Vec<Function>) = functions.rev().unzip();
    let new_ids: FxHashMap<FunctionId, FunctionId> = old_ids.into_iter().zip((0..).map(FunctionId::new)).collect();
    for inst in copies.iter_mut().flat_map(|function| function.insts.values_mut()) {
        if let Op::Call(id) | Op::CallEach(id) = &mut inst.op {
            // A call that is not listed is in dead code.
            *id = new_ids.get(id).copied().unwrap_or(FunctionId::new(KERNEL));
        }
    }
    copies.into_iter().collect()
}

/// Drops the functions that the kernel no longer calls. Every function comes before those that it calls.
pub fn without_uncalled(functions: Functions) -> Functions {
    let order = callees_first(&functions, &[FunctionId::new(KERNEL)]).expect("the build refused recursion");
    let mut all: Vec<Option<Function>> = functions.into_iter().map(|(_, function)| Some(function)).collect();
    renumbered(order.into_iter().filter_map(|id| Some((id, all[id.index()].take()?))))
}
