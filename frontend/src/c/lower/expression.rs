//! Values: operators and conversions.

use lanecl_ir::{self as ir, Binary, Block, Cast, Compare, Op, Unary, Value};
use smallvec::SmallVec;

use super::statement::Lowering;
use crate::c::ast::{Comparison, ExprId, ExprKind, Operator};
use crate::c::types::Type;
use crate::{Scalar, emit};

fn is_signed(ty: Type) -> bool {
    ty.element().is_some_and(Scalar::is_signed)
}

fn binary_op(operator: Operator, ty: Type) -> Op {
    let by_type = |float, signed, unsigned| match (ty.has_floats(), is_signed(ty)) {
        (true, _) => float,
        (_, true) => signed,
        _ => unsigned,
    };
    let op = match operator {
        Operator::Add => by_type(Binary::FAdd, Binary::Add, Binary::Add),
        Operator::Sub => by_type(Binary::FSub, Binary::Sub, Binary::Sub),
        Operator::Mul => by_type(Binary::FMul, Binary::Mul, Binary::Mul),
        Operator::Div => by_type(Binary::FDiv, Binary::SDiv, Binary::UDiv),
        Operator::Rem => by_type(Binary::SRem, Binary::SRem, Binary::URem),
        Operator::Shr => by_type(Binary::AShr, Binary::AShr, Binary::LShr),
        Operator::And => Binary::And,
        Operator::Or => Binary::Or,
        Operator::Xor => Binary::Xor,
        Operator::Shl => Binary::Shl,
    };
    // Vectors wrap, as they do in clang.
    match op {
        Binary::Add | Binary::Sub | Binary::Mul if matches!(ty, Type::INT | Type::LONG) => Op::NoWrap(op),
        _ => Op::Binary(op),
    }
}

impl<'u> Lowering<'_, 'u> {
    /// Evaluates an expression whose type is not `void`.
    pub fn value(&mut self, id: ExprId) -> Value {
        self.evaluate(id).expect("the checker lets nothing use a void value")
    }

    pub fn evaluate(&mut self, id: ExprId) -> Option<Value> {
        let expr = &self.program[id];
        let ty = expr.ty.ty;
        Some(match expr.kind {
            ExprKind::Constant(ref bits) => self.b.function.constant_lanes(self.ir_type(ty), bits.iter().copied()),
            ExprKind::Object(_) | ExprKind::Literal(..) | ExprKind::Deref(_) => self.address(id),
            ExprKind::Member(..) => self.read(id),
            ExprKind::Load(place) => self.read(place),
            ExprKind::AddressOf(_) | ExprKind::PointerAdd(..) => {
                let pointer = self.pointer(id);
                self.in_space_of(pointer, ty)
            }
            ExprKind::Convert(operand) if ty == Type::Void => return self.evaluate(operand).and(None),
            ExprKind::Convert(operand)
            | ExprKind::Reinterpret(operand)
            | ExprKind::Splat(operand)
            | ExprKind::Negate(operand)
            | ExprKind::Swizzle(operand, _)
            | ExprKind::ToSpace(operand) => {
                let value = self.value(operand);
                self.unary(id, value, self.program[operand].ty.ty)
            }
            ExprKind::Element(vector, index) => {
                let (vector, index) = (self.value(vector), self.value(index));
                self.note_subscript(id, index, self.b.ty(vector).lanes.into());
                emit::pick_lane(&mut self.b, vector, index)
            }
            ExprKind::Vector(ref parts) => {
                let parts = self.values(parts);
                self.b.build(&parts)
            }
            ExprKind::Binary(..) | ExprKind::Contractible(..) => self.binary_chain(id),
            ExprKind::Compare(..) | ExprKind::Logical(..) => {
                let holds = self.truth(id);
                self.widen_truth(holds, ty)
            }
            ExprKind::Conditional(condition, yes, no) => return self.conditional(condition, yes, no, ty),
            ExprKind::Expected(x, _) => return self.evaluate(x),
            ExprKind::Comma(..) => {
                let operands =
                    self.chain(id, |kind| if let ExprKind::Comma(x, y) = *kind { Some((x, y)) } else { None });
                return operands.into_iter().fold(None, |_, operand| self.evaluate(operand));
            }
            ExprKind::Assign(..) | ExprKind::Update { .. } => self.assignment(id),
            ExprKind::Current => {
                let (target, _) = *self.updates.last()?;
                self.at(expr.pos);
                let old = self.load(target);
                *self.updates.last_mut()?.1.insert(old)
            }
            ExprKind::Call(function, ref args) => return self.call(function, args, ty, expr.pos),
            ExprKind::Intrinsic(ref op, ref args) => return self.intrinsic(op, args, ty, expr.pos),
            ExprKind::Printf(ref args) => self.printf(args, expr.pos),
            ExprKind::Statements(ref statements, last) => {
                return self.scope(statements, |this| {
                    let value = this.evaluate(last?)?;
                    Some(if ty.is_aggregate() { this.copy(value, ty) } else { value })
                });
            }
        })
    }

    pub fn values(&mut self, exprs: &[ExprId]) -> ir::Values {
        exprs.iter().map(|&expr| self.value(expr)).collect()
    }

    fn read(&mut self, place: ExprId) -> Value {
        let target = self.target(place);
        self.at(self.program[place].pos);
        self.load(target)
    }

    fn assignment(&mut self, id: ExprId) -> Value {
        let expr = &self.program[id];
        let (target, new, result) = match expr.kind {
            ExprKind::Update { target, value, yields_old } => {
                let target = self.target(target);
                self.updates.push((target, None));
                let new = self.value(value);
                let old = self.updates.pop().and_then(|(_, old)| old).filter(|_| yields_old);
                (target, new, old.unwrap_or(new))
            }
            ExprKind::Assign(target, value) => {
                let new = self.value(value);
                (self.target(target), new, new)
            }
            _ => unreachable!("only assignments get here"),
        };
        self.at(expr.pos);
        self.store(target, new);
        result
    }

    /// Whether an operand is the old value of an update. It is read last, so `x += f()` sees what `f` did to `x`.
    pub fn reads_current(&self, id: ExprId) -> bool {
        match self.program[id].kind {
            ExprKind::Convert(inner) => matches!(self.program[inner].kind, ExprKind::Current),
            ref kind => matches!(kind, ExprKind::Current),
        }
    }

    /// Applies the expression `id` to the value of its one operand, of type `from`.
    fn unary(&mut self, id: ExprId, value: Value, from: Type) -> Value {
        let expr = &self.program[id];
        let to = self.ir_type(expr.ty.ty);
        self.at(expr.pos);
        match expr.kind {
            ExprKind::Reinterpret(_) => emit::reinterpret(&mut self.b, value, to),
            ExprKind::Splat(_) => self.b.splat(value, to.lanes),
            ExprKind::Swizzle(_, ref lanes) => self.swizzle(value, lanes),
            ExprKind::Negate(_) if to.is_float() => self.b.push(Op::Unary(Unary::FNeg), to, &[value]),
            ExprKind::Negate(_) => {
                let zero = self.b.constant(to, 0);
                self.b.push(binary_op(Operator::Sub, from), to, &[zero, value])
            }
            ExprKind::ToSpace(_) => emit::narrow_pointer(&mut self.b, value, to),
            _ => self.convert(value, from, expr.ty.ty),
        }
    }

    fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        let (source, target) = (self.b.ty(value), self.ir_type(to));
        if to == Type::BOOL {
            let holds = self.is_nonzero(value);
            return self.widen_truth(holds, to);
        }
        match (source.is_ptr(), target.is_ptr()) {
            (true, true) => self.b.cast(Cast::Space, value, target),
            (true, false) => {
                let address = self.b.cast(Cast::PtrToInt, value, ir::Type::I64);
                self.b.resize(address, target, false)
            }
            (false, true) => {
                let address = self.b.resize(value, ir::Type::I64, is_signed(from));
                self.b.cast(Cast::IntToPtr, address, target)
            }
            (false, false) => match (source.is_float(), target.is_float()) {
                (true, true) => self.b.cast(Cast::FloatResize, value, target),
                (true, false) => self.b.cast(if is_signed(to) { Cast::FToS } else { Cast::FToU }, value, target),
                (false, true) => self.b.cast(if is_signed(from) { Cast::SToF } else { Cast::UToF }, value, target),
                (false, false) => self.b.resize(value, target, is_signed(from)),
            },
        }
    }

    /// The operands, in order, of a chain that grows to the left. `split` gives the two sides of each link.
    fn chain(&self, mut id: ExprId, split: impl Fn(&ExprKind) -> Option<(ExprId, ExprId)>) -> SmallVec<[ExprId; 4]> {
        let mut operands = SmallVec::new();
        while let Some((left, right)) = split(&self.program[id].kind) {
            operands.push(right);
            id = left;
        }
        operands.push(id);
        operands.reverse();
        operands
    }

    fn binary_chain(&mut self, mut id: ExprId) -> Value {
        let mut links: SmallVec<[_; 4]> = SmallVec::new();
        while let ExprKind::Binary(operator, left, right) | ExprKind::Contractible(operator, left, right) =
            self.program[id].kind
        {
            links.push((id, operator, left, right));
            id = left;
        }
        let mut early = links.last().filter(|_| self.reads_current(id)).map(|&(.., right)| self.value(right));
        let mut x = self.value(id);
        for &(link, operator, left, right) in links.iter().rev() {
            let y = early.take().unwrap_or_else(|| self.value(right));
            let expr = &self.program[link];
            self.at(expr.pos);
            let fused =
                matches!(expr.kind, ExprKind::Contractible(..)).then(|| self.fuse(operator, (left, x), (right, y)));
            x = fused.flatten().unwrap_or_else(|| self.b.push(binary_op(operator, expr.ty.ty), self.b.ty(x), &[x, y]));
        }
        x
    }

    /// Makes one operation of a sum or difference whose operand is a product. The product is left unused.
    fn fuse(&mut self, operator: Operator, left: (ExprId, Value), right: (ExprId, Value)) -> Option<Value> {
        let factors =
            |(expr, value): (ExprId, Value)| match (&self.program[expr].kind, &self.b.function[value].args[..]) {
                (ExprKind::Binary(Operator::Mul, ..), &[a, b]) => Some([a, b]),
                _ => None,
            };
        let (mut operands, negated) = match factors(left) {
            Some([a, b]) => ([a, b, right.1], 2),
            None => factors(right).map(|[a, b]| ([a, b, left.1], 0))?,
        };
        let ty = self.b.ty(left.1);
        if operator == Operator::Sub {
            operands[negated] = self.b.push(Op::Unary(Unary::FNeg), ty, &[operands[negated]]);
        }
        Some(self.b.push(Op::MulAdd, ty, &operands))
    }

    /// The IR's `bool` as a value of `ty`: 1 in a scalar, and all bits in a vector.
    pub fn widen_truth(&mut self, holds: Value, ty: Type) -> Value {
        self.b.resize(holds, self.ir_type(ty), ty.is_vector())
    }

    /// The `bool` that `value` was widened from, if it was.
    fn narrow_truth(&self, mut value: Value) -> Option<Value> {
        while let Op::Cast(Cast::ZExt | Cast::SExt) = self.b.function[value].op {
            value = self.b.function[value].args[0];
        }
        self.b.ty(value).is_bool().then_some(value)
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        let compare = if self.b.ty(value).is_float() { Compare::FNe } else { Compare::Ne };
        self.narrow_truth(value).unwrap_or_else(|| self.b.compare_const(compare, value, 0))
    }

    /// Evaluates to the IR's `bool`.
    fn truth(&mut self, id: ExprId) -> Value {
        let expr = &self.program[id];
        match expr.kind {
            ExprKind::Compare(comparison, left, right) => {
                let (x, y) = (self.value(left), self.value(right));
                self.at(expr.pos);
                self.compare(comparison, x, y, self.program[left].ty.ty)
            }
            ExprKind::Logical(decisive, ..) => {
                let (operands, [decided, end]) = (self.logical_operands(id), [(); 2].map(|()| self.new_block()));
                let (last, first) = operands.split_last().expect("a chain has operands");
                self.branch_if_any(first, decisive, decided);
                let holds = self.truth(*last);
                self.b.jump(end, &[holds]);
                self.b.block = decided;
                let known = self.b.constant(ir::Type::BOOL, decisive.into());
                self.b.jump(end, &[known]);
                self.b.block = end;
                self.b.function.add_param(end, ir::Type::BOOL)
            }
            _ => {
                let value = self.value(id);
                self.at(expr.pos);
                self.is_nonzero(value)
            }
        }
    }

    fn compare(&mut self, comparison: Comparison, x: Value, y: Value, ty: Type) -> Value {
        let [equal, unequal, less, at_most] = match (ty.has_floats(), is_signed(ty)) {
            (true, _) => [Compare::FEq, Compare::FNe, Compare::FLt, Compare::FLe],
            (_, true) => [Compare::Eq, Compare::Ne, Compare::SLt, Compare::SLe],
            _ => [Compare::Eq, Compare::Ne, Compare::ULt, Compare::ULe],
        };
        let tested = self.narrow_truth(x).filter(|_| self.b.function.as_const(y) == Some(0));
        match (comparison, tested) {
            (Comparison::Eq, Some(holds)) => self.b.not(holds),
            (Comparison::Ne, Some(holds)) => holds,
            (Comparison::Eq, _) => self.b.compare(equal, x, y),
            (Comparison::Ne, _) => self.b.compare(unequal, x, y),
            (Comparison::Lt, _) => self.b.compare(less, x, y),
            (Comparison::Le, _) => self.b.compare(at_most, x, y),
            (Comparison::Gt, _) => self.b.compare(less, y, x),
            (Comparison::Ge, _) => self.b.compare(at_most, y, x),
        }
    }

    /// The operands of a chain of one logical operator.
    fn logical_operands(&self, id: ExprId) -> SmallVec<[ExprId; 4]> {
        let is_or = matches!(self.program[id].kind, ExprKind::Logical(true, ..));
        self.chain(id, |kind| match *kind {
            ExprKind::Logical(own, left, right) if own == is_or => Some((left, right)),
            _ => None,
        })
    }

    /// Goes to `target` as soon as the truth of an operand is `wanted`, and otherwise on in a new block.
    fn branch_if_any(&mut self, operands: &[ExprId], wanted: bool, target: Block) {
        for &operand in operands {
            let next = self.new_block();
            if wanted {
                self.branch(operand, target, next)
            } else {
                self.branch(operand, next, target)
            }
            self.b.block = next;
        }
    }

    /// Ends the block with a test of a scalar.
    pub fn branch(&mut self, id: ExprId, yes: Block, no: Block) {
        match self.program[id].kind {
            ExprKind::Constant(ref bits) if !self.program[id].ty.ty.has_floats() => {
                self.b.jump(if bits[0] != 0 { yes } else { no }, &[]);
            }
            ExprKind::Logical(decisive, ..) => {
                let operands = self.logical_operands(id);
                let (last, first) = operands.split_last().expect("a chain has operands");
                self.branch_if_any(first, decisive, if decisive { yes } else { no });
                self.branch(*last, yes, no);
            }
            ExprKind::Expected(x, usual) => {
                let rare = self.new_block();
                self.b.function[rare].cold = true;
                self.branch(x, if usual { yes } else { rare }, if usual { rare } else { no });
                self.b.block = rare;
                self.b.jump(if usual { no } else { yes }, &[]);
            }
            _ => {
                let holds = self.truth(id);
                self.b.branch(holds, yes, no);
            }
        }
    }

    fn conditional(&mut self, condition: ExprId, yes: ExprId, no: ExprId, ty: Type) -> Option<Value> {
        if self.program[condition].ty.ty.is_vector() {
            let (test, yes, no) = (self.value(condition), self.value(yes), self.value(no));
            let top_bits = self.narrow_truth(test).unwrap_or_else(|| self.b.compare_const(Compare::SLt, test, 0));
            return Some(self.b.select(top_bits, yes, no));
        }
        if self.is_free(yes) && self.is_free(no) {
            let (holds, yes, no) = (self.truth(condition), self.value(yes), self.value(no));
            return Some(self.b.select(holds, yes, no));
        }
        let [yes_block, no_block, end] = [(); 3].map(|()| self.new_block());
        self.branch(condition, yes_block, no_block);
        let record = ty.is_aggregate().then(|| self.temporary(ty));
        for (block, arm) in [(yes_block, yes), (no_block, no)] {
            self.b.block = block;
            let mut value = self.evaluate(arm);
            if let (Some(to), Some(from)) = (record, value.take_if(|_| record.is_some())) {
                self.store_at(to, ty.into(), from);
            }
            self.b.jump(end, value.as_slice());
        }
        self.b.block = end;
        record.or_else(|| (ty != Type::Void).then(|| self.b.function.add_param(end, self.ir_type(ty))))
    }

    /// Whether evaluating an expression that was not asked for costs nothing and cannot be noticed.
    fn is_free(&self, id: ExprId) -> bool {
        match self.program[id].kind {
            ExprKind::Constant(_) => true,
            ExprKind::Load(place) => {
                let ExprKind::Object(object) = self.program[place].kind else { return false };
                let ty = self.program[object].ty;
                ty.space() == crate::Space::Private && !ty.qualifiers.is_volatile && !ty.ty.is_aggregate()
            }
            _ => false,
        }
    }
}
