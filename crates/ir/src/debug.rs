//! What a debugger must know of a function's source. Types are indices into [`SourceFunction::types`].

use std::ops::Range;

use crate::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum SourceType {
    #[default]
    Void,
    Number {
        name: String,
        encoding: Encoding,
        bytes: u32,
    },
    Vector {
        name: String,
        element: usize,
        lanes: u8,
        bytes: u32,
    },
    Pointer(usize),
    Array {
        element: usize,
        length: u64,
    },
    /// Each field has a name, a type and an offset. An incomplete one has no size.
    Record {
        name: String,
        is_union: bool,
        bytes: Option<u64>,
        fields: Vec<(String, usize, u64)>,
    },
}

/// [`crate::Hint::Described`] gives its address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceVariable {
    pub name: String,
    pub ty: usize,
    pub is_parameter: bool,
    /// `None` for the function's own.
    pub scope: Option<usize>,
}

/// A block within the function. It comes after the one around it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub outer: Option<usize>,
    /// The function's places are numbered in the order of the source, and these lie in the block.
    pub places: Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceFunction {
    /// Without what tells overloads apart.
    pub name: String,
    pub types: Vec<SourceType>,
    pub result: usize,
    pub variables: Vec<SourceVariable>,
    pub scopes: Vec<Scope>,
    /// The first place after those of the function's name and parameters.
    pub body: Place,
}
