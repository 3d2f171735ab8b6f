//! Runs OpenCL C and SPIR-V kernels on the CPU, vectorised and on all cores. It needs no driver, LLVM or C compiler.
//!
//! ```
//! use lanecl::{Device, args};
//!
//! let source = "kernel void scale(global int *x, int by) { x[get_global_id(0)] *= by; }";
//! let scale = Device::new().build(source)?.kernel("scale")?;
//! let mut x = [1, 2, 3];
//! scale.launch(x.len(), args![&mut x, 10])?;
//! assert_eq!(x, [10, 20, 30]);
//! # Ok::<(), lanecl::Error>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | have `cargo build` check kernels and their arguments | [`include_kernels!`] |
//! | build with options, from SPIR-V or from a binary; compile and link | [`Source`], [`Device::compile`] |
//! | pass slices, numbers, vectors, structs and local memory | [`Arg`], [`vector`] |
//! | choose the work-groups | [`Range`] |
//! | keep data on the device; copy, fill and map it | [`Buffer`], [`Image`], [`Region`], [`Pipe`], [`Shared`] |
//! | launch without waiting, await a launch, and time it | [`Command`], [`Event`], [`Queue`], [`Device::scope`] |
//! | repeat a sequence of commands | [`CommandBuffer`] |
//! | ask for limits | [`Device::info`], [`Kernel::info`] |
//! | run at full speed | [`Kernel::launch_unchecked`] |
//! | find races, unset values and other bugs by line | [`Device::checked`], [`Kernel::launch_checked`] |
//! | have a GPU's limits, or a time limit | [`DeviceBuilder`] |
//!
//! A kernel is native code, and could write anywhere. So [`Kernel::launch`] checks each of its accesses, and a launch
//! without those checks is `unsafe`.
//!
//! All types may be shared among threads, and dropped in any order.
//!
//! | feature | adds |
//! |---|---|
//! | `command`, the default | the `lanecl` command, which the library does not need |
//! | `portable` | the back end for x86-64 CPUs without AVX2. Other architectures always have it |
//! | `debugging` | that, and kernels in gdb, and their machine code as text |
//! | `ndarray` | its arrays as arguments, and copies to and from buffers |
//! | `image` | copies between its pictures and images |

#![warn(missing_docs, missing_debug_implementations)]

mod arg;
#[cfg(feature = "ndarray")]
mod arrays;
mod buffer;
mod builder;
mod command;
mod command_buffer;
mod device;
mod element;
mod error;
mod event;
mod finding;
mod image;
mod info;
mod kernel;
mod mapping;
mod memory;
#[cfg(feature = "image")]
mod pictures;
mod pipe;
mod program;
mod queue;
mod range;
mod region;
mod sampler;
mod shared;
mod source;
mod stored;
mod turn;
mod typed;
pub mod vector;

pub use arg::Arg;
pub use buffer::Buffer;
pub use builder::{DeviceBuilder, Hazard, Profile};
/// Types that are plain bytes, and so can be a buffer's elements or a kernel's arguments.
#[doc(no_inline)]
pub use bytemuck::Pod;
pub use command::Command;
pub use command_buffer::CommandBuffer;
pub use device::Device;
pub use error::{Error, Result};
pub use event::Event;
pub use finding::{Finding, Kind, Location, Note, Object};
/// OpenCL C's `half`.
#[doc(no_inline)]
pub use half::f16;
pub use info::{DeviceInfo, KernelInfo, Parameter};
pub use kernel::Kernel;
/// Compiles a file of OpenCL C while the crate builds, and writes a typed interface to it.
///
/// ```
/// mod gravity {
///     lanecl::include_kernels!("../tests/api/kernels/gravity.cl", options = "-D G=10");
/// }
///
/// let kernels = gravity::Kernels::new(&lanecl::Device::new())?;
/// let mut bodies = [gravity::Body { mass: 2.0, ..Default::default() }];
/// kernels.fall(bodies.len(), &mut bodies, 0.5).run()?;
/// assert_eq!(*bodies[0].velocity, [0.0, 0.0, -5.0]);
/// # Ok::<(), lanecl::Error>(())
/// ```
///
/// The path starts from the file that has the call, as for `include_str!`, and so does each `-I` of the options. An error
/// in a kernel is a compile error. The file and its headers become part of the program, and a change to one rebuilds it.
///
/// | for | it writes |
/// |---|---|
/// | the file | `Kernels`, whose `new` builds it for a device, and whose `program` gives the [`Program`] |
/// | a kernel | a method of `Kernels` that takes a [`Range`] and the arguments, and gives a [`Command`] |
/// | a struct | a `#[repr(C)]` type that is [`Pod`], named in camel case and without `_t`. Its padding is in hidden fields, so build it with `..Default::default()` |
/// | a union | the same, with a getter and a setter for each member |
///
/// | parameter | takes |
/// |---|---|
/// | a scalar or a struct | that type |
/// | a vector | its [type](vector), or an array |
/// | `global T *` | an [`Output`] |
/// | `global const T *`, `constant T *` | an [`Input`] |
/// | `local T *` | [`Local`] |
/// | `void *` | any [`Arg`] |
/// | an image, a sampler, a pipe | `&Image<_>`, [`Sampler`], `&Pipe<T>` |
pub use lanecl_macros::include_kernels;
pub use mapping::{Mapped, MappedMut};
#[cfg(feature = "image")]
pub use pictures::Texel;
pub use pipe::Pipe;
pub use program::{Program, Unit};
pub use queue::{Queue, Scope};
pub use range::Range;
pub use region::Region;
pub use sampler::{Addressing, Filter, Sampler};
pub use shared::Shared;
pub use source::Source;
pub use stored::StoredAs;
pub use typed::{Input, Local, Output};

pub use self::image::{Channel, Image, Order, Shape};

/// For the code that [`include_kernels!`] writes.
#[doc(hidden)]
pub mod __private {
    pub use bytemuck::{Zeroable, bytes_of, pod_read_unaligned};
}

/// Tests the snippets in the README.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
