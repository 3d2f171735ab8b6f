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

use super::system;
use crate::Failure;

/// Beside the system's own: all that `mpirun`, batch schedulers, container engines and people send to a program.
const PASSED_ON: [c_int; 17] = {
    use libc::*;
    [
        SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGCONT, SIGTSTP, SIGURG, SIGXCPU,
        SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH, SIGIO,
    ]
};
/// The terminal sends these to the child too.
const FROM_TERMINAL: [c_int; 4] = [SIGINT, SIGQUIT, SIGTSTP, SIGWINCH];
const REQUESTS_TO_END: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

pub struct Signal {
    pub number: c_int,
    pub may_be_from_terminal: bool,
}

pub struct Supervisor {
    blocked: sigset_t,
    /// What this process started with, and the child must start with too.
    inherited: (sigset_t, libc::sighandler_t),
    /// The last signal that asked this process to end.
    interruption: Option<c_int>,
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
        let blocked = set_of(PASSED_ON.into_iter().chain(system::own_signals()).chain([SIGCHLD]));
        let mut mask = set_of([]);
        // SAFETY: the sets are valid. If `SIGCHLD` stayed ignored, the system would throw the exit code away.
        let on_child = unsafe {
            libc::sigprocmask(libc::SIG_BLOCK, &blocked, &mut mask);
            libc::signal(SIGCHLD, libc::SIG_DFL)
        };
        Self { blocked, inherited: (mask, on_child), interruption: None, child_was_interrupted: false }
    }

    /// Gives the exit code as a shell would: for a signal, 128 plus its number.
    pub fn run(&mut self, command: &mut Command) -> Result<i32, Failure> {
        let early: Vec<_> = std::iter::from_fn(|| self.next_signal(Duration::ZERO)).collect();
        let child = self.spawn(command).map_err(Failure::cannot_run(command))?;
        early.iter().for_each(|signal| pass_on(signal.number, child));
        let status = loop {
            match reap().map_err(|reason| Failure::new(format!("cannot wait for the command: {reason}")))? {
                Some((id, status)) if id == child => break status,
                Some(_) => continue,
                None => {}
            }
            let Some(signal) = self.next_signal(Duration::from_secs(3600)) else { continue };
            if !(signal.may_be_from_terminal && FROM_TERMINAL.contains(&signal.number)) {
                pass_on(signal.number, child);
            }
            if signal.number == SIGTSTP {
                suffer(SIGTSTP);
            }
        };
        // A signal for the whole process group may have ended the child before this process looked.
        while self.next_signal(Duration::ZERO).is_some() {}
        self.child_was_interrupted = status.signal() == Some(SIGINT) && self.interruption == Some(SIGINT);
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
    }

    fn spawn(&self, command: &mut Command) -> io::Result<pid_t> {
        let ((mask, on_child), parent) = (self.inherited, std::process::id());
        // SAFETY: these calls may be made between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                system::die_with_parent();
                libc::signal(SIGCHLD, on_child);
                libc::sigprocmask(libc::SIG_SETMASK, &mask, null_mut());
                if parent_id() == parent { Ok(()) } else { Err(ErrorKind::Interrupted.into()) }
            });
        }
        Ok(command.spawn()?.id() as pid_t)
    }

    /// Waits for a signal, at most so long.
    fn next_signal(&mut self, patience: Duration) -> Option<Signal> {
        let signal = system::take_signal(&self.blocked, patience)?;
        self.interruption = Some(signal.number).filter(|number| REQUESTS_TO_END.contains(number)).or(self.interruption);
        Some(signal)
    }

    /// Waits for at most so long, and takes note of a request to end.
    pub fn pause(&mut self, patience: Duration) {
        self.next_signal(patience);
    }

    /// What has asked this process to end, if anything has.
    pub fn interruption(&self) -> Option<String> {
        self.interruption.map(|signal| format!("signal {signal}"))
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
