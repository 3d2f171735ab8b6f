//! From vector IR to machine code. A back end splits vectors of any length into its own registers, and carries out
//! masked accesses, gathers and per-lane shifts with whatever its CPU has.

mod cranelift;
mod lanewise_memory;
mod masks;
#[cfg(all(target_arch = "x86_64", unix))]
mod x64;

use std::ops::Range;

use crate::assumptions::Assumptions;
use crate::techniques::{Technique, Techniques};
use crate::vectorise::Functions;
use crate::{Backend, Error};

/// The launch block, the arena, the host's context, a position and a count. See `driver`.
pub type Entry = unsafe extern "C" fn(*const u64, *mut u8, *const (), u64, u64, u64, u64);

/// The machine code of a variant. Dropping it frees the code.
pub struct Code {
    pub entry: Entry,
    /// The most stack that it can take.
    pub stack_bytes: usize,
    /// The addresses of each function's instructions.
    spans: Vec<Range<usize>>,
    _memory: Box<dyn Send + Sync>,
}

impl Code {
    /// The instructions of each function.
    pub fn functions(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: the spans lie in the memory that this owns, which is readable and no longer written.
        let bytes = |span: &Range<usize>| unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(span.start), span.len())
        };
        self.spans.iter().map(bytes)
    }
}

impl Backend {
    /// The fastest that this CPU runs.
    pub fn best() -> Self {
        if Self::X64.is_available() { Self::X64 } else { Self::Cranelift }
    }

    pub fn is_available(self) -> bool {
        match self {
            Self::Cranelift => true,
            #[cfg(all(target_arch = "x86_64", unix))]
            Self::X64 => x64::is_available(),
            #[cfg(not(all(target_arch = "x86_64", unix)))]
            Self::X64 => false,
        }
    }

    /// The size of its vector registers.
    pub(crate) fn register_bytes(self) -> u32 {
        if self == Self::X64 { 32 } else { 16 }
    }

    /// Whether it converts between half and float.
    pub(crate) fn converts_half(self) -> bool {
        self == Self::X64
    }

    pub(crate) fn offers(self, technique: Technique) -> bool {
        self == Self::X64 || !matches!(technique, Technique::Gather | Technique::Prefetch | Technique::Stream)
    }

    /// Compiles a kernel's entry, which is the first function, and what it calls.
    pub(crate) fn compile(
        self,
        functions: &mut Functions,
        techniques: Techniques,
        assumptions: Assumptions,
    ) -> Result<Code, Error> {
        match self {
            #[cfg(all(target_arch = "x86_64", unix))]
            Self::X64 => x64::compile(functions, techniques.contains(Technique::Gather), assumptions.race_free),
            _ => cranelift::compile(functions),
        }
    }
}
