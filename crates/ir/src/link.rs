//! Joining modules by the names of their functions and globals.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::{FileId, Function, FunctionId, Global, GlobalId, Linkage, Module, Op};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("'{0}' is defined more than once")]
    Duplicate(String),
    #[error("'{0}' is declared with different types")]
    Mismatch(String),
}

/// A function or a global.
trait Symbol {
    fn name(&self) -> &str;
    fn linkage(&self) -> Linkage;
    fn same_type(&self, other: &Self) -> bool;
}

impl Symbol for Function {
    fn name(&self) -> &str {
        &self.name
    }
    fn linkage(&self) -> Linkage {
        self.linkage
    }
    fn same_type(&self, other: &Self) -> bool {
        self.result == other.result && self.param_types() == other.param_types()
    }
}

impl Symbol for Global {
    fn name(&self) -> &str {
        &self.name
    }
    fn linkage(&self) -> Linkage {
        self.linkage
    }
    fn same_type(&self, other: &Self) -> bool {
        self.space == other.space
    }
}

/// The ids of the symbols that other modules can name.
type Visible<K> = FxHashMap<String, K>;

fn visible<K: EntityRef, S: Symbol>(symbols: &PrimaryMap<K, S>) -> Visible<K> {
    let named = symbols.iter().filter(|(_, symbol)| symbol.linkage() != Linkage::Internal);
    named.map(|(id, symbol)| (symbol.name().to_owned(), id)).collect()
}

/// For each incoming symbol, its id after linking and whether it supplies the contents.
fn resolve<K: EntityRef, S: Symbol>(
    present: &PrimaryMap<K, S>,
    by_name: &Visible<K>,
    incoming: &PrimaryMap<K, S>,
) -> Result<Vec<(K, bool)>, LinkError> {
    let mut next = present.len();
    let resolve_one = |symbol: &S| {
        let Some(&id) = by_name.get(symbol.name()).filter(|_| symbol.linkage() != Linkage::Internal) else {
            next += 1;
            return Ok((K::new(next - 1), true));
        };
        if !present[id].same_type(symbol) {
            return Err(LinkError::Mismatch(symbol.name().into()));
        }
        match (present[id].linkage(), symbol.linkage()) {
            (Linkage::Export, Linkage::Export) => Err(LinkError::Duplicate(symbol.name().into())),
            (Linkage::Import, Linkage::Weak) | (_, Linkage::Export) => Ok((id, true)),
            _ => Ok((id, false)),
        }
    };
    incoming.values().map(resolve_one).collect()
}

fn put<K: EntityRef, S: Symbol>(symbols: &mut PrimaryMap<K, S>, by_name: &mut Visible<K>, id: K, symbol: S) {
    if let Some(slot) = symbols.get_mut(id) {
        *slot = symbol;
        return;
    }
    if symbol.linkage() != Linkage::Internal {
        by_name.insert(symbol.name().to_owned(), id);
    }
    symbols.push(symbol);
}

/// Adds modules to one, each at a cost that depends only on its own size.
pub struct Linker<'a> {
    module: &'a mut Module,
    functions: Visible<FunctionId>,
    globals: Visible<GlobalId>,
    blocks: u32,
}

fn count_blocks(module: &Module) -> u32 {
    module.functions.values().filter_map(|function| Some(function.kernel.as_ref()?.block? + 1)).max().unwrap_or(0)
}

/// Makes the numbers of a module's blocks start at `first`.
fn renumber_blocks(module: &mut Module, first: u32) {
    let kernels = module.functions.values_mut().filter_map(|function| function.kernel.as_mut());
    kernels.filter_map(|kernel| kernel.block.as_mut()).for_each(|number| *number += first);
    for tag in module.globals.values_mut().filter(|global| global.name == crate::abi::enqueue::TAG) {
        let number = tag.bytes.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
        tag.bytes = number.wrapping_add(first).to_le_bytes().to_vec().into();
    }
}

impl<'a> Linker<'a> {
    pub fn new(module: &'a mut Module) -> Self {
        let (functions, globals) = (visible(&module.functions), visible(&module.globals));
        Self { functions, globals, blocks: count_blocks(module), module }
    }

    /// The ids of what is already there keep their meaning, and after an error nothing has changed. Imports may remain.
    pub fn add(&mut self, mut other: Module) -> Result<(), LinkError> {
        let module = &mut *self.module;
        let functions = resolve(&module.functions, &self.functions, &other.functions)?;
        let globals = resolve(&module.globals, &self.globals, &other.globals)?;
        let first_block = self.blocks;
        self.blocks += count_blocks(&other);
        renumber_blocks(&mut other, first_block);
        let first_file = module.files.len();
        let moved =
            |((file, line), text): ((FileId, u32), String)| ((FileId::new(first_file + file.index()), line), text);
        module.lines.extend(other.lines.into_iter().map(moved));
        for (_, file) in other.files {
            module.files.push(file);
        }
        for ((_, mut global), &(id, supplies)) in other.globals.into_iter().zip(&globals) {
            if supplies {
                for address in &mut global.addresses {
                    address.target = globals[address.target.index()].0;
                }
                put(&mut module.globals, &mut self.globals, id, global);
            }
        }
        let map_op = |op: &mut Op| match op {
            Op::GlobalAddr(id) => *id = globals[id.index()].0,
            Op::Call(id) | Op::CallEach(id) => *id = functions[id.index()].0,
            _ => {}
        };
        for ((_, mut function), &(id, supplies)) in other.functions.into_iter().zip(&functions) {
            if supplies {
                function.renumber(map_op, first_file);
                put(&mut module.functions, &mut self.functions, id, function);
            }
        }
        Ok(())
    }
}

impl Module {
    /// Adds one other module. This visits every name, so use a [`Linker`] for many.
    pub fn link(&mut self, other: Module) -> Result<(), LinkError> {
        Linker::new(self).add(other)
    }

    /// A module with one function and the globals that it needs, importing the functions that it calls.
    /// All its functions become weak or imported, so their names must be unique. It has no source positions.
    pub fn isolate(&self, id: FunctionId) -> Module {
        let mut part = Module::default();
        let mut function = self.functions[id].clone();
        let mut functions = FxHashMap::default();
        let mut globals = FxHashMap::default();
        let map_op = |op: &mut Op| match op {
            Op::GlobalAddr(id) => *id = self.copy_global(*id, &mut part, &mut globals),
            Op::Call(id) | Op::CallEach(id) => {
                let callee = &self.functions[*id];
                let import = || Function::new(&callee.name, Linkage::Import, &callee.param_types(), callee.result);
                *id = *functions.entry(*id).or_insert_with(|| part.functions.push(import()));
            }
            _ => {}
        };
        function.renumber(map_op, 0);
        function.linkage = Linkage::Weak;
        function.places.clear();
        function.insts.values_mut().for_each(|inst| inst.place = crate::Place::NONE);
        part.functions.push(function);
        part
    }

    fn copy_global(&self, id: GlobalId, part: &mut Module, copied: &mut FxHashMap<GlobalId, GlobalId>) -> GlobalId {
        if let Some(&copy) = copied.get(&id) {
            return copy;
        }
        let copy = part.globals.push(self.globals[id].clone());
        copied.insert(id, copy);
        for (index, address) in self.globals[id].addresses.iter().enumerate() {
            part.globals[copy].addresses[index].target = self.copy_global(address.target, part, copied);
        }
        copy
    }
}
