//! What ids stand for in a function.

use ::spirv::{BuiltIn, Decoration, Op};
use lanecl_ir::{self as ir, Binary, Cast, Compare, Value};

use super::Body;
use crate::emit;
use crate::spirv::binary::Instruction;
use crate::spirv::constants::Constant;
use crate::spirv::types::{Type, stored};
use crate::spirv::{Result, refuse};

/// Bounds the recursion through constants that are operations on others.
const MAX_DEPTH: u32 = 200;

#[derive(Clone, Copy)]
pub enum Held {
    /// A pointer keeps the address space that it is known to be in, whatever its type says.
    Value(Value),
    /// A pointer this many bytes into a built-in variable, which has no memory unless it needs some.
    BuiltIn(BuiltIn, i64),
    /// The ids of an image and a sampler.
    Sampled(u32, u32),
}

impl<'a> Body<'a, '_> {
    pub fn define(&mut self, id: u32, held: Held, ty: Type) -> Result<()> {
        if self.values.insert(id, (held, ty)).is_some() {
            refuse!("%{id} is defined twice");
        }
        Ok(())
    }

    pub fn type_of(&self, id: u32) -> Result<Type> {
        self.values.get(&id).map_or_else(|| self.declared.constant(id).map(|(_, ty)| ty), |&(_, ty)| Ok(ty))
    }

    pub fn held(&mut self, id: u32) -> Result<Held> {
        if let Some(&(held, _)) = self.values.get(&id) {
            return Ok(held);
        }
        let (constant, ty) = self.declared.constant(id)?;
        if self.depth == MAX_DEPTH {
            refuse!("constants are nested too deeply");
        }
        let outer = std::mem::replace(&mut self.b.block, ir::Function::ENTRY);
        self.depth += 1;
        let held = self.materialize(id, constant, ty)?;
        self.depth -= 1;
        self.b.block = outer;
        self.values.insert(id, (held, ty));
        Ok(held)
    }

    fn materialize(&mut self, id: u32, constant: Constant<'a>, ty: Type) -> Result<Held> {
        Ok(Held::Value(match constant {
            Constant::Undefined => self.undefined(ty),
            Constant::Operation(inst) => {
                let op = Op::from_u32(inst.arg(0)?).filter(|op| !matches!(op, Op::FunctionCall | Op::Variable));
                let Some(op) = op else { refuse!("%{id} is not a constant operation") };
                // Shifted by one word, the operands are where the operation itself has them.
                return self.compute(Instruction { op, words: inst.rest(1), ..inst }, ty);
            }
            Constant::Bits(_) if ty.is_aggregate() => {
                let (zeros, zero, size) =
                    (self.temporary(ty), self.b.constant(ir::Type::I8, 0), self.b.constant(ir::Type::I64, ty.size));
                self.b.push(ir::Op::Fill(ir::Access::aligned(ty.align)), ir::Type::VOID, &[zeros, zero, size]);
                zeros
            }
            Constant::Composite(_) if ty.is_aggregate() => {
                let global = self.unit.constant(id, ty);
                self.b.function.floating(ir::Op::GlobalAddr(global), ir::Type::ptr(ir::Space::Constant))
            }
            Constant::Bits(bits) => self.b.constant(ty.ir, bits),
            Constant::Composite(parts) => {
                match parts.iter().map(|&part| self.declared.integer(part)).collect::<Result<Vec<_>>>() {
                    Ok(lanes) => self.b.function.constant_lanes(ty.ir, lanes),
                    Err(_) => {
                        let lanes = self.values(parts)?;
                        self.b.build(&lanes)
                    }
                }
            }
            Constant::Address(variable, offset) => {
                if let Some(&[number]) = self.declared.decoration(variable, Decoration::BuiltIn) {
                    let Some(built_in) = BuiltIn::from_u32(number) else { refuse!("the built-in {number} is unknown") };
                    return Ok(Held::BuiltIn(built_in, offset));
                }
                let global = self.unit.global(variable)?;
                let start = self
                    .b
                    .function
                    .floating(ir::Op::GlobalAddr(global), ir::Type::ptr(self.unit.module.globals[global].space));
                self.b.offset(start, offset)
            }
        }))
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        if ty.is_aggregate() { self.temporary(ty) } else { self.b.function.undef(ty.ir) }
    }

    /// A pointer in the space that it is known to be in, or the address of an aggregate.
    pub fn pointer(&mut self, id: u32) -> Result<Value> {
        match self.held(id)? {
            Held::Value(value) => Ok(value),
            Held::BuiltIn(built_in, offset) => self.built_in_address(built_in, offset),
            Held::Sampled(..) => refuse!("a sampled image can only be sampled"),
        }
    }

    /// A value that is no aggregate, with exactly its type.
    pub fn value(&mut self, id: u32) -> Result<Value> {
        let (value, ty) = (self.pointer(id)?, self.type_of(id)?);
        if ty.is_aggregate() || ty.ir.is_void() {
            refuse!("%{id} has the wrong type");
        }
        Ok(if self.b.ty(value) == ty.ir { value } else { emit::reinterpret(&mut self.b, value, ty.ir) })
    }

    pub fn values(&mut self, ids: &[u32]) -> Result<ir::Values> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// The value of an operand after the result's type and id.
    pub fn arg(&mut self, inst: Instruction<'_>, index: usize) -> Result<Value> {
        self.value(inst.arg(index)?)
    }

    /// An integer with its sign extended through its lane.
    pub fn signed_value(&mut self, id: u32) -> Result<Value> {
        let (value, ty) = (self.value(id)?, self.type_of(id)?);
        let Some(spare) = ty.odd_width().map(|bits| ty.ir.lane_bits() - bits) else { return Ok(value) };
        let high = self.b.binary_const(Binary::Shl, value, spare.into());
        Ok(self.b.binary_const(Binary::AShr, high, spare.into()))
    }

    /// An integer as `to`.
    pub fn resized(&mut self, id: u32, to: ir::Type, signed: bool) -> Result<Value> {
        let value = if signed { self.signed_value(id)? } else { self.value(id)? };
        Ok(self.b.resize(value, to, signed))
    }

    /// A value as it is stored or passed.
    pub fn stored_value(&mut self, id: u32) -> Result<Value> {
        let value = self.value(id)?;
        Ok(self.b.cast(Cast::ZExt, value, stored(self.b.ty(value))))
    }

    /// The value that was stored or passed as `value`.
    pub fn unstore(&mut self, value: Value, ty: Type) -> Value {
        if ty.ir.is_bool() { self.b.compare_const(Compare::Ne, value, 0) } else { self.truncate(value, ty) }
    }

    /// Clears the bits past an odd width.
    pub fn truncate(&mut self, value: Value, ty: Type) -> Value {
        if ty.odd_width().is_some() { self.b.binary_const(Binary::And, value, ty.mask()) } else { value }
    }

    pub fn temporary(&mut self, ty: Type) -> Value {
        self.b.function.add_variable("temporary", ty.size, ty.align)
    }

    /// Applies `each` to every lane.
    pub fn map_lanes(
        &mut self,
        value: Value,
        mut each: impl FnMut(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        let lanes = (0..self.b.ty(value).lanes).map(|lane| {
            let lane = self.b.extract(value, lane);
            each(self, lane)
        });
        let lanes = lanes.collect::<Result<ir::Values>>()?;
        Ok(self.b.build(&lanes))
    }
}
