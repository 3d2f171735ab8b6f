//! Asking for memory a little ahead of where a kernel reads. The CPU's own prefetcher loses the thread when a stream
//! is read in short, uneven loops, as the rows of a sparse matrix are, or in bursts between barriers.

use lanecl_ir::*;
use lanecl_opt::copy::Copier;
use lanecl_opt::loops::Forest;
use lanecl_opt::ssa;

const DISTANCE: i64 = 1024;
const CACHE_LINE: u32 = 64;
/// More streams than this are more likely a few that were unrolled.
const MOST_LOADS: usize = 8;

/// A load from global memory that the next vector will carry on from.
pub struct Reader {
    load: Value,
    block: Block,
    /// If it is in a loop: the loop's parameters, with the block that gives them their first values.
    entry: Option<(Block, Vec<Value>)>,
    /// The instructions of the loop that its address comes from, each before its operands.
    steps: Vec<Value>,
}

/// In a vectorised kernel: wide loads outside loops, and loads of an outermost loop that move with its counters.
pub fn find(kernel: &mut Function) -> Vec<Reader> {
    let forest = Forest::new(kernel);
    let homes = ssa::homes(kernel, &forest.order);
    let mut readers = Vec::new();
    for &block in forest.order.iter().filter(|&&block| forest.depth(block) <= 1 && !kernel[block].cold) {
        for &load in &kernel[block].body {
            let inst = &kernel[load];
            if !matches!(inst.op, Op::Load(_)) || kernel.ty(inst.args[0]).space() != Some(Space::Global) {
                continue;
            }
            let Some(inner) = forest.innermost(block) else {
                readers.extend((inst.ty.bytes() >= CACHE_LINE / 2).then_some(Reader {
                    load,
                    block,
                    entry: None,
                    steps: Vec::new(),
                }));
                continue;
            };
            let params = &kernel[forest.loops[inner].header].params;
            let is_outside = |value: Value| homes[value.index()].is_none_or(|home| !forest.contains(inner, home));
            let mut steps = Vec::new();
            if !is_outside(inst.args[0])
                && trace(kernel, inst.args[0], &|value| is_outside(value) || params.contains(&value), &mut steps)
            {
                readers.push(Reader { load, block, entry: Some((forest.preheader(inner), params.clone())), steps });
            }
        }
    }
    if readers.len() <= MOST_LOADS { readers } else { Vec::new() }
}

/// Lists the arithmetic that gives a value from known ones. Says whether that is all there is, and little of it.
fn trace(function: &Function, value: Value, is_known: &dyn Fn(Value) -> bool, steps: &mut Vec<Value>) -> bool {
    const MOST_STEPS: usize = 8;
    if is_known(value) {
        return true;
    }
    steps.push(value);
    let inst = &function[value];
    inst.op.is_lanewise()
        && steps.len() <= MOST_STEPS
        && inst.args.iter().all(|&arg| trace(function, arg, is_known, steps))
}

impl Reader {
    pub fn prefetch(&self, kernel: &mut Function) {
        let (mut pointer, bytes) = (kernel[self.load].args[0], kernel.ty(self.load).bytes());
        let mut out = Builder::new(kernel, self.entry.as_ref().map_or(self.block, |(preheader, _)| *preheader));
        if let Some((_, params)) = &self.entry {
            let mut first_round = Copier::default();
            first_round.values.extend(params.iter().copied().zip(out.function[out.block].end.uses()));
            for &step in self.steps.iter().rev() {
                let Inst { op, ty, args, .. } = out.function[step].clone();
                let args: Values = args.iter().map(|&arg| first_round.value(arg)).collect();
                first_round.values.insert(step, out.push(op, ty, &args));
            }
            pointer = first_round.value(pointer);
        }
        for offset in (0..bytes).step_by(CACHE_LINE as usize) {
            let ahead = out.offset(pointer, DISTANCE + i64::from(offset));
            out.push(Op::Simd(Simd::Prefetch), Type::VOID, &[ahead]);
        }
    }
}
