//! Pointers from the C caller.
//!
//! Values of these types arise only as the arguments of an entry point. The caller has then promised what the
//! specification asks: that each is null, or valid for as many elements as its call says. The methods rest on that
//! promise, so they are for use during the call, with the counts that came with the pointer.

use std::ffi::{CStr, c_char, c_void};

use lanecl_runtime::{Code, Error, Result, ensure, error};

/// A `const T *`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(pub *const T);

impl<T: Copy> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn read(self) -> Option<T> {
        // SAFETY: see the module's header.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// The value, which the call needs.
    pub fn require(self, name: &str) -> Result<T> {
        self.read().ok_or_else(|| error!(InvalidValue, "{name} is null"))
    }

    pub fn slice<'call>(self, len: usize) -> Option<&'call [T]> {
        // SAFETY: see the module's header.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, len) })
    }

    /// A list that may be absent, in which case the pointer must be null and the count 0.
    pub fn list<'call>(self, count: u32, code: Code, name: &str) -> Result<&'call [T]> {
        // Each call makes a list of its own from this one.
        crate::reserve::check_room(count as usize, 4 * size_of::<T>())?;
        match (self.slice(count as usize), count) {
            (None, 1..) => Err(Error::new(code, format!("{name} is null, but its count is {count}"))),
            (Some(_), 0) => Err(Error::new(code, format!("{name} is given, but its count is 0"))),
            (list, _) => Ok(list.unwrap_or_default()),
        }
    }

    /// A list that the call needs, of one element at least.
    pub fn nonempty<'call>(self, count: u32, name: &str) -> Result<&'call [T]> {
        ensure!(count > 0, InvalidValue, "the count of {name} is 0");
        self.list(count, Code::InvalidValue, name)
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// A list that ends with a 0 at index `first`, or at a multiple of `step` after it. The result includes the 0.
    pub fn terminated<'call>(self, first: usize, step: usize) -> &'call [T] {
        let is_end = |&index: &usize| In(self.0.wrapping_add(index)).read() == Some(T::default());
        let end = if self.is_null() { None } else { (first..).step_by(step).find(is_end) };
        end.and_then(|end| self.slice(end + 1)).unwrap_or_default()
    }

    /// Pairs of a name and a value, with the 0 that ends them. Empty for a null pointer.
    pub fn properties<'call>(self) -> &'call [T] {
        self.terminated(0, 2)
    }
}

/// The pairs in a list from [`In::properties`]. A name that comes twice is an error with `code`.
pub fn pairs<T: PartialEq + std::fmt::LowerHex>(properties: &[T], code: Code) -> Result<&[[T; 2]]> {
    let (pairs, _) = properties.as_chunks::<2>();
    for (index, [name, _]) in pairs.iter().enumerate() {
        if pairs[..index].iter().any(|[earlier, _]| earlier == name) {
            return Err(Error::new(code, format!("property {name:#x} is given twice")));
        }
    }
    Ok(pairs)
}

/// A `T *` for results.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(pub *mut T);

impl<T: Copy> Out<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Stores the value, unless the pointer is null.
    pub fn write(self, value: T) {
        self.write_all(&[value]);
    }

    /// Stores the values, unless the pointer is null.
    pub fn write_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's header. A copy of bytes needs no alignment.
            unsafe { std::ptr::copy(values.as_ptr().cast::<u8>(), self.0.cast(), size_of_val(values)) };
        }
    }
}

/// A `const char *` that ends with a 0.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(pub *const c_char);

impl Text {
    pub fn bytes<'call>(self) -> Option<&'call [u8]> {
        // SAFETY: see the module's header.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn string(self) -> Option<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

/// A `void *` that we hand back to a callback, on any thread, and never read.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(pub *mut c_void);

// SAFETY: the specification tells the host that its callbacks run on any thread.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

/// A callback that gets an object and the host's data. The host promises that calling it is sound.
pub type Notify<T> = Option<extern "C" fn(crate::handle::Raw<T>, UserData)>;
