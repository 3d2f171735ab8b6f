//! The IR's module, filled with the functions and variables that are reached.

use std::rc::Rc;

use ::spirv::{Decoration, FunctionControl};
use lanecl_ir::{self as ir, ArgKind, Inline, KernelArg, KernelInfo, Linkage, Room, Space};
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::Declarations;
use super::types::{Type, stored};
use super::{BYTES_PER_WORD, Error, Result, body, refuse};
use crate::{Library, Signature};

pub struct Unit<'a> {
    pub declared: &'a Declarations<'a>,
    pub module: ir::Module,
    /// The globals in constant memory that hold only zeros.
    pub zeros: FxHashSet<ir::GlobalId>,
    library: &'a dyn Library,
    whole_program: bool,
    room: Room,
    overloads: FxHashMap<String, Rc<[Signature]>>,
    imports: FxHashMap<String, ir::FunctionId>,
    functions: FxHashMap<u32, ir::FunctionId>,
    /// By the id of a variable or of an aggregate constant.
    globals: FxHashMap<u32, ir::GlobalId>,
    /// By the id of a block's function.
    tags: FxHashMap<u32, ir::GlobalId>,
    files: FxHashMap<u32, ir::FileId>,
    /// The names that other units can see.
    taken: FxHashSet<String>,
    pending_functions: Vec<(u32, ir::FunctionId)>,
    /// With the id of the initial value.
    pending_globals: Vec<(u32, ir::GlobalId)>,
}

pub fn translate<'a>(
    declared: &'a Declarations<'a>,
    library: &'a dyn Library,
    whole_program: bool,
) -> Result<ir::Module> {
    let (module, overloads, imports, functions, globals, files, taken, pending_functions, pending_globals) =
        Default::default();
    let mut unit = Unit {
        declared,
        module,
        zeros: FxHashSet::default(),
        tags: FxHashMap::default(),
        library,
        whole_program,
        room: Room::default(),
        overloads,
        imports,
        functions,
        globals,
        files,
        taken,
        pending_functions,
        pending_globals,
    };
    // LLVM's translator makes an entry point of each block, with parameters that no host could set.
    let instructions = declared.functions.values().flat_map(|function| function.body);
    let blocks: FxHashSet<u32> = instructions.filter_map(|&inst| body::enqueue::block_of(inst)).collect();
    let is_block =
        |id: &u32, name: &str| blocks.contains(id) || blocks.iter().any(|&block| declared.symbol(block).0 == name);
    for (id, name) in declared.entry_points.iter().filter(|(id, name)| !is_block(id, name)) {
        unit.kernel(*id, name)?;
    }
    for &id in &declared.order {
        match (declared.symbol(id).1, declared.variables.get(&id)) {
            (Linkage::Internal | Linkage::Import, _) => {}
            _ if whole_program || declared.decoration(id, Decoration::BuiltIn).is_some() => {}
            (_, Some(_)) => _ = unit.global(id)?,
            (_, None) => _ = unit.function(id)?,
        }
    }
    while let Some((id, slot)) = unit.pending_functions.pop() {
        // A function that serves several entry points is translated for each.
        let words = declared.functions[&id].body.iter().map(|inst| inst.words.len() + 1).sum();
        if !unit.room.take(words, BYTES_PER_WORD) {
            refuse!("out of host memory");
        }
        let mut function = unit.module.functions[slot].clone();
        body::translate(&mut unit, &declared.functions[&id], &mut function)?;
        unit.module.functions[slot] = function;
    }
    while let Some((value, global)) = unit.pending_globals.pop() {
        unit.initialize(global, value)?;
    }
    Ok(unit.module)
}

impl Unit<'_> {
    fn kernel(&mut self, id: u32, name: &str) -> Result<()> {
        if !self.taken.insert(name.into()) || name.starts_with("cl.") {
            refuse!("the name '{name}' of a kernel is already taken");
        }
        let slot = self.add_function(id, name.into(), Linkage::Export)?;
        self.module.functions[slot].kernel =
            Some(self.declared.describe_kernel(id, &self.declared.functions[&id], name)?);
        if self.declared.symbol(id).0 == name {
            self.functions.insert(id, slot);
        }
        Ok(())
    }

    /// Makes the kernel that runs a block on a copy of its captures, and gives the tag with its number.
    pub fn block_kernel(&mut self, id: u32, size: u32, align: u32) -> Result<ir::GlobalId> {
        if let Some(&known) = self.tags.get(&id) {
            return Ok(known);
        }
        let (callee, number) = (self.function(id)?, self.tags.len() as u32);
        let (name, mut params) =
            (self.module.functions[callee].name.clone(), self.module.functions[callee].param_types());
        let takes_locals = params.iter().skip(1).all(|param| param.space() == Some(Space::Local));
        if !params.first().is_some_and(|first| first.is_ptr()) || !takes_locals || !align.is_power_of_two() {
            refuse!("a block takes a pointer to its captures, and then only local pointers");
        }
        let captures = std::mem::replace(&mut params[0], ir::Type::ptr(Space::Private));
        let mut kernel = ir::Function::new(name, Linkage::Internal, &params, ir::Type::VOID);
        let mut args = kernel.params().to_vec();
        let mut builder = ir::Builder::new(&mut kernel, ir::Function::ENTRY);
        args[0] = builder.cast(ir::Cast::Space, args[0], captures);
        builder.push(ir::Op::Call(callee), self.module.functions[callee].result, &args);
        builder.end(ir::Terminator::Return(None));
        let local =
            |index: usize| KernelArg::implicit(&format!("local argument {index}"), ArgKind::Pointer(Space::Local));
        let captures = KernelArg::implicit("captures", ArgKind::Aggregate { size: size.max(1), align });
        let args = [captures].into_iter().chain((1..params.len()).map(local)).collect();
        kernel.kernel = Some(KernelInfo { args, block: Some(number), ..KernelInfo::default() });
        self.module.functions.push(kernel);
        let tag = self.module.globals.push(ir::Global {
            name: ir::abi::enqueue::TAG.into(),
            linkage: Linkage::Internal,
            space: Space::Constant,
            size: 4,
            align: 4,
            bytes: number.to_le_bytes().to_vec().into(),
            addresses: Vec::new(),
        });
        Ok(*self.tags.entry(id).or_insert(tag))
    }

    /// The name and linkage that a function or variable gets in the IR, where a name is visible only once.
    fn symbol(&mut self, id: u32, is_defined: bool) -> Result<(String, Linkage)> {
        let (name, linkage) = self.declared.symbol(id);
        if !is_defined && (linkage != Linkage::Import || self.whole_program) {
            refuse!("'{name}' is never defined");
        }
        if linkage != Linkage::Internal && name.starts_with("cl.") {
            refuse!("the name '{name}' is reserved for the built-in library");
        }
        if linkage == Linkage::Internal || self.taken.insert(name.clone()) {
            return Ok((name, if is_defined && linkage == Linkage::Import { Linkage::Internal } else { linkage }));
        }
        // LLVM's translator exports a kernel's body under the name of the entry point that calls it.
        if is_defined { Ok((name, Linkage::Internal)) } else { refuse!("'{name}' is declared twice") }
    }

    /// Declares a function in the module, to be translated later.
    pub fn function(&mut self, id: u32) -> Result<ir::FunctionId> {
        if let Some(&known) = self.functions.get(&id) {
            return Ok(known);
        }
        let is_defined = self.declared.functions.get(&id).is_some_and(|function| !function.body.is_empty());
        let (name, linkage) = self.symbol(id, is_defined)?;
        let slot = self.add_function(id, name, linkage)?;
        self.functions.insert(id, slot);
        Ok(slot)
    }

    /// Aggregates are passed and returned as OpenCL C's are, so that the two languages link.
    fn add_function(&mut self, id: u32, name: String, linkage: Linkage) -> Result<ir::FunctionId> {
        let source = self.declared.functions.get(&id).ok_or_else(|| Error(format!("%{id} is not a function")))?;
        let returned = Some(source.result).filter(|ty| ty.is_aggregate());
        let params: Vec<_> =
            returned.iter().chain(source.params.iter().map(|(_, ty)| ty)).map(|ty| stored(ty.ir)).collect();
        if params.contains(&ir::Type::VOID) {
            refuse!("a parameter of '{name}' has a type without values");
        }
        let result = if returned.is_some() { ir::Type::VOID } else { stored(source.result.ir) };
        let mut function = ir::Function::new(name, linkage, &params, result);
        // `DontInline` is not kept: compilers put it on every function of a build without optimisation.
        if source.control & FunctionControl::INLINE.bits() != 0 {
            function.inline = Inline::Always;
        }
        let slot = self.module.functions.push(function);
        if !source.body.is_empty() {
            self.pending_functions.push((id, slot));
        }
        Ok(slot)
    }

    /// Adds a variable of the module.
    pub fn global(&mut self, id: u32) -> Result<ir::GlobalId> {
        if let Some(&known) = self.globals.get(&id) {
            return Ok(known);
        }
        let inst = self.declared.variables[&id];
        let pointer = self.declared.ty(inst.word(0)?)?;
        let ty = self.declared.pointee(pointer)?;
        let Some(space @ (ir::Space::Global | ir::Space::Constant | ir::Space::Local)) = pointer.ir.space() else {
            refuse!("the variable %{id} cannot have this storage class outside a function");
        };
        let (name, linkage) = self.symbol(id, self.declared.symbol(id).1 != Linkage::Import)?;
        let value = inst.arg(1).ok().filter(|_| space != ir::Space::Local);
        if value.is_some_and(|value| self.declared.constant(value).is_ok_and(|(_, own)| own.size != ty.size)) {
            refuse!("the initializer of '{name}' has the wrong type");
        }
        let global =
            ir::Global { name, linkage, space, align: self.declared.alignment(id, ty)?, ..constant_global(ty) };
        Ok(self.add_global(id, global, value))
    }

    /// Puts an aggregate constant in constant memory.
    pub fn constant(&mut self, id: u32, ty: Type) -> ir::GlobalId {
        self.globals.get(&id).copied().unwrap_or_else(|| self.add_global(id, constant_global(ty), Some(id)))
    }

    fn add_global(&mut self, id: u32, global: ir::Global, value: Option<u32>) -> ir::GlobalId {
        let is_zero = global.space == ir::Space::Constant && value.is_some_and(|id| self.declared.integer(id) == Ok(0));
        let slot = self.module.globals.push(global);
        self.zeros.extend(is_zero.then_some(slot));
        self.globals.insert(id, slot);
        self.pending_globals.extend(value.map(|value| (value, slot)));
        slot
    }

    fn initialize(&mut self, global: ir::GlobalId, value: u32) -> Result<()> {
        let data = self.declared.data(value, &mut self.room)?;
        self.module.globals[global].bytes = data.bytes.into();
        if !self.room.take(data.addresses.len(), 2 * size_of::<ir::InitialAddress>()) {
            refuse!("out of host memory");
        }
        for (offset, variable, addend) in data.addresses {
            let target = self.global(variable)?;
            if self.module.globals[target].space == ir::Space::Local {
                refuse!("an initializer holds an address in local memory");
            }
            self.module.globals[global].addresses.push(ir::InitialAddress { offset, target, addend });
        }
        Ok(())
    }

    pub fn file(&mut self, string: u32) -> Option<ir::FileId> {
        let name = self.declared.strings.get(&string)?;
        Some(*self.files.entry(string).or_insert_with(|| self.module.files.push(name.to_string())))
    }

    pub fn overloads(&mut self, name: &str) -> Rc<[Signature]> {
        if !self.overloads.contains_key(name) {
            self.overloads.insert(name.into(), self.library.overloads(name).into());
        }
        self.overloads[name].clone()
    }

    /// Declares a function of the library.
    pub fn import(&mut self, symbol: &str, params: &[ir::Type], result: ir::Type) -> ir::FunctionId {
        let declare = || self.module.functions.push(ir::Function::new(symbol, Linkage::Import, params, result));
        *self.imports.entry(symbol.into()).or_insert_with(declare)
    }
}

fn constant_global(ty: Type) -> ir::Global {
    ir::Global {
        name: "constant".into(),
        linkage: Linkage::Internal,
        space: ir::Space::Constant,
        size: ty.size,
        align: ty.align,
        bytes: Default::default(),
        addresses: Vec::new(),
    }
}
