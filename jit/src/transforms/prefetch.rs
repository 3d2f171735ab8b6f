//! Asking for memory a little ahead of where a kernel reads. The CPU's own prefetcher loses track of a stream that
//! is read in short, uneven loops, as the rows of a sparse matrix are, or in bursts between barriers. It also
//! follows only so many streams at once, and a kernel over a struct of arrays may have hundreds.

use lanecl_ir::*;
use lanecl_opt::analysis::alias::base_and_offset;
use lanecl_opt::analysis::evolution::{Carried, Evolution};
use lanecl_opt::copy::Copier;
use lanecl_opt::loops;
use lanecl_opt::ssa;
use rustc_hash::{FxHashMap, FxHashSet};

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

/// About as many as a CPU's prefetcher follows.
const MANY_STREAMS: usize = 16;
/// With so many streams, a vector takes long enough for memory to deliver the next one's data.
const VECTORS_AHEAD: i64 = 1;
/// Addresses that differ by a smaller constant are in one stream.
const STREAM_BYTES: i64 = 4096;

/// The pointer and the size of an access to whole vectors in global memory.
fn wide_access(kernel: &Function, value: Value) -> Option<(Value, u32)> {
    let Inst { op, ty, args, .. } = &kernel[value];
    let bytes = match op {
        Op::Load(_) | Op::Simd(Simd::MaskedLoad) => ty.bytes(),
        Op::Store(_) | Op::Simd(Simd::MaskedStore) => kernel.ty(args[1]).bytes(),
        _ => return None,
    };
    (bytes >= CACHE_LINE / 2 && kernel.ty(args[0]).space() == Some(Space::Global)).then_some((args[0], bytes))
}

/// The first access to each stream outside loops, if the streams are many.
pub fn find_streams(kernel: &mut Function) -> FxHashSet<Value> {
    let (forest, mut streams) = (loops::canonicalise(kernel), FxHashMap::default());
    for &block in forest.order.iter().filter(|&&block| forest.depth(block) == 0 && !kernel[block].cold) {
        for &value in &kernel[block].body {
            if let Some((base, offset)) = wide_access(kernel, value).map(|(at, _)| base_and_offset(kernel, at)) {
                streams.entry((base, offset / STREAM_BYTES)).or_insert(value);
            }
        }
    }
    let are_many = streams.len() > MANY_STREAMS;
    streams.into_values().filter(|_| are_many).collect()
}

pub fn prefetch_streams(kernel: &mut Function, accesses: &FxHashSet<Value>) {
    ssa::expand_insts(kernel, |out, value| {
        let (pointer, bytes) = wide_access(out.function, value).filter(|_| accesses.contains(&value))?;
        for offset in (0..bytes).step_by(CACHE_LINE as usize) {
            let ahead = out.offset(pointer, VECTORS_AHEAD * i64::from(bytes.max(CACHE_LINE)) + i64::from(offset));
            out.push(Op::Simd(Simd::Prefetch), Type::VOID, &[ahead]);
        }
        None
    });
}
