//! The calling convention between compiled code and its host.
//!
//! It is the System V convention on x86-64, whatever the operating system, so that the back ends need know only one.
//! On Windows, Rust's compiler adapts at the boundary. On aarch64 the systems differ only in arguments that are
//! narrower than a register or lie on the stack, and no call here has those.

/// Defines functions that compiled code calls.
#[macro_export]
macro_rules! called_by_kernels {
    ($(#[$attribute:meta])* unsafe fn $name:ident $parameters:tt $(-> $result:ty)? $body:block) => {
        $crate::with_convention!([$(#[$attribute])* unsafe] fn $name $parameters $(-> $result)? $body);
    };
    ($($(#[$attribute:meta])* fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {
        $($crate::with_convention!([$(#[$attribute])*] fn $name $parameters $(-> $result)? $body);)*
    };
}

/// Puts the convention's name between two runs of tokens.
#[macro_export]
#[cfg(target_arch = "x86_64")]
macro_rules! with_convention {
    ([$($before:tt)*] $($after:tt)*) => { $($before)* extern "sysv64" $($after)* };
}

/// Puts the convention's name between two runs of tokens.
#[macro_export]
#[cfg(not(target_arch = "x86_64"))]
macro_rules! with_convention {
    ([$($before:tt)*] $($after:tt)*) => { $($before)* extern "C" $($after)* };
}
