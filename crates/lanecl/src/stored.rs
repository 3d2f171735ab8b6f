//! Which of the host's element types can stand for a kernel's.

use crate::Pod;

/// An element of the host's that can stand for a kernel's `T`: that itself, or an array for a [vector](crate::vector).
#[diagnostic::on_unimplemented(message = "the kernel's elements are `{T}`, not `{Self}`")]
pub trait StoredAs<T>: Pod {}

impl<T: Pod> StoredAs<T> for T {}
