//! C's conversions of numbers to text.

use super::format::Spec;

fn sign(spec: &Spec, is_negative: bool) -> &'static str {
    match () {
        () if is_negative => "-",
        () if spec.plus => "+",
        () if spec.space => " ",
        () => "",
    }
}

/// Prints an integer that was passed in `bytes` bytes.
pub(super) fn integer(out: &mut Vec<u8>, spec: &Spec, bits: u64, bytes: usize) {
    let unused = 64 - 8 * spec.bytes.unwrap_or(4).min(bytes);
    let (unsigned, signed) = (bits << unused >> unused, (bits << unused) as i64 >> unused);
    let radix_prefix = |prefix| if spec.alternate && unsigned != 0 { prefix } else { "" };
    let (prefix, digits) = match spec.conversion {
        b'u' => ("", unsigned.to_string()),
        b'o' => ("", format!("{unsigned:o}")),
        b'x' => (radix_prefix("0x"), format!("{unsigned:x}")),
        b'X' => (radix_prefix("0X"), format!("{unsigned:X}")),
        _ => (sign(spec, signed < 0), signed.unsigned_abs().to_string()),
    };
    let mut digits = format!("{:0>1$}", digits.trim_start_matches('0'), spec.precision.unwrap_or(1));
    if spec.conversion == b'o' && spec.alternate && !digits.starts_with('0') {
        digits.insert(0, '0');
    }
    spec.pad(out, prefix, digits.as_bytes(), spec.precision.is_none());
}

pub(super) fn float(out: &mut Vec<u8>, spec: &Spec, value: f64) {
    let mut prefix = sign(spec, value.is_sign_negative()).to_owned();
    let (magnitude, precision) = (value.abs(), spec.precision.unwrap_or(6));
    let (mut digits, exponent) = match spec.conversion.to_ascii_lowercase() {
        _ if value.is_nan() => ("nan".into(), String::new()),
        _ if value.is_infinite() => ("inf".into(), String::new()),
        b'f' => (format!("{magnitude:.precision$}"), String::new()),
        b'e' => with_suffix(scientific(magnitude, precision)),
        b'g' => shortest(magnitude, precision.max(1), spec.alternate),
        _ => {
            prefix += "0x";
            hexadecimal(magnitude, spec.precision)
        }
    };
    if spec.alternate && value.is_finite() && !digits.contains('.') {
        digits.push('.');
    }
    digits += &exponent;
    if spec.conversion.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        digits.make_ascii_uppercase();
    }
    spec.pad(out, &prefix, digits.as_bytes(), value.is_finite());
}

fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.into(), exponent.parse().unwrap_or(0))
}

fn with_suffix((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn shortest(value: f64, significant: usize, keep_zeroes: bool) -> (String, String) {
    let (digits, exponent) = scientific(value, significant - 1);
    let (digits, suffix) = if (-4..significant as i32).contains(&exponent) {
        (format!("{value:.*}", (significant as i32 - 1 - exponent) as usize), String::new())
    } else {
        with_suffix((digits, exponent))
    };
    (if keep_zeroes { digits } else { trim_fraction(&digits) }, suffix)
}

fn trim_fraction(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.into()
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let mut significand = u64::from(biased > 0) << 52 | fraction;
    let kept = precision.unwrap_or(DIGITS).min(DIGITS);
    let dropped = 4 * (DIGITS - kept);
    if dropped > 0 {
        // To nearest, and on a tie to even.
        significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    }
    let all = format!("{:x}.{:013x}", significand >> 52, significand & ((1 << 52) - 1));
    let digits = match precision {
        None => trim_fraction(&all),
        Some(0) => all[..1].into(),
        Some(precision) => format!("{:0<1$}", &all[..2 + kept], 2 + precision),
    };
    (digits, format!("p{exponent:+}"))
}
