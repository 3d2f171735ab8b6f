//! Unroll and jam: a vector runs several rows of the range at once.
//!
//! What depends on the row is copied for each, and the rest is done once. So in a matrix product, each vector that is
//! loaded from one matrix serves several rows of the other. The rows must take the same branches, except for the
//! *guards* that come before any effect, such as `if (row < n)`. Unless every work-item passes those, the kernel runs as
//! it was, one row after another.

use lanecl_ir::*;
use lanecl_opt::analysis::divergence::{Divergence, Shape, UNIFORM};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::{analysis, inline, loops, ssa};
use rustc_hash::FxHashMap;

use crate::env::{Env, word};
use crate::functions::Functions;

/// The most instructions that a kernel may have before lowering. Unrolling along rows may then make a few times as many.
const LARGEST: usize = 250;

/// A branch that nearly all work-items leave by one edge.
struct Guard {
    block: Block,
    condition: Value,
    usual: bool,
}

pub struct Jam {
    /// The kernel for work-items that pass every guard. Its values have the original's numbers.
    function: Function,
    guards: Vec<Guard>,
    order: Vec<Block>,
    /// With rows in the place of lanes.
    divergence: Divergence,
}

fn is_row(inst: &Inst) -> bool {
    Env::of(&inst.op) == Some(Env::Position(1))
}

impl Jam {
    /// For the cost model, while ids are still work-item functions. Rows lie along `dimension`.
    pub fn before_lowering(kernel: &Function, dimension: usize) -> Option<Self> {
        let is_row =
            |inst: &Inst| matches!(inst.op, Op::Geometry(_)) && kernel.as_const(inst.args[0]) == Some(dimension as u64);
        (analysis::size(kernel) <= LARGEST).then(|| Self::new(kernel, &is_row))?
    }

    fn new(kernel: &Function, is_row: &dyn Fn(&Inst) -> bool) -> Option<Self> {
        let mut function = kernel.clone();
        let forest = loops::canonicalise(&mut function);
        let guards = cut_guards(&mut function, &forest);
        let forest = loops::canonicalise_for_divergence(&mut function);
        let rule = |known: &Divergence, value: Value| match &function[value] {
            inst if inst.op == Op::Param => UNIFORM,
            inst if is_row(inst) => Shape::Varying,
            inst => known.of_operands(inst),
        };
        let divergence = Divergence::new(&function, &forest, &rule);
        let can_jam = |&block: &Block| {
            let is_plain = |&value: &Value| match function[value].op {
                Op::Load(access) | Op::Store(access) => !access.volatile,
                ref op => op.is_pure() || matches!(op, Op::Libm(_)),
            };
            function[block].body.iter().all(is_plain)
                && function[block].end.operand().is_none_or(|condition| divergence.is_uniform(condition))
                && analysis::uses(&function, block).all(|used| analysis::variable_at(&function, used).is_none())
        };
        forest.order.iter().all(can_jam).then_some(Self { function, guards, order: forest.order, divergence })
    }

    pub fn differs_by_row(&self, value: Value) -> bool {
        !self.divergence.is_uniform(value)
    }

    /// Gives the jammed kernel, whose guards lead to the block that it also gives.
    fn jam(mut self, rows: u8) -> (Function, Block) {
        let mut copies = Copies { rows: rows.into(), of: FxHashMap::default() };
        for &block in &self.order {
            let params = self.function[block].params.clone();
            for param in params.into_iter().filter(|&param| !self.divergence.is_uniform(param)) {
                let others = (1..rows).map(|_| self.function.add_param(block, self.function.ty(param)));
                copies.of.insert(param, [param].into_iter().chain(others).collect());
            }
            ssa::rebuild(&mut self.function, block, |out, value| {
                out.function[block].body.push(value);
                if !self.divergence.is_uniform(value) {
                    copies.copy(out, value);
                }
                false
            });
        }
        self.order.iter().for_each(|&block| copies.pass_on(&mut self.function, block));
        let fallback = self.function.add_block();
        for &Guard { block, condition, usual } in &self.guards {
            let mut out = Builder::new(&mut self.function, block);
            let passes: Values = (0..copies.rows).map(|row| copies.get(condition, row)).collect();
            let passes: Values = passes.into_iter().map(|test| if usual { test } else { out.not(test) }).collect();
            let all_rows = passes.into_iter().reduce(|a, b| out.binary(Binary::And, a, b)).expect("there is a row");
            let all_lanes = out.push(Op::Simd(Simd::InAllLanes), Type::BOOL, &[all_rows]);
            let onward = out.function[block].end.edges()[0].clone();
            out.branch(all_lanes, onward, fallback);
        }
        (self.function, fallback)
    }
}

/// Follows the way from the entry towards the loops, and makes each branch before the first effect a jump.
fn cut_guards(function: &mut Function, forest: &Forest) -> Vec<Guard> {
    let (mut guards, mut block) = (Vec::new(), Function::ENTRY);
    let is_only_way_to_loop = |edge: &Edge| {
        forest.cfg.preds(edge.to).len() == 1
            && forest.loops.iter().any(|inner| forest.dominators.dominates(edge.to, inner.header))
    };
    while !function[block].body.iter().any(|&value| function[value].op.has_effect()) {
        let edges = function[block].end.edges();
        let mut ways = (0..edges.len()).filter(|&at| is_only_way_to_loop(&edges[at]));
        let (Some(usual), None) = (ways.next(), ways.next()) else { break };
        let onward = edges[usual].clone();
        guards.extend(function[block].end.operand().map(|condition| Guard { block, condition, usual: usual == 0 }));
        let next = onward.to;
        function[block].end = Terminator::Jump(onward);
        block = next;
    }
    guards
}

/// Each row's copy of the values that differ.
struct Copies {
    rows: usize,
    of: FxHashMap<Value, Values>,
}

impl Copies {
    fn get(&self, value: Value, row: usize) -> Value {
        self.of.get(&value).map_or(value, |copies| copies[row])
    }

    fn copy(&mut self, out: &mut Builder, value: Value) {
        let inst = out.function[value].clone();
        let copy = |row: usize| match row {
            0 => value,
            _ if is_row(&inst) => out.binary_const(Binary::Add, value, row as u64),
            _ => {
                out.push(inst.op.clone(), inst.ty, &inst.args.iter().map(|&arg| self.get(arg, row)).collect::<Values>())
            }
        };
        let copies = (0..self.rows).map(copy).collect();
        self.of.insert(value, copies);
    }

    /// Gives a block's edges the arguments for the parameters that were added.
    fn pass_on(&self, function: &mut Function, block: Block) {
        let mut end = std::mem::take(&mut function[block].end);
        for edge in end.edges_mut() {
            let copied =
                function[edge.to].params.iter().zip(&edge.args).filter(|(param, _)| self.of.contains_key(param));
            let added: Values =
                copied.flat_map(|(_, &arg)| (1..self.rows).map(move |row| self.get(arg, row))).collect();
            edge.args.extend(added);
        }
        function[block].end = end;
    }
}

/// Makes a kernel run `rows` rows from its own on, or as many as the range has left along `dimension`.
pub fn run_rows(kernel: &mut Function, rows: u8, dimension: usize) {
    let (mut jammed, fallback) = Jam::new(kernel, &is_row).map(|jam| jam.jam(rows)).unwrap_or_else(|| {
        let mut empty = kernel.clone();
        let fallback = empty.add_block();
        empty[Function::ENTRY].body.clear();
        empty[Function::ENTRY].end = Terminator::Jump(fallback.into());
        (empty, fallback)
    });
    let entry = std::mem::take(&mut jammed[Function::ENTRY]);
    let first = jammed.blocks.push(BlockData { body: entry.body, end: entry.end, ..BlockData::default() });
    jammed[Function::ENTRY].params = entry.params;
    let mut out = Builder::new(&mut jammed, Function::ENTRY);
    let [row, height] =
        [Env::Position(1), Env::Word(word::GLOBAL_SIZE + dimension as u16)].map(|env| env.read(&mut out, Type::I64));
    let left = out.binary(Binary::Sub, height, row);
    let is_short = out.compare_const(Compare::ULt, left, rows.into());
    out.branch(is_short, fallback, first);
    out.block = fallback;
    call_for_each_row(&mut out, left, rows);
    let mut functions = Functions::from_iter([jammed, for_any_row(kernel.clone())]);
    inline::inline_calls(&mut functions, FunctionId::new(0), &|_, _| true);
    std::mem::swap(kernel, &mut functions[FunctionId::new(0)]);
}

/// The kernel with one more parameter, which is added to its row.
fn for_any_row(mut kernel: Function) -> Function {
    let offset = kernel.add_param(Function::ENTRY, Type::I32);
    ssa::expand_insts(&mut kernel, |out, value| {
        let Inst { op, ty, args, .. } = Some(&out.function[value]).filter(|inst| is_row(inst))?.clone();
        // The mask lets the range analysis see that the sum is small.
        let (first, offset) = (out.push(op, ty, &args), out.binary_const(Binary::And, offset, u8::MAX.into()));
        let offset = out.resize(offset, ty, true);
        Some(out.binary(Binary::Add, first, offset))
    });
    kernel
}

/// Ends the kernel with a loop that calls the second function for up to `rows` rows.
fn call_for_each_row(out: &mut Builder, left: Value, rows: u8) {
    let (round, done) = (out.function.add_block(), out.function.add_block());
    let count = out.binary_const(Binary::UMin, left, rows.into());
    let (count, zero) = (out.resize(count, Type::I32, false), out.constant(Type::I32, 0));
    out.jump(round, &[zero]);
    out.block = round;
    let offset = out.function.add_param(round, Type::I32);
    let args: Values = out.function.params().iter().copied().chain([offset]).collect();
    out.push(Op::Call(FunctionId::new(1)), Type::VOID, &args);
    let next = out.binary_const(Binary::Add, offset, 1);
    let more = out.compare(Compare::ULt, next, count);
    out.branch(more, Edge::new(round, &[next]), done);
    out.function[done].end = Terminator::Return(None);
}
