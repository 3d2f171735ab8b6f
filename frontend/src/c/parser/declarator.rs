//! Declarators: the pointers, arrays and parameters around a name.

use std::rc::Rc;

use super::Parser;
use super::attribute::{Attributes, VectorSize};
use super::scope::Binding;
use super::specifier::Specifiers;
use crate::c::ast::Storage;
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct, Symbol};
use crate::c::types::{Qualified, Qualifiers, Type};
use crate::c::warning::Warning;
use crate::{Scalar, Space};

/// No type is larger, which keeps sums and products of sizes far from overflow.
pub const MAX_SIZE: u64 = 1 << 40;

pub struct Declarator {
    pub name: Option<Symbol>,
    pub pos: Pos,
    /// For a function, its result.
    pub ty: Qualified,
    /// Present for a function.
    pub params: Option<Rc<Params>>,
    /// Its own and the specifiers'.
    pub attributes: Attributes,
    /// How many pointers and arrays it adds to the specifiers' type.
    pub derivations: usize,
}

#[derive(Default)]
pub struct Params {
    pub list: Vec<Param>,
    pub is_variadic: bool,
    /// The names of an old-style definition, which has no `list` until their declarations are read.
    pub names: Vec<(Symbol, Pos)>,
}

pub struct Param {
    pub name: Option<Symbol>,
    pub pos: Pos,
    /// An array has become a pointer.
    pub ty: Qualified,
    /// As in [`Specifiers`].
    pub spelling: Option<(&'static str, Symbol)>,
    /// How many pointers and arrays it adds to `spelling`.
    pub derivations: usize,
    pub was_array: bool,
}

enum Derivation {
    Pointer(Qualifiers),
    /// The qualifiers are for the pointer that a parameter becomes.
    Array(Option<u64>, Qualifiers),
    Function(Params),
    Block,
}

impl Parser<'_> {
    pub(super) fn type_name(&mut self) -> Result<Qualified> {
        self.nested(|this| {
            let specifiers = this.specifiers()?;
            let declarator = this.declarator(&specifiers)?;
            if declarator.name.is_some() || declarator.params.is_some() || specifiers.storage.is_some() {
                return this.check.error(declarator.pos, "expected only the name of an object's type");
            }
            Ok(declarator.ty)
        })
    }

    /// Parses a declarator, which need not have a name.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator> {
        self.declarator_with_brackets(specifiers).map(|(declarator, _)| declarator)
    }

    /// Also gives the qualifiers inside the brackets of its outermost array.
    fn declarator_with_brackets(&mut self, specifiers: &Specifiers) -> Result<(Declarator, Qualifiers)> {
        let attributes = specifiers.attributes.clone();
        let mut declarator = Declarator {
            name: None,
            pos: self.pos(),
            ty: specifiers.ty,
            params: specifiers.params.clone(),
            attributes,
            derivations: 0,
        };
        let mut derivations = Vec::new();
        self.derivations(&mut declarator, &mut derivations)?;
        let pos = declarator.pos;
        self.take_space(&mut declarator.attributes, &mut declarator.ty.qualifiers)?;
        if let Some(signed) = declarator.attributes.mode {
            declarator.ty.ty = self.sized_integer(declarator.ty.ty, signed, pos)?;
        }
        if let Some(size) = declarator.attributes.vector {
            declarator.ty.ty = self.vector_type(declarator.ty.ty, size, pos)?;
        }
        let mut in_brackets = Qualifiers::default();
        for derivation in derivations {
            match derivation {
                Derivation::Block => {
                    let Some(params) = declarator.params.take() else {
                        return self.check.error(pos, "a block's declarator needs a list of parameters");
                    };
                    let params = params.list.iter().map(|param| param.ty.ty);
                    declarator.ty = self.check.program.types.block(declarator.ty.ty, params).into();
                }
                _ if declarator.params.is_some() => {
                    return self.check.error(pos, "OpenCL C has no pointers to functions");
                }
                Derivation::Pointer(qualifiers) => {
                    declarator.ty = Qualified { ty: self.pointer_type(declarator.ty, pos)?, qualifiers };
                }
                Derivation::Array(length, qualifiers) => {
                    declarator.ty.ty = self.array_type(declarator.ty.ty, length, pos)?;
                    in_brackets = qualifiers;
                }
                Derivation::Function(params) => declarator.params = Some(params.into()),
            }
            declarator.derivations += 1;
        }
        Ok((declarator, in_brackets))
    }

    /// Appends the derivations in the order in which they apply to the specifiers' type.
    fn derivations(&mut self, declarator: &mut Declarator, all: &mut Vec<Derivation>) -> Result<()> {
        self.attributes(&mut declarator.attributes)?;
        while self.eat(Punct::Star) {
            let outer_space = declarator.attributes.space.take();
            let mut qualifiers = Qualifiers::default();
            self.attributes(&mut declarator.attributes)?;
            while self.qualifier(&mut qualifiers)? {
                self.attributes(&mut declarator.attributes)?;
            }
            self.take_space(&mut declarator.attributes, &mut qualifiers)?;
            declarator.attributes.space = outer_space;
            all.push(Derivation::Pointer(qualifiers));
        }
        if self.peek().is(Punct::Caret) {
            self.require_blocks()?;
            self.advance();
            while self.qualifier(&mut Qualifiers::default())? {}
            all.push(Derivation::Block);
        }
        let mut inner = Vec::new();
        if self.peek().is(Punct::LParen)
            && !self.peek_at(1).is(Punct::RParen)
            && (self.at_attribute(1) || !self.starts_type(1))
        {
            self.nested(|this| this.parenthesized(|this| this.derivations(declarator, &mut inner)))?;
        } else if self.peek().kind == Kind::Identifier {
            declarator.pos = self.pos();
            declarator.name = Some(self.advance().symbol);
        }
        let first_suffix = all.len();
        loop {
            if self.peek().is(Punct::LBracket) && self.at_attribute(0) {
                self.attributes(&mut declarator.attributes)?;
            } else if self.eat(Punct::LBracket) {
                all.push(self.array_suffix()?);
            } else if self.peek().is(Punct::LParen) {
                let params = self.nested(|this| this.scoped(|this| this.parenthesized(Self::params)))?;
                all.push(Derivation::Function(params));
            } else {
                break;
            }
        }
        all[first_suffix..].reverse();
        all.append(&mut inner);
        if self.peek().kind == Kind::Keyword(Keyword::Asm) {
            return self.check.error(self.pos(), "assembly labels are not supported");
        }
        self.attributes(&mut declarator.attributes)
    }

    fn array_suffix(&mut self) -> Result<Derivation> {
        let mut qualifiers = Qualifiers::default();
        while self.eat_keyword(Keyword::Static) || self.qualifier(&mut qualifiers)? {}
        if self.eat(Punct::RBracket) {
            return Ok(Derivation::Array(None, qualifiers));
        }
        let pos = self.pos();
        let expr = self.assignment()?;
        let expr = self.check.value(expr)?;
        let length = match self.check.as_integer(expr).map(u64::try_from) {
            Some(Ok(length)) => length,
            Some(Err(_)) => return self.check.error(pos, "the length of an array cannot be negative"),
            None => return self.check.error(pos, "the length of an array must be an integer constant"),
        };
        self.expect(Punct::RBracket)?;
        Ok(Derivation::Array(Some(length), qualifiers))
    }

    pub(super) fn params(&mut self) -> Result<Params> {
        let mut params = Params::default();
        if self.peek().is(Punct::RParen) {
            return Ok(params);
        }
        if self.peek().kind == Kind::Identifier
            && matches!(self.peek_at(1).kind, Kind::Punct(Punct::Comma | Punct::RParen))
            && !self.starts_type(0)
        {
            while params.names.is_empty() || self.eat(Punct::Comma) {
                let pos = self.pos();
                params.names.push((self.identifier()?, pos));
            }
            return Ok(params);
        }
        loop {
            if self.eat(Punct::Ellipsis) {
                params.is_variadic = true;
                return Ok(params);
            }
            let specifiers = self.specifiers()?;
            let param = self.param(&specifiers)?;
            if param.ty.ty == Type::Void {
                let is_alone = params.list.is_empty() && param.name.is_none() && self.peek().is(Punct::RParen);
                return if is_alone { Ok(params) } else { self.check.error(param.pos, "a parameter cannot be 'void'") };
            }
            // For `sizeof` and `typeof` in later parameters.
            if let Some(name) = param.name.filter(|_| !self.peek().is(Punct::RParen)) {
                let object = self.check.add_object(name, param.ty, Storage::Automatic, param.pos);
                self.bind(name, Binding::Object(object));
            }
            params.list.push(param);
            if !self.eat(Punct::Comma) {
                return Ok(params);
            }
        }
    }

    /// Parses the declarations between an old-style definition's names and its body.
    pub(super) fn old_style_params(&mut self, names: &[(Symbol, Pos)]) -> Result<Params> {
        let (first, pos) = names[0];
        if self.function.is_some() || !self.starts_type(0) {
            return self.check.error(pos, format!("unknown type name '{}'", self.check.name(first)));
        }
        self.check.cx.log.warning(Warning::OldStyle, pos, "a definition without a prototype is deprecated");
        let mut declared = rustc_hash::FxHashMap::default();
        while !self.peek().is(Punct::LBrace) {
            let specifiers = self.specifiers()?;
            loop {
                let param = self.param(&specifiers)?;
                let pos = param.pos;
                if declared.insert(param.name, param).is_some() {
                    return self.check.error(pos, "this parameter is declared twice");
                }
                if !self.eat(Punct::Comma) {
                    break self.expect(Punct::Semicolon)?;
                }
            }
        }
        let mut list = Vec::with_capacity(names.len());
        for &(name, pos) in names {
            let Some(param) = declared.remove(&Some(name)) else {
                self.skip_group();
                return self.check.error(pos, format!("the parameter '{}' is not declared", self.check.name(name)));
            };
            list.push(param);
        }
        match declared.values().map(|param| param.pos).min() {
            Some(pos) => {
                self.skip_group();
                self.check.error(pos, "the function has no such parameter")
            }
            None => Ok(Params { list, ..Params::default() }),
        }
    }

    fn param(&mut self, specifiers: &Specifiers) -> Result<Param> {
        let (Declarator { name, pos, mut ty, params, derivations, .. }, in_brackets) =
            self.declarator_with_brackets(specifiers)?;
        let was_array = matches!(ty.ty, Type::Array(_));
        if let Type::Array(id) = ty.ty {
            let element = ty.with_type(self.check.program.types.array(id).element);
            ty = Qualified { ty: self.pointer_type(element, pos)?, qualifiers: in_brackets };
        }
        let is_memory_object = matches!(ty.ty, Type::Image(..) | Type::Pipe(..));
        let fault = match ty.space() {
            _ if params.is_some() => "OpenCL C has no pointers to functions",
            _ if matches!(ty.ty, Type::Block(_)) => "a block cannot be a parameter",
            _ if specifiers.storage.is_some() => "a parameter cannot have a storage class",
            _ if let Some(fault) = self.check.half_fault(ty.ty) => fault,
            space if space == Space::Private || (space == Space::Global && is_memory_object) => {
                let ty = ty.in_space(Space::Private);
                return Ok(Param { name, pos, ty, spelling: specifiers.spelling, derivations, was_array });
            }
            _ => "a parameter is in the private address space; only what it points to can be in another",
        };
        self.check.error(pos, fault)
    }

    fn pointer_type(&mut self, pointee: Qualified, pos: Pos) -> Result<Type> {
        if matches!(pointee.ty, Type::Image(..) | Type::Sampler | Type::Pipe(..) | Type::Block(_)) {
            return self.check.error(pos, format!("there can be no pointer to {}", self.check.show(pointee.ty)));
        }
        let space =
            pointee.qualifiers.space.or(pointee.qualifiers.inferred_space).unwrap_or(self.check.default_space());
        Ok(self.check.program.types.pointer_to(pointee.in_space(space)))
    }

    pub(super) fn array_type(&mut self, element: Type, length: Option<u64>, pos: Pos) -> Result<Type> {
        if matches!(element, Type::Image(..) | Type::Sampler | Type::Pipe(..) | Type::Block(_)) {
            return self.check.error(pos, format!("there can be no array of {}", self.check.show(element)));
        }
        if self.check.size_of(element, pos)?.max(1).saturating_mul(length.unwrap_or(0)) > MAX_SIZE {
            return self.check.error(pos, "this array is too large");
        }
        Ok(self.check.program.types.array_of(element, length))
    }

    /// The integer with the sign of `ty` and the size of `signed`.
    fn sized_integer(&mut self, ty: Type, signed: Scalar, pos: Pos) -> Result<Type> {
        let Some(like) = ty.element().filter(|_| ty.is_integer()) else {
            return self.check.error(pos, "'mode' is supported only on integers");
        };
        Ok(Type::Number(Scalar::ALL[signed as usize + usize::from(!like.is_signed())], 1))
    }

    fn vector_type(&mut self, element: Type, size: VectorSize, pos: Pos) -> Result<Type> {
        let lanes = match (element, size) {
            (Type::BOOL, _) => 0,
            (Type::Number(_, 1), VectorSize::Lanes(lanes)) => lanes,
            (Type::Number(scalar, 1), VectorSize::Bytes(bytes)) => bytes / u64::from(scalar.bytes()),
            _ => 0,
        };
        match lanes {
            1..=4 | 8 | 16 => Ok(element.with_lanes(lanes as u8)),
            _ => self.check.error(pos, "a vector must have 2, 3, 4, 8 or 16 integer or floating components"),
        }
    }
}
