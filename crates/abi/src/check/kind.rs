//! The kinds of fault that checked mode looks for.

use enumset::{EnumSet, EnumSetType, enum_set};
use serde::{Deserialize, Serialize};

#[derive(Debug, EnumSetType, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    OutOfBounds,
    DataRace,
    BarrierDivergence,
    Uninitialized,
    Misaligned,
    Access,
    Arithmetic,
    Restrict,
    HostRace,
    FailedCall,
}

impl Kind {
    pub const ALL: [Self; 10] = [
        Self::OutOfBounds,
        Self::DataRace,
        Self::BarrierDivergence,
        Self::Uninitialized,
        Self::Misaligned,
        Self::Access,
        Self::Arithmetic,
        Self::Restrict,
        Self::HostRace,
        Self::FailedCall,
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::DataRace => "data-race",
            Self::BarrierDivergence => "barrier-divergence",
            Self::Uninitialized => "uninitialized",
            Self::Misaligned => "misaligned",
            Self::Access => "access",
            Self::Arithmetic => "arithmetic",
            Self::Restrict => "restrict",
            Self::HostRace => "host-race",
            Self::FailedCall => "failed-call",
        }
    }
}

/// A set of kinds, and the modes that go with them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    kinds: EnumSet<Kind>,
    /// Whether what is legal or mostly harmless, but often a bug, is a finding too.
    pub strict: bool,
    /// Whether lines and branches are counted.
    pub coverage: bool,
    /// Whether the profiler's counts are made.
    pub costs: bool,
}

impl Checks {
    pub const NONE: Self = Self::of(EnumSet::empty());
    pub const ALL: Self = Self::of(EnumSet::all());
    /// Those that keep a kernel inside its objects.
    pub const BOUNDS: Self = Self::of(enum_set!(Kind::OutOfBounds | Kind::Access));

    const fn of(kinds: EnumSet<Kind>) -> Self {
        Self { kinds, strict: false, coverage: false, costs: false }
    }

    /// Reads `0`, or else words with commas between them: kinds, `1` for all, `strict` and `coverage`. A mode without
    /// any kind has them all.
    pub fn parse(text: &str) -> Option<Self> {
        if text == "0" {
            return Some(Self::NONE);
        }
        let word = |word: &str| match word.trim() {
            "1" => Some(Self::ALL),
            "strict" => Some(Self { strict: true, ..Self::NONE }),
            "coverage" => Some(Self { coverage: true, ..Self::NONE }),
            name => Some(Self::of(Kind::from_name(name)?.into())),
        };
        let checks = text.split(',').try_fold(Self::NONE, |all, next| Some(all.union(word(next)?)))?;
        Some(if checks.any() { checks } else { checks.union(Self::ALL) })
    }

    pub fn contains(self, kind: Kind) -> bool {
        self.kinds.contains(kind)
    }

    /// Whether accesses go into the [trace](super::trace).
    pub fn traces_accesses(self) -> bool {
        !self.kinds.is_disjoint(Kind::DataRace | Kind::Restrict | Kind::HostRace) || self.costs
    }

    pub fn traces(self) -> bool {
        self.traces_accesses() || self.contains(Kind::BarrierDivergence) || self.coverage
    }

    /// Whether all that they add to an access is a test.
    pub fn only_test(self) -> bool {
        !self.traces() && !self.contains(Kind::Uninitialized)
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let (strict, coverage) = (self.strict || other.strict, self.coverage || other.coverage);
        Self { kinds: self.kinds | other.kinds, strict, coverage, costs: self.costs || other.costs }
    }

    pub fn any(self) -> bool {
        !self.kinds.is_empty()
    }
}

impl FromIterator<Kind> for Checks {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        Self::of(kinds.into_iter().collect())
    }
}
