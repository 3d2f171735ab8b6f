//! The order of the passes, from a prepared kernel to a variant's machine code.

use std::time::Instant;

use lanecl_ir::*;
use lanecl_opt::{self as opt, Facts, loops};

use crate::assumptions::Assumptions;
use crate::barriers;
use crate::driver::Driver;
use crate::inspect::remarks::Remarks;
use crate::lower::{arguments, coalesce, copies, division, geometry, half, private, services, stops};
use crate::prepare::{KERNEL, Prepared, without_uncalled};
use crate::techniques::{Plan, Technique, Techniques, prefetch, rows, streams, sweeps, unmask};
use crate::tuning::Change;
use crate::variant::{Key, Layout, Variant};
use crate::vectorise::{Functions, Lanes, vectorise};
use crate::*;

/// How many other lane counts and layouts a hot kernel tries.
const RIVAL_LANES: usize = 4;
/// Past this much private memory for each work-item, vectors that took turns would push each other out of the cache.
const MOST_SWEPT_BYTES: u64 = 1024;

/// Unrolling stops once a kernel's functions have grown by this many instructions in all.
const MOST_UNROLLED: usize = 200_000;
/// The stages after unrolling may multiply a kernel's [`weight`] by this much, up to a limit.
const MOST_SWELLING: usize = 64;
const HEAVIEST: usize = 1_500_000;
/// The most memory that the next stage has been seen to take for each unit of weight. Up to [`LIGHT`], that is within
/// the margin that was there when compiling began.
const BYTES_FOR_WEIGHT: usize = 2048;
const LIGHT: usize = 4000;

/// One variant on its way through the passes.
struct Compilation<'a> {
    program: &'a Program,
    kernel: &'a Kernel,
    key: &'a Key,
    functions: Functions,
    assumptions: Assumptions,
    optimise: bool,
    /// The [`weight`] that no stage's result may exceed.
    heaviest: usize,
    /// The techniques to use. With `None`, only those that are sure to pay.
    asked: Option<Techniques>,
    /// Those that could make a difference, and those that were used.
    applicable: Techniques,
    used: Techniques,
}

/// Without a plan, it goes by the cost model.
///
/// Each pass bounds its own work. In case the code still swells, the size is checked after each stage, and a kernel
/// that outgrows its budget is compiled again in the way that makes the least code.
pub fn compile(
    program: &Program,
    kernel: &Kernel,
    prepared: &Prepared,
    key: Key,
    plan: Option<Plan>,
) -> Result<Variant, Error> {
    match compile_within(program, kernel, prepared, key.clone(), plan, Effort::Usual) {
        Err(Error::OutOfMemory(_)) if plan.is_none() => {
            compile_within(program, kernel, prepared, key, None, Effort::Least)
        }
        result => result,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    Usual,
    /// Unoptimised, and one lane wide unless sub-groups need more.
    Least,
}

/// About how many machine instructions and moves the functions need.
fn weight(functions: &Functions) -> usize {
    let of_function = |function: &Function| -> usize {
        let registers = |value: &Value| function.ty(*value).bytes().div_ceil(32).max(1) as usize;
        // A back end may expand these into code for each lane, or into several blocks.
        let expansion = |value: &Value| match (&function[*value].op, &function[*value].args[..]) {
            (Op::Simd(Simd::Gather | Simd::Scatter), &[_, indices, ..]) => 2 * usize::from(function.ty(indices).lanes),
            (Op::Simd(Simd::MaskedLoad | Simd::MaskedStore), _) => 16,
            _ => 0,
        };
        let of_block = |block: Block| {
            let (body, edges) = (&function[block].body, function[block].end.edges());
            let values = body.iter().chain(edges.iter().flat_map(|edge| &edge.args));
            1 + values.map(registers).chain(body.iter().map(expansion)).sum::<usize>()
        };
        cfg::reverse_post_order(function).into_iter().map(of_block).sum()
    };
    functions.values().map(of_function).sum()
}

fn compile_within(
    program: &Program,
    kernel: &Kernel,
    prepared: &Prepared,
    key: Key,
    plan: Option<Plan>,
    effort: Effort,
) -> Result<Variant, Error> {
    let (started, config) = (Instant::now(), &program.config);
    let assumptions = Assumptions::new(config, &key, &prepared.usage);
    let mut work = Compilation {
        program,
        kernel,
        key: &key,
        functions: prepared.functions.clone(),
        assumptions,
        optimise: config.optimise && effort == Effort::Usual,
        heaviest: usize::MAX,
        asked: plan.map(|plan| plan.techniques).or((config.tuning == Tuning::Everything).then_some(Techniques::ALL)),
        applicable: Techniques::default(),
        used: Techniques::default(),
    };
    work.specialise()?;
    match effort {
        Effort::Usual => work.heaviest = (MOST_SWELLING * weight(&work.functions) + 100_000).min(HEAVIEST),
        Effort::Least => work.entry().remark("it is not optimised, because the code would have grown too large"),
    }
    let is_bounded = !work.functions.values_mut().any(has_loops);
    let ranking = match plan {
        Some(plan) => vec![plan.lanes],
        None if effort == Effort::Least => vec![Lanes { count: prepared.lanes.unwrap_or(1) as u16, packed: false }],
        None => lanes::rank(&mut work.functions, prepared.lanes, widest(&key), config.backend.register_bytes()),
    };
    let (layout, mut remarks) = (ranking[0], Remarks::default());
    let mut private_bytes = work.lower(layout)?;
    if layout.count > 1 {
        work.functions = vectorise(work.functions, layout, assumptions, &mut private_bytes, &mut remarks);
    }
    work.finish_vectors(layout.count.into())?;

    let strategy = Strategy { lanes: layout.count.into(), barriers: work.barriers(prepared) };
    let plan = Plan { lanes: layout, techniques: work.used };
    let frame_bytes = work.add_driver(strategy, private_bytes)?;
    let code = config.backend.compile(&mut work.functions, plan.techniques, assumptions)?;
    let changes = work.changes(&ranking[1..]);
    let compile_ns = started.elapsed().as_nanos() as u64;
    let functions = work.functions;
    let variant = Variant { key, code, strategy, plan, changes, frame_bytes, compile_ns, is_bounded };
    inspect::report_variant(program, &variant, &functions, &remarks);
    Ok(variant)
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

fn has_loops(function: &mut Function) -> bool {
    !loops::Forest::new(function).loops.is_empty()
}

/// Vector code needs simplifying even when unoptimised. One unoptimised lane meets no rewrite rule at all, so that a
/// fault in a rule shows as a difference from it.
fn clear_up(function: &mut Function, facts: &Facts, optimise: bool, lanes: u32) {
    if optimise || lanes > 1 {
        opt::simplify(function, facts);
    } else {
        opt::tidy(function);
    }
}

impl<'a> Compilation<'a> {
    /// Runs a stage on every function.
    fn each(&mut self, name: &'static str, mut pass: impl FnMut(&mut Function, &Facts, bool)) -> Result<(), Error> {
        for id in self.functions.keys() {
            let facts = self.facts(id);
            pass(&mut self.functions[id], &facts, self.optimise);
        }
        inspect::report_ir(self.program.config.dump, name, &self.functions);
        let weight = weight(&self.functions);
        if weight > self.heaviest || (weight > LIGHT && !has_room(weight, BYTES_FOR_WEIGHT)) {
            return Err(Error::OutOfMemory("the kernel's code"));
        }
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

    fn entry(&mut self) -> &mut Function {
        &mut self.functions[FunctionId::new(KERNEL)]
    }

    /// Notes whether a technique applies, and says whether to use it. `pays` is for when there is no plan.
    fn decide(&mut self, technique: Technique, applies: bool, pays: bool) -> bool {
        let applies = applies && self.optimise && self.program.config.backend.offers(technique);
        self.applicable.set(technique, applies);
        self.used.set(technique, applies && self.asked.map_or(pays, |asked| asked.contains(technique)));
        self.used.contains(technique)
    }

    fn changes(&self, other_lanes: &[Lanes]) -> Vec<Change> {
        // The order of work-items, and so the findings of a kernel with a race, must not depend on timing.
        if !self.optimise || self.program.config.tuning != Tuning::ByTrial || self.program.config.checks.any() {
            return Vec::new();
        }
        let lanes = other_lanes.iter().take(RIVAL_LANES).map(|&lanes| Change::Lanes(lanes));
        self.applicable.iter().map(Change::Toggle).chain(lanes).collect()
    }

    fn specialise(&mut self) -> Result<(), Error> {
        let (key, kernel) = (self.key, self.kernel);

        arguments::bind_scalars(self.entry(), &key.known_args);
        arguments::bind_formats(self.entry(), &key.known_args);
        let mut unrolled = 0;
        self.each("optimise", |function, facts, optimise| {
            geometry::bind_sizes(function, key, kernel.sub_group_size);
            if optimise {
                opt::clean(function, facts);
                if unrolled < MOST_UNROLLED {
                    let before = opt::size(function);
                    opt::unroll(function, facts);
                    unrolled += opt::size(function).saturating_sub(before);
                }
            }
        })?;
        self.functions = without_uncalled(std::mem::take(&mut self.functions));
        Ok(())
    }

    fn facts(&self, id: FunctionId) -> Facts<'a> {
        let base = Facts::new(&self.program.module.globals, Some(has_fma()));
        let Assumptions { small_objects, separate_arguments, .. } = self.assumptions;
        Facts { small_objects, separate_params: separate_arguments && id.index() == KERNEL, ..base }
    }

    /// Leaves only what the vectoriser and the back ends know. Gives the size of a vector's private variables.
    fn lower(&mut self, layout: Lanes) -> Result<u64, Error> {
        let (key, lanes) = (self.key, u32::from(layout.count));
        geometry::guard_lanes(self.entry(), key, lanes);
        for function in self.functions.values_mut() {
            if self.program.config.stoppable {
                stops::return_when_stopped(function);
            }
            geometry::bind_ids(function, key, lanes);
            copies::expand(function);
            if lanes == 1 {
                services::expand_lone_sub_groups(function);
            }
        }
        if self.optimise && lanes > 1 {
            self.copy_loops_and_branches();
        }
        let splits_vectors = lanes > 1 && !layout.packed;
        let mut private_bytes = 0;
        self.each("lower", |function, facts, optimise| {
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
                if splits_vectors && function.kernel.is_some() && coalesce::coalesce(function, facts) {
                    opt::simplify(function, facts);
                }
            }
            if splits_vectors {
                // Simplifying may have joined components again.
                opt::scalarise(function);
            }
        })?;
        self.add_sweeps(private_bytes / u64::from(lanes), lanes);
        Ok(private_bytes)
    }

    fn copy_loops_and_branches(&mut self) {
        let facts = self.facts(FunctionId::new(KERNEL));
        if has_loops(self.entry()) {
            opt::simplify(self.entry(), &facts);
            loops::hoist(self.entry(), &facts);
            let walks = rows::find(self.entry(), facts.small_objects);
            if self.decide(Technique::Rows, !walks.is_empty(), true) {
                walks.iter().for_each(|walk| walk.unroll(self.entry()));
            }
        }
        let branches = self.entry().blocks.values().any(|block| matches!(block.end, Terminator::Branch(..)));
        if self.decide(Technique::Unmask, branches, false) {
            opt::simplify(self.entry(), &facts);
            let copied = unmask::add_copies(self.entry(), facts.small_objects);
            self.used.set(Technique::Unmask, copied);
        }
    }

    fn add_sweeps(&mut self, private_bytes: u64, lanes: u32) {
        let has_fibers = self.program.config.barriers == Some(Barriers::Fibers) || self.pauses_in_callee();
        if !self.optimise
            || !self.program.config.checks.vectorises()
            || lanes == 1
            || has_fibers
            || private_bytes > MOST_SWEPT_BYTES
            || !has_loops(self.entry())
        {
            return;
        }
        let small_objects = self.assumptions.small_objects;
        let found = sweeps::find(self.entry(), small_objects);
        let pays = found.iter().any(|sweep| sweep.is_grid_stride);
        if self.decide(Technique::Sweep, !found.is_empty(), pays) {
            let chosen = found.iter().filter(|sweep| sweep.is_grid_stride == pays);
            chosen.for_each(|sweep| sweep.yield_each_round(self.entry()));
        }
    }

    fn finish_vectors(&mut self, lanes: u32) -> Result<(), Error> {
        // The shapes have had the benefit of this assumption, and what is left holds inactive lanes' values too.
        self.assumptions.small_objects = false;
        let converts_half = self.program.config.backend.converts_half();
        self.each("vectorise", |function, facts, optimise| {
            clear_up(function, &Facts { separate_params: false, ..*facts }, optimise, lanes);
            if optimise {
                opt::thread_jumps(function);
            }
            half::expand(function, converts_half);
            division::expand(function);
        })?;
        self.functions = without_uncalled(std::mem::take(&mut self.functions));
        self.tune_accesses();
        Ok(())
    }

    fn tune_accesses(&mut self) {
        let gathers = self
            .functions
            .values()
            .flat_map(|function| function.insts.values())
            .any(|inst| inst.op == Op::Simd(Simd::Gather));
        self.decide(Technique::Gather, gathers, false);
        let is_large = self.key.large || self.program.config.tuning == Tuning::Everything;
        let readers = prefetch::find(self.entry());
        if self.decide(Technique::Prefetch, !readers.is_empty(), false) {
            readers.iter().for_each(|reader| reader.prefetch(self.entry()));
        }
        let stores = if is_large { streams::find(self.entry()) } else { Vec::new() };
        if self.decide(Technique::Stream, !stores.is_empty(), false) {
            streams::bypass_cache(self.entry(), &stores);
        }
    }

    fn pauses_in_callee(&self) -> bool {
        self.functions.values().skip(1).any(barriers::has_pause)
    }

    fn barriers(&self, prepared: &Prepared) -> Option<Barriers> {
        let config = &self.program.config;
        let default = if config.optimise { Barriers::Regions } else { Barriers::Fibers };
        (prepared.usage.barriers || prepared.waits)
            .then(|| if self.pauses_in_callee() { Barriers::Fibers } else { config.barriers.unwrap_or(default) })
    }

    /// Gives the size of a vector's frame.
    fn add_driver(&mut self, strategy: Strategy, private_bytes: u64) -> Result<u64, Error> {
        let driver = Driver {
            info: &self.kernel.info,
            key: self.key,
            strategy,
            assumptions: self.assumptions,
            interleaves: strategy.barriers.is_some() || self.used.contains(Technique::Sweep),
            globals: &self.program.globals,
            locals: &self.program.reach(self.kernel).locals,
        };
        let frame_bytes = driver.build(&mut self.functions, private_bytes);
        self.each("barriers", |function, facts, optimise| {
            let facts = &Facts { one_arena: true, ..*facts };
            clear_up(function, facts, optimise, strategy.lanes);
            if optimise {
                loops::widen_counters(function);
                loops::hoist(function, facts);
                opt::tidy(function);
                opt::sink(function);
            }
            opt::bound_pressure(function);
            function.compact();
        })?;
        Ok(frame_bytes)
    }
}
