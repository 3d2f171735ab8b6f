//! A kernel's code for one key, loaded and ready to run.

use lanecl_jit::{Artifact, Transform};

use crate::execute::Code;

pub struct Variant {
    pub artifact: Artifact,
    /// Before the code, so that the debugger forgets that first.
    #[cfg(feature = "debugging")]
    pub(crate) _registration: Option<crate::debugger::Registration>,
    pub code: Code,
    /// How long it took to compile, in this process or in the one that stored it.
    pub compile_ns: u64,
}

impl Variant {
    /// Whether its vectors take turns, so that each needs a frame of its own.
    pub fn interleaves(&self) -> bool {
        self.artifact.strategy.barriers.is_some() || self.artifact.choices.transforms.contains(Transform::LockStep)
    }

    /// How many rows of a range one call runs.
    pub fn rows(&self) -> u64 {
        self.artifact.choices.lanes.rows.into()
    }

    pub fn bypasses_cache(&self) -> bool {
        self.artifact.choices.transforms.contains(Transform::NonTemporalStores)
    }
}
