//! A kernel's code for one key, loaded and ready to run.

use lanecl_jit::{Artifact, Change, Choices, Key, Strategy, Transform};

use crate::execute::Code;

/// The fields are an [`Artifact`]'s, with the code loaded.
pub struct Variant {
    pub key: Key,
    pub code: Code,
    pub strategy: Strategy,
    pub choices: Choices,
    pub changes: Vec<Change>,
    pub frame_bytes: u64,
    pub is_bounded: bool,
    /// How long it took to compile and load.
    pub compile_ns: u64,
}

impl Variant {
    pub fn new(artifact: Artifact, code: Code, compile_ns: u64) -> Self {
        let Artifact { key, strategy, choices, changes, frame_bytes, is_bounded, .. } = artifact;
        Self { key, code, strategy, choices, changes, frame_bytes, is_bounded, compile_ns }
    }

    /// Whether its vectors take turns, so that each needs a frame of its own.
    pub fn interleaves(&self) -> bool {
        self.strategy.barriers.is_some() || self.choices.transforms.contains(Transform::LockStep)
    }

    pub fn bypasses_cache(&self) -> bool {
        self.choices.transforms.contains(Transform::NonTemporalStores)
    }
}
