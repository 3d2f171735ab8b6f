//! What the runtime tells the JIT, and what it hears back.

use crate::Listings;
use crate::check::Checks;

/// The largest work-group, in work-items.
pub const MAX_GROUP_SIZE: u64 = 4096;
/// The sizes that a sub-group can have.
pub const SUB_GROUP_SIZES: [u32; 7] = [1, 2, 4, 8, 16, 32, 64];
/// A sub-group's size when neither the kernel nor the configuration names one.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 8;
/// The most private memory that one work-item may need, in bytes.
pub const MAX_PRIVATE_BYTES: u64 = 16 << 20;
/// In a kernel and all that it calls, before any optimisation.
pub const MAX_INSTRUCTIONS: usize = 2_000_000;
/// The alignment of a worker's arena.
pub const ARENA_ALIGN: usize = 4096;

/// Whether this CPU fuses `mul_add`.
pub fn has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("fma") && is_x86_feature_detected!("avx");
    #[cfg(not(target_arch = "x86_64"))]
    return true;
}

/// How a work-group's work-items wait for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barriers {
    /// A fiber for each vector of work-items, switched at each barrier.
    Fibers,
    /// The kernel is cut at its barriers, and each piece loops over the work-group.
    Regions,
}

/// What makes the machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// For any CPU, in 128 bits.
    Cranelift,
    /// For x86-64 with AVX2, in 256 bits.
    X64,
}

/// Whether a hot kernel is compiled again, in ways that may be faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tuning {
    Off,
    ByTrial,
    /// For tests: every technique that applies is used from the first launch.
    Everything,
}

/// Choices that a program's kernels are compiled with. `None` leaves one to the JIT, kernel by kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    pub optimise: bool,
    /// One that [`Backend::is_available`].
    pub backend: Backend,
    pub barriers: Option<Barriers>,
    /// Work-items in a vector: a power of two up to 64. It also sets the sub-group size, unless that is given.
    pub lanes: Option<u32>,
    /// One of [`SUB_GROUP_SIZES`]. A kernel's own attribute comes first.
    pub sub_group_size: Option<u32>,
    pub tuning: Tuning,
    /// How many threads share a launch.
    pub threads: u32,
    /// What goes to standard error.
    pub dump: Listings,
    /// Whether `perf` is told the names of the code.
    pub perf_map: bool,
    pub checks: Checks,
    /// With the `out-of-bounds` check: whatever the kernel does, it reaches only its own variables and the objects of
    /// its arguments. A pointer into anything else is a fault.
    pub confined: bool,

    /// Whether [`crate::Launch::stop`] reaches into a work-item's loops.
    pub stoppable: bool,
    /// Whether a launch's units are always its work-groups.
    pub keeps_groups: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            optimise: true,
            backend: Backend::best(),
            barriers: None,
            lanes: None,
            sub_group_size: None,
            tuning: Tuning::ByTrial,
            threads: 1,
            dump: Listings::default(),
            perf_map: false,
            checks: Checks::NONE,
            confined: false,
            stoppable: false,
            keeps_groups: false,
        }
    }
}

/// How a launch really runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy {
    /// Work-items in a vector.
    pub lanes: u32,
    /// `None` if its work-items never wait for each other.
    pub barriers: Option<Barriers>,
}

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

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The program cannot be built. The text is for its log.
    #[error("{0}")]
    Build(String),
    #[error("out of memory for {0}")]
    OutOfMemory(&'static str),
    /// The arguments or the range do not suit the kernel.
    #[error("{0}")]
    Launch(String),
    #[error("internal compiler error: {0}")]
    Internal(String),
}

/// One fiber's work: it gets its index, and a function that switches to the next fiber.
pub type FiberBody<'a> = dyn Fn(usize, &dyn Fn()) + 'a;

/// What compiled code needs from the thread that runs it.
pub trait Worker {
    /// Memory of at least this size, aligned to [`ARENA_ALIGN`], with any contents. It stays valid and is not
    /// otherwise used until the next call.
    fn arena(&self, bytes: usize) -> Result<*mut u8, Error>;

    /// Runs `body` on `count` fibers with stacks of at least `stack_bytes`. Resumes the unfinished ones in order of
    /// their indices, round after round, until all have returned.
    fn run_fibers(&self, count: usize, stack_bytes: usize, body: &FiberBody) -> Result<(), Error>;

    /// Carries out one `printf`, and gives its result. See [`lanecl_ir::abi::PrintfArg`] for the record.
    /// It may be called on a fiber, with at least 32 KiB of stack left, and must not panic.
    fn printf(&self, format: &[u8], record: &[u8], strings: Strings) -> i32;
}

/// Gives the string at an address of the kernel's, if it may be read.
pub type Strings<'a> = &'a dyn Fn(usize) -> Option<&'a [u8]>;
