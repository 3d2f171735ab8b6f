//! What tools learn of a unit: the types of its kernels for a binding generator, and its names for an editor.

use crate::{Scalar, Space};

/// It is as whole as the errors allow.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The errors and warnings, ready to show.
    pub log: String,
    pub diagnostics: Vec<Diagnostic>,
    pub definitions: Vec<Definition>,
    pub inclusions: Vec<Inclusion>,
    /// Absent if there was an error.
    pub interface: Option<Interface>,
}

/// Lines count from 1, and columns in bytes from 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    /// It adds to the diagnostic before it.
    Note,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub place: Place,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Variable,
    Function,
    Typedef,
    Tag,
    Enumerator,
    Member,
    Macro,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub meaning: Meaning,
    pub place: Place,
    /// The line that it is on.
    pub text: String,
    /// Where its block ends, unless it is at program scope.
    pub end: Option<Place>,
}

/// An `#include`, and the name of the header that it found.
#[derive(Clone, Debug)]
pub struct Inclusion {
    pub place: Place,
    pub header: String,
}

/// What a host must know to launch the kernels.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub kernels: Vec<Kernel>,
    /// The structs and unions that are named at program scope or that a kernel takes. Each comes after those in it.
    pub records: Vec<Record>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub params: Vec<Param>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    /// As the source spells it.
    pub type_name: String,
    pub kind: ParamKind,
}

#[derive(Clone, Debug)]
pub enum ParamKind {
    Value(Layout),
    /// `target` is absent for `void` and for an incomplete type.
    Pointer {
        space: Space,
        is_read_only: bool,
        target: Option<Layout>,
    },
    Pipe(Layout),
    Image,
    Sampler,
    Queue,
}

/// A type, as far as its bytes go. A pointer is a `ulong`, and a `bool` a `uchar`.
#[derive(Clone, Debug)]
pub enum Layout {
    /// A scalar, with one lane, or a vector.
    Number(Scalar, u8),
    Array(Box<Layout>, u64),
    /// An index into [`Interface::records`].
    Record(usize),
}

#[derive(Clone, Debug)]
pub struct Record {
    /// Its first typedef, or else its tag.
    pub name: Option<String>,
    pub is_union: bool,
    pub size: u64,
    pub align: u32,
    /// Without a flexible array.
    pub members: Vec<Member>,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Absent for an anonymous struct or union.
    pub name: Option<String>,
    pub offset: u64,
    pub size: u64,
    pub layout: Layout,
}
