//! The front end of lanecl: OpenCL C and SPIR-V to IR. This crate is internal, and its API changes in any release.
//!
//! Nesting in the source is bounded, so that every function here fits in a stack of 16 MiB.

#![forbid(unsafe_code)]

mod c;
mod emit;
mod library;
mod options;
pub mod outline;
mod rules;
pub mod spirv;

pub use c::{compile, compile_library, outline, preprocess};
pub use library::{
    Access, Base, Export, ImageKind, Library, MalformedSignature, NoLibrary, ParamType, Pointer, Scalar, Signature,
    Space, Widths,
};
pub use options::{MacroOption, OptionError, Options, Standard};
pub use rules::Rules;

/// A translation unit and all that its meaning depends on.
#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    /// What messages and `__FILE__` call the source.
    pub name: &'a str,
    pub source: &'a [u8],
    pub options: &'a Options,
    /// Searched before the include directories.
    pub headers: &'a [Header<'a>],
    /// The device's extension and feature macros, each defined as 1: `cl_khr_fp64`, `__opencl_c_images`,
    /// `__IMAGE_SUPPORT__`, `FP_FAST_FMAF`. Those that start with `__opencl_c_` are hidden before OpenCL C 2.0.
    pub features: &'a [&'a str],
    /// Those that its compiler has, though it defines no macro for them.
    pub hidden_features: &'a [&'a str],
    pub rules: Rules,
    /// The value of `__OPENCL_VERSION__`.
    pub device_version: u32,
    /// Whether no other unit will be linked with this one. If so, what no kernel reaches is dropped, and using
    /// something that is declared but never defined is an error.
    pub whole_program: bool,
    /// Whether the module keeps the text of its lines, for reports.
    pub keeps_lines: bool,
    /// Whether its functions describe their variables, for a debugger.
    pub describes: bool,
    /// If the source is a [`Preprocessed::text`], the [`Preprocessed::origins`] that go with it.
    pub origins: &'a str,
}

impl<'a> Unit<'a> {
    /// The name of a source that has no other.
    pub const NAME: &'static str = "<source>";

    /// A whole program without embedded headers, for an OpenCL 3.0 device without optional features.
    pub fn new(source: &'a [u8], options: &'a Options) -> Self {
        Self {
            name: Self::NAME,
            source,
            options,
            headers: &[],
            features: &[],
            hidden_features: &[],
            rules: Rules::default(),
            device_version: 300,
            whole_program: true,
            keeps_lines: false,
            describes: false,
            origins: "",
        }
    }

    fn has(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }

    fn accepts(&self, feature: &str) -> bool {
        self.has(feature) || self.hidden_features.contains(&feature)
    }
}

/// The source, with a first line that makes diagnostics and findings name its file.
pub fn named_source(file: &str, source: &[u8]) -> Vec<u8> {
    let name = file.replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " ");
    // A byte order mark counts as one only at the start.
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    [format!("#line 1 \"{name}\"\n").as_bytes(), source].concat()
}

/// A build option such as `-I`, with a value that may hold anything.
pub fn quoted_option(flag: &str, value: &str) -> String {
    // A backslash at the end would take the closing quote for its own.
    let space = if value.ends_with('\\') { "\t" } else { "" };
    format!("{flag} \"{}{space}\"", value.replace('"', "\\\""))
}

/// An embedded header, as `clCompileProgram` takes them.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub source: &'a [u8],
}

/// What came of a unit.
#[derive(Debug)]
pub struct Outcome<T> {
    /// Absent if there was an error.
    pub output: Option<T>,
    /// The errors and warnings, ready to show.
    pub log: String,
    /// Whether a header came from the file system. If none did, [`preprocess`] gives the same text at any later time.
    pub read_files: bool,
}

/// A unit that needs no header and no macro.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Preprocessed {
    /// What [`compile`] takes, with the same options, in place of the source.
    pub text: Vec<u8>,
    /// The source's lines and columns where those of `text` differ, so that reports do not depend on which was built.
    pub origins: String,
    /// Whether a device with `cl_khr_fp64` and one without it might read the source differently.
    pub depends_on_fp64: bool,
}

/// A compiled unit of the built-in library.
#[derive(Debug)]
pub struct LibraryUnit {
    pub module: lanecl_ir::Module,
    /// Each definition that is `overloadable` and not `static`, in source order.
    pub exports: Vec<Export>,
}

/// Gives a list the capacity for `length` items, unless memory is short.
fn grow<T>(list: &mut Vec<T>, length: usize, room: &mut lanecl_ir::Room) -> bool {
    let capacity = length.max(2 * list.capacity());
    length <= list.capacity()
        || room.take(capacity, size_of::<T>()) && list.try_reserve_exact(capacity - list.len()).is_ok()
}
