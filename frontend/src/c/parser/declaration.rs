//! Declarations of types and variables, and the rules of address spaces for them.

use lanecl_ir::Linkage;

use super::Parser;
use super::attribute::Attributes;
use super::declarator::Declarator;
use super::scope::Binding;
use super::specifier::{MISPLACED_AUTO, Specifiers, StorageClass};
use crate::Space;
use crate::c::ast::{ExprId, ExprKind, Initializer, ObjectId, Stmt, Storage};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct, Symbol};
use crate::c::types::{Qualified, Type};

/// A private object with this many constant parts is copied from constant memory and not stored part by part.
const PARTS_WORTH_COPYING: usize = 65;
/// The most that lowering takes for the store of one part.
const BYTES_PER_STORE: usize = 400;

impl Parser<'_> {
    /// Parses a declaration or a function's definition, and appends what it does at run time to `statements`.
    /// `attributes` are those already read.
    pub(super) fn declaration(&mut self, attributes: Attributes, statements: &mut Vec<Stmt>) -> Result<()> {
        if self.peek().kind == Kind::Keyword(Keyword::StaticAssert) {
            self.static_assertion()?;
            return self.expect(Punct::Semicolon);
        }
        let specifiers = self.declaration_specifiers(attributes).inspect_err(|_| self.poison_declared_name())?;
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        loop {
            let start = self.at;
            let mut declarator = self.declarator(&specifiers).inspect_err(|_| self.poison_first_name(start))?;
            let Some(name) = declarator.name else { return self.expected("a name") };
            if let Some(params) = declarator.params.take_if(|params| !params.names.is_empty()) {
                declarator.params = Some(self.old_style_params(&params.names)?.into());
            }
            let is_typedef = specifiers.storage == Some(StorageClass::Typedef);
            if specifiers.is_deduced && (is_typedef || declarator.params.is_some() || !self.peek().is(Punct::Assign)) {
                return self.check.error(declarator.pos, MISPLACED_AUTO);
            }
            if self.function.is_none() && (is_typedef || declarator.params.is_none()) {
                self.check.check_builtin_name(name, None, declarator.pos);
            }
            if is_typedef {
                self.typedef(name, &declarator)?;
            } else if declarator.params.is_none() && matches!(declarator.ty.ty, Type::Block(_)) {
                self.block_variable(name, &specifiers, &declarator, statements).inspect_err(|_| self.poison(name))?;
            } else if declarator.params.is_none() {
                self.variable(name, &specifiers, &declarator, statements).inspect_err(|_| self.poison(name))?;
            } else if self.peek().is(Punct::LBrace) && self.function.is_none() {
                return self.define_function(name, &specifiers, &declarator);
            } else {
                self.declare_function(name, &specifiers, &declarator)?;
            }
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    /// Keeps the uses of a name whose declaration failed from being reported too.
    fn poison(&mut self, name: Symbol) {
        if self.scopes.local(name).is_none() {
            self.bind(name, Binding::Poisoned);
        }
    }

    fn poison_first_name(&mut self, from: usize) {
        if let Some(token) = self.tokens[from..].iter().find(|token| !token.is(Punct::Star))
            && token.kind == Kind::Identifier
        {
            self.poison(token.symbol);
        }
    }

    /// After an unknown type's name.
    fn poison_declared_name(&mut self) {
        if self.peek().kind == Kind::Identifier {
            self.poison_first_name(self.at + 1);
        }
    }

    pub(super) fn static_assertion(&mut self) -> Result<()> {
        let pos = self.advance().pos;
        self.parenthesized(|this| {
            let holds = this.constant_expression()? != 0;
            let message = if this.eat(Punct::Comma) { this.text()? } else { String::new() };
            if !holds {
                this.check.cx.log.error(pos, format!("static assertion failed: {message}"));
            }
            Ok(())
        })
    }

    /// Binds a name that the current scope must not have yet.
    pub(super) fn declare(&mut self, name: Symbol, binding: Binding, pos: Pos) -> Result<()> {
        if let Some(earlier) = self.scopes.local(name) {
            return self.redefinition(name, &earlier, pos);
        }
        self.bind(name, binding);
        Ok(())
    }

    pub(super) fn redefinition<T>(&mut self, name: Symbol, earlier: &Binding, pos: Pos) -> Result<T> {
        let failed = self.check.cx.log.error(pos, format!("redefinition of '{}'", self.check.name(name)));
        let earlier = match earlier {
            Binding::Object(id) => self.check.program[*id].pos,
            Binding::Functions(ids) => self.check.program[ids[0]].pos,
            _ => return Err(failed),
        };
        Err(self.check.cx.log.note(earlier, "the earlier declaration is here"))
    }

    fn typedef(&mut self, name: Symbol, declarator: &Declarator) -> Result<()> {
        if let Some(params) = &declarator.params {
            return self.declare(name, Binding::FunctionType(declarator.ty, params.clone()), declarator.pos);
        }
        let ty = declarator.attributes.align.map_or(declarator.ty, |align| declarator.ty.aligned(align));
        match self.scopes.local(name) {
            Some(Binding::Typedef(earlier)) if earlier.ty == ty.ty => Ok(()),
            _ => self.declare(name, Binding::Typedef(ty), declarator.pos),
        }
    }

    fn variable(
        &mut self,
        name: Symbol,
        specifiers: &Specifiers,
        declarator: &Declarator,
        statements: &mut Vec<Stmt>,
    ) -> Result<()> {
        let pos = declarator.pos;
        let initialized = self.eat(Punct::Assign);
        let at_program_scope = self.function.is_none();
        let (ty, value) = match specifiers.is_deduced {
            true => self.deduce(declarator).map(|(ty, value)| (ty, Some(value)))?,
            false => (declarator.ty, None),
        };
        let space = self
            .inferred_space(specifiers, ty, initialized)
            .map_or_else(|| self.variable_space(specifiers, ty, initialized), Ok)
            .or_else(|fault| self.check.error(pos, fault))?;
        let ty = ty.in_space(space);
        let linkage = match specifiers.storage {
            Some(StorageClass::Extern) if !initialized => Linkage::Import,
            Some(StorageClass::Static) => Linkage::Internal,
            _ if !at_program_scope => Linkage::Internal,
            // Samplers are declared in headers, and compilers built on clang never give one a symbol.
            _ if declarator.attributes.weak || ty.ty == Type::Sampler => Linkage::Weak,
            _ => Linkage::Export,
        };
        let id = if at_program_scope || linkage == Linkage::Import {
            self.linked_object(name, ty, linkage, initialized, pos)?
        } else {
            let storage = if space == Space::Private { Storage::Automatic } else { Storage::Static(linkage) };
            let id = self.check.add_object(name, ty, storage, pos);
            self.declare(name, Binding::Object(id), pos)?;
            id
        };
        let object = &mut self.check.program[id];
        object.align = object.align.max(declarator.attributes.align.unwrap_or(1));
        let mut parts = None;
        if let Some(value) = value {
            parts = self.initialize(id, vec![(0, value)])?;
        } else if initialized {
            let (ty, given) = self.initializer(self.check.program[id].ty.ty)?;
            self.check.program[id].ty.ty = ty;
            parts = self.initialize(id, given)?;
        }
        if linkage != Linkage::Import {
            self.check.size_of(self.check.program[id].ty.ty, pos)?;
        }
        if let (Storage::Automatic, Some(function)) = (self.check.program[id].storage, &mut self.function) {
            function.add_variable(id);
            statements.push(Stmt::Declare(id, parts));
        }
        Ok(())
    }

    /// Parses the initialiser of an `__auto_type`, and gives the variable's type and that value.
    fn deduce(&mut self, declarator: &Declarator) -> Result<(Qualified, ExprId)> {
        let value = self.assignment()?;
        let value = self.check.value(value)?;
        let ty = self.check.ty(value);
        self.check.size_of(ty, declarator.pos)?;
        if declarator.derivations > 0 && !(ty.is_pointer() && declarator.ty.ty.is_pointer()) {
            return self.check.error(declarator.pos, format!("this declarator does not suit {}", self.check.show(ty)));
        }
        Ok((declarator.ty.with_type(ty), value))
    }

    /// The address space that `typeof` gives a variable, where a declaration could name it. An automatic variable stays
    /// out of constant memory, since its initialiser need not be constant.
    fn inferred_space(&self, specifiers: &Specifiers, ty: Qualified, initialized: bool) -> Option<Space> {
        let is_static = self.function.is_none() || specifiers.storage.is_some();
        let space = ty.qualifiers.inferred_space.filter(|&space| is_static || space == Space::Local)?;
        self.variable_space(specifiers, ty.in_space(ty.qualifiers.space.unwrap_or(space)), initialized).ok()
    }

    /// The address space of a variable, or why it cannot be declared so here.
    fn variable_space(
        &self,
        specifiers: &Specifiers,
        ty: Qualified,
        initialized: bool,
    ) -> std::result::Result<Space, String> {
        let dialect = self.check.dialect;
        let element = self.check.program.types.innermost(ty.ty);
        let is_static = self.function.is_none() || specifiers.storage.is_some();
        let is_extern = specifiers.storage == Some(StorageClass::Extern);
        let in_kernel = self.function.as_ref().is_some_and(|function| self.check.program[function.id].kernel.is_some());
        let in_outermost_scope = in_kernel && self.scopes.open_blocks() == 1;
        let space = match (ty.qualifiers.space, element) {
            (Some(space), _) => space,
            (None, Type::Sampler) if is_static && ty.qualifiers.is_const => Space::Constant,
            (None, _) if is_static => Space::Global,
            (None, _) => Space::Private,
        };
        let fault = match (space, element) {
            _ if specifiers.is_kernel => "only a function can be a kernel",
            (_, Type::Image(..) | Type::Pipe(..)) => "an image or a pipe can only be a function's parameter",
            _ if let Some(fault) = self.check.half_fault(element)
                && (space == Space::Private || dialect.rules.is_strict) =>
            {
                fault
            }
            _ if is_static && self.function.is_some() && dialect.rules.is_old_clang && !dialect.global_variables => {
                "this device's compiler has no static variables in a function before OpenCL C 2.0"
            }
            (Space::Global | Space::Local, Type::Sampler) => "a sampler outside a function must be const or constant",
            (Space::Global | Space::Local | Space::Constant, Type::Event | Type::DeviceEvent) => {
                return Err(format!("{} can only be in the private address space", self.check.show(element)));
            }
            _ if is_extern && initialized && self.function.is_some() => {
                "an extern variable in a function has no initializer"
            }
            (Space::Generic, _) => "no variable is in the generic address space",
            (Space::Constant, _) if !initialized && !is_extern => {
                "a variable in the constant address space needs an initializer"
            }
            (Space::Global | Space::Private | Space::Local, _) if is_static && !dialect.global_variables => {
                "a static or program-scope variable must be in the constant address space before OpenCL C 2.0"
            }
            (Space::Private | Space::Local, _) if is_static => {
                "a static or program-scope variable must be in the global or constant address space"
            }
            (Space::Global, _) if !is_static => "a variable in a function can be global only if it is static",
            (Space::Local, _) if initialized => "a variable in the local address space cannot have an initializer",
            (Space::Constant, Type::Sampler) => return Ok(space),
            (Space::Local | Space::Constant, _) if !(is_static || in_outermost_scope || dialect.is_library) => {
                return Err(format!(
                    "a {} variable can only be declared in the outermost scope of a kernel",
                    space.name()
                ));
            }
            _ => return Ok(space),
        };
        Err(fault.to_owned())
    }

    /// Declares an object that other declarations may name too.
    fn linked_object(
        &mut self,
        name: Symbol,
        ty: Qualified,
        linkage: Linkage,
        initialized: bool,
        pos: Pos,
    ) -> Result<ObjectId> {
        let id = match self.scopes.linked.get(&name).cloned() {
            None => self.check.add_object(name, ty, Storage::Static(linkage), pos),
            Some(Binding::Object(id)) if self.may_redeclare(id, ty, initialized) => id,
            Some(earlier) => return self.redefinition(name, &earlier, pos),
        };
        if !matches!(self.scopes.local(name), Some(Binding::Object(bound)) if bound == id) {
            self.declare(name, Binding::Object(id), pos)?;
        }
        self.scopes.linked.insert(name, Binding::Object(id));
        let is_complete = self.check.program.types.size(ty.ty).is_some();
        let object = &mut self.check.program[id];
        if is_complete {
            object.ty = ty;
        }
        if object.storage == Storage::Static(Linkage::Import) {
            object.storage = Storage::Static(linkage);
        }
        Ok(id)
    }

    fn may_redeclare(&self, id: ObjectId, ty: Qualified, initialized: bool) -> bool {
        let earlier = &self.check.program[id];
        self.check.compatible(earlier.ty.ty, ty.ty)
            && earlier.ty.space() == ty.space()
            && !(initialized && earlier.data.is_some())
    }

    /// Gives an object its initial value. What must be done at run time is returned.
    pub(super) fn initialize(&mut self, id: ObjectId, parts: Initializer) -> Result<Option<Initializer>> {
        let object = &self.check.program[id];
        let (ty, pos) = (object.ty, object.pos);
        if object.storage != Storage::Automatic {
            if let Some(&(_, part)) = parts.iter().find(|&&(_, part)| !self.check.is_static_value(part)) {
                return self.check.error(self.check.pos(part), "the initializer of a static object must be constant");
            }
            self.check.program[id].data = Some(Box::new(self.check.static_data(&parts, ty.ty, pos)?));
            return Ok(None);
        }
        if self.check.program.types.flexible_array(ty.ty).is_some_and(|(_, offset)| self.check.end_of(&parts) > offset)
        {
            return self.check.error(pos, "only a static object can have elements in its flexible array");
        }
        let never_changes = ty.qualifiers.is_const && !ty.qualifiers.is_volatile;
        let is_constant = |&(_, part): &(u64, ExprId)| matches!(self.check.program[part].kind, ExprKind::Constant(_));
        if (never_changes || parts.len() >= PARTS_WORTH_COPYING) && parts.iter().all(is_constant) {
            let data = self.check.static_data(&parts, ty.ty, pos)?;
            if !never_changes {
                let table = self.check.constant_object("initializer", ty.ty, data, pos);
                return Ok(Some(vec![(0, self.check.load(table))]));
            }
            self.check.program[id].data = Some(Box::new(data));
            // One table serves all work-items, unless the program could ask where it is.
            let may_ask = || ["to_global", "to_private"].iter().any(|name| self.check.cx.names.contains(name));
            if matches!(ty.ty, Type::Array(_)) && !may_ask() {
                self.check.program[id].storage = Storage::Static(Linkage::Internal);
                return Ok(None);
            }
        }
        // A range can give far more parts than the source has tokens, and these are all lowered later.
        self.check.cx.take_memory(parts.len(), BYTES_PER_STORE, pos)?;
        self.check.cx.room.set_aside += parts.len() * BYTES_PER_STORE;
        Ok(Some(parts))
    }
}
