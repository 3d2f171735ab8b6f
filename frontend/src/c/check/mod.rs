//! The rules of expressions. Each method checks its operands, converts them, and builds a typed expression, which is
//! a constant if they are.

mod access;
mod block;
mod builtin;
mod call;
mod convert;
mod fold;
mod intrinsic;
mod lint;
mod operator;
mod printf;
mod static_data;
mod strict;

use std::rc::Rc;

use lanecl_ir::Linkage;
use rustc_hash::FxHashMap;

pub use self::builtin::is_builtin;
use super::ast::{Data, Expr, ExprId, ExprKind, FunctionId, Object, ObjectId, Program, Stmt, Storage};
use super::diagnostics::{Failed, Result};
use super::source::Pos;
use super::token::Symbol;
use super::types::{Qualified, Type};
use super::{Context, Dialect};
use crate::{Library, Scalar, Space};

/// Bounds the recursion of all that walks an expression.
const MAX_DEPTH: u16 = 2000;

pub struct Checker<'a> {
    pub cx: &'a mut Context,
    pub dialect: Dialect,
    pub program: Program,
    /// Whether `a * b + c` may be fused here.
    pub contract: bool,
    /// The greatest depth of an expression since this was last cleared.
    pub deepest: u16,
    /// Whether what is being read may run. As in clang, only such code draws warnings about its values.
    pub reachable: bool,
    /// The last floating constant of the source, which unlike a folded expression has no reason to become an integer.
    pub last_literal: Option<ExprId>,
    /// The bytes of all initial values so far.
    data_bytes: u64,
    library: &'a dyn Library,
    /// The library's answers so far.
    builtins: FxHashMap<Symbol, Rc<[FunctionId]>>,
    blocks: block::Blocks,
}

impl<'a> Checker<'a> {
    pub fn new(cx: &'a mut Context, dialect: Dialect, library: &'a dyn Library) -> Self {
        let (program, builtins) = Default::default();
        Self {
            cx,
            dialect,
            program,
            contract: !dialect.is_library,
            deepest: 0,
            reachable: true,
            last_literal: None,
            data_bytes: 0,
            library,
            builtins,
            blocks: Default::default(),
        }
    }

    pub fn error<T>(&mut self, pos: Pos, message: impl Into<String>) -> Result<T> {
        Err(self.cx.log.error(pos, message))
    }

    pub fn name(&self, symbol: Symbol) -> Rc<str> {
        self.cx.names.text(symbol).clone()
    }

    /// A type in quotes, for a message.
    pub fn show(&self, ty: Type) -> String {
        format!("'{}'", self.program.types.display(ty, &self.cx.names))
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.program[expr].ty.ty
    }

    pub fn pos(&self, expr: ExprId) -> Pos {
        self.program[expr].pos
    }

    /// Where a pointer points when its type does not say.
    pub fn default_space(&self) -> Space {
        if self.dialect.generic_space { Space::Generic } else { Space::Private }
    }

    /// The size of a type that must have one.
    pub fn size_of(&mut self, ty: Type, pos: Pos) -> Result<u64> {
        self.program.types.size(ty).ok_or_else(|| self.cx.log.error(pos, format!("{} is incomplete", self.show(ty))))
    }

    /// Adds an expression that is no lvalue.
    pub fn add(&mut self, kind: ExprKind, ty: Type, pos: Pos) -> ExprId {
        let kind = self.fold(&kind, ty).map_or(kind, ExprKind::Constant);
        self.push(kind, ty.into(), pos, false)
    }

    fn push(&mut self, kind: ExprKind, ty: Qualified, pos: Pos, is_lvalue: bool) -> ExprId {
        let depth = self.depth(&kind);
        if depth > MAX_DEPTH {
            self.cx.log.fatal(pos, "this expression is nested too deeply");
        }
        self.deepest = self.deepest.max(depth);
        self.program.exprs.push(Expr { kind, ty, pos, is_lvalue, depth });
        ExprId(self.program.exprs.len() as u32 - 1)
    }

    fn depth(&self, kind: &ExprKind) -> u16 {
        use ExprKind::*;
        let above = |expr: &ExprId| self.program[*expr].depth.saturating_add(1);
        // A chain such as `a + b - c` is walked by a loop, so it may be of any length.
        let chain = |left: &ExprId, right| match (kind, &self.program[*left].kind) {
            (Binary(..) | Contractible(..), Binary(..) | Contractible(..)) | (Comma(..), Comma(..)) => {
                self.program[*left].depth.max(above(right))
            }
            (Logical(outer, ..), Logical(inner, ..)) if outer == inner => self.program[*left].depth.max(above(right)),
            _ => above(left).max(above(right)),
        };
        match kind {
            Constant(_) | Object(_) | Current => 0,
            Deref(x) | Member(x, _) | Swizzle(x, _) | Load(x) | AddressOf(x) | Convert(x) | Reinterpret(x) => above(x),
            Splat(x) | Negate(x) | ToSpace(x) | Expected(x, _) => above(x),

            Binary(_, x, y) | Contractible(_, x, y) | Logical(_, x, y) | Comma(x, y) => chain(x, y),
            Element(x, y) | Compare(_, x, y) | PointerAdd(x, y, _) | Assign(x, y) => above(x).max(above(y)),
            Update { target, value, .. } => above(target).max(above(value)),
            Conditional(x, y, z) => above(x).max(above(y)).max(above(z)),
            Vector(all) | Call(_, all) | Intrinsic(_, all) | Printf(all) => all.iter().map(above).max().unwrap_or(0),
            Literal(_, parts) => parts.iter().map(|(_, value)| above(value)).max().unwrap_or(0),
            Statements(statements, None) if matches!(statements[..], [] | [Stmt::Unreachable]) => 0,
            Statements(..) => self.deepest.saturating_add(1),
        }
    }

    /// A constant with these bits, cut to width, in each lane.
    pub fn constant(&mut self, bits: u64, ty: Type, pos: Pos) -> ExprId {
        let bits = ty.element().map_or(bits, |scalar| fold::truncate(bits, scalar));
        self.push(ExprKind::Constant(smallvec::smallvec![bits; ty.lanes().into()]), ty.into(), pos, false)
    }

    pub fn float(&mut self, value: f64, scalar: Scalar, pos: Pos) -> ExprId {
        self.constant(fold::float_bits(value, scalar), Type::Number(scalar, 1), pos)
    }

    /// The value of an integer constant.
    pub fn as_integer(&self, expr: ExprId) -> Option<i128> {
        match (&self.program[expr].kind, self.ty(expr)) {
            (ExprKind::Constant(bits), Type::Number(scalar, 1)) if !scalar.is_float() => {
                Some(fold::integer(bits[0], scalar))
            }
            _ => None,
        }
    }

    /// The value of an expression that must be an integer constant.
    pub fn integer(&mut self, expr: ExprId) -> Result<i128> {
        let value = self.value(expr)?;
        self.as_integer(value).ok_or_else(|| self.cx.log.error(self.pos(expr), "expected an integer constant"))
    }

    pub fn add_object(&mut self, name: Symbol, ty: Qualified, storage: Storage, pos: Pos) -> ObjectId {
        let align = self.program.types.align_of(ty);
        let object = Object { name, pos, ty, align, storage, data: None, address_taken: false, bypassed: false };
        self.program.objects.push(object);
        ObjectId(self.program.objects.len() as u32 - 1)
    }

    pub fn object(&mut self, id: ObjectId, pos: Pos) -> ExprId {
        self.push(ExprKind::Object(id), self.program[id].ty, pos, true)
    }

    /// An lvalue for new constant memory.
    pub fn constant_object(&mut self, name: &str, ty: Type, data: Data, pos: Pos) -> ExprId {
        let name = self.cx.names.intern(name);
        let ty = Qualified::from(ty).in_space(Space::Constant);
        let id = self.add_object(name, ty, Storage::Static(Linkage::Internal), pos);
        self.program[id].data = Some(Box::new(data));
        self.object(id, pos)
    }

    /// A string literal, from the bytes of its characters and its terminator.
    pub fn string(&mut self, bytes: Vec<u8>, character: Scalar, pos: Pos) -> ExprId {
        let length = bytes.len() as u64 / u64::from(character.bytes());
        let ty = self.program.types.array_of(Type::Number(character, 1), Some(length));
        self.constant_object("string literal", ty, bytes.into(), pos)
    }

    /// A new private variable with no name, which lives as long as the function runs.
    pub fn temporary(&mut self, ty: Type, pos: Pos) -> ExprId {
        let id =
            self.add_object(Symbol::default(), Qualified::from(ty).in_space(Space::Private), Storage::Automatic, pos);
        self.object(id, pos)
    }

    /// Gives an expression for a value that may be used many times, after those in `steps` have been evaluated.
    pub fn save(&mut self, value: ExprId, steps: &mut Vec<ExprId>) -> ExprId {
        if self.bits(value).is_some() {
            return value;
        }
        let (ty, pos) = (self.ty(value), self.pos(value));
        let place = self.temporary(ty, pos);
        steps.push(self.add(ExprKind::Assign(place, value), ty, pos));
        self.load(place)
    }

    /// Evaluates `steps` in order, and then `result`.
    pub fn sequence(&mut self, steps: Vec<ExprId>, result: ExprId) -> ExprId {
        let join = |left, right| self.add(ExprKind::Comma(left, right), self.ty(right), self.pos(right));
        steps.into_iter().chain([result]).reduce(join).unwrap_or(result)
    }

    pub fn compound_literal(&mut self, id: ObjectId, parts: super::ast::Initializer, pos: Pos) -> ExprId {
        self.push(ExprKind::Literal(id, parts), self.program[id].ty, pos, true)
    }

    pub fn wrong_count(&mut self, name: &str, expected: usize, given: usize, pos: Pos) -> Failed {
        let plural = if expected == 1 { "" } else { "s" };
        self.cx.log.error(pos, format!("'{name}' takes {expected} argument{plural}, not {given}"))
    }

    /// The arguments of a call that must have `N`.
    fn exactly<const N: usize>(&mut self, name: &str, args: &[ExprId], pos: Pos) -> Result<[ExprId; N]> {
        args.try_into().map_err(|_| self.wrong_count(name, N, args.len(), pos))
    }
}
