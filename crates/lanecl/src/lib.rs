//! Runs OpenCL C kernels on the CPU, vectorised and on all cores. It needs no driver, LLVM or C compiler.
//!
//! ```
//! use lanecl::{Arg, Device, Range};
//!
//! let device = Device::new();
//! let program = device.build("kernel void scale(global int *x, int by) { x[get_global_id(0)] *= by; }")?;
//! let x = device.buffer_from(&[1, 2, 3])?;
//! // SAFETY: each work-item touches its own element of `x`.
//! unsafe { program.kernel("scale")?.launch(Range::new([x.len()]), &[Arg::buffer(&x), Arg::value(&10)]) }?;
//! assert_eq!(x.to_vec()?, [10, 20, 30]);
//! # Ok::<(), lanecl::Error>(())
//! ```
//!
//! To find the bugs in a kernel, build it for [`Device::checked`] and run it with [`Kernel::launch_checked`].
//!
//! Every call returns when its work is done. All types may be shared among threads, and dropped in any order.
//!
//! The default feature `command` builds the `lanecl` command, which the library does not need.

#![warn(missing_docs)]

mod buffer;
mod builder;
mod device;
mod error;
mod finding;
mod kernel;

pub use buffer::Buffer;
pub use builder::{DeviceBuilder, Profile};
/// Types that are plain bytes, and so can be a buffer's elements or a kernel's arguments.
pub use bytemuck::Pod;
pub use device::{Device, Program};
pub use error::{Error, Result};
pub use finding::{Finding, Kind, Location, Note, Object};
pub use kernel::{Arg, Kernel, Range};
