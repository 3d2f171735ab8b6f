//! The work on a kernel that all its variants share: inlining, and finding out what it uses.

use lanecl_abi::check::Catalogue;
use lanecl_ir::*;
use lanecl_opt::analysis::calls::calls;
use lanecl_opt::{self as opt, Facts, ParamSet, inline, loops};
use serde::{Deserialize, Serialize};

use crate::assumptions::Assumptions;
use crate::barriers;
use crate::barriers::waits::{self, Waits};
use crate::functions::{Functions, KERNEL, Observer, renumbered, without_uncalled};
use crate::instrument::{define_as_if_checked, drop_hints, instrument, note_synchronisation};
use crate::kernel::Kernel;
use crate::lanes;
use crate::lower::{arguments, atomics};
use crate::options::{Barriers, Options};
use crate::plan::{Choose, Key, Plan};
use crate::reach::Placement;
use crate::target::Target;
use crate::usage::Usage;

/// A callee is inlined everywhere if its copies add no more instructions than this.
const INLINE_GROWTH: usize = 1200;
/// The same, for one whose caller could then keep variables in registers, cut it into regions, or fold an image's format.
const USEFUL_INLINE_GROWTH: usize = 30_000;

/// The same, for one of up to `SHORT` instructions that takes vectors or constants. A call would move about as much
/// as such a callee computes, or a constant may fold most of it.
const SHORT_INLINE_GROWTH: usize = 8000;
const SHORT: usize = 120;
/// Once inlining has added this many instructions in all, only tiny callees are inlined.
const MOST_INLINED: usize = 400_000;
/// A larger function with one caller waits until that caller is in its last place. A chain of them would otherwise be
/// copied once for each link.
const LARGEST_COPIED_EARLY: usize = 200;

/// A kernel after the work that all its variants share.
pub struct Prepared {
    pub summary: Summary,
    pub(crate) functions: Functions,
    pub(crate) options: Options,
    pub(crate) info: KernelInfo,
    pub(crate) sub_group_size: u32,
    pub(crate) locals: Placement,
    /// Whether constants were folded as a target with fused multiply-add computes them.
    pub(crate) fma: bool,
}

/// What a launch must know of a kernel to choose its plan. It is plain data, so stored code can run without any pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub has_barriers: bool,
    /// It asks for a local id or size, or a work-group's id or their number.
    pub group_geometry: bool,
    /// It asks for an id in some dimension but the first.
    pub outer_ids: bool,
    /// It makes pointers from integers or memory, or the reverse, so objects of any size may be in play.
    pub foreign_pointers: bool,
    /// It has a loop that may wait for another work-item.
    pub waits: bool,
    /// It has an atomic or volatile read, so it may count on work-groups starting in order.
    pub polls: bool,
    /// The dimension along which neighbouring work-items mostly have neighbouring addresses.
    pub lane_dimension: usize,
    /// The lane count, if that is not for the cost model to choose.
    pub lanes: Option<u32>,
    /// The arguments that every variant is specialised on, and those that a hot one may be.
    pub fixed_args: Vec<u32>,
    pub integer_args: Vec<u32>,
    /// The names of what its checks report, if it has any.
    pub catalogue: Option<Catalogue>,
    /// See [`Options::proved`].
    pub is_proved: bool,
}

impl Summary {
    /// The plan for launches with this key. A kernel with checks may be faulty, so it is granted only what the launch
    /// has verified.
    pub fn plan(&self, key: Key, choose: Choose) -> Plan {
        let (stays_inside, is_trusted) = (self.catalogue.is_none(), self.catalogue.is_none() && !self.is_proved);
        let assumptions = Assumptions {
            race_free: is_trusted,
            small_objects: stays_inside && key.fits_32_bits && !self.foreign_pointers,
            typed_pointers: is_trusted,
            no_alias: if key.separate { ParamSet::ALL } else { ParamSet::NONE },
        };
        Plan { key, assumptions, choose }
    }
}

/// The kernel and all that it calls.
fn own_copy(module: &Module, kernel: &Kernel) -> Functions {
    let mut functions = renumbered(kernel.reach(module).functions.iter().map(|&id| (id, module.functions[id].clone())));
    // This is cheap while the variables are still in memory. Inlining may call for it again.
    functions.values_mut().for_each(loops::limit_nesting);
    functions
}

/// Needs a stack of some megabytes.
pub fn prepare(module: &Module, kernel: &Kernel, options: &Options, target: &Target, observe: Observer) -> Prepared {
    let facts = Facts::new(&module.globals, Some(target.has_fma()));
    let mut functions = own_copy(module, kernel);
    let mut catalogue = options.checks.any().then(|| {
        let catalogue = instrument(&mut functions, module, &kernel.info, options);
        functions = without_uncalled(std::mem::take(&mut functions));
        catalogue
    });
    if options.proved {
        functions.values_mut().for_each(define_as_if_checked);
    }
    // A debugger is shown one work-item's variables, and a sub-group has several in one vector.
    let keeps_addresses = options.debug && (kernel.sub_group_size == 1 || !Usage::of(functions.values()).sub_groups);
    functions.values_mut().for_each(|function| drop_hints(function, keeps_addresses));
    inline_callees(&mut functions, options, &facts);
    let mut functions = without_uncalled(functions);
    arguments::copy_structs(&mut functions[FunctionId::new(KERNEL)], &kernel.info);
    if options.optimise && !options.checks.any() {
        opt::promote_arguments(&mut functions, &facts);
    }
    functions.values_mut().for_each(loops::limit_nesting);
    let usage = Usage::of(functions.values());
    catalogue.iter_mut().for_each(|catalogue| note_synchronisation(&functions, &mut catalogue.sharing));
    // The detector for such kernels finds a race as it happens, which is where a debugger should stop.
    catalogue.iter_mut().for_each(|catalogue| catalogue.sharing.synchronises |= options.debug);
    let waits = match usage.polls && (options.optimise || may_wait(module, kernel, options, &facts)) {
        true => find_waits(&mut functions, &facts),
        false => Waits::None,
    };
    let lanes = match (usage.sub_groups, waits == Waits::WithinVectors) {
        (true, _) => Some(kernel.sub_group_size),
        (false, true) => Some(1),
        (false, false) => options.lanes,
    };
    let params = functions[FunctionId::new(KERNEL)].param_types();
    let args_where = |test: &dyn Fn(ArgKind, Type) -> bool| {
        (0..params.len() as u32).filter(|&at| test(kernel.info.args[at as usize].kind, params[at as usize])).collect()
    };
    let fixed_args = args_where(&|kind, _| matches!(kind, ArgKind::Image(_) | ArgKind::Sampler));
    let integer_args = args_where(&|kind, ty| matches!(kind, ArgKind::Value { .. }) && ty.is_int() && !ty.is_vector());
    let may_turn = kernel.ignores_groups && options.optimise && usage.outer_ids;
    let lane_dimension = if may_turn { lanes::best_dimension(&mut functions[FunctionId::new(KERNEL)]) } else { 0 };
    if lane_dimension != 0 {
        functions[FunctionId::new(KERNEL)].remark("lanes run along a later dimension, where addresses are adjacent");
    }
    observe("inline", &functions);
    let Usage { barriers: has_barriers, group_geometry, outer_ids, foreign_pointers, polls, .. } = usage;
    Prepared {
        summary: Summary {
            has_barriers,
            group_geometry,
            outer_ids,
            foreign_pointers,
            waits: waits != Waits::None,
            polls,
            lane_dimension,
            lanes,
            fixed_args,
            integer_args,
            catalogue,
            is_proved: options.proved,
        },
        functions,
        options: *options,
        info: kernel.info.clone(),
        sub_group_size: kernel.sub_group_size,
        locals: kernel.reach(module).locals.clone(),
        fma: target.has_fma(),
    }
}

/// Cleans each function, callees first, after inlining into it what is worth it.
fn inline_callees(functions: &mut Functions, options: &Options, facts: &Facts) {
    let mut copies = vec![0usize; functions.len()];
    functions.values().flat_map(calls).for_each(|(callee, lanes)| copies[callee.index()] += lanes);
    let given_constants = given_constants(functions);
    let (mut chosen, mut waits, mut inlined) = (EntitySet::new(), EntitySet::new(), 0);
    for id in functions.keys().rev() {
        let will_move = options.optimise && copies[id.index()] == 1 && functions[id].inline != Inline::Never;
        let choose =
            |callee: FunctionId, _: &Function| chosen.contains(callee) && !(will_move && waits.contains(callee));
        let has_choice = |function: &Function| calls(function).iter().any(|&(callee, _)| choose(callee, function));
        while inline::inline_calls(functions, id, &choose) && has_choice(&functions[id]) {}
        let function = &mut functions[id];
        if options.optimise {
            atomics::ignore_private_volatile(function, |_| true);
            opt::clean(function, facts);
            atomics::fuse_float_additions(function, facts);
        } else {
            opt::ssa::promote(function);
        }
        if id.index() == KERNEL {
            continue;
        }
        let size = opt::analysis::size(function);
        let yields = barriers::has_yield_point(function) || Usage::of([&*function]).polls;
        let growth = size * (copies[id.index()] - 1);
        let takes_pointers = function.param_types().iter().any(|ty| ty.is_ptr() && ty.space() != Some(Space::Global));
        let takes_vectors = function.param_types().iter().any(|ty| ty.is_vector());
        let is_chosen = match function.inline {
            _ if yields && options.barriers == Some(Barriers::Regions) => true,
            // Even unoptimised code needs these, to vectorise.
            _ if function.places.is_empty() && size <= inline::TINY => true,
            _ if !options.optimise || (inlined + growth > MOST_INLINED && size > inline::TINY) => false,
            Inline::Never => false,
            _ if yields || takes_pointers || function.inline == Inline::Always => growth <= USEFUL_INLINE_GROWTH,
            _ if size <= SHORT && (takes_vectors || given_constants.contains(id)) => {
                size <= inline::TINY || growth <= SHORT_INLINE_GROWTH
            }
            _ => size <= inline::TINY || growth <= INLINE_GROWTH,
        };
        if is_chosen {
            chosen.insert(id);
            inlined += growth;
        }
        if will_move && size > LARGEST_COPIED_EARLY {
            waits.insert(id);
        }
    }
}

/// The functions that some call passes a constant.
fn given_constants(functions: &Functions) -> EntitySet<FunctionId> {
    let mut callees = EntitySet::new();
    for function in functions.values() {
        let passes_constant = |inst: &&Inst| inst.args.iter().any(|&arg| function.const_lane(arg, 0).is_some());
        callees.extend(
            function
                .insts
                .values()
                .filter(|inst| inst.op.callee().is_some())
                .filter(passes_constant)
                .filter_map(|inst| inst.op.callee()),
        );
    }
    callees
}

/// Whether the kernel has a wait when it is optimised. Unoptimised, a retry keeps its values in memory and looks like one.
fn may_wait(module: &Module, kernel: &Kernel, options: &Options, facts: &Facts) -> bool {
    let mut functions = own_copy(module, kernel);
    inline_callees(&mut functions, &Options { optimise: true, ..*options }, facts);
    let mut functions = without_uncalled(functions);
    functions.values_mut().for_each(loops::limit_nesting);
    find_waits(&mut functions, facts) != Waits::None
}

fn find_waits(functions: &mut Functions, facts: &Facts) -> Waits {
    let (mut polls, mut found) = (EntitySet::new(), Waits::None);
    for (id, function) in functions.iter_mut().rev() {
        if Usage::of([&*function]).polls || calls(function).iter().any(|&(callee, _)| polls.contains(callee)) {
            polls.insert(id);
            found = found.max(waits::yield_in_waits(function, facts, &|callee| polls.contains(callee)));
        }
    }
    found
}
