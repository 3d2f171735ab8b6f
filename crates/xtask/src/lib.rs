//! Arithmetic to 192 bits, for fitting polynomials and as the reference of the math tests.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use astro_float_num::{BigFloat, Consts, RoundingMode, Sign, Word};

const WORDS: usize = 3;
const BITS: usize = 64 * WORDS;
/// Correct rounding of the last bit would cost more than the rest.
const ROUNDING: RoundingMode = RoundingMode::None;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().expect("there is memory"));
}

/// A finite number. An operation that has no finite result panics.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    words: [Word; WORDS],
    sign: Sign,
    exponent: i32,
}

impl From<f64> for Real {
    fn from(x: f64) -> Self {
        if x.is_subnormal() {
            return Self::from(x * 2f64.powi(64)).scaled(-64);
        }
        Self::new(BigFloat::from_f64(x, BITS))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident,)*) => {$(
        impl<T: Into<Real>> $trait<T> for Real {
            type Output = Real;
            fn $method(self, other: T) -> Real {
                Real::new(self.big().$method(&other.into().big(), BITS, ROUNDING))
            }
        }
        impl $trait<Real> for f64 {
            type Output = Real;
            fn $method(self, other: Real) -> Real {
                Real::from(self).$method(other)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div,);

impl Neg for Real {
    type Output = Self;
    fn neg(self) -> Self {
        Self { sign: self.sign.invert(), ..self }
    }
}

macro_rules! functions {
    ($($name:ident)*) => {$(
        pub fn $name(self) -> Self {
            Self::new(CONSTANTS.with_borrow_mut(|constants| self.big().$name(BITS, ROUNDING, constants)))
        }
    )*};
}

impl Real {
    functions!(exp ln sin cos tan asin acos atan sinh cosh asinh acosh atanh);

    fn new(mut x: BigFloat) -> Self {
        if x.is_zero() {
            return Self { words: [0; WORDS], sign: Sign::Pos, exponent: 0 };
        }
        x.set_precision(BITS, RoundingMode::ToEven).expect("there is memory");
        let (words, _, sign, exponent, _) = x.as_raw_parts().expect("the result is finite");
        Self { words: words.try_into().expect("the precision was set"), sign, exponent }
    }

    fn big(self) -> BigFloat {
        BigFloat::from_words(&self.words, self.sign, self.exponent)
    }

    pub fn pi() -> Self {
        Self::new(CONSTANTS.with_borrow_mut(|constants| constants.pi(BITS, ROUNDING)))
    }

    /// The nearest `f64`, or for a subnormal one a neighbour of it.
    pub fn to_f64(self) -> f64 {
        let exponent = self.exponent.clamp(-2000, 2000) - 64;
        let magnitude = self.words[WORDS - 1] as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        if self.is_negative() { -magnitude } else { magnitude }
    }

    pub fn is_negative(self) -> bool {
        self.sign == Sign::Neg
    }

    /// This times two to the `power`.
    pub fn scaled(self, power: i32) -> Self {
        Self { exponent: self.exponent + power, ..self }
    }

    pub fn abs(self) -> Self {
        Self { sign: Sign::Pos, ..self }
    }

    pub fn sqrt(self) -> Self {
        Self::new(self.big().sqrt(BITS, ROUNDING))
    }

    /// The magnitude of this to any power.
    pub fn pow(self, power: impl Into<Self>) -> Self {
        (self.abs().ln() * power).exp()
    }

    pub fn exp_m1(self) -> Self {
        if self.to_f64().abs() < 1e-20 { self + self * self / 2.0 } else { self.exp() - 1.0 }
    }

    pub fn ln_1p(self) -> Self {
        if self.to_f64().abs() < 1e-20 { self - self * self / 2.0 } else { (self + 1.0).ln() }
    }

    pub fn erf(self) -> Self {
        if self.to_f64().abs() > 4.0 {
            return 1.0 - self.erfc();
        }
        let (mut sum, mut term) = (self, self);
        for n in 1..120 {
            term = term * self * self / (f64::from(n) + 0.5);
            sum = sum + term;
        }
        2.0 * sum * (-self * self).exp() / Self::pi().sqrt()
    }

    pub fn erfc(self) -> Self {
        match self.to_f64() {
            ..-12.0 => 2.0.into(),
            ..-4.0 => 2.0 - (-self).erfc(),
            ..=4.0 => 1.0 - self.erf(),
            1000.0.. => 0.0.into(),
            _ => {
                let fraction = (1..150).rev().fold(self, |rest, n| self + f64::from(n) / 2.0 / rest);
                (-self * self).exp() / (Self::pi().sqrt() * fraction)
            }
        }
    }

    /// The gamma function, by Stirling's series. The argument must be within a few hundred of zero.
    pub fn gamma(self) -> Self {
        let (mut x, mut product) = (self, Self::from(1.0));
        while x.to_f64() < 100.0 {
            (x, product) = (x + 1.0, product * x);
        }
        let series = [(1.0, 1188.0), (-1.0, 1680.0), (1.0, 1260.0), (-1.0, 360.0), (1.0, 12.0)]
            .into_iter()
            .fold(Self::from(0.0), |rest, (over, under)| Self::from(over) / under + rest / (x * x));
        ((x - 0.5) * x.ln() - x + series / x).exp() * (2.0 * Self::pi()).sqrt() / product
    }
}
