//! Dividing a range into boxes that each need one variant.

use lanecl_abi::NdRange;
use lanecl_jit::{Layout, MOST_ROWS, Summary, axes};
use smallvec::SmallVec;

/// A box of the range that one variant can run.
pub struct Subrange {
    pub layout: Layout,
    pub local: [u64; 3],
    pub start: [u64; 3],
    /// Work-groups, or work-items, along each axis.
    pub sizes: [u64; 3],
}

/// A box for each size of work-group: up to eight, when the local size divides no dimension.
pub fn by_groups(range: &NdRange) -> SmallVec<[Subrange; 2]> {
    let whole = [0, 1, 2].map(|d| range.global[d] / range.local[d]);
    let rest = [0, 1, 2].map(|d| range.global[d] % range.local[d]);
    let corner = |corner: usize| {
        let pick =
            |inner: [u64; 3], edge: [u64; 3]| [0, 1, 2].map(|d| if corner >> d & 1 == 0 { inner[d] } else { edge[d] });
        let subrange = Subrange {
            layout: Layout::Groups,
            local: pick(range.local, rest),
            start: pick([0; 3], whole),
            sizes: pick(whole, [1; 3]),
        };
        (!subrange.local.contains(&0) && !subrange.sizes.contains(&0)).then_some(subrange)
    };
    (0..if rest == [0; 3] { 1 } else { 8 }).filter_map(corner).collect()
}

/// The whole vectors of each row, and their ragged ends. In short rows, one variant that checks its lanes does both.
pub fn by_rows(
    range: &NdRange,
    summary: &Summary,
    most_lanes: u32,
    threads: u32,
    has_loops: bool,
) -> SmallVec<[Subrange; 2]> {
    const LONG_ROW: u64 = 192;
    let longest = (0..3).rev().max_by_key(|&d| range.global[d]).unwrap_or(0);
    let (lanes, best) = (summary.lanes, Some(summary.lane_dimension).filter(|&d| range.global[d] >= 8));
    let dimension = best.or((0..3).find(|&d| range.global[d] >= 4)).unwrap_or(longest);
    let [width, height, depth] = axes(dimension).map(|d| range.global[d]);
    // Wider vectors are no use if they leave a thread without one. With a loop, one work-item may be worth a thread.
    let per_thread =
        (width * height * depth / u64::from(threads)).clamp(if has_loops { 1 } else { 8 }, most_lanes.into());
    let widest = lanes.map_or(width.min(1 << per_thread.ilog2()).next_power_of_two(), u64::from);
    // Narrower vectors that fill a row are better than wider ones with a ragged end.
    let filling = 1 << width.trailing_zeros();
    let widest = if lanes.is_none() && filling >= 16 && width < 4 * LONG_ROW { widest.min(filling) } else { widest };
    let tallest = if has_loops && summary.outer_ids {
        1 << (height / u64::from(threads)).clamp(1, MOST_ROWS.into()).ilog2()
    } else {
        1
    };
    let subrange = |start: u64, end: u64, ragged: bool| Subrange {
        layout: Layout::Range { dimension, widest: widest as u32, ragged, tallest },
        local: range.local,
        start: [start, 0, 0],
        sizes: [end - start, height, depth],
    };
    let whole = width - width % widest;
    match whole < width {
        true if width >= LONG_ROW => [subrange(0, whole, false), subrange(whole, width, true)].into(),
        ragged => std::iter::once(subrange(0, width, ragged)).collect(),
    }
}
