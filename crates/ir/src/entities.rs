//! The indices by which the parts of a module refer to each other, and how its names are linked.

use cranelift_entity::entity_impl;

use crate::named_enum;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(pub(crate) u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

named_enum! {
    /// What a name means to other units.
    Linkage {
        /// Defined elsewhere.
        Import = "import",
        /// Defined here for all units.
        Export = "export",
        /// As `Export`, but any other definition of the name may stand in for it: C's `inline`, and the library.
        Weak = "weak",
        /// Defined here for this unit. The name need not be unique.
        Internal = "internal",
    }
}

/// A position in the source, as an index into the function's `places`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place(u32);
entity_impl!(Place, "place");

impl Place {
    /// No position: code from the library or from the JIT itself.
    pub const NONE: Self = Self(u32::MAX);
}
