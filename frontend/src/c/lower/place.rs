//! Lvalues: their addresses, and reading and writing them.

use lanecl_ir::{self as ir, Access, Cast, Hint, Op, Value};

use super::statement::Lowering;
use crate::c::ast::{ExprId, ExprKind, Initializer, ObjectId, Storage};
use crate::c::types::{Qualified, Type};
use crate::{Space, emit};

/// An evaluated lvalue: an object in memory, or some lanes of one.
#[derive(Clone, Copy)]
pub struct Target<'u> {
    address: Value,
    ty: Qualified,
    part: Part<'u>,
}

#[derive(Clone, Copy)]
enum Part<'u> {
    Whole,
    Lanes(&'u [u8]),
    /// One lane of a private vector, by an `i64`. It is reached without its address, so the vector can be promoted.
    Lane(Value),
}

impl<'u> Lowering<'_, 'u> {
    pub fn target(&mut self, id: ExprId) -> Target<'u> {
        let expr = &self.program[id];
        match expr.kind {
            ExprKind::Swizzle(vector, ref lanes) => Target { part: Part::Lanes(lanes), ..self.target(vector) },
            ExprKind::Element(vector, index) => {
                let (whole, index) = (self.target(vector), self.value(index));
                self.note_subscript(id, index, whole.ty.ty.lanes().into());
                if whole.ty.space() == Space::Private {
                    return Target { part: Part::Lane(index), ..whole };
                }
                let address = self.b.ptr_add(whole.address, index, self.size(expr.ty.ty) as i64);
                Target { address, ty: expr.ty, part: Part::Whole }
            }
            _ => Target { address: self.accessed_address(id), ty: expr.ty, part: Part::Whole },
        }
    }

    /// As [`Self::address`], for what is about to be read or written, so that each subscript must be inside its array.
    fn accessed_address(&mut self, id: ExprId) -> Value {
        match (&self.program[id].kind, self.inner_subscript(id)) {
            (&ExprKind::Member(record, offset), _) => {
                let address = self.accessed_address(record);
                self.b.offset(address, offset as i64)
            }
            (_, Some((array, index, length))) => {
                let (start, index) = (self.accessed_address(array), self.value(index));
                self.note_subscript(id, index, length);
                self.b.ptr_add(start, index, self.size(self.program[id].ty.ty) as i64)
            }
            _ => self.address(id),
        }
    }

    /// The array, the index and the length, if this is an element of a member or of a row. The bounds of a whole
    /// variable are checked anyway.
    fn inner_subscript(&self, id: ExprId) -> Option<(ExprId, ExprId, u64)> {
        let program = Some(self.program).filter(|_| self.unit.dialect.keeps_lines)?;
        let ExprKind::Deref(pointer) = program[id].kind else { return None };
        let ExprKind::PointerAdd(start, index, scale) = program[pointer].kind else { return None };
        let ExprKind::AddressOf(array) = program[start].kind else { return None };
        let Type::Array(ty) = program[array].ty.ty else { return None };
        // A member of one element is the old way to write a flexible array.
        let least = match program[array].kind {
            ExprKind::Member(..) => 2,
            ExprKind::Deref(_) => 1,
            _ => return None,
        };
        let (ty, own) = (program.types.array(ty), program[id].ty.ty);
        let length = ty.length.filter(|&length| length >= least)?;
        (ty.element == own && scale == self.size(own) as i64).then_some((array, index, length))
    }

    pub fn note_subscript(&mut self, id: ExprId, index: Value, length: u64) {
        self.at(self.program[id].pos);
        if self.unit.dialect.keeps_lines {
            let length = self.b.constant(ir::Type::I64, length);
            self.b.push(Op::Hint(Hint::Subscript), ir::Type::VOID, &[index, length]);
        }
    }

    /// The address of an lvalue or of an aggregate. For a private table it is in constant memory.
    pub fn address(&mut self, id: ExprId) -> Value {
        let expr = &self.program[id];
        match expr.kind {
            ExprKind::Object(object) if self.program[object].storage == Storage::Automatic => self.variable(object),
            ExprKind::Object(object) => {
                let global = self.unit.global(object, expr.pos);
                let ty = ir::Type::ptr(self.unit.module.globals[global].space);
                self.b.function.floating(Op::GlobalAddr(global), ty)
            }
            ExprKind::Literal(object, ref parts) => {
                self.initialize(object, parts);
                self.variable(object)
            }
            ExprKind::Deref(pointer) => self.pointer(pointer),
            ExprKind::Member(record, offset) => {
                let address = self.address(record);
                self.b.offset(address, offset as i64)
            }
            _ => self.value(id),
        }
    }

    /// A pointer's value, in the address space that it is really in.
    pub fn pointer(&mut self, id: ExprId) -> Value {
        let expr = &self.program[id];
        match expr.kind {
            ExprKind::AddressOf(place) => self.address(place),
            ExprKind::PointerAdd(pointer, index, scale) => {
                let early = self.reads_current(pointer).then(|| self.value(index));
                let pointer = self.pointer(pointer);
                let index = early.unwrap_or_else(|| self.value(index));
                self.at(expr.pos);
                self.b.ptr_add(pointer, index, scale)
            }
            _ => self.value(id),
        }
    }

    fn access(&self, ty: Qualified) -> Access {
        Access { align: self.program.types.align_of(ty), volatile: ty.qualifiers.is_volatile }
    }

    /// An aggregate's value is its address.
    pub fn load_at(&mut self, address: Value, ty: Qualified) -> Value {
        if ty.ty.is_aggregate() {
            address
        } else {
            self.b.push(Op::Load(self.access(ty)), self.ir_type(ty.ty), &[address])
        }
    }

    pub fn store_at(&mut self, address: Value, ty: Qualified, value: Value) {
        if ty.ty.is_aggregate() {
            let bytes = self.b.constant(ir::Type::I64, self.size(ty.ty));
            // The source may be a member of a packed struct, so nothing is promised of its alignment.
            let access = Access { align: 1, ..self.access(ty) };
            self.b.push(Op::Copy(access), ir::Type::VOID, &[address, value, bytes]);
        } else {
            self.b.push(Op::Store(self.access(ty)), ir::Type::VOID, &[address, value]);
        }
    }

    /// Copies an aggregate to a new private object.
    pub fn copy(&mut self, from: Value, ty: Type) -> Value {
        let to = self.temporary(ty);
        self.store_at(to, ty.into(), from);
        to
    }

    pub fn load(&mut self, target: Target<'_>) -> Value {
        let whole = self.load_at(target.address, target.ty);
        match target.part {
            Part::Whole => whole,
            Part::Lanes(lanes) => self.swizzle(whole, lanes),
            Part::Lane(index) => emit::pick_lane(&mut self.b, whole, index),
        }
    }

    pub fn swizzle(&mut self, vector: Value, lanes: &[u8]) -> Value {
        let last = self.b.ty(vector).lanes - 1;
        self.b.shuffle(vector, lanes.iter().map(|&lane| last.min(lane.into())))
    }

    pub fn store(&mut self, target: Target<'_>, value: Value) {
        let Target { address, ty, part } = target;
        let vector = self.ir_type(ty.ty);
        let whole = match part {
            Part::Whole => value,
            // Other work-items may be writing the other lanes.
            Part::Lanes(lanes) if ty.space() != Space::Private => return self.store_lanes(target, lanes, value),
            Part::Lanes(&[lane]) if u16::from(lane) < vector.lanes => {
                let old = self.load_at(address, ty);
                self.b.push(Op::Insert(lane.into()), vector, &[old, value])
            }
            Part::Lanes(lanes) => {
                let old = self.load_at(address, ty);
                let source = |lane| {
                    lanes.iter().position(|&to| u16::from(to) == lane).map_or(lane, |at| vector.lanes + at as u16)
                };
                self.b.push(Op::Shuffle((0..vector.lanes).map(source).collect()), vector, &[old, value])
            }
            Part::Lane(index) => {
                let old = self.load_at(address, ty);
                emit::replace_lane(&mut self.b, old, index, value)
            }
        };
        self.store_at(address, ty, whole);
    }

    fn store_lanes(&mut self, target: Target<'_>, lanes: &[u8], value: Value) {
        let element = target.ty.ty.with_lanes(1);
        let size = self.size(element);
        let ty = target.ty.with_type(element).aligned(self.access(target.ty).align.min(size as u32));
        for (from, &to) in lanes.iter().enumerate().filter(|(_, to)| **to < target.ty.ty.lanes()) {
            let address = self.b.offset(target.address, i64::from(to) * size as i64);
            let lane = self.b.extract(value, from as u16);
            self.store_at(address, ty, lane);
        }
    }

    pub fn initialize(&mut self, id: ObjectId, parts: &'u Initializer) {
        let object = &self.program[id];
        let (address, size) = (self.variable(id), self.size(object.ty.ty));
        let covered = parts
            .iter()
            .try_fold(0, |end, &(offset, value)| (offset == end).then(|| end + self.size(self.program[value].ty.ty)));
        if object.ty.ty.is_aggregate() && covered != Some(size) {
            let (zero, bytes) = (self.b.constant(ir::Type::I8, 0), self.b.constant(ir::Type::I64, size));
            self.at(object.pos);
            self.b.push(Op::Fill(Access::aligned(object.align)), ir::Type::VOID, &[address, zero, bytes]);
        }
        for &(offset, expr) in parts {
            let (value, ty) = (self.value(expr), self.program[expr].ty.ty);
            let align = 1 << (u64::from(object.align.min(self.program.types.align(ty))) | offset).trailing_zeros();
            self.at(object.pos);
            let to = self.b.offset(address, offset as i64);
            self.store_at(to, object.ty.with_type(ty).aligned(align), value);
        }
    }

    /// Gives a pointer the address space of `ty`.
    pub fn in_space_of(&mut self, pointer: Value, ty: Type) -> Value {
        self.b.cast(Cast::Space, pointer, self.ir_type(ty))
    }
}
