//! Typed buffers.

use std::marker::PhantomData;
use std::sync::Arc;

use lanecl_runtime::{Command, Memory, Rect, Window};

use crate::{Device, Error, Pod, Result};

/// An array that kernels can read and write.
pub struct Buffer<T> {
    pub(crate) memory: Arc<Memory>,
    device: Device,
    elements: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn zeroed(device: &Device, len: usize) -> Result<Self> {
        let memory =
            Memory::zeroed(device.queue.context().clone(), len.saturating_mul(size_of::<T>())).map_err(Error)?;
        Ok(Self { memory, device: device.clone(), elements: PhantomData })
    }

    /// The number of elements, which is never 0.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.memory.size() / size_of::<T>()
    }

    /// Copies the elements from index `start` on into `values`.
    pub fn read(&self, start: usize, values: &mut [T]) -> Result<()> {
        // SAFETY: `values` is borrowed until the copy has ended, and any bytes are a valid `T`.
        let [ours, theirs] = unsafe { self.windows(start, values) }.map_err(Error)?;
        self.device.run(Command::copy(ours, theirs).map_err(Error)?).map(drop)
    }

    /// Copies `values` to the elements from index `start` on.
    pub fn write(&self, start: usize, values: &[T]) -> Result<()> {
        // SAFETY: `values` is borrowed until the copy has ended, and is only read.
        let [ours, theirs] = unsafe { self.windows(start, std::ptr::from_ref(values).cast_mut()) }.map_err(Error)?;
        self.device.run(Command::copy(theirs, ours).map_err(Error)?).map(drop)
    }

    /// A copy of all the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.len()];
        self.read(0, &mut values)?;
        Ok(values)
    }

    /// # Safety
    /// As for [`Window::host`].
    unsafe fn windows(&self, start: usize, values: *mut [T]) -> lanecl_runtime::Result<[Window; 2]> {
        let bytes = values.len() * size_of::<T>();
        let ours = self.memory.bytes(Rect::span(start.saturating_mul(size_of::<T>()), bytes)?)?;
        // SAFETY: the caller's promise.
        Ok([ours, unsafe { Window::host(values.cast(), Rect::span(0, bytes)?) }])
    }
}

impl<T: Pod> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Buffer<{}>[{}]", std::any::type_name::<T>(), self.len())
    }
}
