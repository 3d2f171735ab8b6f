//! The index space of a launch.

use lanecl_runtime::Grid;

/// The work-items of a launch, in `N` dimensions: 1, 2 or 3. A number or an array converts to one, as the global size.
///
/// ```
/// use lanecl::{Arg, Device, Range, args};
///
/// let source = "kernel void reverse_groups(global int *x, local int *tile) {
///     tile[get_local_id(0)] = x[get_global_id(0)];
///     barrier(CLK_LOCAL_MEM_FENCE);
///     x[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
/// }";
/// let kernel = Device::new().build(source)?.kernel("reverse_groups")?;
/// let mut x = [1, 2, 3, 4, 5, 6];
/// kernel.launch(Range::new([6]).local([3]), args![&mut x, Arg::local::<i32>(3)])?;
/// assert_eq!(x, [3, 2, 1, 6, 5, 4]);
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Range<const N: usize> {
    global: [usize; N],
    local: Option<[usize; N]>,
    offset: [usize; N],
}

impl<const N: usize> Range<N> {
    /// A range of this global size. The device chooses the size of a work-group. If it is empty, nothing runs.
    pub const fn new(global: [usize; N]) -> Self {
        Self { global, local: None, offset: [0; N] }
    }

    /// Sets the size of a work-group. Before OpenCL C 2.0, it must divide the global size.
    pub const fn local(self, local: [usize; N]) -> Self {
        Self { local: Some(local), ..self }
    }

    /// Sets the first global id.
    pub const fn offset(self, offset: [usize; N]) -> Self {
        Self { offset, ..self }
    }

    pub(crate) fn grid(&self) -> Grid<'_> {
        Grid { offset: Some(&self.offset), global: &self.global, local: self.local.as_ref().map(|local| &local[..]) }
    }
}

impl From<usize> for Range<1> {
    fn from(global: usize) -> Self {
        Self::new([global])
    }
}

impl<const N: usize> From<[usize; N]> for Range<N> {
    fn from(global: [usize; N]) -> Self {
        Self::new(global)
    }
}
