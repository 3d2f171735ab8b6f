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
    /// Blends the two nearest mip levels.
    pub const MIP_LINEAR: u32 = 0x40;
    /// Where two fields of 12 bits start, in 256ths of a level: the least level of detail, and how far the greatest is
    /// below `LOD_MASK`.
    pub const LOD_SHIFTS: [u32; 2] = [8, 20];
    pub const LOD_MASK: u32 = 0xFFF;
}

/// Device-side enqueue.
pub mod enqueue {
    /// The name of each `constant` variable that holds a block's number, as an `i32`. Linking renumbers them.
    pub const TAG: &str = "cl.block";

    /// The `CLK_*` codes.
    pub const OUT_OF_RESOURCES: i64 = -5;
    pub const INVALID_ARG_SIZE: i64 = -51;
    pub const INVALID_EVENT_WAIT_LIST: i64 = -57;
    pub const EVENT_ALLOCATION_FAILURE: i64 = -100;
    pub const ENQUEUE_FAILURE: i64 = -101;
    pub const INVALID_QUEUE: i64 = -102;
    pub const INVALID_NDRANGE: i64 = -160;
    pub const DEVICE_QUEUE_FULL: i64 = -161;

    #[derive(Clone, Copy, Debug)]
    #[repr(C)]
    pub struct Request {
        pub queue: u64,
        pub block: u64,
        pub wait_list: i64,
        pub wants_event: u64,
        /// From here on it is an `ndrange_t`. A local size of 0 leaves the choice to the runtime.
        pub dimensions: u32,
        pub offset: [usize; 3],
        pub global: [usize; 3],
        pub local: [usize; 3],
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Question {
        WorkGroupSize,
        PreferredMultiple,
        SubGroupCount,
        MaxSubGroupSize,
    }

    impl Question {
        pub const ALL: [Self; 4] =
            [Self::WorkGroupSize, Self::PreferredMultiple, Self::SubGroupCount, Self::MaxSubGroupSize];
    }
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
    /// At least 1. The levels lie side by side in each row: see [`ImageDescriptor::level_start`].
    pub mip_levels: u64,
}

impl ImageDescriptor {
    /// The pixel of a row at which a mip level starts.
    pub const fn level_start(width: usize, level: u32) -> usize {
        2 * width - ((2 * width) >> level) + level as usize
    }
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
