//! Folding constants, applying identities and numbering values, in one walk down the dominator tree.

mod arithmetic;
mod casts;
mod logic;
mod memory;
mod narrowing;
mod vectors;

use std::hash::BuildHasher;

use lanecl_ir::cfg::{Cfg, Dominators};
use lanecl_ir::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::tidy;
use crate::analysis::ranges::{Range, Ranges};
use crate::ssa::Replacements;
use crate::{Facts, eval};

/// A function with more values than this is compacted before each round.
const LARGE: usize = 2000;

/// Simplifies and tidies a function. Its values and blocks may get new numbers.
pub fn simplify(function: &mut Function, facts: &Facts) {
    const ROUNDS: usize = 2;
    for _ in 0..ROUNDS {
        if function.insts.len() > LARGE {
            function.compact();
        }
        Simplifier::new(function, facts).run();
        if !tidy(function) {
            break;
        }
    }
}

/// Whether an instruction computes this operation of these operands, in either order if it is commutative.
fn has_form(inst: &Inst, (op, ty, args): &(Op, Type, Values)) -> bool {
    let is_swapped = || op.binary().is_some_and(Binary::is_commutative) && inst.args.iter().rev().eq(args);
    inst.op == *op && inst.ty == *ty && (inst.args == *args || is_swapped())
}

/// A rule recurses at most this deep, which bounds the stack and the time spent on one instruction.
const DEEPEST_REWRITE: u32 = 12;

struct Simplifier<'a> {
    function: &'a mut Function,
    facts: &'a Facts<'a>,
    cfg: Cfg,
    dominators: Dominators,
    block: Block,
    place: Place,
    depth: u32,
    /// The latest instruction of each form, and its block. The key is only the form's hash, so that the table of a
    /// large function stays in the cache.
    numbered: FxHashMap<u64, (Value, Block)>,
    /// Conditions whose outcome is known in the blocks that one dominates.
    decided: FxHashMap<Value, (bool, Block)>,
    /// The same for integers that are known to equal a constant.
    equal: FxHashMap<Value, (Value, Block)>,
    ranges: Ranges,
    held: Vec<memory::Held>,
}

impl<'a> Simplifier<'a> {
    fn new(function: &'a mut Function, facts: &'a Facts<'a>) -> Self {
        let cfg = Cfg::new(function);
        let live = cfg.order.iter().map(|&block| function[block].body.len()).sum();
        Self {
            function,
            facts,
            dominators: Dominators::new(&cfg),
            cfg,
            block: Function::ENTRY,
            place: Place::NONE,
            depth: 0,
            numbered: FxHashMap::with_capacity_and_hasher(live, Default::default()),
            decided: FxHashMap::default(),
            equal: FxHashMap::default(),
            ranges: Ranges::default(),
            held: Vec::new(),
        }
    }

    fn run(&mut self) {
        let mut replacements = Replacements::new(self.function);
        // A block is dead once it has been passed over, and a later one may still turn out live.
        let mut dead = EntitySet::new();
        let mut visited = EntitySet::new();
        for block in self.dominators.pre_order(&self.cfg) {
            let preds = self.cfg.preds(block).iter().filter(|pred| !dead.contains(pred.block));
            let mut preds: SmallVec<[Block; 4]> = preds.map(|pred| pred.block).collect();
            preds.dedup();
            preds.retain(|pred| self.function[*pred].end.edges().iter().any(|edge| edge.to == block));
            let enters = |pred: &Block| !self.dominators.dominates(block, *pred);
            if block != Function::ENTRY && (dead.contains(self.dominators.parent(block)) || !preds.iter().any(enters)) {
                dead.insert(block);
                continue;
            }
            if preds[..] != [self.block] {
                self.held.clear();
            }
            self.block = block;
            if block != Function::ENTRY && preds.iter().all(|pred| visited.contains(*pred)) {
                self.enter(&preds, &mut replacements);
            }
            self.walk_block(&mut replacements);
            visited.insert(block);
        }
    }

    /// Learns what the edges into the block say, when all of them have been simplified.
    fn enter(&mut self, preds: &[Block], replacements: &mut Replacements) {
        let edges = preds.iter().flat_map(|&pred| self.function[pred].end.edges());
        let edges: SmallVec<[&Edge; 4]> = edges.filter(|edge| edge.to == self.block).collect();
        for (index, &param) in self.function[self.block].params.iter().enumerate() {
            if edges.iter().all(|edge| edge.args[index] == edges[0].args[index]) {
                replacements.set(param, edges[0].args[index]);
            }
        }
        let count = edges.len();
        drop(edges);
        if let (1, Terminator::Branch(condition, [first, _])) = (count, &self.function[preds[0]].end) {
            let (condition, is_taken) = (*condition, first.to == self.block);
            self.decided.insert(condition, (is_taken, self.block));
            self.note_equality(condition, is_taken);
        }
    }

    /// Under `if (id == 0)`, what depends on the id is then uniform, and costs one work-item's time.
    fn note_equality(&mut self, condition: Value, is_taken: bool) {
        let (test, inst) = (if is_taken { Compare::Eq } else { Compare::Ne }, &self.function[condition]);
        if let &[x, y] = &inst.args[..]
            && inst.op == Op::Compare(test)
            && self.ty(x).is_int()
            && self.known(y).is_some()
        {
            self.equal.insert(x, (y, self.block));
        }
    }

    fn walk_block(&mut self, replacements: &mut Replacements) {
        let body = std::mem::take(&mut self.function[self.block].body);
        self.function[self.block].body.reserve(body.len());
        for value in body {
            let inst = &mut self.function[value];
            inst.args.iter_mut().for_each(|arg| *arg = replacements.get(*arg));
            for arg in inst.args.iter_mut().filter(|_| !self.equal.is_empty()) {
                let known = self.equal.get(arg).filter(|(_, from)| self.dominators.dominates(*from, self.block));
                *arg = known.map_or(*arg, |&(constant, _)| constant);
            }
            let Inst { op, ty, args, place } = inst.clone();
            self.place = place;
            let new = match op.is_pure() {
                true => self.rewrite(&op, ty, &args).unwrap_or_else(|| self.number(op, ty, args, Some(value))),
                false => self.memory(value),
            };
            replacements.set(value, new);
        }
        let mut end = std::mem::take(&mut self.function[self.block].end);
        end.map_uses(|value| replacements.get(value));
        self.function[self.block].end = self.terminator(end);
    }

    fn terminator(&mut self, end: Terminator) -> Terminator {
        let Terminator::Branch(condition, [first, second]) = end else { return end };
        match (self.outcome(condition), self.negated(condition)) {
            (Some(taken), _) => Terminator::Jump(if taken { first } else { second }),
            (None, Some(opposite)) => Terminator::Branch(opposite, [second, first]),
            (None, None) => Terminator::Branch(condition, [first, second]),
        }
    }

    fn outcome(&self, condition: Value) -> Option<bool> {
        let decided = || self.decided.get(&condition).filter(|(_, from)| self.dominators.dominates(*from, self.block));
        self.known(condition).map(|bit| bit != 0).or_else(|| decided().map(|(taken, _)| *taken))
    }

    /// Gives the simplest value for a pure operation, adding instructions if need be.
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.depth += 1;
        let rewritten = if self.depth < DEEPEST_REWRITE { self.rewrite(&op, ty, args) } else { None };
        self.depth -= 1;
        rewritten.unwrap_or_else(|| self.number(op, ty, args.into(), None))
    }

    /// Gives an earlier instruction of this form, or adds one: `existing`, if that is given.
    fn number(&mut self, op: Op, ty: Type, args: Values, existing: Option<Value>) -> Value {
        let mut key = (op, ty, args);
        if key.0.binary().is_some_and(Binary::is_commutative) {
            key.2.sort_unstable();
        }
        let hash = FxBuildHasher.hash_one(&key);
        if let Some(&(earlier, at)) = self.numbered.get(&hash)
            && has_form(&self.function[earlier], &key)
            && self.dominators.dominates(at, self.block)
        {
            return earlier;
        }
        let value = existing.unwrap_or_else(|| {
            let mut args = key.2.clone();
            if key.0.binary().is_some_and(Binary::is_commutative) && self.is_constant(args[0]) {
                args.swap(0, 1);
            }
            self.function.insts.push(Inst { op: key.0.clone(), ty, args, place: self.place })
        });
        self.function[self.block].body.push(value);
        self.ranges.set(value, self.ranges.of_inst(self.function, &key.0, ty, &key.2));
        self.numbered.insert(hash, (value, self.block));
        value
    }

    fn rewrite(&mut self, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
        if op.is_lanewise()
            && let Some(folded) = self.fold(op, ty, args).or_else(|| self.hoist_splats(op, ty, args))
        {
            return Some(folded);
        }
        match (op, args) {
            (Op::Binary(binary) | Op::NoWrap(binary), &[x, y]) => {
                if binary.is_commutative() && self.is_constant(x) && !self.is_constant(y) {
                    return Some(self.emit(op.clone(), ty, &[y, x]));
                }
                match ty.scalar {
                    Scalar::Bool => self.boolean(*binary, x, y),
                    _ if ty.is_float() => self.float(*binary, x, y),
                    _ => self.integer(op, *binary, x, y),
                }
            }
            (Op::Unary(op), &[x]) => self.unary(*op, x),
            (Op::Compare(op), &[x, y]) => self.comparison(*op, x, y),
            (Op::Select, &[condition, x, y]) => self.selection(condition, x, y),
            (Op::Cast(op), &[x]) => self.conversion(*op, x, ty),
            (Op::PtrAdd(scale), &[pointer, index]) => self.address(pointer, index, *scale),
            (Op::HasFma, _) => self.facts.fma.map(|fused| self.function.constant(ty, fused.into())),
            (Op::Env(_) | Op::Simd(Simd::LaneId), &[bound]) if self.known(bound) == Some(0) => Some(bound),
            (Op::Simd(op @ (Simd::Any | Simd::All | Simd::MaskBits)), &[mask]) => self.mask_test(*op, mask),
            (Op::Simd(Simd::InAllLanes), &[test]) => self.is_constant(test).then_some(test),
            _ => self.vector(op, ty, args),
        }
    }

    fn fold(&mut self, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
        if !args.iter().all(|&arg| self.is_constant(arg)) {
            return None;
        }
        let from = self.ty(args[0]);
        let bits = |arg: Value, lane: usize| self.function.const_lane(arg, lane).unwrap_or(0);
        if *op == Op::Cast(Cast::Bitcast) {
            let lane = |lane: usize| bits(args[0], lane).to_le_bytes().into_iter().take(from.lane_bytes() as usize);
            let bytes: Vec<u8> = (0..from.lanes.into()).flat_map(lane).collect();
            return Some(eval::from_bytes(self.function, ty, &bytes));
        }
        let lane = |lane: usize| {
            let args: SmallVec<[u64; 3]> = args.iter().map(|&arg| bits(arg, lane)).collect();
            eval::lane(op, ty, from, &args, self.facts.fma)
        };
        let lanes: SmallVec<[u64; 16]> = (0..ty.lanes.into()).map(lane).collect::<Option<_>>()?;
        Some(self.function.constant_lanes(ty, lanes))
    }

    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Arithmetic takes a value that was never set to be zero, as the back ends do.
    fn is_constant(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Const(_) | Op::ConstVector(_) | Op::Undef)
    }

    fn known(&self, value: Value) -> Option<u64> {
        self.function.as_const(value).or((self.function[value].op == Op::Undef).then_some(0))
    }

    fn range(&self, value: Value) -> Range {
        self.ranges.get(self.function, value)
    }

    /// The operands of `value`, if it is this binary operation.
    fn operands(&self, value: Value, op: Binary) -> Option<(Value, Value)> {
        let inst = &self.function[value];
        (inst.op.binary() == Some(op)).then(|| (inst.args[0], inst.args[1]))
    }

    /// The operands of `value`, if it is this binary operation with a constant.
    fn with_const(&self, value: Value, op: Binary) -> Option<(Value, u64)> {
        let (x, y) = self.operands(value, op)?;
        Some((x, self.function.as_const(y)?))
    }

    /// The operand of `value`, if it is this operation of one operand.
    fn operand(&self, value: Value, op: &Op) -> Option<Value> {
        let inst = &self.function[value];
        (inst.op == *op).then(|| inst.args[0])
    }

    fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(x), &[x, y])
    }

    fn binary_const(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        let y = self.function.constant(self.ty(x), bits);
        self.binary(op, x, y)
    }

    fn cast(&mut self, op: Cast, x: Value, to: Type) -> Value {
        if self.ty(x) == to { x } else { self.emit(Op::Cast(op), to, &[x]) }
    }
}
