//! The index space of a launch: its checks, and the choice of a local size.

use lanecl_abi::NdRange;

use crate::limits::WORK_GROUP_MULTIPLE;
use crate::{Result, bail, ensure};

/// With no more work-items than this for each compute unit, groups that fill vectors would leave threads idle.
const FEW_ITEMS: u64 = 2 * WORK_GROUP_MULTIPLE as u64;

/// A range as the host gives it. All three have the same length, which is the number of dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a> {
    pub offset: Option<&'a [usize]>,
    pub global: &'a [usize],
    pub local: Option<&'a [usize]>,
}

/// A [`Grid`] that can be kept. Only the first `dimensions` of each size count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OwnedGrid {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

impl OwnedGrid {
    pub fn new(grid: Grid) -> Result<Self> {
        grid.check_lengths()?;
        let padded = |sizes: &[usize]| std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(0));
        let (offset, global) = (padded(grid.offset.unwrap_or_default()), padded(grid.global));
        Ok(Self { dimensions: grid.global.len(), offset, global, local: grid.local.map(padded) })
    }

    pub fn get(&self) -> Grid<'_> {
        let used = ..self.dimensions;
        Grid {
            offset: Some(&self.offset[used]),
            global: &self.global[used],
            local: self.local.as_ref().map(|it| &it[used]),
        }
    }
}

/// What a kernel and a device ask of a range.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) required: Option<[u64; 3]>,
    /// How many sub-groups a work-group must have, and their size.
    pub(super) sub_groups: Option<(u32, u32)>,
    pub(super) uniform: bool,
    pub(super) ignores_groups: bool,
    pub(super) prefers_small_groups: bool,
    pub(super) compute_units: u32,
    pub(super) max_group_size: u64,
    pub(super) max_item_sizes: [u64; 3],
}

impl Grid<'_> {
    pub fn check_dimensions(count: usize) -> Result<()> {
        ensure!((1..=3).contains(&count), InvalidWorkDimension, "a range has 1 to 3 dimensions, not {count}");
        Ok(())
    }

    #[inline]
    fn check_lengths(self) -> Result<()> {
        let dimensions = self.global.len();
        Self::check_dimensions(dimensions)?;
        for (name, sizes) in [("offset", self.offset), ("local size", self.local)] {
            let count = sizes.map_or(dimensions, <[_]>::len);
            ensure!(count == dimensions, InvalidWorkDimension, "the {name} has {count} dimensions, not {dimensions}");
        }
        Ok(())
    }

    /// The range to run, or `None` if it is empty.
    pub(super) fn resolve(self, rules: Rules) -> Result<Option<NdRange>> {
        self.check_lengths()?;
        let dimensions = self.global.len();
        let widen = |sizes: &[usize], rest| std::array::from_fn(|axis| sizes.get(axis).map_or(rest, |&n| n as u64));
        let (global, offset): ([u64; 3], _) = (widen(self.global, 1), widen(self.offset.unwrap_or_default(), 0));
        if global.contains(&0) {
            return Ok(None);
        }
        let Some(items) = product(global) else {
            bail!(InvalidGlobalWorkSize, "global size {:?} has more than 2^64 work-items", self.global);
        };
        for (size, offset) in global.into_iter().zip(offset) {
            ensure!(size.checked_add(offset).is_some(), InvalidGlobalOffset, "offset {offset} plus {size} overflows");
        }
        let of_sub_groups = rules.sub_groups.map(|(count, size)| [u64::from(count) * u64::from(size), 1, 1]);
        let local = match self.local.map(|local| widen(local, 1)).or(rules.required).or(of_sub_groups) {
            Some(local) => check_local(local, global, dimensions, rules)?,
            None if rules.prefers_small_groups && items <= FEW_ITEMS * u64::from(rules.compute_units) => {
                spread(global, rules).unwrap_or_else(|| choose_local(global, items, rules))
            }
            None => choose_local(global, items, rules),
        };
        Ok(Some(NdRange { dimensions: dimensions as u32, offset, global, local }))
    }
}

fn product([x, y, z]: [u64; 3]) -> Option<u64> {
    x.checked_mul(y)?.checked_mul(z)
}

fn check_local(local: [u64; 3], global: [u64; 3], dimensions: usize, rules: Rules) -> Result<[u64; 3]> {
    let most = rules.max_group_size;
    let shown = &local[..dimensions];
    if let Some(required) = rules.required {
        let matches = local == required && required[dimensions..].iter().all(|&size| size == 1);
        ensure!(matches, InvalidWorkGroupSize, "local size {shown:?} is not the kernel's required {required:?}");
    }
    let sides = rules.max_item_sizes;
    let fits = local.iter().zip(sides).all(|(&size, side)| size <= side);
    ensure!(fits, InvalidWorkItemSize, "local size {shown:?} exceeds {sides:?}");
    let items: u64 = local.iter().product();
    ensure!((1..=most).contains(&items), InvalidWorkGroupSize, "local size {shown:?} is not 1 to {most} work-items");
    if let Some((count, size)) = rules.sub_groups {
        let matches = items.div_ceil(size.into()) == u64::from(count);
        ensure!(matches, InvalidWorkGroupSize, "local size {shown:?} is not the required {count} sub-groups of {size}");
    }
    if rules.uniform {
        for (local, global) in local.into_iter().zip(global) {
            let divides = global.is_multiple_of(local);
            ensure!(divides, InvalidWorkGroupSize, "local size {local} does not divide global size {global}");
        }
    }
    Ok(local)
}

/// As many groups as can all run at once, so that a work-item may still wait for any other.
fn spread(global: [u64; 3], rules: Rules) -> Option<[u64; 3]> {
    let mut threads = u64::from(rules.compute_units);
    let local = global.map(|size| {
        let groups = (1..=threads.min(size)).rev().find(|&groups| size.is_multiple_of(groups)).unwrap_or(1);
        threads /= groups;
        size / groups
    });
    let fits = local.iter().zip(rules.max_item_sizes).all(|(&size, side)| size <= side);
    (fits && local.iter().product::<u64>() <= rules.max_group_size).then_some(local)
}

/// Groups that fill their vectors along x, and are many enough for the threads to balance.
fn choose_local(global: [u64; 3], items: u64, rules: Rules) -> [u64; 3] {
    const MULTIPLE: u64 = WORK_GROUP_MULTIPLE as u64;
    let target =
        1 << (items / (4 * u64::from(rules.compute_units))).clamp(2 * MULTIPLE, 256).min(rules.max_group_size).ilog2();
    let mut room: u64 = target;
    let local = [0, 1, 2].map(|axis| {
        let (size, most) = (global[axis], room.min(1 << rules.max_item_sizes[axis].ilog2()));
        let power_of_two = most.min(1 << size.trailing_zeros());
        // The search is slow beside a small launch, so it is skipped where it cannot help.
        let is_good = power_of_two >= room.min(MULTIPLE) || rules.ignores_groups;
        let divisor = || (1..=most.min(size)).rev().find(|&divisor| size.is_multiple_of(divisor)).unwrap_or(1);
        let local = if is_good { power_of_two } else { divisor() };
        room = 1 << (room / local).ilog2();
        local
    });
    if rules.ignores_groups || local.iter().product::<u64>() >= MULTIPLE / 2 {
        return local;
    }
    // No useful divisor, as with a prime: have a ragged last group, or one group for each row.
    match global[0] {
        width if !rules.uniform => [width.min(target).min(rules.max_item_sizes[0]), 1, 1],
        width if width > local[0] && width <= rules.max_group_size.min(rules.max_item_sizes[0]) => [width, 1, 1],
        _ => local,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Code;

    const RULES: Rules = Rules {
        required: None,
        sub_groups: None,
        uniform: true,
        ignores_groups: false,
        prefers_small_groups: false,
        compute_units: 2,
        max_group_size: 1024,
        max_item_sizes: [1024, 1024, 64],
    };

    fn local(global: &[usize], local: Option<&[usize]>, rules: Rules) -> Result<[u64; 3]> {
        Ok(Grid { offset: None, global, local }.resolve(rules)?.unwrap().local)
    }

    #[test]
    fn a_chosen_size_divides_and_fits() {
        for global in (1..300).flat_map(|x| [[x, 1, 1], [x * 37, 6, 1], [3, x, 1000]]) {
            for rules in [1, 24, 256, 1024].map(|max_group_size| Rules { max_group_size, ..RULES }) {
                let chosen = local(&global, None, rules).unwrap().map(|size| size as usize);
                assert!(local(&global, Some(&chosen), rules).is_ok(), "{chosen:?} for {global:?}");
            }
        }
    }

    #[test]
    fn a_prime_still_fills_vectors() {
        assert_eq!(local(&[1009], None, RULES).unwrap(), [1009, 1, 1]);
        assert_eq!(local(&[100_003], None, Rules { uniform: false, ..RULES }).unwrap(), [256, 1, 1]);
        assert_eq!(local(&[1, 4096], None, RULES).unwrap(), [1, 256, 1]);
    }

    #[test]
    fn few_work_items_that_may_wait_are_spread_over_the_threads() {
        let rules = Rules { ignores_groups: true, prefers_small_groups: true, compute_units: 4, ..RULES };
        let chosen = [&[4][..], &[2, 2], &[24]].map(|global| local(global, None, rules).unwrap());
        assert_eq!(chosen, [[1, 1, 1], [1, 1, 1], [6, 1, 1]]);
    }

    #[test]
    fn bad_sizes_are_explained() {
        let error = local(&[100], Some(&[48]), RULES).unwrap_err();
        assert_eq!(error.to_string(), "CL_INVALID_WORK_GROUP_SIZE: local size 48 does not divide global size 100");
        assert_eq!(local(&[2048], Some(&[2048]), RULES).unwrap_err().code(), Code::InvalidWorkItemSize);
        assert_eq!(local(&[64, 64], Some(&[64, 64]), RULES).unwrap_err().code(), Code::InvalidWorkGroupSize);
        assert_eq!(local(&[usize::MAX, 2], None, RULES).unwrap_err().code(), Code::InvalidGlobalWorkSize);
    }
}
