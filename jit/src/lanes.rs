//! The cost model that chooses how many work-items share a vector, and how their own vectors are laid out.
//!
//! Each innermost loop, and the rest of the kernel, takes the longer of its throughput and its latency. More lanes
//! hide latency and share the uniform work, until the live values no longer fit the registers.

use lanecl_ir::*;
use lanecl_opt::analysis::divergence::{Divergence, Shape, UNIFORM, lanes};
use lanecl_opt::analysis::evolution::{Evolution, Stride};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::{Budget, analysis, loops};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::functions::Functions;
use crate::lower::access_shapes::is_lane_by_lane;
use crate::plan::{Lanes, axes};
use crate::target::{Costs, Description};
use crate::transforms::jam::Jam;

/// The trip count that a loop is taken to have.
const TRIPS: f32 = 40.0;
/// A section of more instructions than this has its peak register pressure only briefly, and spills little.
const LONG_SECTION: usize = 60;
/// The price of compiling one instruction, as a share of the kernel's running time.
const COMPILE_COST: f32 = 1.0 / 5000.0;

/// The extra steps for each register that a loop loads from beyond the first cache. Jammed rows share them.
const FAR_LOAD_STEPS: f32 = 4.0;
/// Gathers that each walk along their own cache lines evict one another's past about this many lines.
const FREE_STREAMS: f32 = 16.0;

/// A region's loop, and saving and restoring a few values.
const BARRIER_STEPS: f32 = 16.0;

/// Writing a record of the checker's trace, and reading it again.
const TRACE_STEPS: f32 = 100.0;

/// The trip count of a loop with a compare-and-swap, and the steps for each lane that lanes with one address cost by
/// making one another fail.
const RETRIES: f32 = 1.5;
const CONFLICT_STEPS: f32 = 160.0;
/// A mask that does not fit the mask registers goes through memory, and holds up the branch that tests it.
const MASK_SPILL_STEPS: f32 = 12.0;

/// What the launch and the kernel leave open.
#[derive(Clone, Copy)]
pub struct Limits {
    pub fixed: Option<u32>,
    pub widest: u32,
    /// The one that the lanes run along.
    pub dimension: usize,
    pub tallest: u8,
    /// With this many lanes, barriers cost nothing.
    pub lone_vector: Option<u32>,
}

/// An amount that jammed rows share, and one that each has for itself.
type ByRows = [f32; 2];

fn over_rows([shared, each]: ByRows, lanes: Lanes) -> f32 {
    shared + each * f32::from(lanes.rows)
}

/// What an instruction that varies costs, for one register of its widest type.
struct Work {
    ty: Type,
    /// With components apart, and with them together.
    steps: [f32; 2],
    /// Each jammed row has a copy.
    by_row: bool,
}

/// A part of a function that is costed as one: an innermost loop, or all that is outside them.
#[derive(Default)]
struct Section {
    weight: f32,
    is_loop: bool,
    uniform_steps: ByRows,
    work: Vec<Work>,
    /// Accesses to unrelated addresses, and those of them that move on a little in each iteration.
    gathers: ByRows,
    streams: ByRows,
    swaps: f32,
    /// Those that a lone vector would not need.
    barriers: f32,
    /// Some lanes idle while others go on.
    is_uneven: bool,
    latency: f32,
    /// The types that are live at its peak register pressure, and whether each jammed row has its own.
    live: Vec<(Type, bool)>,
}

/// The dimension to run lanes along: the first, unless another leaves far fewer gathers and scatters.
pub fn best_dimension(kernel: &mut Function) -> usize {
    let forest = loops::canonicalise_for_divergence(kernel);
    let gathers = |dimension: usize| -> f32 {
        let divergence = lanes::analyse_along(kernel, &forest, &vec![UNIFORM; kernel.params().len()], true, dimension);
        let is_gather = |value: &&Value| match (&kernel[**value].op, &kernel[**value].args[..]) {
            (Op::Load(_), &[pointer]) => is_lane_by_lane(divergence.shape(pointer), kernel.ty(**value), false),
            (Op::Store(_), &[pointer, x]) => is_lane_by_lane(divergence.shape(pointer), kernel.ty(x), true),
            _ => false,
        };
        let of_block =
            |&block: &Block| kernel[block].body.iter().filter(is_gather).count() as f32 * weight(&forest, block);
        forest.order.iter().map(of_block).sum()
    };
    let first = gathers(0);
    let is_asked = |&dimension: &usize| {
        let asks = |inst: &Inst| {
            matches!(inst.op, Op::Geometry(Geometry::GlobalId))
                && kernel.as_const(inst.args[0]) == Some(dimension as u64)
        };
        first > 0.0 && kernel.insts.values().any(asks)
    };
    let others = (1..3).filter(is_asked).map(|dimension| (gathers(dimension), dimension));
    others
        .filter(|&(count, _)| count < first / 2.0)
        .min_by_key(|(count, _)| count.to_bits())
        .map_or(0, |(_, dimension)| dimension)
}

/// How often a block is taken to run.
fn weight(forest: &Forest, block: Block) -> f32 {
    TRIPS.powi(forest.depth(block).min(4) as i32)
}

/// The ways of filling a vector that the limits allow, with the most promising first.
pub fn rank(functions: &mut Functions, limits: Limits, machine: &Description) -> Vec<Lanes> {
    let measures: Vec<Measure> = functions.values_mut().map(|function| measure(function, limits)).collect();
    let sections: Vec<&Section> = measures.iter().flat_map(|measure| &measure.sections).collect();
    let has_vectors = sections.iter().flat_map(|section| &section.work).any(|work| work.ty.is_vector());
    let Limits { fixed, widest, .. } = limits;
    let counts =
        (0..=widest.min(machine.most_lanes()).ilog2()).map(|log| 1 << log).filter(|_| fixed.is_none()).chain(fixed);
    let mut candidates = Vec::new();
    for count in counts.map(|count: u32| count as u16) {
        let tallest = if measures[0].can_jam && count > 1 { limits.tallest } else { 1 };
        for rows in (0..=tallest.ilog2()).map(|log| 1 << log) {
            candidates.extend([false, has_vectors && count > 1].map(|packed| Lanes { count, packed, rows }));
        }
    }
    candidates.dedup();
    let cost = |lanes: &Lanes| {
        let (cycles, size) = sections
            .iter()
            .map(|section| {
                section.cost(*lanes, limits.lone_vector.is_some_and(|items| items > lanes.count.into()), machine)
            })
            .fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        cycles / f32::from(lanes.count) / f32::from(lanes.rows) * (1.0 + size * COMPILE_COST)
    };
    // The bits of positive floats are in the order of their values.
    candidates.sort_by_cached_key(|lanes| cost(lanes).to_bits());
    // Vector code that takes far longer to compile is left for a kernel that turns out to be hot.
    if let Some(at) = candidates
        .iter()
        .position(|lanes| lanes.count == 1)
        .filter(|&at| at > 0 && measures.iter().any(|measure| measure.swells))
    {
        candidates[..=at].rotate_right(1);
        functions[FunctionId::new(0)]
            .remark("it starts on one lane, because work-items may be waiting in too many places");
    }
    candidates
}

impl Section {
    /// Its weighted cycles for one vector, and its number of instructions.
    fn cost(&self, lanes: Lanes, has_barriers: bool, machine: &Description) -> (f32, f32) {
        let (Costs { vector_rate, total_rate, gather_steps, exposed_latency }, available) =
            (machine.costs, f32::from(machine.registers));
        let registers = |ty: Type| {
            let bytes = if ty.is_bool() { 4 } else { ty.lane_bytes() } * u32::from(lanes.count);
            let (pieces, each) = if lanes.packed || lanes.count == 1 {
                (1, bytes * u32::from(ty.lanes))
            } else {
                (ty.lanes.into(), bytes)
            };
            (pieces * each.div_ceil(machine.register_bytes)) as f32
        };
        let all_rows = |ty: Type, by_row: bool| registers(ty) * if by_row { lanes.rows.into() } else { 1.0 };
        let steps: f32 =
            self.work.iter().map(|work| all_rows(work.ty, work.by_row) * work.steps[usize::from(lanes.packed)]).sum();
        let size: f32 = self.work.iter().map(|work| all_rows(work.ty, work.by_row)).sum();
        let spilled =
            1.0 - available / self.live.iter().map(|&(ty, by_row)| all_rows(ty, by_row)).sum::<f32>().max(available);
        let (count, in_lanes) = (f32::from(lanes.count), f32::from(lanes.count > 1));
        let spill_cost = if self.work.len() > LONG_SECTION { 0.8 } else { 2.0 };
        let evictions = (count * over_rows(self.streams, lanes) / FREE_STREAMS).max(1.0).sqrt();
        let gather_steps = in_lanes * count * over_rows(self.gathers, lanes) * gather_steps * evictions;
        let barrier_steps = if has_barriers { self.barriers * BARRIER_STEPS } else { 0.0 };
        // An uneven loop has masks for the lanes that are in it, that stay, and that have left.
        let masks = 3.0 * f32::from(self.is_uneven) * registers(Type::BOOL);
        let spilled_masks = machine.mask_registers.map_or(0.0, |available| (masks - f32::from(available)).max(0.0));
        let waits = spilled_masks * MASK_SPILL_STEPS + in_lanes * count * self.swaps * CONFLICT_STEPS;
        let steps = steps * (1.0 + spill_cost * spilled) + gather_steps + barrier_steps + waits;
        let throughput = (steps / vector_rate).max((steps + over_rows(self.uniform_steps, lanes) + 4.0) / total_rate);
        let runs = self.weight * if self.is_uneven { 1.0 + 0.2 * count.log2() } else { 1.0 };
        let latency = self.latency * if self.is_loop { 1.0 } else { exposed_latency };
        // The shorter of the two still gets in the way a little.
        (runs * (throughput.max(latency) + 0.25 * throughput.min(latency)), size)
    }
}

struct Measure {
    sections: Vec<Section>,
    /// Masks would swell the function's code.
    swells: bool,
    can_jam: bool,
}

fn measure(function: &mut Function, limits: Limits) -> Measure {
    let forest = loops::canonicalise_for_divergence(function);
    let function = &*function;
    let params = vec![if function.kernel.is_some() { UNIFORM } else { Shape::Varying }; function.params().len()];
    let divergence = lanes::analyse_along(function, &forest, &params, true, limits.dimension);
    let may_jam = limits.tallest > 1 && function.kernel.is_some() && !forest.loops.is_empty();
    let jam = may_jam.then(|| Jam::before_lowering(function, axes(limits.dimension)[1])).flatten();
    let inner = (0..forest.loops.len()).filter(|&index| forest.loops[index].is_innermost);
    let rest: Vec<Block> = forest
        .order
        .iter()
        .copied()
        .filter(|&block| forest.innermost(block).is_none_or(|at| !forest.loops[at].is_innermost))
        .collect();
    let model = CostModel { function, forest: &forest, divergence: &divergence, jam: jam.as_ref() };
    let sections = inner.map(|index| model.section(forest.blocks(index), true)).chain([model.section(&rest, false)]);
    let budget = Budget::new(analysis::size(function), 2, 1500);
    let swells = !divergence.schedule().is_some_and(|schedule| schedule.fits(function, &forest, budget));
    Measure { sections: sections.collect(), swells, can_jam: jam.is_some() }
}

struct CostModel<'a> {
    function: &'a Function,
    forest: &'a Forest,
    divergence: &'a Divergence,
    jam: Option<&'a Jam>,
}

impl CostModel<'_> {
    fn is_by_row(&self, value: Value) -> bool {
        self.jam.is_some_and(|jam| jam.differs_by_row(value))
    }

    /// Whether a value takes vector registers. A pointer is mostly a base beside an index that does.
    fn is_wide(&self, value: Value) -> bool {
        let inst = &self.function[value];
        self.divergence.shape(value) == Shape::Varying
            && !inst.ty.is_ptr()
            && lanes::narrow_index(self.function, value).is_none()
    }

    /// Whether a value is an induction variable that all lanes advance alike, so that no iteration waits for it.
    fn is_counter(&self, evolution: &Evolution, value: Value) -> bool {
        match evolution.affine(value).map(|affine| affine.stride) {
            Some(Stride::Constant(_)) => true,
            Some(Stride::Scaled(step, _)) => self.divergence.is_uniform(step),
            _ => false,
        }
    }

    fn section(&self, blocks: &[Block], is_loop: bool) -> Section {
        let function = self.function;
        let weight = blocks.iter().map(|&block| weight(self.forest, block)).fold(1.0, f32::max);
        let mut section = Section { weight, is_loop, live: self.live_at_peak(blocks), ..Section::default() };
        let own_loop = self.forest.headed_by(blocks[0]).filter(|_| is_loop);
        section.is_uneven = own_loop.is_some_and(|index| self.divergence.has_divergent_exit(self.forest, index));
        if section.is_uneven {
            // The mask, and what the lanes that have left take with them.
            section.live.extend([Type::BOOL, Type::BOOL, Type::I32].map(|ty| (ty, false)));
        }
        // When each value is ready. In a loop, only what depends on the iteration before is held up.
        let carried: FxHashSet<Value> =
            blocks.iter().filter(|_| is_loop).flat_map(|&block| function[block].end.uses()).collect();
        let evolution = own_loop.map(|index| Evolution::new(function, self.forest, index));
        let is_counter = |param: Value| evolution.as_ref().is_some_and(|evolution| self.is_counter(evolution, param));
        let mut ready: FxHashMap<Value, f32> = FxHashMap::default();
        for &block in blocks.iter().filter(|&&block| !function[block].cold) {
            let so_far = if block == blocks[0] { 0.0 } else { section.latency };
            let waited_for = function[block].params.iter().filter(|&&param| self.is_wide(param) && !is_counter(param));
            ready.extend(waited_for.map(|&param| (param, so_far)));
            for &value in &function[block].body {
                let inst = &function[value];
                let arrivals = inst.args.iter().filter_map(|arg| ready.get(arg).copied());
                let start = arrivals.chain((!is_loop).then_some(0.0)).reduce(f32::max);
                let by_row = self.is_by_row(value);
                section.swaps += f32::from(is_loop && inst.op == Op::Atomic(Atomic::CompareExchange));
                section.barriers += f32::from(inst.op == Op::Barrier);
                section.uniform_steps[0] += TRACE_STEPS * f32::from(inst.op == Op::Simd(Simd::Trace));
                if !self.is_wide(value) {
                    section.uniform_steps[usize::from(by_row)] += 1.0;
                    ready.extend(start.map(|start| (value, start)));
                    continue;
                }

                let types = inst.args.iter().map(|&arg| function.ty(arg)).filter(|ty| !ty.is_ptr()).chain([inst.ty]);
                let ty = types.max_by_key(|ty| ty.bytes()).unwrap_or(inst.ty);
                let (mut steps, delay) = price(inst, ty);
                if matches!(inst.op, Op::Load(_) | Op::Store(_)) {
                    let stride = evolution.as_ref().and_then(|evolution| evolution.constant_stride(inst.args[0]));
                    if is_lane_by_lane(self.divergence.shape(inst.args[0]), ty, inst.ty.is_void()) {
                        section.gathers[usize::from(by_row)] += 1.0;
                        section.streams[usize::from(by_row)] += f32::from(matches!(stride, Some(-16..=-1 | 1..=16)));
                    } else if is_loop && self.jam.is_some() && stride != Some(0) {
                        steps = steps.map(|steps| steps + FAR_LOAD_STEPS);
                    }
                }
                section.work.push(Work { ty, steps, by_row });
                let Some(start) = start else { continue };
                ready.insert(value, start + delay);
                if !is_loop || carried.contains(&value) {
                    section.latency = section.latency.max(start + delay);
                }
            }
        }
        if section.swaps > 0.0 {
            section.weight *= RETRIES / TRIPS;
        }
        section
    }

    /// The types of the values that are live where most bytes are.
    fn live_at_peak(&self, blocks: &[Block]) -> Vec<(Type, bool)> {
        let function = self.function;
        let mut seen: FxHashSet<Value> = FxHashSet::default();
        let (mut live, mut best): (Vec<Value>, Vec<Value>) = Default::default();
        let bytes = |values: &[Value]| values.iter().map(|&value| function.ty(value).bytes()).sum::<u32>();
        for &block in blocks.iter().rev() {
            let data = &function[block];
            let steps =
                data.body.iter().rev().map(|value| (std::slice::from_ref(value), function[*value].args.clone()));
            for (defined, used) in [(&[][..], data.end.uses().collect())]
                .into_iter()
                .chain(steps)
                .chain([(&data.params[..], Values::new())])
            {
                live.retain(|value| !defined.contains(value));
                live.extend(used.into_iter().filter(|&value| self.is_wide(value) && seen.insert(value)));
                if bytes(&live) > bytes(&best) {
                    best.clone_from(&live);
                }
                // Past this, no lane count fits.
                live.truncate(64);
            }
        }
        best.into_iter().map(|value| (function.ty(value), self.is_by_row(value))).collect()
    }
}

/// The steps for each register, with components apart and together, and the cycles until the result is ready.
fn price(inst: &Inst, ty: Type) -> ([f32; 2], f32) {
    use Binary::*;
    match (&inst.op, inst.op.binary()) {
        (Op::Load(_) | Op::Store(_), _) => ([if ty.is_vector() { 4.0 } else { 1.0 }, 1.0], 12.0),
        (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_), _) => ([0.0, 3.0], 0.0),
        (Op::Cast(Cast::Bitcast), _) => ([0.0; 2], 0.0),
        (Op::Unary(Unary::Sqrt), _) | (_, Some(FDiv | SDiv | UDiv | SRem | URem)) => ([8.0; 2], 12.0),
        (_, Some(SMulHi | UMulHi)) => ([5.0; 2], 6.0),
        (Op::MulAdd | Op::Fma, _) | (_, Some(FAdd | FSub | FMul | Mul)) => ([1.2; 2], 4.0),
        (_, Some(RotL)) => ([3.0; 2], 2.0),
        _ => ([0.8; 2], 1.0),
    }
}
