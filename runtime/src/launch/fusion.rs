//! Whether two launches may take turns on the pieces of their range, and still give the same results.

use std::ops::Range;

use lanecl_abi::{Arg, NdRange};
use lanecl_jit::{Footprint, Strided};

use super::{Grid, Kernel};
use crate::stack::run_compiler;
use crate::{Queue, Result};

/// The data of a smaller launch stays in a core's cache anyway.
const FEWEST_ITEMS: u64 = 1 << 15;

/// All the memory that a launch touches.
pub(crate) struct Touches {
    pub(crate) range: NdRange,
    regions: Vec<Region>,
}

struct Region {
    /// No less than all its bytes.
    addresses: Range<i128>,
    writes: bool,
    /// In addresses, not offsets.
    pattern: Option<Strided>,
}

impl Region {
    fn new(Footprint { writes, pattern, .. }: Footprint, arg: &Arg, sizes: [u64; 3]) -> Option<Self> {
        let (start, object) = match *arg {
            Arg::Buffer { address, bytes } => (address as i128, address as i128..(address + bytes) as i128),
            Arg::Pointer(address) => (address as i128, i128::MIN..i128::MAX),
            // An aggregate is private, and an image's pixels are reached through a pointer that is no argument.
            _ => return None,
        };
        let pattern = pattern.map(|it| Strided { bytes: it.bytes.start + start..it.bytes.end + start, ..it });
        let addresses = pattern.as_ref().map_or(object.clone(), |Strided { strides, bytes }| {
            let reaches = || (0..3).map(|axis| strides[axis] * (i128::from(sizes[axis]) - 1));
            let (below, above) =
                (reaches().map(|it| it.min(0)).sum::<i128>(), reaches().map(|it| it.max(0)).sum::<i128>());
            (bytes.start + below).max(object.start)..(bytes.end + above).min(object.end)
        });
        Some(Self { addresses, writes, pattern })
    }

    /// Whether no byte that is written is touched by two different work-items, one through each.
    fn agrees_with(&self, other: &Self, sizes: [u64; 3]) -> bool {
        let are_apart = self.addresses.end <= other.addresses.start || other.addresses.end <= self.addresses.start;
        let joint = || self.pattern.as_ref()?.union(other.pattern.as_ref()?);
        are_apart || !(self.writes || other.writes) || joint().is_some_and(|joint| joint.is_injective(sizes))
    }
}

impl Touches {
    /// Whether each work-item of `later` depends on no work-item of this launch but its namesake.
    pub(crate) fn can_fuse_with(&self, later: &Self) -> bool {
        let sizes = self.range.global;
        sizes == later.range.global
            && self.regions.iter().all(|own| later.regions.iter().all(|it| own.agrees_with(it, sizes)))
    }
}

impl Kernel {
    /// `None` if the launch cannot be fused with any other, or would gain nothing.
    pub(crate) fn touches(&self, queue: &Queue, grid: Grid) -> Result<Option<Touches>> {
        let mut objects = Default::default();
        let values = self.values.lock();
        let is_plain = self.facts().ignores_groups && !self.is_checked() && !self.needs_supervision();
        let is_large = |range: &NdRange| range.global.iter().product::<u64>() >= FEWEST_ITEMS;
        let Some(range) = self.range(queue, grid, &values)?.filter(|range| is_plain && is_large(range)) else {
            return Ok(None);
        };
        let args = self.args(&values, &mut objects)?;
        let footprints = run_compiler(|| Ok(self.executable.code.footprints(self.index, &range, &args)?))?;
        let region = |footprint: Footprint| Region::new(footprint.clone(), &args[footprint.argument], range.global);
        Ok(footprints.and_then(|all| all.into_iter().map(region).collect()).map(|regions| Touches { range, regions }))
    }
}
