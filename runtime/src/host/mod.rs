//! All that depends on the operating system or the CPU. A port changes these files alone.

mod cpu;
pub(crate) mod files;
mod float_mode;
mod fork;
mod machine;
mod os;
mod stacks;
mod thread;
mod topology;

pub(crate) use cpu::{BASE_ISA, cpu_features, fence_non_temporal_stores, flush_instruction_cache};
pub(crate) use float_mode::FloatMode;
pub use fork::Activity;
pub(crate) use fork::PerProcess;
pub use machine::{Machine, vector_bytes};
pub use os::now_ns;
pub(crate) use os::{cpu_time_ns, fault_in, on_exit, own_path, use_huge_pages, write_stdout};
pub(crate) use stacks::Stacks;
pub(crate) use thread::{Origin, stack_room};
pub(crate) use topology::{Topology, current_cpu};
