//! Parts of buffers and images.

use std::marker::PhantomData;
use std::sync::Arc;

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
