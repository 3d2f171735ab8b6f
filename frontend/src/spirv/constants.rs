//! Constants, and the bytes that they make in memory.

use ::spirv::Op;
use lanecl_ir::Room;
use lanecl_ir::abi::sampler;

use super::binary::{Instruction, literal};
use super::declarations::Declarations;
use super::types::{Kind, Type};
use super::{Result, refuse};
use crate::grow;

/// An initialiser may set no byte past this offset.
const MAX_DATA: u64 = 1 << 28;

#[derive(Clone, Copy)]
pub enum Constant<'a> {
    /// A scalar, or zero of any type.
    Bits(u64),
    Undefined,
    /// The ids of its parts.
    Composite(&'a [u32]),
    /// A variable's id, and a displacement from its start.
    Address(u32, i64),
    /// An `OpSpecConstantOp` that is not worked out here. Each function that uses it computes it.
    Operation(Instruction<'a>),
}

/// An initial value: its first bytes, and for each pointer an offset, a variable's id and a displacement.
#[derive(Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    pub addresses: Vec<(u64, u32, i64)>,
}

impl<'a> Declarations<'a> {
    pub fn constant(&self, id: u32) -> Result<(Constant<'a>, Type)> {
        match self.constants.get(&id) {
            Some(&found) => Ok(found),
            None => refuse!("%{id} has no value here"),
        }
    }

    /// The bits of a scalar constant.
    pub fn integer(&self, id: u32) -> Result<u64> {
        match self.constants.get(&id) {
            Some(&(Constant::Bits(bits), _)) => Ok(bits),
            _ => refuse!("%{id} is not a constant number"),
        }
    }

    /// Reads an instruction if it declares a constant, and says whether it does.
    pub fn declare_constant(&mut self, inst: Instruction<'a>) -> Result<bool> {
        let constant = match inst.op {
            Op::ConstantTrue | Op::SpecConstantTrue => Constant::Bits(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Constant::Bits(0),
            Op::Constant | Op::SpecConstant => Constant::Bits(literal(inst.rest(2))),
            Op::ConstantComposite | Op::SpecConstantComposite => Constant::Composite(inst.rest(2)),
            // A function's address is its id, for which an indirect call searches.
            Op::ConstantFunctionPointerINTEL => {
                self.address_taken.push(inst.arg(0)?);
                Constant::Bits(inst.arg(0)?.into())
            }
            Op::Undef => Constant::Undefined,
            Op::ConstantSampler => {
                // The addressing modes are in the same order in both.
                let filter = if inst.arg(2)? == 0 { sampler::FILTER_NEAREST } else { sampler::FILTER_LINEAR };
                Constant::Bits(((inst.arg(0)? << 1) & sampler::ADDRESS_MASK | inst.arg(1)? & 1 | filter).into())
            }
            Op::SpecConstantOp => self.evaluate(inst).unwrap_or(Constant::Operation(inst)),
            _ => return Ok(false),
        };
        self.define_constant(inst, constant).map(|()| true)
    }

    pub fn define_constant(&mut self, inst: Instruction<'a>, mut constant: Constant<'a>) -> Result<()> {
        let (ty, id) = (self.ty(inst.word(0)?)?, inst.word(1)?);
        match &mut constant {
            Constant::Bits(bits) => *bits &= if ty.is_aggregate() { 0 } else { ty.mask() },
            Constant::Composite(parts) => {
                for (index, &part) in parts.iter().enumerate() {
                    let (given, wanted) = (self.constant(part)?.1, self.part(ty, index as u64)?.0);
                    if (given.ir, given.size, given.is_aggregate()) != (wanted.ir, wanted.size, wanted.is_aggregate())
                        || (given.is_aggregate() && given.kind != wanted.kind)
                    {
                        refuse!("%{part} has the wrong type");
                    }
                }
                if self.part(ty, parts.len() as u64).is_ok() || !(ty.is_aggregate() || ty.ir.is_vector()) {
                    refuse!("the composite has too few parts");
                }
            }
            Constant::Address(..) if ty.is_aggregate() || ty.ir.bytes() != 8 => {
                refuse!("an address does not fit the type")
            }
            _ => {}
        }
        if self.constants.insert(id, (constant, ty)).is_some() {
            refuse!("%{id} is defined twice");
        }
        Ok(())
    }

    /// Works out the operations that initialisers and the lengths of arrays are made of.
    fn evaluate(&self, inst: Instruction<'a>) -> Option<Constant<'a>> {
        let (op, operands) = (Op::from_u32(inst.arg(0).ok()?)?, inst.rest(3));
        let operand = |index: usize| self.constants.get(operands.get(index)?).copied();
        let (first, ty) = operand(0)?;
        let result = self.ty(inst.word(0).ok()?).ok()?;
        match (op, first) {
            (Op::Bitcast | Op::PtrCastToGeneric | Op::GenericCastToPtr, Constant::Address(..) | Constant::Bits(0)) => {
                Some(first)
            }
            (Op::Bitcast | Op::PtrCastToGeneric, Constant::Bits(_)) if ty.ir.is_ptr() && result.ir.is_ptr() => {
                Some(first)
            }
            (Op::ConvertPtrToU | Op::ConvertUToPtr, Constant::Address(..) | Constant::Bits(_)) if result.size == 8 => {
                Some(first)
            }
            (
                Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain,
                Constant::Address(variable, at),
            ) => {
                let offset = self.constant_offset(op, ty, &operands[1..])?;
                Some(Constant::Address(variable, at.wrapping_add(offset)))
            }
            (Op::CompositeExtract, _) => operands[1..].iter().try_fold(first, |whole, &index| match whole {
                Constant::Composite(parts) => Some(self.constants.get(parts.get(index as usize)?)?.0),
                _ => None,
            }),
            (_, Constant::Bits(_)) if ty.ir.is_vector() || ty.ir.is_float() || result.ir.is_vector() => None,
            (Op::Select, Constant::Bits(test)) => Some(operand(if test != 0 { 1 } else { 2 })?.0),
            (_, Constant::Bits(x)) => {
                let y = operands.get(1).map_or(Some(0), |&id| self.integer(id).ok())?;
                integer_operation(op, ty, x, y).map(Constant::Bits)
            }
            _ => None,
        }
    }

    /// The bytes that an access chain adds to a pointer, if all its indices are constants.
    pub fn constant_offset(&self, op: Op, pointer: Type, indices: &[u32]) -> Option<i64> {
        let mut ty = self.pointee(pointer).ok()?;
        let mut offset = 0i64;
        for (position, id) in indices.iter().enumerate() {
            let &(Constant::Bits(bits), index_type) = self.constants.get(id)? else { return None };
            let index = index_type.signed(bits);
            let step;
            (ty, step) = match ty.kind {
                _ if position == 0 && steps_over_pointer(op) => (ty, index.wrapping_mul(ty.size as i64)),
                Kind::Struct(_) => self.part(ty, bits).ok().map(|(ty, offset)| (ty, offset as i64))?,
                _ => self.element(ty).ok().map(|element| (element, index.wrapping_mul(element.size as i64)))?,
            };
            offset = offset.wrapping_add(step);
        }
        Some(offset)
    }

    pub fn data(&self, id: u32, room: &mut Room) -> Result<Data> {
        let mut data = Data::default();
        self.write(id, 0, &mut data, room).map(|()| data)
    }

    fn write(&self, id: u32, at: u64, data: &mut Data, room: &mut Room) -> Result<()> {
        let (constant, ty) = self.constant(id)?;
        match constant {
            _ if ty.size == 0 => {}
            Constant::Bits(0) | Constant::Undefined => {}
            _ if at + ty.size > MAX_DATA => refuse!("the initializer is too large"),
            Constant::Bits(bits) => {
                if !grow(&mut data.bytes, (at + ty.size) as usize, room) {
                    refuse!("out of host memory");
                }
                data.bytes.resize(at as usize, 0);
                data.bytes.extend(bits.to_le_bytes().into_iter().take(ty.size as usize));
            }
            Constant::Composite(parts) => {
                for (index, &part) in parts.iter().enumerate() {
                    self.write(part, at + self.part(ty, index as u64)?.1, data, room)?;
                }
            }
            Constant::Address(variable, addend) => {
                let length = data.addresses.len() + 1;
                if !grow(&mut data.addresses, length, room) {
                    refuse!("out of host memory");
                }
                data.addresses.push((at, variable, addend));
            }
            Constant::Operation(_) => refuse!("the operation %{id} is not supported in an initializer"),
        }
        Ok(())
    }
}

/// Whether the first index of an access chain counts whole objects from the pointer.
pub fn steps_over_pointer(op: Op) -> bool {
    matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
}

fn integer_operation(op: Op, ty: Type, x: u64, y: u64) -> Option<u64> {
    let (signed_x, signed_y) = (ty.signed(x), ty.signed(y));
    Some(match op {
        Op::UConvert => x,
        Op::SConvert => signed_x as u64,
        Op::SNegate => x.wrapping_neg(),
        Op::Not | Op::LogicalNot => !x,
        Op::IAdd => x.wrapping_add(y),
        Op::ISub => x.wrapping_sub(y),
        Op::IMul => x.wrapping_mul(y),
        Op::UDiv => x.checked_div(y)?,
        Op::UMod => x.checked_rem(y)?,
        Op::SDiv => signed_x.checked_div(signed_y)? as u64,
        Op::SRem => signed_x.checked_rem(signed_y)? as u64,
        Op::SMod => match signed_x.checked_rem(signed_y)? {
            rest if rest != 0 && (rest < 0) != (signed_y < 0) => (rest + signed_y) as u64,
            rest => rest as u64,
        },
        Op::ShiftLeftLogical => x << (y % 64),
        Op::ShiftRightLogical => x >> (y % 64),
        Op::ShiftRightArithmetic => (signed_x >> (y % 64)) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => x & y,
        Op::BitwiseOr | Op::LogicalOr => x | y,
        Op::BitwiseXor => x ^ y,
        Op::IEqual | Op::LogicalEqual => (x == y).into(),
        Op::INotEqual | Op::LogicalNotEqual => (x != y).into(),
        Op::ULessThan => (x < y).into(),
        Op::UGreaterThan => (x > y).into(),
        Op::ULessThanEqual => (x <= y).into(),
        Op::UGreaterThanEqual => (x >= y).into(),
        Op::SLessThan => (signed_x < signed_y).into(),
        Op::SGreaterThan => (signed_x > signed_y).into(),
        Op::SLessThanEqual => (signed_x <= signed_y).into(),
        Op::SGreaterThanEqual => (signed_x >= signed_y).into(),
        _ => return None,
    })
}
