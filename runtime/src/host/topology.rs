//! Which CPUs are close to each other: those that share a core, then a last-level cache, then a package.

use std::path::Path;

/// The CPU that this thread is on. Linux tells that without a system call.
#[inline]
pub(crate) fn current_cpu() -> usize {
    // SAFETY: the call has no precondition.
    unsafe { libc::sched_getcpu() }.max(0) as usize
}

/// An order of some CPUs in which those that share more are closer.
pub(crate) struct Topology {
    /// By the system's number for a CPU.
    ranks: Vec<u32>,
    count: u32,
}

impl Topology {
    /// It costs a few file reads for each of `cpus`.
    pub(crate) fn of(cpus: Vec<usize>) -> Self {
        Self::read(cpus, Path::new("/sys/devices/system/cpu"))
    }

    fn read(mut cpus: Vec<usize>, root: &Path) -> Self {
        /// Each lists the CPUs of one domain, from the largest to the smallest.
        const DOMAINS: [&str; 3] =
            ["topology/core_siblings_list", "cache/index3/shared_cpu_list", "topology/thread_siblings_list"];
        // A domain is named by its first CPU.
        let domain = |cpu: usize, file: &str| -> Option<usize> {
            let list = std::fs::read_to_string(root.join(format!("cpu{cpu}/{file}"))).ok()?;
            list.split([',', '-', '\n']).next()?.parse().ok()
        };
        cpus.sort_by_cached_key(|&cpu| DOMAINS.map(|file| domain(cpu, file)));
        let mut ranks = vec![0; cpus.iter().max().map_or(0, |last| last + 1)];
        cpus.iter().zip(0..).for_each(|(&cpu, rank)| ranks[cpu] = rank);
        Self { ranks, count: cpus.len().max(1) as u32 }
    }

    /// Which of `parts` equal parts of the order holds `cpu`.
    #[inline]
    pub(crate) fn position_among(&self, cpu: usize, parts: u32) -> u32 {
        self.ranks.get(cpu).map_or(0, |rank| rank * parts / self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpus_that_share_more_are_closer() {
        // Two packages whose CPUs alternate, each with two cores of two threads, and no file for a third-level cache.
        let root = tempfile::tempdir().unwrap();
        for cpu in 0..8 {
            let folder = root.path().join(format!("cpu{cpu}/topology"));
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(folder.join("core_siblings_list"), ["0,2,4,6\n", "1,3,5,7\n"][cpu % 2]).unwrap();
            std::fs::write(folder.join("thread_siblings_list"), format!("{},{}\n", cpu % 4, cpu % 4 + 4)).unwrap();
        }
        let topology = Topology::read((0..8).collect(), root.path());
        assert_eq!([0, 4, 2, 6, 1, 5, 3, 7].map(|cpu| topology.position_among(cpu, 8)), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!([0, 6, 1, 7, 99].map(|cpu| topology.position_among(cpu, 2)), [0, 0, 1, 1, 0]);
    }
}
