//! The numbers by which checked code names places, objects and the origins of unset values.

use lanecl_ir::{EntityRef, Function, GlobalId, KernelInfo, Module, Place};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Location;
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
    pub const INDEX: u32 = IMAGE - 1;
    pub const GLOBAL: u32 = 1 << 30;
    /// Work-items may race on it.
    pub const WATCHED: u32 = 1 << 31;
}

/// An unset byte's shadow is the code of its origin, and a set one's is 0. Arguments have the first codes.
pub mod origin {
    pub const FIRST_VARIABLE: u8 = 64;
    /// Variables for which no code is left.
    pub const OTHER: u8 = 254;
    /// What a buffer's own shadow holds. A load narrows it to the argument's code, but a copy keeps it.
    pub const ANY_BUFFER: u8 = 255;

    pub fn of_argument(index: usize) -> u8 {
        u8::try_from(index + 1).ok().filter(|&code| code < FIRST_VARIABLE).unwrap_or(OTHER)
    }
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
    /// A byte that the shadow is masked with when it is read. Zero if there is no shadow.
    pub shadow_mask: T,
}

impl<T: Copy> Extent<T> {
    pub const FIELDS: usize = 6;

    pub fn from_fields([object, offset, readable, writable, shadow, shadow_mask]: [T; 6]) -> Self {
        Self { object, offset, readable, writable, shadow, shadow_mask }
    }

    pub fn fields(self) -> [T; 6] {
        [self.object, self.offset, self.readable, self.writable, self.shadow, self.shadow_mask]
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

/// A private or local variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub size: u64,
    /// The site of its declaration.
    pub declared: Option<u32>,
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
    /// For each code from [`origin::FIRST_VARIABLE`] on, an index into `variables`.
    origins: Vec<usize>,
    /// The code that each local variable starts with, by the index of its global.
    pub local_origins: FxHashMap<usize, u8>,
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
            self.sites.len() as u32 - 1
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

    /// The code for a variable's unset bytes.
    pub fn origin_code(&mut self, object: u32) -> u8 {
        let index = (object & id::INDEX) as usize;
        let position = self.origins.iter().position(|&known| known == index).unwrap_or(self.origins.len());
        if position >= usize::from(origin::OTHER - origin::FIRST_VARIABLE) {
            return origin::OTHER;
        }
        self.origins.extend((position == self.origins.len()).then_some(index));
        origin::FIRST_VARIABLE + position as u8
    }

    pub fn origin(&self, code: u8) -> Option<&Variable> {
        self.origins.get(usize::from(code.checked_sub(origin::FIRST_VARIABLE)?)).map(|&index| &self.variables[index])
    }
}
