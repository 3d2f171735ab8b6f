//! Signals, processes and libraries on macOS.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::os::fd::AsRawFd;
use std::time::Duration;

use super::supervisor::Signal;

/// What a program that was linked with `-framework OpenCL` asks for, and the variable that says where to look for that.
pub const LOADER: &str = "OpenCL.framework/Versions/A/OpenCL";
pub const LOADER_PATH: &str = "DYLD_FRAMEWORK_PATH";
/// Every name by which programs load it or Khronos's loader, and every such variable.
pub const LOADER_NAMES: &[&str] = &[LOADER, "OpenCL.framework/OpenCL", "libOpenCL.1.dylib", "libOpenCL.dylib"];
pub const SEARCH_PATHS: &[&str] = &[LOADER_PATH, "DYLD_LIBRARY_PATH"];

/// There is no timed wait for a signal, and `SIGCHLD` is dropped even while it is blocked. So callers poll.
const POLL: Duration = Duration::from_millis(5);

/// The signals to pass on that only this system has.
pub fn own_signals() -> impl Iterator<Item = c_int> {
    [libc::SIGINFO].into_iter()
}

/// Takes one of the signals that are `blocked`, or gives up after `patience` or sooner.
pub fn take_signal(blocked: &libc::sigset_t, patience: Duration) -> Option<Signal> {
    let (mut pending, mut number) = (0, 0);
    // SAFETY: both are valid places for the results. A set is a word here, and the wait is for one that is pending.
    let is_taken = unsafe {
        libc::sigpending(&mut pending);
        pending & blocked != 0 && libc::sigwait(blocked, &mut number) == 0
    };
    if !is_taken {
        std::thread::sleep(patience.min(POLL));
    }
    is_taken.then(|| Signal { number, may_be_from_terminal: is_in_foreground() })
}

/// The system does not tell who sent a signal, so this is the best sign that a terminal did.
fn is_in_foreground() -> bool {
    // SAFETY: the calls touch no memory.
    std::fs::File::open("/dev/tty")
        .is_ok_and(|terminal| unsafe { libc::tcgetpgrp(terminal.as_raw_fd()) == libc::getpgrp() })
}

/// The system has no way to ask for this.
pub fn die_with_parent() {}

/// Orphans always go to `launchd`, so only those that have the device open are noticed.
pub fn adopt_orphans() {}

pub fn children() -> BTreeMap<u32, String> {
    BTreeMap::new()
}
