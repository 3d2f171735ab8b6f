//! The parameter types of the functions that [`include_kernels!`](crate::include_kernels) writes.

use crate::{Arg, Buffer, Shared, StoredAs};

/// What a `global const T *` or a `constant T *` takes: a slice, a `Vec`, an array, a [`Buffer`] or [`Shared`] memory, by
/// reference.
#[diagnostic::on_unimplemented(message = "the kernel reads an array of `{T}`, and `{Self}` is not a reference to one")]
pub trait Input<'a, T>: Into<Arg<'a>> {}

/// What a `global T *` takes: the same as an [`Input`], but the host's own memory only by mutable reference.
#[diagnostic::on_unimplemented(
    message = "the kernel may write an array of `{T}`, and `{Self}` is neither a `&mut` to one nor a `&Buffer<{T}>`",
    note = "if the kernel only reads it, declare the parameter `const`"
)]
pub trait Output<'a, T>: Into<Arg<'a>> {}

/// What a `local T *` takes: how many elements each work-group gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local(pub usize);

macro_rules! arrays {
    ($($array:ty $([$length:ident])?),*) => {$(
        impl<'a, T, U: StoredAs<T> $(, const $length: usize)?> Input<'a, T> for &'a $array {}
        impl<'a, T, U: StoredAs<T> $(, const $length: usize)?> Input<'a, T> for &'a mut $array {}
        impl<'a, T, U: StoredAs<T> $(, const $length: usize)?> Output<'a, T> for &'a mut $array {}
    )*};
}

arrays!([U], Vec<U>, Shared<U>, [U; N][N]);

impl<T, U: StoredAs<T>> Input<'_, T> for &Buffer<U> {}
impl<T, U: StoredAs<T>> Output<'_, T> for &Buffer<U> {}
