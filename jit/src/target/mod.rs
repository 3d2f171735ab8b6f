//! The machines that code can be made for. All that a pass may know of one is in its [`Description`].

mod aarch64;
mod description;
mod x86;

pub use description::{Costs, Description, Gap, Generator};
use enumset::{EnumSet, EnumSetType};
use serde::{Deserialize, Serialize};

/// An instruction set, as the compiler uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Hash)]
pub enum Isa {
    /// x86-64 with 128-bit vectors, through Cranelift.
    Sse,
    /// x86-64 with 256-bit vectors, through our own back end.
    Avx2,
    /// x86-64 with 512-bit vectors and mask registers, through our own back end.
    Avx512,
    /// aarch64 with 128-bit vectors, through Cranelift.
    Neon,
}

/// An extension that a CPU may have.
#[derive(Debug, EnumSetType)]
pub enum Feature {
    Sse3,
    Ssse3,
    Sse41,
    Sse42,
    Popcnt,
    Lzcnt,
    Bmi1,
    Bmi2,
    Avx,
    Avx2,
    Fma,
    F16c,
    Avx512f,
    Avx512vl,
    Avx512dq,
    Avx512bw,
    Avx512cd,
    Avx512vbmi,
    Avx512bitalg,
    /// aarch64's single-instruction atomics.
    Lse,
}

/// What code is made for: an instruction set, and the extensions that it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Hash)]
pub struct Target {
    isa: Isa,
    features: EnumSet<Feature>,
}

impl Target {
    /// `None` if the instruction set needs a feature that is not given.
    pub fn new(isa: Isa, features: EnumSet<Feature>) -> Option<Self> {
        let target = Self { isa, features };
        features.is_superset(target.description().needs).then_some(target)
    }

    /// The same without the extensions that it can do without, other than those that decide its results.
    pub fn oldest(self) -> Self {
        let for_fma = Feature::Sse3 | Feature::Ssse3 | Feature::Sse41 | Feature::Sse42 | Feature::Avx | Feature::Fma;
        Self { features: self.features & (self.description().needs | for_fma), ..self }
    }

    pub fn isa(&self) -> Isa {
        self.isa
    }

    pub fn features(&self) -> EnumSet<Feature> {
        self.features
    }

    /// Whether `mul_add` fuses. It is the only way in which targets may differ in their results.
    pub fn has_fma(&self) -> bool {
        self.isa == Isa::Neon || self.features.is_superset(Feature::Fma | Feature::Avx)
    }

    /// The cost model gives no kernel more.
    pub fn most_lanes(&self) -> u32 {
        self.description().most_lanes()
    }

    /// The size of a vector register.
    pub(crate) fn register_bytes(&self) -> u32 {
        self.description().register_bytes
    }

    pub(crate) fn lacks(&self, gap: Gap) -> bool {
        if gap == Gap::FusedMulAdd { !self.has_fma() } else { self.description().lacks.contains(gap) }
    }

    pub(crate) fn description(&self) -> &'static Description {
        match self.isa {
            Isa::Sse => &x86::SSE,
            Isa::Avx2 => &x86::AVX2,
            Isa::Avx512 => &x86::AVX512,
            Isa::Neon => &aarch64::NEON,
        }
    }
}
