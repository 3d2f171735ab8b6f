//! The bits of a `half`.
//!
//! The `half` crate would do, but the front end and the optimiser also run at build time. Cargo builds them once for both
//! uses only if their dependencies have the same features in both, which a program that uses that crate would upset.

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
const QUIET_NAN: u16 = 0x7e00;
/// How many more bits of fraction an `f64` has.
const SHIFT: u32 = 52 - 10;

/// The value of the last bit, for a biased exponent from 1 up.
fn unit(exponent: u16) -> f64 {
    f64::from_bits((u64::from(exponent) + 1023 - 25) << 52)
}

/// A NaN keeps its payload, and becomes quiet.
pub fn to_f64(bits: u16) -> f64 {
    let (exponent, fraction) = ((bits & INFINITY) >> 10, bits & 0x3ff);
    let magnitude = match (exponent, fraction) {
        (0, _) => f64::from(fraction) * unit(1),
        (31, 0) => f64::INFINITY,
        (31, _) => f64::from_bits(0x7ff8 << 48 | u64::from(fraction) << SHIFT),
        _ => f64::from(0x400 | fraction) * unit(exponent),
    };
    magnitude.copysign(if bits & SIGN == 0 { 1.0 } else { -1.0 })
}

/// Rounds once, to nearest even.
pub fn from_f64(value: f64) -> u16 {
    let bits = value.abs().to_bits();
    let magnitude = match ((bits >> 52) as u16).saturating_sub(1023 - 15).max(1) {
        _ if value.is_nan() => QUIET_NAN | (bits >> SHIFT) as u16 & 0x3ff,
        31.. => INFINITY,
        // The leading bit, and any carry of the rounding, add to the exponent.
        exponent => ((exponent - 1) << 10) + (value.abs() / unit(exponent)).round_ties_even() as u16,
    };
    if value.is_sign_negative() { SIGN | magnitude } else { magnitude }
}

#[test]
fn each_half_and_each_midpoint_is_converted_exactly() {
    for bits in 0..=u16::MAX {
        let value = ::half::f16::from_bits(bits).to_f64();
        assert_eq!(to_f64(bits).to_bits(), value.to_bits());
        assert_eq!(from_f64(value), if value.is_nan() { bits | QUIET_NAN } else { bits });
    }
    for bits in 0..INFINITY {
        let middle = to_f64(bits).midpoint(to_f64(bits + 1).min(65536.0));
        assert_eq!([middle.next_down(), middle, middle.next_up()].map(from_f64), [bits, bits + bits % 2, bits + 1]);
    }
    assert_eq!([1e300, -1e-300].map(from_f64), [INFINITY, SIGN]);
}
