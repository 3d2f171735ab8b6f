//! OpenCL C's vector types, with their size and alignment. A vector of 3 takes the room of 4.
//!
//! Each converts to and from an array, and dereferences to one.
//!
//! ```
//! use lanecl::vector::Float3;
//! use lanecl::{Device, args};
//!
//! let source = "kernel void turn(global float3 *x, float3 axis) { *x = cross(axis, *x); }";
//! let mut x = [Float3::new([1.0, 0.0, 0.0])];
//! Device::new().build(source)?.kernel("turn")?.launch(1, args![&mut x, Float3::new([0.0, 0.0, 1.0])])?;
//! assert_eq!(*x[0], [0.0, 1.0, 0.0]);
//! # Ok::<(), lanecl::Error>(())
//! ```

use std::any::TypeId;
use std::ops::{Deref, DerefMut};

use lanecl_runtime::ElementClass;

use crate::stored::StoredAs;
use crate::{Pod, f16};

macro_rules! vector {
    ($name:ident, $scalar:ty, $lanes:literal, $spare:literal, $align:literal, $zero:expr) => {
        #[doc = concat!("A vector of ", $lanes, " `", stringify!($scalar), "`.")]
        #[derive(Clone, Copy)]
        #[repr(C, align($align))]
        pub struct $name([$scalar; $lanes], [$scalar; $spare]);

        // SAFETY: any bits are a number.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: the numbers fill the alignment, so there is no padding.
        unsafe impl Pod for $name {}

        impl $name {
            /// A vector of these components.
            #[inline]
            pub const fn new(components: [$scalar; $lanes]) -> Self {
                Self(components, [$zero; $spare])
            }
        }

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self::new([$zero; $lanes])
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl Deref for $name {
            type Target = [$scalar; $lanes];

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl DerefMut for $name {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }

        impl From<[$scalar; $lanes]> for $name {
            #[inline]
            fn from(components: [$scalar; $lanes]) -> Self {
                Self::new(components)
            }
        }

        impl From<$name> for [$scalar; $lanes] {
            #[inline]
            fn from(vector: $name) -> Self {
                vector.0
            }
        }

        impl StoredAs<$name> for [$scalar; $lanes + $spare] {}
    };
}

macro_rules! vectors {
    ($($class:ident $scalar:ty = $zero:expr, $two:ident $three:ident $four:ident $eight:ident $sixteen:ident,
        $a2:literal $a4:literal $a8:literal $a16:literal;)*) => {
        $(
            vector!($two, $scalar, 2, 0, $a2, $zero);
            vector!($three, $scalar, 3, 1, $a4, $zero);
            vector!($four, $scalar, 4, 0, $a4, $zero);
            vector!($eight, $scalar, 8, 0, $a8, $zero);
            vector!($sixteen, $scalar, 16, 0, $a16, $zero);
        )*

        /// The class and size of the components, if the type is one of these.
        pub(crate) fn component_of(id: TypeId) -> Option<(ElementClass, u64)> {
            const ALL: &[([TypeId; 5], ElementClass, usize)] = &[$((
                [
                    TypeId::of::<$two>(), TypeId::of::<$three>(), TypeId::of::<$four>(),
                    TypeId::of::<$eight>(), TypeId::of::<$sixteen>(),
                ],
                ElementClass::$class,
                size_of::<$scalar>(),
            )),*];
            ALL.iter().find(|(ids, ..)| ids.contains(&id)).map(|&(_, class, size)| (class, size as u64))
        }
    };
}

vectors! {
    Signed i8 = 0, Char2 Char3 Char4 Char8 Char16, 2 4 8 16;
    Unsigned u8 = 0, Uchar2 Uchar3 Uchar4 Uchar8 Uchar16, 2 4 8 16;
    Signed i16 = 0, Short2 Short3 Short4 Short8 Short16, 4 8 16 32;
    Unsigned u16 = 0, Ushort2 Ushort3 Ushort4 Ushort8 Ushort16, 4 8 16 32;
    Signed i32 = 0, Int2 Int3 Int4 Int8 Int16, 8 16 32 64;
    Unsigned u32 = 0, Uint2 Uint3 Uint4 Uint8 Uint16, 8 16 32 64;
    Signed i64 = 0, Long2 Long3 Long4 Long8 Long16, 16 32 64 128;
    Unsigned u64 = 0, Ulong2 Ulong3 Ulong4 Ulong8 Ulong16, 16 32 64 128;
    Float f16 = f16::ZERO, Half2 Half3 Half4 Half8 Half16, 4 8 16 32;
    Float f32 = 0.0, Float2 Float3 Float4 Float8 Float16, 8 16 32 64;
    Float f64 = 0.0, Double2 Double3 Double4 Double8 Double16, 16 32 64 128;
}
