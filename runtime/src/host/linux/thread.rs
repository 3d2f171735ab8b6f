//! A thread's CPUs, priority and stack.

use std::mem::zeroed;
use std::ops::Range;

use libc::{c_int, pid_t};

pub(crate) struct Scheduling {
    id: pid_t,
    /// Room for 8,192 CPUs, the most that Linux can be built for.
    cpus: Option<[libc::cpu_set_t; 8]>,
}

impl Scheduling {
    pub(crate) fn of_this_thread() -> Self {
        // SAFETY: zeroes are valid sets, and the call is told their size.
        unsafe {
            let mut cpus: [libc::cpu_set_t; 8] = zeroed();
            let has_cpus = libc::sched_getaffinity(0, size_of_val(&cpus), cpus.as_mut_ptr()) == 0;
            Self { id: thread_id(), cpus: has_cpus.then_some(cpus) }
        }
    }

    pub(crate) fn cpus(&self) -> Vec<usize> {
        const PER_SET: usize = 8 * size_of::<libc::cpu_set_t>();
        let Some(sets) = &self.cpus else { return Vec::new() };
        // SAFETY: the index is within the set.
        (0..sets.len() * PER_SET)
            .filter(|cpu| unsafe { libc::CPU_ISSET(cpu % PER_SET, &sets[cpu / PER_SET]) })
            .collect()
    }

    pub(crate) fn adopt(&self) {
        // SAFETY: each call changes only this thread, and reads a record of the size that it is told.
        unsafe {
            if let Some(cpus) = &self.cpus {
                libc::sched_setaffinity(0, size_of_val(cpus), cpus.as_ptr());
            }
            if let Some(priority) = self.priority().filter(|&wanted| Some(wanted) != Priority::of(thread_id())) {
                libc::syscall(libc::SYS_sched_setscheduler, 0, priority.policy, &priority.level);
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

    pub(crate) fn outranks_this_thread(&self) -> bool {
        let rank = |priority: Priority| (priority.policy == libc::SCHED_IDLE, priority.nice);
        self.priority().zip(Priority::of(thread_id())).is_some_and(|(origin, own)| rank(origin) < rank(own))
    }
}

/// Keeps this thread on some CPUs for a while. If the system refuses, it runs where it is.
pub(crate) fn run_on<T>(cpus: &[usize], body: impl FnOnce() -> T) -> T {
    const PER_SET: usize = 8 * size_of::<libc::cpu_set_t>();
    let Some(before) = Scheduling::of_this_thread().cpus else { return body() };
    // SAFETY: zeroes are valid sets, each index is within its set, and the call is told their size.
    unsafe {
        let mut sets: [libc::cpu_set_t; 8] = zeroed();
        cpus.iter().for_each(|cpu| libc::CPU_SET(cpu % PER_SET, &mut sets[cpu / PER_SET]));
        libc::sched_setaffinity(0, size_of_val(&sets), sets.as_ptr());
    }
    let result = body();
    // SAFETY: as above.
    unsafe { libc::sched_setaffinity(0, size_of_val(&before), before.as_ptr()) };
    result
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Priority {
    policy: c_int,
    /// For the real-time policies.
    level: c_int,
    nice: c_int,
}

impl Priority {
    /// The calls go straight to the kernel, since musl's wrappers for them only fail.
    fn of(thread: pid_t) -> Option<Self> {
        let mut level: c_int = 0;
        // SAFETY: the calls only fill in `level`, which is all of the kernel's `sched_param`.
        unsafe {
            let policy = libc::syscall(libc::SYS_sched_getscheduler, thread) as c_int;
            let nice = libc::getpriority(libc::PRIO_PROCESS, thread as libc::id_t);
            let is_known = policy >= 0 && libc::syscall(libc::SYS_sched_getparam, thread, &raw mut level) == 0;
            is_known.then_some(Self { policy, level, nice })
        }
    }
}

fn thread_id() -> pid_t {
    // SAFETY: the call has no argument, and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as pid_t }
}

#[cold]
pub(crate) fn stack_bounds() -> Option<Range<usize>> {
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
