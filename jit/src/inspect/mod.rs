//! Watching a compilation: its IR, its remarks and its machine code.

mod assembly;
mod perf_map;
pub(crate) mod remarks;

use std::cell::RefCell;
use std::io::Write;

use lanecl_ir::{Function, text};

use crate::Program;
use crate::variant::Variant;
use crate::vectorise::Functions;
use remarks::Remarks;

/// A kind of text that a compilation can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Ir,
    Remarks,
    MachineCode,
}

/// Which listings go to standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Listings(u8);

impl Listings {
    /// Reads `0`, `1` for all, or names with commas between them.
    pub fn parse(text: &str) -> Option<Self> {
        let bits = |name: &str| match name.trim() {
            "0" => Some(0),
            "1" => Some(u8::MAX),
            "ir" => Some(1 << Listing::Ir as u8),
            "remarks" => Some(1 << Listing::Remarks as u8),
            "asm" => Some(1 << Listing::MachineCode as u8),
            _ => None,
        };
        text.split(',').try_fold(0, |all, name| Some(all | bits(name)?)).map(Self)
    }

    pub fn contains(self, listing: Listing) -> bool {
        self.0 >> listing as u8 & 1 != 0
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

pub(crate) fn report_variant(program: &Program, variant: &Variant, functions: &Functions, remarks: &Remarks) {
    let named_code = || functions.values().map(|function| &function.name).zip(variant.code.functions());
    let (config, plan) = (&program.config, variant.plan);
    report(config.dump, "machine code", Listing::MachineCode, &|| {
        named_code().map(|(name, code)| format!("; {name}: {plan}\n{}", assembly::disassemble(code))).collect()
    });
    report(config.dump, "remarks", Listing::Remarks, &|| {
        let kernel = &functions.values().next().expect("the kernel is the first").name;
        let general = |function: &Function| -> String {
            function.remarks.iter().map(|text| format!("remark: function '{}': {text}\n", function.name)).collect()
        };
        let general: String = functions.values().map(general).collect();
        format!("remark: kernel '{kernel}': {plan}\n{general}{}", remarks.text(&program.module.files))
    });
    if config.perf_map {
        named_code().for_each(|(name, code)| perf_map::add(code, &format!("{name} ({plan})")));
    }
}
