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
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::OutOfBounds,
        Self::DataRace,
        Self::BarrierDivergence,
        Self::Uninitialized,
        Self::Misaligned,
        Self::Access,
        Self::Arithmetic,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::DataRace => "data-race",
            Self::BarrierDivergence => "barrier-divergence",
            Self::Uninitialized => "uninitialized",
            Self::Misaligned => "misaligned",
            Self::Access => "access",
            Self::Arithmetic => "arithmetic",
        }
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks(EnumSet<Kind>);

impl Checks {
    pub const NONE: Self = Self(EnumSet::empty());
    pub const ALL: Self = Self(EnumSet::all());
    /// Those that keep a kernel inside its objects.
    pub const BOUNDS: Self = Self(enum_set!(Kind::OutOfBounds | Kind::Access));

    /// Reads `0`, `1` for all, or names with commas between them.
    pub fn parse(text: &str) -> Option<Self> {
        match text {
            "0" => Some(Self::NONE),
            "1" => Some(Self::ALL),
            _ => text.split(',').map(|name| Kind::ALL.into_iter().find(|kind| kind.name() == name.trim())).collect(),
        }
    }

    pub fn contains(self, kind: Kind) -> bool {
        self.0.contains(kind)
    }

    /// Races and unset values are followed one work-item and one work-group at a time.
    pub fn vectorises(self) -> bool {
        !self.contains(Kind::DataRace) && !self.contains(Kind::Uninitialized)
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn any(self) -> bool {
        self != Self::NONE
    }
}

impl FromIterator<Kind> for Checks {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Self {
        Self(kinds.into_iter().collect())
    }
}
