//! Typed buffers.

use std::marker::PhantomData;
use std::sync::Arc;

use lanecl_runtime::{self as rt, Rect, Window, error};

use crate::memory::Memory;
use crate::{Device, Error, Pod, Result};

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
        self.memory.read(self.window(start, values.len())?, values)
    }

    /// Copies `values` to the elements from index `start` on. It is an error if there are too few.
    pub fn write(&self, start: usize, values: &[T]) -> Result<()> {
        self.memory.write(self.window(start, values.len())?, values)
    }

    /// A copy of all the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = self.memory.room()?;
        self.read(0, &mut values)?;
        Ok(values)
    }

    fn window(&self, start: usize, count: usize) -> Result<Window> {
        let len = self.len();
        if start > len || count > len - start {
            return Err(Error::new(error!(
                InvalidValue,
                "{count} elements from index {start} exceed the buffer's {len}"
            )));
        }
        let rect = Rect::span(start * size_of::<T>(), count * size_of::<T>());
        rect.and_then(|rect| self.memory.inner.bytes(rect)).map_err(Error::new)
    }
}

impl<T: Pod> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Buffer<{}>[{}]", std::any::type_name::<T>(), self.len())
    }
}
