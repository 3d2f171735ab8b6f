//! Ways of compiling that change only speed, and that help one kernel or machine and hurt another.
//! `tuning` finds out which to use.

pub mod prefetch;
pub mod rows;
pub mod streams;
pub mod sweeps;
pub mod unmask;

use crate::vectorise::Lanes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Technique {
    Unmask,
    Sweep,
    Rows,
    /// The machine's gather instruction, in place of a load for each lane.
    Gather,
    Prefetch,
    Stream,
}

impl Technique {
    /// In the order in which they are tried.
    pub const ALL: [Self; 6] = [Self::Unmask, Self::Sweep, Self::Rows, Self::Gather, Self::Prefetch, Self::Stream];

    fn description(self) -> &'static str {
        match self {
            Self::Unmask => "unmasked copies",
            Self::Sweep => "loops that advance together",
            Self::Rows => "loops along rows unrolled",
            Self::Gather => "gather instructions",
            Self::Prefetch => "prefetching",
            Self::Stream => "stores that bypass the cache",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Techniques(u8);

impl Techniques {
    pub const ALL: Self = Self(u8::MAX);

    pub fn contains(self, technique: Technique) -> bool {
        self.0 >> technique as u8 & 1 != 0
    }

    pub fn set(&mut self, technique: Technique, on: bool) {
        self.0 = self.0 & !(1 << technique as u8) | u8::from(on) << technique as u8;
    }

    pub fn iter(self) -> impl Iterator<Item = Technique> {
        Technique::ALL.into_iter().filter(move |&technique| self.contains(technique))
    }
}

/// The choices that a variant is compiled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub lanes: Lanes,
    pub techniques: Techniques,
}

impl std::fmt::Display for Plan {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {}", self.lanes.count, if self.lanes.count == 1 { "lane" } else { "lanes" })?;
        if self.lanes.packed {
            out.write_str(", its own vectors kept whole")?;
        }
        self.techniques.iter().try_for_each(|technique| write!(out, ", {}", technique.description()))
    }
}
