//! Conversions: of lvalues to values, as if by assignment, and by casts.

use super::Checker;
use crate::c::ast::{ExprId, ExprKind, Storage};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::types::{Qualified, Type};
use crate::c::warning::Warning;
use crate::{Scalar, Space};

/// Whether a pointer to `from` is also a pointer to `to`.
pub fn encloses(to: Space, from: Space) -> bool {
    to == from || (to == Space::Generic && from != Space::Constant)
}

pub fn drops_qualifiers(from: Qualified, to: Qualified) -> bool {
    (from.qualifiers.is_const && !to.is_read_only()) || (from.qualifiers.is_volatile && !to.qualifiers.is_volatile)
}

impl Checker<'_> {
    /// Reads an lvalue, or takes the address of an array's first element.
    pub fn value(&mut self, expr: ExprId) -> Result<ExprId> {
        let (ty, pos) = (self.program[expr].ty, self.pos(expr));
        match ty.ty {
            Type::Array(id) => {
                let pointee = self.part_of(ty, self.program.types.array(id).element);
                Ok(self.address_unchecked(expr, pointee, pos))
            }
            _ if !self.program[expr].is_lvalue => Ok(expr),
            Type::Void => Ok(self.add(ExprKind::Convert(expr), Type::Void, pos)),
            Type::Number(Scalar::Half, _) if !self.dialect.fp16 => {
                self.error(pos, "reading a 'half' needs cl_khr_fp16; use vload_half")
            }
            Type::Atomic(_) | Type::AtomicFlag if !self.dialect.is_library => {
                self.error(pos, format!("{} can only be read by an atomic function", self.show(ty.ty)))
            }
            _ => {
                self.size_of(ty.ty, pos)?;
                Ok(self.load(expr))
            }
        }
    }

    /// Reads an lvalue of any complete type.
    pub fn load(&mut self, place: ExprId) -> ExprId {
        self.add(ExprKind::Load(place), self.ty(place), self.pos(place))
    }

    /// Converts a value that is known to be convertible. A scalar becomes each lane of a vector.
    pub fn convert(&mut self, expr: ExprId, to: Type) -> ExprId {
        let (from, pos) = (self.ty(expr), self.pos(expr));
        if from == to {
            return expr;
        }
        if to.is_vector() && !from.is_vector() {
            let mut lane = self.convert(expr, to.with_lanes(1));
            // In a vector of integers, true has all its bits set.
            if from == Type::BOOL && to.has_integers() {
                lane = self.add(ExprKind::Negate(lane), to.with_lanes(1), pos);
            }
            return self.add(ExprKind::Splat(lane), to, pos);
        }
        self.add(ExprKind::Convert(expr), to, pos)
    }

    /// Applies the integer promotions to a value. Vectors have none.
    pub fn promote(&mut self, expr: ExprId) -> ExprId {
        match self.ty(expr) {
            Type::Number(scalar, 1) => self.convert(expr, Type::Number(scalar.promoted(), 1)),
            _ => expr,
        }
    }

    /// Whether a value is 0 or `(void *)0`.
    pub(super) fn is_null(&self, expr: ExprId) -> bool {
        let ty = self.ty(expr);
        let is_plain = |to: Qualified| to.ty == Type::Void && matches!(to.space(), Space::Private | Space::Generic);
        self.bits(expr) == Some(&[0]) && (ty.is_integer() || self.program.types.pointee(ty).is_some_and(is_plain))
    }

    /// Converts as assignment does. `action` says what for, as in "assigning to".
    pub fn coerce(&mut self, expr: ExprId, to: Type, action: &str) -> Result<ExprId> {
        let expr = self.value(expr)?;
        let (from, pos) = (self.ty(expr), self.pos(expr));
        let describe =
            |this: &Self, fault: &str| format!("{action} {} from {} {fault}", this.show(to), this.show(from));
        match (from, to) {
            _ if from == to && to != Type::Void => {}
            (Type::Number(_, 1), Type::Number(..)) => self.lint_conversion(expr, to),
            (Type::Pointer(_), Type::BOOL) => {}
            (_, Type::Pointer(_) | Type::Event | Type::Queue) if self.is_null(expr) => {}
            (_, Type::Sampler) if from.is_integer() => {}
            (Type::Pipe(_, given), Type::Pipe(packet, wanted))
                if given == wanted
                    && (self.dialect.is_library || self.program.types.target(packet).ty == Type::Void) => {}
            (Type::Pointer(given), Type::Pointer(wanted)) => {
                let (given, wanted) = (self.program.types.target(given), self.program.types.target(wanted));
                let allowed_in_library = self.dialect.is_library && wanted.space() == Space::Generic;
                if !encloses(wanted.space(), given.space()) && !allowed_in_library {
                    return self.error(pos, describe(self, "changes the address space of the pointer"));
                }
                if given.ty != Type::Void && wanted.ty != Type::Void && !self.compatible(given.ty, wanted.ty) {
                    self.cx.log.warning(
                        Warning::IncompatiblePointers,
                        pos,
                        describe(self, "mixes incompatible pointer types"),
                    );
                } else if drops_qualifiers(given, wanted) {
                    self.cx.log.warning(Warning::DiscardedQualifiers, pos, describe(self, "discards qualifiers"));
                }
            }
            _ if (from.is_pointer() && to.is_integer()) || (from.is_integer() && to.is_pointer()) => {
                self.cx.log.warning(
                    Warning::IntegerPointer,
                    pos,
                    describe(self, "converts between an integer and a pointer without a cast"),
                );
            }
            _ if from.is_vector() && to.lanes() == from.lanes() => {
                let function = self.program.types.display(to, &self.cx.names);
                return self.error(pos, describe(self, &format!("is not allowed; use convert_{function}")));
            }
            _ => return self.error(pos, describe(self, "is not allowed")),
        }
        Ok(self.convert(expr, to))
    }

    /// Whether two types are the same, but for the length of an array that lacks one.
    pub fn compatible(&self, a: Type, b: Type) -> bool {
        let (Type::Array(a), Type::Array(b)) = (a, b) else { return a == b };
        let (a, b) = (self.program.types.array(a), self.program.types.array(b));
        a.element == b.element && (a.length == b.length || a.length.is_none() || b.length.is_none())
    }

    pub fn cast(&mut self, expr: ExprId, to: Type, pos: Pos) -> Result<ExprId> {
        let expr = self.value(expr)?;
        let from = self.ty(expr);
        self.forbid(self.half_fault(to).is_some(), pos, self.half_fault(to).unwrap_or_default());
        if let Some(union) = self.cast_to_union(expr, to, pos) {
            return Ok(union);
        }
        let is_word = |ty: Type| ty.is_integer() || ty.is_pointer();
        let is_opaque = |ty| {
            use Type::{DeviceEvent, Event, Image, Pipe, Queue, ReserveId, Sampler};
            matches!(ty, Image(..) | Pipe(..) | Sampler | Event | ReserveId | Queue | DeviceEvent)
        };
        let fault = match (from, to) {
            (_, Type::Void) | (Type::Number(_, 1), Type::Number(..)) => None,
            _ if from == to => None,
            (Type::Pointer(a), Type::Pointer(b)) => {
                let (a, b) = (self.program.types.target(a).space(), self.program.types.target(b).space());
                let overlap = encloses(a, b) || encloses(b, a) || self.is_null(expr) || self.dialect.is_library;
                (!overlap).then(|| " changes the address space of the pointer".to_owned())
            }
            _ if is_word(from) && is_word(to) => {
                self.lint_pointer_cast(from, to, pos);
                None
            }
            (_, Type::Event | Type::Queue) if self.is_null(expr) => None,
            (_, Type::Sampler) if from.is_integer() => None,
            _ if self.dialect.is_library && [from, to].iter().all(|&ty| is_word(ty) || is_opaque(ty)) => None,
            _ if from.is_vector() && from.lanes() == to.lanes() => {
                Some(format!(" is not allowed; use convert_{}", self.program.types.display(to, &self.cx.names)))
            }
            _ => Some(" is not allowed".to_owned()),
        };
        match fault {
            Some(fault) => self.error(pos, format!("casting {} to {}{fault}", self.show(from), self.show(to))),
            None => Ok(self.convert(expr, to)),
        }
    }

    /// GNU's cast to a union that has a member of the value's type.
    fn cast_to_union(&mut self, value: ExprId, to: Type, pos: Pos) -> Option<ExprId> {
        let Type::Record(id) = to else { return None };
        let record = self.program.types.record(id);
        record.fields.iter().find(|field| record.is_union && field.ty.ty == self.ty(value))?;
        let ty = Qualified::from(to).in_space(Space::Private);
        let object = self.add_object(Default::default(), ty, Storage::Automatic, pos);
        let literal = self.compound_literal(object, vec![(0, value)], pos);
        Some(self.load(literal))
    }

    /// `as_type`.
    pub fn reinterpret(&mut self, expr: ExprId, to: Type, pos: Pos) -> Result<ExprId> {
        let expr = self.value(expr)?;
        let from = self.ty(expr);
        let size = |ty: Type| self.program.types.size(ty).filter(|_| !ty.is_aggregate() && ty != Type::BOOL);
        if size(from).is_none() || size(from) != size(to) {
            let (from, to) = (self.show(from), self.show(to));
            return self
                .error(pos, format!("cannot reinterpret {from} as {to}: both must be numbers of the same size"));
        }
        Ok(if from == to { expr } else { self.add(ExprKind::Reinterpret(expr), to, pos) })
    }

    /// `__builtin_convertvector`, which also takes scalars.
    pub fn convert_lanes(&mut self, expr: ExprId, to: Type, pos: Pos) -> Result<ExprId> {
        let expr = self.value(expr)?;
        match (self.ty(expr), to) {
            (Type::Number(_, a), Type::Number(_, b)) if a == b => Ok(self.convert(expr, to)),
            (from, _) => self.error(pos, format!("cannot convert {} to {}", self.show(from), self.show(to))),
        }
    }

    /// Joins scalars and vectors into a vector. In braces, missing lanes are zero.
    pub fn vector(&mut self, to: Type, mut parts: Vec<ExprId>, in_braces: bool, pos: Pos) -> Result<ExprId> {
        let mut lanes = 0;
        for part in &mut parts {
            *part = self.value(*part)?;
            let ty = self.ty(*part);
            if ty.element().is_none() || (ty.is_vector() && ty.element() != to.element()) {
                return self.error(self.pos(*part), format!("{} cannot be a part of {}", self.show(ty), self.show(to)));
            }
            *part = self.convert(*part, to.with_lanes(ty.lanes()));
            lanes += usize::from(ty.lanes());
        }
        while in_braces && lanes < to.lanes().into() {
            parts.push(self.constant(0, to.with_lanes(1), pos));
            lanes += 1;
        }
        if lanes != to.lanes().into() {
            return self.error(pos, format!("{} has {} components, but {lanes} are given", self.show(to), to.lanes()));
        }
        Ok(self.add(ExprKind::Vector(parts), to, pos))
    }

    /// Checks what `if` or a loop tests.
    pub fn condition(&mut self, expr: ExprId) -> Result<ExprId> {
        let expr = self.value(expr)?;
        match self.ty(expr) {
            Type::Number(_, 1) | Type::Pointer(_) => Ok(expr),
            ty => self.error(self.pos(expr), format!("a condition must be a scalar, not {}", self.show(ty))),
        }
    }
}
