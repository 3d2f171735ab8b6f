//! What one variant of a kernel is compiled for: what the launch fixes, what may be assumed, and the choices that
//! change only speed.

use std::fmt;

use enumset::{EnumSet, EnumSetType};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::assumptions::Assumptions;

/// Ids and sizes up to this count as small. A few of them add up to less than a small object's size.
pub const SMALL_ID: u64 = 1 << 28;
/// The most rows of a range that one vector runs at once.
pub const MOST_ROWS: u8 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub key: Key,
    pub assumptions: Assumptions,
    pub choose: Choose,
}

/// How work-items are put in lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    /// Work-groups play no part, and lanes run along one dimension of the whole range.
    Range {
        dimension: usize,
        /// The lane count is at most this.
        widest: u32,
        /// Lanes past the end of the dimension have to be turned off.
        ragged: bool,
        /// The most rows, along the next axis, that one vector may run at once.
        tallest: u8,
    },
    /// Lanes hold consecutive linear local ids of one work-group.
    Groups,
}

/// A value of an argument: a scalar's or a sampler's bits, or an image's channel order and type.
pub type KnownArg = (u32, u64);

/// In the order of their indices.
pub type KnownArgs = SmallVec<[KnownArg; 4]>;

/// What a launch fixes. Code that is compiled for a key runs every launch that has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub layout: Layout,
    /// With groups, the size of the ones to run. Without, the enqueued size.
    pub local: Option<[u32; 3]>,
    /// Every work-group has the enqueued size.
    pub uniform: bool,
    pub zero_offset: bool,
    /// Ids are at most [`SMALL_ID`], and every object has fewer than [`lanecl_opt::SMALL`] bytes.
    pub fits_32_bits: bool,
    /// No two pointer arguments reach the same memory.
    pub separate: bool,
    /// The buffers are too large to stay in a cache.
    pub exceeds_cache: bool,
    #[serde(with = "as_list")]
    pub known_args: KnownArgs,
}

impl Key {
    /// Whether the other key is this one with more arguments known, so that this one's code runs its launches.
    pub fn fixes_fewer_args_than(&self, other: &Self) -> bool {
        let rest = |key: &Self| Self { known_args: KnownArgs::new(), ..*key };
        self.known_args.iter().all(|known| other.known_args.contains(known)) && rest(self) == rest(other)
    }

    /// The key whose code runs whatever this one's does, and assumes nothing.
    pub fn general(&self) -> Self {
        let (local, uniform, zero_offset, fits_32_bits, separate, exceeds_cache, known_args) = Default::default();
        Self { layout: self.layout, local, uniform, zero_offset, fits_32_bits, separate, exceeds_cache, known_args }
    }
}

/// Serialises known arguments as a plain list.
mod as_list {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::KnownArgs;

    pub fn serialize<S: Serializer>(args: &KnownArgs, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(args)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<KnownArgs, D::Error> {
        Vec::deserialize(input).map(KnownArgs::from_vec)
    }
}

/// The dimensions in the order of a range layout's axes: the one that fills the lanes comes first.
pub fn axes(lane_dimension: usize) -> [usize; 3] {
    [[0, 1, 2], [1, 0, 2], [2, 0, 1]][lane_dimension]
}

/// How the lane count and the transforms are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choose {
    /// By the cost model, with only the transforms that are sure to pay.
    ByCost,
    /// For tests: lanes by the cost model, and every transform that applies.
    AllTransforms,
    /// These, but for transforms that do not apply.
    Exactly(Choices),
}

/// Whatever these are, a kernel gives the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    pub lanes: Lanes,
    pub transforms: EnumSet<Transform>,
}

/// How work-items share a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lanes {
    pub count: u16,
    /// Whether each work-item's own vectors stay whole, one after another as in memory. That needs no transposing and
    /// few work-items fill a register, but taking one apart costs a shuffle. Otherwise the code must be scalarised,
    /// and a vector's components follow one another, each with all the work-items.
    pub packed: bool,
    /// How many rows of the range a vector runs at once, by unroll and jam.
    pub rows: u8,
}

impl Lanes {
    pub const fn plain(count: u16) -> Self {
        Self { count, packed: false, rows: 1 }
    }
}

/// A way of compiling that helps one kernel or machine and hurts another. Tuning tries them in this order.
#[derive(Debug, EnumSetType, Serialize, Deserialize)]
pub enum Transform {
    /// On one lane, a loop's iterations fill the vectors.
    VectoriseLoops,
    /// A copy of a branch without masks, for vectors whose lanes all take it.
    Unmask,
    /// A work-group's vectors take each round of a loop in turn.
    LockStep,
    /// Several rounds of a loop along each work-item's own row are loaded at once, and transposed.
    UnrollAndTranspose,
    /// The machine's gather instruction, in place of a load for each lane.
    Gather,
    Prefetch,
    NonTemporalStores,
}

impl Transform {
    fn description(self) -> &'static str {
        match self {
            Self::VectoriseLoops => "loops vectorised",
            Self::Unmask => "unmasked copies",
            Self::LockStep => "loops that advance together",
            Self::UnrollAndTranspose => "loops along rows unrolled",
            Self::Gather => "gather instructions",
            Self::Prefetch => "prefetching",
            Self::NonTemporalStores => "stores that bypass the cache",
        }
    }
}

impl fmt::Display for Choices {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.lanes.count, if self.lanes.count == 1 { "lane" } else { "lanes" })?;
        if self.lanes.rows > 1 {
            write!(out, ", {} rows at once", self.lanes.rows)?;
        }
        if self.lanes.packed {
            out.write_str(", its own vectors kept whole")?;
        }
        self.transforms.iter().try_for_each(|transform| write!(out, ", {}", transform.description()))
    }
}

/// One way in which other choices may differ from those that were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Lanes(Lanes),
    Toggle(Transform),
}

impl Change {
    pub fn applied_to(self, choices: Choices) -> Choices {
        match self {
            Self::Lanes(lanes) => Choices { lanes, ..choices },
            Self::Toggle(transform) => Choices { transforms: choices.transforms ^ transform, ..choices },
        }
    }
}
