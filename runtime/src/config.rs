//! How a program's kernels are compiled and launched.

use std::path::Path;

use lanecl_abi::check::Checks;
use lanecl_jit::{Barriers, Isa, Options, Target};

use crate::host;
use crate::inspect::Listings;

/// What makes the machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// For any CPU, in 128 bits.
    Cranelift,
    /// For x86-64 with AVX2, in 256 bits.
    Avx2,
    /// For x86-64 with AVX-512, in 512 bits.
    Avx512,
}

impl Backend {
    /// Those that this CPU runs, with the fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Avx512, Self::Avx2, Self::Cranelift].into_iter().filter(|backend| backend.is_available())
    }

    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::Cranelift)
    }

    pub fn is_available(self) -> bool {
        self.target().is_some() && (self != Self::Cranelift || lanecl_jit::HAS_CRANELIFT)
    }

    /// This CPU as the back end sees it, if it can run that back end's code.
    pub fn target(self) -> Option<Target> {
        let isa = match self {
            Self::Cranelift => host::BASE_ISA,
            Self::Avx2 => Isa::Avx2,
            Self::Avx512 => Isa::Avx512,
        };
        Target::new(isa, host::cpu_features())
    }
}

/// Whether this CPU fuses `mul_add`.
pub(crate) fn has_fma() -> bool {
    Backend::Cranelift.target().is_some_and(|target| target.has_fma())
}

/// Whether a hot kernel is compiled again, in ways that may be faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tuning {
    Off,
    ByTrial,
    /// For tests: every transform that applies is used from the first launch.
    Everything,
}

/// Choices that a program's kernels are compiled with. `None` leaves one to the compiler, kernel by kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    pub optimise: bool,
    /// One that [`Backend::is_available`].
    pub backend: Backend,
    /// For tests: code is made as for the oldest CPU with that back end and the same results, such as Skylake for AVX-512.
    pub oldest_cpu: bool,
    pub barriers: Option<Barriers>,
    /// Work-items in a vector: a power of two up to 64. It also sets the sub-group size, unless that is given.
    pub lanes: Option<u32>,
    /// One of [`lanecl_jit::SUB_GROUP_SIZES`]. A kernel's own attribute comes first.
    pub sub_group_size: Option<u32>,
    pub tuning: Tuning,
    /// The folder in which compiled code is kept from run to run.
    pub cache: Option<&'static Path>,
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
    /// See [`Options::proved`].
    pub proved: bool,
    /// Whether [`crate::Launch::stop`] reaches into a work-item's loops.
    pub stoppable: bool,
    /// Whether a launch's units are always its work-groups.
    pub keeps_groups: bool,
    /// Whether kernels run with denormal operands and results taken as zero.
    pub flushes_denormals: bool,
    /// Whether each work-group finds garbage in its local memory.
    pub garbles_local_memory: bool,
    /// Whether gdb is told of the code. See [`Self::for_debugger`].
    pub debug: bool,
}

impl Config {
    /// The part that shapes the code.
    pub fn options(&self) -> Options {
        let Self { optimise, barriers, lanes, sub_group_size, checks, confined, proved, stoppable, debug, .. } = *self;
        Options { optimise, barriers, lanes, sub_group_size, checks, confined, proved, stoppable, debug }
    }

    /// Code that runs one work-item at a time, in the order of the source, and keeps its variables in memory.
    pub(crate) fn for_debugger(self) -> Self {
        let (backend, tuning) = (Backend::Cranelift, Tuning::Off);
        Self {
            debug: true,
            optimise: false,
            backend,
            tuning,
            lanes: Some(1),
            barriers: None,
            cache: None,
            threads: 1,
            ..self
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            optimise: true,
            backend: Backend::best(),
            oldest_cpu: false,
            barriers: None,
            lanes: None,
            sub_group_size: None,
            tuning: Tuning::ByTrial,
            cache: None,
            threads: 1,
            dump: Listings::default(),
            perf_map: false,
            checks: Checks::NONE,
            confined: false,
            proved: false,
            stoppable: false,
            keeps_groups: false,
            flushes_denormals: false,
            garbles_local_memory: false,
            debug: false,
        }
    }
}
