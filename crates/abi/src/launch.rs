//! The range and the arguments of a launch.

/// The largest work-group, in work-items.
pub const MAX_GROUP_SIZE: u64 = 1024;

/// The index space of a launch. Unused dimensions have size 1 and offset 0.
///
/// No size is zero, and the local size is at most [`MAX_GROUP_SIZE`] in all. Where it does not divide the global
/// size, the last work-group is smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
}

/// One argument of a launch. It is copied, though not the memory that it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg<'a> {
    /// A scalar, vector or struct of the size that the kernel declares, or a sampler's four bytes.
    Bytes(&'a [u8]),
    /// A buffer or a pipe: memory that the kernel reaches only within these bytes. Null is 0 bytes at 0.
    Buffer {
        address: usize,
        bytes: usize,
    },
    /// A pointer into memory of unknown extent, such as shared virtual memory.
    Pointer(usize),
    /// This many bytes of local memory.
    Local(usize),
    Image(lanecl_ir::abi::ImageDescriptor),
}
