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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
    /// Whether it blends the two nearest mip levels.
    pub blends_levels: bool,
    /// The least and the greatest level of detail.
    pub detail: [f32; 2],
}

impl Sampler {
    pub const fn new(normalized: bool, addressing: Addressing, linear: bool) -> Self {
        Self { normalized, addressing, linear, blends_levels: false, detail: [0.0, f32::MAX] }
    }

    /// The value that a kernel gets.
    pub(crate) fn bits(self) -> u32 {
        let filter = if self.linear { sampler::FILTER_LINEAR } else { sampler::FILTER_NEAREST };
        let [least, greatest] = self.detail.map(|level| ((level * 256.0).round() as u32).min(sampler::LOD_MASK));
        let mipmaps = (u32::from(self.blends_levels) * sampler::MIP_LINEAR)
            | least << sampler::LOD_SHIFTS[0]
            | (sampler::LOD_MASK - greatest) << sampler::LOD_SHIFTS[1];
        (u32::from(self.normalized) * sampler::NORMALIZED_COORDS) | self.addressing as u32 | filter | mipmaps
    }
}
