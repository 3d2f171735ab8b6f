//! All that the command does differently on each operating system. `unix` and `windows` have the same items.

mod paths;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use paths::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
