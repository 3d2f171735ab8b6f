//! All that depends on the operating system or the CPU. A port changes these files alone.
//!
//! Each system has a module with the same items, which the others here know as `system`.

mod cpu;
mod float_mode;
mod fork;
mod machine;
mod memory;
mod output;
mod stacks;
mod thread;
mod topology;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(unix)]
mod posix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
use macos as system;
#[cfg(windows)]
use windows as system;

pub(crate) use cpu::{BASE_ISA, cpu_features, fence_non_temporal_stores, see_new_code};
pub(crate) use float_mode::FloatMode;
pub use fork::Activity;
pub(crate) use fork::PerProcess;
pub use machine::{Machine, vector_bytes};
pub(crate) use memory::fault_in;
pub(crate) use output::write_stdout;
pub(crate) use stacks::Stacks;
pub use system::now_ns;
pub(crate) use system::{
    Executable, cpu_time_ns, current_cpu, domain_of, files, is_mapped, on_exit, own_path, run_on, use_huge_pages,
};
pub(crate) use thread::{Origin, stack_room};
pub use topology::Domain;
pub(crate) use topology::{Topology, sort_by_closeness};

/// Whether a debugger is attached. Only Linux has the file that tells.
pub(crate) fn is_traced() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().any(|line| line.strip_prefix("TracerPid:").is_some_and(|id| id.trim() != "0"))
}
