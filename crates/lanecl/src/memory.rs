//! What buffers, images and pipes share: bytes that commands reach each in its turn.

use std::sync::Arc;

use lanecl_runtime::{self as rt, Rect, Window};

use crate::turn::Turn;
use crate::{Device, Error, Pod, Result};

pub(crate) struct Memory {
    pub(crate) inner: Arc<rt::Memory>,
    /// A sub-buffer has its parent's.
    pub(crate) turn: Arc<Turn>,
    pub(crate) device: Device,
}

impl Memory {
    pub(crate) fn new(device: &Device, inner: Arc<rt::Memory>) -> Arc<Self> {
        Arc::new(Self { inner, turn: Arc::default(), device: device.clone() })
    }
}

/// A box in a buffer or an image.
#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) memory: Arc<Memory>,
    pub(crate) extent: Extent,
}

#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Bytes(Rect),
    Pixels { origin: [usize; 3], size: [usize; 3] },
}

impl Part {
    /// Fails if the box is not inside the memory.
    pub(crate) fn window(&self) -> rt::Result<Window> {
        match self.extent {
            Extent::Bytes(rect) => self.memory.inner.bytes(rect),
            Extent::Pixels { origin, size } => self.memory.inner.pixels(0, origin, size),
        }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.memory.device
    }

    pub(crate) fn turn(&self) -> Arc<Turn> {
        self.memory.turn.clone()
    }
}

/// `vec!` would abort the process if there were no room.
pub(crate) fn zeroes<T: Pod>(bytes: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let no_room = |_| Error::new(rt::error!(OutOfHostMemory, "the system refused {bytes} bytes"));
    values.try_reserve_exact(bytes / size_of::<T>()).map_err(no_room)?;
    values.resize(bytes / size_of::<T>(), T::zeroed());
    Ok(values)
}
