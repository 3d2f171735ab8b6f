//! Arithmetic, logic, comparisons and conversions.

use ::spirv::{Decoration, Op};
use lanecl_ir::{self as ir, Binary, Cast, Compare, Unary, Value};

use super::Body;
use super::library::{Arg, rounding_suffix};
use crate::spirv::binary::Instruction;
use crate::spirv::types::{Type, c_scalar};
use crate::spirv::{Result, refuse};
use crate::{Base, emit};

fn binary(op: Op) -> Option<Binary> {
    Some(match op {
        Op::IAdd => Binary::Add,
        Op::ISub => Binary::Sub,
        Op::IMul => Binary::Mul,
        Op::UDiv => Binary::UDiv,
        Op::SDiv => Binary::SDiv,
        Op::UMod => Binary::URem,
        Op::SRem => Binary::SRem,
        Op::FAdd => Binary::FAdd,
        Op::FSub => Binary::FSub,
        Op::FMul => Binary::FMul,
        Op::FDiv => Binary::FDiv,
        Op::BitwiseAnd | Op::LogicalAnd => Binary::And,
        Op::BitwiseOr | Op::LogicalOr => Binary::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => Binary::Xor,
        Op::ShiftLeftLogical => Binary::Shl,
        Op::ShiftRightLogical => Binary::LShr,
        Op::ShiftRightArithmetic => Binary::AShr,
        _ => return None,
    })
}

/// The comparison, whether its operands are swapped, and whether its result is negated.
fn comparison(op: Op) -> Option<(Compare, bool, bool)> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => (Compare::Eq, false, false),
        Op::INotEqual | Op::PtrNotEqual => (Compare::Ne, false, false),
        Op::ULessThan => (Compare::ULt, false, false),
        Op::ULessThanEqual => (Compare::ULe, false, false),
        Op::UGreaterThan => (Compare::ULt, true, false),
        Op::UGreaterThanEqual => (Compare::ULe, true, false),
        Op::SLessThan => (Compare::SLt, false, false),
        Op::SLessThanEqual => (Compare::SLe, false, false),
        Op::SGreaterThan => (Compare::SLt, true, false),
        Op::SGreaterThanEqual => (Compare::SLe, true, false),
        Op::FOrdEqual => (Compare::FEq, false, false),
        Op::FUnordNotEqual => (Compare::FNe, false, false),
        Op::FOrdLessThan => (Compare::FLt, false, false),
        Op::FOrdLessThanEqual => (Compare::FLe, false, false),
        Op::FOrdGreaterThan => (Compare::FLt, true, false),
        Op::FOrdGreaterThanEqual => (Compare::FLe, true, false),
        Op::FUnordGreaterThanEqual => (Compare::FLt, false, true),
        Op::FUnordGreaterThan => (Compare::FLe, false, true),
        Op::FUnordLessThanEqual => (Compare::FLt, true, true),
        Op::FUnordLessThan => (Compare::FLe, true, true),
        Op::Unordered => (Compare::FUnordered, false, false),
        Op::Ordered => (Compare::FUnordered, false, true),
        _ => return None,
    })
}

/// The function of OpenCL C that does the same.
fn function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::FRem => "fmod",
        Op::IsNan => "isnan",
        Op::IsInf => "isinf",
        Op::IsFinite => "isfinite",
        Op::IsNormal => "isnormal",
        Op::SignBitSet => "signbit",
        Op::BitReverse => "bit_reverse",
        _ => return None,
    })
}

impl<'a> Body<'a, '_> {
    pub fn arithmetic(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        let value = if let Some(op) = binary(inst.op) {
            self.binary(op, inst, ty)?
        } else if let Some((op, swapped, negated)) = comparison(inst.op) {
            let read = if matches!(op, Compare::SLt | Compare::SLe) { Self::signed_value } else { Self::value };
            let (x, y) = (read(self, inst.arg(swapped.into())?)?, read(self, inst.arg((!swapped).into())?)?);
            let holds = self.b.compare(op, x, y);
            if negated { self.b.not(holds) } else { holds }
        } else if let Some(name) = function(inst.op) {
            self.library_on(name, inst.rest(2), false, ty)?
        } else if let Some(value) = self.conversion(inst, ty)? {
            value
        } else if let Some(value) = self.other_arithmetic(inst, ty)? {
            value
        } else {
            return Ok(None);
        };
        Ok(Some(self.truncate(value, ty)))
    }

    /// A decoration of an instruction's result. An operation in a constant has no id where the others do.
    fn decoration(&self, inst: Instruction<'a>, kind: Decoration) -> Option<&'a [u32]> {
        self.declared.decoration(inst.word(1).ok().filter(|_| self.depth == 0)?, kind)
    }

    fn binary(&mut self, op: Binary, inst: Instruction<'a>, ty: Type) -> Result<Value> {
        let read =
            if matches!(op, Binary::SDiv | Binary::SRem | Binary::AShr) { Self::signed_value } else { Self::value };
        let x = read(self, inst.arg(0)?)?;
        let y = match op {
            Binary::Shl | Binary::LShr | Binary::AShr => self.resized(inst.arg(1)?, ty.ir, false)?,
            _ => read(self, inst.arg(1)?)?,
        };
        let never_wraps = matches!(op, Binary::Add | Binary::Sub | Binary::Mul)
            && ty.odd_width().is_none()
            && self.decoration(inst, Decoration::NoSignedWrap).is_some();
        Ok(self.b.push(if never_wraps { ir::Op::NoWrap(op) } else { ir::Op::Binary(op) }, ty.ir, &[x, y]))
    }

    fn other_arithmetic(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        Ok(Some(match inst.op {
            Op::SNegate => {
                let (zero, x) = (self.b.constant(ty.ir, 0), self.arg(inst, 0)?);
                self.b.binary(Binary::Sub, zero, x)
            }
            Op::FNegate => {
                let x = self.arg(inst, 0)?;
                self.b.push(ir::Op::Unary(Unary::FNeg), ty.ir, &[x])
            }
            Op::Not | Op::LogicalNot => {
                let x = self.arg(inst, 0)?;
                self.b.not(x)
            }
            Op::BitCount => {
                let x = self.arg(inst, 0)?;
                let count = self.b.push(ir::Op::Unary(Unary::Popcount), self.b.ty(x), &[x]);
                self.b.resize(count, ty.ir, false)
            }
            Op::SMod => {
                let (remainder, divisor) = (self.binary(Binary::SRem, inst, ty)?, self.signed_value(inst.arg(1)?)?);
                self.with_sign_of_divisor(remainder, divisor)
            }
            Op::FMod => {
                let (remainder, divisor) = (self.library_on("fmod", inst.rest(2), false, ty)?, self.arg(inst, 1)?);
                let value = self.with_sign_of_divisor(remainder, divisor);
                self.library("copysign", &[value.into(), divisor.into()], false)?
            }
            Op::FOrdNotEqual | Op::LessOrGreater | Op::FUnordEqual => {
                let (x, y) = (self.arg(inst, 0)?, self.arg(inst, 1)?);
                let (less, greater) = (self.b.compare(Compare::FLt, x, y), self.b.compare(Compare::FLt, y, x));
                let differ = self.b.binary(Binary::Or, less, greater);
                if inst.op == Op::FUnordEqual { self.b.not(differ) } else { differ }
            }
            Op::VectorTimesScalar => {
                let (vector, scalar) = (self.arg(inst, 0)?, self.arg(inst, 1)?);
                let factor = self.b.splat(scalar, ty.ir.lanes);
                self.b.binary(Binary::FMul, vector, factor)
            }
            // The library's `dot` ends at four lanes.
            Op::Dot if self.type_of(inst.arg(0)?)?.ir.lanes > 4 => {
                let (x, y) = (self.arg(inst, 0)?, self.arg(inst, 1)?);
                let products = self.b.binary(Binary::FMul, x, y);
                self.reduce_lanes(Binary::FAdd, products)
            }
            Op::Dot => self.library_on("dot", inst.rest(2), false, ty)?,
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(inst, ty)?
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let (name, values) = match inst.op {
                    Op::BitFieldInsert => ("bitfield_insert", 2),
                    Op::BitFieldSExtract => ("bitfield_extract_signed", 1),
                    _ => ("bitfield_extract_unsigned", 1),
                };
                let arg = |index| {
                    if index < values {
                        self.arg(inst, index)
                    } else {
                        self.resized(inst.arg(index)?, ir::Type::I32, false)
                    }
                };
                let args = (0..values + 2).map(arg).map(|value| value.map(Arg::from)).collect::<Result<Vec<_>>>()?;
                self.library(name, &args, false)?
            }
            _ => return Ok(None),
        }))
    }

    /// Turns a remainder with the sign of the dividend into one with the sign of the divisor.
    fn with_sign_of_divisor(&mut self, remainder: Value, divisor: Value) -> Value {
        let is_float = self.b.ty(divisor).is_float();
        let (less, unequal, add) = if is_float {
            (Compare::FLt, Compare::FNe, Binary::FAdd)
        } else {
            (Compare::SLt, Compare::Ne, Binary::Add)
        };
        let [a, b] = [remainder, divisor].map(|value| self.b.compare_const(less, value, 0));
        let (signs_differ, is_nonzero) =
            (self.b.binary(Binary::Xor, a, b), self.b.compare_const(unequal, remainder, 0));
        let (must_move, moved) =
            (self.b.binary(Binary::And, signs_differ, is_nonzero), self.b.binary(add, remainder, divisor));
        self.b.select(must_move, moved, remainder)
    }

    fn integer_dot(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Value> {
        let signs = match inst.op {
            Op::SDot | Op::SDotAccSat => [true, true],
            Op::SUDot | Op::SUDotAccSat => [true, false],
            _ => [false, false],
        };
        let mut factors = [self.arg(inst, 0)?, self.arg(inst, 1)?];
        for (factor, signed) in factors.iter_mut().zip(signs) {
            let bytes = self.b.cast(Cast::Bitcast, *factor, ir::Type::I8.with_lanes(4));
            *factor = self.b.resize(bytes, ty.ir.with_lanes(4), signed);
        }
        let products = self.b.binary(Binary::Mul, factors[0], factors[1]);
        let sum = self.reduce_lanes(Binary::Add, products);
        if matches!(inst.op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(sum);
        }
        let accumulator = self.arg(inst, 2)?;
        self.library("add_sat", &[sum.into(), accumulator.into()], signs[0])
    }

    fn conversion(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        let (cast, from_signed, to_signed) = match inst.op {
            Op::Bitcast => return self.arg(inst, 0).map(|value| Some(emit::reinterpret(&mut self.b, value, ty.ir))),
            Op::ConvertFToU => (Some(Cast::FToU), false, false),
            Op::ConvertFToS => (Some(Cast::FToS), false, true),
            Op::ConvertUToF => (Some(Cast::UToF), false, false),
            Op::ConvertSToF => (Some(Cast::SToF), true, false),
            Op::FConvert => (Some(Cast::FloatResize), false, false),
            Op::UConvert => (None, false, false),
            Op::SConvert => (None, true, true),
            Op::SatConvertSToU => (None, true, false),
            Op::SatConvertUToS => (None, false, true),
            _ => return Ok(None),
        };
        let value = if from_signed { self.signed_value(inst.arg(0)?)? } else { self.arg(inst, 0)? };
        let decoration = |kind| self.decoration(inst, kind);
        let saturates =
            from_signed != to_signed && cast.is_none() || decoration(Decoration::SaturatedConversion).is_some();
        let rounding = decoration(Decoration::FPRoundingMode)
            .and_then(<[u32]>::first)
            .map_or(Ok(""), |&mode| rounding_suffix(mode))?;
        if !saturates && rounding.is_empty() {
            return Ok(Some(match cast {
                Some(cast) => self.b.cast(cast, value, ty.ir),
                None => self.b.resize(value, ty.ir, from_signed),
            }));
        }
        let Some(scalar) = c_scalar(ty.ir, to_signed).filter(|_| ty.odd_width().is_none()) else {
            refuse!("it cannot give this type")
        };
        let name = format!(
            "convert_{}{}{rounding}",
            Base::Number(scalar, ty.ir.lanes as u8),
            if saturates { "_sat" } else { "" }
        );
        self.library(&name, &[value.into()], from_signed).map(Some)
    }
}
