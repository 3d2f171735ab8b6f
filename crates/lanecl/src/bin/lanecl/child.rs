//! Runs the user's program, and outlives it: a run that is interrupted still gets its report.

use std::ffi::{c_int, c_void};
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use crate::Failure;

/// The child's process id, while it runs.
static CHILD: AtomicI32 = AtomicI32::new(0);
/// A signal that came when there was no child to pass it to.
static PENDING: AtomicI32 = AtomicI32::new(0);

/// Gives the exit code as a shell would: for a signal, 128 plus its number.
pub fn run(command: &mut Command) -> Result<u8, Failure> {
    [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].into_iter().for_each(catch);
    let mut child = command.spawn().map_err(|reason| Failure {
        message: format!("cannot run {}: {reason}", command.get_program().display()),
        exit_code: if reason.kind() == ErrorKind::NotFound { 127 } else { 126 },
    })?;
    CHILD.store(child.id() as i32, SeqCst);
    if let signal @ 1.. = PENDING.load(SeqCst) {
        pass_on(signal);
    }
    let status = child.wait();
    CHILD.store(0, SeqCst);
    let status = status.map_err(|reason| Failure::new(format!("cannot wait for the command: {reason}")))?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn pass_on(signal: c_int) {
    match CHILD.load(SeqCst) {
        0 => PENDING.store(signal, SeqCst),
        // SAFETY: the call touches no memory, and a signal handler may make it.
        child => _ = unsafe { libc::kill(child, signal) },
    }
}

fn catch(signal: c_int) {
    extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: with `SA_SIGINFO`, the system passes a valid record.
        let sender = unsafe { (*info).si_pid() };
        // The terminal sends its interrupt to the child too.
        if signal != libc::SIGINT || sender != 0 {
            pass_on(signal);
        }
    }
    // SAFETY: zeroes are a valid action, and the handler does only what a handler may.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        // The child must inherit a signal that is ignored, as under `nohup`.
        if action.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
