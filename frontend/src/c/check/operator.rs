//! Unary, binary, conditional and assignment operators.

use super::Checker;
use super::convert::encloses;
use crate::Scalar;
use crate::c::ast::{Comparison, ExprId, ExprKind, Operator};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::Punct;
use crate::c::types::Type;
use crate::c::warning::Warning;

/// The usual arithmetic conversions. Scalars are declared in order of rank, each unsigned type after its signed one.
fn common_scalar(a: Scalar, b: Scalar) -> Scalar {
    a.max(b).promoted()
}

impl Checker<'_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(&mut self, operator: Punct, operand: ExprId, pos: Pos) -> Result<ExprId> {
        let operand = self.value(operand)?;
        let operand = self.promote(operand);
        let ty = self.ty(operand);
        Ok(match (operator, ty) {
            (Punct::Plus, Type::Number(..)) => operand,
            (Punct::Minus, Type::Number(..)) => self.add(ExprKind::Negate(operand), ty, pos),
            (Punct::Tilde, _) if ty.has_integers() => {
                let ones = self.constant(u64::MAX, ty, pos);
                self.add(ExprKind::Binary(Operator::Xor, operand, ones), ty, pos)
            }
            (Punct::Bang, Type::Number(..) | Type::Pointer(_)) => self.compare_with_zero(Comparison::Eq, operand, pos),
            _ => return self.error(pos, format!("invalid operand to '{}': {}", operator.spelling(), self.show(ty))),
        })
    }

    fn compare_with_zero(&mut self, comparison: Comparison, operand: ExprId, pos: Pos) -> ExprId {
        let zero = self.constant(0, self.ty(operand), pos);
        self.add(ExprKind::Compare(comparison, operand, zero), self.ty(operand).truth(), pos)
    }

    pub fn binary(&mut self, punct: Punct, left: ExprId, right: ExprId, pos: Pos) -> Result<ExprId> {
        let (mut left, mut right) = (self.value(left)?, self.value(right)?);
        let handle =
            [left, right].map(|it| self.ty(it)).into_iter().find(|ty| matches!(ty, Type::Queue | Type::DeviceEvent));
        if let (Some(ty), Punct::EqEq | Punct::Ne) = (handle, punct) {
            (left, right) = (self.handle_bits(left, ty)?, self.handle_bits(right, ty)?);
        }
        let result = match punct {
            Punct::Plus => self.additive(Operator::Add, left, right, pos),
            Punct::Minus => self.additive(Operator::Sub, left, right, pos),
            Punct::Star => self.arithmetic(Operator::Mul, left, right, pos),
            Punct::Slash => self.arithmetic(Operator::Div, left, right, pos),
            Punct::Percent => self.arithmetic(Operator::Rem, left, right, pos),
            Punct::Amp => self.arithmetic(Operator::And, left, right, pos),
            Punct::Pipe => self.arithmetic(Operator::Or, left, right, pos),
            Punct::Caret => self.arithmetic(Operator::Xor, left, right, pos),
            Punct::Shl => self.shift(Operator::Shl, left, right, pos),
            Punct::Shr => self.shift(Operator::Shr, left, right, pos),
            Punct::EqEq => self.compare(Comparison::Eq, left, right, pos),
            Punct::Ne => self.compare(Comparison::Ne, left, right, pos),
            Punct::Lt => self.compare(Comparison::Lt, left, right, pos),
            Punct::Le => self.compare(Comparison::Le, left, right, pos),
            Punct::Gt => self.compare(Comparison::Gt, left, right, pos),
            Punct::Ge => self.compare(Comparison::Ge, left, right, pos),
            _ => self.logical(punct == Punct::PipePipe, left, right, pos),
        };
        result.ok_or_else(|| {
            let message = format!("invalid operands to '{}': {}", punct.spelling(), self.explain(left, right));
            self.cx.log.error(pos, message)
        })
    }

    /// The types of two operands that do not go together, and the reason where that is not plain.
    fn explain(&self, left: ExprId, right: ExprId) -> String {
        let (a, b) = (self.ty(left), self.ty(right));
        let space = |ty| self.program.types.pointee(ty).map(|pointee| pointee.space());
        let reason = match (a, b) {
            (Type::Number(vector, 2..), Type::Number(scalar, 1))
            | (Type::Number(scalar, 1), Type::Number(vector, 2..))
                if scalar > vector =>
            {
                " (the scalar has a greater rank than the vector's components)"
            }
            (Type::Pointer(_), Type::Pointer(_)) if space(a) != space(b) => " (their address spaces differ)",
            _ => "",
        };
        format!("{} and {}{reason}", self.show(a), self.show(b))
    }

    /// Converts two numbers to their common type.
    fn balance(&mut self, left: ExprId, right: ExprId) -> Option<(ExprId, ExprId)> {
        let ty = match (self.ty(left), self.ty(right)) {
            (Type::Number(a, 1), Type::Number(b, 1)) => Type::Number(common_scalar(a, b), 1),
            (vector @ Type::Number(..), Type::Number(_, 1)) => self.widens(right, vector).then_some(vector)?,
            (Type::Number(_, 1), vector @ Type::Number(..)) => self.widens(left, vector).then_some(vector)?,
            (a @ Type::Number(..), b) if a == b => a,
            _ => return None,
        };
        Some((self.convert(left, ty), self.convert(right, ty)))
    }

    /// Whether a scalar operand may become `vector`. The specification forbids a scalar of greater rank, but whether
    /// `v * 0.5` has one depends on the device, and compilers differ on the harmless cases. Those get a warning.
    fn widens(&mut self, scalar: ExprId, vector: Type) -> bool {
        let (Some(from), Some(to)) = (self.ty(scalar).element(), vector.element()) else { return false };
        let harmless = from.is_float() == to.is_float() && (from.bytes() == to.bytes() || self.bits(scalar).is_some());
        if from > to && harmless {
            let message =
                format!("this '{}' has a greater rank than the components of {}", from.name(), self.show(vector));
            self.discourage(self.pos(scalar), message);
        }
        from <= to || harmless
    }

    fn arithmetic(&mut self, operator: Operator, left: ExprId, right: ExprId, pos: Pos) -> Option<ExprId> {
        let (left, right) = self.balance(left, right)?;
        let ty = self.ty(left);
        self.lint_arithmetic(operator, left, right, pos);
        let kind = match (operator, ty.has_floats()) {
            (Operator::Add | Operator::Sub, true) if self.contract => ExprKind::Contractible(operator, left, right),
            (Operator::Rem | Operator::And | Operator::Or | Operator::Xor, true) => return None,
            _ => ExprKind::Binary(operator, left, right),
        };
        Some(self.add(kind, ty, pos))
    }

    fn additive(&mut self, operator: Operator, left: ExprId, right: ExprId, pos: Pos) -> Option<ExprId> {
        let (a, b) = (self.ty(left), self.ty(right));
        match operator {
            Operator::Add if a.is_integer() && b.is_pointer() => self.additive(operator, right, left, pos),
            _ if a.is_pointer() && b.is_integer() => {
                let step = self.step(a)?;
                let index = self.convert(right, Type::LONG);
                let scale = if operator == Operator::Add { step } else { -step };
                Some(self.add(ExprKind::PointerAdd(left, index, scale), a, pos))
            }
            Operator::Sub if a.is_pointer() && b.is_pointer() => {
                let step = self.step(a).filter(|&step| self.step(b) == Some(step) && step > 0)?;
                self.common_pointer(left, right)?;
                if let (Some((Some(object), x)), Some((other, y))) = (self.address(left), self.address(right))
                    && other == Some(object)
                {
                    return Some(self.constant((x.wrapping_sub(y) / step) as u64, Type::LONG, pos));
                }
                let (left, right) = (self.convert(left, Type::LONG), self.convert(right, Type::LONG));
                let bytes = self.add(ExprKind::Binary(Operator::Sub, left, right), Type::LONG, pos);
                let (operator, by) = match step.count_ones() {
                    1 => (Operator::Shr, step.ilog2().into()),
                    _ => (Operator::Div, step as u64),
                };
                let by = self.constant(by, Type::LONG, pos);
                Some(self.add(ExprKind::Binary(operator, bytes, by), Type::LONG, pos))
            }
            _ => self.arithmetic(operator, left, right, pos),
        }
    }

    /// The bytes between the elements that a pointer points to. As in GNU C, `void` has one.
    fn step(&self, pointer: Type) -> Option<i64> {
        match self.program.types.pointee(pointer)?.ty {
            Type::Void => Some(1),
            ty => self.program.types.size(ty).map(|size| size as i64),
        }
    }

    fn shift(&mut self, operator: Operator, left: ExprId, right: ExprId, pos: Pos) -> Option<ExprId> {
        let (left, right) = (self.promote(left), self.promote(right));
        let (ty, count) = (self.ty(left), self.ty(right));
        if !ty.has_integers() || !count.has_integers() || (count.is_vector() && count.lanes() != ty.lanes()) {
            return None;
        }
        let right = self.convert(right, ty);
        Some(self.add(ExprKind::Binary(operator, left, right), ty, pos))
    }

    fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId, pos: Pos) -> Option<ExprId> {
        if matches!(comparison, Comparison::Eq | Comparison::Ne) {
            self.lint_equality(left, right, pos);
        }
        let (left, right) = self.balance(left, right).or_else(|| self.balance_pointers(left, right, pos))?;
        Some(self.add(ExprKind::Compare(comparison, left, right), self.ty(left).truth(), pos))
    }

    fn balance_pointers(&mut self, left: ExprId, right: ExprId, pos: Pos) -> Option<(ExprId, ExprId)> {
        let ty = match (self.ty(left), self.ty(right)) {
            (ty @ Type::Pointer(_), _) if self.is_null(right) => ty,
            (_, ty @ Type::Pointer(_)) if self.is_null(left) => ty,
            (ty @ Type::Pointer(_), other) | (other, ty @ Type::Pointer(_)) if other.is_integer() => {
                self.cx.log.warning(Warning::IntegerPointer, pos, "this mixes a pointer and an integer");
                ty
            }
            _ => self.common_pointer(left, right)?,
        };
        self.lint_pointer_pair(left, right, pos);
        Some((self.convert(left, ty), self.convert(right, ty)))
    }

    /// The type that two pointers share, if the address space of one encloses the other's.
    fn common_pointer(&mut self, left: ExprId, right: ExprId) -> Option<Type> {
        let types = &self.program.types;
        let (a, b) = (types.pointee(self.ty(left))?, types.pointee(self.ty(right))?);
        let mut common =
            [a, b].into_iter().find(|p| encloses(p.space(), a.space()) && encloses(p.space(), b.space()))?;
        common.qualifiers.is_const = a.qualifiers.is_const || b.qualifiers.is_const;
        common.qualifiers.is_volatile = a.qualifiers.is_volatile || b.qualifiers.is_volatile;
        if !self.compatible(a.ty, b.ty) {
            common.ty = Type::Void;
        }
        Some(self.program.types.pointer_to(common))
    }

    fn logical(&mut self, is_or: bool, left: ExprId, right: ExprId, pos: Pos) -> Option<ExprId> {
        if [left, right].iter().all(|&operand| self.ty(operand).is_arithmetic() || self.ty(operand).is_pointer()) {
            return Some(self.add(ExprKind::Logical(is_or, left, right), Type::INT, pos));
        }
        let (left, right) = self.balance(left, right)?;
        let [left, right] = [left, right].map(|operand| self.compare_with_zero(Comparison::Ne, operand, pos));
        self.arithmetic(if is_or { Operator::Or } else { Operator::And }, left, right, pos)
    }

    pub fn conditional(&mut self, condition: ExprId, yes: ExprId, no: ExprId, pos: Pos) -> Result<ExprId> {
        let (condition, yes, no) = (self.value(condition)?, self.value(yes)?, self.value(no)?);
        let (test, a, b) = (self.ty(condition), self.ty(yes), self.ty(no));
        let arms = match (a, b) {
            _ if test.is_vector() => self.vector_arms(test, yes, no),
            (Type::Number(..), Type::Number(..)) => self.balance(yes, no),
            _ if a == b => Some((yes, no)),
            (Type::Void, _) | (_, Type::Void) => Some((self.convert(yes, Type::Void), self.convert(no, Type::Void))),
            _ => self.balance_pointers(yes, no, pos),
        };
        let Some((yes, no)) = arms else {
            let operands = self.explain(yes, no);
            return self
                .error(pos, format!("invalid operands to '?:' with a condition of {}: {operands}", self.show(test)));
        };
        if !test.is_vector() {
            self.condition(condition)?;
            if let Some(holds) = self.as_truth(condition) {
                return Ok(if holds { yes } else { no });
            }
        }
        Ok(self.add(ExprKind::Conditional(condition, yes, no), self.ty(yes), pos))
    }

    /// GNU's `first ?: second`, which evaluates `first` once.
    pub fn value_or(&mut self, first: ExprId, second: ExprId, pos: Pos) -> Result<ExprId> {
        let first = self.condition(first)?;
        let mut steps = Vec::new();
        let first = self.save(first, &mut steps);
        let choice = self.conditional(first, first, second, pos)?;
        Ok(self.sequence(steps, choice))
    }

    /// Gives both arms the shape of a vector condition.
    fn vector_arms(&mut self, test: Type, yes: ExprId, no: ExprId) -> Option<(ExprId, ExprId)> {
        let (yes, no) = match (self.ty(yes), self.ty(no)) {
            // Without the integer promotions, or `char` would never fit its condition.
            (Type::Number(a, 1), Type::Number(b, 1)) => {
                let ty = Type::Number(a.max(b).max(Scalar::Char), test.lanes());
                (self.convert(yes, ty), self.convert(no, ty))
            }
            _ => self.balance(yes, no)?,
        };
        (test.has_integers() && self.ty(yes).truth() == test.truth()).then_some((yes, no))
    }

    pub fn comma(&mut self, left: ExprId, right: ExprId, pos: Pos) -> Result<ExprId> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        Ok(self.add(ExprKind::Comma(left, right), self.ty(right), pos))
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, pos: Pos) -> Result<ExprId> {
        self.check_modifiable(target, pos)?;
        let value = self.coerce(value, self.ty(target), "assigning to")?;
        Ok(self.add(ExprKind::Assign(target, value), self.ty(target), pos))
    }

    /// `target operator= operand`.
    pub fn update(&mut self, operator: Punct, target: ExprId, operand: ExprId, pos: Pos) -> Result<ExprId> {
        self.check_modifiable(target, pos)?;
        let ty = self.ty(target);
        let current = self.add(ExprKind::Current, ty, pos);
        let value = self.binary(operator, current, operand, pos)?;
        let value = self.coerce(value, ty, "assigning to")?;
        Ok(self.add(ExprKind::Update { target, value, yields_old: false }, ty, pos))
    }

    /// `++` or `--`.
    pub fn increment(&mut self, operator: Punct, target: ExprId, postfix: bool, pos: Pos) -> Result<ExprId> {
        let (one, ty) = (self.constant(1, Type::CHAR, pos), self.ty(target));
        self.forbid(ty.is_vector() && ty.has_floats(), pos, "'++' and '--' do not take a vector of floats");
        let operator = if operator == Punct::PlusPlus { Punct::Plus } else { Punct::Minus };
        let update = self.update(operator, target, one, pos)?;
        if let ExprKind::Update { yields_old, .. } = &mut self.program[update].kind {
            *yields_old = postfix;
        }
        Ok(update)
    }
}
