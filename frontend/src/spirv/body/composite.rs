//! Building and taking apart vectors, structs and arrays.

use ::spirv::Op;
use lanecl_ir::{self as ir, Access, Binary, Cast, Value};

use super::Body;
use crate::emit;
use crate::spirv::binary::Instruction;
use crate::spirv::types::Type;
use crate::spirv::{Result, refuse};

impl<'a> Body<'a, '_> {
    pub fn composite(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        Ok(Some(match inst.op {
            Op::Undef => self.undefined(ty),
            Op::CompositeConstruct if ty.is_aggregate() => {
                let whole = self.temporary(ty);
                for (index, &part) in inst.rest(2).iter().enumerate() {
                    self.store_part(whole, ty, &[index as u32], part)?;
                }
                whole
            }
            Op::CompositeConstruct if (1..=16).contains(&inst.rest(2).len()) => {
                let parts = self.values(inst.rest(2))?;
                self.b.build(&parts)
            }
            Op::CompositeExtract if self.type_of(inst.arg(0)?)?.is_aggregate() => {
                let (whole, whole_type) = (self.pointer(inst.arg(0)?)?, self.type_of(inst.arg(0)?)?);
                let address = self.part_address(whole, whole_type, inst.rest(3), ty)?;
                if ty.is_aggregate() { address } else { self.load(address, ty, Access::aligned(1)) }
            }
            Op::CompositeExtract => {
                let vector = self.arg(inst, 0)?;
                self.b.extract(vector, lane(inst.arg(1)?))
            }
            Op::CompositeInsert if ty.is_aggregate() => {
                let whole = self.temporary(ty);
                self.store_part(whole, ty, &[], inst.arg(1)?)?;
                self.store_part(whole, ty, inst.rest(4), inst.arg(0)?)?;
                whole
            }
            Op::CompositeInsert => {
                let (value, vector) = (self.arg(inst, 0)?, self.arg(inst, 1)?);
                self.b.push(ir::Op::Insert(lane(inst.arg(2)?)), ty.ir, &[vector, value])
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (self.arg(inst, 0)?, self.arg(inst, 1)?);
                emit::pick_lane(&mut self.b, vector, index)
            }
            Op::VectorInsertDynamic => {
                let (vector, value, index) = (self.arg(inst, 0)?, self.arg(inst, 1)?, self.arg(inst, 2)?);
                emit::replace_lane(&mut self.b, vector, index, value)
            }
            Op::VectorShuffle => {
                // All ones asks for no lane in particular.
                let lanes = inst.rest(4).iter().map(|&index| if index == u32::MAX { 0 } else { lane(index) }).collect();
                let parts = [self.arg(inst, 0)?, self.arg(inst, 1)?];
                self.b.push(ir::Op::Shuffle(lanes), ty.ir, &parts)
            }
            Op::Select if ty.is_aggregate() => {
                let (test, yes, no) = (self.arg(inst, 0)?, self.pointer(inst.arg(1)?)?, self.pointer(inst.arg(2)?)?);
                let [yes, no] =
                    [yes, no].map(|address| self.b.cast(Cast::Space, address, ir::Type::ptr(ir::Space::Generic)));
                let chosen = self.b.select(test, yes, no);
                self.copy(chosen, ty)
            }
            Op::Select => {
                let (test, yes, no) = (self.arg(inst, 0)?, self.arg(inst, 1)?, self.arg(inst, 2)?);
                self.b.select(test, yes, no)
            }
            Op::Any | Op::All => {
                let (vector, op) = (self.arg(inst, 0)?, if inst.op == Op::Any { Binary::Or } else { Binary::And });
                self.reduce_lanes(op, vector)
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.double_width(inst, ty)?,
            _ => return Ok(None),
        }))
    }

    pub fn reduce_lanes(&mut self, op: Binary, vector: Value) -> Value {
        let first = self.b.extract(vector, 0);
        (1..self.b.ty(vector).lanes).fold(first, |total, lane| {
            let next = self.b.extract(vector, lane);
            self.b.binary(op, total, next)
        })
    }

    /// The address of the part that `path` leads to, which must have the size of `expected`.
    fn part_address(&mut self, whole: Value, mut ty: Type, path: &[u32], expected: Type) -> Result<Value> {
        let mut offset = 0;
        for &index in path {
            let (part, at) = self.declared.part(ty, index.into())?;
            (ty, offset) = (part, offset + at);
        }
        if ty.size != expected.size {
            refuse!("a part has the wrong type");
        }
        Ok(self.b.offset(whole, offset as i64))
    }

    fn store_part(&mut self, whole: Value, ty: Type, path: &[u32], id: u32) -> Result<()> {
        let address = self.part_address(whole, ty, path, self.type_of(id)?)?;
        self.store_operand(address, id, None)
    }

    /// The operations that give a struct of a low and a high half.
    fn double_width(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Value> {
        let (x, y, half) = (self.arg(inst, 0)?, self.arg(inst, 1)?, self.type_of(inst.arg(0)?)?);
        if half.odd_width().is_some() {
            refuse!("it is not supported at this width");
        }
        let (low, high) = match inst.op {
            Op::IAddCarry => {
                let sum = self.b.binary(Binary::Add, x, y);
                (sum, self.b.compare(ir::Compare::ULt, sum, x))
            }
            Op::ISubBorrow => (self.b.binary(Binary::Sub, x, y), self.b.compare(ir::Compare::ULt, x, y)),
            Op::UMulExtended => (self.b.binary(Binary::Mul, x, y), self.b.binary(Binary::UMulHi, x, y)),
            _ => (self.b.binary(Binary::Mul, x, y), self.b.binary(Binary::SMulHi, x, y)),
        };
        let (whole, high) = (self.temporary(ty), self.b.cast(Cast::ZExt, high, half.ir));
        for (index, value) in [(0, low), (1, high)] {
            let address = self.part_address(whole, ty, &[index], half)?;
            self.b.store(address, value);
        }
        Ok(whole)
    }
}

/// One that is out of range stays so, for the verifier to find.
fn lane(index: u32) -> u16 {
    u16::try_from(index).unwrap_or(u16::MAX)
}
