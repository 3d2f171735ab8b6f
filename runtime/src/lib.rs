//! The OpenCL objects of lanecl, and the threads that run their commands. Internal: no stable interface.
//!
//! The C ABI and the Rust API are two thin faces of this crate, which knows neither. Objects are shared by `Arc`, and a
//! command keeps what it needs alive, so they may be dropped in any order and on any thread.
//!
//! | module | job |
//! |---|---|
//! | `program` | source or binary to executable |
//! | `launch` | kernels, their arguments and ranges, and what compiled code needs from its thread |
//! | `memory` | buffers, images, pipes, and transfers among them |
//! | `queue`, `graph` | queues; commands, events and callbacks |
//! | `pool` | the threads, and stealing among them |
//! | `check` | what a checked launch is told of its memory, and where its findings go |
//! | `offer` | the variables that the `lanecl` command hands to its children |
//! | `host` | the operating system and the CPU |

pub mod check;
mod context;
mod device;
mod emulation;
mod error;
mod features;
mod graph;
mod host;
mod launch;
mod memory;
pub mod offer;
mod pool;
mod program;
mod queue;
mod settings;
mod stack;
mod sync;
mod threads;

pub use context::Context;
pub use device::{Device, limits};
pub use emulation::Emulation;
pub use error::{Code, Error, Result, contain_panic};
pub use features::{VERSION, extensions, has_feature, language_features, spirv_capabilities};
pub use graph::{Command, Destructors, Event, Profile, QueueMode, Status};
pub use host::{Activity, Machine, now_ns, vector_bytes};
pub use lanecl_frontend::{Header, spirv};
pub use lanecl_ir::{AccessQualifier, ArgElement, ArgKind, ArgMember, ElementClass, KernelArg, Space, has_room};
pub use lanecl_jit::{Backend, Barriers, Config, Strategy, Tuning};
pub use launch::{Argument, Grid, Kernel, stdout_has_failed};
pub use memory::{
    Access, Addressing, Allocation, Contents, Format, Image, ImageKind, Label, Mapping, Memory, Pipe, Purpose, Rect,
    Sampler, Shape, Sharing, Usage, Window,
};
pub use offer::another_copy_is_offered;
pub use program::{BinaryKind, BuildInfo, BuildStatus, Program, check_room, checksum, driver_version};
pub use queue::Queue;
pub use settings::Settings;
pub use sync::Lock;

// Declared here, so that the model checker can take `graph` without them.
#[cfg(test)]
#[path = "graph/tests.rs"]
mod graph_tests;
