//! Operations on constants. They give what the IR would compute.

use lanecl_ir::half;
use lanecl_ir::{Binary, Op, Unary};

use super::Checker;
use crate::Scalar;
use crate::c::ast::{Bits, Comparison, ExprId, ExprKind, Operator};
use crate::c::types::Type;

pub fn truncate(bits: u64, scalar: Scalar) -> u64 {
    bits & u64::MAX >> (64 - 8 * scalar.bytes())
}

pub fn integer(bits: u64, scalar: Scalar) -> i128 {
    let spare = 64 - 8 * scalar.bytes();
    if scalar.is_signed() { ((bits << spare) as i64 >> spare).into() } else { bits.into() }
}

pub fn float(bits: u64, scalar: Scalar) -> f64 {
    match scalar {
        Scalar::Half => half::to_f64(bits as u16),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn float_bits(value: f64, scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Half => half::from_f64(value).into(),
        Scalar::Float => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Pointers and opaque values count as unsigned integers.
fn scalar_of(ty: Type) -> Scalar {
    match ty {
        Type::Number(scalar, _) | Type::Atomic(scalar) => scalar,
        Type::Sampler | Type::AtomicFlag => Scalar::UInt,
        _ => Scalar::ULong,
    }
}

fn convert(bits: u64, from: Scalar, to: Scalar) -> u64 {
    match (from.is_float(), to) {
        _ if from == to => bits,
        (true, Scalar::Bool) => (float(bits, from) != 0.0).into(),
        (false, Scalar::Bool) => (bits != 0).into(),
        (true, _) if to.is_float() => float_bits(float(bits, from), to),
        (true, _) => {
            let magnitude = 1i128 << (8 * to.bytes() - u32::from(to.is_signed()));
            let least = if to.is_signed() { -magnitude } else { 0 };
            truncate((float(bits, from) as i128).clamp(least, magnitude - 1) as u64, to)
        }
        // Directly, because rounding twice could differ.
        (false, Scalar::Float) => (integer(bits, from) as f32).to_bits().into(),
        (false, _) if to.is_float() => float_bits(integer(bits, from) as f64, to),
        (false, _) => truncate(integer(bits, from) as u64, to),
    }
}

fn binary(operator: Operator, x: u64, y: u64, scalar: Scalar) -> Option<u64> {
    if scalar.is_float() {
        // A double has enough digits that rounding twice gives the same as rounding once.
        let (x, y) = (float(x, scalar), float(y, scalar));
        let value = match operator {
            Operator::Add => x + y,
            Operator::Sub => x - y,
            Operator::Mul => x * y,
            _ => x / y,
        };
        return Some(float_bits(value, scalar));
    }
    let count = y % u64::from(8 * scalar.bytes());
    let (x, y) = (integer(x, scalar), integer(y, scalar));
    let value = match operator {
        Operator::Add => x + y,
        Operator::Sub => x - y,
        Operator::Mul => x.wrapping_mul(y),
        Operator::Div => x.checked_div(y)?,
        Operator::Rem => x.checked_rem(y)?,
        Operator::And => x & y,
        Operator::Or => x | y,
        Operator::Xor => x ^ y,
        Operator::Shl => x << count,
        Operator::Shr => x >> count,
    };
    Some(truncate(value as u64, scalar))
}

/// The operations behind the `__builtin_*` that C lets a constant expression call.
fn intrinsic(op: &Op, operands: &[u64], scalar: Scalar) -> Option<u64> {
    let width = 8 * scalar.bytes();
    Some(match (op, operands) {
        (Op::Unary(Unary::Clz), &[x]) => (x.leading_zeros() - (64 - width)).into(),
        (Op::Unary(Unary::Ctz), &[x]) => x.trailing_zeros().min(width).into(),
        (Op::Unary(Unary::Popcount), &[x]) => x.count_ones().into(),
        (Op::Unary(Unary::FAbs), &[x]) => x & !(1 << (width - 1)),
        (Op::Binary(Binary::RotL), &[x, y]) => {
            let shifted = u128::from(x) << (y % u64::from(width));
            truncate((shifted | shifted >> width) as u64, scalar)
        }
        (Op::Binary(op @ (Binary::FMin | Binary::FMax)), &[x, y]) => {
            let (a, b) = (float(x, scalar), float(y, scalar));
            let takes_second = a.is_nan() || if *op == Binary::FMin { b < a } else { a < b };
            if takes_second { y } else { x }
        }
        _ => return None,
    })
}

fn compare(comparison: Comparison, x: u64, y: u64, scalar: Scalar) -> bool {
    let ordering = match scalar.is_float() {
        true => float(x, scalar).partial_cmp(&float(y, scalar)),
        false => Some(integer(x, scalar).cmp(&integer(y, scalar))),
    };
    ordering.map_or(comparison == Comparison::Ne, |ordering| match comparison {
        Comparison::Eq => ordering.is_eq(),
        Comparison::Ne => ordering.is_ne(),
        Comparison::Lt => ordering.is_lt(),
        Comparison::Le => ordering.is_le(),
        Comparison::Gt => ordering.is_gt(),
        Comparison::Ge => ordering.is_ge(),
    })
}

/// The bytes that a constant has in memory, without a 3-vector's padding.
pub fn to_bytes(bits: &[u64], ty: Type) -> impl Iterator<Item = u8> {
    bits.iter().flat_map(move |lane| lane.to_le_bytes().into_iter().take(scalar_of(ty).bytes() as usize))
}

/// Reads a constant from `bytes`, which are zero past their end.
pub fn from_bytes(bytes: &[u8], ty: Type) -> Bits {
    let size = scalar_of(ty).bytes() as usize;
    let lane = |index| bytes.iter().skip(index * size).take(size).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    (0..usize::from(ty.lanes())).map(lane).collect()
}

impl Checker<'_> {
    pub(super) fn bits(&self, expr: ExprId) -> Option<&[u64]> {
        match &self.program[expr].kind {
            ExprKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether a scalar is other than zero, if it is a constant.
    pub fn as_truth(&self, expr: ExprId) -> Option<bool> {
        Some(convert(self.bits(expr)?[0], scalar_of(self.ty(expr)), Scalar::Bool) != 0)
    }

    /// The value of an expression of type `ty`, if its operands make it a constant.
    pub(super) fn fold(&self, kind: &ExprKind, ty: Type) -> Option<Bits> {
        let scalar = scalar_of(ty);
        let top_bit = 1 << (8 * scalar.bytes() - 1);
        let pairs = |x, y| Some(self.bits(x)?.iter().copied().zip(self.bits(y)?.iter().copied()));
        let one = |bits: u64| smallvec::smallvec![bits];
        Some(match *kind {
            ExprKind::Load(place) => self.read_constant(place)?,
            ExprKind::AddressOf(place) => one(self.absolute_address(place)?),
            ExprKind::Convert(x) if ty == Type::BOOL && self.is_static_address(x) => one(1),
            ExprKind::Compare(comparison @ (Comparison::Eq | Comparison::Ne), x, y)
                if self.bits(y) == Some(&[0]) && self.is_static_address(x) =>
            {
                one((comparison == Comparison::Ne).into())
            }
            ExprKind::Comma(x, y) => self.bits(x).and(self.bits(y))?.into(),
            ExprKind::Intrinsic(ref op, ref args) if ty.is_arithmetic() => {
                let operands: Option<Bits> = args.iter().map(|&arg| Some(self.bits(arg)?[0])).collect();
                one(intrinsic(op, &operands?, scalar)?)
            }
            ExprKind::Convert(x) if ty != Type::Void => {
                self.bits(x)?.iter().map(|&bits| convert(bits, scalar_of(self.ty(x)), scalar)).collect()
            }
            ExprKind::Reinterpret(x) => from_bytes(&to_bytes(self.bits(x)?, self.ty(x)).collect::<Vec<_>>(), ty),
            ExprKind::Splat(x) => smallvec::smallvec![self.bits(x)?[0]; ty.lanes().into()],
            ExprKind::Vector(ref parts) if parts.iter().all(|&part| self.bits(part).is_some()) => {
                parts.iter().filter_map(|&part| self.bits(part)).flatten().copied().collect()
            }
            ExprKind::Swizzle(x, ref lanes) => {
                let bits = self.bits(x)?;
                lanes.iter().map(|&lane| bits.get(usize::from(lane)).copied().unwrap_or(0)).collect()
            }
            ExprKind::Negate(x) if scalar.is_float() => self.bits(x)?.iter().map(|bits| bits ^ top_bit).collect(),
            ExprKind::Negate(x) => self.bits(x)?.iter().map(|bits| truncate(bits.wrapping_neg(), scalar)).collect(),
            ExprKind::Binary(operator, x, y) | ExprKind::Contractible(operator, x, y) => {
                pairs(x, y)?.map(|(x, y)| binary(operator, x, y, scalar)).collect::<Option<_>>()?
            }
            ExprKind::Compare(comparison, x, y) => {
                let yes = if ty.is_vector() { truncate(u64::MAX, scalar) } else { 1 };
                pairs(x, y)?.map(|(a, b)| yes * u64::from(compare(comparison, a, b, scalar_of(self.ty(x))))).collect()
            }
            ExprKind::Logical(decisive, x, _) if self.as_truth(x)? == decisive => one(decisive.into()),
            ExprKind::Logical(_, _, y) => one(self.as_truth(y)?.into()),
            ExprKind::PointerAdd(x, y, scale) => {
                pairs(x, y)?.map(|(x, y)| x.wrapping_add(y.wrapping_mul(scale as u64))).collect()
            }
            ExprKind::Conditional(condition, x, y) if self.ty(condition).is_vector() => {
                let choose = |(test, (x, y))| if test & top_bit != 0 { x } else { y };
                self.bits(condition)?.iter().copied().zip(pairs(x, y)?).map(choose).collect()
            }
            _ => return None,
        })
    }
}
