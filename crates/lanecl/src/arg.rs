//! A launch's arguments.

use std::marker::PhantomData;
use std::sync::Arc;

use lanecl_runtime::{self as rt, Access, ArgKind, Argument, Space, bail};

use crate::element::Element;
use crate::memory::Memory;
use crate::turn::Turn;
use crate::vector::*;
use crate::{Pipe, Pod, Sampler, Shared, f16};

/// The arguments of a launch, as an array of [`Arg`]. Each expression goes through `Arg::from`.
///
/// ```
/// use lanecl::{Device, args};
///
/// let source = "kernel void add(global int *x, global const int *y, int z) { *x += *y + z; }";
/// let mut x = [1];
/// Device::new().build(source)?.kernel("add")?.launch(1, args![&mut x, &[20], 300])?;
/// assert_eq!(x, [321]);
/// # Ok::<(), lanecl::Error>(())
/// ```
#[macro_export]
macro_rules! args {
    ($($arg:expr),* $(,)?) => {
        [$($crate::Arg::from($arg)),*]
    };
}

/// One argument of a launch, which borrows for `'a` if it is a slice. [`args!`] makes a list of them.
///
/// | parameter | argument |
/// |---|---|
/// | `int`, `float`, ... | `1`, `1.0f32`, ... A `half` takes an [`f16`](crate::f16), or its bits as a `u16` |
/// | `float4`, ... | a [vector](crate::vector), or `[1.0f32; 4]`. A vector of 3 takes an array of 4 |
/// | a struct | [`Arg::value`] |
/// | `global` or `constant` pointer | `&[T]` or `&mut [T]`, also as a `Vec`, an array or [`Shared`] memory; `&Buffer<T>`; [`Arg::null`] |
/// | `local` pointer | [`Arg::local`] |
/// | an image, a pipe | `&Image<T>`, `&Pipe<T>` |
/// | `sampler_t` | a [`Sampler`] |
///
/// A kernel works on a slice in place, and may only read a `&[T]`.
///
/// A launch checks each argument's kind and type. Numbers must agree in size and sign, though a pointer to vectors
/// also takes their scalars, and the reverse. Any other [`Pod`] type, and any struct of the kernel's, goes by its size.
///
/// ```
/// use lanecl::{Device, args};
///
/// let kernel = Device::new().build("kernel void k(global int *x) {}")?.kernel("k")?;
/// let error = kernel.launch(1, args![&[1.0f32]]).unwrap_err();
/// assert!(error.to_string().ends_with("argument 0 (int* x) of kernel k: it takes int, which is i32, not f32"));
/// # Ok::<(), lanecl::Error>(())
/// ```
pub struct Arg<'a> {
    value: Value,
    /// The type to check, if there is one.
    element: Option<Element>,
    borrow: PhantomData<&'a mut [u8]>,
}

enum Value {
    Bytes(Vec<u8>),
    /// Borrowed for `'a`, and mutably if it may be written.
    Slice(*mut [u8], Access),
    Memory(Arc<Memory>),
    Local(usize),
    Sampler(Sampler),
    Null,
    /// It could not be made, for this reason.
    #[cfg_attr(not(feature = "ndarray"), expect(dead_code))]
    Refused(&'static str),
}

// SAFETY: the one pointer stands for a `&[u8]` or a `&mut [u8]`, and only a launch that owns the `Arg` uses it.
unsafe impl Send for Arg<'_> {}
// SAFETY: as above.
unsafe impl Sync for Arg<'_> {}

impl Arg<'_> {
    fn new(value: Value, element: Option<Element>) -> Self {
        Self { value, element, borrow: PhantomData }
    }

    pub(crate) fn memory(memory: &Arc<Memory>, element: Option<Element>) -> Self {
        Self::new(Value::Memory(memory.clone()), element)
    }

    #[cfg(feature = "ndarray")]
    pub(crate) fn refused(reason: &'static str) -> Self {
        Self::new(Value::Refused(reason), None)
    }

    /// A copy of any plain value, such as a `#[repr(C)]` struct that derives [`Pod`].
    ///
    /// ```
    /// use lanecl::{Arg, Device, args};
    ///
    /// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    /// #[repr(C)]
    /// struct Line { slope: f32, height: f32 }
    ///
    /// let source = "struct line { float slope, height; };
    ///     kernel void at(struct line line, global float *x) { *x = line.slope * *x + line.height; }";
    /// let (line, mut x) = (Line { slope: 2.0, height: 1.0 }, [3.0f32]);
    /// Device::new().build(source)?.kernel("at")?.launch(1, args![Arg::value(line), &mut x])?;
    /// assert_eq!(x, [7.0]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn value<T: Pod>(value: T) -> Self {
        Self::new(Value::Bytes(bytemuck::bytes_of(&value).into()), Some(Element::of::<T>()))
    }

    /// Room for `len` elements in each work-group, for a `local` pointer. [`Range`](crate::Range) has an example.
    pub fn local<T: Pod>(len: usize) -> Self {
        Self::new(Value::Local(len.saturating_mul(size_of::<T>())), Some(Element::of::<T>()))
    }

    /// A null `global` or `constant` pointer.
    pub fn null() -> Self {
        Self::new(Value::Null, None)
    }

    /// Passes the same bytes with no check of their type. A value must still have the parameter's size.
    ///
    /// ```
    /// use lanecl::{Arg, Device};
    ///
    /// let kernel = Device::new().build("kernel void one(global float *x) { *x = 1; }")?.kernel("one")?;
    /// let mut bits = [0u32];
    /// kernel.launch(1, [Arg::from(&mut bits).untyped()])?;
    /// assert_eq!(bits, [1.0f32.to_bits()]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    #[must_use]
    pub fn untyped(self) -> Self {
        Self { element: None, ..self }
    }

    /// Checks the argument, and sets it. Gives what must stay alive until the launch has been made.
    ///
    /// # Safety
    /// The launch must end within `'a`.
    pub(crate) unsafe fn bind(
        self,
        kernel: &rt::Kernel,
        index: usize,
        context: &Arc<rt::Context>,
    ) -> rt::Result<Bound> {
        self.check(kernel.parameter(index)?, context)
            .map_err(|error| kernel.blame(index, error.code(), error.message()))?;
        let set = |argument: Argument, bound| kernel.set_argument(index, argument).map(|()| bound);
        match self.value {
            Value::Bytes(bytes) => set(Argument::Bytes(&bytes), Bound::Nothing),
            Value::Local(bytes) => set(Argument::Local(bytes), Bound::Nothing),
            Value::Sampler(sampler) => set(Argument::Sampler(sampler.inner()), Bound::Nothing),
            Value::Null | Value::Refused(_) => set(Argument::Pointer(0), Bound::Nothing),
            Value::Memory(memory) => set(Argument::Memory(&memory.inner), Bound::Shared(memory.clone())),
            Value::Slice(bytes, access) => {
                // SAFETY: the borrow gives this access, and outlasts the launch.
                let memory = unsafe { rt::Memory::lent(context.clone(), bytes, access) };
                set(Argument::Memory(&memory), Bound::Lent { _memory: memory.clone() })
            }
        }
    }

    fn check(&self, parameter: &rt::KernelArg, context: &Arc<rt::Context>) -> rt::Result<()> {
        let given = self.form();
        let wanted = match parameter.kind {
            ArgKind::Value { .. } | ArgKind::Aggregate { .. } => Form::Value,
            ArgKind::Pointer(Space::Local) => Form::Local,
            ArgKind::Pointer(_) => Form::Array,
            ArgKind::Image(_) => Form::Image,
            ArgKind::Sampler => Form::Sampler,
            ArgKind::Queue => bail!(InvalidArgValue, "device queues can be passed only through the C interface"),
            ArgKind::Pipe => Form::Pipe,
        };
        match &self.value {
            _ if given != wanted => bail!(InvalidArgValue, "it takes {}, not {}", wanted.name(), given.name()),
            Value::Memory(memory) if !Arc::ptr_eq(memory.inner.context(), context) => {
                bail!(InvalidContext, "another device made this memory: use one Device, or its clones, for both")
            }
            Value::Sampler(sampler) => sampler.check(),
            Value::Refused(reason) => bail!(InvalidArgValue, "{reason}"),
            _ => self.element.zip(parameter.element).map_or(Ok(()), |(own, its)| own.check(its, given != Form::Value)),
        }
    }

    fn form(&self) -> Form {
        match &self.value {
            Value::Bytes(_) => Form::Value,
            Value::Memory(memory) if matches!(memory.inner.shape(), rt::Shape::Image(_)) => Form::Image,
            Value::Memory(memory) if matches!(memory.inner.shape(), rt::Shape::Pipe(_)) => Form::Pipe,
            Value::Slice(..) | Value::Memory(_) | Value::Null | Value::Refused(_) => Form::Array,
            Value::Local(_) => Form::Local,
            Value::Sampler(_) => Form::Sampler,
        }
    }
}

/// The memory behind an argument that has been set.
pub(crate) enum Bound {
    Nothing,
    Lent {
        _memory: Arc<rt::Memory>,
    },
    /// Other commands may use it too.
    Shared(Arc<Memory>),
}

impl Bound {
    pub(crate) fn turn(&self) -> Option<&Arc<Turn>> {
        if let Self::Shared(memory) = self { Some(&memory.turn) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Value,
    Array,
    Local,
    Image,
    Pipe,
    Sampler,
}

impl Form {
    fn name(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::Array => "a slice or a Buffer",
            Self::Local => "Arg::local",
            Self::Image => "an Image",
            Self::Pipe => "a Pipe",
            Self::Sampler => "a Sampler",
        }
    }
}

impl std::fmt::Debug for Arg<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let element = self.element.map(|element| element.name);
        formatter.debug_struct("Arg").field("is", &self.form().name()).field("type", &element).finish()
    }
}

macro_rules! from_numbers {
    ($($number:ty)*) => {$(
        impl From<$number> for Arg<'_> {
            #[inline]
            fn from(value: $number) -> Self {
                Self::value(value)
            }
        }
    )*};
}

from_numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 f32 f64);
from_numbers! {
    Char2 Char3 Char4 Char8 Char16 Uchar2 Uchar3 Uchar4 Uchar8 Uchar16
    Short2 Short3 Short4 Short8 Short16 Ushort2 Ushort3 Ushort4 Ushort8 Ushort16
    Int2 Int3 Int4 Int8 Int16 Uint2 Uint3 Uint4 Uint8 Uint16
    Long2 Long3 Long4 Long8 Long16 Ulong2 Ulong3 Ulong4 Ulong8 Ulong16
    Half2 Half3 Half4 Half8 Half16 Float2 Float3 Float4 Float8 Float16
    Double2 Double3 Double4 Double8 Double16
}

impl<T, const N: usize> From<[T; N]> for Arg<'_>
where
    [T; N]: Pod,
{
    fn from(vector: [T; N]) -> Self {
        Self::value(vector)
    }
}

impl<'a, T: Pod> From<&'a [T]> for Arg<'a> {
    fn from(slice: &'a [T]) -> Self {
        let bytes = std::ptr::from_ref(bytemuck::cast_slice(slice)).cast_mut();
        Self::new(Value::Slice(bytes, Access::READ), Some(Element::of::<T>()))
    }
}

impl<'a, T: Pod> From<&'a mut [T]> for Arg<'a> {
    fn from(slice: &'a mut [T]) -> Self {
        Self::new(Value::Slice(bytemuck::cast_slice_mut(slice), Access::ALL), Some(Element::of::<T>()))
    }
}

impl<'a, T: Pod, const N: usize> From<&'a [T; N]> for Arg<'a> {
    fn from(array: &'a [T; N]) -> Self {
        array.as_slice().into()
    }
}

impl<'a, T: Pod, const N: usize> From<&'a mut [T; N]> for Arg<'a> {
    fn from(array: &'a mut [T; N]) -> Self {
        array.as_mut_slice().into()
    }
}

impl<'a, T: Pod> From<&'a Vec<T>> for Arg<'a> {
    fn from(vec: &'a Vec<T>) -> Self {
        vec.as_slice().into()
    }
}

impl<'a, T: Pod> From<&'a mut Vec<T>> for Arg<'a> {
    fn from(vec: &'a mut Vec<T>) -> Self {
        vec.as_mut_slice().into()
    }
}

impl<'a, T: Pod> From<&'a Shared<T>> for Arg<'a> {
    fn from(shared: &'a Shared<T>) -> Self {
        (&**shared).into()
    }
}

impl<'a, T: Pod> From<&'a mut Shared<T>> for Arg<'a> {
    fn from(shared: &'a mut Shared<T>) -> Self {
        (&mut **shared).into()
    }
}

impl<T: Pod> From<&Pipe<T>> for Arg<'_> {
    fn from(pipe: &Pipe<T>) -> Self {
        Self::memory(&pipe.memory, None)
    }
}

impl From<Sampler> for Arg<'_> {
    fn from(sampler: Sampler) -> Self {
        Self::new(Value::Sampler(sampler), None)
    }
}
