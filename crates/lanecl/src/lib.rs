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
//! | build with options, from SPIR-V or from a binary | [`Source`] |
//! | pass slices, numbers, structs and local memory | [`Arg`] |
//! | choose the work-groups | [`Range`] |
//! | keep data on the device | [`Buffer`], [`Image`] |
//! | launch without waiting, and time a launch | [`Kernel::enqueue`], [`Event`] |
//! | run at full speed | [`Kernel::launch_unchecked`] |
//! | find races, unset values and other bugs by line | [`Device::checked`], [`Kernel::launch_checked`] |
//! | have a GPU's limits, or a time limit | [`DeviceBuilder`] |
//!
//! A kernel is native code, and could write anywhere. So [`Kernel::launch`] checks each of its accesses, and a launch
//! without those checks is `unsafe`.
//!
//! All types may be shared among threads, and dropped in any order.
//!
//! The default feature `command` builds the `lanecl` command, which the library does not need.

#![warn(missing_docs, missing_debug_implementations)]

mod arg;
mod buffer;
mod builder;
mod device;
mod element;
mod error;
mod event;
mod finding;
mod image;
mod kernel;
mod memory;
mod program;
mod range;
mod sampler;
mod source;

pub use arg::Arg;
pub use buffer::Buffer;
pub use builder::{DeviceBuilder, Hazard, Profile};
/// Types that are plain bytes, and so can be a buffer's elements or a kernel's arguments.
#[doc(no_inline)]
pub use bytemuck::Pod;
pub use device::Device;
pub use error::{Error, Result};
pub use event::Event;
pub use finding::{Finding, Kind, Location, Note, Object};
pub use image::{Channel, Image, Order, Shape};
pub use kernel::Kernel;
pub use program::Program;
pub use range::Range;
pub use sampler::{Addressing, Filter, Sampler};
pub use source::Source;

/// Tests the snippets in the README.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
