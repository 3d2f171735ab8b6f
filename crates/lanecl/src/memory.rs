//! What buffers and images share: bytes that the host reaches only by commands, each in its turn.

use std::sync::Arc;

use lanecl_runtime::{self as rt, Command, Rect, Window};

use crate::device::Turn;
use crate::{Device, Error, Pod, Result};

pub(crate) struct Memory {
    pub(crate) inner: Arc<rt::Memory>,
    pub(crate) turn: Turn,
    device: Device,
}

impl Memory {
    pub(crate) fn new(device: &Device, inner: Arc<rt::Memory>) -> Arc<Self> {
        Arc::new(Self { inner, turn: Turn::default(), device: device.clone() })
    }

    /// Copies from a `window` of this memory. It is an error if their sizes differ.
    pub(crate) fn read<T: Pod>(&self, window: Window, values: &mut [T]) -> Result<()> {
        // SAFETY: `values` is borrowed until the copy has ended, and any bytes are a valid `T`.
        let host = unsafe { host_window(bytemuck::cast_slice_mut(values), &window) };
        self.run(host.and_then(|host| Command::copy(window, host)))
    }

    /// Copies to a `window` of this memory. It is an error if their sizes differ.
    pub(crate) fn write<T: Pod>(&self, window: Window, values: &[T]) -> Result<()> {
        // SAFETY: `values` is borrowed until the copy has ended, and is only read.
        let host = unsafe { host_window(std::ptr::from_ref(bytemuck::cast_slice(values)).cast_mut(), &window) };
        self.run(host.and_then(|host| Command::copy(host, window)))
    }

    fn run(&self, command: rt::Result<Command>) -> Result<()> {
        command
            .and_then(|command| self.device.submit(command, [&self.turn].into_iter(), &[])?.wait())
            .map_err(Error::new)
    }

    /// Room for all of it. A `Vec` would abort the process if there were none.
    pub(crate) fn room<T: Pod>(&self) -> Result<Vec<T>> {
        let (mut values, size) = (Vec::new(), self.inner.size());
        let no_room = |_| Error::new(rt::error!(OutOfHostMemory, "the system refused {size} bytes"));
        values.try_reserve_exact(size / size_of::<T>()).map_err(no_room)?;
        values.resize(size / size_of::<T>(), T::zeroed());
        Ok(values)
    }
}

/// The host's `bytes`, in the shape of `other`.
///
/// # Safety
/// As for [`Window::host`].
unsafe fn host_window(bytes: *mut [u8], other: &Window) -> rt::Result<Window> {
    let (extent, given) = (other.extent(), bytes.len());
    let size: usize = extent.iter().product();
    rt::ensure!(given == size, InvalidValue, "the copy needs a slice of {size} bytes, not {given}");
    let rect = if size == 0 { Rect::span(0, 0) } else { Rect::new([0; 3], extent, 0, 0) }?;
    // SAFETY: the box is just these bytes, for which the caller vouches.
    Ok(unsafe { Window::host(bytes.cast(), rect) })
}
