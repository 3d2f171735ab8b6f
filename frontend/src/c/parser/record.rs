//! Structs, unions and enumerations.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Parser;
use super::attribute::Attributes;
use super::declarator::{Declarator, MAX_SIZE};
use super::scope::Binding;
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct, Symbol};
use crate::c::types::{Field, RecordId, Type};
use crate::outline::Meaning;
use crate::{Scalar, Space};

impl Parser<'_> {
    /// Takes the keyword, any attributes and the tag.
    fn tag(&mut self, attributes: &mut Attributes) -> Result<Option<Symbol>> {
        self.advance();
        self.attributes(attributes)?;
        if self.peek().is(Punct::LBrace) || self.peek().is(Punct::Colon) {
            Ok(None)
        } else {
            self.identifier().map(Some)
        }
    }

    pub(super) fn record(&mut self) -> Result<Type> {
        let (is_union, pos) = (self.peek().kind == Kind::Keyword(Keyword::Union), self.pos());
        let mut attributes = Attributes::default();
        let tag = self.tag(&mut attributes)?;
        let declares = self.peek().is(Punct::LBrace) || self.peek().is(Punct::Semicolon);
        let id = match tag.and_then(|tag| self.scopes.tag(tag, declares)) {
            Some(Type::Record(id)) if self.check.program.types.record(id).is_union == is_union => id,
            Some(_) => return self.check.error(pos, "this tag was declared as another kind of type"),
            None => self.check.program.types.add_record(is_union, tag),
        };
        if let Some(tag) = tag.filter(|&tag| self.scopes.tag(tag, declares).is_none()) {
            self.scopes.bind_tag(tag, Type::Record(id));
        }
        if self.eat(Punct::LBrace) {
            tag.into_iter().for_each(|tag| self.note_definition(tag, Meaning::Tag, Some(Type::Record(id))));
            let members = self.members()?;
            self.attributes(&mut attributes)?;
            if self.check.program.types.record(id).size.is_some() {
                return self.check.error(pos, format!("redefinition of {}", self.check.show(Type::Record(id))));
            }
            self.lay_out(id, &members, &attributes, pos)?;
        }
        Ok(Type::Record(id))
    }

    fn members(&mut self) -> Result<Vec<Declarator>> {
        let mut members = Vec::new();
        let mut names = FxHashSet::default();
        while !self.eat(Punct::RBrace) {
            if self.peek().kind == Kind::Keyword(Keyword::StaticAssert) {
                self.static_assertion()?;
            }
            if self.eat(Punct::Semicolon) {
                continue;
            }
            let specifiers = self.specifiers()?;
            loop {
                let member = self.declarator(&specifiers)?;
                self.check_member(&member)?;
                member.name.into_iter().for_each(|name| self.note_definition(name, Meaning::Member, None));
                match (member.name, member.ty.ty) {
                    (Some(name), _) if !names.insert(name) => {
                        return self.check.error(member.pos, format!("duplicate member '{}'", self.check.name(name)));
                    }
                    (Some(_), _) => members.push(member),
                    (None, Type::Record(id))
                        if specifiers.spelling.is_none() && self.check.program.types.record(id).tag.is_none() =>
                    {
                        members.push(member);
                    }
                    (None, _) => {}
                }
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            if !self.peek().is(Punct::RBrace) {
                self.expect(Punct::Semicolon)?;
            }
        }
        Ok(members)
    }

    fn check_member(&mut self, member: &Declarator) -> Result<()> {
        let fault = match self.check.program.types.innermost(member.ty.ty) {
            _ if self.peek().is(Punct::Colon) => "OpenCL C has no bit-fields".to_owned(),
            _ if member.params.is_some() => "a member cannot be a function".to_owned(),
            _ if member.ty.space() != Space::Private => "a member cannot have an address space of its own".to_owned(),
            ty @ (Type::Image(..) | Type::Sampler | Type::Event | Type::Pipe(..)) => {
                format!("a member cannot be of type {}", self.check.show(ty))
            }
            _ => return Ok(()),
        };
        self.check.error(member.pos, fault)
    }

    fn lay_out(&mut self, id: RecordId, members: &[Declarator], attributes: &Attributes, pos: Pos) -> Result<()> {
        let is_union = self.check.program.types.record(id).is_union;
        let (mut size, mut align) = (0u64, attributes.align.unwrap_or(1));
        let mut fields = Vec::with_capacity(members.len());
        for (index, member) in members.iter().enumerate() {
            let types = &self.check.program.types;
            let natural = if attributes.packed || member.attributes.packed { 1 } else { types.align_of(member.ty) };
            let own_align = natural.max(member.attributes.align.unwrap_or(1)).min(self.pack.unwrap_or(u32::MAX));
            let own_size = match member.ty.ty {
                // A flexible array.
                Type::Array(array) if types.array(array).length.is_none() && index + 1 == members.len() => 0,
                ty => self.check.size_of(ty, member.pos)?,
            };
            let offset = if is_union { 0 } else { size.next_multiple_of(own_align.into()) };
            fields.push(Field { name: member.name, ty: member.ty, offset });
            size = size.max(offset + own_size);
            align = align.max(own_align);
            if size > MAX_SIZE {
                return self.check.error(pos, "this type is too large");
            }
        }
        let mut indices = FxHashMap::default();
        for (index, field) in fields.iter().enumerate().rev() {
            match (field.name, field.ty.ty) {
                (None, Type::Record(inner)) => {
                    let names = self.check.program.types.record(inner).indices.keys();
                    self.check.cx.take_memory(names.len(), 4 * size_of::<(Symbol, usize)>(), pos)?;
                    indices.extend(names.map(|&name| (name, index)));
                }
                (name, _) => indices.extend(name.map(|name| (name, index))),
            }
        }
        let record = self.check.program.types.record_mut(id);
        record.indices = indices;
        (record.fields, record.size, record.align) = (fields, Some(size.next_multiple_of(align.into())), align);
        Ok(())
    }

    pub(super) fn enumeration(&mut self) -> Result<Type> {
        let pos = self.pos();
        let mut attributes = Attributes::default();
        let tag = self.tag(&mut attributes)?;
        if self.peek().is(Punct::Colon) && self.starts_type(1) {
            self.check.needs_new_clang(pos, "an enumeration with a base type");
            return self.based_enumeration(tag);
        }
        let defines = self.eat(Punct::LBrace);
        match tag.and_then(|tag| self.scopes.tag(tag, defines)) {
            Some(Type::Record(_)) => return self.check.error(pos, "this tag was declared as another kind of type"),
            Some(_) if defines => return self.check.error(pos, "redefinition of this enumeration"),
            Some(ty) => return Ok(ty),
            None if !defines => return Ok(Type::UINT),
            None => {}
        }
        let values = self.enumerators(None)?;
        let (least, greatest) =
            values.iter().fold((0, 0), |(least, greatest), &(_, value)| (value.min(least), value.max(greatest)));
        self.attributes(&mut attributes)?;
        let smallest = if attributes.packed { Scalar::Char } else { Scalar::Int };
        let suits = |scalar: &Scalar| *scalar >= smallest && scalar.is_signed() == (least < 0);
        let Some(scalar) = Scalar::ALL.iter().copied().filter(suits).find(|&s| holds(s, least) && holds(s, greatest))
        else {
            return self.check.error(pos, "no integer type holds all values of this enumeration");
        };
        for (name, value) in values.into_iter().filter(|&(_, value)| !holds(Scalar::Int, value)) {
            self.bind(name, Binding::Enumerator(value, scalar));
        }
        if let Some(tag) = tag {
            self.scopes.bind_tag(tag, Type::Number(scalar, 1));
        }
        Ok(Type::Number(scalar, 1))
    }

    /// From the colon of `enum tag : type`.
    fn based_enumeration(&mut self, tag: Option<Symbol>) -> Result<Type> {
        let pos = self.advance().pos;
        let ty = self.specifiers()?.ty.ty;
        let Some(base) = ty.element().filter(|_| ty.is_integer()) else {
            return self.check.error(pos, format!("an enumeration needs an integer type, not {}", self.check.show(ty)));
        };
        if let Some(tag) = tag {
            if self.scopes.tag(tag, true).is_some_and(|earlier| earlier != ty) {
                return self.check.error(pos, "this tag was declared as another kind of type");
            }
            self.scopes.bind_tag(tag, ty);
        }
        if self.eat(Punct::LBrace) {
            self.enumerators(Some(base))?;
        }
        Ok(ty)
    }

    fn enumerators(&mut self, base: Option<Scalar>) -> Result<Vec<(Symbol, i128)>> {
        let mut values = Vec::new();
        loop {
            let pos = self.pos();
            let name = self.identifier()?;
            self.attributes(&mut Attributes::default())?;
            let next = values.last().map_or(0, |&(_, last)| last + 1);
            let value = if self.eat(Punct::Assign) { self.constant_expression()? } else { next };
            if let Some(base) = base.filter(|&base| !holds(base, value)) {
                return self.check.error(pos, format!("'{}' cannot hold {value}", base.name()));
            }
            let scalar =
                base.or([Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(|&scalar| holds(scalar, value)));
            self.declare(name, Binding::Enumerator(value, scalar.unwrap_or(Scalar::ULong)), pos)?;
            values.push((name, value));
            if !self.eat(Punct::Comma) || self.peek().is(Punct::RBrace) {
                return self.expect(Punct::RBrace).map(|()| values);
            }
        }
    }
}

fn holds(scalar: Scalar, value: i128) -> bool {
    let magnitude = 1 << (8 * scalar.bytes() - u32::from(scalar.is_signed()));
    !scalar.is_float() && value < magnitude && value >= if scalar.is_signed() { -magnitude } else { 0 }
}
