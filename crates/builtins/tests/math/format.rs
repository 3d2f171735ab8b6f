//! The floating-point formats, and the arguments that are tried in each.

use std::f64::consts::FRAC_PI_2;

use crate::functions::Second;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Float,
    Double,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["half", "float", "double"][self as usize]
    }

    fn fraction_bits(self) -> i32 {
        [10, 23, 52][self as usize]
    }

    fn max_exponent(self) -> i32 {
        [15, 127, 1023][self as usize]
    }

    /// The logarithm of the spacing of numbers around `x`.
    pub fn ulp_exponent(self, x: f64) -> i32 {
        libm::ilogb(x).max(1 - self.max_exponent()) - self.fraction_bits()
    }

    pub fn round(self, x: f64) -> f64 {
        if x == 0.0 || !x.is_finite() {
            return x;
        }
        let ulp = self.ulp_exponent(x);
        let rounded = libm::scalbn(libm::scalbn(x, -ulp).round_ties_even(), ulp);
        if libm::ilogb(rounded) > self.max_exponent() { f64::INFINITY.copysign(x) } else { rounded }
    }

    fn special_values(self) -> Vec<f64> {
        let (epsilon, least_normal) = (2f64.powi(-self.fraction_bits()), 2f64.powi(1 - self.max_exponent()));
        let greatest = (2.0 - epsilon) * 2f64.powi(self.max_exponent());
        let small = [0.0, least_normal * epsilon, least_normal, 0.5, 1.0 - epsilon / 2.0, 1.0, 1.0 + epsilon];
        let large = [1.5, 2.0, 2.5, 3.0, 1.0 / epsilon + 1.0, greatest, f64::INFINITY];
        small.into_iter().chain(large).flat_map(|x| [x, -x]).chain([f64::NAN]).collect()
    }

    /// A mixture of all magnitudes, everyday values, and the places where functions are hard.
    fn sample(self, random: &mut Random) -> f64 {
        let (unit, top) = (random.unit(), f64::from(self.max_exponent()));
        let magnitude = match (random.unit() * 8.0) as u32 {
            0 | 1 => (1.0 + unit) * libm::exp2(((2.0 * random.unit() - 1.05) * top).round()),
            2 => unit,
            3 => 4.0 * unit,
            4 => 30.0 * unit,
            5 => 1.1 * top * unit,
            6 => 1.0 + (unit - 0.5) * libm::exp2(-random.unit() * f64::from(self.fraction_bits())),
            _ => libm::exp2(unit * f64::from(self.fraction_bits())).round() * FRAC_PI_2,
        };
        self.round(if random.unit() < 0.5 { magnitude } else { -magnitude })
    }

    /// Every combination of special values, and then random ones. An unused second argument is 1.
    pub fn arguments(self, second: Second, samples: usize) -> (Vec<f64>, Vec<f64>) {
        let special = self.special_values();
        let seconds = match second {
            Second::Unused => vec![1.0],
            Second::Real => special.clone(),
            Second::Integer => vec![0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, i32::MAX.into(), i32::MIN.into()],
        };
        let mut random = Random(self as u64);
        let pair = |_| match (self.sample(&mut random), second) {
            (x, Second::Unused) => (x, 1.0),
            (x, Second::Real) => (x, self.sample(&mut random)),
            (x, Second::Integer) => (x, f64::from(self.sample(&mut random) as i32)),
        };
        let special_pairs = special.iter().flat_map(|&x| seconds.iter().map(move |&y| (x, y)));
        special_pairs.chain((0..samples).map(pair)).unzip()
    }
}

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }
}
