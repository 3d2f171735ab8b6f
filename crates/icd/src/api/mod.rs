//! The bodies of the entry points, and the objects behind handles.
//!
//! An object here pairs the runtime's object with what only C can ask about: its parents' handles, and its flags and
//! properties as they were given.

// The specification chose the parameters.
#![allow(clippy::too_many_arguments)]

pub mod buffer;
pub mod builds;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod device_info;
mod device_like;
pub mod device_queue;
pub mod event;
pub mod image;
pub mod kernel;
pub mod kernel_info;
pub mod launch;
pub mod mem;
pub mod mutable_command;
pub mod pipe;
pub mod platform;
pub mod pocl;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod semaphore;
pub mod svm;
pub mod usm;

pub use command_buffer::CommandBuffer;
pub use context::Context;
pub use device::Device;
pub use event::Event;
pub use kernel::Kernel;
pub use mem::Mem;
pub use mutable_command::MutableCommand;
pub use platform::Platform;
pub use program::Program;
pub use queue::Queue;
pub use sampler::Sampler;
pub use semaphore::Semaphore;

/// What nearly every body needs.
mod prelude {
    pub use std::sync::Arc;

    pub use lanecl_runtime as rt;
    pub use lanecl_runtime::{Code, Command, Result, bail, ensure, error};

    pub use super::queue::{Order, Submission};
    pub use super::{Context, Device, Event, Kernel, Mem, Platform, Program, Queue, Sampler};
    pub use crate::consts::*;
    pub(crate) use crate::handle::{Raw, Ref, Vacancy, object};
    pub use crate::info::{Info, Reply, unknown, version};
    pub use crate::pointer::{In, Notify, Out, Text, UserData, pairs};
    pub use crate::reserve::{check_memory, check_room};

    /// How the device of this process behaves.
    pub fn emulation() -> &'static rt::Emulation {
        &rt::Settings::get().emulation
    }
}
