//! Expressions that name objects and their parts.

use super::Checker;
use crate::c::ast::{ExprId, ExprKind, Lanes};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Punct, Symbol};
use crate::c::types::{Qualified, Type};
use crate::{Scalar, Space};

impl Checker<'_> {
    /// The qualified type of a part of `whole`, which is no better aligned than the whole.
    pub(super) fn part_of(&self, whole: Qualified, part: Type) -> Qualified {
        let mut ty = whole.with_type(part).in_space(whole.space());
        ty.qualifiers.align = ty.qualifiers.align.filter(|&log| 1 << log < self.program.types.align(part));
        ty
    }

    pub fn deref(&mut self, pointer: ExprId, pos: Pos) -> Result<ExprId> {
        let pointer = self.value(pointer)?;
        match self.program.types.pointee(self.ty(pointer)) {
            Some(pointee) => Ok(self.push(ExprKind::Deref(pointer), pointee, pos, true)),
            None => self.error(pos, format!("cannot dereference {}, which is no pointer", self.show(self.ty(pointer)))),
        }
    }

    pub fn address_of(&mut self, place: ExprId, pos: Pos) -> Result<ExprId> {
        let expr = &self.program[place];
        match (&expr.kind, expr.ty.ty) {
            _ if !expr.is_lvalue => self.error(pos, "cannot take the address of a value that is no lvalue"),
            (ExprKind::Swizzle(..) | ExprKind::Element(..), _) => {
                self.error(pos, "cannot take the address of a vector's component")
            }
            (_, ty @ (Type::Image(..) | Type::Sampler | Type::Pipe(..))) => {
                self.error(pos, format!("cannot take the address of {}", self.show(ty)))
            }
            _ => Ok(self.address_unchecked(place, expr.ty, pos)),
        }
    }

    pub(super) fn address_unchecked(&mut self, place: ExprId, pointee: Qualified, pos: Pos) -> ExprId {
        let mut root = place;
        while let ExprKind::Member(record, _) = self.program[root].kind {
            root = record;
        }
        if let ExprKind::Object(id) = self.program[root].kind {
            self.program[id].address_taken = true;
        }
        let ty = self.program.types.pointer_to(pointee);
        self.add(ExprKind::AddressOf(place), ty, pos)
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, pos: Pos) -> Result<ExprId> {
        let index = self.value(index)?;
        if self.ty(base).is_vector() && self.ty(index).is_integer() {
            return self.element(base, index, pos);
        }
        self.lint_index(base, index, pos);
        let base = self.value(base)?;
        let (a, b) = (self.ty(base), self.ty(index));
        if !(a.is_pointer() && b.is_integer() || a.is_integer() && b.is_pointer()) {
            return self.error(pos, format!("cannot subscript {} with {}", self.show(a), self.show(b)));
        }
        let address = self.binary(Punct::Plus, base, index, pos)?;
        self.deref(address, pos)
    }

    fn element(&mut self, mut vector: ExprId, index: ExprId, pos: Pos) -> Result<ExprId> {
        if let Some(lane) = self.as_integer(index).filter(|lane| (0..self.ty(vector).lanes().into()).contains(lane)) {
            return Ok(self.select_lanes(vector, Lanes::from_slice(&[lane as u8]), pos));
        }
        if matches!(self.program[vector].kind, ExprKind::Swizzle(..)) {
            vector = self.value(vector)?;
        }
        let index = self.convert(index, Type::LONG);
        let ty = self.part_of(self.program[vector].ty, self.ty(vector).with_lanes(1));
        Ok(self.push(ExprKind::Element(vector, index), ty, pos, self.program[vector].is_lvalue))
    }

    /// `base.name`.
    pub fn member(&mut self, base: ExprId, name: Symbol, pos: Pos) -> Result<ExprId> {
        let whole = self.program[base].ty;
        let id = match whole.ty {
            Type::Record(id) => id,
            Type::Number(_, lanes @ 2..) => {
                let text = self.name(name);
                return match swizzle(&text, lanes) {
                    Ok(lanes) => Ok(self.select_lanes(base, lanes, pos)),
                    Err(fault) => self.error(pos, format!("'.{text}' of {} {fault}", self.show(whole.ty))),
                };
            }
            ty @ Type::Pointer(_) => return self.error(pos, format!("{} is a pointer; use '->'", self.show(ty))),
            ty => return self.error(pos, format!("{} is no struct, union or vector", self.show(ty))),
        };
        self.size_of(whole.ty, pos)?;
        let Some(path) = self.program.types.member_path(id, name) else {
            return self.error(pos, format!("no member named '{}' in {}", self.name(name), self.show(whole.ty)));
        };
        let offset: u64 = path.iter().map(|(_, field)| field.offset).sum();
        let align = u64::from(self.program.types.align_of(whole)) | offset;
        let mut ty = self.part_of(whole.aligned(1 << align.trailing_zeros()), path[0].1.ty.ty);
        for (_, field) in &path {
            ty.qualifiers.is_const |= field.ty.qualifiers.is_const;
            ty.qualifiers.is_volatile |= field.ty.qualifiers.is_volatile;
        }
        Ok(self.push(ExprKind::Member(base, offset), ty, pos, self.program[base].is_lvalue))
    }

    pub(super) fn select_lanes(&mut self, mut vector: ExprId, mut lanes: Lanes, pos: Pos) -> ExprId {
        if let ExprKind::Swizzle(inner, ref first) = self.program[vector].kind {
            lanes.iter_mut().for_each(|lane| *lane = first.get(usize::from(*lane)).copied().unwrap_or(u8::MAX));
            vector = inner;
        }
        let ty = self.ty(vector).with_lanes(lanes.len() as u8);
        match self.program[vector].is_lvalue {
            true => self.push(ExprKind::Swizzle(vector, lanes), self.part_of(self.program[vector].ty, ty), pos, true),
            false => self.add(ExprKind::Swizzle(vector, lanes), ty, pos),
        }
    }

    pub(super) fn check_modifiable(&mut self, target: ExprId, pos: Pos) -> Result<()> {
        let expr = &self.program[target];
        let shown = || self.show(expr.ty.ty);
        let message = match (&expr.kind, expr.ty.ty) {
            _ if !expr.is_lvalue => "cannot assign to a value that is no lvalue".to_owned(),
            _ if expr.ty.space() == Space::Constant => "cannot write to the constant address space".to_owned(),
            (ExprKind::Object(id), _) if expr.ty.qualifiers.is_const => {
                format!("cannot assign to '{}', which is const", self.name(self.program[*id].name))
            }
            _ if expr.ty.qualifiers.is_const => format!("cannot assign to {} that is const", shown()),
            (ExprKind::Swizzle(_, lanes), _) if (1..lanes.len()).any(|i| lanes[..i].contains(&lanes[i])) => {
                "cannot assign to a swizzle that repeats a component".to_owned()
            }
            (_, Type::Number(Scalar::Half, _)) if !self.dialect.fp16 => {
                "writing a 'half' needs cl_khr_fp16; use vstore_half".to_owned()
            }
            (_, Type::Atomic(_) | Type::AtomicFlag) => format!("{} can only be written by an atomic function", shown()),
            (_, Type::Void | Type::Array(_) | Type::Image(..) | Type::Pipe(..) | Type::Sampler) => {
                format!("cannot assign to {}", shown())
            }
            _ => return Ok(()),
        };
        self.error(pos, message)
    }
}

/// The lanes that `text` names in a vector of `count`, or what is wrong with it.
fn swizzle(text: &str, count: u8) -> std::result::Result<Lanes, &'static str> {
    let half = count.div_ceil(2);
    let named = |letters: &str| text.chars().map(|c| letters.find(c).map(|lane| lane as u8)).collect::<Option<Lanes>>();
    let lanes = match text {
        "lo" => return Ok((0..half).collect()),
        "hi" => return Ok((half..2 * half).collect()),
        "even" => return Ok((0..half).map(|lane| 2 * lane).collect()),
        "odd" => return Ok((0..half).map(|lane| 2 * lane + 1).collect()),
        _ => match text.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|c| c.to_digit(16).map(|lane| lane as u8)).collect(),
            None => named("xyzw").or_else(|| named("rgba")),
        },
    };
    match lanes {
        None => Err("is no swizzle: use letters of xyzw, letters of rgba, or s and hexadecimal digits"),
        Some(lanes) if lanes.iter().any(|&lane| lane >= count) => Err("names a component that it lacks"),
        Some(lanes) if !matches!(lanes.len(), 1..=4 | 8 | 16) => Err("has a length that no vector has"),
        Some(lanes) => Ok(lanes),
    }
}
