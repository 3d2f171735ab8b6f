//! The facts of a launch that code is specialised on, and the code compiled for each set of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use smallvec::SmallVec;

use crate::Strategy;
use crate::backend::Code;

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
    pub known_args: SmallVec<[KnownArg; 4]>,
}

impl Key {
    /// The key whose code runs whatever this one's does, and assumes nothing.
    fn general(&self) -> Self {
        let (uniform, zero_offset, small, separate) = Default::default();
        Self { layout: self.layout, local: None, uniform, zero_offset, small, separate, known_args: SmallVec::new() }
    }
}

pub struct Variant {
    pub key: Key,
    pub code: Code,
    pub strategy: Strategy,
    /// The size of one vector's frame.
    pub frame_bytes: u64,
    pub compile_time: Duration,
    /// How long launches have run it, in nanoseconds over all threads. `None` if there is nothing to specialise on.
    pub run_time: Option<AtomicU64>,
}

impl Variant {
    /// Once running has cost twice what compiling did, compiling again is at worst a small loss.
    pub fn is_hot(&self) -> bool {
        self.run_time.as_ref().is_some_and(|time| u128::from(time.load(Relaxed)) > 2 * self.compile_time.as_nanos())
    }
}

#[derive(Default)]
pub struct Variants {
    compiled: Vec<Arc<Variant>>,
    /// The integer arguments that every launch so far has given the same value, and the number of launches.
    steady: SmallVec<[KnownArg; 4]>,
    launches: u64,
}

impl Variants {
    /// The code for a key, or else the key to compile for it.
    pub fn find(&self, key: &Key) -> Result<Arc<Variant>, Key> {
        let lookup = |key: &Key| self.compiled.iter().find(|variant| variant.key == *key).cloned();
        lookup(key).map(Ok).unwrap_or_else(|| match self.compiled.len() < MOST_VARIANTS {
            true => Err(key.clone()),
            false => lookup(&key.general()).ok_or_else(|| key.general()),
        })
    }

    pub fn add(&mut self, variant: &Arc<Variant>) {
        self.compiled.push(variant.clone());
    }

    /// Notes a launch's integer arguments, and gives those that are worth compiling in.
    pub fn steady_args(&mut self, integers: &[KnownArg]) -> SmallVec<[KnownArg; 4]> {
        const PATIENCE: u64 = 3;
        if self.launches == 0 {
            self.steady = integers.into();
        }
        self.launches += 1;
        self.steady.retain(|known| integers.contains(known));
        let is_hot =
            !self.steady.is_empty() && self.launches > PATIENCE && self.compiled.iter().any(|variant| variant.is_hot());
        if is_hot && self.compiled.len() < MOST_VARIANTS { self.steady.clone() } else { SmallVec::new() }
    }
}
