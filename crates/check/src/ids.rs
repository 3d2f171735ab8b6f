//! From the ids in a trace to work-items.

use lanecl_abi::NdRange;
use lanecl_abi::check::trace::local_id_bits;

#[derive(Clone, Copy)]
pub struct Ids {
    pub range: NdRange,
    /// The dimensions in the order in which ids count through them, unless the launch runs by work-groups. Then an id is
    /// a work-group's linear one above a local one.
    axes: Option<[usize; 3]>,
    pub local_bits: u32,
}

/// Who made an access.
#[derive(Clone, Copy)]
pub struct Agent {
    /// A linear global id.
    pub item: u64,
    pub group: u64,
    /// It is an async copy, and the work-item is its work-group's first.
    pub is_copy: bool,
}

fn linear([x, y, z]: [u64; 3], [width, height, _]: [u64; 3]) -> u64 {
    (z * height + y) * width + x
}

fn position(linear: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [linear % width, linear / width % height, linear / width / height]
}

impl Ids {
    pub fn new(range: NdRange, axes: Option<[usize; 3]>) -> Self {
        Self { range, axes, local_bits: local_id_bits(range.local.iter().product()) }
    }

    /// The first local id that stands for an async copy.
    pub fn first_copy(&self) -> u64 {
        self.range.local.iter().product()
    }

    fn group_counts(&self) -> [u64; 3] {
        [0, 1, 2].map(|d| self.range.global[d].div_ceil(self.range.local[d]))
    }

    pub fn linear_group(&self, position: [u64; 3]) -> u64 {
        linear(position, self.group_counts())
    }

    /// With the launch's offset.
    pub fn global_id(&self, item: u64) -> [u64; 3] {
        let own = position(item, self.range.global);
        [0, 1, 2].map(|d| self.range.offset[d] + own[d])
    }

    pub fn agent(&self, id: u64) -> Agent {
        let NdRange { global, local, .. } = self.range;
        if let Some(axes) = self.axes {
            let (along, mut at) = (position(id, axes.map(|d| global[d])), [0; 3]);
            axes.into_iter().zip(along).for_each(|(d, coordinate)| at[d] = coordinate);
            let group = self.linear_group([0, 1, 2].map(|d| at[d] / local[d]));
            return Agent { item: linear(at, global), group, is_copy: false };
        }
        let (group, own) = (id >> self.local_bits, id & ((1 << self.local_bits) - 1));
        let (corner, is_copy) = (position(group, self.group_counts()), own >= self.first_copy());
        let sizes = [0, 1, 2].map(|d| global[d].saturating_sub(corner[d] * local[d]).clamp(1, local[d]));
        let inside = position(if is_copy { 0 } else { own }, sizes);
        Agent { item: linear([0, 1, 2].map(|d| corner[d] * local[d] + inside[d]), global), group, is_copy }
    }
}
