//! The answers to `clGet*Info`.

use lanecl_runtime::{Error, Result, ensure, error};
use smallvec::SmallVec;

use crate::handle::{Object, Raw, Ref};
use crate::pointer::Out;

/// The bytes of an answer. The type that it is made from must be the one that the specification gives.
#[derive(Default)]
pub struct Info(SmallVec<[u8; 32]>);

impl Info {
    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self(items.into_iter().flat_map(|item| item.into().0).collect())
    }

    /// A number of this answer's width.
    pub fn with_number(&self, number: u64) -> Option<Self> {
        number.to_le_bytes().get(..self.0.len()).map(Self::from)
    }

    /// A string, from its bytes without the final 0.
    pub fn text(bytes: &[u8]) -> Self {
        Self(SmallVec::from_vec([bytes, &[0]].concat()))
    }

    /// A list of `cl_name_version`.
    pub fn versioned<'a>(items: impl IntoIterator<Item = (&'a str, u32)>) -> Self {
        const NAME_SIZE: usize = 64;
        Self::list(items.into_iter().map(|(name, version)| {
            let mut entry = Self::from(version);
            entry.0.extend(name.bytes().chain(std::iter::repeat(0)).take(NAME_SIZE));
            entry
        }))
    }
}

macro_rules! from_numbers {
    ($($type:ty)*) => {$(
        impl From<$type> for Info {
            fn from(value: $type) -> Self {
                Self(SmallVec::from_slice(&value.to_ne_bytes()))
            }
        }
    )*};
}
from_numbers!(u8 i32 u32 u64 isize usize);

impl<T: bytemuck::NoUninit> From<&[T]> for Info {
    fn from(values: &[T]) -> Self {
        Self(SmallVec::from_slice(bytemuck::cast_slice(values)))
    }
}

impl From<bool> for Info {
    fn from(value: bool) -> Self {
        u32::from(value).into()
    }
}

impl From<&str> for Info {
    fn from(text: &str) -> Self {
        Self::text(text.as_bytes())
    }
}

impl From<String> for Info {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl<T: Object> From<&Ref<T>> for Info {
    fn from(object: &Ref<T>) -> Self {
        object.raw().0.into()
    }
}

impl<T: Object> From<&Option<Ref<T>>> for Info {
    fn from(object: &Option<Ref<T>>) -> Self {
        object.as_ref().map_or(Raw::NULL, Ref::raw).0.into()
    }
}

/// Where the caller wants an answer.
#[derive(Clone, Copy)]
pub struct Reply {
    pub capacity: usize,
    pub value: Out<u8>,
    pub size: Out<usize>,
}

impl Reply {
    pub fn send(self, Info(bytes): Info) -> Result<()> {
        self.reserve(bytes.len())?;
        self.value.write_all(&bytes);
        Ok(())
    }

    /// Checks the room for an answer of `size` bytes, and reports that size.
    pub fn reserve(self, size: usize) -> Result<()> {
        let fits = self.value.is_null() || size <= self.capacity;
        ensure!(fits, InvalidValue, "param_value_size is {}, but the answer has {size} bytes", self.capacity);
        self.size.write(size);
        Ok(())
    }
}

/// The error for a `param_name` that the call does not know.
pub fn unknown(name: u32) -> Error {
    error!(InvalidValue, "param_name {name:#x} is not a query of this call")
}

/// A `cl_version`.
pub const fn version(major: u32, minor: u32, patch: u32) -> u32 {
    major << 22 | minor << 12 | patch
}
