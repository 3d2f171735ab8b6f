//! The work on a kernel that all its variants share: inlining, and finding out what it uses.

use std::sync::Arc;

use lanecl_ir::*;
use lanecl_opt::{self as opt, Facts, inline, loops};
use rustc_hash::FxHashMap;

use crate::barriers::{self, waits};
use crate::check::Catalogue;
use crate::lower::arguments;
use crate::usage::Usage;
use crate::vectorise::Functions;
use crate::*;

/// A callee is inlined everywhere if its copies add no more instructions than this.
const INLINE_GROWTH: usize = 1200;
/// The same, for one whose caller could then keep variables in registers, cut it into regions, or fold an image's format.
const USEFUL_INLINE_GROWTH: usize = 30_000;

/// Once inlining has added this many instructions in all, only tiny callees are inlined.
const MOST_INLINED: usize = 400_000;
/// A larger function with one caller waits until that caller is in its last place. A chain of them would otherwise be
/// copied once for each link.
const LARGEST_COPIED_EARLY: usize = 200;

pub const KERNEL: usize = 0;

/// A kernel after the work that all its variants share.
pub struct Prepared {
    /// The kernel first, then the functions that it still calls.
    pub functions: Functions,
    pub usage: Usage,
    /// It has a loop that may wait for another work-item.
    pub waits: bool,
    /// The lane count, if that is not for the cost model to choose.
    pub lanes: Option<u32>,
    /// The arguments that every variant is specialised on, and those that a hot one may be.
    pub fixed_args: Vec<u32>,
    pub integer_args: Vec<u32>,
    /// The names of what its checks report, if it has any.
    pub catalogue: Option<Arc<Catalogue>>,
}

/// Copies the functions that are listed, with the last one first, and renumbers their calls.
fn renumbered(functions: impl DoubleEndedIterator<Item = (FunctionId, Function)>) -> Functions {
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
    let order = inline::callees_first(&functions, &[FunctionId::new(KERNEL)]).expect("the build refused recursion");
    let mut all: Vec<Option<Function>> = functions.into_iter().map(|(_, function)| Some(function)).collect();
    renumbered(order.into_iter().filter_map(|id| Some((id, all[id.index()].take()?))))
}

/// The kernel and all that it calls.
fn own_copy(program: &Program, kernel: &Kernel) -> Functions {
    let mut functions =
        renumbered(program.reach(kernel).functions.iter().map(|&id| (id, program.module.functions[id].clone())));
    // This is cheap while the variables are still in memory. Inlining may call for it again.
    functions.values_mut().for_each(loops::limit_nesting);
    functions
}

pub fn prepare(program: &Program, kernel: &Kernel) -> Prepared {
    let (config, facts) = (&program.config, Facts::new(&program.module.globals, Some(has_fma())));
    let mut functions = own_copy(program, kernel);
    let catalogue = config.checks.any().then(|| {
        let catalogue = check::instrument(&mut functions, &program.module, &kernel.info, config);
        functions = without_uncalled(std::mem::take(&mut functions));
        Arc::new(catalogue)
    });
    functions.values_mut().for_each(check::drop_image_tests);
    inline_callees(&mut functions, config, &facts);
    let mut functions = without_uncalled(functions);
    arguments::copy_structs(&mut functions[FunctionId::new(KERNEL)], &kernel.info);
    functions.values_mut().for_each(loops::limit_nesting);
    let usage = Usage::of(functions.values());
    let waits =
        usage.polls && (config.optimise || may_wait(program, kernel, &facts)) && find_waits(&mut functions, &facts);
    let lanes = match (usage.sub_groups, waits) {
        (true, _) => Some(kernel.sub_group_size),
        (false, true) => Some(1),
        (false, false) if !config.checks.vectorises() => Some(1),
        (false, false) => config.lanes,
    };
    let params = functions[FunctionId::new(KERNEL)].param_types();
    let args_where = |test: &dyn Fn(ArgKind, Type) -> bool| {
        (0..params.len() as u32).filter(|&at| test(kernel.info.args[at as usize].kind, params[at as usize])).collect()
    };
    let fixed_args = args_where(&|kind, _| matches!(kind, ArgKind::Image(_) | ArgKind::Sampler));
    let integer_args = args_where(&|kind, ty| matches!(kind, ArgKind::Value { .. }) && ty.is_int() && !ty.is_vector());
    inspect::report_ir(config.dump, "inline", &functions);
    Prepared { functions, usage, waits, lanes, fixed_args, integer_args, catalogue }
}

/// Cleans each function, callees first, after inlining into it what is worth it.
fn inline_callees(functions: &mut Functions, config: &Config, facts: &Facts) {
    let mut copies = vec![0usize; functions.len()];
    functions.values().flat_map(inline::calls).for_each(|(callee, lanes)| copies[callee.index()] += lanes);
    let mut chosen = vec![false; functions.len()];
    let (mut waits, mut inlined) = (vec![false; functions.len()], 0);
    for id in functions.keys().rev() {
        let will_move = config.optimise && copies[id.index()] == 1 && functions[id].inline != Inline::Never;
        let choose = |callee: FunctionId, _: &Function| chosen[callee.index()] && !(will_move && waits[callee.index()]);
        let has_choice =
            |function: &Function| inline::calls(function).iter().any(|&(callee, _)| choose(callee, function));
        while inline::inline_calls(functions, id, &choose) && has_choice(&functions[id]) {}
        let function = &mut functions[id];
        if config.optimise {
            opt::clean(function, facts);
        } else {
            opt::ssa::promote(function);
        }
        if id.index() == KERNEL {
            continue;
        }
        let size = opt::size(function);
        let pauses = barriers::has_pause(function) || Usage::of([&*function]).polls;
        let growth = size * (copies[id.index()] - 1);
        let takes_pointers = function.param_types().iter().any(|ty| ty.is_ptr() && ty.space() != Some(Space::Global));
        chosen[id.index()] = match function.inline {
            _ if pauses && config.barriers == Some(Barriers::Regions) => true,
            // Even unoptimised code needs these, to vectorise.
            _ if function.places.is_empty() && size <= inline::TINY => true,
            _ if !config.optimise || (inlined + growth > MOST_INLINED && size > inline::TINY) => false,
            Inline::Never => false,
            _ if pauses || takes_pointers || function.inline == Inline::Always => growth <= USEFUL_INLINE_GROWTH,
            _ => size <= inline::TINY || growth <= INLINE_GROWTH,
        };
        inlined += if chosen[id.index()] { growth } else { 0 };
        waits[id.index()] = will_move && size > LARGEST_COPIED_EARLY;
    }
}

/// Whether the kernel has a wait when it is optimised. Unoptimised, a retry keeps its values in memory and looks like one.
fn may_wait(program: &Program, kernel: &Kernel, facts: &Facts) -> bool {
    let mut functions = own_copy(program, kernel);
    inline_callees(&mut functions, &Config { optimise: true, ..program.config }, facts);
    let mut functions = without_uncalled(functions);
    functions.values_mut().for_each(loops::limit_nesting);
    find_waits(&mut functions, facts)
}

fn find_waits(functions: &mut Functions, facts: &Facts) -> bool {
    let mut polls = vec![false; functions.len()];
    let mut found = false;
    for (id, function) in functions.iter_mut().rev() {
        polls[id.index()] =
            Usage::of([&*function]).polls || inline::calls(function).iter().any(|(callee, _)| polls[callee.index()]);
        found |= polls[id.index()] && waits::yield_in_waits(function, facts, &|callee| polls[callee.index()]);
    }
    found
}
