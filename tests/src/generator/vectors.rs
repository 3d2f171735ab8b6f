//! Expressions of every type and width, with the built-in functions whose results the specification fixes exactly.

use std::fmt;

use super::{Dialect, Generator};
use crate::Random;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Signed,
    Unsigned,
    Float,
}

/// A scalar is a vector of width 1.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vector {
    class: Class,
    bits: u32,
    width: usize,
}

impl Vector {
    pub(super) fn any(random: &mut Random, dialect: Dialect) -> Self {
        let class = random.pick(&[Class::Signed, Class::Unsigned, Class::Float]);
        let sizes: &[u32] = match class {
            Class::Float if dialect == Dialect::Full => &[16, 32, 32, 64],
            Class::Float => &[32, 64],
            _ => &[8, 16, 32, 64],
        };
        Self { class, bits: random.pick(sizes), width: random.pick(&[1, 1, 2, 2, 3, 3, 4, 4, 8, 16]) }
    }

    fn of(self, class: Class) -> Self {
        Self { class, ..self }
    }

    fn lane(self) -> Self {
        Self { width: 1, ..self }
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names =
            if self.class == Class::Float { ["", "half", "float", "double"] } else { ["char", "short", "int", "long"] };
        let sign = if self.class == Class::Unsigned { "u" } else { "" };
        let width = if self.width == 1 { String::new() } else { self.width.to_string() };
        write!(out, "{sign}{}{width}", names[self.bits.ilog2() as usize - 3])
    }
}

/// A scalar's bits, but for those that the specification leaves open: a NaN's, and the sign of a zero.
fn bits_of(scalar: &str, ty: Vector) -> String {
    match ty.class {
        Class::Float => format!("(ulong)(isnan({scalar}) ? 0 : as_{}(({ty})({scalar} + 0)))", ty.of(Class::Unsigned)),
        _ => format!("(ulong){scalar}"),
    }
}

fn component(vector: &str, ty: Vector, lane: usize) -> String {
    if ty.width == 1 { vector.into() } else { format!("{vector}.s{lane:x}") }
}

impl Generator<'_> {
    pub(super) fn declare_vectors(&mut self) -> String {
        // An initialiser must not read a variable that is yet to come.
        let vectors = std::mem::take(&mut self.vectors);
        let text = (0..).zip(&vectors).map(|(index, &ty)| format!("{ty} t{index} = {};\n", self.loaded(ty))).collect();
        self.vectors = vectors;
        text
    }

    pub(super) fn observe_vectors(&self) -> Vec<String> {
        let observe = |(index, &ty): (usize, &Vector)| {
            let line = |lane| {
                format!(
                    "sum = sum * 41 + {} % 0xfffffffbul;\n",
                    bits_of(&component(&format!("t{index}"), ty, lane), ty.lane())
                )
            };
            (0..ty.width).map(line).collect()
        };
        self.vectors.iter().enumerate().map(observe).collect()
    }

    pub(super) fn assign_vector(&mut self) -> String {
        let index = self.random.below(self.vectors.len());
        let ty = self.vectors[index];
        let halves = Vector { width: ty.width / 2, ..ty };
        let (part, ty) = match self.random.below(5) {
            0 if ty.width.is_multiple_of(2) => (self.random.pick(&[".lo", ".hi", ".odd", ".even"]), halves),
            1 if ty.width >= 3 => (".zx", Vector { width: 2, ..ty }),
            _ => ("", ty),
        };
        format!("t{index}{part} = {};\n", self.vector(ty, 3))
    }

    /// A `ulong` from one lane of some expression.
    pub(super) fn lane(&mut self, depth: u32) -> String {
        let ty = Vector::any(&mut self.random, self.dialect);
        let (vector, lane) = (self.vector(ty, depth), self.random.below(ty.width));
        format!("({{ {} z = {}; {}; }})", ty.lane(), component(&vector, ty, lane), bits_of("z", ty.lane()))
    }

    fn vector(&mut self, ty: Vector, depth: u32) -> String {
        let text = self.node("3", |this| match this.random.below(8) {
            _ if depth == 0 => this.vector_leaf(ty),
            0 => this.converted(ty, depth),
            1 => this.compared(ty, depth),
            _ if ty.class == Class::Float => this.float_operation(ty, depth),
            _ => this.integer_operation(ty, depth),
        });
        format!("(({ty})({text}))")
    }

    fn operands(&mut self, ty: Vector, depth: u32) -> [String; 3] {
        [depth - 1, self.random.below(depth as usize) as u32, 0].map(|depth| self.vector(ty, depth))
    }

    fn loaded(&mut self, ty: Vector) -> String {
        let stored = if ty.class == Class::Float { Vector { bits: 16, ..ty.of(Class::Signed) } } else { ty };
        let (index, words) = (self.index(), format!("(global const {} *)in", stored.lane()));
        let loaded = if ty.width == 1 {
            format!("({words})[{index}]")
        } else {
            format!("vload{}((uint)({index}) % 1024, {words})", ty.width)
        };
        if ty == stored { loaded } else { format!("convert_{ty}({loaded}) * ({})0.0625f", ty.lane()) }
    }

    fn vector_leaf(&mut self, ty: Vector) -> String {
        if self.vectors.is_empty() || self.random.below(3) == 0 {
            return if self.random.below(2) == 0 {
                self.loaded(ty)
            } else {
                format!("({})(short){}", ty.lane(), self.value(0))
            };
        }
        let index = self.random.below(self.vectors.len());
        let (name, from) = (format!("t{index}"), self.vectors[index]);
        let mut lanes = || String::from_iter((0..ty.width).map(|_| format!("{:x}", self.random.below(from.width))));
        let resized = Vector { width: ty.width, ..from };
        let moved = match from.width {
            _ if from == ty => return name,
            1 => format!("({resized})({name})"),
            _ => format!("{name}.s{}", lanes()),
        };
        self.convert(&moved, resized, ty)
    }

    fn convert(&mut self, text: &str, from: Vector, to: Vector) -> String {
        let saturates = to.class != Class::Float && (from.class == Class::Float || self.random.below(2) == 0);
        let has_rounding = from.class == Class::Float || to.class == Class::Float;
        let rounding = if has_rounding { self.random.pick(&["", "", "_rte", "_rtz", "_rtp", "_rtn"]) } else { "" };
        format!("convert_{to}{}{rounding}({text})", if saturates { "_sat" } else { "" })
    }

    fn as_wide_as(&mut self, ty: Vector) -> Vector {
        Vector { width: ty.width, ..Vector::any(&mut self.random, self.dialect) }
    }

    fn converted(&mut self, ty: Vector, depth: u32) -> String {
        let from = self.as_wide_as(ty);
        let operand = self.vector(from, depth - 1);
        self.convert(&operand, from, ty)
    }

    fn compared(&mut self, ty: Vector, depth: u32) -> String {
        let compared = self.as_wide_as(ty);
        let ([x, y, _], [a, b, _]) = (self.operands(compared, depth), self.operands(ty, depth));
        let test = format!(
            "convert_{}({x} {} {y})",
            ty.of(Class::Signed),
            self.random.pick(&["<", "<=", ">", ">=", "==", "!="])
        );
        match self.random.below(3) {
            0 => format!("{test} ? {a} : {b}"),
            1 => format!("select({a}, {b}, {test})"),
            _ => format!("convert_{ty}({test})"),
        }
    }

    fn float_operation(&mut self, ty: Vector, depth: u32) -> String {
        let [a, b, c] = self.operands(ty, depth);
        match self.random.below(8) {
            0..=2 => format!("{a} {} {b}", self.random.pick(&["+", "-", "*"])),
            3 => format!("{a} / ({ty})(fabs({b}) + 1)"),
            4 => format!("fma({a}, {b}, {c})"),
            5 => format!("{}({a}, {b})", self.random.pick(&["fmin", "fmax", "fdim"])),
            _ => {
                format!("{}({a})", self.random.pick(&["-", "fabs", "floor", "ceil", "rint", "trunc", "round", "sqrt"]))
            }
        }
    }

    fn integer_operation(&mut self, ty: Vector, depth: u32) -> String {
        let ([a, b, c], unsigned) = (self.operands(ty, depth), ty.of(Class::Unsigned));
        // A scalar would be promoted to `int`, and could overflow.
        let wrapping = if ty.width == 1 { Vector { bits: ty.bits.max(32), ..unsigned } } else { unsigned };
        const BINARY: &[&str] = &["add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate", "min", "max"];
        match self.random.below(12) {
            0..=2 => format!(
                "convert_{ty}(convert_{wrapping}({a}) {} convert_{wrapping}({b}))",
                self.random.pick(&["+", "-", "*", "<<"])
            ),
            3 => format!("{a} {} {b}", self.random.pick(&["&", "|", "^", ">>"])),
            4 => format!("{a} {} ({b} & ({ty})(63) | ({ty})(2))", self.random.pick(&["/", "%"])),
            5 => format!("{a} {} ({ty})({})", self.random.pick(&["/", "%", ">>"]), self.random.pick(&[3, 4, 7, 100])),
            6 => format!("{}({a})", self.random.pick(&["~", "clz", "ctz", "popcount"])),
            7 => format!("as_{ty}(abs_diff(as_{unsigned}({a}), as_{unsigned}({b})))"),
            // Intel's `mad_sat` of `uint` and `long` misses overflows, so it could not settle a dispute.
            8 if self.dialect == Dialect::Portable && ty.bits >= 32 => format!("bitselect({a}, {b}, {c})"),
            8 => format!("{}({a}, {b}, {c})", self.random.pick(&["bitselect", "mad_sat", "select"])),
            9 if ty.width.is_multiple_of(2) => format!("shuffle2({a}, {b}, as_{unsigned}({c}))"),
            _ => format!("{}({a}, {b})", self.random.pick(BINARY)),
        }
    }
}
