//! Shared virtual memory.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use lanecl_runtime::{self as rt, Sharing, ensure};

use crate::{Device, Error, Pod, Result};

/// An array that has one address for the host and for kernels, for as long as it lives. So it can hold pointers.
///
/// It is a slice, and goes to a launch as one. A safe launch follows a pointer only into one of its arguments.
///
/// ```
/// use lanecl::{Device, args};
///
/// let source = "struct node { global struct node *next; ulong value; };
///     kernel void sum(global const struct node *node, global ulong *sum) {
///         for (; node; node = node->next) *sum += node->value;
///     }";
/// let device = Device::new();
/// let (mut nodes, mut sum) = (device.shared::<[u64; 2]>(3)?, [0u64]);
/// nodes[0] = [nodes.address(2), 1];
/// nodes[2] = [0, 20];
/// device.build(source)?.kernel("sum")?.launch(1, args![&nodes, &mut sum])?;
/// assert_eq!(sum, [21]);
/// # Ok::<(), lanecl::Error>(())
/// ```
pub struct Shared<T> {
    elements: NonNull<[T]>,
    device: Device,
}

// SAFETY: it owns its elements, as a `Box` does.
unsafe impl<T: Send> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Shared<T> {}

impl Device {
    /// Shared memory of `len` zeroes. It fails as [`Device::buffer`] does, or if the device is like a GPU that lacks
    /// fine-grained shared memory.
    pub fn shared<T: Pod>(&self, len: usize) -> Result<Shared<T>> {
        let allocate = || -> rt::Result<*mut u8> {
            let has_it = self.emulation().has_shared_memory("FINE_GRAIN_BUFFER");
            ensure!(has_it, InvalidOperation, "the device has no fine-grained shared memory");
            self.context().allocate_shared(len.saturating_mul(size_of::<T>()), align_of::<T>(), Sharing::FREELY, None)
        };
        let first = NonNull::new(allocate().map_err(Error::new)?).expect("an allocation has bytes").cast::<T>();
        // SAFETY: the allocation is new, and has this many elements. The checks may have filled it.
        unsafe { first.write_bytes(0, len) };
        Ok(Shared { elements: NonNull::slice_from_raw_parts(first, len), device: self.clone() })
    }
}

impl<T> Shared<T> {
    /// What a kernel's pointer to the element at `index` holds.
    ///
    /// # Panics
    /// If there is no such element.
    pub fn address(&self, index: usize) -> u64 {
        assert!(index < self.len(), "index {index} is past the {} elements", self.len());
        self.elements.cast::<T>().as_ptr().wrapping_add(index).expose_provenance() as u64
    }
}

impl<T> Deref for Shared<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: it owns the elements, and a launch that uses them borrows it.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { self.elements.as_mut() }
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        self.device.context().free_shared(self.elements.addr().get()).expect("the context has made it");
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Shared<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        (**self).fmt(formatter)
    }
}
