//! What our threads take from the host's, and how much stack a thread has.
//!
//! A new thread inherits from the one that starts it, and that may be any thread of the host's, at any time.

use std::cell::Cell;
use std::mem::zeroed;
use std::ops::Range;

use libc::{c_int, pid_t, sigset_t};

use super::{PerProcess, float_mode};

/// The signals that a fault raises. Blocking one would end the process without the host's handler.
const FAULTS: [c_int; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS, libc::SIGABRT];
/// The signals that go to the thread which writes or runs. All others are left to the host's threads.
const CAUSED: [c_int; 4] = [libc::SIGPIPE, libc::SIGXFSZ, libc::SIGPROF, libc::SIGVTALRM];

/// The thread that first used the device, as it was then.
pub(crate) struct Origin {
    id: pid_t,
    /// Room for 8,192 CPUs, the most that Linux can be built for.
    cpus: Option<[libc::cpu_set_t; 8]>,
    /// The signals that our threads block.
    blocked: sigset_t,
}

impl Origin {
    pub(crate) fn get() -> &'static Self {
        static ORIGIN: PerProcess<Origin> = PerProcess::new();
        ORIGIN.get(Self::of_this_thread)
    }

    fn of_this_thread() -> Self {
        // SAFETY: zeroes are valid sets, and each call gets a set of the size that it is told.
        unsafe {
            let (mut cpus, mut own, mut blocked): ([libc::cpu_set_t; 8], sigset_t, sigset_t) = zeroed();
            let has_cpus = libc::sched_getaffinity(0, size_of_val(&cpus), cpus.as_mut_ptr()) == 0;
            libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut own);
            libc::sigfillset(&mut blocked);
            for signal in CAUSED.into_iter().filter(|&signal| libc::sigismember(&own, signal) == 0).chain(FAULTS) {
                libc::sigdelset(&mut blocked, signal);
            }
            Self { id: thread_id(), cpus: has_cpus.then_some(cpus), blocked }
        }
    }

    /// The numbers of the CPUs that our threads may use.
    pub(crate) fn cpus(&self) -> Vec<usize> {
        const PER_SET: usize = 8 * size_of::<libc::cpu_set_t>();
        let Some(sets) = &self.cpus else { return Vec::new() };
        // SAFETY: the index is within the set.
        (0..sets.len() * PER_SET)
            .filter(|cpu| unsafe { libc::CPU_ISSET(cpu % PER_SET, &sets[cpu / PER_SET]) })
            .collect()
    }

    /// Runs `start` with our threads' signal mask, so that those which it starts have that from their first moment.
    pub(crate) fn start_threads<T>(&self, start: impl FnOnce() -> T) -> T {
        struct Restore(sigset_t);
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: the set is the thread's own earlier mask.
                unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
            }
        }
        // SAFETY: zeroes are a valid set, and both pointers are valid for the call.
        let _restore = unsafe {
            let mut own = zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, &self.blocked, &mut own);
            Restore(own)
        };
        start()
    }

    /// For a thread of ours that has just started. The system may refuse a part, which then stays as it was inherited.
    pub(crate) fn adopt(&self) {
        float_mode::reset();
        // SAFETY: each call changes only this thread, and reads a record of the size that it is told.
        unsafe {
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.blocked, std::ptr::null_mut());
            if let Some(cpus) = &self.cpus {
                libc::sched_setaffinity(0, size_of_val(cpus), cpus.as_ptr());
            }
            if let Some(priority) = self.priority().filter(|&wanted| Some(wanted) != Priority::of(thread_id())) {
                libc::sched_setscheduler(0, priority.policy, &libc::sched_param { sched_priority: priority.level });
                libc::setpriority(libc::PRIO_PROCESS, thread_id() as libc::id_t, priority.nice);
            }
        }
    }

    /// The priority that the thread has now, since a host may lower its own at any time.
    fn priority(&self) -> Option<Priority> {
        // SAFETY: signal 0 is not sent. It asks whether the id is still that of a thread of this process.
        let exists = unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), self.id, 0) } == 0;
        Priority::of(if exists { self.id } else { std::process::id() as pid_t })
    }

    /// Whether this thread has a lower priority, which the threads that it starts could leave only with a privilege.
    pub(crate) fn outranks_this_thread(&self) -> bool {
        let rank = |priority: Priority| (priority.policy == libc::SCHED_IDLE, priority.nice);
        self.priority().zip(Priority::of(thread_id())).is_some_and(|(origin, own)| rank(origin) < rank(own))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Priority {
    policy: c_int,
    /// For the real-time policies.
    level: c_int,
    nice: c_int,
}

impl Priority {
    fn of(thread: pid_t) -> Option<Self> {
        let mut parameters = libc::sched_param { sched_priority: 0 };
        // SAFETY: the calls only fill in `parameters`.
        unsafe {
            let (policy, nice) =
                (libc::sched_getscheduler(thread), libc::getpriority(libc::PRIO_PROCESS, thread as libc::id_t));
            let is_known = policy >= 0 && libc::sched_getparam(thread, &mut parameters) == 0;
            is_known.then_some(Self { policy, level: parameters.sched_priority, nice })
        }
    }
}

fn thread_id() -> pid_t {
    // SAFETY: the call has no argument, and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as pid_t }
}

/// The bytes of stack that are left to this thread. On a stack that is not its own, such as a coroutine's, that is 0.
#[inline]
pub(crate) fn stack_room() -> usize {
    thread_local! {
        static BOUNDS: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
    }
    let (start, end) = BOUNDS.get().unwrap_or_else(|| {
        let Range { start, end } = stack_bounds().unwrap_or_default();
        BOUNDS.set(Some((start, end)));
        (start, end)
    });
    let here = std::ptr::from_ref(&start).addr();
    if (start..end).contains(&here) { here - start } else { 0 }
}

#[cold]
fn stack_bounds() -> Option<Range<usize>> {
    // SAFETY: zeroes are valid records, each call fills in those that it is given, and the attributes are freed once.
    unsafe {
        // For the main thread the C library would read all of `/proc/self/maps`. The program's name tops that stack.
        if thread_id() == libc::getpid() {
            let (top, mut limit) = (libc::getauxval(libc::AT_EXECFN) as usize, zeroed());
            libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
            let size = (limit.rlim_cur.min(1 << 30) as usize).saturating_sub(2 * libc::PATH_MAX as usize);
            return Some(top.checked_sub(size)?..top);
        }
        let (mut attributes, mut start, mut size) = (zeroed(), std::ptr::null_mut(), 0);
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
        Some(start.addr()..start.addr() + size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_is_what_is_left_of_the_threads_own_stack() {
        let room = std::thread::Builder::new().stack_size(40 << 20).spawn(stack_room).unwrap().join().unwrap();
        assert!((39 << 20..41 << 20).contains(&room), "{room}");
        assert_eq!(crate::stack::with_stack(1 << 20, || Ok(stack_room())).unwrap(), 0);
    }
}
