//! Dividing a loop's body into its parallel part and its serial part, and judging whether that pays.

use lanecl_ir::*;
use lanecl_opt::analysis::alias::Origins;
use lanecl_opt::analysis::evolution::{CountedExit, Evolution};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::analysis::trip_count::max_trip_count;
use lanecl_opt::{Facts, analysis};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependence::{Meeting, MemoryAccess, as_reduction};
use crate::target::Target;

const MOST_INSTRUCTIONS: usize = 1500;
/// Every pair of accesses is compared, and every carried value is followed through the loop.
const MOST_ACCESSES: usize = 64;
const MOST_CARRIED: usize = 32;
const MOST_BLOCKS: usize = 100;
/// A body gets two registers' worth of lanes if it has no more instructions than this: with 16 registers, and with more.
const SHORT_BODY: [usize; 2] = [24, 240];
const FEWEST_LANES: u16 = 4;
/// How many iterations an inner loop is taken to have.
const INNER_TRIPS: f32 = 4.0;
/// The most instructions that compute an address from the counters, where a chunk must not cross a page.
const LONGEST_ADDRESS: usize = 10;

/// What a parameter of the loop's header is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// With this stride.
    Induction(i64),
    Reduction(Binary),
    Serial,
}

/// A load that a chunk makes ahead of an early exit. It is safe as far as the page of the chunk's first iteration goes.
pub struct Lookahead {
    pub pointer: Value,
    pub recipe: Vec<Value>,
    pub bytes: i64,
}

pub struct Partition {
    pub(super) blocks: Vec<Block>,
    pub(super) preheader: Block,
    pub(super) exit: CountedExit,
    pub(super) leaves_early: bool,
    pub(super) lookaheads: Vec<Lookahead>,
    /// The iterations in a chunk.
    pub(super) lanes: u16,
    /// For each of the header's parameters.
    pub(super) roles: Vec<Role>,
    pub(super) reduced: FxHashSet<Value>,
    pub(super) serial: FxHashSet<Value>,
    /// The serial part only keeps a record, such as a maximum and its place. So all lanes first run it on the values
    /// that the chunk starts with, and it has work only from the first iteration that would change those.
    pub(super) keeps_record: bool,
    /// For each block, the first that matters to the serial part among those that control is then sure to come to.
    pub(super) landings: FxHashMap<Block, Block>,
    /// An iteration that runs none of these blocks has no serial part.
    pub(super) busy_blocks: Vec<Block>,
    /// The values that the serial part gets through slots, and those that it computes again.
    pub(super) crossing: Vec<Value>,
    pub(super) recomputed: FxHashSet<Value>,
    pub pays: bool,
}

/// Each of a loop's instructions, with its block.
fn insts(function: &Function, blocks: &[Block]) -> impl Iterator<Item = (Block, Value)> {
    blocks.iter().flat_map(move |&block| function[block].body.iter().map(move |&value| (block, value)))
}

fn is_plain(op: &Op) -> bool {
    op.is_pure() || matches!(op, Op::Load(_) | Op::Store(_) | Op::Libm(_))
}

fn lane_count(function: &Function, forest: &Forest, index: usize, target: &Target) -> Option<u16> {
    let longest = SHORT_BODY[usize::from(target.description().registers > 16)];
    let is_short = insts(function, forest.blocks(index)).nth(longest).is_none();
    let usual = target.register_bytes() as usize / if is_short { 2 } else { 4 };
    let trips = max_trip_count(function, forest, index, usual).unwrap_or(usual);
    Some(1 << trips.checked_ilog2()?).filter(|&lanes| lanes >= FEWEST_LANES)
}

impl Partition {
    pub(super) fn new(
        function: &Function,
        forest: &Forest,
        index: usize,
        origins: &Origins,
        facts: &Facts,
        target: &Target,
    ) -> Option<Self> {
        let blocks = forest.blocks(index);
        let is_small = insts(function, blocks).nth(MOST_INSTRUCTIONS).is_none()
            && blocks.len() <= MOST_BLOCKS
            && function[blocks[0]].params.len() <= MOST_CARRIED;
        (is_small && insts(function, blocks).all(|(_, value)| is_plain(&function[value].op))).then_some(())?;
        let evolution = Evolution::new(function, forest, index);
        let exit = evolution.counted_top(function, forest).filter(|exit| exit.step <= 1 << 16)?;
        let is_ready = matches!(function.ty(exit.counter), Type::I32 | Type::I64)
            && insts(function, blocks).all(|(_, value)| value != exit.bound);
        let accesses =
            insts(function, blocks).filter(|&(_, value)| matches!(function[value].op, Op::Load(_) | Op::Store(_)));
        let accesses: Vec<_> = accesses.map(|at| MemoryAccess::new(function, at, &evolution, origins, facts)).collect();
        (is_ready && accesses.len() <= MOST_ACCESSES).then_some(())?;
        let mut partition = Self {
            blocks: blocks.to_vec(),
            preheader: forest.preheader(index),
            exit,
            leaves_early: forest.exits(function, index).len() > 1,
            lookaheads: Vec::new(),
            lanes: lane_count(function, forest, index, target)?,
            roles: Vec::new(),
            reduced: FxHashSet::default(),
            serial: FxHashSet::default(),
            keeps_record: false,
            landings: FxHashMap::default(),
            busy_blocks: Vec::new(),
            crossing: Vec::new(),
            recomputed: FxHashSet::default(),
            pays: false,
        };
        // An inner loop might not end in an iteration that is only run ahead.
        (forest.loops[index].is_innermost || !partition.leaves_early).then_some(())?;
        partition.assign_roles(function, &evolution);
        partition.find_serial_part(function, &accesses, facts)?;
        let parallel: Vec<_> = accesses.iter().filter(|access| !partition.serial.contains(&access.inst)).collect();
        if partition.leaves_early {
            let lookahead = |access: &&MemoryAccess| lookahead(function, forest, index, &evolution, access);
            partition.lookaheads = parallel.iter().map(lookahead).collect::<Option<_>>()?;
        }
        partition.find_landings(function, &|block| forest.innermost(block) != Some(index))?;
        partition.find_busy_blocks(function);
        partition.keeps_record = partition.is_record(function);
        partition.find_crossing_values(function, &evolution);
        partition.pays = partition.gain(function, forest, &evolution, &parallel)? >= 2.0;
        Some(partition)
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    pub(super) fn holds(&self, other: &Self) -> bool {
        self.blocks.contains(&other.header())
    }

    pub(super) fn latch(&self) -> Block {
        self.blocks[self.blocks.len() - 1]
    }

    /// The edges of a block that stay in the loop, the back edge among them.
    pub(super) fn inner_edges<'f>(&self, function: &'f Function, block: Block) -> impl Iterator<Item = &'f Edge> {
        function[block].end.edges().iter().filter(|edge| self.blocks.contains(&edge.to))
    }

    fn assign_roles(&mut self, function: &Function, evolution: &Evolution) {
        for &carried in evolution.carried() {
            // A chunk that is abandoned must not have added to a total.
            let reduction = || as_reduction(function, &self.blocks, carried).filter(|_| !self.leaves_early);
            let role =
                match evolution.constant_stride(carried.param).filter(|_| !function.ty(carried.param).is_vector()) {
                    Some(stride) => Role::Induction(stride),
                    None => match reduction().filter(|(_, totals)| totals.is_disjoint(&self.reduced)) {
                        Some((op, totals)) => {
                            self.reduced.extend(totals);
                            Role::Reduction(op)
                        }
                        None => Role::Serial,
                    },
                };
            self.serial.extend((role == Role::Serial).then_some(carried.param));
            self.roles.push(role);
        }
    }

    /// It fails if a branch or a reduction would depend on the serial part.
    fn find_serial_part(&mut self, function: &Function, accesses: &[MemoryAccess], facts: &Facts) -> Option<()> {
        let mut together = Vec::new();
        for (at, access) in accesses.iter().enumerate() {
            // A scatter is slower than scalar stores, and a chunk that is abandoned must not have stored.
            let is_slow_store = access.writes && (self.leaves_early || !access.is_adjacent());
            self.serial.extend((is_slow_store || access.is_volatile).then_some(access.inst));
            for other in &accesses[..at] {
                match access.meets(other, facts) {
                    Meeting::AcrossIterations => self.serial.extend([access.inst, other.inst]),
                    Meeting::InOneIteration => together.push([access.inst, other.inst]),
                    Meeting::Never => {}
                }
            }
        }
        loop {
            self.spread_serial_part(function);
            let is_split = |pair: &&[Value; 2]| self.serial.contains(&pair[0]) != self.serial.contains(&pair[1]);
            let Some(&pair) = together.iter().find(is_split) else { break };
            self.serial.extend(pair);
        }
        let mut conditions = self.blocks.iter().filter_map(|&block| function[block].end.operand());
        (!conditions.any(|condition| self.serial.contains(&condition)) && self.serial.is_disjoint(&self.reduced))
            .then_some(())
    }

    fn spread_serial_part(&mut self, function: &Function) {
        for &block in &self.blocks {
            for &value in &function[block].body {
                if function[value].args.iter().any(|arg| self.serial.contains(arg)) {
                    self.serial.insert(value);
                }
            }
            let passed =
                self.inner_edges(function, block).flat_map(|edge| function[edge.to].params.iter().zip(&edge.args));
            let reached: Values =
                passed.filter(|(_, arg)| self.serial.contains(*arg)).map(|(&param, _)| param).collect();
            self.serial.extend(reached);
        }
    }

    /// The serial parameters of an edge's target, with their arguments.
    pub(super) fn serial_args<'a>(
        &'a self,
        function: &'a Function,
        edge: &'a Edge,
    ) -> impl Iterator<Item = (Value, Value)> {
        function[edge.to]
            .params
            .iter()
            .copied()
            .zip(edge.args.iter().copied())
            .filter(|(param, _)| self.serial.contains(param))
    }

    /// It fails if the serial part reaches into an inner loop, or depends on how one ends.
    fn find_landings(&mut self, function: &Function, is_nested: &dyn Fn(Block) -> bool) -> Option<()> {
        for &block in self.blocks.iter().rev() {
            let data = &function[block];
            let matters = block == self.latch()
                || data.params.iter().chain(&data.body).any(|value| self.serial.contains(value))
                || self.inner_edges(function, block).any(|edge| self.serial_args(function, edge).next().is_some());
            // A block from which control only goes round an inner loop again has no landing.
            let onward: Vec<Block> =
                self.inner_edges(function, block).filter_map(|edge| self.landings.get(&edge.to).copied()).collect();
            match matters || onward.iter().any(|&landing| landing != onward[0]) {
                true if is_nested(block) => return None,
                true => self.landings.extend([(block, block)]),
                false => self.landings.extend(onward.first().map(|&landing| (block, landing))),
            }
        }
        let has_landing = |block: &Block| self.landings.contains_key(block);
        self.blocks.iter().all(|block| is_nested(*block) || has_landing(block)).then_some(())
    }

    /// The blocks that the serial part has copies of.
    pub(super) fn serial_blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks.iter().copied().filter(|block| self.landings.get(block) == Some(block))
    }

    /// The condition on which a block branches in the serial part.
    pub(super) fn serial_condition(&self, function: &Function, block: Block) -> Option<Value> {
        let edges: Vec<&Edge> = self.inner_edges(function, block).collect();
        let &[first, second] = &edges[..] else { return None };
        let differ = self.landings[&first.to] != self.landings[&second.to]
            || !self.serial_args(function, first).eq(self.serial_args(function, second));
        function[block].end.operand().filter(|_| differ)
    }

    /// A block is busy if it has a serial instruction, or passes a serial parameter anything but the carried value that
    /// this mostly stands for.
    fn find_busy_blocks(&mut self, function: &Function) {
        let carried = function[self.header()].params.iter().filter(|param| self.serial.contains(*param));
        let mut stands_for: FxHashMap<Value, Value> = carried.map(|&param| (param, param)).collect();
        let mut busy_blocks = Vec::new();
        for &block in &self.blocks {
            let mut is_busy = function[block].body.iter().any(|value| self.serial.contains(value));
            for (param, arg) in self.inner_edges(function, block).flat_map(|edge| self.serial_args(function, edge)) {
                is_busy |= stands_for
                    .get(&arg)
                    .copied()
                    .is_none_or(|original| *stands_for.entry(param).or_insert(original) != original);
            }
            busy_blocks.extend(is_busy.then_some(block));
        }
        self.busy_blocks = busy_blocks;
    }

    /// Whether the serial part has no effect, and each value that it carries is chosen between the old one and another.
    fn is_record(&self, function: &Function) -> bool {
        use Binary::*;
        let (params, nexts) = (&function[self.header()].params, &function[self.latch()].end.edges()[0].args);
        let is_choice = |(param, &next): (&Value, &Value)| {
            let inst = &function[next];
            let chooses =
                inst.op == Op::Select || matches!(inst.op.binary(), Some(SMin | SMax | UMin | UMax | FMin | FMax));
            chooses && inst.args.contains(param) && !inst.ty.is_vector() && (inst.ty.is_int() || inst.ty.is_float())
        };
        let is_harmless = |&value: &Value| function[value].op == Op::Param || function[value].op.is_pure();
        !self.serial.is_empty()
            && self.serial.iter().all(is_harmless)
            && params.iter().zip(nexts).filter(|(param, _)| self.serial.contains(*param)).all(is_choice)
    }

    fn find_crossing_values(&mut self, function: &Function, evolution: &Evolution) {
        let mut wanted = Vec::new();
        for block in self.serial_blocks().filter(|_| !self.busy_blocks.is_empty()) {
            let own = function[block].body.iter().filter(|value| self.serial.contains(*value));
            wanted.extend(own.flat_map(|&value| &function[value].args).chain(&self.serial_condition(function, block)));
            wanted.extend(
                self.inner_edges(function, block).flat_map(|edge| self.serial_args(function, edge)).map(|(_, arg)| arg),
            );
        }
        let defined_in = analysis::defining_blocks(function, &self.blocks);
        while let Some(value) = wanted.pop() {
            let inst = &function[value];
            let is_counter = inst.op == Op::Param && defined_in[value.index()] == Some(self.header());
            if defined_in[value.index()].is_none()
                || is_counter
                || self.serial.contains(&value)
                || self.crossing.contains(&value)
            {
                continue;
            }
            // These cost a scalar next to nothing, and their operands are narrower, or serve several.
            let is_light = matches!(
                inst.op,
                Op::PtrAdd(_) | Op::Cast(Cast::SExt | Cast::ZExt | Cast::Space) | Op::Extract(_) | Op::Splat
            );
            if !is_light && (inst.op == Op::Param || evolution.affine(value).is_none()) {
                self.crossing.push(value);
            } else if self.recomputed.insert(value) {
                wanted.extend(&inst.args);
            }
        }
    }

    /// About how many instructions an iteration saves, unless it has no parallel work at all.
    fn gain(
        &self,
        function: &Function,
        forest: &Forest,
        evolution: &Evolution,
        accesses: &[&MemoryAccess],
    ) -> Option<f32> {
        let trips = |block: Block| INNER_TRIPS.powi((forest.depth(block) - forest.depth(self.header())) as i32);
        let price = |(block, value): (Block, Value)| {
            trips(block)
                * match function[value].op {
                    _ if function[block].cold
                        || (self.serial.contains(&value) && !self.keeps_record)
                        || evolution.affine(value).is_some() =>
                    {
                        0.0
                    }
                    Op::Unary(Unary::Sqrt) | Op::Binary(Binary::FDiv) => 4.0,
                    // A work-item's own vectors fill some of a register already.
                    _ => 1.0 - f32::from(function.ty(value).lanes.min(self.lanes)) / f32::from(self.lanes),
                }
        };
        let work = Some(insts(function, &self.blocks).map(price).sum::<f32>()).filter(|&work| work > 0.0)?;
        let gathers = accesses.iter().filter(|access| !access.is_adjacent() && access.stride != Some(0));
        let gathers: f32 = gathers.map(|access| trips(access.block)).sum();
        // Without a serial part, the counters and the branch are saved too.
        let serial_overhead = if self.busy_blocks.is_empty() || self.keeps_record {
            -2.0
        } else {
            2.0 + 1.5 * self.crossing.len() as f32
        };
        Some(work - 2.0 * gathers - serial_overhead)
    }
}

/// A load may be made ahead if the chunk's first iteration really makes it, and it stays put or moves up evenly. An exit
/// before it must be one that all iterations pass, so that they can leave together.
fn lookahead(
    function: &Function,
    forest: &Forest,
    index: usize,
    evolution: &Evolution,
    load: &MemoryAccess,
) -> Option<Lookahead> {
    let mut exits = forest.exits(function, index).into_iter().skip(1).map(|(from, _)| from);
    let dominates = |above: Block, block: Block| forest.dominators.dominates(above, block);
    let is_certain = dominates(load.block, forest.latch(index))
        && exits.all(|exit| dominates(load.block, exit) || dominates(exit, load.block));
    let bytes =
        load.stride.filter(|&stride| is_certain && (stride == 0 || load.is_adjacent() && stride.count_ones() == 1))?;
    Some(Lookahead { pointer: load.pointer, recipe: evolution.base(function, load.pointer, LONGEST_ADDRESS)?, bytes })
}
