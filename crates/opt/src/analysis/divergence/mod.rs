//! Divergence analysis: how values vary from lane to lane, and where lanes that went different ways meet again.
//!
//! A vector always goes to the earliest block, in the loop forest's order, that any of its lanes is bound for. Where
//! lanes from different paths meet, the block's parameters vary. `schedule` finds those blocks exactly, within a
//! budget, and past that `bounds` finds a superset in linear time. `lanes` has the rule for each instruction when
//! the lanes are work-items; a pass may give another, to learn what depends on values of its choice.

mod bounds;
pub mod lanes;
mod schedule;

use lanecl_ir::*;

use super::loops::Forest;
use bounds::Bounds;
pub use schedule::Schedule;

/// How a value differs between the active lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The analysis has not reached it yet.
    Unknown,
    /// Each lane has this much more than the one before, wrapping. For a pointer, it is in bytes.
    Strided(i64),
    Varying,
}

pub const UNIFORM: Shape = Shape::Strided(0);

impl Shape {
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, shape) | (shape, Self::Unknown) => shape,
            _ if self == other => self,
            _ => Self::Varying,
        }
    }
}

/// Gives the shape of an instruction, or of one of the function's parameters, from its operands'.
pub type Rule<'a> = &'a dyn Fn(&Divergence, Value) -> Shape;

/// A chain of loop-carried values takes a round for each link. After this many rounds, those of a loop that has not
/// settled are taken to vary, but for its counters. After twice as many, those of every loop are.
const MOST_ROUNDS: usize = 12;

enum Control {
    Exact(Schedule),
    Coarse(Bounds),
}

pub struct Divergence {
    shapes: Vec<Shape>,
    control: Control,
}

impl Divergence {
    /// The function must be in the form that `loops::canonicalise_for_divergence` gives it.
    pub fn new(function: &Function, forest: &Forest, rule: Rule) -> Self {
        let solve = |control: Control| Self::solve(function, forest, rule, control);
        solve(Control::Exact(Schedule::new(function)))
            .or_else(|| solve(Control::Coarse(Bounds::new(function))))
            .expect("the coarse analysis has no budget")
    }

    fn solve(function: &Function, forest: &Forest, rule: Rule, control: Control) -> Option<Self> {
        let start = |inst: &Inst| if inst.op.is_floating() { UNIFORM } else { Shape::Unknown };
        let mut result = Self { shapes: function.insts.values().map(start).collect(), control };
        for &param in function.params() {
            result.shapes[param.index()] = rule(&result, param);
        }
        for round in 1.. {
            let mut unsettled = Vec::new();
            for &block in &forest.order {
                for &value in &function[block].body {
                    result.shapes[value.index()] = result.shapes[value.index()].join(rule(&result, value));
                }
                if result.leave(function, forest, block)? {
                    unsettled.extend(forest.innermost(block));
                }
            }
            if unsettled.is_empty() {
                break;
            } else if round == MOST_ROUNDS {
                unsettled.into_iter().for_each(|index| result.widen(function, forest, index, true));
            } else if round == 2 * MOST_ROUNDS {
                (0..forest.loops.len()).for_each(|index| result.widen(function, forest, index, false));
            }
        }
        Some(result)
    }

    /// Takes the values that a loop carries from one iteration to the next to vary.
    fn widen(&mut self, function: &Function, forest: &Forest, index: usize, keeps_counters: bool) {
        let next_round = &function[forest.latch(index)].end.edges()[0].args;
        for (&param, &next) in function[forest.loops[index].header].params.iter().zip(next_round) {
            if !(keeps_counters && (next == param || function[next].args.contains(&param))) {
                self.shapes[param.index()] = Shape::Varying;
            }
        }
    }

    /// Carries facts along a block's edges. Says whether that changed one that an earlier block has used.
    /// Gives `None` if the budget has run out.
    fn leave(&mut self, function: &Function, forest: &Forest, block: Block) -> Option<bool> {
        let end = &function[block].end;
        let diverges = matches!(end, Terminator::Branch(condition, _) if !self.is_uniform(*condition));
        let mut stale = false;
        match &mut self.control {
            Control::Exact(schedule) => stale = schedule.leave(function, forest, block, diverges)?,
            Control::Coarse(bounds) => {
                bounds.leave(forest, block, diverges);
                // Whether a block is a join is settled only once all the blocks before it have been seen.
                let next = forest.order.get(forest.position(block) + 1).filter(|&&next| bounds.is_join(forest, next));
                let params = next.iter().flat_map(|&&next| &function[next].params);
                params.for_each(|param| self.shapes[param.index()] = Shape::Varying);
            }
        }
        for edge in end.edges() {
            let is_join = self.schedule().is_some_and(|schedule| schedule.is_join(edge.to));
            for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                let incoming = match function[arg].op {
                    _ if is_join => Shape::Varying,
                    Op::Undef => Shape::Unknown,
                    _ => self.shape(arg),
                };
                let old = self.shapes[param.index()];
                self.shapes[param.index()] = old.join(incoming);
                stale |= old != old.join(incoming) && forest.position(edge.to) <= forest.position(block);
            }
        }
        Some(stale)
    }

    pub fn shape(&self, value: Value) -> Shape {
        match self.shapes[value.index()] {
            // Only a parameter that is never given a value stays unknown.
            Shape::Unknown => UNIFORM,
            shape => shape,
        }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.shape(value) == UNIFORM
    }

    /// Uniform if all the operands are, and else varying.
    pub fn of_operands(&self, inst: &Inst) -> Shape {
        if inst.args.iter().all(|&arg| self.is_uniform(arg)) { UNIFORM } else { Shape::Varying }
    }

    /// Whether a condition only compares and combines strided values, so that it is mostly the same in all lanes.
    pub fn compares_strided_values(&self, function: &Function, condition: Value) -> bool {
        const DEEPEST: u32 = 12;
        self.is_built_from_strided(function, condition, DEEPEST)
    }

    fn is_built_from_strided(&self, function: &Function, value: Value, depth: u32) -> bool {
        let inst = &function[value];
        let combines = inst.ty.is_bool() || matches!(inst.op, Op::Cast(Cast::SExt | Cast::ZExt));
        let operands = || inst.args.iter().all(|&arg| self.is_built_from_strided(function, arg, depth - 1));
        self.shape(value) != Shape::Varying || (depth > 0 && combines && inst.op.is_lanewise() && operands())
    }

    /// Where lanes may be waiting at each block, unless that took too long to find.
    pub fn schedule(&self) -> Option<&Schedule> {
        match &self.control {
            Control::Exact(schedule) => Some(schedule),
            Control::Coarse(_) => None,
        }
    }

    /// Whether all the lanes that entered the function are sure to be together in this block.
    pub fn is_convergent(&self, block: Block) -> bool {
        self.schedule().map_or(block == Function::ENTRY, |schedule| schedule.waiting(block).is_empty())
    }

    /// Whether lanes may leave a loop in different iterations.
    pub fn has_divergent_exit(&self, forest: &Forest, index: usize) -> bool {
        let header = forest.loops[index].header;
        match &self.control {
            Control::Exact(schedule) => schedule.waiting(header) != schedule.waiting(forest.preheader(index)),
            Control::Coarse(bounds) => {
                bounds.diverges_between(forest.position(header), forest.position(forest.latch(index)))
            }
        }
    }
}
