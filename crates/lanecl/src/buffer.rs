//! Typed buffers.

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use lanecl_runtime::{self as rt, Rect, Usage, ensure};

use crate::element::Element;
use crate::memory::{Extent, Memory};
use crate::{Arg, Device, Error, Pod, Region, Result};

/// An array that belongs to a [`Device`], and that kernels can read and write.
///
/// Unlike a slice, it can go to a [launch that does not block](crate::Kernel::enqueue). Reading or writing it first
/// waits for the launches that were given it. A launch keeps it alive.
///
/// ```
/// use lanecl::{Device, args};
///
/// let device = Device::new();
/// let x = device.buffer_from(&[1, 2, 3])?;
/// x.write(2, &[7])?;
/// device.build("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }")?
///     .kernel("twice")?
///     .launch(x.len(), args![&x])?;
/// assert_eq!(x.to_vec()?, [2, 4, 14]);
/// # Ok::<(), lanecl::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) memory: Arc<Memory>,
    elements: PhantomData<T>,
}

impl Device {
    /// A buffer of `len` zeroes.
    ///
    /// # Errors
    /// If it would be empty, which OpenCL does not allow, or too large for the machine.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let inner =
            rt::Memory::zeroed(self.context().clone(), len.saturating_mul(size_of::<T>())).map_err(Error::new)?;
        Ok(Buffer { memory: Memory::new(self, inner), elements: PhantomData })
    }

    /// A buffer with a copy of `values`. It fails as [`Device::buffer`] does.
    pub fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.buffer(values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }
}

impl<T: Pod> Buffer<T> {
    /// The number of elements, which is never 0.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.memory.inner.size() / size_of::<T>()
    }

    /// Fills `values` with the elements from index `start` on. It is an error if there are too few.
    pub fn read(&self, start: usize, values: &mut [T]) -> Result<()> {
        self.slice(start..start.saturating_add(values.len()))?.read(values)
    }

    /// Copies `values` to the elements from index `start` on. It is an error if there are too few.
    pub fn write(&self, start: usize, values: &[T]) -> Result<()> {
        self.slice(start..start.saturating_add(values.len()))?.write(values)
    }

    /// A copy of all the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Region::from(self).to_vec()
    }

    /// Sets each element to `value`.
    pub fn fill(&self, value: T) -> Result<()> {
        Region::from(self).fill(value)
    }

    /// Copies a buffer, an image or a [`Region`] of the same size over it.
    pub fn copy_from(&self, source: impl Into<Region<T>>) -> Result<()> {
        Region::from(self).copy_from(source)
    }

    /// A range of its elements, to copy or fill.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Region<T>> {
        let rect = self.bytes(range).and_then(|bytes| Rect::span(bytes.start, bytes.len())).map_err(Error::new)?;
        Ok(Region::new(&self.memory, Extent::Bytes(rect)))
    }

    /// A box of `size` at `origin`, where the buffer is taken as an array of `shape`. Each has 1 to 3 numbers, and the first
    /// is along a row, as in a [`Range`](crate::Range).
    pub fn rect<const N: usize>(&self, shape: [usize; N], origin: [usize; N], size: [usize; N]) -> Result<Region<T>> {
        let rect = || {
            let is_inside = (0..N).all(|axis| origin[axis] <= shape[axis] && size[axis] <= shape[axis] - origin[axis]);
            ensure!(is_inside, InvalidValue, "a box of {size:?} at {origin:?} is outside the shape {shape:?}");
            let in_bytes = |[x, y, z]: [usize; 3]| [x.saturating_mul(size_of::<T>()), y, z];
            let [row, rows, _] = in_bytes(padded(shape, 1));
            Rect::new(in_bytes(padded(origin, 0)), in_bytes(padded(size, 1)), row, row.saturating_mul(rows))
        };
        Region::new(&self.memory, Extent::Bytes(rect().map_err(Error::new)?)).checked()
    }

    /// A buffer that is a range of this one. Commands on the two take turns.
    ///
    /// ```
    /// let whole = lanecl::Device::new().buffer::<f32>(64)?;
    /// whole.sub_buffer(32..34)?.fill(1.0)?;
    /// assert_eq!(whole.slice(31..35)?.to_vec()?, [0.0, 1.0, 1.0, 0.0]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    ///
    /// # Errors
    /// As in OpenCL, if the range is empty or does not start at a multiple of 128 bytes, or this is itself a sub-buffer.
    pub fn sub_buffer(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let Memory { inner, turn, device } = &*self.memory;
        let inner = self.bytes(range).and_then(|bytes| inner.sub_buffer(Usage::ALL, bytes.start, bytes.len()));
        let memory = Memory { inner: inner.map_err(Error::new)?, turn: turn.clone(), device: device.clone() };
        Ok(Self { memory: Arc::new(memory), elements: PhantomData })
    }

    fn bytes(&self, range: impl RangeBounds<usize>) -> rt::Result<Range<usize>> {
        let len = self.len();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len.max(start),
        };
        ensure!(start <= end, InvalidValue, "the range {start}..{end} runs backwards");
        ensure!(end <= len, InvalidValue, "{} elements from index {start} exceed the buffer's {len}", end - start);
        Ok(start * size_of::<T>()..end * size_of::<T>())
    }
}

/// Three numbers, with `filler` for those that are missing.
pub(crate) fn padded<const N: usize>(numbers: [usize; N], filler: usize) -> [usize; 3] {
    const { assert!(1 <= N && N <= 3, "a box has 1 to 3 dimensions") };
    std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(filler))
}

impl<T: Pod> From<&Buffer<T>> for Arg<'_> {
    fn from(buffer: &Buffer<T>) -> Self {
        Self::memory(&buffer.memory, Some(Element::of::<T>()))
    }
}

impl<T: Pod> From<&Buffer<T>> for Region<T> {
    fn from(buffer: &Buffer<T>) -> Self {
        buffer.slice(..).expect("a buffer holds all its elements")
    }
}

impl<T: Pod> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Buffer<{}>[{}]", std::any::type_name::<T>(), self.len())
    }
}
