//! From vector IR to machine code. A back end splits vectors of any length into its own registers, and carries out
//! masked accesses, gathers and per-lane shifts with whatever its CPU has.

mod cranelift;

pub use cranelift::compile;

/// The launch block, the arena, the host's context, a position and a count. See `driver`.
pub type Entry = unsafe extern "C" fn(*const u64, *mut u8, *const (), u64, u64, u64, u64);

/// The machine code of a variant. Dropping it frees the code.
pub struct Code {
    pub entry: Entry,
    /// The most stack that it can take.
    pub stack_bytes: usize,
    _memory: Box<dyn Send + Sync>,
}
