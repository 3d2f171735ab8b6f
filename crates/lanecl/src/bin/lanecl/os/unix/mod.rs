//! Linux and macOS.

pub mod files;
#[cfg(target_os = "linux")]
mod linux;
pub mod loader;
#[cfg(target_os = "macos")]
mod macos;
mod soname;
mod supervisor;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
use macos as system;

use std::ffi::c_int;

pub use supervisor::Supervisor;
pub use system::{adopt_orphans, children};

/// A write past `ulimit -f` then fails, and its temporary file is removed.
pub fn survive_size_limit() {
    // SAFETY: the call touches no memory.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Has a bad memory access call `last_words` before it ends the process. That may only write to a descriptor.
pub fn on_crash(last_words: extern "C" fn(c_int)) {
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: zeroes are a valid action. When the handler returns, the access is made again, and ends the process.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = last_words as usize;
            action.sa_flags = libc::SA_RESETHAND | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
