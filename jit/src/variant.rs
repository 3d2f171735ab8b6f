//! The facts of a launch that code is specialised on, and the code compiled for each set of them.

use smallvec::SmallVec;

use crate::Strategy;
use crate::backend::Code;
use crate::techniques::{Plan, Technique};
use crate::tuning::{Change, Choice, Tuner};

/// Ids and sizes up to this count as small. A few of them add up to less than a small object's size.
pub const SMALL_ID: u64 = 1 << 28;
/// Past this many variants of a kernel, launches use general ones.
const MOST_VARIANTS: usize = 24;

/// How work-items are put in lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Work-groups play no part, and lanes run along one dimension of the whole range.
    Range {
        dimension: usize,
        /// The lane count is at most this.
        widest: u32,
        /// Lanes past the end of the dimension have to be turned off.
        ragged: bool,
    },
    /// Lanes hold consecutive linear local ids of one work-group.
    Groups,
}

/// A value of an argument: a scalar's or a sampler's bits, or an image's channel order and type.
pub type KnownArg = (u32, u64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub layout: Layout,
    /// With groups, the size of the ones to run. Without, the enqueued size.
    pub local: Option<[u32; 3]>,
    /// Every work-group has the enqueued size.
    pub uniform: bool,
    pub zero_offset: bool,
    /// Ids are at most [`SMALL_ID`], and every object is small.
    pub small: bool,
    /// No two pointer arguments reach the same memory.
    pub separate: bool,
    /// The buffers are too large to stay in a cache.
    pub large: bool,
    pub known_args: SmallVec<[KnownArg; 4]>,
}

impl Key {
    /// The key whose code runs whatever this one's does, and assumes nothing.
    fn general(&self) -> Self {
        let (local, uniform, zero_offset, small, separate, large, known_args) = Default::default();
        Self { layout: self.layout, local, uniform, zero_offset, small, separate, large, known_args }
    }
}

pub struct Variant {
    pub key: Key,
    pub code: Code,
    pub strategy: Strategy,
    pub plan: Plan,
    /// What might make it faster, with the most promising first.
    pub changes: Vec<Change>,
    /// The size of one vector's frame.
    pub frame_bytes: u64,
    pub compile_ns: u64,
    /// It has no loop, so its time depends little on its data.
    pub is_bounded: bool,
}

impl Variant {
    /// Whether its vectors take turns, so that each needs a frame of its own.
    pub fn interleaves(&self) -> bool {
        self.strategy.barriers.is_some() || self.plan.techniques.contains(Technique::Sweep)
    }
}

/// What has to be compiled before a launch can go ahead.
pub enum Wanted {
    First(Key),
    /// A rival for the variant of this index.
    Rival(usize),
}

#[derive(Default)]
pub struct Variants {
    pub tuners: Vec<Tuner>,
    /// The integer arguments that every launch so far has given the same value, and the number of launches.
    steady: SmallVec<[KnownArg; 4]>,
    launches: u64,
    /// A variant has been hot, so the steady arguments are compiled in.
    specialises: bool,
}

impl Variants {
    pub fn find(&mut self, key: &Key) -> Result<Choice, Wanted> {
        let lookup = |key: &Key| self.tuners.iter().position(|tuner| tuner.choice.best.key == *key);
        let index = lookup(key).map(Ok).unwrap_or_else(|| match self.tuners.len() < MOST_VARIANTS {
            true => Err(Wanted::First(key.clone())),
            false => lookup(&key.general()).ok_or_else(|| Wanted::First(key.general())),
        })?;
        // Tuning waits for the variant that has the steady arguments.
        let is_final = self.steady.is_empty() || self.specialises;
        match is_final && self.tuners[index].wants_rival() {
            true => Err(Wanted::Rival(index)),
            false => Ok(self.tuners[index].choice.clone()),
        }
    }

    /// Notes a launch's integer arguments, and gives those that are worth compiling in.
    pub fn steady_args(&mut self, integers: &[KnownArg]) -> SmallVec<[KnownArg; 4]> {
        const FEWEST_LAUNCHES: u64 = 4;
        if self.launches == 0 {
            self.steady = integers.into();
        }
        self.launches += 1;
        self.steady.retain(|known| integers.contains(known));
        self.specialises =
            self.specialises || (self.launches >= FEWEST_LAUNCHES && self.tuners.iter().any(Tuner::is_hot));
        if self.specialises && self.tuners.len() < MOST_VARIANTS { self.steady.clone() } else { SmallVec::new() }
    }
}
