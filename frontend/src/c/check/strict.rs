//! What only another device's compiler refuses. See [`crate::Rules`].

use lanecl_ir::Linkage;

use super::Checker;
use crate::c::ast::{ExprId, ExprKind, Function, FunctionId};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::Symbol;
use crate::c::types::Type;
use crate::c::warning::Warning;
use crate::{Scalar, Space};

impl Checker<'_> {
    /// For what the specification forbids and we accept in silence.
    pub fn forbid(&mut self, holds: bool, pos: Pos, message: &str) {
        if holds && self.dialect.rules.is_strict {
            self.cx.log.error(pos, message);
        }
    }

    /// For what the specification forbids and we accept with a warning.
    pub fn discourage(&mut self, pos: Pos, message: String) {
        match self.dialect.rules.is_strict {
            true => _ = self.cx.log.error(pos, message),
            false => self.cx.log.warning(Warning::Portability, pos, message),
        }
    }

    pub fn needs_new_clang(&mut self, pos: Pos, what: &str) {
        if self.dialect.rules.is_old_clang {
            self.cx.log.error(pos, format!("this device's compiler is too old for {what}"));
        }
    }

    /// Reports a predefined name that the device lacks.
    pub fn check_presence(&mut self, name: Symbol, pos: Pos) {
        if let Some(message) = self.absence(name) {
            self.cx.log.error(pos, message);
        }
    }

    fn absence(&self, name: Symbol) -> Option<String> {
        let name = self.cx.names.text(name);
        self.library.missing(name).map(|need| format!("'{name}' needs {need}"))
    }

    pub(super) fn call_unknown(&mut self, name: Symbol, args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let message =
            self.absence(name).unwrap_or_else(|| format!("call to undeclared function '{}'", self.name(name)));
        if !self.dialect.rules.declares_implicitly || self.name(name).starts_with("__builtin_") {
            return self.error(pos, message);
        }
        let id = FunctionId(self.program.functions.len() as u32);
        let params = args.iter().map(|&arg| self.ty(arg)).collect();
        self.program.functions.push(Function::new(name, params, Type::INT, Linkage::Import, pos));
        self.program.undeclared.insert(id, message);
        Ok(self.add(ExprKind::Call(id, args), Type::INT, pos))
    }

    /// The atomics of OpenCL C 1.x have no overloads for generic or private pointers.
    pub(super) fn check_legacy_atomic(&mut self, function: FunctionId, args: &[ExprId], pos: Pos) {
        let (Function { name, symbol, .. }, Some(&first)) = (&self.program[function], args.first()) else { return };
        let is_stray = self
            .program
            .types
            .pointee(self.ty(first))
            .is_some_and(|to| to.ty.is_arithmetic() && !matches!(to.space(), Space::Global | Space::Local));
        let is_atomic = is_stray && symbol.is_some() && self.name(*name).starts_with("atom");
        self.forbid(is_atomic, pos, "this atomic function takes a pointer to global or local memory");
    }

    /// For a name at program scope. A function, which has `params`, may still be another overload.
    pub fn check_builtin_name(&mut self, name: Symbol, params: Option<&[Type]>, pos: Pos) {
        if self.dialect.rules.is_strict {
            let clashes = |&id: &FunctionId, this: &Self| params.is_none_or(|own| this.program[id].params == own);
            let is_taken = self.library_functions(name).iter().any(|id| clashes(id, self));
            self.forbid(is_taken, pos, &format!("'{}' is already a built-in function", self.name(name)));
        }
    }

    /// For a struct that a kernel takes by value.
    pub fn check_argument_members(&mut self, ty: Type, pos: Pos) {
        let (types, mut pending, mut seen) = (&self.program.types, vec![ty], rustc_hash::FxHashSet::default());
        while let Some(ty) = pending.pop().filter(|_| self.dialect.rules.is_strict) {
            let is_refused = match types.innermost(ty) {
                Type::Record(id) if seen.insert(id) => {
                    pending.extend(types.record(id).fields.iter().map(|field| field.ty.ty));
                    false
                }
                Type::Number(Scalar::Half, 1) => !self.dialect.fp16,
                Type::Pointer(_) => self.has_flat_arguments(),
                ty => ty == Type::BOOL,
            };
            if is_refused {
                let message = format!("a kernel cannot take a struct that holds {}", self.show(ty));
                self.cx.log.error(pos, message);
                return;
            }
        }
    }

    pub fn has_flat_arguments(&self) -> bool {
        self.dialect.standard < crate::Standard::Cl20 || self.dialect.rules.has_flat_arguments
    }

    /// Why there can be no value of this type here, if there cannot.
    pub fn half_fault(&self, ty: Type) -> Option<&'static str> {
        let is_half = ty.element() == Some(Scalar::Half) && !self.dialect.fp16;
        match self.dialect.rules.is_strict {
            true => (is_half && !ty.is_vector()).then_some("a 'half' value needs cl_khr_fp16, enabled by its pragma"),
            false => is_half.then_some("a 'half' value needs cl_khr_fp16"),
        }
    }
}
