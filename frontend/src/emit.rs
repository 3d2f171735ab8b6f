//! Sequences of IR that both languages need.

use lanecl_ir::abi::PrintfArg;
use lanecl_ir::{self as ir, Builder, Cast, Compare, Op, Value};

use crate::{ImageKind, Scalar, Space};

pub fn space(space: Space) -> ir::Space {
    match space {
        Space::Private => ir::Space::Private,
        Space::Global => ir::Space::Global,
        Space::Local => ir::Space::Local,
        Space::Constant => ir::Space::Constant,
        Space::Generic => ir::Space::Generic,
    }
}

/// A `bool` is a byte that holds 0 or 1.
pub fn scalar_type(scalar: Scalar) -> ir::Type {
    match scalar {
        Scalar::Bool | Scalar::Char | Scalar::UChar => ir::Type::I8,
        Scalar::Short | Scalar::UShort => ir::Type::I16,
        Scalar::Int | Scalar::UInt => ir::Type::I32,
        Scalar::Long | Scalar::ULong => ir::Type::I64,
        Scalar::Half => ir::Type::F16,
        Scalar::Float => ir::Type::F32,
        Scalar::Double => ir::Type::F64,
    }
}

pub fn image_type(kind: ImageKind) -> ir::ImageType {
    match kind {
        ImageKind::D1 => ir::ImageType::Image1d,
        ImageKind::D1Array => ir::ImageType::Image1dArray,
        ImageKind::D1Buffer => ir::ImageType::Image1dBuffer,
        ImageKind::D2 => ir::ImageType::Image2d,
        ImageKind::D2Array => ir::ImageType::Image2dArray,
        ImageKind::D2Depth => ir::ImageType::Image2dDepth,
        ImageKind::D2ArrayDepth => ir::ImageType::Image2dArrayDepth,
        ImageKind::D3 => ir::ImageType::Image3d,
    }
}

pub fn access_qualifier(access: Option<crate::Access>) -> ir::AccessQualifier {
    match access {
        None => ir::AccessQualifier::None,
        Some(crate::Access::ReadOnly) => ir::AccessQualifier::ReadOnly,
        Some(crate::Access::WriteOnly) => ir::AccessQualifier::WriteOnly,
        Some(crate::Access::ReadWrite) => ir::AccessQualifier::ReadWrite,
    }
}

/// The same bits as another type. A 3-vector has the size of a 4-vector, but the IR's has only its lanes.
pub fn reinterpret(b: &mut Builder<'_>, mut value: Value, to: ir::Type) -> Value {
    let from = b.ty(value);
    if from.is_ptr() && to.is_ptr() {
        return b.cast(Cast::Space, value, to);
    }
    let is_padded = from.bytes() != to.bytes();
    if from.is_ptr() {
        value = b.cast(Cast::PtrToInt, value, ir::Type::I64);
    } else if from.lanes == 3 && is_padded {
        let zero = b.constant(from.lane(), 0);
        value = b.build(&[value, zero]);
    }
    if to.is_ptr() {
        let address = b.cast(Cast::Bitcast, value, ir::Type::I64);
        b.cast(Cast::IntToPtr, address, to)
    } else if to.lanes == 3 && is_padded {
        let wide = b.cast(Cast::Bitcast, value, to.with_lanes(4));
        b.shuffle(wide, 0..3)
    } else {
        b.cast(Cast::Bitcast, value, to)
    }
}

/// The lane of a vector at an index that is not constant.
pub fn pick_lane(b: &mut Builder<'_>, vector: Value, index: Value) -> Value {
    let first = b.extract(vector, 0);
    (1..b.ty(vector).lanes).fold(first, |picked, lane| {
        let (is_this, this) = (b.compare_const(Compare::Eq, index, lane.into()), b.extract(vector, lane));
        b.select(is_this, this, picked)
    })
}

/// A vector with `value` in the lane at an index that is not constant.
pub fn replace_lane(b: &mut Builder<'_>, vector: Value, index: Value, value: Value) -> Value {
    let ty = b.ty(vector);
    (0..ty.lanes).fold(vector, |vector, lane| {
        let (is_this, old) = (b.compare_const(Compare::Eq, index, lane.into()), b.extract(vector, lane));
        let new = b.select(is_this, value, old);
        b.push(Op::Insert(lane), ty, &[vector, new])
    })
}

/// A generic pointer as `to` if it points into that space, and otherwise null.
pub fn narrow_pointer(b: &mut Builder<'_>, pointer: Value, to: ir::Type) -> Value {
    let inside = b.push(Op::InSpace(to.space().unwrap_or(ir::Space::Generic)), ir::Type::BOOL, &[pointer]);
    let (cast, null) = (b.cast(Cast::Space, pointer, to), b.constant(to, 0));
    b.select(inside, cast, null)
}

/// Lays promoted arguments out in a private record, as [`PrintfArg`] describes, and prints them.
pub fn printf(b: &mut Builder<'_>, format: Value, args: &[Value]) -> Value {
    let header =
        |ty: ir::Type| PrintfArg { is_float: ty.is_float(), lane_bytes: ty.lane_bytes() as u8, lanes: ty.lanes as u8 };
    let headers: Vec<PrintfArg> = args.iter().map(|&value| header(b.ty(value))).collect();
    let size: usize = headers.iter().map(|header| 8 + header.padded_bytes()).sum();
    let record = b.function.add_variable("printf arguments", size.max(8) as u64, 8);
    let mut offset = 0;
    for (header, &value) in headers.iter().zip(args) {
        for (at, part) in [(offset, b.constant(ir::Type::I64, header.to_bits())), (offset + 8, value)] {
            let address = b.offset(record, at);
            b.store(address, part);
        }
        offset += 8 + header.padded_bytes() as i64;
    }
    let size = b.constant(ir::Type::I64, size as u64);
    b.push(Op::Printf, ir::Type::I32, &[format, record, size])
}
