//! Built-in functions that no table of signatures could describe, and clang's `__builtin_*`.

use lanecl_ir::{Access, Binary, Op, Unary};

use super::Checker;
use crate::c::ast::{ExprId, ExprKind, Lanes, Operator, Stmt};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Punct, Symbol};
use crate::c::types::Type;
use crate::{Scalar, Space};

/// What follows `__builtin_` in a name that this file handles.
#[derive(Clone, Copy)]
enum Gnu<'a> {
    Expect,
    /// A hint that is safe to ignore.
    Ignored,
    Unreachable,
    IsConstant,
    Float(f64, Scalar),
    Count(Unary, Scalar),
    SwapBytes(Scalar),
    Rotate {
        left: bool,
        scalar: Scalar,
    },
    Memcpy,
    Memset,
    Shuffle,
    Magnitude,
    /// Combines a vector's lanes, or with a comparison chooses the one for which that holds against all others.
    Reduce(Punct),
    StringLength,
    CompareStrings,
    /// A function of the library, with its arguments converted to this type if one is given.
    Library(&'a str, Option<Scalar>),
}

/// The functions of C's `math.h` that OpenCL C has under the same name, with arguments of one type.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10 expm1 \
    fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb nextafter pow remainder rint round sin \
    sinh sqrt tan tanh tgamma trunc";

impl<'a> Gnu<'a> {
    fn from_name(name: &'a str) -> Option<Self> {
        use Scalar::{Double, Float, UChar, UInt, ULong, UShort};
        Some(match name {
            "expect" | "expect_with_probability" | "unpredictable" | "assume_aligned" | "annotation" | "launder" => {
                Self::Expect
            }
            "assume" | "assume_separate_storage" | "prefetch" => Self::Ignored,
            "unreachable" => Self::Unreachable,
            "constant_p" => Self::IsConstant,
            "inff" | "huge_valf" => Self::Float(f64::INFINITY, Float),
            "inf" | "huge_val" | "infl" | "huge_vall" => Self::Float(f64::INFINITY, Double),
            "nanf" | "nansf" => Self::Float(f64::NAN, Float),
            "nan" | "nans" => Self::Float(f64::NAN, Double),
            "clz" => Self::Count(Unary::Clz, UInt),
            "clzl" | "clzll" => Self::Count(Unary::Clz, ULong),
            "ctz" => Self::Count(Unary::Ctz, UInt),
            "ctzl" | "ctzll" => Self::Count(Unary::Ctz, ULong),
            "popcount" => Self::Count(Unary::Popcount, UInt),
            "popcountl" | "popcountll" => Self::Count(Unary::Popcount, ULong),
            "bswap16" => Self::SwapBytes(UShort),
            "bswap32" => Self::SwapBytes(UInt),
            "bswap64" => Self::SwapBytes(ULong),
            "memcpy" | "memcpy_inline" => Self::Memcpy,
            "memset" | "memset_inline" => Self::Memset,
            "strlen" => Self::StringLength,
            "strcmp" => Self::CompareStrings,
            "reduce_add" => Self::Reduce(Punct::Plus),
            "reduce_mul" => Self::Reduce(Punct::Star),
            "reduce_and" => Self::Reduce(Punct::Amp),
            "reduce_or" => Self::Reduce(Punct::Pipe),
            "reduce_xor" => Self::Reduce(Punct::Caret),
            "reduce_min" => Self::Reduce(Punct::Lt),
            "reduce_max" => Self::Reduce(Punct::Gt),
            "elementwise_abs" => Self::Magnitude,
            "elementwise_roundeven" | "elementwise_nearbyint" => Self::Library("rint", None),
            _ if name.starts_with("elementwise_") => {
                let name = name.trim_start_matches("elementwise_");
                let others = ["min", "max", "add_sat", "sub_sat", "popcount"];
                Self::Library(MATH.split(' ').chain(others).find(|&function| function == name)?, None)
            }
            "shufflevector" => Self::Shuffle,
            "isnan" | "isinf" | "isfinite" | "isnormal" | "signbit" => Self::Library(name, None),
            _ if name.starts_with("rotate") => {
                let (left, bits) = name.strip_prefix("rotateleft").map_or((false, name), |bits| (true, bits));
                let widths = [("8", UChar), ("16", UShort), ("32", UInt), ("64", ULong)];
                let bits = bits.trim_start_matches("rotateright");
                Self::Rotate { left, scalar: widths.into_iter().find(|(text, _)| *text == bits)?.1 }
            }
            _ => MATH.split(' ').find_map(|function| match name.strip_prefix(function)? {
                "" | "l" => Some(Self::Library(function, Some(Double))),
                "f16" => Some(Self::Library(function, Some(Scalar::Half))),
                "f" => Some(Self::Library(function, Some(Float))),
                _ => None,
            })?,
        })
    }
}

/// Whether [`Checker::special_call`] knows this `__builtin_*`.
pub fn is_builtin(name: &str) -> bool {
    name.strip_prefix("__builtin_").and_then(Gnu::from_name).is_some()
}

impl Checker<'_> {
    /// Calls a function that the program has not declared. The arguments are values.
    pub fn special_call(&mut self, symbol: Symbol, args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let name = &*self.name(symbol);
        if let Some(ty) = name.strip_prefix("as_").and_then(Type::number_named).filter(|&ty| self.device_has(ty)) {
            let [operand] = self.exactly(name, &args, pos)?;
            return self.reinterpret(operand, ty, pos);
        }
        if let Some(builtin) = name.strip_prefix("__builtin_").and_then(Gnu::from_name) {
            return self.gnu_builtin(builtin, name, args, pos);
        }
        match name {
            "printf" | "__builtin_printf" => self.printf(args, pos),
            "to_global" if self.dialect.generic_space => self.narrow_space(name, Space::Global, &args, pos),
            "to_local" if self.dialect.generic_space => self.narrow_space(name, Space::Local, &args, pos),
            "to_private" if self.dialect.generic_space => self.narrow_space(name, Space::Private, &args, pos),
            "read_pipe" | "write_pipe" if self.dialect.pipes && self.library.missing(name).is_none() => {
                self.pipe_transfer(name, args, pos)
            }
            "enqueue_kernel" if self.dialect.device_enqueue => self.enqueue_kernel(args, pos),
            "ndrange_1D" | "ndrange_2D" | "ndrange_3D" if self.dialect.device_enqueue => self.ndrange(name, args, pos),
            _ if let Some(question) = super::block::question(name)
                && self.dialect.device_enqueue
                && self.library.missing(name).is_none() =>
            {
                self.describe_block(name, question, args, pos)
            }
            _ if self.dialect.is_library && name.starts_with("__lanecl_") => self.intrinsic(name, args, pos),
            _ => self.call(symbol, &[], args, pos),
        }
    }

    fn narrow_space(&mut self, name: &str, space: Space, args: &[ExprId], pos: Pos) -> Result<ExprId> {
        let [pointer] = self.exactly(name, args, pos)?;
        let ty = self.ty(pointer);
        let Some(pointee) = self.program.types.pointee(ty).filter(|pointee| pointee.space() != Space::Constant) else {
            return self.error(pos, format!("'{name}' takes a generic pointer, not {}", self.show(ty)));
        };
        let generic = self.program.types.pointer_to(pointee.in_space(Space::Generic));
        let pointer = self.convert(pointer, generic);
        let ty = self.program.types.pointer_to(pointee.in_space(space));
        Ok(self.add(ExprKind::ToSpace(pointer), ty, pos))
    }

    /// The library's `__read_pipe` and `__write_pipe` take the size of a packet as one more argument.
    fn pipe_transfer(&mut self, name: &str, mut args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let types = &self.program.types;
        let packet = match args[..] {
            [pipe, .., pointer] => match (self.ty(pipe), types.pointee(self.ty(pointer))) {
                (Type::Pipe(packet, _), Some(given)) if types.target(packet).ty == given.ty => Some(given.ty),
                _ => None,
            },
            _ => None,
        };
        let Some(packet) = packet else {
            return self.error(pos, format!("'{name}' takes a pipe first, and last a pointer to its type of packet"));
        };
        let size = self.size_of(packet, pos)?;
        args.push(self.constant(size, Type::UINT, pos));
        let function = self.cx.names.intern(&format!("__{name}"));
        self.call(function, &[], args, pos)
    }

    fn gnu_builtin(&mut self, builtin: Gnu<'_>, name: &str, mut args: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let number = |scalar| Type::Number(scalar, 1);
        match builtin {
            Gnu::Expect => match args[..] {
                [x, usual] if name.ends_with("expect") && self.bits(x).is_none() && self.as_truth(usual).is_some() => {
                    Ok(self.add(ExprKind::Expected(x, self.as_truth(usual) == Some(true)), self.ty(x), pos))
                }
                _ => args.first().copied().ok_or_else(|| self.wrong_count(name, 2, 0, pos)),
            },
            Gnu::Ignored => Ok(self.add(ExprKind::Statements(Vec::new(), None), Type::Void, pos)),
            Gnu::Unreachable => {
                self.reachable = false;
                Ok(self.add(ExprKind::Statements(vec![Stmt::Unreachable], None), Type::Void, pos))
            }
            Gnu::IsConstant => {
                let [operand] = self.exactly(name, &args, pos)?;
                Ok(self.constant(self.is_static_value(operand).into(), Type::INT, pos))
            }
            Gnu::Float(value, scalar) => Ok(self.float(value, scalar, pos)),
            Gnu::Count(op, scalar) => {
                let count = self.operation(name, Op::Unary(op), &[number(scalar)], number(scalar), args, pos)?;
                Ok(self.convert(count, Type::INT))
            }
            Gnu::SwapBytes(scalar) => {
                let [operand] = self.exactly(name, &args, pos)?;
                let operand = self.coerce(operand, number(scalar), "initializing a parameter of type")?;
                let count = scalar.bytes() as u8;
                let bytes = self.reinterpret(operand, Type::Number(Scalar::UChar, count), pos)?;
                let swapped = self.select_lanes(bytes, (0..count).rev().collect(), pos);
                self.reinterpret(swapped, number(scalar), pos)
            }
            Gnu::Rotate { left, scalar } => {
                let ty = number(scalar);
                if !left && let Some(count) = args.get_mut(1) {
                    let (zero, given) = (self.constant(0, ty, pos), self.cast(*count, ty, pos)?);
                    *count = self.add(ExprKind::Binary(Operator::Sub, zero, given), ty, pos);
                }
                self.operation(name, Op::Binary(Binary::RotL), &[ty, ty], ty, args, pos)
            }
            Gnu::Memcpy | Gnu::Memset => {
                let [to, from, _] = self.exactly(name, &args, pos)?;
                let target = self.pointer_operand(name, to)?;
                let (op, source) = match builtin {
                    Gnu::Memcpy => {
                        (Op::Copy(Access::aligned(1)), self.pointer_operand(name, from).map(|_| self.ty(from))?)
                    }
                    _ => (Op::Fill(Access::aligned(1)), Type::CHAR),
                };
                if target.space() == Space::Constant {
                    return self.error(pos, "cannot write to the constant address space");
                }
                self.operation(name, op, &[self.ty(to), source, Type::ULONG], Type::Void, args, pos)
            }
            Gnu::Shuffle => self.shuffle_vector(&args, pos),
            Gnu::Magnitude => {
                let [operand] = self.exactly(name, &args, pos)?;
                let ty = self.ty(operand);
                let op = match ty.element() {
                    Some(scalar) if scalar.is_float() => Unary::FAbs,
                    Some(scalar) if scalar.is_signed() => Unary::Abs,
                    _ => return self.error(pos, format!("'{name}' takes signed or floating numbers")),
                };
                self.operation(name, Op::Unary(op), &[ty], ty, args, pos)
            }
            Gnu::Reduce(operator) => {
                let [vector] = self.exactly(name, &args, pos)?;
                self.reduce(name, operator, vector, pos)
            }
            Gnu::StringLength | Gnu::CompareStrings => {
                let strings: Option<Vec<_>> = args.iter().map(|&arg| self.constant_string(arg)).collect();
                match (builtin, strings.as_deref()) {
                    (Gnu::StringLength, Some([text])) => Ok(self.constant(text.len() as u64, Type::ULONG, pos)),
                    (Gnu::CompareStrings, Some([a, b])) => Ok(self.constant(a.cmp(b) as i64 as u64, Type::INT, pos)),
                    _ => self.error(pos, format!("'{name}' is supported only on constant strings")),
                }
            }
            Gnu::Library(function, scalar) => {
                if let Some(scalar) = scalar {
                    for arg in &mut args {
                        *arg = self.coerce(*arg, number(scalar), "initializing a parameter of type")?;
                    }
                }
                let function = self.cx.names.intern(function);
                self.call(function, &[], args, pos)
            }
        }
    }

    fn reduce(&mut self, name: &str, operator: Punct, vector: ExprId, pos: Pos) -> Result<ExprId> {
        let ty = self.ty(vector);
        if !ty.is_vector() {
            return self.error(pos, format!("'{name}' takes a vector, not {}", self.show(ty)));
        }
        let mut steps = Vec::new();
        let vector = self.save(vector, &mut steps);
        let mut result = self.select_lanes(vector, Lanes::from_slice(&[0]), pos);
        for index in 1..ty.lanes() {
            let lane = self.select_lanes(vector, Lanes::from_slice(&[index]), pos);
            result = match operator {
                Punct::Lt | Punct::Gt => {
                    let names = if operator == Punct::Lt { ["min", "fmin"] } else { ["max", "fmax"] };
                    let function = self.cx.names.intern(names[usize::from(ty.has_floats())]);
                    self.call(function, &[], vec![result, lane], pos)?
                }
                _ => {
                    // Integers wrap.
                    let left = if ty.has_floats() { result } else { self.convert(result, Type::ULONG) };
                    let combined = self.binary(operator, left, lane, pos)?;
                    self.convert(combined, ty.with_lanes(1))
                }
            };
        }
        Ok(self.sequence(steps, result))
    }

    fn shuffle_vector(&mut self, args: &[ExprId], pos: Pos) -> Result<ExprId> {
        let (a, b, indices) = match *args {
            [a, b, ref indices @ ..]
                if self.ty(a).is_vector() && self.ty(a) == self.ty(b) && matches!(indices.len(), 1..=4 | 8 | 16) =>
            {
                (a, b, indices)
            }
            _ => return self.error(pos, "'__builtin_shufflevector' takes two vectors of one type, then the indices"),
        };
        let joined = self.ty(a).with_lanes(2 * self.ty(a).lanes());
        let mut lanes = Lanes::new();
        for &index in indices {
            match self.integer(index)? {
                -1 => lanes.push(0),
                lane if (0..joined.lanes().into()).contains(&lane) => lanes.push(lane as u8),
                _ => return self.error(self.pos(index), "this index is past the end of both vectors"),
            }
        }
        let both = self.add(ExprKind::Vector(vec![a, b]), joined, pos);
        Ok(self.select_lanes(both, lanes, pos))
    }
}
