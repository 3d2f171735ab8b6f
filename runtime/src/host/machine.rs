//! Figures about the machine, as this process may use it: a container's limits count.

use std::sync::OnceLock;

use super::system;

/// Facts that cost system calls, so they are gathered at the first query that needs one.
#[derive(Debug)]
pub struct Machine {
    pub cpu_name: String,
    /// 0 where the system does not tell it.
    pub clock_mhz: u32,
    /// Physical memory, or the control group's limit if that is lower.
    pub memory: u64,
    /// The size of the last-level cache.
    pub cache_size: u64,
    pub cache_line: u32,
}

impl Machine {
    pub fn get() -> &'static Self {
        static MACHINE: OnceLock<Machine> = OnceLock::new();
        MACHINE.get_or_init(system::describe_machine)
    }
}

/// The width of the CPU's vector registers.
pub fn vector_bytes() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx512bw") {
        return 64;
    } else if std::arch::is_x86_feature_detected!("avx2") {
        return 32;
    }
    16
}

#[test]
fn the_machine_is_described() {
    let Machine { cpu_name, memory, cache_line, .. } = Machine::get();
    assert!(!cpu_name.is_empty() && *memory >= 64 << 20 && (32..=256).contains(cache_line), "{:?}", Machine::get());
}
