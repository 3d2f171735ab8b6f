//! Measures each math function's error, with and without fused multiply-add, against the specification's bound.
//!
//! `--nocapture` shows the worst errors, and `LANECL_MATH_SAMPLES` sets how many random arguments each function gets.

mod device;
mod format;
mod functions;
#[path = "../support/mod.rs"]
mod support;

use device::Device;
use format::Format;
use functions::{FUNCTIONS, Function};
use xtask::Real;

/// How far a result is from the true value, in units in the last place. A special value must match exactly.
fn error(format: Format, result: f64, truth: Truth) -> f64 {
    let nearest = format.round(truth.nearest);
    if truth.nearest == 0.0 || !truth.nearest.is_finite() || result.is_nan() {
        let matches = result.to_bits() == nearest.to_bits() || result.is_nan() && nearest.is_nan();
        return if matches { 0.0 } else { f64::INFINITY };
    }
    if result.is_infinite() {
        return if result == nearest { 0.0 } else { f64::INFINITY };
    }
    let ulp = format.ulp_exponent(truth.nearest);
    match truth.precise {
        Some(precise) => (result - precise).scaled(-ulp).to_f64().abs(),
        None => libm::scalbn(result - truth.nearest, -ulp).abs(),
    }
}

#[derive(Clone, Copy)]
struct Truth {
    nearest: f64,
    /// Where a double is not precise enough to judge by.
    precise: Option<Real>,
}

fn truth(function: &Function, format: Format, x: f64, y: f64) -> Truth {
    let nearest = (function.in_double)(x, y);
    let Some(precise) = function.precise else { return Truth { nearest: format.round(nearest), precise: None } };
    let ordinary = |value: f64| value.is_finite() && value != 0.0;
    let needed = format == Format::Double && ordinary(nearest) && ordinary(x) && ordinary(y);
    Truth { nearest, precise: needed.then(|| precise(x.into(), y.into())) }
}

/// The worst error, or a description of the failure.
fn measure(devices: &[Device], index: usize, format: Format, samples: usize) -> Result<f64, String> {
    let function = &FUNCTIONS[index];
    let (xs, ys) = format.arguments(function.second, samples);
    let truths: Vec<Truth> = xs.iter().zip(&ys).map(|(&x, &y)| truth(function, format, x, y)).collect();
    let mut worst: f64 = 0.0;
    for device in devices {
        for (i, result) in device.run(index, &xs, &ys).into_iter().enumerate() {
            let error = error(format, result, truths[i]);
            if error > function.bound(format) {
                let (call, expected) = (function.call, truths[i].nearest);
                let place = format!("{}: {call} at x = {:e}, y = {:e}", device.name, xs[i], ys[i]);
                return Err(format!("{place} gives {result:e}, which is {error:.2} ulp from {expected:e}"));
            }
            worst = worst.max(error);
        }
    }
    Ok(worst)
}

fn check(format: Format, default_samples: usize) {
    let samples = std::env::var("LANECL_MATH_SAMPLES").map_or(default_samples, |text| text.parse().unwrap());
    let calls: Vec<&str> = FUNCTIONS.iter().map(|function| function.call).collect();
    let devices = [Device::as_shipped(format, &calls), Device::without_fma(format, &calls)];
    let mut failures = Vec::new();
    for (index, function) in FUNCTIONS.iter().enumerate() {
        match measure(&devices, index, format, samples) {
            Ok(worst) => {
                println!("| {} | {} | {worst:.2} | {} |", format.name(), function.call, function.bound(format))
            }
            Err(failure) => failures.push(failure),
        }
    }
    assert!(failures.is_empty(), "{}:\n{}", format.name(), failures.join("\n"));
}

#[test]
fn half_functions_meet_their_bounds() {
    check(Format::Half, 10_000);
}

#[test]
fn float_functions_meet_their_bounds() {
    check(Format::Float, 20_000);
}

#[test]
fn double_functions_meet_their_bounds() {
    check(Format::Double, 500);
}

/// Programs convert such powers to integers, so being within the bound is not enough.
#[test]
fn whole_powers_are_exact() {
    for (format, limit) in [(Format::Float, 1u64 << 24), (Format::Double, 1 << 53)] {
        let powers = |base: u64| (1..).map_while(move |n| Some((base, n, base.checked_pow(n).filter(|&p| p < limit)?)));
        let cases: Vec<(u64, u32, u64)> = (2..200).flat_map(powers).collect();
        let (xs, ys): (Vec<f64>, Vec<f64>) = cases.iter().map(|&(base, n, _)| (base as f64, f64::from(n))).unzip();
        let expected: Vec<f64> = cases.iter().map(|&(.., power)| power as f64).collect();
        assert_eq!(Device::as_shipped(format, &["pow(x, y)"]).run(0, &xs, &ys), expected);
    }
}

#[test]
fn factorials_are_exact() {
    let xs: Vec<f64> = (1..=23).map(f64::from).collect();
    let expected: Vec<f64> = (0..23).map(|n| (1..=n).product::<u128>() as f64).collect();
    assert_eq!(Device::as_shipped(Format::Double, &["tgamma(x)"]).run(0, &xs, &xs), expected);
}

/// The specification gives no bound. Near the zeros at negative arguments, only the absolute error is small.
#[test]
fn lgamma_is_close_to_the_hosts() {
    let (mut xs, _) = Format::Double.arguments(functions::Second::Unused, 5000);
    xs.extend((-3000..3000).map(|step| f64::from(step) / 100.0));
    for (&x, found) in xs.iter().zip(Device::as_shipped(Format::Double, &["lgamma(x)"]).run(0, &xs, &xs)) {
        let expected = libm::lgamma(x);
        let size = if x < 0.0 { expected.abs().max(4.0) } else { expected.abs() };
        let is_same = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
        assert!(is_same || (found - expected).abs() < 8.0 * f64::EPSILON * size, "{x:e}: {found:e}, not {expected:e}");
    }
}

#[test]
fn relaxed_functions_meet_their_bounds() {
    let device = Device::relaxed(&["sin(x)", "cos(x)", "tan(x)", "pow(x, y)", "powr(fabs(x), y)", "sin(x * 1e12f)"]);
    let xs: Vec<f64> = (-300..300).map(|step| f64::from(step as f32 / 96.0 + 0.001)).collect();
    let ys: Vec<f64> =
        xs.iter().zip(0..).map(|(&x, n)| f64::from(n % 41 - 20) / if x < 0.0 { 4.0 } else { 8.0 }).collect();
    let ys: Vec<f64> = xs.iter().zip(ys).map(|(&x, y)| if x < 0.0 { y.round() } else { y }).collect();
    let truths: [fn(f64, f64) -> f64; 5] =
        [|x, _| x.sin(), |x, _| x.cos(), |x, _| x.tan(), f64::powf, |x, y| x.abs().powf(y)];
    for (call, truth) in truths.into_iter().enumerate() {
        for (at, found) in device.run(call, &xs, &ys).into_iter().enumerate() {
            let expected = truth(xs[at], ys[at]);
            assert!((found / expected - 1.0).abs() < 1e-5, "call {call} at {}: {found}, not {expected}", xs[at]);
        }
    }
    assert!(device.run(5, &xs, &ys).iter().all(|sine| sine.abs() <= 1.0));
}

#[test]
fn loosened_functions_come_near_their_bounds_and_keep_them() {
    for (format, default_samples) in [(Format::Float, 5000), (Format::Double, 100)] {
        let samples = std::env::var("LANECL_MATH_SAMPLES").map_or(default_samples, |text| text.parse().unwrap());
        let calls: Vec<&str> = FUNCTIONS.iter().map(|function| function.call).collect();
        let device = [Device::loosened(format, &calls)];
        for (index, function) in FUNCTIONS.iter().enumerate().filter(|(_, function)| function.bound(format) > 0.0) {
            let worst = measure(&device, index, format, samples).unwrap_or_else(|failure| panic!("{failure}"));
            let is_loosened = !function.call.contains('&') && function.bound(format) >= 4.0;
            assert!(!is_loosened || worst > function.bound(format) / 2.0, "{}: {worst}", function.call);
        }
    }
}
