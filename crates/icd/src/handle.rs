//! Handles: the pointers that C programs hold.
//!
//! The loader reads a handle's first word before we see the call, so a handle must stay readable after its release.
//! Each type's objects therefore live in a slab that is never freed. A released slot keeps its dispatch pointer, is
//! marked dead, and is reused oldest first. A pointer is checked against the slab's bounds before it is read, so a null,
//! foreign or wrong-typed handle gives an error code.

use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use lanecl_runtime::{Code, Error, Lock, Result, error};

/// The loader's dispatch table, to which every handle's first word points.
///
/// The table lists the functions that use this module, so they supply it, by implementing this for [`Loader`].
pub trait DispatchTable {
    fn address() -> usize;
}

pub struct Loader;

static DISPATCH_DATA: AtomicUsize = AtomicUsize::new(0);

/// A type that C programs hold by handle.
pub trait Object: Sized + Send + Sync + 'static {
    /// The error for a handle that is not one of these.
    const INVALID: Code;
    const NAME: &'static str;

    fn slab() -> &'static Slab<Self>;

    /// Gives up the object that this one was made from. A chain of those can be of any length, so a loop drops it.
    fn take_parent(&mut self) -> Option<Ref<Self>> {
        None
    }
}

macro_rules! object {
    ($type:ty, $invalid:ident, $name:literal $(, $parent:ident)?) => {
        impl $crate::handle::Object for $type {
            const INVALID: lanecl_runtime::Code = lanecl_runtime::Code::$invalid;
            const NAME: &'static str = $name;

            fn slab() -> &'static $crate::handle::Slab<Self> {
                static SLAB: $crate::handle::Slab<$type> = $crate::handle::Slab::new();
                &SLAB
            }

            $(fn take_parent(&mut self) -> Option<$crate::handle::Ref<Self>> {
                self.$parent.take()
            })?
        }
    };
}
pub(crate) use object;

#[repr(C)]
struct Slot<T> {
    dispatch: usize,
    /// What a loader of `cl_khr_icd` 2.0 reads in its place.
    dispatch_data: AtomicUsize,
    /// The API's reference count.
    retained: AtomicU32,
    /// The API's references plus all [`Ref`]s. The value exists exactly while this is not 0.
    owners: AtomicU32,
    value: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: the value is written only while no owner exists, and is shared by its owners as in an `Arc`.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

/// This many released slots are kept back, so that a stale handle is caught for a while before it means a new object.
const QUARANTINE: usize = 16;

pub struct Slab<T: 'static> {
    /// Each is twice as long as the one before.
    chunks: [OnceLock<Box<[Slot<T>]>>; 26],
    free: Lock<VecDeque<&'static Slot<T>>>,
}

impl<T> Slab<T> {
    pub const fn new() -> Self {
        Self { chunks: [const { OnceLock::new() }; 26], free: Lock::new(VecDeque::new()) }
    }

    fn vacant_slot(&'static self) -> Result<&'static Slot<T>> {
        let mut free = self.free.lock();
        if free.len() <= QUARANTINE {
            self.grow(&mut free).ok_or_else(|| error!(OutOfHostMemory, "there is no memory for more handles"))?;
        }
        Ok(free.pop_front().expect("the slab has just grown"))
    }

    #[cold]
    fn grow(&'static self, free: &mut VecDeque<&'static Slot<T>>) -> Option<()> {
        let index = self.chunks.iter().position(|chunk| chunk.get().is_none())?;
        let (count, mut slots) = ((2 * QUARANTINE) << index, Vec::new());
        // The list has room for every slot, so that a release needs no memory.
        free.try_reserve_exact(2 * count).ok()?;
        slots.try_reserve_exact(count).ok()?;
        slots.resize_with(count, || Slot {
            dispatch: Loader::address(),
            dispatch_data: AtomicUsize::new(DISPATCH_DATA.load(Relaxed)),
            retained: AtomicU32::new(0),
            owners: AtomicU32::new(0),
            value: UnsafeCell::new(MaybeUninit::uninit()),
        });
        self.chunks[index].get_or_init(|| slots.into()).iter().rev().for_each(|slot| free.push_front(slot));
        Some(())
    }

    #[inline]
    fn find(&'static self, address: usize) -> Option<&'static Slot<T>> {
        self.chunks.iter().map_while(OnceLock::get).find_map(|chunk| {
            let offset = address.wrapping_sub(chunk.as_ptr() as usize);
            chunk.get(offset / size_of::<Slot<T>>()).filter(|_| offset.is_multiple_of(size_of::<Slot<T>>()))
        })
    }
}

/// A handle as C passes it: any value at all.
#[repr(transparent)]
pub struct Raw<T>(pub usize, std::marker::PhantomData<fn() -> T>);

impl<T> Clone for Raw<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Raw<T> {}

impl<T> Raw<T> {
    pub const NULL: Self = Self::at(0);

    pub const fn at(address: usize) -> Self {
        Self(address, std::marker::PhantomData)
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl<T: Object> Raw<T> {
    /// The live object behind this handle.
    #[inline]
    pub fn get(self) -> Result<Ref<T>> {
        let slot = T::slab().find(self.0).ok_or_else(|| self.invalid("is not valid"))?;
        match slot.owners.fetch_update(Acquire, Relaxed, |owners| (owners > 0).then_some(owners + 1)) {
            Ok(_) => Ok(Ref(slot)),
            Err(_) => Err(self.invalid("has been released")),
        }
    }

    #[cold]
    fn invalid(self, reason: &str) -> Error {
        Error::new(T::INVALID, format!("the {} handle {:#x} {reason}", T::NAME, self.0))
    }

    pub fn retain(self) -> Result<()> {
        self.get()?.into_raw();
        Ok(())
    }

    pub fn release(self) -> Result<()> {
        self.release_last().map(drop)
    }

    /// Releases, and gives the object if that was the API's last reference.
    pub fn release_last(self) -> Result<Option<Ref<T>>> {
        let object = self.get()?;
        let counted = object.0.retained.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
        let count = counted.map_err(|_| self.invalid("has been released"))?;
        drop(Ref(object.0));
        Ok((count == 1).then_some(object))
    }
}

/// The slot for an object that is still to be made, for a call that must not fail after making it.
pub struct Vacancy<T: Object>(&'static Slot<T>);

impl<T: Object> Vacancy<T> {
    pub fn new() -> Result<Self> {
        T::slab().vacant_slot().map(Self)
    }

    pub fn fill(self, value: T) -> Ref<T> {
        let slot = std::mem::ManuallyDrop::new(self).0;
        // SAFETY: a vacant slot has no owner, and gets none before the store below.
        unsafe { (*slot.value.get()).write(value) };
        slot.dispatch_data.store(DISPATCH_DATA.load(Relaxed), Relaxed);
        slot.owners.store(1, Release);
        Ref(slot)
    }
}

impl<T: Object> Drop for Vacancy<T> {
    fn drop(&mut self) {
        T::slab().free.lock().push_front(self.0);
    }
}

/// A counted reference to an object. It keeps the handle valid, but does not show in the API's reference count.
pub struct Ref<T: Object>(&'static Slot<T>);

impl<T: Object> Ref<T> {
    /// Panics if memory is short. A call that can fail gently starts from a [`Vacancy`].
    pub fn new(value: T) -> Self {
        Vacancy::new().expect("there is memory for a handle").fill(value)
    }

    pub fn raw(&self) -> Raw<T> {
        Raw::at(std::ptr::from_ref(self.0) as usize)
    }

    /// Turns this reference into one of the API's.
    pub fn into_raw(self) -> Raw<T> {
        self.0.retained.fetch_add(1, Relaxed);
        std::mem::ManuallyDrop::new(self).raw()
    }

    /// For this object and all later ones. A loader gives it for the platform, before any other object is made.
    pub fn set_dispatch_data(&self, data: usize) {
        DISPATCH_DATA.store(data, Relaxed);
        self.0.dispatch_data.store(data, Relaxed);
    }

    pub fn reference_count(&self) -> u32 {
        self.0.retained.load(Relaxed)
    }
}

impl<T: Object> std::ops::Deref for Ref<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this is an owner, so the value exists.
        unsafe { (*self.0.value.get()).assume_init_ref() }
    }
}

impl<T: Object> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T: Object> Clone for Ref<T> {
    fn clone(&self) -> Self {
        self.0.owners.fetch_add(1, Relaxed);
        Self(self.0)
    }
}

impl<T: Object> Drop for Ref<T> {
    fn drop(&mut self) {
        let mut next = Some(self.0);
        while let Some(slot) = next.filter(|slot| slot.owners.fetch_sub(1, AcqRel) == 1) {
            // SAFETY: this was the last owner, and `Raw::get` makes no new one from a count of 0.
            let mut value = unsafe { (*slot.value.get()).assume_init_read() };
            next = value.take_parent().map(|parent| std::mem::ManuallyDrop::new(parent).0);
            drop(value);
            T::slab().free.lock().push_back(slot);
        }
    }
}
