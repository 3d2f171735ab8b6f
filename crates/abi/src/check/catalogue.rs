//! The numbers by which checked code names places, objects and the origins of unset values.

use lanecl_ir::{EntityRef, Function, GlobalId, KernelInfo, Module, Place};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Location;
use super::trace::Tag;
use crate::block::{arg_positions, arg_words, word};

/// An object's id. Below the flags, it counts null, the trusted object, the arguments and the module's globals.
pub mod id {
    pub const NULL: u32 = 0;
    /// Memory that is not checked: the library's own, and what nothing is known about.
    pub const TRUSTED: u32 = 1;
    pub const FIRST_ARGUMENT: u32 = 2;
    /// The rest is an index into the catalogue's variables.
    pub const VARIABLE: u32 = 1 << 28;
    /// The rest is an index into the allocations that the launch has come across.
    pub const FOUND: u32 = 1 << 29;
    /// An argument that is an image's descriptor.
    pub const IMAGE: u32 = 1 << 27;
    /// The launch cannot write it, and watches it only to learn which bytes are read.
    pub const UNCHANGING: u32 = 1 << 26;
    pub const INDEX: u32 = UNCHANGING - 1;
    pub const GLOBAL: u32 = 1 << 30;
    /// Its accesses go into the trace.
    pub const WATCHED: u32 = 1 << 31;
}

/// Where a value's unset bits come from, or 0 if it has none. Of two origins, the larger is kept.
///
/// A bit of shadow is 1 while its bit of memory is unset. An origin without a flag is a buffer, by its object's index.
pub mod origin {
    /// A buffer to which nothing at all has been written.
    pub const UNWRITTEN: u32 = 1 << 26;
    /// Local memory, by its object's index.
    pub const LOCAL: u32 = 1 << 27;
    /// A variable's origin is its id.
    pub const VARIABLE: u32 = super::id::VARIABLE;
    /// A division without a result: its site, above a bit for whether the divisor was zero.
    pub const DIVISION: u32 = 1 << 29;

    /// The shadow of a buffer's byte that was never set. It is not all ones, so that padding can still be told from a
    /// variable's garbage after it has gone through local or private memory.
    pub const BUFFER_SHADOW: u8 = 0xdf;
}

/// The size of memory whose bounds are unknown. Pointers into it start half way, so they may move in both directions.
pub const UNBOUNDED: u64 = 1 << 62;

/// What goes with a pointer, as words in memory.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Extent<T> {
    pub object: T,
    pub offset: T,
    /// How many of the object's bytes may be read, and written: all or none.
    pub readable: T,
    pub writable: T,
    /// The shadow of the byte that it points to.
    pub shadow: T,
    /// The [`origin`] of the unset bits that are read there. Zero if there is no shadow.
    pub origin: T,
}

impl<T: Copy> Extent<T> {
    pub const FIELDS: usize = 6;

    pub fn from_fields([object, offset, readable, writable, shadow, origin]: [T; 6]) -> Self {
        Self { object, offset, readable, writable, shadow, origin }
    }

    pub fn fields(self) -> [T; 6] {
        [self.object, self.offset, self.readable, self.writable, self.shadow, self.origin]
    }
}

pub fn global_id(kernel: &KernelInfo, global: GlobalId) -> u32 {
    id::FIRST_ARGUMENT + (kernel.args.len() + global.index()) as u32
}

/// Where the launch block has an argument's extent: after all the arguments' own words.
pub fn extent_position(kernel: &KernelInfo, argument: usize) -> usize {
    let ends = arg_positions(kernel).zip(&kernel.args).map(|(start, arg)| start + arg_words(arg.kind));
    ends.last().unwrap_or(word::ARGS.into()) + argument * Extent::<u64>::FIELDS
}

/// A private variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub size: u64,
    /// The site of its declaration.
    pub declared: Option<u32>,
}

/// A line of code, or one side of a branch on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark {
    /// An index into the module's files.
    pub file: u32,
    pub line: u32,
    /// A number that is unique on the line, and the side.
    pub branch: Option<(u32, u8)>,
}

/// The arithmetic that one work-item does at a site, each time that it passes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Work {
    pub site: u32,
    pub operations: u32,
    pub float_operations: u32,
}

/// How a kernel's work-items work together, which decides how its races are sought.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sharing {
    pub has_barriers: bool,
    /// More than work-group barriers may order its accesses: releases and acquires, or sub-group barriers.
    pub synchronises: bool,
    /// It uses what it has read from global memory with an atomic, so the order of work-groups could change its findings.
    pub sees_order: bool,
    /// For each argument, whether the kernel may write through it.
    pub writes: Vec<bool>,
    /// It writes through a pointer that could not be traced to an argument.
    pub writes_elsewhere: bool,
    /// It may put unset bits of its own into global memory with no report, as padding is.
    pub stores_padding: bool,
}

/// The places and variables that one kernel's checks may report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    /// Without their texts, which `lines` has once for each line.
    sites: Vec<Location>,
    lines: FxHashMap<(String, u32), String>,
    #[serde(skip)]
    site_numbers: FxHashMap<Location, u32>,
    pub variables: Vec<Variable>,
    /// What each coverage counter stands for.
    pub counters: Vec<Vec<Mark>>,
    /// For the profiler, what each counted block does.
    pub work: Vec<Vec<Work>>,
    pub sharing: Sharing,
}

/// A place, and apart from it the text of its line.
fn locate<'a>(module: &'a Module, function: &Function, place: Place) -> (Location, Option<&'a String>) {
    let Some(at) = function.places.get(place) else {
        return (Location { file: function.name.clone(), ..Location::default() }, None);
    };
    let text = module.lines.get(&(at.file, at.line)).filter(|text| text.len() <= Location::LONGEST_TEXT);
    (Location { file: module.files[at.file].clone(), line: at.line, column: at.column, text: None }, text)
}

/// The first place in a function, for a report that is about all of it.
pub fn first_location(module: &Module, function: &Function) -> Location {
    let (location, text) = locate(module, function, Place::new(0));
    Location { text: text.cloned(), ..location }
}

impl Catalogue {
    pub fn site(&mut self, module: &Module, function: &Function, place: Place) -> u32 {
        let (location, text) = locate(module, function, place);
        *self.site_numbers.entry(location.clone()).or_insert_with(|| {
            if let Some(text) = text {
                self.lines.entry((location.file.clone(), location.line)).or_insert_with(|| text.clone());
            }
            self.sites.push(location);
            (self.sites.len() as u32 - 1).min(Tag::LAST_SITE)
        })
    }

    pub fn location(&self, site: u32) -> Option<Location> {
        let site = self.sites.get(site as usize)?;
        Some(Location { text: self.lines.get(&(site.file.clone(), site.line)).cloned(), ..site.clone() })
    }

    /// Gives its object's id.
    pub fn add_variable(&mut self, variable: Variable) -> u32 {
        self.variables.push(variable);
        id::VARIABLE | (self.variables.len() as u32 - 1)
    }
}
