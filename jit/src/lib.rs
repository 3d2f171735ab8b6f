//! The compiler: from IR to machine code. Internal to lanecl: no stable interface.
//!
//! It is a function. It reads no setting, clock or CPU flag, holds no address of this process and never runs a kernel,
//! so code for any [`Target`] can be made anywhere, and stored.
//!
//! 1. [`kernels`] lists a linked module's kernels, and makes the checks that can fail a build.
//! 2. [`prepare`] does the work that all variants of a kernel share. Its [`Summary`] is what a launch must know to
//!    choose a [`Plan`].
//! 3. [`compile`] runs the passes that `pipeline` lists, and gives an [`Artifact`] of plain data.

#![forbid(unsafe_code)]
// Some of the target descriptions and the artifact are for Cranelift alone.
#![cfg_attr(not(feature = "portable"), allow(dead_code, unused_variables))]

mod artifact;
mod assumptions;
mod barriers;
mod codegen;
mod driver;
mod env;
mod error;
mod footprint;
mod functions;
mod instrument;
mod kernel;
mod lanes;
mod lower;
mod options;
mod pipeline;
mod plan;
mod prepare;
mod proof;
mod reach;
mod remarks;
mod target;
mod transforms;
mod usage;
mod vectorise;

pub use artifact::{Artifact, FunctionCode, FunctionDebug, MachineCode, Relocation, Strategy, Symbol};
pub use assumptions::Assumptions;
pub use codegen::HAS_CRANELIFT;
pub use error::Error;
pub use footprint::{Footprint, Strided, footprints};
pub use functions::{Functions, Observer};
pub use instrument::coverage_marks;
pub use kernel::{Kernel, kernels};
pub use lanecl_opt::SMALL;
pub use options::{Barriers, DEFAULT_SUB_GROUP_SIZE, Options, SUB_GROUP_SIZES};
pub use pipeline::compile;
pub use plan::{
    Change, Choices, Choose, Key, KnownArg, KnownArgs, Lanes, Layout, MOST_ROWS, Plan, SMALL_ID, Transform, axes,
};
pub use prepare::{Prepared, Summary, prepare};
pub use proof::never_faults;
pub use reach::{Placement, Reach};
pub use target::{Feature, Isa, Target};
