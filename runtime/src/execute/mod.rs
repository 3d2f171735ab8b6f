//! What machine code needs in order to run: to be loaded, its program's variables, a thread's arena and fibers, and the
//! host's functions that it calls.

mod code;
mod printf;
mod services;
mod variables;
mod worker;

pub(crate) use code::Code;
pub(crate) use printf::Output;
pub use printf::stdout_has_failed;
pub(crate) use services::{Barrier, CallContext};
pub(crate) use variables::Variables;
pub(crate) use worker::{Enqueuer, STACK_RESERVE, Worker, with_worker};
