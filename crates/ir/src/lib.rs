//! The intermediate representation in which lanecl's front ends and its JIT meet. Internal: no stable interface.
//!
//! A [`Module`] holds [`Global`]s and [`Function`]s. A function is SSA with block parameters: every instruction is
//! named by the [`Value`] it yields, and every [`Block`] ends in one [`Terminator`]. A front end's function
//! describes what one work-item does.
//!
//! - A [`Type`] is a scalar or a vector of scalars. Structs and arrays live in memory, in [`Variable`]s and globals.
//! - Pointers are their own type, changed only by [`Op::PtrAdd`] and explicit casts.
//! - Constants and the addresses of objects *float*: they belong to no block, and are interned per function.
//! - No operation traps. [`Op`] gives the result of each.

#![forbid(unsafe_code)]

pub mod abi;
mod builder;
pub mod cfg;
mod compact;
pub mod debug;
mod entities;
mod function;
pub mod half;
mod kernel;
mod link;
mod module;
mod op;
mod room;
pub mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use entities::*;
pub use function::*;
pub use kernel::*;
pub use link::{LinkError, Linker};
pub use module::*;
pub use op::*;
pub use room::{Room, has_room};
pub use types::*;
pub use verify::{VerifyError, verify, verify_function};

/// Declares an enumeration whose variants have names in the text form.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}
pub(crate) use named_enum;
