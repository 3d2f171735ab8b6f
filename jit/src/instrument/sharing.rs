//! Finding out what a kernel writes, and how its work-items are ordered. That decides how its races are sought.

use lanecl_abi::check::catalogue::Sharing;
use lanecl_ir::abi::{fence, order, scope};
use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::analysis::{self, alias::Origins};

use super::library::{insts, is_library};
use crate::functions::Functions;

/// The global memory that a function may write.
#[derive(Clone, Default)]
pub struct Writes {
    /// For each parameter.
    through: Vec<bool>,
    elsewhere: bool,
}

impl Writes {
    /// Its variables must have been promoted. `known` has the answers for its callees.
    pub fn of(function: &Function, known: &[Self]) -> Self {
        let origins = Origins::new(function, &Cfg::new(function));
        let mut writes = Self { through: vec![false; function.params().len()], elsewhere: false };
        for inst in insts(function) {
            let callee = inst.op.callee().map(|callee| &known[callee.index()]);
            writes.elsewhere |= callee.is_some_and(|callee| callee.elsewhere);
            let is_written = |position: usize| match inst.op {
                Op::Atomic(Atomic::Load) => false,
                Op::Store(_) | Op::Copy(_) | Op::Fill(_) | Op::Atomic(_) => position == 0,
                _ => callee.is_some_and(|callee| callee.through.get(position) == Some(&true)),
            };
            for (_, &pointer) in inst.args.iter().enumerate().filter(|&(position, _)| is_written(position)) {
                writes.note(function, &origins, pointer);
            }
        }
        writes
    }

    fn note(&mut self, function: &Function, origins: &Origins, pointer: Value) {
        let root = origins.of(function, pointer);
        if matches!(origins.space(function, pointer), Space::Private | Space::Local) || function[root].op.is_floating()
        {
            return;
        }
        match function.params().iter().position(|&param| param == root) {
            Some(position) => self.through[position] = true,
            // The library finds only an image's pixels in memory.
            None => self.elsewhere |= !(is_library(&function.name) && matches!(function[root].op, Op::Load(_))),
        }
    }

    pub fn describe(&self, kernel: &KernelInfo, sharing: &mut Sharing) {
        let writes = |(arg, through): (&KernelArg, bool)| match arg.kind {
            ArgKind::Image(_) => matches!(arg.access, AccessQualifier::WriteOnly | AccessQualifier::ReadWrite),
            _ => through || (self.elsewhere && arg.kind == ArgKind::Pointer(Space::Global) && !arg.is_const),
        };
        sharing.writes = kernel.args.iter().zip(self.through.iter().copied()).map(writes).collect();
        sharing.writes_elsewhere = self.elsewhere;
    }
}

/// Called after inlining, when orders and scopes have become constants.
pub fn note_synchronisation(functions: &Functions, sharing: &mut Sharing) {
    let (mut has_atomics, mut has_fences) = (false, false);
    for function in functions.values() {
        let cfg = Cfg::new(function);
        let (origins, mut used) = (Origins::new(function, &cfg), EntitySet::new());
        used.extend(cfg.order.iter().flat_map(|&block| analysis::uses(function, block)));
        let is = |value: Value, test: &dyn Fn(u32) -> bool| function.as_const(value).is_some_and(|it| test(it as u32));
        let is_wide = |within: u32| matches!(within, scope::DEVICE | scope::ALL_DEVICES);
        for &value in cfg.order.iter().flat_map(|&block| &function[block].body) {
            match (&function[value].op, &function[value].args[..]) {
                (Op::Atomic(_), &[pointer, .., how, within]) => {
                    let is_local = origins.space(function, pointer) == Space::Local;
                    let is_plain = is(how, &|how| how == order::RELAXED) && (is_local || is(within, &is_wide));
                    (has_atomics, sharing.synchronises) = (true, sharing.synchronises || !is_plain);
                    sharing.sees_order |= !is_local && used.contains(value);
                }
                (Op::Barrier, &[flags, within]) => {
                    sharing.has_barriers = true;
                    has_fences |= !is(within, &|it| !is_wide(it)) && !is(flags, &|it| it & fence::GLOBAL == 0);
                }
                (Op::Fence, _) => has_fences = true,
                (Op::SubGroup(SubGroup::Barrier), _) => sharing.synchronises = true,
                _ => {}
            }
        }
    }
    // A fence orders nothing without an atomic.
    sharing.synchronises |= has_atomics && has_fences;
}
