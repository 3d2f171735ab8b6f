//! Ways to behave like a GPU, so that a program which would fail on one fails here too.

use std::time::Duration;

use crate::config::Config;
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Emulation {
    /// Whether the device gives its type as GPU, for the many programs that take no other.
    pub is_gpu: bool,
    /// Whether it gives its type as CPU. Where it is the only device, it is both.
    pub is_cpu: bool,
    /// For kernels that require none. The compiler's own setting comes first.
    pub sub_group_size: Option<u32>,
    /// Work-items in a group, and along each of its dimensions.
    pub max_group_size: usize,
    /// Bytes for one group.
    pub local_memory: u64,
    pub fp64: bool,
    /// Whether the host sees only copies of memory objects.
    pub separate_memory: bool,
    /// The seed for the order of work-groups.
    pub shuffle: Option<u64>,
    /// How long a launch may run.
    pub time_limit: Option<Duration>,
}

impl Emulation {
    /// The CPU as it is.
    pub const NONE: Self = Self {
        is_gpu: false,
        is_cpu: true,
        sub_group_size: None,
        max_group_size: limits::WORK_GROUP_SIZE,
        local_memory: limits::LOCAL_MEMORY,
        fp64: true,
        separate_memory: false,
        shuffle: None,
        time_limit: None,
    };
    pub const NVIDIA: Self = Self::gpu(32, 1024, 48 << 10);
    pub const AMD: Self = Self::gpu(64, 256, 64 << 10);
    pub const MOBILE: Self = Self { fp64: false, ..Self::gpu(16, 256, 32 << 10) };

    pub const PROFILES: [(&str, Self); 4] =
        [("cpu", Self::NONE), ("nvidia", Self::NVIDIA), ("amd", Self::AMD), ("mobile", Self::MOBILE)];

    /// A kernel that counts on the order of groups may hang in a shuffled one, so there is a time limit too.
    const fn gpu(sub_group_size: u32, max_group_size: usize, local_memory: u64) -> Self {
        Self {
            is_gpu: true,
            is_cpu: false,
            sub_group_size: Some(sub_group_size),
            max_group_size,
            local_memory,
            fp64: true,
            separate_memory: true,
            shuffle: Some(1),
            time_limit: Some(Duration::from_secs(60)),
        }
    }

    pub fn profile(name: &str) -> Option<Self> {
        Self::PROFILES.into_iter().find(|profile| profile.0 == name).map(|profile| profile.1)
    }

    /// Adds what this needs of the compiler.
    pub(crate) fn adapt(&self, config: Config) -> Config {
        Config {
            sub_group_size: config.sub_group_size.or(self.sub_group_size),
            stoppable: config.stoppable || self.time_limit.is_some(),
            keeps_groups: config.keeps_groups || self.shuffle.is_some(),
            ..config
        }
    }
}
