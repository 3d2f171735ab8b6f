//! The device: the CPU, or a share of its cores.

use crate::host::Origin;
use crate::{Result, Settings, ensure};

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
}
