//! Layouts and numbers that the front ends, the built-in library, compiled code and the runtime agree on.

use crate::named_enum;

/// `memory_order` values.
pub mod order {
    pub const RELAXED: u32 = 0;
    pub const ACQUIRE: u32 = 2;
    pub const RELEASE: u32 = 3;
    pub const ACQ_REL: u32 = 4;
    pub const SEQ_CST: u32 = 5;
}

/// `memory_scope` values.
pub mod scope {
    pub const WORK_ITEM: u32 = 0;
    pub const WORK_GROUP: u32 = 1;
    pub const DEVICE: u32 = 2;
    pub const ALL_DEVICES: u32 = 3;
    pub const SUB_GROUP: u32 = 4;
}

/// `cl_mem_fence_flags` bits.
pub mod fence {
    pub const LOCAL: u32 = 1;
    pub const GLOBAL: u32 = 2;
    pub const IMAGE: u32 = 4;
}

/// A sampler is an `i32` of these bits, which are the `CLK_*` macros' values.
pub mod sampler {
    pub const NORMALIZED_COORDS: u32 = 1;
    pub const ADDRESS_NONE: u32 = 0;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    pub const ADDRESS_CLAMP: u32 = 4;
    pub const ADDRESS_REPEAT: u32 = 6;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 8;
    pub const ADDRESS_MASK: u32 = 0xE;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;
}

/// An image is a `constant` pointer to one of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct ImageDescriptor {
    /// A `cl_channel_order`. The JIT makes a load of this field, or of the next, a constant.
    pub channel_order: u32,
    /// A `cl_channel_type`.
    pub channel_type: u32,
    /// The address of the first pixel.
    pub pixels: u64,
    pub row_pitch: u64,
    /// The bytes from one slice, or one image of an array (a 1D array too), to the next.
    pub slice_pitch: u64,
    /// This and the next three are 1 where the image type lacks them.
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub array_size: u32,
}

/// A `printf` record is, for each argument, this header in 8 bytes and then its lanes, padded to 8 bytes.
/// Scalars have had C's default promotions. A string is a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintfArg {
    pub is_float: bool,
    pub lane_bytes: u8,
    pub lanes: u8,
}

impl PrintfArg {
    pub const fn to_bits(self) -> u64 {
        self.is_float as u64 | (self.lane_bytes as u64) << 8 | (self.lanes as u64) << 16
    }

    pub const fn from_bits(bits: u64) -> Self {
        Self { is_float: bits & 1 != 0, lane_bytes: (bits >> 8) as u8, lanes: (bits >> 16) as u8 }
    }

    /// The bytes that follow the header.
    pub const fn padded_bytes(self) -> usize {
        (self.lane_bytes as usize * self.lanes as usize).next_multiple_of(8)
    }
}

named_enum! {
    /// The `libm` crate's double-precision functions that a slow path may call.
    MathFunction {
        Sin = "libm_sin",
        Cos = "libm_cos",
        Tan = "libm_tan",
        Pow = "libm_pow",
        Erf = "libm_erf",
        Erfc = "libm_erfc",
        Fmod = "libm_fmod",
        Remainder = "libm_remainder",
        /// The signed low seven bits of the quotient that `remquo` finds.
        Quotient = "libm_quotient",
    }
}
