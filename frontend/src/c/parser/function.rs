//! Declarations and definitions of functions and kernels.

use std::rc::Rc;

use lanecl_ir::{ArgElement, ArgKind, ArgMember, ElementClass, KernelArg, KernelInfo, Linkage};

use super::Parser;
use super::attribute::Attributes;
use super::declarator::{Declarator, Param, Params};
use super::jump::FunctionState;
use super::scope::Binding;
use super::specifier::{Specifiers, StorageClass};
use crate::c::ast::{Body, Function, FunctionId, ObjectId, Storage};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::Symbol;
use crate::c::types::{Array, Type};
use crate::c::warning::Warning;
use crate::{Space, Standard, Widths, emit};

impl Parser<'_> {
    /// Gives none for a declaration of `printf`, which changes nothing.
    pub(super) fn declare_function(
        &mut self,
        name: Symbol,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Result<Option<FunctionId>> {
        let Declarator { pos, params: Some(params), attributes, .. } = declarator else { return Ok(None) };
        let (pos, result) = (*pos, declarator.ty.ty);
        if params.is_variadic {
            return match &*self.check.name(name) {
                "printf" => Ok(None),
                _ => self.check.error(pos, "OpenCL C has no variadic functions but 'printf'"),
            };
        }
        if matches!(result, Type::Array(_) | Type::Image(..) | Type::Sampler | Type::Pipe(..) | Type::Block(_)) {
            return self.check.error(pos, format!("a function cannot return {}", self.check.show(result)));
        }
        if &*self.check.name(name) == "main" {
            return self.check.error(pos, "a function cannot be called 'main'");
        }
        if declarator.ty.space() != Space::Private {
            return self.check.error(pos, "a function's result cannot have an address space");
        }
        self.check.forbid(
            self.check.half_fault(result).is_some(),
            pos,
            self.check.half_fault(result).unwrap_or_default(),
        );
        let types: Vec<Type> = params.list.iter().map(|param| param.ty.ty).collect();
        if !(attributes.overloadable || self.overloadable) {
            self.check.check_builtin_name(name, Some(&types), pos);
        }
        let linkage = match specifiers.storage {
            Some(StorageClass::Static) => Linkage::Internal,
            // Each unit that includes an inline definition has one, and C99 lets any of them be used.
            _ if attributes.weak || (specifiers.is_inline && !specifiers.is_kernel) => Linkage::Weak,
            _ => Linkage::Export,
        };
        let id = self.merge_function(Function {
            overloadable: attributes.overloadable || (self.overloadable && !specifiers.is_kernel),
            widths: attributes.widths.unwrap_or(Widths::Declared),
            ..Function::new(name, types, result, linkage, pos)
        })?;
        let function = &mut self.check.program[id];
        function.inline = attributes.inline.unwrap_or(function.inline);
        function.never_returns |= attributes.never_returns;
        function.is_deprecated |= attributes.is_deprecated;
        function.widths = attributes.widths.unwrap_or(function.widths);
        if linkage == Linkage::Weak && function.linkage == Linkage::Export {
            function.linkage = Linkage::Weak;
        }
        if function.widths != Widths::Declared && !function.params.iter().chain([&result]).all(|ty| ty.is_arithmetic())
        {
            return self.check.error(pos, "a lanewise function takes and returns only scalars");
        }
        if specifiers.is_kernel || function.kernel.is_some() {
            self.describe_kernel(id, &params.list, attributes, pos);
        } else if !attributes.kernel_text.is_empty() {
            self.check.cx.log.error(pos, format!("only a kernel can have the attribute {}", attributes.kernel_text[0]));
        }
        Ok(Some(id))
    }

    /// Finds the function that `new` declares again, or adds it.
    fn merge_function(&mut self, new: Function) -> Result<FunctionId> {
        let (name, pos) = (new.name, new.pos);
        if let Some(
            earlier @ (Binding::Object(_) | Binding::Typedef(_) | Binding::FunctionType(..) | Binding::Enumerator(..)),
        ) = self.scopes.local(name)
        {
            return self.redefinition(name, &earlier, pos);
        }
        let mut overloads = match self.scopes.linked.get(&name).cloned() {
            None => Rc::default(),
            Some(Binding::Functions(overloads)) => overloads,
            Some(earlier) => return self.redefinition(name, &earlier, pos),
        };
        let program = &mut self.check.program;
        // A function that serves only vectors can stand beside one of the same scalars.
        let is_same = |&id: &FunctionId| {
            let same_widths = (program[id].widths == Widths::Vectors) == (new.widths == Widths::Vectors);
            (program[id].params == new.params && same_widths) || !(new.overloadable || program[id].overloadable)
        };
        let id = match overloads.iter().copied().find(is_same) {
            Some(id) if program[id].params == new.params && program[id].result == new.result => id,
            Some(id) => {
                let earlier = program[id].pos;
                self.check.cx.log.error(pos, format!("conflicting types for '{}'", self.check.name(name)));
                return Err(self.check.cx.log.note(earlier, "the earlier declaration is here"));
            }
            None => {
                let id = FunctionId(program.functions.len() as u32);
                program.functions.push(new);
                Rc::make_mut(&mut overloads).push(id);
                id
            }
        };
        self.scopes.linked.insert(name, Binding::Functions(overloads.clone()));
        self.bind(name, Binding::Functions(overloads));
        Ok(id)
    }

    pub(super) fn define_function(
        &mut self,
        name: Symbol,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Result<()> {
        let pos = declarator.pos;
        let (Some(id), Some(params)) = (self.declare_function(name, specifiers, declarator)?, &declarator.params)
        else {
            return self.check.error(pos, "a variadic function cannot be defined");
        };
        if self.check.program[id].body.is_some() {
            return self.redefinition(name, &Binding::Functions(Rc::new(vec![id])), pos);
        }
        if declarator.ty.ty != Type::Void {
            self.check.size_of(declarator.ty.ty, pos)?;
        }
        self.check.program[id].pos = pos;
        self.function = Some(FunctionState::new(id));
        let parsed = self.scoped(|this| {
            let objects = this.bind_params(params)?;
            let statements = this.block_items()?;
            // A statement that had an error may have been the `return`.
            if this.check.reachable && declarator.ty.ty != Type::Void && !this.state().has_errors {
                let message = format!("'{}' can reach its end without returning a value", this.check.name(name));
                this.check.cx.log.warning(Warning::ReturnType, this.tokens[this.at - 1].pos, message);
            }
            Ok((objects, statements))
        });
        let labels = self.finish_labels();
        let (params, statements) = parsed?;
        self.check.program[id].body = Some(Box::new(Body { params, statements, labels }));
        Ok(())
    }

    /// Makes the objects for the parameters of the function that is being defined.
    pub(super) fn bind_params(&mut self, params: &Params) -> Result<Vec<ObjectId>> {
        let mut objects = Vec::with_capacity(params.list.len());
        for param in &params.list {
            self.check.size_of(param.ty.ty, param.pos)?;
            let object = self.check.add_object(param.name.unwrap_or_default(), param.ty, Storage::Automatic, param.pos);
            match param.name {
                Some(name) => self.declare(name, Binding::Object(object), param.pos)?,
                None => self.check.needs_new_clang(param.pos, "a parameter without a name"),
            }
            if param.was_array {
                self.state().array_params.insert(object);
            }
            objects.push(object);
        }
        Ok(objects)
    }

    /// Lets a function that is declared but not defined stand for the built-in of the same signature.
    pub(super) fn finish_declarations(&mut self) {
        for id in (0..self.check.program.functions.len() as u32).map(FunctionId) {
            if self.check.program[id].body.is_none() && self.check.program[id].symbol.is_none() {
                let builtins = self.check.library_functions(self.check.program[id].name);
                let program = &mut self.check.program;
                let signature = |id: FunctionId| (&program[id].params, program[id].result);
                let takes_scalars = |id: FunctionId| matches!(program[id].widths, Widths::Declared | Widths::All);
                let same =
                    builtins.iter().find(|&&builtin| signature(builtin) == signature(id) && takes_scalars(builtin));
                program[id].symbol = same.and_then(|&builtin| program[builtin].symbol.clone());
            }
        }
    }

    /// Reports what is wrong with a kernel, but lets its body be checked too.
    fn describe_kernel(&mut self, id: FunctionId, params: &[Param], attributes: &Attributes, pos: Pos) {
        let function = &self.check.program[id];
        let fault = match function.result {
            _ if function.linkage == Linkage::Internal => Some("a kernel cannot be static"),
            _ if function.overloadable => Some("a kernel cannot be overloadable"),
            Type::Void => None,
            _ => Some("a kernel must return 'void'"),
        };
        if let Some(fault) = fault {
            self.check.cx.log.error(pos, fault);
        }
        let args = params.iter().filter_map(|param| self.kernel_arg(param).ok()).collect();
        let kernel: &mut KernelInfo = self.check.program[id].kernel.get_or_insert_default();
        kernel.args = args;
        kernel.required_group_size = attributes.group_size.or(kernel.required_group_size);
        kernel.required_sub_group_size = attributes.sub_group_size.or(kernel.required_sub_group_size);
        let mut all = Attributes::default();
        let earlier = kernel.attributes.split_whitespace().map(str::to_owned);
        earlier.chain(attributes.kernel_text.iter().cloned()).for_each(|text| all.list(text));
        kernel.attributes = all.kernel_text.join(" ");
    }

    fn kernel_arg(&mut self, param: &Param) -> Result<KernelArg> {
        let type_name = self.arg_type_name(param);
        if let "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t" = &*type_name {
            self.check.discourage(param.pos, format!("OpenCL C does not let a kernel take '{type_name}'"));
        }
        if matches!(param.ty.ty, Type::Record(_)) {
            self.check.check_argument_members(param.ty.ty, param.pos);
        }
        let ty = param.ty.ty;
        let types = &self.check.program.types;
        let pointee = types.pointee(ty);
        let size = u32::try_from(types.size(ty).unwrap_or(0));
        let (kind, access) = match (ty, pointee, size) {
            (_, Some(to), _) if matches!(to.space(), Space::Private | Space::Generic) => {
                let message = "a kernel's pointer must point to the global, local or constant address space";
                return self.check.error(param.pos, message);
            }
            (_, Some(to), _) if to.ty.is_pointer() && self.check.dialect.standard < Standard::Cl20 => {
                return self.check.error(param.pos, "a kernel cannot take a pointer to a pointer before OpenCL C 2.0");
            }
            (_, Some(to), _) if to.ty.is_pointer() && self.check.has_flat_arguments() => {
                return self.check.error(param.pos, "on this device a kernel cannot take a pointer to a pointer");
            }
            (_, Some(to), _) => (ArgKind::Pointer(emit::space(to.space())), None),
            (Type::Number(..), _, Ok(size)) if ty != Type::BOOL => (ArgKind::Value { size }, None),
            (Type::Record(_), _, Ok(size)) => (ArgKind::Aggregate { size, align: types.align_of(param.ty) }, None),
            (Type::Image(kind, access), ..) => (ArgKind::Image(emit::image_type(kind)), Some(access)),
            (Type::Pipe(_, access), ..) => (ArgKind::Pipe, Some(access)),
            (Type::Sampler, ..) => (ArgKind::Sampler, None),
            (Type::Queue, ..) => (ArgKind::Queue, None),
            _ => return self.check.error(param.pos, format!("a kernel cannot take {}", self.check.show(ty))),
        };
        let arg = KernelArg {
            name: self.check.name(param.name.unwrap_or_default()).to_string(),
            type_name,
            kind,
            element: self.arg_element(pointee.map_or(ty, |to| types.innermost(to.ty))).filter(|_| access.is_none()),
            members: self.arg_members(pointee.map_or(ty, |to| types.innermost(to.ty))).unwrap_or_default().into(),
            access: emit::access_qualifier(access),
            is_const: pointee.is_some_and(|to| to.is_read_only()),
            is_restrict: pointee.is_some() && param.ty.qualifiers.is_restrict,
            is_volatile: pointee.is_some_and(|to| to.qualifiers.is_volatile),
        };
        // Each kernel that takes a struct describes it anew, here and in the IR.
        let bytes = arg.members.iter().map(|member| size_of::<ArgMember>() + member.name.len()).sum();
        self.check.cx.take_memory(bytes, 3, param.pos).map(|()| arg)
    }

    fn arg_element(&self, ty: Type) -> Option<ArgElement> {
        let (scalar, lanes) = match ty {
            Type::Void | Type::Sampler | Type::Queue => return None,
            Type::Number(scalar, lanes) if ty != Type::BOOL => (Some(scalar), lanes),
            Type::Atomic(scalar) => (Some(scalar), 1),
            _ => (None, 1),
        };
        let class = match scalar {
            Some(scalar) if scalar.is_float() => ElementClass::Float,
            Some(scalar) if scalar.is_signed() => ElementClass::Signed,
            Some(_) => ElementClass::Unsigned,
            None => ElementClass::Other,
        };
        Some(ArgElement { class, size: self.check.program.types.size(ty)?, lanes })
    }

    fn arg_members(&self, ty: Type) -> Option<Vec<ArgMember>> {
        let types = &self.check.program.types;
        let (mut members, mut pending, mut visited) = (Vec::new(), vec![(None, ty, 0)], 0);
        while let Some((name, whole, offset)) = pending.pop() {
            let ty = types.innermost(whole);
            let size = types.size(ty)?;
            let count = types.size(whole)?.checked_div(size).unwrap_or(0);
            match ty {
                Type::Record(id) if !types.record(id).is_union => {
                    let fields = &types.record(id).fields;
                    visited = count.saturating_mul(fields.len() as u64 + 1).saturating_add(visited);
                    (visited <= ArgMember::MOST as u64).then_some(())?;
                    for start in (0..count).rev().map(|index| offset + index * size) {
                        pending
                            .extend(fields.iter().rev().map(|field| (field.name, field.ty.ty, start + field.offset)));
                    }
                }
                _ if visited == 0 => return None,
                _ => {
                    let name = self.check.name(name.unwrap_or_default()).to_string();
                    members.push(ArgMember { name, offset, element: self.arg_element(ty)?, count });
                }
            }
        }
        Some(members)
    }

    /// The type as it was declared, without qualifiers or white space.
    fn arg_type_name(&self, param: &Param) -> String {
        let types = &self.check.program.types;
        let (mut ty, mut declarator) = (param.ty.ty, String::new());
        for _ in 0..if param.spelling.is_some() { param.derivations } else { usize::MAX } {
            match ty {
                Type::Pointer(id) => {
                    declarator.insert(0, '*');
                    ty = types.target(id).ty;
                }
                Type::Pipe(id, _) => ty = types.target(id).ty,
                Type::Array(id) => {
                    if declarator.starts_with('*') {
                        declarator = format!("({declarator})");
                    }
                    let Array { element, length, .. } = types.array(id);
                    declarator += &format!("[{}]", length.map_or(String::new(), |length| length.to_string()));
                    ty = element;
                }
                _ => break,
            }
        }
        match param.spelling {
            Some((keyword, name)) => format!("{keyword}{}{declarator}", self.check.name(name)),
            None => types.display(ty, &self.check.cx.names) + &declarator,
        }
    }
}
