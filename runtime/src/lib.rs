//! The OpenCL objects of lanecl, and the threads that run their commands. Internal: no stable interface.
//!
//! The C ABI and the Rust API are two thin faces of this crate, which knows neither. Objects are shared by `Arc`, and a
//! command keeps what it needs alive, so they may be dropped in any order and on any thread.
//!
//! | module | job |
//! |---|---|
//! | `launch` | kernels, their arguments and ranges, and the commands that run them |
//! | `program` | source or binary to executable; each kernel's variants, and their tuning |
//! | `execute` | loading machine code, and what it needs from its thread and its host |
//! | `memory` | buffers, images, pipes, and transfers among them |
//! | `queue`, `graph` | queues; commands, events and callbacks |
//! | `device_queue`, `semaphore` | the room in a kernel's queue; order between queues |
//! | `replay` | command buffers: recording them, and planning their replays |
//! | `pool` | the threads, and stealing among them |
//! | `background` | work that no command waits for |
//! | `allocation` | the bytes behind memory objects and shared virtual memory |
//! | `cache` | the folder that keeps compiled code from run to run |
//! | `check` | where findings go |
//! | `history` | in checked mode, what orders the commands, and their races with each other and the host |
//! | `emulation`, `like` | behaving like a GPU, and reading the description of one |
//! | `inspect` | listings of IR, remarks and machine code |
//! | `debugger` | telling gdb of compiled code |
//! | `recording` | what a process tells `lanecl profile` |
//! | `offer` | the variables that the `lanecl` command hands to its children |
//! | `host` | the operating system and the CPU |

mod alarm;
mod allocation;
mod background;
mod cache;
pub mod check;
mod config;
mod context;
#[cfg(feature = "debugging")]
mod debugger;
mod device;
mod device_queue;
mod emulation;
mod error;
mod execute;
mod features;
mod graph;
mod history;
mod host;
mod inspect;
mod launch;
pub mod like;
pub mod limits;
mod memory;
pub mod offer;
mod overdue;
mod pool;
mod program;
mod queue;
pub mod recording;
mod replay;
mod semaphore;
mod settings;
mod stack;
mod sync;
mod threads;

pub use allocation::{Access, Allocation, Label, Sharing};
pub use config::{Backend, Config, Tuning};
pub use context::Context;
pub use device::Device;
pub use device_queue::DeviceQueue;
pub use emulation::{Emulation, Hazard};
pub use error::{Code, Error, Result, contain_panic};
pub use execute::stdout_has_failed;
pub use graph::{Command, Destructors, Event, Profile, QueueMode, Status};
pub use host::{Activity, Domain, Machine, now_ns, vector_bytes};
pub use inspect::{Listing, Stage, observe_stages};
pub use lanecl_frontend::{Header, named_source, outline, quoted_option, spirv};
pub use lanecl_ir::{AccessQualifier, ArgElement, ArgKind, ArgMember, ElementClass, KernelArg, Space, has_room};
pub use lanecl_jit::{Barriers, Strategy};
pub use launch::{Argument, Grid, Kernel, Launch, OwnedGrid};
pub use memory::{
    Addressing, Contents, Format, Image, ImageKind, Mapping, Memory, Pipe, Purpose, Rect, Sampler, Shape, Usage, Window,
};
pub use offer::another_copy_is_offered;
pub use program::{BinaryKind, BuildInfo, BuildStatus, Compiled, Program, check_room, checksum, driver_version};
pub use queue::Queue;
pub use replay::{CommandBuffer, Recorded, RecordedLaunch};
pub use semaphore::Semaphore;
pub use settings::Settings;
pub use sync::Lock;

// Declared here, so that the model checker can take `graph` without them.
#[cfg(test)]
#[path = "graph/tests.rs"]
mod graph_tests;
