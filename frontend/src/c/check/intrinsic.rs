//! `__lanecl_NAME`: the IR's operations, as the built-in library calls them.

use lanecl_ir::text::op_from_name;
use lanecl_ir::{Atomic, Hint, Op, SubGroup};

use super::Checker;
use crate::Scalar;
use crate::c::ast::{ExprId, ExprKind};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::types::{Qualified, Type};

impl Checker<'_> {
    /// An operation on numbers takes the type of its first vector operand, or else of its first operand, without
    /// promotion. That the operation suits the type is left to the IR's verifier.
    pub(super) fn intrinsic(&mut self, name: &str, mut args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        const UINT: Type = Type::UINT;
        const ULONG: Type = Type::ULONG;
        let short_name = name.trim_start_matches("__lanecl_");
        let width = |prefix| short_name.strip_prefix(prefix)?.parse().ok().filter(|n| matches!(n, 2..=4 | 8 | 16));
        if let Some(lanes) = width("load") {
            let [pointer] = self.exactly(name, &args, pos)?;
            let place = self.elements_at(name, pointer, lanes, pos)?;
            return self.value(place);
        }
        if let Some(lanes) = width("store") {
            let [value, pointer] = self.exactly(name, &args, pos)?;
            let place = self.elements_at(name, pointer, lanes, pos)?;
            return self.assign(place, value, pos);
        }
        let Some(op) = op_from_name(short_name) else { return self.error(pos, format!("unknown intrinsic '{name}'")) };
        let types = args.iter().map(|&arg| self.ty(arg));
        let ty = types.clone().find(|ty| ty.is_vector()).or(types.clone().next()).unwrap_or(Type::INT);
        let (params, result): (&[Type], Type) = match op {
            Op::Atomic(atomic) => return self.atomic(name, atomic, args, pos),
            Op::Unary(_) | Op::Scan(..) => (&[ty], ty),
            Op::Binary(_) | Op::NoWrap(_) => (&[ty, ty], ty),
            Op::Compare(_) => (&[ty, ty], ty.truth()),
            Op::MulAdd | Op::Fma => (&[ty, ty, ty], ty),
            Op::Hint(Hint::ImageAccess) => (&[ty, UINT, UINT, UINT, UINT], Type::Void),
            Op::Hint(Hint::ImageType) => (&[ty, UINT, UINT], Type::Void),
            Op::Hint(Hint::AsyncCopy) => (&[ty, ty, ULONG, ULONG, ULONG, ULONG, ULONG], ULONG),
            Op::Hint(Hint::AsyncWait) => (&[ULONG, ULONG], Type::Void),
            Op::Service(_) => {
                let params: Vec<Type> = types.map(|ty| if ty.is_pointer() { ty } else { Type::LONG }).collect();
                return self.operation(name, op, &params, Type::LONG, args, pos);
            }
            Op::HasFma => (&[], Type::BOOL),
            Op::Fence => (&[UINT, UINT, UINT], Type::Void),
            Op::Geometry(_) => (&[UINT], Type::ULONG),
            Op::Query(_) => (&[], UINT),
            Op::SubGroup(SubGroup::Shuffle) => (&[ty, UINT], ty),
            Op::SubGroup(SubGroup::Ballot) => (&[Type::BOOL], Type::ULONG),
            Op::Libm(_) => {
                if args.len() == 1 {
                    args.push(self.constant(0, Type::DOUBLE, pos));
                }
                (&[Type::DOUBLE, Type::DOUBLE], Type::DOUBLE)
            }
            Op::Barrier | Op::SubGroup(SubGroup::Barrier) => (&[UINT, UINT], Type::Void),
            _ => return self.error(pos, format!("'{short_name}' has no intrinsic; write it in C")),
        };
        self.operation(name, op, params, result, args, pos)
    }

    /// An operation of the IR, called like a function of `params`.
    pub(super) fn operation(
        &mut self,
        name: &str,
        op: Op,
        params: &[Type],
        result: Type,
        mut args: Vec<ExprId>,
        pos: Pos,
    ) -> Result<ExprId> {
        if args.len() != params.len() {
            return Err(self.wrong_count(name, params.len(), args.len(), pos));
        }
        for (arg, &param) in args.iter_mut().zip(params) {
            *arg = self.coerce(*arg, param, "initializing a parameter of type")?;
        }
        Ok(self.add(ExprKind::Intrinsic(Box::new(op), args), result, pos))
    }

    /// What an argument that must be a pointer points to.
    pub(super) fn pointer_operand(&mut self, name: &str, pointer: ExprId) -> Result<Qualified> {
        let pointee = self.program.types.pointee(self.ty(pointer));
        pointee.ok_or_else(|| self.cx.log.error(self.pos(pointer), format!("'{name}' takes a pointer here")))
    }

    /// The lvalue of `lanes` elements that start at `pointer`.
    fn elements_at(&mut self, name: &str, pointer: ExprId, lanes: u8, pos: Pos) -> Result<ExprId> {
        let element = self.pointer_operand(name, pointer)?;
        let vector = element.with_type(element.ty.with_lanes(lanes)).aligned(self.program.types.align_of(element));
        let ty = self.program.types.pointer_to(vector);
        let pointer = self.convert(pointer, ty);
        self.deref(pointer, pos)
    }

    /// The operands and the result have the type pointed to. Floating values go through as their bits.
    fn atomic(&mut self, name: &str, op: Atomic, mut args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let Some(&pointer) = args.first() else { return Err(self.wrong_count(name, 3, 0, pos)) };
        let scalar = match self.pointer_operand(name, pointer)?.ty {
            Type::Number(scalar, 1) | Type::Atomic(scalar) => scalar,
            Type::AtomicFlag => Scalar::Int,
            ty => return self.error(pos, format!("'{name}' cannot act on {}", self.show(ty))),
        };
        let (ty, word) = (Type::Number(scalar, 1), Type::Number(scalar.signed_integer(), 1));
        let count = match op {
            Atomic::Load => 0,
            Atomic::CompareExchange => 2,
            _ => 1,
        };
        for operand in args.iter_mut().skip(1).take(count) {
            let value = self.coerce(*operand, ty, "initializing a parameter of type")?;
            *operand = self.reinterpret(value, word, pos)?;
        }
        let params = [&[self.ty(pointer)], &[word, word][..count], &[Type::UINT, Type::UINT]].concat();
        if op == Atomic::Store {
            return self.operation(name, Op::Atomic(op), &params, Type::Void, args, pos);
        }
        let old = self.operation(name, Op::Atomic(op), &params, word, args, pos)?;
        self.reinterpret(old, ty, pos)
    }
}
