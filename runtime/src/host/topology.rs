//! Which CPUs are close to each other: those that share a core, then a last-level cache, then a package.

use super::system::domains_of;

/// What several CPUs may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Numa,
    /// A data cache, by its level.
    Cache(u8),
}

impl Domain {
    pub const ALL: [Self; 5] = [Self::Numa, Self::Cache(4), Self::Cache(3), Self::Cache(2), Self::Cache(1)];
}

pub(crate) fn sort_by_closeness(mut cpus: Vec<usize>) -> Vec<usize> {
    cpus.sort_by_cached_key(|&cpu| domains_of(cpu));
    cpus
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
        Self::sorted(cpus, domains_of)
    }

    fn sorted(mut cpus: Vec<usize>, domains: impl Fn(usize) -> [Option<usize>; 3]) -> Self {
        cpus.sort_by_cached_key(|&cpu| domains(cpu));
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
        // Two packages whose CPUs alternate, each with two cores of two threads, and no third-level cache.
        let topology = Topology::sorted((0..8).collect(), |cpu| [Some(cpu % 2), None, Some(cpu % 4)]);
        assert_eq!([0, 4, 2, 6, 1, 5, 3, 7].map(|cpu| topology.position_among(cpu, 8)), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!([0, 6, 1, 7, 99].map(|cpu| topology.position_among(cpu, 2)), [0, 0, 1, 1, 0]);
    }
}
