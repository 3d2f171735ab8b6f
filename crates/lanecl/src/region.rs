//! Parts of buffers and images, and the commands that copy and fill them.

use std::marker::PhantomData;
use std::sync::Arc;

use lanecl_runtime::{self as rt, Window, bail, ensure};

use crate::command::{Lowered, Work};
use crate::memory::{Extent, Memory, Part, zeroes};
use crate::{Command, Error, Pod, Result};

/// A range or a box of a [`Buffer`](crate::Buffer), or a box of an [`Image`](crate::Image). A reference to either converts to
/// one for all of it.
///
/// Its methods wait. Each has a twin in [`Command`] that need not.
///
/// ```
/// // A matrix of 3 rows and 4 columns.
/// let matrix = lanecl::Device::new().buffer::<u8>(12)?;
/// matrix.rect([4, 3], [1, 1], [2, 2])?.write(&[1, 2, 3, 4])?;
/// matrix.slice(..4)?.fill(9)?;
/// assert_eq!(matrix.to_vec()?, [9, 9, 9, 9, 0, 1, 2, 0, 0, 3, 4, 0]);
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone)]
pub struct Region<T> {
    pub(crate) part: Part,
    elements: PhantomData<T>,
}

impl<T: Pod> Region<T> {
    pub(crate) fn new(memory: &Arc<Memory>, extent: Extent) -> Self {
        Self { part: Part { memory: memory.clone(), extent }, elements: PhantomData }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        self.part.window().map_err(Error::new).map(|_| self)
    }

    /// Copies it to a slice of its size, row after row.
    pub fn read(&self, values: &mut [T]) -> Result<()> {
        Command::read(self, values).run()
    }

    /// Copies a slice of its size over it, row after row.
    pub fn write(&self, values: &[T]) -> Result<()> {
        Command::write(self, values).run()
    }

    /// Sets each element to `value`.
    pub fn fill(&self, value: T) -> Result<()> {
        Command::fill(self, value).run()
    }

    /// Copies another region over it, as [`Command::copy`] does.
    pub fn copy_from(&self, source: impl Into<Self>) -> Result<()> {
        Command::copy(source, self).run()
    }

    /// A copy of its elements, row after row.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = zeroes(self.part.window().map_err(Error::new)?.bytes())?;
        self.read(&mut values).map(|()| values)
    }
}

impl<'a> Command<'a> {
    /// Sets each element of a buffer, an image or a [`Region`] to `value`.
    pub fn fill<T: Pod>(target: impl Into<Region<T>>, value: T) -> Self {
        let (target, value) = (target.into().part, bytemuck::bytes_of(&value).to_vec());
        Self::new(&target.device().clone(), move |_| transfer(rt::Command::fill(target.window()?, &value)?, &[&target]))
    }

    /// Copies between two regions of one size that do not overlap. Unless one of them has no gaps, their rows must be
    /// equally long too.
    pub fn copy<T: Pod>(source: impl Into<Region<T>>, target: impl Into<Region<T>>) -> Self {
        let (source, target) = (source.into().part, target.into().part);
        Self::new(&target.device().clone(), move |_| {
            target.device().check_owns(source.device(), "the source")?;
            transfer(copy(source.window()?, target.window()?)?, &[&source, &target])
        })
    }

    /// Copies a region to a slice of its size, row after row.
    pub fn read<T: Pod>(source: impl Into<Region<T>>, values: &'a mut [T]) -> Self {
        let (source, bytes) = (source.into().part, bytemuck::cast_slice_mut::<T, u8>(values));
        Self::new(&source.device().clone(), move |_| {
            // SAFETY: the slice is borrowed mutably for as long as the command may run, and any bytes are valid elements.
            let host = unsafe { host_window(bytes, &source.window()?) }?;
            transfer(copy(source.window()?, host)?, &[&source])
        })
    }

    /// Copies a slice to a region of its size, row after row.
    pub fn write<T: Pod>(target: impl Into<Region<T>>, values: &'a [T]) -> Self {
        let (target, bytes) = (target.into().part, bytemuck::cast_slice::<T, u8>(values));
        Self::new(&target.device().clone(), move |_| {
            // SAFETY: the slice is borrowed for as long as the command may run, and is only read.
            let host = unsafe { host_window(std::ptr::from_ref(bytes).cast_mut(), &target.window()?) }?;
            transfer(copy(host, target.window()?)?, &[&target])
        })
    }
}

fn transfer(command: rt::Command, parts: &[&Part]) -> Lowered {
    Ok((Work::Transfer(command), parts.iter().map(|part| part.turn()).collect()))
}

fn copy(source: Window, target: Window) -> rt::Result<rt::Command> {
    let sizes = (source.bytes(), target.bytes());
    ensure!(sizes.0 == sizes.1, InvalidValue, "the source has {} bytes, and the target {}", sizes.0, sizes.1);
    let target = target.shaped_like(&source);
    rt::Command::copy(source.shaped_like(&target), target)
}

/// # Safety
/// As for [`Window::host`].
unsafe fn host_window(bytes: *mut [u8], other: &Window) -> rt::Result<Window> {
    let (size, given) = (other.bytes(), bytes.len());
    if given != size {
        bail!(InvalidValue, "the copy needs a slice of {size} bytes, not {given}");
    }
    // SAFETY: the box is just these bytes, for which the caller vouches.
    Ok(unsafe { Window::host(bytes.cast(), rt::Rect::span(0, size)?) })
}

impl<T: Pod> From<&Self> for Region<T> {
    fn from(region: &Self) -> Self {
        region.clone()
    }
}

impl<T> std::fmt::Debug for Region<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Region<{}>", std::any::type_name::<T>())
    }
}
