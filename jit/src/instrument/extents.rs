//! Following each pointer's object, and its offset in it.

use lanecl_abi::CheckCall;
use lanecl_abi::check::Kind;
use lanecl_abi::check::catalogue::{self, Extent, UNBOUNDED, id, origin};
use lanecl_ir::*;

use super::Instrumenter;
use super::library::is_library;
use crate::env::{Env, word};

const SHADOW: Type = Type::ptr(Space::Generic);
/// The types of an extent's fields.
pub const TYPES: [Type; 6] = [Type::I32, Type::I64, Type::I64, Type::I64, SHADOW, Type::I32];

/// The conversion of a pointer to an integer that an address is computed from, by offsetting or rounding.
fn converted_pointer(function: &Function, address: Value, depth: u32) -> Option<Value> {
    const DEEPEST: u32 = 6;
    let inst = Some(&function[address]).filter(|_| depth < DEEPEST)?;
    let operand = |index: usize| converted_pointer(function, inst.args[index], depth + 1);
    match inst.op.binary() {
        _ if inst.op == Op::Cast(Cast::PtrToInt) => Some(address),
        Some(Binary::Add | Binary::And | Binary::Or) => operand(0).xor(operand(1)),
        Some(Binary::Sub) => operand(0).filter(|_| operand(1).is_none()),
        _ => None,
    }
}

impl Instrumenter<'_> {
    fn fixed_extent(&mut self, object: u32, offset: u64, size: u64) -> Extent<Value> {
        let bits = [object.into(), offset, size, size, 0, 0];
        Extent::from_fields(std::array::from_fn(|field| self.out.constant(TYPES[field], bits[field])))
    }

    fn trusted_extent(&mut self) -> Extent<Value> {
        self.fixed_extent(id::TRUSTED, UNBOUNDED / 2, UNBOUNDED)
    }

    fn with_shadow(
        &mut self,
        extent: Extent<Value>,
        origin: u32,
        shadow: impl FnOnce(&mut Self) -> Value,
    ) -> Extent<Value> {
        if !self.checks(Kind::Uninitialized) {
            return extent;
        }
        let shadow = shadow(self);
        let (shadow, origin) =
            (self.out.cast(Cast::Space, shadow, SHADOW), self.out.constant(Type::I32, origin.into()));
        Extent { shadow, origin, ..extent }
    }

    /// The shadow of local memory follows all of it, in the same layout.
    fn local_extent(&mut self, object: u32, size: Value, pointer: Value) -> Extent<Value> {
        let extent = Extent { readable: size, writable: size, ..self.fixed_extent(object | id::WATCHED, 0, 0) };
        self.with_shadow(extent, origin::LOCAL | object, |this| {
            let distance = Env::Word(word::LOCAL_SHADOW).read(&mut this.out, Type::I64);
            this.out.ptr_add(pointer, distance, 1)
        })
    }

    pub(super) fn extent(&mut self, pointer: Value) -> Extent<Value> {
        if let Some(&extent) = self.extents.get(&pointer) {
            return extent;
        }
        match self.out.function[pointer].op {
            Op::VariableAddr(variable) => {
                let (object, size) = (self.variable_id(variable), self.out.function.variables[variable].size);
                let extent = self.fixed_extent(object, 0, size);
                let origin = self.variable_id(self.copied.get(&variable).copied().unwrap_or(variable));
                self.with_shadow(extent, origin, |this| this.shadow_of(variable))
            }
            Op::GlobalAddr(global) => self.global_extent(global, pointer),
            Op::Const(0) | Op::Undef => self.fixed_extent(id::NULL, 0, 0),
            _ if self.confined => self.fixed_extent(id::NULL, 0, 0),
            _ => self.trusted_extent(),
        }
    }

    fn global_extent(&mut self, global: GlobalId, pointer: Value) -> Extent<Value> {
        let (Global { name, space, size, .. }, object) =
            (&self.module.globals[global], catalogue::global_id(self.kernel, global));
        match space {
            _ if is_library(name) && self.confined => self.fixed_extent(object, 0, *size),
            _ if is_library(name) => self.trusted_extent(),
            Space::Local => {
                let size = self.out.constant(Type::I64, *size);
                self.local_extent(object, size, pointer)
            }
            Space::Global => self.fixed_extent(object | id::GLOBAL | id::WATCHED, 0, *size),
            _ => Extent { writable: self.out.constant(Type::I64, 0), ..self.fixed_extent(object, 0, *size) },
        }
    }

    pub(super) fn receive_arguments(&mut self) {
        for (index, param) in self.out.function.params().to_vec().into_iter().enumerate() {
            let (object, first) = (id::FIRST_ARGUMENT + index as u32, catalogue::extent_position(self.kernel, index));
            let mut read = |field: usize| Env::Word((first + field) as u16).read(&mut self.out, TYPES[field]);
            let extent = match self.kernel.args[index].kind {
                ArgKind::Pointer(Space::Local) => {
                    let size = read(2);
                    self.local_extent(object, size, param)
                }
                ArgKind::Pointer(_) | ArgKind::Pipe => Extent::from_fields(std::array::from_fn(read)),
                ArgKind::Aggregate { size, .. } => self.fixed_extent(object, 0, size.into()),
                ArgKind::Image(_) => {
                    let launched = read(0);
                    let extent = self.fixed_extent(object | id::IMAGE, 0, size_of::<abi::ImageDescriptor>() as u64);
                    // The launch says whether the pixels are watched.
                    let object = if self.checks.traces_accesses() { launched } else { extent.object };
                    Extent { object, writable: self.out.constant(Type::I64, 0), ..extent }
                }
                _ => continue,
            };
            self.extents.insert(param, extent);
        }
    }

    pub(super) fn follow_extent(&mut self, value: Value, inst: &Inst) {
        let extent = match (&inst.op, &inst.args[..]) {
            (&Op::PtrAdd(scale), &[pointer, index]) => self.moved_extent(pointer, index, scale),
            (Op::Cast(Cast::Space), &[pointer]) => self.extent(pointer),
            (Op::Select, &[condition, x, y]) if inst.ty.is_ptr() => {
                let sides = [x, y].map(|side| self.extent(side));
                self.select_extent(condition, sides)
            }
            (Op::Cast(Cast::IntToPtr), &[address]) => self.extent_from_integer(value, address),
            (Op::Cast(Cast::PtrToInt), &[pointer]) => return self.expose(pointer, None),
            _ => return,
        };
        self.extents.insert(value, extent);
    }

    /// The object that an address points into. If there is none, the one whose pointer it was computed from.
    fn extent_from_integer(&mut self, pointer: Value, address: Value) -> Extent<Value> {
        let recovered = self.recovered_extent(pointer, None);
        let Some(origin) = converted_pointer(self.out.function, address, 0) else { return recovered };
        let bytes = self.out.binary(Binary::Sub, address, origin);
        let inherited = self.moved_extent(self.out.function[origin].args[0], bytes, 1);
        let is_unknown = self.out.compare_const(Compare::Eq, recovered.object, id::TRUSTED.into());
        self.select_extent(is_unknown, [inherited, recovered])
    }

    fn select_extent(&mut self, condition: Value, sides: [Extent<Value>; 2]) -> Extent<Value> {
        let [x, y] = sides.map(Extent::fields);
        Extent::from_fields(std::array::from_fn(|field| self.out.select(condition, x[field], y[field])))
    }

    /// The only pointers that the library finds in memory are an image's pixels. `source` is where it found this one.
    pub(super) fn pixels_extent(&mut self, source: Extent<Value>) -> Extent<Value> {
        let mut trusted = self.trusted_extent();
        if self.checks.traces_accesses() {
            trusted.object = source.object;
        }
        if !self.confined {
            return trusted;
        }
        // SPIR-V can pass any pointer off as an image.
        let field = std::mem::offset_of!(abi::ImageDescriptor, pixels) as u64;
        let is_field = self.out.compare_const(Compare::Eq, source.offset, field);
        let is_image = self.has_bits(source.object, id::IMAGE.into());
        let (is_real, null) = (self.out.binary(Binary::And, is_image, is_field), self.fixed_extent(id::NULL, 0, 0));
        self.select_extent(is_real, [trusted, null])
    }

    fn moved_extent(&mut self, pointer: Value, index: Value, scale: i64) -> Extent<Value> {
        let extent = self.extent(pointer);
        if self.is_trusted(&extent) {
            return extent;
        }
        let offset = match [extent.offset, index].map(|value| self.out.function.as_const(value)) {
            [Some(offset), Some(index)] => {
                self.out.constant(Type::I64, offset.wrapping_add(index.wrapping_mul(scale as u64)))
            }
            _ => {
                let bytes = self.out.binary_const(Binary::Mul, index, scale as u64);
                self.out.binary(Binary::Add, extent.offset, bytes)
            }
        };
        let has_shadow = self.checks(Kind::Uninitialized);
        let shadow = if has_shadow { self.out.ptr_add(extent.shadow, index, scale) } else { extent.shadow };
        Extent { offset, shadow, ..extent }
    }

    pub(super) fn is_trusted(&self, extent: &Extent<Value>) -> bool {
        self.out.function.as_const(extent.object) == Some(id::TRUSTED.into())
    }

    /// Tells the host of a pointer that is becoming plain bits: in memory at `place`, or an integer.
    pub(super) fn expose(&mut self, pointer: Value, place: Option<Value>) {
        let (extent, record) = (self.extent(pointer), self.record());
        for (index, field) in (0..).zip(extent.fields()) {
            let slot = self.out.offset(record, 8 * index);
            let word = if self.out.ty(field).is_ptr() { field } else { self.out.resize(field, Type::I64, false) };
            self.out.store(slot, word);
        }
        let place = place.unwrap_or_else(|| self.out.constant(Type::I64, 0));
        self.call_checker(CheckCall::Expose, &[place, pointer, record]);
    }

    /// Asks the host about a pointer that was plain bits.
    pub(super) fn recovered_extent(&mut self, pointer: Value, place: Option<Value>) -> Extent<Value> {
        let (place, record) = (place.unwrap_or_else(|| self.out.constant(Type::I64, 0)), self.record());
        self.call_checker(CheckCall::Recover, &[place, pointer, record]);
        Extent::from_fields(std::array::from_fn(|field| {
            let slot = self.out.offset(record, 8 * field as i64);
            self.out.load(TYPES[field], slot)
        }))
    }

    fn record(&mut self) -> Value {
        self.out.function.add_variable("", size_of::<Extent<u64>>() as u64, 8)
    }
}
