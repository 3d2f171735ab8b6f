//! OpenCL C.

use crate::{Library, LibraryUnit, Outcome, Unit};

/// Compiles a unit. Built-ins that it calls are declared in the module, for the library to define.
pub fn compile(_unit: &Unit<'_>, _library: &dyn Library) -> Outcome<crate::Module> {
    unbuilt()
}

/// Compiles a unit of the built-in library, as OpenCL C 3.0 with the library's extensions. It may call what `library`
/// lists, which is how one unit uses the exports of those before it.
pub fn compile_library(_unit: &Unit<'_>, _library: &dyn Library) -> Outcome<LibraryUnit> {
    unbuilt()
}

/// Gives text that needs no header and no macro. [`compile`] takes it, with the same options, in place of the source.
pub fn preprocess(_unit: &Unit<'_>) -> Outcome<Vec<u8>> {
    unbuilt()
}

fn unbuilt<T>() -> Outcome<T> {
    Outcome { output: None, log: "error: the OpenCL C compiler is not built yet\n".into(), read_files: false }
}
