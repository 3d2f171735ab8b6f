//! Asking for memory a little ahead of where a kernel reads. The CPU's own prefetcher loses track of a stream that
//! is read in short, uneven loops, as the rows of a sparse matrix are, or in bursts between barriers.

use lanecl_ir::*;
use lanecl_opt::analysis::evolution::{Carried, Evolution};
use lanecl_opt::copy::Copier;
use lanecl_opt::loops;
use rustc_hash::FxHashMap;

const DISTANCE: i64 = 1024;
const CACHE_LINE: u32 = 64;
/// More streams than this are more likely a few that were unrolled.
const MOST_LOADS: usize = 8;
/// The most instructions that are copied to compute the first address of a load in a loop.
const LONGEST_ADDRESS: usize = 8;

/// A load from global memory whose following bytes the next vector will read.
pub struct Reader {
    load: Value,
    /// Where to prefetch: the load's own block, or its loop's preheader.
    block: Block,
    /// In a loop: the header's parameters, and the instructions that compute the address from them, operands first.
    carried: Vec<Carried>,
    address: Vec<Value>,
}

/// In a vectorised kernel: wide loads outside loops, and loads of an outermost loop that move with its counters.
pub fn find(kernel: &mut Function) -> Vec<Reader> {
    let forest = loops::canonicalise(kernel);
    let mut evolutions: FxHashMap<usize, Evolution> = FxHashMap::default();
    let mut readers = Vec::new();
    for &block in forest.order.iter().filter(|&&block| forest.depth(block) <= 1 && !kernel[block].cold) {
        for &load in &kernel[block].body {
            let inst = &kernel[load];
            if !matches!(inst.op, Op::Load(_)) || kernel.ty(inst.args[0]).space() != Some(Space::Global) {
                continue;
            }
            if let Some(index) = forest.innermost(block) {
                let evolution = evolutions.entry(index).or_insert_with(|| Evolution::new(kernel, &forest, index));
                readers.extend(Reader::in_loop(kernel, evolution, forest.preheader(index), load));
            } else if inst.ty.bytes() >= CACHE_LINE / 2 {
                readers.push(Reader { load, block, carried: Vec::new(), address: Vec::new() });
            }
            if readers.len() > MOST_LOADS {
                return Vec::new();
            }
        }
    }
    readers
}

impl Reader {
    fn in_loop(kernel: &Function, evolution: &Evolution, preheader: Block, load: Value) -> Option<Self> {
        let pointer = Some(kernel[load].args[0]).filter(|&pointer| !evolution.is_invariant(pointer))?;
        let address = evolution.base(kernel, pointer, LONGEST_ADDRESS)?;
        Some(Self { load, block: preheader, carried: evolution.carried().to_vec(), address })
    }

    pub fn prefetch(&self, kernel: &mut Function) {
        let (pointer, bytes) = (kernel[self.load].args[0], kernel.ty(self.load).bytes());
        let mut out = Builder::new(kernel, self.block);
        let mut first_iteration = Copier::default();
        first_iteration.values.extend(self.carried.iter().map(|carried| (carried.param, carried.first)));
        first_iteration.copy_insts(&mut out, &self.address);
        let pointer = first_iteration.value(pointer);
        for offset in (0..bytes).step_by(CACHE_LINE as usize) {
            let ahead = out.offset(pointer, DISTANCE + i64::from(offset));
            out.push(Op::Simd(Simd::Prefetch), Type::VOID, &[ahead]);
        }
    }
}
