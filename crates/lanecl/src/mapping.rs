//! A buffer's elements as a slice.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use lanecl_runtime::{self as rt, Purpose, Rect, ensure};

use crate::memory::Memory;
use crate::{Buffer, Error, Pod, Result};

/// The elements of a buffer, for reading. [`Buffer::map`] makes one.
pub struct Mapped<'a, T> {
    elements: NonNull<[T]>,
    _guard: Guard<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// The elements of a buffer, for reading and writing. [`Buffer::map_mut`] makes one.
pub struct MappedMut<'a, T>(Mapped<'a, T>);

// SAFETY: it stands for a `&[T]`, or within a `MappedMut` for a `&mut [T]`.
unsafe impl<T: Send + Sync> Send for Mapped<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mapped<'_, T> {}

/// Keeps commands away from the memory.
struct Guard<'a> {
    memory: &'a Memory,
    /// Only for writing. It lets the runtime tell the checks, and keep a described GPU's memory apart from the host's.
    mapping: Option<Arc<rt::Mapping>>,
}

impl<T: Pod> Buffer<T> {
    /// Waits for the commands that use the buffer, and gives its elements with no copy.
    ///
    /// While a mapping lives, a command that uses the buffer, its parent or its sub-buffers is an error.
    ///
    /// ```
    /// let x = lanecl::Device::new().buffer::<i32>(3)?;
    /// x.map_mut()?[1] = 5;
    /// assert_eq!(x.map()?.iter().sum::<i32>(), 5);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn map(&self) -> Result<Mapped<'_, T>> {
        self.mapped(false).map_err(Error::new)
    }

    /// As [`map`](Self::map), for writing too. It is an error if there is another mapping.
    pub fn map_mut(&self) -> Result<MappedMut<'_, T>> {
        self.mapped(true).map(MappedMut).map_err(Error::new)
    }

    fn mapped(&self, writes: bool) -> rt::Result<Mapped<'_, T>> {
        let Memory { inner, turn, device } = &*self.memory;
        let pending = device.locked(|| turn.map(writes).map(|()| turn.pending()))?;
        let mut guard = Guard { memory: &self.memory, mapping: None };
        pending.map_or(Ok(()), |last| last.wait())?;
        let mut start = inner.start();
        if writes {
            let (command, mapping) = inner.map(&inner.bytes(Rect::span(0, inner.size())?)?, Purpose::Writing)?;
            guard.run(command).inspect_err(|_| inner.cancel_mapping(&mapping))?;
            (start, guard.mapping) = (inner.host_start(), Some(mapping));
        }
        ensure!(start.cast::<T>().is_aligned(), InvalidOperation, "the buffer is not aligned for its elements");
        let first = NonNull::new(start.cast()).expect("a buffer has bytes");
        Ok(Mapped { elements: NonNull::slice_from_raw_parts(first, self.len()), _guard: guard, borrow: PhantomData })
    }
}

impl Guard<'_> {
    fn run(&self, command: rt::Command) -> rt::Result<()> {
        self.memory.device.rt_queue().enqueue(command, &[])?.wait()
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        if let Some(mapping) = self.mapping.take() {
            self.memory.inner.cancel_mapping(&mapping);
            if let Err(error) = self.run(self.memory.inner.unmap(mapping)) {
                rt::check::print(format_args!("lanecl: error in unmapping a buffer: {error}\n"));
            }
        }
        self.memory.turn.unmap();
    }
}

impl<T> Deref for Mapped<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the guard keeps commands and other writers away, and any bytes are valid elements.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> Deref for MappedMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MappedMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the guard keeps commands and all other mappings away.
        unsafe { self.0.elements.as_mut() }
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Mapped<'_, T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        (**self).fmt(formatter)
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for MappedMut<'_, T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}
