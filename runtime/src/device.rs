//! The device: the CPU, or a share of its cores.

use crate::host::{Machine, Origin};
use crate::{Result, Settings, ensure};

/// The limits that do not depend on the machine.
pub mod limits {
    /// Work-items in a group, and along each of its dimensions. An [`crate::Emulation`] may allow fewer.
    pub const WORK_GROUP_SIZE: usize = 1024;
    /// A group whose size is a multiple of this fills its vectors.
    pub const WORK_GROUP_MULTIPLE: usize = 16;
    pub use lanecl_jit::SUB_GROUP_SIZES;
    /// Constant buffers, images, samplers or pipes among one kernel's arguments.
    pub const OBJECT_ARGUMENTS: u32 = 128;
    /// Bytes in a constant buffer.
    pub const CONSTANT_BUFFER: u64 = 32 << 20;
    /// Bytes in a program-scope variable.
    pub const GLOBAL_VARIABLE: usize = 1 << 20;
    /// Bytes of local memory for one group. An [`crate::Emulation`] may allow fewer.
    pub const LOCAL_MEMORY: u64 = 256 << 10;
    /// Bytes of arguments for one kernel.
    pub const PARAMETER_SIZE: usize = 4096;
    /// Bytes that one launch may print.
    pub const PRINTF_BUFFER: usize = 16 << 20;
    /// The alignment of buffers and of sub-buffers' origins: that of `long16`.
    pub const BUFFER_ALIGNMENT: usize = 128;
    /// Pixels along a side of a 1D or 2D image.
    pub const IMAGE_2D_SIDE: usize = 16384;
    /// Pixels along a side of a 3D image.
    pub const IMAGE_3D_SIDE: usize = 2048;
    /// Images in an array.
    pub const IMAGE_ARRAY_SIZE: usize = 2048;
    /// Pixels in a 1D image over a buffer.
    pub const IMAGE_BUFFER_SIZE: usize = 1 << 26;
    /// Bytes in a pipe's packet.
    pub const PIPE_PACKET_SIZE: u32 = 1024;
}

/// The CPU, or a sub-device. All share one pool: a sub-device bounds the threads that each of its commands uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    compute_units: u32,
}

impl Device {
    /// The whole CPU, as far as the affinity mask, the control group and the settings allow.
    pub fn root() -> Self {
        // The compute units are counted from this thread's CPUs, so the workers must get the same.
        Origin::get();
        Self { compute_units: Settings::get().threads }
    }

    pub fn compute_units(self) -> u32 {
        self.compute_units
    }

    /// As many sub-devices of `units` compute units as fit.
    pub fn partition_equally(self, units: usize) -> Result<Vec<Self>> {
        let total = self.compute_units as usize;
        ensure!(units > 0, InvalidValue, "a sub-device cannot have 0 compute units");
        ensure!(units <= total, InvalidDevicePartitionCount, "{units} compute units exceed the device's {total}");
        ensure!(units < total, DevicePartitionFailed, "a part of all {total} compute units splits nothing");
        Ok(vec![Self { compute_units: units as u32 }; total / units])
    }

    /// One sub-device for each count of compute units.
    pub fn partition_by_counts(self, counts: &[usize]) -> Result<Vec<Self>> {
        let total = self.compute_units as usize;
        let asked = counts.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
        ensure!(
            asked <= total && !counts.is_empty() && !counts.contains(&0),
            InvalidDevicePartitionCount,
            "the counts {counts:?} do not partition {total} compute units"
        );
        Ok(counts.iter().map(|&count| Self { compute_units: count as u32 }).collect())
    }

    /// The size of the largest memory object.
    pub fn max_allocation() -> usize {
        (Machine::get().memory as usize / 4).next_multiple_of(1 << 20).max(SMALLEST_MAX_ALLOCATION)
    }

    /// Whether a memory object may have `size` bytes. Small ones need no look at the machine.
    pub(crate) fn can_allocate(size: usize) -> bool {
        size <= SMALLEST_MAX_ALLOCATION || size <= Self::max_allocation()
    }
}

/// The least that the specification allows.
const SMALLEST_MAX_ALLOCATION: usize = 32 << 20;
