//! What the passes may assume beyond the function itself.

use lanecl_ir::{Global, GlobalId, PrimaryMap};

/// The bound on sizes behind [`Facts::small_objects`].
pub const SMALL: i64 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub globals: &'a PrimaryMap<GlobalId, Global>,
    /// Whether `mul_add` fuses, once the CPU is known.
    pub fma: Option<bool>,
    /// No object has [`SMALL`] bytes. Then a 32-bit index that stays in its object is far from wrapping.
    pub small_objects: bool,
    /// The pointer parameters whose memory no other parameter, global or variable overlaps.
    pub no_alias: ParamSet,
    /// Private pointers are made from the local pointer to the arena, so those two spaces are no longer apart.
    pub one_arena: bool,
}

impl<'a> Facts<'a> {
    /// Assumes nothing.
    pub fn new(globals: &'a PrimaryMap<GlobalId, Global>, fma: Option<bool>) -> Self {
        Self { globals, fma, small_objects: false, no_alias: ParamSet::NONE, one_arena: false }
    }
}

/// A set of a function's parameters, by position. Those from the 64th on are in it together or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamSet(u64);

impl ParamSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    fn bit(position: usize) -> u64 {
        1 << position.min(63)
    }

    /// A set is made by removing from [`Self::ALL`], so that it never claims too much of the last parameters.
    pub fn without(self, position: usize) -> Self {
        Self(self.0 & !Self::bit(position))
    }

    pub fn contains(self, position: usize) -> bool {
        self.0 & Self::bit(position) != 0
    }
}
