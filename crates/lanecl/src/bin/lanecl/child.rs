//! Runs the user's program, and outlives it: a run that is interrupted still gets its report.
//!
//! Signals are blocked and then taken one at a time, so there are no handlers. The process must have only one thread.

use std::ffi::c_int;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::process::{Command, ExitStatus};
use std::ptr::null_mut;
use std::time::Duration;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH, pid_t, sigset_t};

use crate::Failure;

/// Beside the real-time ones: all that `mpirun`, batch schedulers, container engines and people send to a program.
const PASSED_ON: [c_int; 18] = {
    use libc::*;
    [
        SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGCONT, SIGTSTP, SIGURG, SIGXCPU,
        SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH, SIGIO, SIGPWR,
    ]
};
/// The terminal sends these to the child too.
const FROM_TERMINAL: [c_int; 4] = [SIGINT, SIGQUIT, SIGTSTP, SIGWINCH];
const REQUESTS_TO_END: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

pub struct Supervisor {
    blocked: sigset_t,
    /// What this process started with, and the child must start with too.
    inherited: (sigset_t, libc::sighandler_t),
    /// The last signal that asked this process to end.
    pub interruption: Option<c_int>,
    child_was_interrupted: bool,
}

fn set_of(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    // SAFETY: the set is made empty before it is used.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        signals.into_iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

/// Lets a signal that is blocked have its usual effect on this process.
fn suffer(signal: c_int) {
    // SAFETY: the set is valid, and the calls touch no other memory.
    unsafe {
        libc::raise(signal);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set_of([signal]), null_mut());
        libc::sigprocmask(libc::SIG_BLOCK, &set_of([signal]), null_mut());
    }
}

/// Collects a child that has ended, if there is one. It is an error if there are no children at all.
pub fn reap() -> io::Result<Option<(pid_t, ExitStatus)>> {
    let mut status = 0;
    // SAFETY: `status` is a valid place for the result.
    match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(None),
        id => Ok(Some((id, ExitStatus::from_raw(status)))),
    }
}

impl Supervisor {
    /// From here on a signal does not end this process, so that it can always clean up.
    pub fn new() -> Self {
        let blocked = set_of(PASSED_ON.into_iter().chain(libc::SIGRTMIN()..=libc::SIGRTMAX()).chain([SIGCHLD]));
        let mut mask = set_of([]);
        // SAFETY: the sets are valid. If `SIGCHLD` stayed ignored, the system would throw the exit code away.
        let on_child = unsafe {
            libc::sigprocmask(libc::SIG_BLOCK, &blocked, &mut mask);
            libc::signal(SIGCHLD, libc::SIG_DFL)
        };
        Self { blocked, inherited: (mask, on_child), interruption: None, child_was_interrupted: false }
    }

    /// Gives the exit code as a shell would: for a signal, 128 plus its number.
    pub fn run(&mut self, command: &mut Command) -> Result<u8, Failure> {
        let early: Vec<_> = std::iter::from_fn(|| self.next_signal(Duration::ZERO)).collect();
        let child = self.spawn(command).map_err(|reason| Failure {
            message: format!("cannot run {}: {reason}", command.get_program().display()),
            exit_code: if reason.kind() == ErrorKind::NotFound { 127 } else { 126 },
        })?;
        early.iter().for_each(|info| pass_on(info.si_signo, child));
        let status = loop {
            match reap().map_err(|reason| Failure::new(format!("cannot wait for the command: {reason}")))? {
                Some((id, status)) if id == child => break status,
                Some(_) => continue,
                None => {}
            }
            let Some(info) = self.next_signal(Duration::from_secs(3600)) else { continue };
            if info.si_code != libc::SI_KERNEL || !FROM_TERMINAL.contains(&info.si_signo) {
                pass_on(info.si_signo, child);
            }
            if info.si_signo == SIGTSTP {
                suffer(SIGTSTP);
            }
        };
        // A signal for the whole process group may have ended the child before this process looked.
        while self.next_signal(Duration::ZERO).is_some() {}
        self.child_was_interrupted = status.signal() == Some(SIGINT) && self.interruption == Some(SIGINT);
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
    }

    fn spawn(&self, command: &mut Command) -> io::Result<pid_t> {
        let ((mask, on_child), parent) = (self.inherited, std::process::id());
        // SAFETY: these calls may be made between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                // The one signal that cannot be passed on. `mpirun` and schedulers send it when patience runs out.
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                libc::signal(SIGCHLD, on_child);
                libc::sigprocmask(libc::SIG_SETMASK, &mask, null_mut());
                if parent_id() == parent { Ok(()) } else { Err(ErrorKind::Interrupted.into()) }
            });
        }
        Ok(command.spawn()?.id() as pid_t)
    }

    /// Waits for a signal, at most so long.
    pub fn next_signal(&mut self, patience: Duration) -> Option<libc::siginfo_t> {
        let patience = libc::timespec { tv_sec: patience.as_secs() as _, tv_nsec: patience.subsec_nanos().into() };
        // SAFETY: zeroes are a valid record, and all the pointers are valid for the call.
        let info = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            (libc::sigtimedwait(&self.blocked, &mut info, &patience) > 0).then_some(info)
        }?;
        self.interruption = Some(info.si_signo).filter(|signal| REQUESTS_TO_END.contains(signal)).or(self.interruption);
        Some(info)
    }

    /// Call it last. A shell goes on with its script after Ctrl-C unless the command died of that.
    pub fn finish(self) {
        if self.child_was_interrupted {
            suffer(SIGINT);
        }
    }
}

fn pass_on(signal: c_int, child: pid_t) {
    if signal != SIGCHLD {
        // SAFETY: the call touches no memory. The child has not been collected, so its id is still its own.
        unsafe { libc::kill(child, signal) };
    }
}
