//! Which instructions can run, given bounds on a function's inputs.
//!
//! It is interval analysis. A branch narrows the bounds of its operands in the blocks that it dominates, and a block that
//! no edge can be taken to is left out. Loops are run until their bounds settle, and bounds that keep growing are widened.

use lanecl_ir::cfg::{Cfg, Dominators};
use lanecl_ir::*;

use super::ranges::{Range, Ranges};

/// A parameter's bounds are widened once they have grown this often.
const PATIENCE: u8 = 2;
/// How far a condition is taken apart.
const DEEPEST: u32 = 16;

/// What holds in a block.
#[derive(Clone, Default)]
struct Facts {
    bounds: Vec<(Value, Range)>,
    /// The first of each pair is at most the second, read as signed.
    orders: Vec<[Value; 2]>,
}

/// What is known from outside the function.
pub trait World {
    /// The bounds of an instruction that [`Ranges`] knows nothing of, given those of its operands.
    fn bounds(&mut self, inst: &Inst, operands: &[Range]) -> Option<Range>;

    /// Is shown each instruction with an effect that may run, perhaps several times. `None` ends the analysis.
    fn runs(&mut self, inst: &Inst, operands: &[Range]) -> Option<()>;

    /// `None` once the analysis has taken too long.
    fn spend(&mut self, instructions: usize) -> Option<()>;
}

struct Analysis<'a> {
    function: &'a Function,
    ranges: Ranges,
    /// For each value that is a parameter of a block which has been reached: its bounds, and how often they have grown.
    params: Vec<Option<(Range, u8)>>,
    facts: Facts,
}

/// `None` if the world has ended it.
pub fn explore(function: &Function, params: &[Range], world: &mut dyn World) -> Option<()> {
    let (cfg, mut reached) = (Cfg::new(function), EntitySet::new());
    let (dominators, mut facts) = (Dominators::new(&cfg), vec![Facts::default(); function.blocks.len()]);
    let (ranges, own) = Default::default();
    let mut analysis = Analysis { function, ranges, params: vec![None; function.insts.len()], facts: own };
    function.params().iter().zip(params).for_each(|(&param, &range)| _ = analysis.pass(param, range));
    reached.insert(Function::ENTRY);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in &cfg.order {
            if !reached.contains(block) {
                continue;
            }
            analysis.facts = facts[block.index()].clone();
            if cfg.preds(block).len() > 1 {
                analysis.facts = facts[dominators.parent(block).index()].clone();
                facts[block.index()] = analysis.facts.clone();
            }
            world.spend(function[block].body.len() + analysis.facts.bounds.len() + 1)?;
            analysis.run(block, world)?;
            for (side, edge) in function[block].end.edges().iter().enumerate() {
                let Some((taken, has_grown)) = analysis.take(block, side) else { continue };
                has_changed |= (reached.insert(edge.to) | has_grown) && cfg.rank(edge.to) <= cfg.rank(block);
                if cfg.preds(edge.to).len() == 1 {
                    facts[edge.to.index()] = taken;
                }
            }
        }
    }
    Some(())
}

impl Analysis<'_> {
    fn get(&self, value: Value) -> Range {
        let narrowed = self.facts.bounds.iter().rev().find(|(own, _)| *own == value);
        narrowed.map_or_else(|| self.ranges.get(self.function, value), |&(_, range)| range)
    }

    fn run(&mut self, block: Block, world: &mut dyn World) -> Option<()> {
        for &value in &self.function[block].body {
            let inst = &self.function[value];
            let operands: smallvec::SmallVec<[Range; 4]> = inst.args.iter().map(|&arg| self.get(arg)).collect();
            if inst.op.has_effect() {
                world.runs(inst, &operands)?;
            }
            let range = world.bounds(inst, &operands).or_else(|| self.result(inst, &operands));
            self.ranges.set(value, range.or(Some(Range::full(inst.ty))).filter(|_| inst.ty.is_int()));
        }
        Some(())
    }

    fn result(&self, inst: &Inst, operands: &[Range]) -> Option<Range> {
        let range = Range::of(self.function, &inst.op, inst.ty, &inst.args, &|index| operands[index])?;
        Some(match (&inst.op, &inst.args[..]) {
            (Op::Select, &[condition, ..]) => {
                self.truth(condition, 0).map_or(range, |it| operands[2 - usize::from(it)])
            }
            (Op::Binary(Binary::Sub), &[x, y]) if self.facts.orders.contains(&[y, x]) => {
                Range { low: range.low.max(0).min(range.high), ..range }
            }
            _ => range,
        })
    }

    /// Whether the bounds of a parameter have grown.
    fn pass(&mut self, param: Value, range: Range) -> bool {
        let (old, growths) = self.params[param.index()].map_or((None, 0), |(old, growths)| (Some(old), growths + 1));
        let (mut new, full) = (old.map_or(range, |old| old.join(range)), Range::full(self.function.ty(param)));
        if old == Some(new) {
            return false;
        }
        if let Some(old) = old.filter(|_| growths > PATIENCE) {
            // Counters that fall mostly stop at zero.
            new.low = if new.low == old.low {
                new.low
            } else if new.low >= 0 {
                0
            } else {
                full.low
            };
            new.high = if new.high == old.high { new.high } else { full.high };
        }
        self.params[param.index()] = Some((new, growths));
        self.ranges.set(param, Some(new));
        true
    }

    /// Follows an edge, unless it cannot be taken. Gives what holds on it, and whether a parameter's bounds have grown.
    fn take(&mut self, block: Block, side: usize) -> Option<(Facts, bool)> {
        let (end, before) = (&self.function[block].end, self.facts.clone());
        let is_open = match *end {
            Terminator::Branch(condition, _) => self.assume(condition, side == 0, 0),
            _ => Some(()),
        };
        let edge = &end.edges()[side];
        let ranges: Vec<Range> = edge.args.iter().map(|&arg| self.get(arg)).collect();
        let taken = std::mem::replace(&mut self.facts, before);
        is_open?;
        let passed =
            self.function[edge.to].params.iter().zip(ranges).filter(|(param, _)| self.function.ty(**param).is_int());
        Some((
            taken,
            Vec::from_iter(passed).into_iter().fold(false, |grown, (&param, range)| self.pass(param, range) | grown),
        ))
    }

    /// The outcome of a condition, if it has only one.
    fn truth(&self, condition: Value, depth: u32) -> Option<bool> {
        let inst = Some(&self.function[condition]).filter(|inst| inst.ty == Type::BOOL && depth < DEEPEST)?;
        let of = |index: usize| self.truth(inst.args[index], depth + 1);
        match inst.op {
            Op::Const(bits) => Some(bits != 0),
            Op::Simd(Simd::InAllLanes) => of(0).filter(|&holds| holds),
            Op::Binary(Binary::Xor) => Some(of(0)? != of(1)?),
            Op::Binary(op @ (Binary::And | Binary::Or)) => {
                let (decisive, sides) = (op == Binary::Or, [of(0), of(1)]);
                if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) }
            }
            Op::Compare(op) => {
                let possible = [true, false].map(|outcome| self.narrow(op, inst, outcome).is_some());
                (possible[0] != possible[1]).then_some(possible[0])
            }
            _ => None,
        }
    }

    /// Adds what an outcome shows. `None` if the condition cannot have it.
    fn assume(&mut self, condition: Value, outcome: bool, depth: u32) -> Option<()> {
        (self.truth(condition, depth) != Some(!outcome)).then_some(())?;
        let inst = &self.function[condition];
        match (&inst.op, &inst.args[..]) {
            _ if depth >= DEEPEST => {}
            (Op::Binary(Binary::Xor), &[x, y]) if self.function.as_const(y) == Some(1) => {
                self.assume(x, !outcome, depth + 1)?
            }
            (&Op::Binary(op @ (Binary::And | Binary::Or)), &[x, y]) if outcome == (op == Binary::And) => {
                self.assume(x, outcome, depth + 1)?;
                self.assume(y, outcome, depth + 1)?;
            }
            (&Op::Compare(op), &[x, y]) if self.function.ty(x).is_int() => {
                let ranges = self.narrow(op, inst, outcome)?;
                let is_signed =
                    matches!(op, Compare::SLt | Compare::SLe) || ranges.iter().all(|range| range.is_natural());
                let is_order = is_signed && !matches!(op, Compare::Eq | Compare::Ne);
                self.facts.orders.extend(is_order.then_some(if outcome { [x, y] } else { [y, x] }));
                [x, y].into_iter().zip(ranges).for_each(|(value, range)| self.bound(value, range));
            }
            _ => {}
        }
        Some(())
    }

    /// A widened value has the bounds of its source.
    fn bound(&mut self, value: Value, range: Range) {
        let inst = &self.function[value];
        if range != self.get(value) {
            self.facts.bounds.push((value, range));
        }
        if matches!(inst.op, Op::Cast(Cast::SExt | Cast::ZExt))
            && let source = self.get(inst.args[0])
            && self.function.ty(inst.args[0]).is_int()
            && range.within(source)
            && (inst.op == Op::Cast(Cast::SExt) || source.is_natural())
        {
            self.bound(inst.args[0], range);
        }
    }

    /// The bounds of a comparison's operands where it has an outcome. `None` if it cannot.
    fn narrow(&self, op: Compare, inst: &Inst, outcome: bool) -> Option<[Range; 2]> {
        let [x, y] = [0, 1].map(|index| self.get(inst.args[index]));
        let below = |low: Range, high: Range, gap: i64| {
            // Read as unsigned, a negative number is above all the others.
            let is_unsigned = matches!(op, Compare::ULt | Compare::ULe);
            let low = match (is_unsigned, high.is_natural()) {
                (true, false) => return Some([low, high]),
                (true, true) => Range { low: low.low.max(0), ..low },
                (false, _) => low,
            };
            let lesser = Range { high: low.high.min(high.high.checked_sub(gap)?), ..low };
            Some([lesser, Range { low: high.low.max(low.low.checked_add(gap)?), ..high }])
        };
        let without = |range: Range, other: Range| match other.low == other.high {
            true if range == other => None,
            true => Some(Range {
                low: range.low + i64::from(range.low == other.low),
                high: range.high - i64::from(range.high == other.low),
            }),
            false => Some(range),
        };
        let ranges = match (op, outcome) {
            _ if !self.function.ty(inst.args[0]).is_int() => return Some([x, y]),
            (Compare::Eq, true) | (Compare::Ne, false) => {
                [Range { low: x.low.max(y.low), high: x.high.min(y.high) }; 2]
            }
            (Compare::Eq | Compare::Ne, _) => [without(x, y)?, without(y, x)?],
            (_, true) => below(x, y, matches!(op, Compare::SLt | Compare::ULt).into())?,
            (_, false) => below(y, x, matches!(op, Compare::SLe | Compare::ULe).into()).map(|[y, x]| [x, y])?,
        };
        ranges.iter().all(|range| range.low <= range.high).then_some(ranges)
    }
}
