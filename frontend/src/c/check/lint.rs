//! Warnings about values. Each is one that clang gives by default, so that `-Werror` refuses no more here than there.

use super::{Checker, fold};
use crate::Scalar;
use crate::c::ast::{ExprId, ExprKind, Operator, Storage};
use crate::c::source::Pos;
use crate::c::types::Type;
use crate::c::warning::Warning;

impl Checker<'_> {
    /// Warns of what goes wrong only if it runs.
    fn warn_if_reachable(&mut self, kind: Warning, pos: Pos, message: String) {
        if self.reachable {
            self.cx.log.warning(kind, pos, message);
        }
    }

    /// The operands have one type.
    pub(super) fn lint_arithmetic(&mut self, operator: Operator, left: ExprId, right: ExprId, pos: Pos) {
        let (ty, Some(y)) = (self.ty(left), self.as_integer(right)) else { return };
        let (exact, scalar) = match (operator, self.as_integer(left), ty.element().filter(|scalar| scalar.is_signed()))
        {
            (Operator::Div | Operator::Rem, ..) if y == 0 => {
                return self.warn_if_reachable(Warning::DivisionByZero, pos, "division by zero is undefined".into());
            }
            (Operator::Add, Some(x), Some(scalar)) => (x + y, scalar),
            (Operator::Sub, Some(x), Some(scalar)) => (x - y, scalar),
            (Operator::Mul, Some(x), Some(scalar)) => (x * y, scalar),
            _ => return,
        };
        if fold::integer(exact as u64, scalar) != exact {
            self.warn_if_reachable(Warning::IntegerOverflow, pos, format!("{exact} overflows {}", self.show(ty)));
        }
    }

    /// A scalar converts to `to` without a cast.
    pub(super) fn lint_conversion(&mut self, value: ExprId, to: Type) {
        let (Some(&[bits]), Some(from), Type::Number(scalar, 1)) = (self.bits(value), self.ty(value).element(), to)
        else {
            return;
        };
        let width = 8 * scalar.bytes();
        let (kind, shown) = match self.as_integer(value) {
            _ if scalar.is_float() || scalar == Scalar::Bool => return,
            // Either reading of the bits is taken to be meant.
            Some(number) if !(-1 << (width - 1)..1 << width).contains(&number) => {
                (Warning::ConstantConversion, number.to_string())
            }
            None if self.last_literal == Some(value) && fold::float(bits, from).fract() != 0.0 => {
                (Warning::LiteralConversion, (fold::float(bits, from) as f32).to_string())
            }
            _ => return,
        };
        self.warn_if_reachable(kind, self.pos(value), format!("converting {shown} to {} changes it", self.show(to)));
    }

    pub(super) fn lint_index(&mut self, array: ExprId, index: ExprId, pos: Pos) {
        let (Type::Array(id), Some(index)) = (self.ty(array), self.as_integer(index)) else { return };
        // A member of one element is the old way to write a flexible array.
        let least = if matches!(self.program[array].kind, ExprKind::Member(..)) { 2 } else { 1 };
        if let Some(length) = self.program.types.array(id).length.filter(|&length| length >= least)
            && !(0..length.into()).contains(&index)
        {
            self.warn_if_reachable(
                Warning::ArrayBounds,
                pos,
                format!("the index {index} is outside an array of {length}"),
            );
        }
    }

    pub(super) fn lint_pointer_pair(&mut self, left: ExprId, right: ExprId, pos: Pos) {
        let (a, b) = (self.ty(left), self.ty(right));
        if let (Some(x), Some(y)) = (self.program.types.pointee(a), self.program.types.pointee(b))
            && !(x.ty == Type::Void || y.ty == Type::Void || self.compatible(x.ty, y.ty))
        {
            let message = format!("this mixes {} and {}", self.show(a), self.show(b));
            self.cx.log.warning(Warning::DistinctPointers, pos, message);
        }
    }

    /// `==` or `!=`, before the promotions.
    pub(super) fn lint_equality(&mut self, left: ExprId, right: ExprId, pos: Pos) {
        let (Type::Number(scalar, 1), Type::INT, Some(number)) =
            (self.ty(left), self.ty(right), self.as_integer(right))
        else {
            return;
        };
        if scalar < Scalar::Int
            && self.bits(left).is_none()
            && fold::integer(fold::truncate(number as u64, scalar), scalar) != number
        {
            self.warn_if_reachable(
                Warning::OutOfRangeComparison,
                pos,
                format!("a '{}' never equals {number}", scalar.name()),
            );
        }
    }

    pub(super) fn lint_pointer_cast(&mut self, from: Type, to: Type, pos: Pos) {
        if from.is_pointer() && to != Type::BOOL && self.program.types.size(to) < self.program.types.size(from) {
            let message = format!("{} is too small for a pointer", self.show(to));
            self.cx.log.warning(Warning::PointerToSmallerInteger, pos, message);
        }
    }

    pub fn lint_result(&mut self, value: ExprId) {
        if let Some((Some(id), _)) = self.address(value).filter(|_| self.ty(value).is_pointer())
            && self.program[id].storage == Storage::Automatic
        {
            let message =
                format!("this returns the address of '{}', which ends here", self.name(self.program[id].name));
            self.cx.log.warning(Warning::ReturnStackAddress, self.pos(value), message);
        }
    }

    /// The value of an expression that is a whole statement.
    pub fn lint_unused(&mut self, value: ExprId) {
        let (kind, what) = match self.program[value].kind {
            ExprKind::Compare(..) => (Warning::UnusedComparison, "comparison"),
            ExprKind::Binary(..) | ExprKind::Contractible(..) => (Warning::UnusedValue, "operation"),
            _ => return,
        };
        self.warn_if_reachable(kind, self.pos(value), format!("the result of this {what} is not used"));
    }
}
