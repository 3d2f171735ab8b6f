//! The polynomials of the built-in library, and the header that holds them.

use std::collections::BTreeSet;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4, LN_2, LOG10_2, SQRT_2};
use std::{fs, io};

use xtask::Real;

use crate::minimax::{Target, fit};

const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../builtins/library/math/polynomials.h");

struct Polynomial {
    name: &'static str,
    form: &'static str,
    /// The weights make the error relative to the whole form's value.
    target: Target,
    interval: [f64; 2],
    /// For float and for double. Zero if the type does not use it.
    terms: [usize; 2],
}

/// A reduced argument can overshoot its interval by a little.
const MARGIN: f64 = 1.001;
const EXP_RANGE: f64 = LN_2 / 2.0 * MARGIN;
const EXP10_RANGE: f64 = LOG10_2 / 2.0 * MARGIN;
const ATANH_RANGE: f64 = (3.0 - 2.0 * SQRT_2) * (3.0 - 2.0 * SQRT_2) * MARGIN;
const ANGLE_RANGE: f64 = FRAC_PI_4 * FRAC_PI_4 * 1.01 * 1.01;

#[rustfmt::skip]
const POLYNOMIALS: &[Polynomial] = &[
    Polynomial { name: "EXP", form: "exp(x) = 1 + x + x^2 P(x)", interval: [-EXP_RANGE, EXP_RANGE], terms: [5, 10],
        target: |x| ((x.exp_m1() - x) / (x * x), x * x / x.exp_m1()) },
    Polynomial { name: "EXP2", form: "2^x = 1 + x P(x)", interval: [-0.5, 0.5], terms: [6, 11],
        target: |x| exponential(2.0, x) },
    Polynomial { name: "SHORT_EXP2", form: "2^x = 1 + x P(x)", interval: [-0.5, 0.5], terms: [0, 6],
        target: |x| exponential(2.0, x) },
    Polynomial { name: "EXP10", form: "10^x = 1 + x P(x)", interval: [-EXP10_RANGE, EXP10_RANGE], terms: [6, 11],
        target: |x| exponential(10.0, x) },
    Polynomial { name: "SINH", form: "sinh(x) = x + x^3 P(x^2)", interval: [0.0, 1.0], terms: [3, 7],
        target: |z| odd(Real::sinh, z) },
    Polynomial { name: "LOG", form: "log(1 + x) = x + x^2 P(x)", interval: [FRAC_1_SQRT_2 - 1.0, SQRT_2 - 1.0],
        terms: [8, 0], target: |x| ((x.ln_1p() - x) / (x * x), x * x / x.ln_1p()) },
    Polynomial { name: "LOG", form: "2 atanh(x) = 2x + x^3 P(x^2)", interval: [0.0, ATANH_RANGE], terms: [0, 7],
        target: |z| (2.0 * odd(Real::atanh, z).0, z / 2.0) },
    Polynomial { name: "POW_LOG", form: "2 atanh(x) = 2x + 2/3 x^3 + x^5 P(x^2)", interval: [0.0, ATANH_RANGE],
        terms: [0, 7], target: |z| ((6.0 * odd(Real::atanh, z).0 - 2.0) / (3.0 * z), z * z / 2.0) },
    Polynomial { name: "SHORT_LOG2", form: "2 atanh(x) / log(2) = x P(x^2)", interval: [0.0, ATANH_RANGE],
        terms: [0, 5], target: |z| relative(2.0 * z.sqrt().atanh() / z.sqrt() / Real::from(2.0).ln()) },
    Polynomial { name: "CBRT", form: "cbrt(x) = P(x)", interval: [SQRT_2 / 4.0, SQRT_2 * 2.0], terms: [6, 6],
        target: |x| relative(x.pow(1.0 / 3.0)) },
    Polynomial { name: "SIN", form: "sin(x) = x + x^3 P(x^2)", interval: [0.0, ANGLE_RANGE], terms: [3, 6],
        target: |z| odd(Real::sin, z) },
    Polynomial { name: "COS", form: "cos(x) = 1 + x^2 P(x^2)", interval: [0.0, ANGLE_RANGE], terms: [3, 6],
        target: |z| above_one(z.sqrt().cos(), z) },
    Polynomial { name: "ASIN", form: "asin(x) = x + x^3 P(x^2)", interval: [0.0, 0.25], terms: [5, 12],
        target: |z| odd(Real::asin, z) },
    Polynomial { name: "ATAN", form: "atan(x) = x + x^3 P(x^2)", interval: [0.0, 1.0], terms: [8, 19],
        target: |z| odd(Real::atan, z) },
    Polynomial { name: "ERF", form: "erf(x) = x + x P(x^2)", interval: [0.0, 1.0], terms: [7, 12],
        target: |z| above_one(z.sqrt().erf() / z.sqrt(), 1.0.into()) },
    Polynomial { name: "ERFC", form: "exp(x^2) erfc(x) = (1 + u P(u - 1/2)) / (1 + 2x), u = x / (x + 2)",
        interval: [-0.5, 10.1 / 12.1 - 0.5], terms: [9, 0], target: |centred| scaled_erfc(2.0, centred + 0.5) },
    Polynomial { name: "ERFC", form: "exp(x^2) erfc(x) = (1 + u P(u - 1/2)) / (1 + 2x), u = x / (x + 4)",
        interval: [-0.5, 27.3 / 31.3 - 0.5], terms: [0, 21], target: |centred| scaled_erfc(4.0, centred + 0.5) },
    Polynomial { name: "LGAMMA", form: "log(gamma(2 + x)) = x P(x)", interval: [-0.5, 0.5001], terms: [0, 19],
        target: |x| relative((2.0 + x).gamma().ln() / x) },
    Polynomial { name: "STIRLING", form: "gamma(x) = sqrt(2 pi / x) (x / e)^x exp(P(1 / x^2) / x)",
        interval: [1e-4, 1.0 / 156.0], terms: [0, 5], target: |z| (stirling_tail(1.0 / z.sqrt()) / z.sqrt(), z.sqrt()) },
];

/// For the form `value = P`.
fn relative(value: Real) -> (Real, Real) {
    (value, 1.0 / value)
}

/// For the form `value = 1 + factor P`.
fn above_one(value: Real, factor: Real) -> (Real, Real) {
    ((value - 1.0) / factor, factor / value)
}

/// For the form `function(x) = x + x^3 P(z)`, where `z = x^2`.
fn odd(function: fn(Real) -> Real, z: Real) -> (Real, Real) {
    above_one(function(z.sqrt()) / z.sqrt(), z)
}

fn exponential(base: f64, x: Real) -> (Real, Real) {
    above_one(Real::from(base).pow(x), x)
}

fn scaled_erfc(pivot: f64, u: Real) -> (Real, Real) {
    let x = pivot * u / (1.0 - u);
    above_one((x * x).exp() * x.erfc() * (1.0 + 2.0 * x), u)
}

/// What Stirling's formula leaves out of the logarithm of the gamma function.
fn stirling_tail(x: Real) -> Real {
    x.gamma().ln() - (x - 0.5) * x.ln() + x - (2.0 * Real::pi()).ln() / 2.0
}

/// Fits every polynomial and rewrites the header.
pub fn write() -> io::Result<()> {
    let mut text = String::from(
        "// Generated by `cargo xtask polynomials`. Each comment gives the form of the fit, the interval of P's\n\
         // argument, and the form's relative error in exact arithmetic. Coefficients run from the constant term up.\n\n",
    );
    let lengths: BTreeSet<usize> = POLYNOMIALS.iter().flat_map(|polynomial| polynomial.terms).collect();
    text.extend(lengths.into_iter().filter(|&terms| terms > 0).map(evaluator));
    for polynomial in POLYNOMIALS {
        let Polynomial { form, interval: [low, high], terms: [float, double], .. } = *polynomial;
        text += &format!("\n// {form}, on [{low:.4}, {high:.4}]\n");
        text += &definition(polynomial, "float", float, |x| (x as f32).into(), |x| format!("{:?}f", x as f32));
        text += &definition(polynomial, "double", double, |x| x, |x| format!("{x:?}"));
    }
    fs::write(HEADER, text)
}

fn horner(x: &str, coefficients: Vec<String>) -> String {
    coefficients.into_iter().rev().reduce(|rest, c| format!("mul_add({x}, {rest}, {c})")).unwrap_or_default()
}

/// The macro that evaluates a polynomial. In one long chain each step would wait for the last, so the higher terms are
/// dealt out among several. The lowest two decide the accuracy, and are added one at a time.
fn evaluator(terms: usize) -> String {
    let names: Vec<String> = (0..terms).map(|index| format!("c{index}")).collect();
    let (low, high) = names.split_at(2);
    let (chains, step) = match high.len() {
        ..5 => (1, "x"),
        5..11 => (2, "(x) * (x)"),
        _ => (4, "((x) * (x)) * ((x) * (x))"),
    };
    let chain = |first: usize| horner(step, high.iter().skip(first).step_by(chains).cloned().collect());
    let coefficients = low.iter().cloned().chain((0..chains.min(high.len())).map(chain)).collect();
    format!("#define TERMS{terms}(x, {}) \\\n    {}\n", names.join(", "), horner("x", coefficients))
}

fn definition(of: &Polynomial, ty: &str, terms: usize, round: fn(f64) -> f64, spell: fn(f64) -> String) -> String {
    if terms == 0 {
        return String::new();
    }
    let (coefficients, error) = fit(of.target, of.interval, terms, round);
    let literals: Vec<String> = coefficients.into_iter().map(spell).collect();
    let lines: Vec<String> = literals.chunks(if ty == "float" { 6 } else { 4 }).map(|line| line.join(", ")).collect();
    format!(
        "#define {}_{ty}(x) /* error {error:.1e} */ TERMS{terms}(x,  \\\n    {})\n",
        of.name,
        lines.join(", \\\n    ")
    )
}
