//! The text form: for tests, for dumps, and for storing the built-in library. It is not a stable format.
//!
//! Each line is words between spaces. Commas and brackets only help the eye.
//!
//! ```text
//! file "a.cl"
//! global g0 internal constant "table" size 8 align 4 bytes 0100000002
//! function f0 export "twice" (v0:global, v1:i32) void
//!   var var0 "sum" size 4 align 4
//!   place 0 3 5
//!   b0
//!     v2:i32 = load 4 v0 @0
//!     v3:i32 = add v2, 0x2:i32
//!     branch 0x1:bool -> b1 (v3) -> b1 (v1)
//!   b1 (v4:i32) cold
//!     store 4 v0, v4
//!     return
//! ```

mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::{print, print_function};

use crate::abi::MathFunction;
use crate::*;

const PLAIN: &[(&str, Op)] = &[
    ("mul_add", Op::MulAdd),
    ("fma", Op::Fma),
    ("has_fma", Op::HasFma),
    ("select", Op::Select),
    ("splat", Op::Splat),
    ("build", Op::Build),
    ("lifetime_start", Op::LifetimeStart),
    ("lifetime_end", Op::LifetimeEnd),
    ("fence", Op::Fence),
    ("barrier", Op::Barrier),
    ("printf", Op::Printf),
    ("call_host", Op::CallHost),
    ("add_nowrap", Op::NoWrap(Binary::Add)),
    ("sub_nowrap", Op::NoWrap(Binary::Sub)),
    ("mul_nowrap", Op::NoWrap(Binary::Mul)),
    ("in_private", Op::InSpace(Space::Private)),
    ("in_global", Op::InSpace(Space::Global)),
    ("in_constant", Op::InSpace(Space::Constant)),
    ("in_local", Op::InSpace(Space::Local)),
    ("in_generic", Op::InSpace(Space::Generic)),
];

/// The operation that a name spells in full, with no number after it.
pub fn op_from_name(name: &str) -> Option<Op> {
    let scan = |&scan: &Scan| Some(Op::Scan(scan, Binary::from_name(name.strip_prefix(scan.name())?)?));
    Binary::from_name(name)
        .map(Op::Binary)
        .or_else(|| Cast::from_name(name).map(Op::Cast))
        .or_else(|| Compare::from_name(name).map(Op::Compare))
        .or_else(|| PLAIN.iter().find(|(plain, _)| *plain == name).map(|(_, op)| op.clone()))
        .or_else(|| Unary::from_name(name).map(Op::Unary))
        .or_else(|| Atomic::from_name(name).map(Op::Atomic))
        .or_else(|| Geometry::from_name(name).map(Op::Geometry))
        .or_else(|| Query::from_name(name).map(Op::Query))
        .or_else(|| SubGroup::from_name(name).map(Op::SubGroup))
        .or_else(|| MathFunction::from_name(name).map(Op::Libm))
        .or_else(|| Service::from_name(name).map(Op::Service))
        .or_else(|| Hint::from_name(name).map(Op::Hint))
        .or_else(|| Simd::from_name(name).map(Op::Simd))
        .or_else(|| Scan::ALL.iter().find_map(scan))
}
