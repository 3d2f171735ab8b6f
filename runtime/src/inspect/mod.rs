//! Watching a compilation: its IR, its remarks and its machine code.

mod assembly;
mod perf_map;

use std::cell::RefCell;
use std::io::Write;

use enumset::{EnumSet, EnumSetType};
use lanecl_ir::{Module, text};
use lanecl_jit::{Artifact, Functions};

/// A kind of text that a compilation can show.
#[derive(Debug, EnumSetType)]
pub enum Listing {
    Ir,
    Remarks,
    MachineCode,
}

/// Which listings go to standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Listings(EnumSet<Listing>);

impl Listings {
    /// Reads `0`, `1` for all, or names with commas between them.
    pub fn parse(text: &str) -> Option<Self> {
        let named = |name: &str| match name.trim() {
            "0" => Some(EnumSet::empty()),
            "1" => Some(EnumSet::all()),
            "ir" => Some(Listing::Ir.into()),
            "remarks" => Some(Listing::Remarks.into()),
            "asm" => Some(Listing::MachineCode.into()),
            _ => None,
        };
        text.split(',').try_fold(EnumSet::empty(), |all, name| Some(all | named(name)?)).map(Self)
    }

    pub fn contains(self, listing: Listing) -> bool {
        self.0.contains(listing)
    }
}

/// A stage of the pipeline that has just ended.
pub struct Stage<'a> {
    pub name: &'static str,
    pub listing: Listing,
    text: &'a dyn Fn() -> String,
}

impl Stage<'_> {
    pub fn text(&self) -> String {
        (self.text)()
    }
}

type Observer = Box<dyn FnMut(Stage)>;

thread_local! {
    static OBSERVER: RefCell<Option<Observer>> = const { RefCell::new(None) };
}

/// Runs `work`, and tells `observer` of each stage that this thread compiles meanwhile.
pub fn observe_stages<T>(observer: impl FnMut(Stage) + 'static, work: impl FnOnce() -> T) -> T {
    let outer = OBSERVER.replace(Some(Box::new(observer)));
    let result = work();
    OBSERVER.set(outer);
    result
}

/// Whether what this thread compiles is shown to anyone.
pub(crate) fn is_watched(dump: Listings) -> bool {
    !dump.0.is_empty() || OBSERVER.try_with(|observer| observer.borrow().is_some()).unwrap_or(false)
}

/// `text` is called only if someone wants it.
fn report(dump: Listings, name: &'static str, listing: Listing, text: &dyn Fn() -> String) {
    if dump.contains(listing) {
        // Nothing is to be done if standard error is closed.
        let _ = std::io::stderr().write_all(text().as_bytes());
    }
    // A thread's observer is gone by the time that its exit handlers run, and those may still launch kernels.
    let stage = Stage { name, listing, text };
    let _ = OBSERVER.try_with(|observer| observer.borrow_mut().as_mut().map(|observer| observer(stage)));
}

pub(crate) fn report_ir(dump: Listings, name: &'static str, functions: &Functions) {
    report(dump, name, Listing::Ir, &|| {
        let texts: String = functions.iter().map(|(id, function)| text::print_function(id, function)).collect();
        format!("; after '{name}'\n{texts}")
    });
}

/// `loaded` is the artifact's code where it will run, so that listings show real addresses.
pub(crate) fn report_code(dump: Listings, artifact: &Artifact, loaded: &[u8], module: &Module) {
    report(dump, "machine code", Listing::MachineCode, &|| {
        let listing = |(name, code)| format!("; {name}: {}\n{}", artifact.choices, assembly::disassemble(code));
        functions(artifact, loaded).map(listing).collect()
    });
    report(dump, "remarks", Listing::Remarks, &|| artifact.remarks(&module.files));
}

pub(crate) fn add_to_perf_map(artifact: &Artifact, loaded: &[u8]) {
    functions(artifact, loaded).for_each(|(name, code)| perf_map::add(code, &format!("{name} ({})", artifact.choices)));
}

/// Each function's name and instructions.
fn functions<'a>(artifact: &'a Artifact, loaded: &'a [u8]) -> impl Iterator<Item = (&'a str, &'a [u8])> {
    artifact.code.functions.iter().map(|function| (&function.name[..], &loaded[function.range.clone()]))
}
