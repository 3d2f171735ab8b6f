//! A checked program to IR. Only what the roots reach is lowered: the kernels of a whole program, or else all that
//! other units can name.

mod call;
mod debug;
mod expression;
mod place;
mod statement;

use std::fmt::Write;
use std::rc::Rc;

use lanecl_ir as ir;
use lanecl_ir::{EntityRef, Linkage};
use rustc_hash::FxHashMap;

use super::ast::{Function, FunctionId, ObjectId, Program, Storage};
use super::source::Pos;
use super::types::Type;
use super::{Context, Dialect};
use crate::{Export, LibraryUnit, Signature, Space, Widths, emit};

pub fn lower(cx: &mut Context, program: &Program, dialect: Dialect) -> LibraryUnit {
    let (module, functions, imports, globals, files, reached, pending_globals, calls) = Default::default();
    let mut unit = UnitLowering {
        cx,
        program,
        dialect,
        module,
        functions,
        imports,
        globals,
        files,
        reached,
        pending_globals,
        calls,
    };
    let mut exports = Vec::new();
    for (index, function) in program.functions.iter().enumerate().filter(|(_, function)| function.body.is_some()) {
        let is_visible = function.linkage != Linkage::Internal;
        if function.kernel.is_some() || (is_visible && !dialect.whole_program) {
            unit.function(FunctionId(index as u32), function.pos);
        }
        if dialect.is_library && is_visible && function.overloadable {
            exports.extend(unit.export(function));
        }
    }
    for (index, object) in program.objects.iter().enumerate() {
        // The host can ask for the size of all global variables, used or not.
        let is_kept = !dialect.whole_program || object.ty.space() == Space::Global;
        if matches!(object.storage, Storage::Static(Linkage::Export | Linkage::Weak)) && is_kept {
            unit.global(ObjectId(index as u32), object.pos);
        }
    }
    unit.define_reached();
    unit.refuse_recursion();
    LibraryUnit { module: unit.module, exports }
}

/// A struct or union is passed as a private pointer.
fn ir_type(program: &Program, ty: Type) -> ir::Type {
    match ty {
        Type::Void => ir::Type::VOID,
        Type::Number(scalar, lanes) => emit::scalar_type(scalar).with_lanes(lanes.into()),
        Type::Atomic(scalar) => emit::scalar_type(scalar),
        Type::Pointer(id) => ir::Type::ptr(emit::space(program.types.target(id).space())),
        Type::Array(_) | Type::Record(_) => ir::Type::ptr(ir::Space::Private),
        Type::Image(..) => ir::Type::ptr(ir::Space::Constant),
        Type::Pipe(..) => ir::Type::ptr(ir::Space::Global),
        Type::Sampler | Type::AtomicFlag => ir::Type::I32,
        Type::Event | Type::ReserveId | Type::Queue | Type::DeviceEvent | Type::Block(_) => ir::Type::I64,
    }
}

struct UnitLowering<'a> {
    cx: &'a mut Context,
    program: &'a Program,
    dialect: Dialect,
    module: ir::Module,
    functions: FxHashMap<FunctionId, ir::FunctionId>,
    /// By name, since the library lists some functions under several.
    imports: FxHashMap<String, ir::FunctionId>,
    globals: FxHashMap<ObjectId, ir::GlobalId>,
    files: FxHashMap<Rc<str>, ir::FileId>,
    /// The source of each function of the module.
    reached: Vec<FunctionId>,
    /// The globals whose pointers are still to be filled in.
    pending_globals: Vec<(ObjectId, ir::GlobalId)>,
    /// The calls in each function lowered so far.
    calls: Vec<Vec<(ir::FunctionId, Pos)>>,
}

impl UnitLowering<'_> {
    /// Declares a function in the module, to be defined later. `pos` is where it is needed.
    fn function(&mut self, id: FunctionId, pos: Pos) -> ir::FunctionId {
        if let Some(&known) = self.functions.get(&id) {
            return known;
        }
        let function = &self.program[id];
        let name = self.symbol(function);
        let mut declared = self.module.functions.next_key();
        if function.body.is_none() {
            if function.symbol.is_none() && (self.dialect.whole_program || function.linkage == Linkage::Internal) {
                let undefined = || format!("the function '{}' is never defined", self.cx.names.text(function.name));
                self.cx.log.error(pos, self.program.undeclared.get(&id).cloned().unwrap_or_else(undefined));
            }
            declared = *self.imports.entry(name.clone()).or_insert(declared);
        }
        if declared == self.module.functions.next_key() {
            self.module.functions.push(self.signature(function, name));
            self.reached.push(id);
        }
        self.functions.insert(id, declared);
        declared
    }

    /// A function without a body.
    fn signature(&self, function: &Function, name: String) -> ir::Function {
        let returns_record = function.result.is_aggregate();
        let params = returns_record.then_some(&function.result).into_iter().chain(&function.params);
        let params: Vec<_> = params.map(|&ty| ir_type(self.program, ty)).collect();
        let result = if returns_record { ir::Type::VOID } else { ir_type(self.program, function.result) };
        let linkage = if function.body.is_some() { function.linkage } else { Linkage::Import };
        let mut declared = ir::Function::new(name, linkage, &params, result);
        declared.inline = function.inline;
        declared.kernel = function.kernel.as_deref().filter(|_| function.body.is_some()).cloned();
        declared
    }

    /// The name of a function in the IR. That of an overload spells its parameters.
    fn symbol(&self, function: &Function) -> String {
        if let Some(symbol) = &function.symbol {
            return symbol.clone();
        }
        let mut symbol = self.cx.names.text(function.name).to_string();
        for &param in function.params.iter().filter(|_| function.overloadable) {
            let text = self.program.types.display(param, &self.cx.names);
            symbol.push('.');
            symbol.extend(text.chars().map(|c| {
                if c == '*' {
                    'p'
                } else if c.is_alphanumeric() {
                    c
                } else {
                    '_'
                }
            }));
            if let Type::Record(id) = param
                && self.program.types.record(id).tag.is_none()
            {
                _ = write!(symbol, "{}", id.index());
            }
        }
        if function.widths == Widths::Vectors {
            symbol.push_str(".lanes");
        }
        symbol
    }

    fn export(&mut self, function: &Function) -> Option<Export> {
        let types = &self.program.types;
        let params: Option<Vec<_>> = function.params.iter().map(|&param| types.to_param(param)).collect();
        let (Some(params), Some(result)) = (params, types.to_param(function.result)) else {
            self.cx.log.error(function.pos, "a built-in cannot take or return a struct or a pointer to a pointer");
            return None;
        };
        let signature = Signature { symbol: self.symbol(function), widths: function.widths, result, params };
        Some(Export { name: self.cx.names.text(function.name).to_string(), signature })
    }

    /// Adds a static object to the module. `pos` is where it is needed.
    fn global(&mut self, id: ObjectId, pos: Pos) -> ir::GlobalId {
        if let Some(&known) = self.globals.get(&id) {
            return known;
        }
        let object = &self.program[id];
        let name = self.cx.names.text(object.name);
        let mut linkage = match object.storage {
            Storage::Static(linkage) => linkage,
            Storage::Automatic => Linkage::Internal,
        };
        if linkage == Linkage::Import && self.dialect.whole_program {
            self.cx.log.error(pos, format!("the variable '{name}' is never defined"));
        }
        // Each function of the library is linked by itself, with the objects that it uses.
        let is_shared = self.dialect.is_library && linkage == Linkage::Export;
        if is_shared {
            linkage = Linkage::Weak;
        }
        let space = if object.ty.space() == Space::Private { Space::Constant } else { object.ty.space() };
        let bytes = object.data.as_ref().map(|data| data.bytes.clone()).unwrap_or_default();
        let global = self.module.globals.push(ir::Global {
            name: if is_shared { format!("cl.{name}") } else { name.to_string() },
            linkage,
            space: emit::space(space),
            // The elements of a flexible array come after the end of the type.
            size: self.program.types.size(object.ty.ty).unwrap_or(0).max(bytes.len() as u64),
            align: object.align,
            bytes,
            addresses: Vec::new(),
        });
        self.globals.insert(id, global);
        self.pending_globals.push((id, global));
        global
    }

    fn define_reached(&mut self) {
        while let Some(&id) = self.reached.get(self.calls.len()) {
            let declared = ir::FunctionId::new(self.calls.len());
            self.calls.push(Vec::new());
            if let Some(body) = &self.program[id].body {
                let placeholder = ir::Function::new("", Linkage::Import, &[], ir::Type::VOID);
                let mut function = std::mem::replace(&mut self.module.functions[declared], placeholder);
                statement::lower_body(self, &self.program[id], body, &mut function);
                self.module.functions[declared] = function;
            }
        }
        while let Some((id, global)) = self.pending_globals.pop() {
            let object = &self.program[id];
            for (&offset, &(target, addend)) in object.data.iter().flat_map(|data| &data.addresses) {
                let target = self.global(target, object.pos);
                self.module.globals[global].addresses.push(ir::InitialAddress { offset, target, addend });
            }
        }
    }

    fn place(&mut self, pos: Pos) -> ir::PlaceData {
        let at = self.cx.sources.locate(pos);
        let file = match self.files.get(at.file) {
            Some(&file) => file,
            None => *self.files.entry(at.file.clone()).or_insert(self.module.files.push(at.file.to_string())),
        };
        if self.dialect.keeps_lines {
            self.module.lines.entry((file, at.line)).or_insert_with(|| String::from_utf8_lossy(at.text).into_owned());
        }
        ir::PlaceData { file, line: at.line, column: at.column, caller: ir::Place::NONE }
    }

    /// Searches the calls depth first, and reports each that leads back into the path to it.
    fn refuse_recursion(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            OnPath,
            Done,
        }
        let mut states = vec![State::New; self.calls.len()];
        for root in 0..self.calls.len() {
            let mut path = Vec::new();
            if states[root] == State::New {
                states[root] = State::OnPath;
                path.push((root, self.calls[root].iter()));
            }
            while let Some((caller, calls)) = path.last_mut() {
                let Some(&(callee, pos)) = calls.next() else {
                    states[*caller] = State::Done;
                    path.pop();
                    continue;
                };
                match states[callee.index()] {
                    State::New => {
                        states[callee.index()] = State::OnPath;
                        path.push((callee.index(), self.calls[callee.index()].iter()));
                    }
                    State::OnPath => {
                        let name = self.cx.names.text(self.program[self.reached[callee.index()]].name);
                        self.cx.log.error(pos, format!("this call makes '{name}' recursive, which OpenCL C forbids"));
                    }
                    State::Done => {}
                }
            }
        }
    }
}
