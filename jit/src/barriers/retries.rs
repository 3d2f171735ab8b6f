//! Telling a loop that retries a compare-and-swap from one that waits by it.
//!
//! A retry expects what it last read from the same word, and ends as soon as the swap succeeds. So it goes round only
//! because another work-item has changed the word, and never needs another to run.

use lanecl_ir::*;
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::eval;
use rustc_hash::{FxHashMap, FxHashSet};

/// How far a value is traced back.
const DEEPEST: u32 = 8;

/// `reads` are the loop's atomic and volatile reads.
pub fn is_retry(function: &Function, forest: &Forest, index: usize, reads: &[Value]) -> bool {
    let mut updates =
        reads.iter().filter(|&&read| !matches!(function[read].op, Op::Load(_) | Op::Atomic(Atomic::Load)));
    let (Some(&swap), None) = (updates.next(), updates.next()) else { return false };
    let runs_each_iteration = |&&block: &&Block| {
        function[block].body.contains(&swap) && forest.dominators.dominates(block, forest.latch(index))
    };
    let swap_block = forest
        .blocks(index)
        .iter()
        .find(runs_each_iteration)
        .filter(|&&swap_block| forest.innermost(swap_block) == Some(index));
    let (Op::Atomic(Atomic::CompareExchange), Some(&swap_block)) = (&function[swap].op, swap_block) else {
        return false;
    };
    let candidate = Candidate::new(function, forest, index, swap);
    candidate.is_fresh(function[swap].args[1], 0) && candidate.leaves_on_success(swap_block)
}

struct Candidate<'a> {
    function: &'a Function,
    forest: &'a Forest,
    index: usize,
    swap: Value,
    /// The loop's instructions.
    inside: FxHashSet<Value>,
    /// For each parameter in the loop, the arguments that come to it from inside the loop.
    incoming: FxHashMap<Value, Values>,
}

/// What a value is in an iteration whose swap succeeds.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Bits(u64),
    /// The same bits as this value.
    Same(Value),
}

impl<'a> Candidate<'a> {
    fn new(function: &'a Function, forest: &'a Forest, index: usize, swap: Value) -> Self {
        let blocks = forest.blocks(index);
        let inside = blocks.iter().flat_map(|&block| &function[block].body).copied().collect();
        let mut incoming: FxHashMap<Value, Values> = FxHashMap::default();
        for edge in blocks.iter().flat_map(|&block| function[block].end.edges()) {
            for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                incoming.entry(param).or_default().push(arg);
            }
        }
        Self { function, forest, index, swap, inside, incoming }
    }

    /// Whether a value is, after a failed swap, what the loop has just read from the swapped word.
    fn is_fresh(&self, value: Value, depth: u32) -> bool {
        let inst = &self.function[value];
        let any_is_fresh =
            |inputs: &[Value]| depth < DEEPEST && inputs.iter().take(2).any(|&input| self.is_fresh(input, depth + 1));
        match inst.op {
            Op::Load(_) | Op::Atomic(_) => {
                self.inside.contains(&value) && self.same_address(inst.args[0], self.function[self.swap].args[0])
            }
            Op::Cast(Cast::Bitcast) => any_is_fresh(&inst.args),
            // C11's functions replace the expected value only when the swap fails, by a selection or a join.
            Op::Select => self.tests_swap(inst.args[0]) && any_is_fresh(&inst.args[1..]),
            Op::Param => self.incoming.get(&value).is_some_and(|args| args.len() <= 2 && any_is_fresh(args)),
            _ => false,
        }
    }

    fn same_address(&self, a: Value, b: Value) -> bool {
        let plain = |pointer: Value| match &self.function[pointer] {
            inst if inst.op == Op::Cast(Cast::Space) => inst.args[0],
            _ => pointer,
        };
        plain(a) == plain(b)
    }

    fn tests_swap(&self, condition: Value) -> bool {
        let inst = &self.function[condition];
        matches!(inst.op, Op::Compare(Compare::Eq | Compare::Ne)) && inst.args.contains(&self.swap)
    }

    /// Follows the iteration on from a swap that succeeds, and says whether no path reaches the latch.
    fn leaves_on_success(&self, swap_block: Block) -> bool {
        let (function, forest) = (self.function, self.forest);
        let mut known: FxHashMap<Value, Known> = FxHashMap::default();
        let mut reached: FxHashSet<Block> = [swap_block].into_iter().collect();
        for &block in forest.blocks(self.index).iter().skip_while(|&&block| block != swap_block) {
            if !reached.contains(&block) {
                continue;
            }
            for &value in &function[block].body {
                known.insert(value, self.evaluate(value, &known));
            }
            let end = &function[block].end;
            let edges = match end.operand().map(|condition| self.get(condition, &known, 0)) {
                Some(Known::Bits(bit)) => &end.edges()[usize::from(bit == 0)..][..1],
                _ => end.edges(),
            };
            for edge in edges {
                let is_only_way_in = reached.insert(edge.to) && forest.headed_by(edge.to).is_none();
                for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                    known.insert(param, if is_only_way_in { self.get(arg, &known, 0) } else { Known::Same(param) });
                }
            }
        }
        !reached.contains(&forest.latch(self.index))
    }

    fn get(&self, value: Value, known: &FxHashMap<Value, Known>, depth: u32) -> Known {
        match (known.get(&value), &self.function[value]) {
            (Some(&known), _) => known,
            (_, &Inst { op: Op::Const(bits), .. }) => Known::Bits(bits),
            (_, inst) if inst.op == Op::Cast(Cast::Bitcast) && depth < DEEPEST => {
                self.get(inst.args[0], known, depth + 1)
            }
            _ => Known::Same(value),
        }
    }

    fn evaluate(&self, value: Value, known: &FxHashMap<Value, Known>) -> Known {
        use Compare::*;
        let inst = &self.function[value];
        let args: Vec<Known> = inst.args.iter().map(|&arg| self.get(arg, known, 0)).collect();
        let bits = |arg: &Known| if let Known::Bits(bits) = *arg { Some(bits) } else { None };
        match (&inst.op, &args[..]) {
            _ if value == self.swap => args[1],
            (Op::Cast(Cast::Bitcast), &[x]) => x,
            _ if inst.ty.is_vector() || !inst.op.is_lanewise() => Known::Same(value),
            // A NaN never equals itself, but a loop that compares floats does not count on meeting one.
            (Op::Compare(op @ (Eq | Ne | FEq | FNe)), &[x, y]) if x == y => Known::Bits(matches!(op, Eq | FEq).into()),
            (Op::Select, &[Known::Bits(bit), x, y]) => {
                if bit != 0 {
                    x
                } else {
                    y
                }
            }
            (Op::Binary(Binary::And), _) if args.contains(&Known::Bits(0)) => Known::Bits(0),
            (Op::Binary(Binary::Or), _) if inst.ty.is_bool() && args.contains(&Known::Bits(1)) => Known::Bits(1),
            _ => {
                let args: Option<Vec<u64>> = args.iter().map(bits).collect();
                let folded =
                    args.and_then(|args| eval::lane(&inst.op, inst.ty, self.function.ty(inst.args[0]), &args, None));
                folded.map_or(Known::Same(value), Known::Bits)
            }
        }
    }
}
