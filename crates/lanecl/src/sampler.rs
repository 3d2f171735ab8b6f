//! Samplers.

use lanecl_runtime::{self as rt, ensure};

/// What a read outside an image gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// The kernel does not read outside the image.
    None,
    /// The nearest pixel.
    ClampToEdge,
    /// The border colour, which is black.
    Clamp,
    /// The image repeats. It needs [`Sampler::normalized`].
    Repeat,
    /// The image repeats, mirrored each time. It needs [`Sampler::normalized`].
    MirroredRepeat,
}

/// What a read between pixels gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest pixel.
    Nearest,
    /// A blend of the neighbours.
    Linear,
}

/// How a kernel reads an image: the argument for a `sampler_t`. [`Image`](crate::Image) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Sampler {
    addressing: Addressing,
    filter: Filter,
    normalized: bool,
}

impl Sampler {
    /// A sampler whose coordinates count pixels.
    pub const fn new(addressing: Addressing, filter: Filter) -> Self {
        Self { addressing, filter, normalized: false }
    }

    /// Makes coordinates run from 0 to 1 across the image.
    pub const fn normalized(self) -> Self {
        Self { normalized: true, ..self }
    }

    pub(crate) fn check(self) -> rt::Result<()> {
        let repeats = matches!(self.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
        ensure!(self.normalized || !repeats, InvalidSampler, "{:?} needs Sampler::normalized", self.addressing);
        Ok(())
    }

    pub(crate) fn inner(self) -> rt::Sampler {
        let addressing = match self.addressing {
            Addressing::None => rt::Addressing::None,
            Addressing::ClampToEdge => rt::Addressing::ClampToEdge,
            Addressing::Clamp => rt::Addressing::Clamp,
            Addressing::Repeat => rt::Addressing::Repeat,
            Addressing::MirroredRepeat => rt::Addressing::MirroredRepeat,
        };
        rt::Sampler::new(self.normalized, addressing, self.filter == Filter::Linear)
    }
}
