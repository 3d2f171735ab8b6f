//! Signals, processes and libraries on Linux.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::time::Duration;

use super::supervisor::{Signal, reap};

/// What a program that was linked with `-lOpenCL` asks for, and the variable that says where to look for that.
pub const LOADER: &str = "libOpenCL.so.1";
pub const LOADER_PATH: &str = "LD_LIBRARY_PATH";
/// Every name by which programs load it, and every such variable.
pub const LOADER_NAMES: &[&str] = &[LOADER, "libOpenCL.so"];
pub const SEARCH_PATHS: &[&str] = &[LOADER_PATH];

/// The signals to pass on that only this system has.
pub fn own_signals() -> impl Iterator<Item = c_int> {
    (libc::SIGRTMIN()..=libc::SIGRTMAX()).chain([libc::SIGPWR])
}

/// Takes one of the signals that are `blocked`, or gives up after `patience`.
pub fn take_signal(blocked: &libc::sigset_t, patience: Duration) -> Option<Signal> {
    let patience = libc::timespec { tv_sec: patience.as_secs() as _, tv_nsec: patience.subsec_nanos().into() };
    // SAFETY: zeroes are a valid record, and all the pointers are valid for the call.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let is_taken = libc::sigtimedwait(blocked, &mut info, &patience) > 0;
        is_taken.then_some(Signal { number: info.si_signo, may_be_from_terminal: info.si_code == libc::SI_KERNEL })
    }
}

/// For a child, between `fork` and `exec`. `SIGKILL` cannot be passed on, and `mpirun` and schedulers send it when
/// patience runs out.
pub fn die_with_parent() {
    // SAFETY: the call touches no memory.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
}

/// From here on, the orphans of this process's children become its own.
pub fn adopt_orphans() {
    // SAFETY: the call touches no memory.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
}

/// The ids and names of this process's children that are still running.
pub fn children() -> BTreeMap<u32, String> {
    loop {
        match reap() {
            Ok(Some(_)) => {}
            Ok(None) => break,
            Err(_) => return BTreeMap::new(),
        }
    }
    let child = |entry: std::io::Result<std::fs::DirEntry>| {
        let status = std::fs::read(entry.ok()?.path().join("stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let (id, (name, rest)) = status.split_once(" (").and_then(|(id, rest)| Some((id, rest.rsplit_once(") ")?)))?;
        (rest.split(' ').nth(1)?.parse() == Ok(std::process::id())).then_some((id.parse().ok()?, name.to_owned()))
    };
    std::fs::read_dir("/proc").into_iter().flatten().filter_map(child).collect()
}
