//! The value of an operation on constants, one lane at a time.

use lanecl_ir::*;

pub fn to_f64(ty: Type, bits: u64) -> f64 {
    match ty.scalar {
        Scalar::F16 => half::to_f64(bits as u16),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds once, to nearest even.
pub fn from_f64(ty: Type, x: f64) -> u64 {
    match ty.scalar {
        Scalar::F16 => half::from_f64(x).into(),
        Scalar::F32 => (x as f32).to_bits().into(),
        _ => x.to_bits(),
    }
}

/// One lane of the result, where `from` is the first operand's type. `None` if it cannot be known yet.
pub fn lane(op: &Op, ty: Type, from: Type, args: &[u64], fma: Option<bool>) -> Option<u64> {
    let bits = match (op, args) {
        (Op::Unary(op), &[x]) => unary(*op, ty, x),
        (Op::Binary(op) | Op::NoWrap(op), &[x, y]) => binary(*op, ty, x, y),
        (Op::MulAdd, &[x, y, z]) if ty.scalar == Scalar::F16 => {
            let [x, y, z] = [x, y, z].map(|bits| to_f64(ty, bits) as f32);
            from_f64(ty, (x * y + z).into())
        }
        (Op::MulAdd, &[x, y, z]) if !fma? => binary(Binary::FAdd, ty, binary(Binary::FMul, ty, x, y), z),
        (Op::MulAdd | Op::Fma, &[x, y, z]) => fused(ty, [x, y, z].map(|bits| to_f64(ty, bits))),
        (Op::Compare(op), &[x, y]) => compare(*op, from, x, y).into(),
        (Op::Select, &[test, x, y]) => [y, x][test as usize],
        (Op::Cast(op), &[x]) => cast(*op, from, ty, x),
        (Op::PtrAdd(scale), &[pointer, index]) => pointer.wrapping_add(index.wrapping_mul(*scale as u64)),
        _ => return None,
    };
    Some(bits & ty.lane_mask())
}

fn fused(ty: Type, [x, y, z]: [f64; 3]) -> u64 {
    match ty.scalar {
        Scalar::F32 => (x as f32).mul_add(y as f32, z as f32).to_bits().into(),
        _ => from_f64(ty, x.mul_add(y, z)),
    }
}

fn unary(op: Unary, ty: Type, x: u64) -> u64 {
    let sign = 1 << (ty.lane_bits() - 1);
    let float = |function: fn(f64) -> f64| from_f64(ty, function(to_f64(ty, x)));
    match op {
        Unary::Abs => ty.signed(x).unsigned_abs(),
        Unary::Clz => (x.leading_zeros() - (64 - ty.lane_bits())).into(),
        Unary::Ctz => x.trailing_zeros().min(ty.lane_bits()).into(),
        Unary::Popcount => x.count_ones().into(),
        Unary::FNeg => x ^ sign,
        Unary::FAbs => x & !sign,
        Unary::Sqrt => float(f64::sqrt),
        Unary::Floor => float(f64::floor),
        Unary::Ceil => float(f64::ceil),
        Unary::RoundToZero => float(f64::trunc),
        Unary::RoundToEven => float(f64::round_ties_even),
    }
}

fn binary(op: Binary, ty: Type, x: u64, y: u64) -> u64 {
    let width = ty.lane_bits();
    let (a, b) = (ty.signed(x), ty.signed(y));
    let count = (y % u64::from(width)) as u32;
    // A double has over twice the digits of a narrower float, so rounding twice does no harm to these four.
    let (p, q) = if op.is_float() { (to_f64(ty, x), to_f64(ty, y)) } else { (0.0, 0.0) };
    let divisor = if b == 0 { 1 } else { b };
    match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::SDiv => a.wrapping_div(divisor) as u64,
        Binary::UDiv => x / y.max(1),
        Binary::SRem => a.wrapping_rem(divisor) as u64,
        Binary::URem => x % y.max(1),
        Binary::SMulHi => ((i128::from(a) * i128::from(b)) >> width) as u64,
        Binary::UMulHi => ((u128::from(x) * u128::from(y)) >> width) as u64,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << count,
        Binary::LShr => x >> count,
        Binary::AShr => (a >> count) as u64,
        Binary::RotL => x << count | x >> ((width - count) % width),
        Binary::SMin => a.min(b) as u64,
        Binary::SMax => a.max(b) as u64,
        Binary::UMin => x.min(y),
        Binary::UMax => x.max(y),
        Binary::FAdd => from_f64(ty, p + q),
        Binary::FSub => from_f64(ty, p - q),
        Binary::FMul => from_f64(ty, p * q),
        Binary::FDiv => from_f64(ty, p / q),
        Binary::FMin => [x, y][usize::from(q < p || p.is_nan())],
        Binary::FMax => [x, y][usize::from(p < q || p.is_nan())],
    }
}

fn compare(op: Compare, ty: Type, x: u64, y: u64) -> bool {
    let (p, q) = (to_f64(ty, x), to_f64(ty, y));
    match op {
        Compare::Eq => x == y,
        Compare::Ne => x != y,
        Compare::SLt => ty.signed(x) < ty.signed(y),
        Compare::SLe => ty.signed(x) <= ty.signed(y),
        Compare::ULt => x < y,
        Compare::ULe => x <= y,
        Compare::FEq => p == q,
        Compare::FNe => p != q,
        Compare::FLt => p < q,
        Compare::FLe => p <= q,
        Compare::FUnordered => p.is_nan() || q.is_nan(),
    }
}

fn cast(op: Cast, from: Type, to: Type, x: u64) -> u64 {
    let largest = (to.lane_mask() >> 1) as i64;
    match op {
        Cast::SExt => from.signed(x) as u64,
        Cast::FloatResize => from_f64(to, to_f64(from, x)),
        Cast::SToF if to.scalar == Scalar::F32 => (from.signed(x) as f32).to_bits().into(),
        Cast::UToF if to.scalar == Scalar::F32 => (x as f32).to_bits().into(),
        Cast::SToF => from_f64(to, from.signed(x) as f64),
        Cast::UToF => from_f64(to, x as f64),
        Cast::FToS => (to_f64(from, x) as i64).clamp(!largest, largest) as u64,
        Cast::FToU => (to_f64(from, x) as u64).min(to.lane_mask()),
        Cast::Trunc | Cast::ZExt | Cast::Bitcast | Cast::PtrToInt | Cast::IntToPtr | Cast::Space => x,
    }
}

/// The constant whose bytes in memory are these.
pub fn from_bytes(function: &mut Function, ty: Type, bytes: &[u8]) -> Value {
    let lane = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    function.constant_lanes(ty, bytes[..ty.bytes() as usize].chunks(ty.lane_bytes() as usize).map(lane))
}

/// The `x` for which `op(x, y)` is `y`, in a scan.
pub fn identity(op: Binary, ty: Type) -> u64 {
    match op {
        Binary::Mul => 1,
        Binary::And | Binary::UMin => ty.lane_mask(),
        Binary::SMin => ty.lane_mask() >> 1,
        Binary::SMax => 1 << (ty.lane_bits() - 1),
        Binary::FMul => from_f64(ty, 1.0),
        Binary::FMin => from_f64(ty, f64::INFINITY),
        Binary::FMax => from_f64(ty, f64::NEG_INFINITY),
        _ => 0,
    }
}
