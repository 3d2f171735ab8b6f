//! Calls of functions, intrinsics and `printf`.

use lanecl_ir::{self as ir, Op, SubGroup, Value, Values};

use super::statement::Lowering;
use crate::c::ast::{ExprId, ExprKind, FunctionId};
use crate::c::source::Pos;
use crate::c::types::Type;
use crate::emit;

impl Lowering<'_, '_> {
    pub fn call(&mut self, function: FunctionId, args: &[ExprId], ty: Type, pos: Pos) -> Option<Value> {
        let record = ty.is_aggregate().then(|| self.temporary(ty));
        let mut values: Values = record.into_iter().collect();
        for &arg in args {
            let (value, expr) = (self.value(arg), &self.program[arg]);
            // The callee may change its parameter. What another call returned is no one else's.
            let needs_copy = expr.ty.ty.is_aggregate() && !matches!(expr.kind, ExprKind::Call(..));
            values.push(if needs_copy { self.copy(value, expr.ty.ty) } else { value });
        }
        let callee = self.unit.function(function, pos);
        if let Some(calls) = self.unit.calls.last_mut() {
            calls.push((callee, pos));
        }
        let op = if ty == self.program[function].result { Op::Call(callee) } else { Op::CallEach(callee) };
        let result = if record.is_some() { ir::Type::VOID } else { self.ir_type(ty) };
        self.at(pos);
        let value = self.b.push(op, result, &values);
        record.or((!result.is_void()).then_some(value))
    }

    pub fn intrinsic(&mut self, op: &Op, args: &[ExprId], ty: Type, pos: Pos) -> Option<Value> {
        let mut values = self.values(args);
        self.at(pos);
        let result = self.ir_type(ty);
        match op {
            Op::HasFma | Op::Compare(_) => {
                let holds = self.b.push(op.clone(), result.with_scalar(ir::Scalar::Bool), &values);
                return Some(self.widen_truth(holds, ty));
            }
            Op::SubGroup(SubGroup::Ballot) => values[0] = self.is_nonzero(values[0]),
            _ => {}
        }
        Some(self.b.push(op.clone(), result, &values)).filter(|_| !result.is_void())
    }

    pub fn printf(&mut self, args: &[ExprId], pos: Pos) -> Value {
        let values = self.values(args);
        self.at(pos);
        emit::printf(&mut self.b, values[0], &values[1..])
    }
}
