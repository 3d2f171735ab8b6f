//! From IR to running machine code. Internal to lanecl: no stable interface.

mod api;

pub use api::*;

use lanecl_ir::{KernelInfo, Module};

fn unbuilt<T>() -> Result<T, Error> {
    Err(Error::Internal("the JIT is not built".into()))
}

/// A kernel of a program.
#[derive(Debug)]
#[non_exhaustive]
pub struct Kernel {
    pub name: String,
    pub info: KernelInfo,
    /// The local memory that its own variables take.
    pub local_bytes: u64,
    /// The private memory that a work-item needs, at most.
    pub private_bytes: u64,
    pub sub_group_size: u32,
    /// Whether its work-items share nothing with their group, so that the local size has no bearing on speed.
    pub ignores_groups: bool,
    pub prints: bool,
}

/// A linked program: its variables, and its kernels' code.
pub struct Program(Vec<Kernel>);

impl Program {
    /// Needs a stack of some megabytes.
    pub fn new(_module: Module, _config: Config) -> Result<Self, Error> {
        unbuilt()
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.0
    }

    /// The size of its program-scope variables in the global address space.
    pub fn global_variable_bytes(&self) -> u64 {
        0
    }

    /// Readies a launch if that needs no compiling. This is quick, and runs on any stack.
    pub fn try_prepare(&self, _kernel: usize, _range: &NdRange, _args: &[Arg]) -> Result<Option<Launch>, Error> {
        unbuilt()
    }

    /// Readies a launch, compiling if need be. Needs a stack of some megabytes.
    pub fn prepare(&self, _kernel: usize, _range: &NdRange, _args: &[Arg]) -> Result<Launch, Error> {
        unbuilt()
    }
}

/// A kernel with its arguments and range. It keeps its code and its program's variables alive.
pub struct Launch(Strategy);

impl Launch {
    /// How many independent pieces it has: work-groups, or short runs of work-items. Neighbours are near in memory.
    pub fn units(&self) -> u64 {
        0
    }

    pub fn strategy(&self) -> Strategy {
        self.0
    }

    /// The stack that `run` needs on the calling thread.
    pub fn stack_bytes(&self) -> usize {
        0
    }

    /// Runs some units on this thread, which must be in the default floating-point mode.
    ///
    /// # Safety
    /// The memory that the arguments name must be alive, and the kernel must stay within it.
    pub unsafe fn run(&self, _units: std::ops::Range<u64>, _worker: &dyn Worker) -> Result<(), Error> {
        unbuilt()
    }
}
