//! Linux.

mod machine;
mod memory;
mod thread;

pub(crate) use machine::{describe_machine, domain_of, domains_of};
pub(crate) use memory::{Executable, map_stacks, use_huge_pages};
pub(crate) use thread::{Scheduling, run_on, stack_bounds};

pub(crate) use super::posix::*;

/// Nanoseconds on the monotonic clock, which the device and the host share.
#[inline]
pub fn now_ns() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC)
}

/// The CPU that this thread is on. Linux tells that without a system call.
#[inline]
pub(crate) fn current_cpu() -> usize {
    // SAFETY: the call has no precondition.
    unsafe { libc::sched_getcpu() }.max(0) as usize
}

pub(crate) fn stdout() -> *mut libc::FILE {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: the C library defines it, and a host changes it only before it starts threads.
    unsafe { stdout }
}
