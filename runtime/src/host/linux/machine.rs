//! The machine, from `/proc`, `/sys` and the control groups.

use std::io::Read;
use std::path::Path;

use crate::host::{Domain, Machine};

const CPU: &str = "/sys/devices/system/cpu/cpu0";

pub(crate) fn describe_machine() -> Machine {
    let cpu_info = first_cpu_info().unwrap_or_default();
    let field = |name| {
        let (_, value) = cpu_info.lines().find(|line| line.starts_with(name))?.split_once(':')?;
        Some(value.trim())
    };
    let top_mhz = read_number(format!("{CPU}/cpufreq/cpuinfo_max_freq")).map(|khz| khz as f64 / 1e3);
    let cache_sizes = (0..5).filter_map(|index| read_number(format!("{CPU}/cache/index{index}/size")));
    Machine {
        cpu_name: field("model name").unwrap_or(std::env::consts::ARCH).to_owned(),
        clock_mhz: top_mhz.or_else(|| field("cpu MHz")?.parse().ok()).unwrap_or(0.0) as u32,
        memory: physical_memory().min(control_group_memory().unwrap_or(u64::MAX)),
        cache_size: cache_sizes.max().unwrap_or(0),
        cache_line: read_number(format!("{CPU}/cache/index0/coherency_line_size")).unwrap_or(64) as u32,
    }
}

/// The package, last-level cache and core that a CPU lies in. Each is named by its first CPU.
pub(crate) fn domains_of(cpu: usize) -> [Option<usize>; 3] {
    domains_in(Path::new("/sys/devices/system/cpu"), cpu)
}

fn domains_in(root: &Path, cpu: usize) -> [Option<usize>; 3] {
    let lists = ["topology/core_siblings_list", "cache/index3/shared_cpu_list", "topology/thread_siblings_list"];
    lists.map(|file| first_in_list(&root.join(format!("cpu{cpu}/{file}"))))
}

fn first_in_list(path: &Path) -> Option<usize> {
    std::fs::read_to_string(path).ok()?.split([',', '-', '\n']).next()?.parse().ok()
}

/// A number that CPUs have in common if they lie in one domain.
pub(crate) fn domain_of(cpu: usize, domain: Domain) -> Option<usize> {
    domain_in(Path::new(&format!("/sys/devices/system/cpu/cpu{cpu}")), domain)
}

fn domain_in(cpu: &Path, domain: Domain) -> Option<usize> {
    let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
    match domain {
        Domain::Numa => entries(cpu).find_map(|entry| entry.file_name().to_str()?.strip_prefix("node")?.parse().ok()),
        Domain::Cache(level) => {
            let mut caches = entries(&cpu.join("cache")).map(|entry| entry.path());
            first_in_list(
                &caches.find(|cache| read_number(cache.join("level")) == Some(level.into()))?.join("shared_cpu_list"),
            )
        }
    }
}

/// The kernel makes this file's text on demand, CPU by CPU, so only its start is read.
fn first_cpu_info() -> Option<String> {
    let mut start = [0; 1024];
    let len = std::fs::File::open("/proc/cpuinfo").ok()?.read(&mut start).ok()?;
    Some(String::from_utf8_lossy(&start[..len]).into_owned())
}

fn read_number(path: impl AsRef<Path>) -> Option<u64> {
    let text = std::fs::read_to_string(path).ok()?;
    match text.trim().strip_suffix('K') {
        Some(kib) => Some(kib.parse::<u64>().ok()? << 10),
        None => text.trim().parse().ok(),
    }
}

fn physical_memory() -> u64 {
    // SAFETY: `sysconf` has no precondition.
    let (pages, page_size) = unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    pages.max(0) as u64 * page_size.max(0) as u64
}

fn control_group_memory() -> Option<u64> {
    lowest_memory_limit(&std::fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// The lowest limit on the groups in `membership` and on their ancestors, in either version of the hierarchy.
fn lowest_memory_limit(membership: &str, root: &Path) -> Option<u64> {
    let limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (folder, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        Path::new(group).ancestors().filter_map(|group| read_number(folder.join(group).join(file))).min()
    };
    membership.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_groups_limit_counts() {
        let root = std::env::temp_dir().join(format!("lanecl-cgroup-{}", std::process::id()));
        for (file, text) in
            [("a/memory.max", "1000\n"), ("a/b/memory.max", "max\n"), ("memory/memory.limit_in_bytes", "77\n")]
        {
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), text).unwrap();
        }
        let limits = ["0::/a/b\n", "3:cpu:/a\n2:memory:/docker/x\n", "0::/\n"].map(|m| lowest_memory_limit(m, &root));
        std::fs::remove_dir_all(root).unwrap();
        assert_eq!(limits, [Some(1000), Some(77), None]);
    }

    #[test]
    fn a_domain_is_named_by_its_first_cpu() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("cpu5/topology");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("core_siblings_list"), "1,3,5,7\n").unwrap();
        std::fs::write(folder.join("thread_siblings_list"), "4-5\n").unwrap();
        assert_eq!(domains_in(root.path(), 5), [Some(1), None, Some(4)]);
    }
}
