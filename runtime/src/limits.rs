//! The device's limits that do not depend on the machine.

/// Work-items in a group, and along each of its dimensions. An [`crate::Emulation`] may allow fewer.
pub const WORK_GROUP_SIZE: usize = 1024;
/// A group whose size is a multiple of this fills its vectors.
pub const WORK_GROUP_MULTIPLE: usize = 16;
pub use lanecl_jit::SUB_GROUP_SIZES;
/// Constant buffers, images, samplers or pipes among one kernel's arguments.
pub const OBJECT_ARGUMENTS: u32 = 128;
/// Bytes in a constant buffer.
pub const CONSTANT_BUFFER: u64 = 32 << 20;
/// Bytes in a program-scope variable.
pub const GLOBAL_VARIABLE: usize = 1 << 20;
/// Bytes of local memory for one group. An [`crate::Emulation`] may allow fewer.
pub const LOCAL_MEMORY: u64 = 256 << 10;
/// Bytes of arguments for one kernel.
pub const PARAMETER_SIZE: usize = 4096;
/// Bytes that one launch may print.
pub const PRINTF_BUFFER: usize = 16 << 20;
/// The alignment of buffers and of sub-buffers' origins: that of `long16`.
pub const BUFFER_ALIGNMENT: usize = 128;
/// Pixels along a side of a 1D or 2D image.
pub const IMAGE_2D_SIDE: usize = 16384;
/// Pixels along a side of a 3D image.
pub const IMAGE_3D_SIDE: usize = 2048;
/// Images in an array.
pub const IMAGE_ARRAY_SIZE: usize = 2048;
/// Pixels in a 1D image over a buffer.
pub const IMAGE_BUFFER_SIZE: usize = 1 << 26;
/// Bytes in a pipe's packet.
pub const PIPE_PACKET_SIZE: u32 = 1024;
/// Bytes in a device queue whose size is not given, and in the largest.
pub const DEVICE_QUEUE_BYTES: [u32; 2] = [16 << 20, 64 << 20];
/// Device queues in a context.
pub const DEVICE_QUEUES: u32 = 1024;
/// Events that a launch and all that it enqueues may hold at once.
pub const DEVICE_EVENTS: u32 = 1 << 20;
