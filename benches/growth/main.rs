//! `cargo bench -p lanecl-benches --bench growth [NAME]`: how time and memory grow when a source grows tenfold.
//!
//! It takes the named shapes and some random ones, each without checks, with bounds checks and with all. Each figure comes
//! from a new process that has 2 GiB of address space. The time is the CPU's, from source to the first result,
//! and the memory is what that adds to the resident peak. It fails if a ratio is over the limit or a process dies.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod ratios;

fn main() -> lanecl_runtime::Result<std::process::ExitCode> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return ratios::main();
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    panic!("this benchmark measures memory through Linux and glibc");
}
