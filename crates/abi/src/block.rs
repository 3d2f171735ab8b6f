//! The entry of compiled code, and the memory that it is given: the launch block and the arena.
//!
//! The launch block is an array of words that holds the range and the arguments. The arena belongs to one thread. It
//! has, in order: padding, local variables, local arguments, their shadow in checked mode, a frame for each vector of
//! work-items that is alive at once (its private variables, then what it saves across barriers), and padding.

use lanecl_ir::{ArgKind, KernelInfo};
use smallvec::SmallVec;

/// Runs `count` units along the first axis from the position `x, y, z`. A unit is a vector of work-items or a
/// work-group. On a fiber it runs one vector of a work-group, and `count` says which. `context` is only handed on to
/// [`crate::HostCall`]s.
pub type Entry = crate::with_convention!(
    [unsafe] fn(block: *const u64, arena: *mut u8, context: *const (), x: u64, y: u64, z: u64, count: u64)
);

/// A launch block.
pub type Words = SmallVec<[u64; 32]>;

/// The alignment of an arena.
pub const ARENA_ALIGN: usize = 4096;
/// The arena's padding, which lets a vector that straddles an end of local or private memory be read whole.
pub const ARENA_PADDING: u64 = 16 << 10;
/// The alignment of each local argument and each frame: that of the widest OpenCL type.
pub const OBJECT_ALIGN: u64 = 128;

/// Indices into the launch block. Those that are for a dimension have three words.
pub mod word {
    pub const GLOBAL_SIZE: u16 = 0;
    pub const LOCAL_SIZE: u16 = 3;
    pub const ENQUEUED_LOCAL_SIZE: u16 = 6;
    pub const NUM_GROUPS: u16 = 9;
    pub const GLOBAL_OFFSET: u16 = 12;
    pub const WORK_DIM: u16 = 15;
    /// How many vectors a work-group has.
    pub const VECTORS: u16 = 16;
    /// The arena's offset of the first frame.
    pub const FRAMES: u16 = 17;
    pub const ARENA_BYTES: u16 = 18;
    /// The address of a byte that is set when the launch is to end.
    pub const STOP_FLAG: u16 = 19;
    /// In checked mode, the distance from a byte of local memory to its shadow, or 0.
    pub const LOCAL_SHADOW: u16 = 20;
    /// In checked mode, the address of this thread's [trace](crate::check::trace).
    pub const TRACE: u16 = 21;
    pub const ARGS: u16 = 22;
}

/// The words that an argument takes. A local pointer is an offset into the arena, and an image its descriptor.
pub fn arg_words(kind: ArgKind) -> usize {
    match kind {
        ArgKind::Value { size } | ArgKind::Aggregate { size, .. } => size.div_ceil(8) as usize,
        ArgKind::Image(_) => size_of::<lanecl_ir::abi::ImageDescriptor>() / 8,
        ArgKind::Pointer(_) | ArgKind::Sampler | ArgKind::Pipe | ArgKind::Queue => 1,
    }
}

/// The index of each argument's first word.
pub fn arg_positions(kernel: &KernelInfo) -> impl Iterator<Item = usize> {
    kernel
        .args
        .iter()
        .scan(word::ARGS.into(), |next: &mut usize, arg| Some(std::mem::replace(next, *next + arg_words(arg.kind))))
}
