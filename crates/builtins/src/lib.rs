//! The built-in functions of OpenCL C. This crate is internal, and its API changes in any release.
//!
//! The functions are written in OpenCL C, in `library/`, and compiled to IR when the crate builds. A front end finds
//! their signatures through [`Builtins`] and emits calls, and [`link`] adds the definitions. Nothing is decoded until a
//! program uses it.

#![forbid(unsafe_code)]

mod conversion;
mod features;
mod loosen;
pub mod pipe;
mod restricted;
mod table;

use std::collections::HashSet;

use lanecl_frontend::{Library, Signature};
use lanecl_ir::{Linkage, Linker, Module};

use conversion::Conversion;
pub use features::{EXTENSIONS, Extension, FEATURES, MAX_WORK_GROUP_SIZE};
pub use loosen::loosen;
pub use restricted::{Restricted, liberty};
use table::Table;

/// For each name in the library's source, a line for each overload.
static SIGNATURES: Table = include!(concat!(env!("OUT_DIR"), "/signatures.rs"));
/// For each symbol, the text of a module that defines it and imports what it calls.
static DEFINITIONS: Table = include!(concat!(env!("OUT_DIR"), "/definitions.rs"));

/// How the name starts of a function's cheaper and less accurate form. Programs cannot name one.
const RELAXED: &str = "__relaxed_";

/// The signatures of all built-in functions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Builtins;

impl Library for Builtins {
    fn overloads(&self, name: &str) -> Vec<Signature> {
        match name.strip_prefix("convert_") {
            Some(rest) => Conversion::parse(rest).map_or_else(Vec::new, |conversion| conversion.overloads()),
            None if name.starts_with(RELAXED) || name == "__loosen" => Vec::new(),
            None => defined_overloads(name),
        }
    }
}

/// The names of the built-in functions, without the conversions.
pub fn names() -> impl Iterator<Item = &'static str> {
    SIGNATURES.keys().filter(|name| !name.starts_with("__"))
}

/// The macros that tell a program what the library has.
pub fn macros() -> impl Iterator<Item = &'static str> {
    let extensions = EXTENSIONS.iter().map(|extension| extension.name);
    extensions.chain(FEATURES.iter().copied()).chain(["__IMAGE_SUPPORT__"])
}

fn defined_overloads(name: &str) -> Vec<Signature> {
    let lines = SIGNATURES.get(name).unwrap_or_default().lines();
    lines.map(|line| line.parse().expect("the build script printed a signature")).collect()
}

/// Makes a module import the cheaper forms of the math functions that have one.
pub fn relax(module: &mut Module) {
    for function in module.functions.values_mut().filter(|function| function.linkage == Linkage::Import) {
        let relaxed = function.name.split_once('.').map(|(prefix, rest)| format!("{prefix}.{RELAXED}{rest}"));
        if let Some(name) = relaxed.filter(|name| DEFINITIONS.get(name).is_some()) {
            function.name = name;
        }
    }
}

/// Defines each built-in function that `module` imports, and those that they call. Other imports remain.
pub fn link(module: &mut Module) {
    let mut pending: Vec<String> = imports(module).collect();
    let mut seen: HashSet<String> = pending.iter().cloned().collect();
    let mut linker = Linker::new(module);
    while let Some(symbol) = pending.pop() {
        let Some(text) = DEFINITIONS.get(&symbol) else { continue };
        let part = lanecl_ir::text::parse(text).expect("the build script printed a module");
        pending.extend(imports(&part).filter(|callee| seen.insert(callee.clone())));
        linker.add(part).expect("a front end declares built-in functions from their signatures");
    }
}

fn imports(module: &Module) -> impl Iterator<Item = String> {
    let imported = module.functions.values().filter(|function| function.linkage == Linkage::Import);
    imported.map(|function| function.name.clone())
}
