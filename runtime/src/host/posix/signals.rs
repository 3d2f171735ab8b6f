//! The signal mask of our threads.

use std::mem::zeroed;

use libc::{c_int, sigset_t};

/// The signals that a fault raises. Blocking one would end the process without the host's handler.
const FAULTS: [c_int; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS, libc::SIGABRT];
/// The signals that go to the thread which writes or runs. All others are left to the host's threads.
const CAUSED: [c_int; 4] = [libc::SIGPIPE, libc::SIGXFSZ, libc::SIGPROF, libc::SIGVTALRM];

/// The signals that our threads block.
pub(crate) struct Signals(sigset_t);

impl Signals {
    pub(crate) fn of_this_thread() -> Self {
        // SAFETY: zeroes are valid sets, and each call gets a valid one.
        unsafe {
            let (mut own, mut blocked): (sigset_t, sigset_t) = zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut own);
            libc::sigfillset(&mut blocked);
            for signal in CAUSED.into_iter().filter(|&signal| libc::sigismember(&own, signal) == 0).chain(FAULTS) {
                libc::sigdelset(&mut blocked, signal);
            }
            Self(blocked)
        }
    }

    /// Runs `body` with these blocked, so that the threads which it starts have that mask from their first moment.
    pub(crate) fn while_blocked<T>(&self, body: impl FnOnce() -> T) -> T {
        struct Restore(Signals);
        impl Drop for Restore {
            fn drop(&mut self) {
                self.0.adopt();
            }
        }
        // SAFETY: zeroes are a valid set, and both pointers are valid for the call.
        let _restore = unsafe {
            let mut own = zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, &self.0, &mut own);
            Restore(Self(own))
        };
        body()
    }

    /// Makes them this thread's mask.
    pub(crate) fn adopt(&self) {
        // SAFETY: the set is valid, and the call changes only this thread.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}
