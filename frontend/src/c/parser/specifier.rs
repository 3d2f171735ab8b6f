//! The words that start a declaration: storage class, qualifiers and base type.

use std::rc::Rc;

use super::Parser;
use super::attribute::Attributes;
use super::declarator::Params;
use super::scope::Binding;
use crate::c::diagnostics::{Failed, Result};
use crate::c::source::Pos;
use crate::c::token::{Keyword, Kind, Punct, Symbol};
use crate::c::types::{Qualified, Qualifiers, Type};
use crate::{Access, Scalar, Space, Standard};

pub const MISPLACED_AUTO: &str = "'__auto_type' is only for a variable that has an initializer";

#[derive(Clone, Copy, PartialEq)]
pub enum StorageClass {
    Typedef,
    Extern,
    Static,
}

pub struct Specifiers {
    /// For a typedef of a function, its result.
    pub ty: Qualified,
    /// Present for a typedef of a function.
    pub params: Option<Rc<Params>>,
    /// `__auto_type`, for which `ty` has only the qualifiers.
    pub is_deduced: bool,
    pub storage: Option<StorageClass>,
    pub is_kernel: bool,
    pub is_inline: bool,
    pub attributes: Attributes,
    /// The type's name in the source, where that is a typedef or an enumeration's tag, with the keyword before it.
    pub spelling: Option<(&'static str, Symbol)>,
}

/// The keywords that together name an arithmetic type.
#[derive(Default)]
struct Words {
    base: Option<Type>,
    signed: bool,
    unsigned: bool,
    short: bool,
    longs: u8,
}

impl Words {
    fn has_modifier(&self) -> bool {
        self.signed || self.unsigned || self.short || self.longs > 0
    }

    fn resolve(&self) -> Option<Type> {
        let pair = match (self.base, self.short, self.longs) {
            _ if !self.has_modifier() => return self.base,
            _ if self.signed && self.unsigned => return None,
            // Reserved too. Its constants are those of `double`.
            (Some(Type::DOUBLE), false, 1) if !self.signed && !self.unsigned => return self.base,
            (Some(Type::CHAR), false, 0) => [Scalar::Char, Scalar::UChar],
            (Some(Type::INT) | None, true, 0) => [Scalar::Short, Scalar::UShort],
            (Some(Type::INT) | None, false, 0) => [Scalar::Int, Scalar::UInt],
            // The specification only reserves `long long`. Programs that use it count on at least 64 bits.
            (Some(Type::INT) | None, false, 1 | 2) => [Scalar::Long, Scalar::ULong],
            _ => return None,
        };
        Some(Type::Number(pair[usize::from(self.unsigned)], 1))
    }
}

fn base_type(keyword: Keyword) -> Option<Type> {
    Some(match keyword {
        Keyword::Void => Type::Void,
        Keyword::Bool => Type::BOOL,
        Keyword::Char => Type::CHAR,
        Keyword::Int => Type::INT,
        Keyword::Half => Type::Number(Scalar::Half, 1),
        Keyword::Float => Type::FLOAT,
        Keyword::Double => Type::DOUBLE,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Whether the token `ahead` of this one starts a type name or a declaration.
    pub(super) fn starts_type(&mut self, ahead: usize) -> bool {
        use Keyword::*;
        let token = self.peek_at(ahead);
        match token.kind {
            Kind::Identifier => {
                matches!(self.lookup(token.symbol), Some(Binding::Typedef(_) | Binding::FunctionType(..)))
            }
            Kind::Keyword(
                If | Else | Switch | Case | Default | While | Do | For | Goto | Continue | Break | Return,
            ) => false,
            Kind::Keyword(Asm | Sizeof | Alignof | VecStep | Selection | True | False | Extension | Label) => false,
            Kind::Keyword(_) => true,
            _ => false,
        }
    }

    /// Takes one qualifier, and says whether there was one.
    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> Result<bool> {
        let Kind::Keyword(keyword) = self.peek().kind else { return Ok(false) };
        let mut more = Qualifiers::default();
        match keyword {
            Keyword::Hint => {}
            Keyword::Const => more.is_const = true,
            Keyword::Volatile => more.is_volatile = true,
            Keyword::Restrict => more.is_restrict = true,
            Keyword::Global => more.space = Some(Space::Global),
            Keyword::Local => more.space = Some(Space::Local),
            Keyword::Constant => more.space = Some(Space::Constant),
            Keyword::Private => more.space = Some(Space::Private),
            Keyword::Generic if self.check.dialect.generic_space => more.space = Some(Space::Generic),
            Keyword::Generic => {
                return self
                    .check
                    .error(self.pos(), "the generic address space needs -cl-std=CL2.0 or later, and its feature");
            }
            _ => return Ok(false),
        }
        let pos = self.advance().pos;
        self.merge_qualifiers(qualifiers, more, pos).map(|()| true)
    }

    /// Moves the address space that an attribute has named to the qualifiers.
    pub(super) fn take_space(&mut self, attributes: &mut Attributes, into: &mut Qualifiers) -> Result<()> {
        self.merge_qualifiers(into, Qualifiers { space: attributes.space.take(), ..Qualifiers::default() }, self.pos())
    }

    fn merge_qualifiers(&mut self, into: &mut Qualifiers, more: Qualifiers, pos: Pos) -> Result<()> {
        if into.space.zip(more.space).is_some_and(|(a, b)| a != b) {
            return self.check.error(pos, "a type cannot be in two address spaces");
        }
        into.is_const |= more.is_const;
        into.is_volatile |= more.is_volatile;
        into.is_restrict |= more.is_restrict;
        into.space = into.space.or(more.space);
        into.inferred_space = into.inferred_space.or(more.inferred_space);
        into.align = into.align.or(more.align);
        Ok(())
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let pos = self.pos();
        let specifiers = self.declaration_specifiers(Attributes::default())?;
        if specifiers.is_deduced { self.check.error(pos, MISPLACED_AUTO) } else { Ok(specifiers) }
    }

    /// These may have `__auto_type`. `attributes` are those already read.
    pub(super) fn declaration_specifiers(&mut self, attributes: Attributes) -> Result<Specifiers> {
        let start = self.pos();
        let mut specifiers = Specifiers {
            ty: Type::Void.into(),
            params: None,
            is_deduced: false,
            storage: None,
            is_kernel: false,
            is_inline: false,
            attributes,
            spelling: None,
        };
        let mut words = Words::default();
        let (mut access, mut is_pipe) = (None, false);
        loop {
            let token = self.peek();
            match token.kind {
                _ if self.qualifier(&mut specifiers.ty.qualifiers)? => continue,
                _ if self.declaration_word(&mut specifiers)? => continue,
                Kind::Keyword(Keyword::Signed) => words.signed = true,
                Kind::Keyword(Keyword::Unsigned) => words.unsigned = true,
                Kind::Keyword(Keyword::Short) => words.short = true,
                Kind::Keyword(Keyword::Long) => words.longs = words.longs.saturating_add(1),
                Kind::Keyword(Keyword::Pipe) => is_pipe = true,
                Kind::Keyword(Keyword::ReadOnly | Keyword::WriteOnly | Keyword::ReadWrite) => {
                    let given = Access::from_name(self.check.name(token.symbol).trim_start_matches('_'));
                    if std::mem::replace(&mut access, given).is_some_and(|earlier| Some(earlier) != given) {
                        return self.check.error(token.pos, "a type cannot have two access qualifiers");
                    }
                }
                Kind::Identifier if words.base.is_some() || words.has_modifier() => break,
                _ => {
                    let Some(named) = self.named_type(&mut specifiers)? else { break };
                    if words.base.replace(named.ty).is_some() {
                        return self.check.error(token.pos, "a declaration cannot have two types");
                    }
                    self.merge_qualifiers(&mut specifiers.ty.qualifiers, named.qualifiers, token.pos)?;
                    continue;
                }
            }
            self.advance();
        }
        self.take_space(&mut specifiers.attributes, &mut specifiers.ty.qualifiers)?;
        specifiers.ty.ty = match words.resolve() {
            Some(ty) => self.finish_type(ty, access, is_pipe, start)?,
            None if words.has_modifier() => return self.check.error(start, "these words name no type of OpenCL C"),
            None => return self.missing_type(),
        };
        Ok(specifiers)
    }

    fn missing_type<T>(&mut self) -> Result<T> {
        let token = self.peek();
        match (token.kind, self.lookup(token.symbol)) {
            (Kind::Identifier, Some(Binding::Poisoned)) => Err(Failed),
            (Kind::Identifier, _) => {
                self.check.error(token.pos, format!("unknown type name '{}'", self.check.name(token.symbol)))
            }
            _ => self.expected("a type"),
        }
    }

    /// Takes one specifier that is about the thing declared and not its type, and says whether there was one.
    fn declaration_word(&mut self, specifiers: &mut Specifiers) -> Result<bool> {
        let token = self.peek();
        if self.at_attribute(0) {
            return self.attributes(&mut specifiers.attributes).map(|()| true);
        }
        let Kind::Keyword(keyword) = token.kind else { return Ok(false) };
        let mut storage = None;
        match keyword {
            Keyword::Alignas => {
                self.advance();
                let align = self.parenthesized(Self::alignment)?;
                specifiers.attributes.align = specifiers.attributes.align.max(Some(align));
                return Ok(true);
            }
            Keyword::Typedef => storage = Some(StorageClass::Typedef),
            Keyword::Extern => storage = Some(StorageClass::Extern),
            Keyword::Static => storage = Some(StorageClass::Static),
            Keyword::Kernel => specifiers.is_kernel = true,
            Keyword::Inline => specifiers.is_inline = true,
            Keyword::Noreturn => specifiers.attributes.never_returns = true,
            Keyword::Extension => {}
            Keyword::Auto | Keyword::Register => {
                let message = format!("OpenCL C has no '{}' storage class", self.check.name(token.symbol));
                self.check.discourage(token.pos, message);
            }
            _ => return Ok(false),
        }
        if storage.zip(specifiers.storage).is_some_and(|(new, old)| new != old) {
            return self.check.error(token.pos, "a declaration cannot have two storage classes");
        }
        let is_too_new =
            matches!(keyword, Keyword::Extern | Keyword::Static) && self.check.dialect.standard < Standard::Cl12;
        self.check.forbid(is_too_new, token.pos, "'static' and 'extern' need OpenCL C 1.2");
        specifiers.storage = specifiers.storage.or(storage);
        self.advance();
        Ok(true)
    }

    /// Takes a specifier that names a type by itself, if one stands here.
    fn named_type(&mut self, specifiers: &mut Specifiers) -> Result<Option<Qualified>> {
        let token = self.peek();
        let ty = match token.kind {
            Kind::Keyword(Keyword::Struct | Keyword::Union) => return Ok(Some(self.nested(Self::record)?.into())),
            Kind::Keyword(Keyword::Enum) => {
                specifiers.spelling =
                    Some(self.peek_at(1)).filter(|tag| tag.kind == Kind::Identifier).map(|tag| ("enum ", tag.symbol));
                return Ok(Some(self.nested(Self::enumeration)?.into()));
            }
            Kind::Keyword(Keyword::Typeof) => return self.nested(Self::type_of).map(Some),
            Kind::Keyword(Keyword::TypeofUnqual) => {
                self.check.needs_new_clang(token.pos, "'__typeof_unqual__'");
                return Ok(Some(self.nested(Self::type_of)?.ty.into()));
            }
            Kind::Keyword(Keyword::AutoType) => {
                specifiers.is_deduced = true;
                Some(Type::INT.into())
            }
            Kind::Keyword(keyword) => base_type(keyword).map(Qualified::from),
            Kind::Identifier => match self.lookup(token.symbol) {
                Some(Binding::Typedef(ty)) => {
                    specifiers.spelling = Some(("", token.symbol));
                    Some(ty)
                }
                Some(Binding::FunctionType(result, params)) => {
                    specifiers.params = Some(params);
                    Some(result)
                }
                _ => None,
            },
            _ => None,
        };
        self.at += usize::from(ty.is_some());
        Ok(ty)
    }

    fn type_of(&mut self) -> Result<Qualified> {
        self.advance();
        if self.peek().is(Punct::LParen) && self.starts_type(1) {
            return self.parenthesized(Self::type_name);
        }
        let expr = self.conditionally(false, |this| this.parenthesized(Self::expression))?;
        let mut ty = self.check.program[expr].ty;
        ty.qualifiers.inferred_space = ty.qualifiers.space.take().filter(|_| !self.is_format_1);
        Ok(ty)
    }

    /// Applies `pipe` and the access qualifier, and checks that the device has the type.
    fn finish_type(&mut self, ty: Type, access: Option<Access>, is_pipe: bool, pos: Pos) -> Result<Type> {
        let dialect = self.check.dialect;
        let fault = match (ty, access) {
            _ if is_pipe && !dialect.pipes => "pipes need the feature __opencl_c_pipes",
            (_, Some(Access::ReadWrite)) if is_pipe => "a pipe cannot be read_write",
            _ if is_pipe => {
                let packet = self.check.program.types.pointer_id(ty.into());
                return Ok(Type::Pipe(packet, access.unwrap_or(Access::ReadOnly)));
            }
            (Type::Image(..), Some(Access::ReadWrite)) if !dialect.read_write_images => {
                "read_write images need -cl-std=CL2.0 or later, and their feature"
            }
            (Type::Image(kind, _), Some(access)) => return Ok(Type::Image(kind, access)),
            (Type::Pipe(packet, _), Some(access)) => return Ok(Type::Pipe(packet, access)),
            (_, Some(_)) => "only images and pipes have access qualifiers",
            (Type::Number(Scalar::Double, _), _) if !dialect.fp64 => {
                "'double' needs cl_khr_fp64, which the device lacks"
            }
            (Type::Number(Scalar::Double, _), _) if dialect.fp64_is_disabled => {
                "before OpenCL C 1.2, 'double' needs the pragma that enables cl_khr_fp64"
            }
            _ => return Ok(ty),
        };
        self.check.error(pos, fault)
    }
}
