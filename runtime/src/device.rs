//! The device: the CPU, or some of its cores.

use crate::host::{Domain, Origin, domain_of, sort_by_closeness};
use crate::{Lock, Result, Settings, ensure};

/// The CPU, or a sub-device. All share one pool, whose threads move to a sub-device's CPUs to run its commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    compute_units: u32,
    part: Option<&'static Part>,
}

#[derive(Debug, PartialEq, Eq)]
struct Part {
    /// Which of the root's compute units it has. Those with neighbouring numbers share the most.
    units: Vec<u32>,
    /// Empty where the system does not say.
    cpus: Vec<usize>,
}

/// The CPUs of each of the root's compute units. Settings and quotas can make the units more or fewer than the CPUs.
fn cpus_of_units() -> Vec<Vec<usize>> {
    let (cpus, units) = (sort_by_closeness(Origin::get().cpus()), Device::root().compute_units as usize);
    let share = |unit: usize| {
        let first = unit * cpus.len() / units;
        cpus.get(first..((unit + 1) * cpus.len() / units).max(first + 1)).unwrap_or_default().to_vec()
    };
    (0..units).map(share).collect()
}

impl Device {
    /// The whole CPU, as far as the affinity mask, the control group and the settings allow.
    pub fn root() -> Self {
        // The compute units are counted from this thread's CPUs, so the workers must get the same.
        Origin::get();
        Self { compute_units: Settings::get().threads, part: None }
    }

    pub fn compute_units(self) -> u32 {
        self.compute_units
    }

    /// The same, for commands that stay on the thread that waits for them.
    pub fn with_one_thread(self) -> Self {
        Self { compute_units: 1, part: None }
    }

    /// Empty if its commands may run anywhere.
    pub(crate) fn cpus(self) -> &'static [usize] {
        self.part.map_or(&[], |part| &part.cpus)
    }

    fn units(self) -> Vec<u32> {
        self.part.map_or_else(|| (0..self.compute_units).collect(), |part| part.units.clone())
    }

    /// Devices are copied freely, so a part lives for good. Equal ones are kept once.
    fn with_units(parts: impl IntoIterator<Item = Vec<u32>>) -> Vec<Self> {
        static KEPT: Lock<Vec<&'static Part>> = Lock::new(Vec::new());
        let (cpus, mut kept) = (cpus_of_units(), KEPT.lock());
        let device = |units: Vec<u32>| {
            let part = Part { cpus: units.iter().flat_map(|&unit| &cpus[unit as usize]).copied().collect(), units };
            let known = kept.iter().copied().find(|known| **known == part);
            let part = known.unwrap_or_else(|| *kept.push_mut(Box::leak(part.into())));
            Self { compute_units: part.units.len() as u32, part: Some(part) }
        };
        parts.into_iter().map(device).collect()
    }

    /// As many sub-devices of `units` compute units as fit.
    pub fn partition_equally(self, units: usize) -> Result<Vec<Self>> {
        let total = self.compute_units as usize;
        ensure!(units > 0, InvalidValue, "a sub-device cannot have 0 compute units");
        ensure!(units <= total, InvalidDevicePartitionCount, "{units} compute units exceed the device's {total}");
        ensure!(units < total, DevicePartitionFailed, "a part of all {total} compute units splits nothing");
        Ok(Self::with_units(self.units().chunks_exact(units).map(Vec::from)))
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
        let mut units = self.units().into_iter();
        Ok(Self::with_units(counts.iter().map(|&count| units.by_ref().take(count).collect())))
    }

    /// One sub-device with these of this device's compute units, which count from 0.
    pub fn partition_by_names(self, names: &[usize]) -> Result<Vec<Self>> {
        let own = self.units();
        let units = std::collections::BTreeSet::from_iter(names.iter().filter_map(|&name| own.get(name).copied()));
        let is_valid = !names.is_empty() && units.len() == names.len();
        ensure!(is_valid, InvalidValue, "{names:?} are not distinct compute units among {}", own.len());
        Ok(Self::with_units([Vec::from_iter(units)]))
    }

    /// Its compute units, grouped by the domain that they lie in.
    fn groups(self, domain: Domain) -> Vec<Vec<u32>> {
        let cpus = cpus_of_units();
        group_by(self.units(), |unit| domain_of(*cpus[unit as usize].first()?, domain))
    }

    /// The kinds of domain of which it spans several, from the largest to the smallest.
    pub fn domains(self) -> Vec<Domain> {
        Domain::ALL.into_iter().filter(|&domain| self.groups(domain).len() > 1).collect()
    }

    pub fn partition_by_domain(self, domain: Domain) -> Result<Vec<Self>> {
        let groups = self.groups(domain);
        ensure!(groups.len() > 1, InvalidValue, "the device does not span several domains of the kind {domain:?}");
        Ok(Self::with_units(groups))
    }
}

fn group_by(units: Vec<u32>, domain: impl Fn(u32) -> Option<usize>) -> Vec<Vec<u32>> {
    let mut groups = std::collections::BTreeMap::<_, Vec<u32>>::new();
    units.into_iter().for_each(|unit| groups.entry(domain(unit)).or_default().push(unit));
    groups.into_values().collect()
}

#[test]
fn units_of_one_domain_need_not_be_neighbours() {
    assert_eq!(group_by((0..6).collect(), |unit| Some(unit as usize / 2 % 2)), [vec![0, 1, 4, 5], vec![2, 3]]);
}
