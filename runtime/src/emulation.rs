//! Ways to behave like a GPU, so that a program which would fail on one fails here too.

use std::time::Duration;

use enumset::{EnumSet, EnumSetType};

use crate::config::Config;
use crate::host::Machine;
use crate::like::{self, Description, Limit, Vendor};
use crate::limits;

/// What the specification allows and a GPU does, though a CPU would not.
#[derive(Debug, EnumSetType)]
pub enum Hazard {
    /// New buffers, images, shared memory and local memory hold garbage.
    Garbage,
    /// Math is about as inexact as it may be.
    Precision,
    /// A command starts only when the host waits for it, or for one that depends on it.
    Late,
}

impl Hazard {
    pub const NAMES: [&str; 3] = ["garbage", "precision", "late"];

    /// Reads `0`, `1` or `all`, or names with commas between them.
    pub(crate) fn parse_set(text: &str) -> Option<EnumSet<Self>> {
        let named = |word: &str| EnumSet::<Self>::all().iter().find(|&it| Self::NAMES[it as usize] == word.trim());
        match text {
            "0" => Some(EnumSet::empty()),
            "1" | "all" => Some(EnumSet::all()),
            _ => text.split(',').map(named).collect(),
        }
    }
}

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
    /// The device whose other limits and features it has.
    pub like: Option<&'static Description>,
    /// Whether it also takes that one's name and vendor.
    pub impersonates: bool,
    pub hazards: EnumSet<Hazard>,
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
        like: None,
        impersonates: false,
        hazards: EnumSet::empty(),
    };

    pub const PROFILES: [&str; 4] = ["cpu", like::NAMED[0].0, like::NAMED[1].0, like::NAMED[2].0];

    pub fn profile(name: &str) -> Option<Self> {
        let file = like::NAMED.iter().find(|(own, _)| *own == name).map(|(_, text)| text.as_bytes());
        let described = file.and_then(|bytes| Description::parse(bytes).ok()).map(|all| Self::like(all[0]));
        described.or((name == "cpu").then_some(Self::NONE))
    }

    /// A kernel that counts on the order of groups may hang in a shuffled one, so there is a time limit too.
    pub fn like(device: &'static Description) -> Self {
        let widths = ["WARP_SIZE_NV", "WAVEFRONT_WIDTH_AMD", "PREFERRED_WORK_GROUP_SIZE_MULTIPLE"];
        let listed: Vec<u64> = device.numbers("SUB_GROUP_SIZES_INTEL").collect();
        let sizes = widths.into_iter().filter_map(|query| device.number(query)).chain(listed.iter().copied().rev());
        let mut sizes = sizes.filter(|size| listed.is_empty() || listed.contains(size)).map(|size| size as u32);
        let at_most = |query: &str, most: u64| device.number(query).unwrap_or(most).min(most);
        Self {
            is_gpu: device.is_gpu(),
            is_cpu: !device.is_gpu(),
            sub_group_size: sizes.find(|size| limits::SUB_GROUP_SIZES.contains(size)),
            max_group_size: at_most("MAX_WORK_GROUP_SIZE", limits::WORK_GROUP_SIZE as u64) as usize,
            local_memory: at_most("LOCAL_MEM_SIZE", limits::LOCAL_MEMORY),
            fp64: device.has("cl_khr_fp64"),
            separate_memory: !device.truth("HOST_UNIFIED_MEMORY").unwrap_or(!device.is_gpu()),
            shuffle: Some(1),
            time_limit: Some(Duration::from_secs(60)),
            like: Some(device),
            ..Self::NONE
        }
    }

    pub fn vendor(&self) -> Option<&'static Vendor> {
        self.like.map(|device| device.vendor)
    }

    /// What the query answers.
    pub fn limit(&self, limit: Limit) -> u64 {
        let (query, own, most) = limit.row();
        self.like.and_then(|device| device.number(query)).map_or(own, |theirs| theirs.min(most))
    }

    /// What a described device really holds a program to.
    pub(crate) fn enforced(&self, limit: Limit) -> Option<u64> {
        self.vendor().filter(|vendor| !vendor.ignored_limits.contains(&limit)).map(|_| self.limit(limit))
    }

    /// What a program may use: the limit or, if the described device ignores that, the most that we can do.
    pub(crate) fn tolerated(&self, limit: Limit) -> u64 {
        let is_ignored = self.vendor().is_some_and(|vendor| vendor.ignored_limits.contains(&limit));
        if is_ignored { limit.row().2 } else { self.limit(limit) }
    }

    /// Whether the answer to a query has a flag that ours has. A description that lacks the query leaves ours.
    pub fn has_flag(&self, query: &str, name: &str) -> bool {
        self.like.is_none_or(|device| device.text(query).is_none() || device.flag(query, name))
    }

    /// For `COARSE_GRAIN_BUFFER` and its kin.
    pub fn has_shared_memory(&self, capability: &str) -> bool {
        self.like.is_none_or(|device| device.flag("SVM_CAPABILITIES", &format!("CL_DEVICE_SVM_{capability}")))
    }

    pub fn has_non_uniform_groups(&self) -> bool {
        self.like.is_none_or(|it| it.truth("NON_UNIFORM_WORK_GROUP_SUPPORT").unwrap_or(it.version.0 == 2))
    }

    pub fn can_partition(&self) -> bool {
        self.like.is_none_or(|it| {
            it.text("PARTITION_PROPERTIES").is_some_and(|ways| ways.to_lowercase().contains("equally"))
        })
    }

    /// Along each dimension.
    pub fn max_item_sizes(&self) -> [u64; 3] {
        let mut theirs = self.like.into_iter().flat_map(|device| device.numbers("MAX_WORK_ITEM_SIZES"));
        let most = if self.like.is_some() { limits::WORK_GROUP_SIZE } else { self.max_group_size } as u64;
        [(); 3].map(|()| theirs.next().unwrap_or(self.max_group_size as u64).clamp(1, most))
    }

    /// The largest work-group that a kernel's query gives, and that a launch without a local size gets.
    pub fn kernel_group_size(&self) -> u64 {
        self.vendor().and_then(|vendor| vendor.kernel_group_size).unwrap_or(u64::MAX).min(self.max_group_size as u64)
    }

    /// A work-item must need less.
    pub(crate) fn max_private_bytes(&self) -> u64 {
        let limit = self.like.and_then(|device| {
            let (most, items) = device.vendor.private_bytes?;
            let all_items = items.saturating_mul(device.number("MAX_COMPUTE_UNITS")?);
            Some(most.min(device.number("GLOBAL_MEM_SIZE")?.checked_div(all_items)?))
        });
        limit.unwrap_or(u64::MAX)
    }

    pub fn global_memory(&self) -> u64 {
        self.like.and_then(|device| device.number("GLOBAL_MEM_SIZE")).unwrap_or(u64::MAX).min(Machine::get().memory)
    }

    /// The size of the largest memory object.
    pub fn max_allocation(&self) -> usize {
        let own = (Machine::get().memory as usize / 4).next_multiple_of(1 << 20).max(SMALLEST_MAX_ALLOCATION);
        self.like.and_then(|device| device.number("MAX_MEM_ALLOC_SIZE")).map_or(own, |theirs| own.min(theirs as usize))
    }

    /// Whether a memory object may have `size` bytes. Small ones need no look at the machine.
    pub(crate) fn can_allocate(&self, size: usize) -> bool {
        (size <= SMALLEST_MAX_ALLOCATION && self.like.is_none()) || size <= self.max_allocation()
    }

    pub fn device_name(&self) -> String {
        match self.like.filter(|_| self.impersonates) {
            Some(device) => device.name().into(),
            None => format!("lanecl on {}", Machine::get().cpu_name),
        }
    }

    /// Adds what this needs of the compiler.
    pub(crate) fn adapt(&self, config: Config) -> Config {
        Config {
            sub_group_size: config.sub_group_size.or(self.sub_group_size),
            stoppable: config.stoppable || self.time_limit.is_some(),
            keeps_groups: config.keeps_groups || self.shuffle.is_some(),
            garbles_local_memory: self.hazards.contains(Hazard::Garbage),
            ..config
        }
    }
}

/// The least that the specification allows.
const SMALLEST_MAX_ALLOCATION: usize = 32 << 20;
