//! How values vary from lane to lane, and the order in which one vector visits blocks when its lanes disagree.
//!
//! This is partial linearisation (Moll and Hack, 2018). A vector always goes to the earliest block, in the loop
//! forest's order, that any of its lanes may be waiting at. A branch that all lanes take alike stays a branch.
//! Tracking which blocks may have lanes waiting also tells where lanes from different paths meet.

use lanecl_ir::*;
use lanecl_opt::loops::Forest;
use smallvec::SmallVec;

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

/// Blocks, in the forest's order.
pub type Blocks = SmallVec<[Block; 4]>;

#[derive(Clone, Default)]
pub struct Arrival {
    /// Later blocks where lanes may be waiting while this one runs. With none, every lane is here.
    pub waiting: Blocks,
    /// The vector may come with no lane for this block.
    may_be_empty: bool,
    /// Lanes may come by more than one edge, or in more than one round of a loop, before it runs.
    pub is_join: bool,
}

pub struct Divergence {
    shapes: Vec<Shape>,
    arrivals: Vec<Arrival>,
}

/// A short block of plain arithmetic costs less to run for no lane than to test for.
const SHORT_BLOCK: usize = 6;

impl Divergence {
    /// The function must be in loop form, with its loops closed and one return.
    /// `rule` gives the shape of an instruction, or of one of the function's parameters, from its operands'.
    pub fn new(function: &Function, forest: &Forest, rule: &dyn Fn(&Self, Value) -> Shape) -> Self {
        let start = |inst: &Inst| if inst.op.is_floating() { UNIFORM } else { Shape::Unknown };
        let shapes = function.insts.values().map(start).collect();
        let mut result = Self { shapes, arrivals: vec![Arrival::default(); function.blocks.len()] };
        for &param in function.params() {
            result.shapes[param.index()] = rule(&result, param);
        }
        let mut again = true;
        while std::mem::take(&mut again) {
            for &block in &forest.order {
                for &value in &function[block].body {
                    result.shapes[value.index()] = result.shapes[value.index()].join(rule(&result, value));
                }
                again |= result.leave(function, forest, block);
            }
        }
        result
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

    pub fn arrival(&self, block: Block) -> &Arrival {
        &self.arrivals[block.index()]
    }

    pub fn may_be_empty(&self, block: Block) -> bool {
        self.arrival(block).may_be_empty && !self.arrival(block).waiting.is_empty()
    }

    /// Whether a block is skipped when it has no lane. Every block that touches memory or starts a loop is.
    pub fn is_guarded(&self, function: &Function, forest: &Forest, block: Block) -> bool {
        let data = &function[block];
        let is_header = |to: Block| forest.innermost(to).is_some_and(|inner| forest.loops[inner].header == to);
        let is_short = matches!(&data.end, Terminator::Jump(edge) if !is_header(edge.to))
            && data.body.len() <= SHORT_BLOCK
            && data.body.iter().all(|&value| function[value].op.is_pure());
        self.may_be_empty(block) && !is_short
    }

    /// The blocks that may have lanes once these edges are taken. The vector goes to the first.
    pub fn destinations(&self, forest: &Forest, block: Block, edges: &[Edge]) -> Blocks {
        let mut all = self.arrival(block).waiting.clone();
        for edge in edges {
            insert(forest, &mut all, edge.to);
        }
        all
    }

    /// Carries facts along a block's edges. Says whether that changed one that an earlier block has used.
    fn leave(&mut self, function: &Function, forest: &Forest, block: Block) -> bool {
        let end = &function[block].end;
        let guarded = self.is_guarded(function, forest, block);
        let mut stale = guarded && self.go(forest, block, &[], true);
        let diverges = matches!(end, Terminator::Branch(condition, _) if !self.is_uniform(*condition));
        for taken in end.edges().chunks(if diverges { 2 } else { 1 }) {
            stale |= self.go(forest, block, taken, diverges || (self.may_be_empty(block) && !guarded));
            for edge in taken {
                let meets = self.arrival(block).waiting.contains(&edge.to) || (diverges && taken[0].to == taken[1].to);
                self.arrivals[edge.to.index()].is_join |= meets;
                let is_join = self.arrival(edge.to).is_join;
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
        }
        stale
    }

    fn go(&mut self, forest: &Forest, block: Block, edges: &[Edge], may_be_empty: bool) -> bool {
        let all = self.destinations(forest, block, edges);
        let next = &mut self.arrivals[all[0].index()];
        next.may_be_empty |= may_be_empty || edges[0].to != all[0];
        let added = all[1..].iter().filter(|&&later| insert(forest, &mut next.waiting, later)).count();
        added > 0 && forest.position(all[0]) <= forest.position(block)
    }
}

/// Says whether the block is new to the set.
fn insert(forest: &Forest, set: &mut Blocks, block: Block) -> bool {
    let found = set.binary_search_by_key(&forest.position(block), |&member| forest.position(member));
    found.map_err(|at| set.insert(at, block)).is_err()
}

/// Gives a function the form that [`Divergence`] needs.
pub fn normalise(function: &mut Function) -> Forest {
    let mut ends = cfg::reverse_post_order(function);
    ends.retain(|&block| function[block].end.edges().is_empty());
    if !matches!(ends[..], [only] if matches!(function[only].end, Terminator::Return(_))) {
        let exit = function.add_block();
        let result = (!function.result.is_void()).then(|| function.add_param(exit, function.result));
        function[exit].end = Terminator::Return(result);
        for block in ends {
            let value =
                result.map(|_| function[block].end.operand().unwrap_or_else(|| function.undef(function.result)));
            function[block].end = Terminator::Jump(Edge::new(exit, value.as_slice()));
        }
    }
    let forest = Forest::new(function);
    forest.close_loops(function);
    forest
}
