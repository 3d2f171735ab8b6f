//! What compiled code and its host agree on. Internal to lanecl: no stable interface.
//!
//! The compiler writes code against these layouts and numbers, and the runtime and the checker provide them. None of
//! the three needs the others' source, and stored code is valid only while nothing here changes.

#![forbid(unsafe_code)]

pub mod block;
pub mod check;
mod convention;
mod host_call;
mod launch;

pub use host_call::{CheckCall, FloatCall, HostCall};
pub use launch::{Arg, MAX_GROUP_SIZE, NdRange};
