//! The order of the passes, from a kernel's IR to a variant's machine code.

use std::time::Instant;

use lanecl_ir::*;
use lanecl_opt::{self as opt, Facts, inline, loops};
use rustc_hash::FxHashMap;

use crate::barriers::{self, waits};
use crate::driver::Driver;
use crate::lower::{arguments, copies, division, geometry, half, private, services};
use crate::usage::Usage;
use crate::variant::{Key, Layout, Variant};
use crate::vectorise::{Functions, Lanes, vectorise};
use crate::*;

/// A callee is inlined everywhere if its copies add no more instructions than this.
const INLINE_GROWTH: usize = 1200;
/// The same, for one whose caller could then keep variables in registers, cut it into regions, or fold an image's format.
const USEFUL_INLINE_GROWTH: usize = 30_000;

const KERNEL: usize = 0;

/// A kernel after the work that all its variants share.
pub struct Prepared {
    /// The kernel first, then the functions that it still calls.
    functions: Functions,
    pub usage: Usage,
    /// It has a loop that may wait for another work-item.
    pub waits: bool,
    /// The lane count, if that is not for the cost model to choose.
    pub lanes: Option<u32>,
    /// The arguments that every variant is specialised on, and those that a hot one may be.
    pub fixed_args: Vec<u32>,
    pub integer_args: Vec<u32>,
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
fn without_uncalled(functions: Functions) -> Functions {
    let order = inline::callees_first(&functions, &[FunctionId::new(KERNEL)]).expect("the build refused recursion");
    let mut all: Vec<Option<Function>> = functions.into_iter().map(|(_, function)| Some(function)).collect();
    renumbered(order.into_iter().filter_map(|id| Some((id, all[id.index()].take()?))))
}

pub fn prepare(program: &Program, kernel: &Kernel) -> Prepared {
    let (config, facts) = (&program.config, Facts::new(&program.module.globals, Some(has_fma())));
    let mut functions = renumbered(kernel.functions.iter().map(|&id| (id, program.module.functions[id].clone())));
    inline_callees(&mut functions, config, &facts);
    let mut functions = without_uncalled(functions);
    arguments::copy_structs(&mut functions[FunctionId::new(KERNEL)], &kernel.info);
    let usage = Usage::of(functions.values());
    let waits = usage.polls && find_waits(&mut functions);
    let lanes = match (usage.sub_groups, waits) {
        (true, _) => Some(kernel.sub_group_size),
        (false, true) => Some(1),
        (false, false) => config.lanes,
    };
    let params = functions[FunctionId::new(KERNEL)].param_types();
    let args_where = |test: &dyn Fn(ArgKind, Type) -> bool| {
        (0..params.len() as u32).filter(|&at| test(kernel.info.args[at as usize].kind, params[at as usize])).collect()
    };
    let fixed_args = args_where(&|kind, _| matches!(kind, ArgKind::Image(_) | ArgKind::Sampler));
    let integer_args = args_where(&|kind, ty| matches!(kind, ArgKind::Value { .. }) && ty.is_int() && !ty.is_vector());
    stages::report("inline", &functions);
    Prepared { functions, usage, waits, lanes, fixed_args, integer_args }
}

/// Cleans each function, callees first, after inlining into it what is worth it.
fn inline_callees(functions: &mut Functions, config: &Config, facts: &Facts) {
    let mut copies = vec![0usize; functions.len()];
    functions.values().flat_map(inline::calls).for_each(|(callee, lanes)| copies[callee.index()] += lanes);
    let mut chosen = vec![false; functions.len()];
    for id in functions.keys().rev() {
        inline::inline_calls(functions, id, &|callee, _| chosen[callee.index()]);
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
            // Even unoptimised code needs these, to vectorise and to tell a retry from a lock.
            _ if function.places.is_empty() && size <= inline::TINY => true,
            _ if !config.optimise => false,
            Inline::Never => false,
            _ if pauses || takes_pointers || function.inline == Inline::Always => growth <= USEFUL_INLINE_GROWTH,
            _ => size <= inline::TINY || growth <= INLINE_GROWTH,
        };
    }
}

fn find_waits(functions: &mut Functions) -> bool {
    let mut polls = vec![false; functions.len()];
    let mut found = false;
    for (id, function) in functions.iter_mut().rev() {
        polls[id.index()] =
            Usage::of([&*function]).polls || inline::calls(function).iter().any(|(callee, _)| polls[callee.index()]);
        found |= polls[id.index()] && waits::yield_in_waits(function, &|callee| polls[callee.index()]);
    }
    found
}

/// One variant on its way through the passes.
struct Compilation<'a> {
    program: &'a Program,
    key: &'a Key,
    functions: Functions,
    small_objects: bool,
    optimise: bool,
}

pub fn compile(program: &Program, kernel: &Kernel, prepared: &Prepared, key: Key) -> Result<Variant, Error> {
    let started = Instant::now();
    let small_objects = key.small && !prepared.usage.foreign_pointers;
    let optimise = program.config.optimise;
    let mut work = Compilation { program, key: &key, functions: prepared.functions.clone(), small_objects, optimise };
    work.specialise(kernel)?;
    let register_bytes = program.config.backend.register_bytes();
    let layout = lanes::choose(&mut work.functions, prepared.lanes, widest(&key), register_bytes);
    let (lanes, private_bytes) = (layout.count.into(), work.lower(layout)?);
    if lanes > 1 {
        work.functions = vectorise(work.functions, layout, small_objects);
    }
    work.finish_vectors()?;

    let strategy = Strategy { lanes, barriers: work.barriers(prepared) };
    let driver = Driver { info: &kernel.info, key: &key, strategy, globals: &program.globals, locals: &kernel.locals };
    let frame_bytes = driver.build(&mut work.functions, private_bytes);
    work.each("barriers", |function, facts, optimise| {
        opt::simplify(function, facts);
        if optimise {
            loops::hoist(function, facts);
            opt::tidy(function);
        }
    })?;
    let code = program.config.backend.compile(&mut work.functions)?;
    stages::report("machine code", &Functions::new());
    let run_time = (!prepared.integer_args.is_empty()).then(Default::default);
    Ok(Variant { key, code, strategy, frame_bytes, compile_time: started.elapsed(), run_time })
}

/// The most lanes that the launch can fill.
fn widest(key: &Key) -> u32 {
    match (key.layout, key.local) {
        // Staying within a work-group's rows keeps neighbouring lanes' addresses adjacent.
        (Layout::Range { widest, dimension, .. }, Some(local)) if local[dimension].is_multiple_of(4) => {
            widest.min(1 << local[dimension].trailing_zeros())
        }
        (Layout::Groups, Some([x, ..])) if x.is_multiple_of(4) => 1 << x.trailing_zeros(),
        (Layout::Range { widest, .. }, _) => widest,
        (Layout::Groups, Some(local)) => local.iter().product::<u32>().next_power_of_two(),
        (Layout::Groups, None) => 8,
    }
}

impl Compilation<'_> {
    /// Runs a stage on every function.
    fn each(&mut self, name: &'static str, mut pass: impl FnMut(&mut Function, &Facts, bool)) -> Result<(), Error> {
        let base =
            Facts { small_objects: self.small_objects, ..Facts::new(&self.program.module.globals, Some(has_fma())) };
        for (id, function) in self.functions.iter_mut() {
            pass(
                function,
                &Facts { separate_params: self.key.separate && id.index() == KERNEL, ..base },
                self.optimise,
            );
        }
        stages::report(name, &self.functions);
        if cfg!(debug_assertions) {
            let module = Module {
                functions: self.functions.clone(),
                globals: self.program.module.globals.clone(),
                ..Module::default()
            };
            verify(&module).map_err(|error| Error::Internal(format!("after '{name}': {error}")))?;
        }
        Ok(())
    }

    fn kernel(&mut self) -> &mut Function {
        &mut self.functions[FunctionId::new(KERNEL)]
    }

    fn specialise(&mut self, kernel: &Kernel) -> Result<(), Error> {
        let key = self.key;

        arguments::bind_scalars(self.kernel(), &key.known_args);
        arguments::bind_formats(self.kernel(), &key.known_args);
        self.each("optimise", |function, facts, optimise| {
            geometry::bind_sizes(function, key, kernel.sub_group_size);
            if optimise {
                opt::clean(function, facts);
                opt::unroll(function, facts);
            }
        })?;
        self.functions = without_uncalled(std::mem::take(&mut self.functions));
        Ok(())
    }

    /// Leaves only what the vectoriser and the back ends know. Gives the size of a vector's private variables.
    fn lower(&mut self, layout: Lanes) -> Result<u64, Error> {
        let (key, lanes) = (self.key, u32::from(layout.count));
        let splits_vectors = lanes > 1 && !layout.packed;
        let mut private_bytes = 0;
        geometry::guard_lanes(self.kernel(), key, lanes);
        self.each("lower", |function, facts, optimise| {
            geometry::bind_ids(function, key, lanes);
            copies::expand(function);
            if lanes == 1 {
                services::expand_lone_sub_groups(function);
            }
            if optimise {
                loops::rotate(function);
                if splits_vectors {
                    opt::scalarise(function);
                }
                opt::simplify(function, facts);
                loops::hoist(function, facts);
            }
            services::expand(function);
            private::place(function, lanes as u16, &mut private_bytes);
            if optimise {
                opt::simplify(function, facts);
            }
            if splits_vectors {
                // Simplifying may have joined components again.
                opt::scalarise(function);
            }
        })?;
        Ok(private_bytes)
    }

    fn finish_vectors(&mut self) -> Result<(), Error> {
        // The shapes have had the benefit of this assumption, and what is left holds inactive lanes' values too.
        self.small_objects = false;
        let converts_half = self.program.config.backend.converts_half();
        self.each("vectorise", |function, facts, _| {
            opt::simplify(function, &Facts { separate_params: false, ..*facts });
            half::expand(function, converts_half);
            division::expand(function);
        })?;
        self.functions = without_uncalled(std::mem::take(&mut self.functions));
        Ok(())
    }

    fn barriers(&self, prepared: &Prepared) -> Option<Barriers> {
        let config = &self.program.config;
        let in_callee = self.functions.values().skip(1).any(barriers::has_pause);
        let default = if config.optimise { Barriers::Regions } else { Barriers::Fibers };
        (prepared.usage.barriers || prepared.waits)
            .then(|| if in_callee { Barriers::Fibers } else { config.barriers.unwrap_or(default) })
    }
}
