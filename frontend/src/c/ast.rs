//! A checked program. Names are resolved, conversions are explicit, and constants are folded.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use lanecl_ir as ir;
use smallvec::SmallVec;

use super::source::Pos;
use super::token::Symbol;
use super::types::{Qualified, Type, Types};
use crate::Widths;

#[derive(Default)]
pub struct Program {
    pub types: Types,
    pub exprs: Vec<Expr>,
    pub objects: Vec<Object>,
    pub functions: Vec<Function>,
    /// The functions that only a call has declared, each with the error for reaching it.
    pub undeclared: rustc_hash::FxHashMap<FunctionId, String>,
}

macro_rules! arena {
    ($($id:ident: $item:ident in $field:ident,)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $id(pub u32);

        impl Index<$id> for Program {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    )*};
}

arena! {
    ExprId: Expr in exprs,
    ObjectId: Object in objects,
    FunctionId: Function in functions,
}

/// A variable, a parameter, a compound literal or a string.
pub struct Object {
    pub name: Symbol,
    pub pos: Pos,
    pub ty: Qualified,
    pub align: u32,
    pub storage: Storage,
    /// The initial value of a static object, or the value of a `const` one if that is known.
    pub data: Option<Box<Data>>,
    pub address_taken: bool,
    /// Whether a jump may enter its scope past its declaration.
    pub bypassed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Automatic,
    /// One for the program or, in `local` memory, for the work-group. In `private` memory, a table that never changes.
    Static(ir::Linkage),
}

/// The first bytes of an object; the rest are zero.
#[derive(Clone, Default)]
pub struct Data {
    pub bytes: Arc<Vec<u8>>,
    /// The pointers among them: by its offset, the object and displacement that each points to.
    pub addresses: BTreeMap<u64, (ObjectId, i64)>,
}

impl From<Vec<u8>> for Data {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), addresses: BTreeMap::new() }
    }
}

/// Values for the parts of an object at these offsets, in order. An aggregate's other parts are zero.
pub type Initializer = Vec<(u64, ExprId)>;

pub struct Function {
    pub name: Symbol,
    pub pos: Pos,
    pub params: Vec<Type>,
    pub result: Type,
    /// As it will be once the function is defined.
    pub linkage: ir::Linkage,
    pub inline: ir::Inline,
    pub overloadable: bool,
    pub never_returns: bool,
    pub is_deprecated: bool,
    pub widths: Widths,
    /// The library's name for a built-in.
    pub symbol: Option<String>,
    pub kernel: Option<Box<ir::KernelInfo>>,
    pub body: Option<Box<Body>>,
}

impl Function {
    /// A declaration with no attributes.
    pub fn new(name: Symbol, params: Vec<Type>, result: Type, linkage: ir::Linkage, pos: Pos) -> Self {
        Self {
            name,
            pos,
            params,
            result,
            linkage,
            inline: ir::Inline::Auto,
            overloadable: false,
            never_returns: false,
            is_deprecated: false,
            widths: Widths::Declared,
            symbol: None,
            kernel: None,
            body: None,
        }
    }
}

pub struct Body {
    pub params: Vec<ObjectId>,
    pub statements: Vec<Stmt>,
    pub labels: usize,
}

/// The bits of each lane.
pub type Bits = SmallVec<[u64; 1]>;
pub type Lanes = SmallVec<[u8; 16]>;

pub struct Expr {
    pub kind: ExprKind,
    /// Only an lvalue has qualifiers.
    pub ty: Qualified,
    pub pos: Pos,
    pub is_lvalue: bool,
    /// How deep a walk of this expression recurses.
    pub depth: u16,
}

pub enum ExprKind {
    Constant(Bits),

    Object(ObjectId),
    /// A compound literal, which is initialised each time that it is evaluated.
    Literal(ObjectId, Initializer),
    Deref(ExprId),
    /// The part of a struct or union at an offset. This and the next two are lvalues if their operand is.
    Member(ExprId, u64),
    /// Lane 3 of a 3-vector may be named, and has no value.
    Swizzle(ExprId, Lanes),
    /// A vector's lane, by an index that is not constant.
    Element(ExprId, ExprId),

    /// The value of an lvalue.
    Load(ExprId),
    AddressOf(ExprId),
    /// To the expression's type, with as many lanes.
    Convert(ExprId),
    Reinterpret(ExprId),
    Splat(ExprId),
    /// Scalars and vectors, joined.
    Vector(Vec<ExprId>),

    Negate(ExprId),
    /// Both operands have the expression's type.
    Binary(Operator, ExprId, ExprId),
    /// A floating addition or subtraction that may fuse with a multiplication.
    Contractible(Operator, ExprId, ExprId),
    Compare(Comparison, ExprId, ExprId),
    /// `||` if the flag is set, else `&&`: the flag is the value of the left operand that decides the result.
    Logical(bool, ExprId, ExprId),
    /// A pointer, plus a `long` times a number of bytes.
    PointerAdd(ExprId, ExprId, i64),
    /// A vector condition evaluates both arms, and chooses by the top bit of each lane.
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    /// An integer, and whether the source expects it to be other than zero.
    Expected(ExprId, bool),

    Assign(ExprId, ExprId),
    /// Stores `value`, which is computed from [`ExprKind::Current`].
    Update {
        target: ExprId,
        value: ExprId,
        yields_old: bool,
    },
    /// What the target of the innermost update holds.
    Current,

    /// If the expression is a vector and the function's result is not, it is called on each lane.
    Call(FunctionId, Vec<ExprId>),
    Intrinsic(Box<ir::Op>, Vec<ExprId>),
    /// The format, then the arguments.
    Printf(Vec<ExprId>),
    /// `to_global` and its like.
    ToSpace(ExprId),
    /// GNU's `({ ... })`, and the last expression if it gives the value.
    Statements(Vec<Stmt>, Option<ExprId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// What a program asks of a loop.
#[derive(Clone, Copy, Debug)]
pub enum Unroll {
    Full,
    By(u32),
}

pub enum Stmt {
    Expr(ExprId),
    Declare(ObjectId, Option<Initializer>),
    Block(Vec<Stmt>),
    /// An `if` with all its `else if`s, and what runs when no condition holds.
    If(Vec<(ExprId, Stmt)>, Option<Box<Stmt>>),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    /// Marks the statement after it.
    Label(Label),
    Goto(Label),
    Break,
    Continue,
    Return(Option<ExprId>),
    Unreachable,
}

pub struct Loop {
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub body: Stmt,
    /// False for `do`.
    pub tests_first: bool,
    pub unroll: Option<Unroll>,
}

pub struct Switch {
    pub value: ExprId,
    pub cases: Vec<Case>,
    pub default: Option<Label>,
    pub body: Stmt,
}

pub struct Case {
    pub low: i128,
    /// Differs from `low` in GNU's `case 1 ... 9`.
    pub high: i128,
    pub label: Label,
    pub pos: Pos,
}
