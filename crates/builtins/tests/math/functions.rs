//! What each function should give, and how closely.

use std::f64::consts::PI;

use libm::*;
use xtask::Real;

use crate::format::Format;

#[derive(Clone, Copy)]
pub enum Second {
    Unused,
    Real,
    Integer,
}

pub struct Function {
    /// An expression of `x`, and `y` or the integer `n`. It may store through `&whole` or `&count`.
    pub call: &'static str,
    pub second: Second,
    /// The specification's bound in ulp, for half and for the wider types.
    bounds: [f64; 2],
    /// Gives every special value, and is the reference for half and float.
    pub in_double: fn(f64, f64) -> f64,
    /// The reference for double, wherever the arguments and the result are finite and not zero. An exact function
    /// needs none.
    pub precise: Option<fn(Real, Real) -> Real>,
}

impl Function {
    pub fn bound(&self, format: Format) -> f64 {
        self.bounds[usize::from(format != Format::Half)]
    }
}

macro_rules! functions {
    ($($call:literal, $bounds:expr, |$x:ident $(, $y:ident: $second:ident)?| $in_double:expr $(, $precise:expr)?;)*) => {
        &[$(functions!(@one $call, $bounds, $x, [$($y, $second,)? _y, Unused,], $in_double, $($precise)?)),*]
    };
    (@one $call:literal, $bounds:expr, $x:ident, [$y:ident, $second:ident, $($rest:tt)*], $in_double:expr, $($precise:expr)?) => {
        Function {
            call: $call,
            second: Second::$second,
            bounds: $bounds,
            in_double: |$x, $y| $in_double,
            precise: functions!(@precise $x, $y, $($precise)?),
        }
    };
    (@precise $x:ident, $y:ident,) => { None };
    (@precise $x:ident, $y:ident, $precise:expr) => { Some(|$x, $y| $precise) };
}

const EXACT: [f64; 2] = [0.0, 0.0];

pub const FUNCTIONS: &[Function] = functions! {
    "acos(x)", [2.0, 4.0], |x| acos(x), x.acos();
    "acosh(x)", [2.0, 4.0], |x| if x < 1.0 { f64::NAN } else { acosh(x) }, x.acosh();
    "acospi(x)", [2.0, 5.0], |x| acos(x) / PI, x.acos() / Real::pi();
    "asin(x)", [2.0, 4.0], |x| asin(x), x.asin();
    "asinh(x)", [2.0, 4.0], |x| asinh(x), x.asinh();
    "asinpi(x)", [2.0, 5.0], |x| asin(x) / PI, x.asin() / Real::pi();
    "atan(x)", [2.0, 5.0], |x| atan(x), x.atan();
    "atan2(x, y)", [2.0, 6.0], |x, y: Real| atan2(x, y), angle(x, y);
    "atan2pi(x, y)", [2.0, 6.0], |x, y: Real| atan2(x, y) / PI, angle(x, y) / Real::pi();
    "atanh(x)", [2.0, 5.0], |x| atanh(x), x.atanh();
    "atanpi(x)", [2.0, 5.0], |x| atan(x) / PI, x.atan() / Real::pi();
    "cbrt(x)", [2.0, 2.0], |x| cbrt(x), with_sign(x.pow(Real::from(1.0) / 3.0), x.is_negative());
    "cos(x)", [2.0, 4.0], |x| cos(x), x.cos();
    "cosh(x)", [2.0, 4.0], |x| cosh(x), x.cosh();
    "cospi(x)", [2.0, 4.0], |x| cos_pi(x), half_turns(x).cos();
    "erf(x)", [4.0, 16.0], |x| erf(x), x.erf();
    "erfc(x)", [4.0, 16.0], |x| erfc(x), x.erfc();
    "exp(x)", [2.0, 3.0], |x| exp(x), x.exp();
    "exp10(x)", [2.0, 3.0], |x| pow(10.0, x), Real::from(10.0).pow(x);
    "exp2(x)", [2.0, 3.0], |x| exp2(x), Real::from(2.0).pow(x);
    "expm1(x)", [2.0, 3.0], |x| expm1(x), bounded(x).exp_m1();
    "hypot(x, y)", [2.0, 4.0], |x, y: Real| hypot(x, y), (x * x + y * y).sqrt();
    "log(x)", [2.0, 3.0], |x| log(x), x.ln();
    "log10(x)", [2.0, 3.0], |x| log10(x), x.ln() / Real::from(10.0).ln();
    "log1p(x)", [2.0, 2.0], |x| log1p(x), x.ln_1p();
    "log2(x)", [2.0, 3.0], |x| log2(x), x.ln() / Real::from(2.0).ln();
    "pow(x, y)", [4.0, 16.0], |x, y: Real| pow(x, y), signed_power(x, y, y);
    "pown(x, n)", [4.0, 16.0], |x, n: Integer| pow(x, n), signed_power(x, n, n);
    "powr(x, y)", [4.0, 16.0], |x, y: Real| powr(x, y), x.pow(y);
    "rootn(x, n)", [4.0, 16.0], |x, n: Integer| rootn(x, n), signed_power(x, 1.0 / n, n);
    "rsqrt(x)", [1.0, 2.0], |x| 1.0 / sqrt(x), 1.0 / x.sqrt();
    "sin(x)", [2.0, 4.0], |x| sin(x), x.sin();
    "sinh(x)", [2.0, 4.0], |x| sinh(x), x.sinh();
    "sinpi(x)", [2.0, 4.0], |x| sin_pi(x), half_turns(x).sin();
    "tan(x)", [2.5, 5.0], |x| tan(x), x.tan();
    "tanh(x)", [2.0, 5.0], |x| tanh(x), bounded(x).sinh() / bounded(x).cosh();
    "tanpi(x)", [2.0, 6.0], |x| sin_pi(x) / cos_pi(x), half_turns(x).tan();
    "tgamma(x)", [4.0, 16.0], |x| tgamma(x), x.gamma();
    "(sincos(x, &whole), whole)", [2.0, 4.0], |x| cos(x), x.cos();

    "ceil(x)", EXACT, |x| ceil(x);
    "copysign(x, y)", EXACT, |x, y: Real| copysign(x, y);
    "fdim(x, y)", EXACT, |x, y: Real| fdim(x, y);
    "floor(x)", EXACT, |x| floor(x);
    "fma(x, y, -x)", EXACT, |x, y: Real| fma(x, y, -x);
    "fmod(x, y)", EXACT, |x, y: Real| fmod(x, y);
    "frexp(x, &count)", EXACT, |x| frexp(x).0;
    "(frexp(x, &count), count)", EXACT, |x| frexp(x).1.into();
    "ldexp(x, n)", EXACT, |x, n: Integer| scalbn(x, n as i32);
    "logb(x)", EXACT, |x| if x == 0.0 || !x.is_finite() { log2(x.abs()) } else { ilogb(x).into() };
    "modf(x, &whole)", EXACT, |x| modf(x).0;
    "remainder(x, y)", EXACT, |x, y: Real| remainder(x, y);
    "(remquo(x, y, &count), count)", EXACT, |x, y: Real| (remquo(x, y).1 % 128).into();
    "rint(x)", EXACT, |x| rint(x);
    "round(x)", EXACT, |x| round(x);
    "sqrt(x)", EXACT, |x| sqrt(x);
    "trunc(x)", EXACT, |x| trunc(x);
};

/// A zero has the sign of `x`.
fn sin_pi(x: f64) -> f64 {
    let turn = fmod(x.abs(), 2.0);
    let (within, sign) = if turn < 1.0 { (turn, 1.0) } else { (turn - 1.0, -1.0) };
    let angle = if within > 0.5 { 1.0 - within } else { within };
    (sign * sin(angle * PI) + 0.0) * copysign(1.0, x)
}

fn cos_pi(x: f64) -> f64 {
    sin((0.5 - remainder(x, 2.0).abs()) * PI)
}

fn powr(x: f64, y: f64) -> f64 {
    if (y * log(x)).is_nan() { f64::NAN } else { pow(x.abs(), y) }
}

fn rootn(x: f64, n: f64) -> f64 {
    match n % 2.0 == 0.0 {
        true if n == 0.0 || x < 0.0 => f64::NAN,
        true => pow(x.abs(), 1.0 / n),
        false => copysign(pow(x.abs(), 1.0 / n), x),
    }
}

fn half_turns(x: Real) -> Real {
    Real::pi() * remainder(x.to_f64(), 2.0)
}

/// Far enough out for a function with an asymptote, and near enough to compute.
fn bounded(x: Real) -> Real {
    x.to_f64().clamp(-1000.0, 1000.0).into()
}

fn with_sign(magnitude: Real, negative: bool) -> Real {
    if negative { -magnitude } else { magnitude }
}

fn signed_power(x: Real, power: Real, parity: Real) -> Real {
    with_sign(x.pow(power), x.is_negative() && parity.to_f64() % 2.0 != 0.0)
}

fn angle(y: Real, x: Real) -> Real {
    let acute = (y / x).abs().atan();
    with_sign(if x.is_negative() { Real::pi() - acute } else { acute }, y.is_negative())
}
