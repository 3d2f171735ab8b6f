//! Samplers.

use lanecl_ir::abi::sampler;

/// What a read outside the image gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Addressing {
    None = sampler::ADDRESS_NONE,
    ClampToEdge = sampler::ADDRESS_CLAMP_TO_EDGE,
    Clamp = sampler::ADDRESS_CLAMP,
    Repeat = sampler::ADDRESS_REPEAT,
    MirroredRepeat = sampler::ADDRESS_MIRRORED_REPEAT,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
}

impl Sampler {
    /// The value that a kernel gets.
    pub(crate) fn bits(self) -> u32 {
        let filter = if self.linear { sampler::FILTER_LINEAR } else { sampler::FILTER_NEAREST };
        (u32::from(self.normalized) * sampler::NORMALIZED_COORDS) | self.addressing as u32 | filter
    }
}
