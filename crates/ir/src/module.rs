//! A unit of compilation, or several linked.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::{FileId, Function, FunctionId, GlobalId, Linkage, Space};

/// An object outside any work-item: `global` or `constant` (one for the program) or `local` (one for a work-group).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// The first bytes of its initial value. The rest are zero, except that local memory starts with no value.
    /// They may be many, so copies of a module share them.
    pub bytes: Arc<Vec<u8>>,
    pub addresses: Vec<InitialAddress>,
}

/// A pointer in a global's initial value: the 8 bytes at `offset` hold the address of `target`, plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InitialAddress {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    /// The names of the source files.
    pub files: PrimaryMap<FileId, String>,
    /// The text of their lines, where a front end was asked to keep it.
    pub lines: FxHashMap<(FileId, u32), String>,
}

impl Hash for Module {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { functions, globals, files, lines } = self;
        (functions, globals, files, BTreeMap::from_iter(lines)).hash(state);
    }
}

impl Module {
    /// The first function of this name.
    pub fn find_function(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }
}
