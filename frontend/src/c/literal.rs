//! The values of numbers, characters and strings as they are written.

use crate::Scalar;

#[derive(Debug, PartialEq)]
pub enum Number {
    Integer(u64, Scalar),
    /// The value is already rounded to the type that the suffix names.
    Float(f64, Scalar),
}

/// `unsuffixed` is the type of a floating constant without a suffix.
pub fn number(text: &str, unsuffixed: Scalar) -> Result<Number, String> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let length = digits.find(|c: char| !c.is_digit(radix.max(10))).unwrap_or(digits.len());
    match (radix, digits.as_bytes().get(length)) {
        (10, Some(b'.' | b'e' | b'E')) | (16, Some(b'.' | b'p' | b'P')) => {
            float(digits, radix, unsuffixed).ok_or_else(|| format!("invalid floating constant '{text}'"))
        }
        (10, _) if text.starts_with('0') => integer(&digits[..length], 8, &digits[length..]),
        _ => integer(&digits[..length], radix, &digits[length..]),
    }
}

fn integer(digits: &str, radix: u32, suffix: &str) -> Result<Number, String> {
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "integer constant is too large for any integer type",
        _ => "invalid digits in integer constant",
    })?;
    let length = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let unsigned = length.is_some();
    let long = match length.unwrap_or(suffix) {
        "" => false,
        "l" | "L" | "ll" | "LL" => true,
        _ => return Err(format!("invalid suffix '{suffix}' on integer constant")),
    };
    let scalar = if !long && !unsigned && value <= i32::MAX as u64 {
        Scalar::Int
    } else if !long && (unsigned || radix != 10) && value <= u32::MAX.into() {
        Scalar::UInt
    } else if !unsigned && value <= i64::MAX as u64 {
        Scalar::Long
    } else {
        Scalar::ULong
    };
    Ok(Number::Integer(value, scalar))
}

fn float(text: &str, radix: u32, unsuffixed: Scalar) -> Option<Number> {
    let (digits, scalar) = match text.as_bytes().last()? {
        _ if text.ends_with("f16") || text.ends_with("F16") => (&text[..text.len() - 3], Scalar::Half),
        b'f' | b'F' => (&text[..text.len() - 1], Scalar::Float),
        b'h' | b'H' => (&text[..text.len() - 1], Scalar::Half),
        b'l' | b'L' => (&text[..text.len() - 1], Scalar::Double),
        _ => (text, unsuffixed),
    };
    let value = match (radix, scalar) {
        (16, _) => hexadecimal(digits, scalar)?,
        (_, Scalar::Float) => digits.parse::<f32>().ok()?.into(),
        (_, Scalar::Half) => lanecl_ir::half::to_f64(lanecl_ir::half::from_f64(digits.parse().ok()?)),
        _ => digits.parse().ok()?,
    };
    Some(Number::Float(value, scalar))
}

fn hexadecimal(text: &str, scalar: Scalar) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for c in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(c.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits past the precision only break ties.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(round(mantissa, exponent, scalar))
}

/// `mantissa * 2^exponent`, rounded to the nearest `scalar` with ties to even.
fn round(mantissa: u64, exponent: i64, scalar: Scalar) -> f64 {
    let (precision, max_exponent) = match scalar {
        Scalar::Half => (11, 16),
        Scalar::Float => (24, 128),
        _ => (53, 1024),
    };
    let width = |bits: u128| i64::from(128 - bits.leading_zeros());
    let mantissa = u128::from(mantissa);
    let unit = (exponent + width(mantissa) - precision).max(3 - max_exponent - precision).max(exponent);
    let dropped = (unit - exponent).min(100);
    let kept = mantissa >> dropped;
    let twice_rest = (mantissa - (kept << dropped)) << 1;
    let kept = kept + u128::from(twice_rest + (kept & 1) > 1 << dropped);
    if kept == 0 {
        return 0.0;
    }
    if unit + width(kept) > max_exponent {
        return f64::INFINITY;
    }
    // In two steps, because the unit of a subnormal is no normal number.
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    kept as f64 * power(unit / 2) * power(unit - unit / 2)
}

/// The value of a character constant, whose type is `int`.
pub fn character(text: &str) -> Result<i32, String> {
    if text.starts_with('L') {
        let [code] = *unescape_wide(text)? else { return Err("a wide character constant has one character".into()) };
        return Ok(code as i32);
    }
    match *unescape(text)? {
        [] => Err("empty character constant".into()),
        [byte] => Ok((byte as i8).into()),
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// What a part of a literal stands for.
enum Item {
    Character(char),
    /// An octal or hexadecimal escape, which is not encoded.
    Code(u32),
}

/// The bytes between the quotes of a string or a character constant.
pub fn unescape(text: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::with_capacity(text.len());
    for item in items(text) {
        match item.ok_or(INVALID_ESCAPE)? {
            Item::Character(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            Item::Code(code) => bytes.push(code.try_into().or(Err(INVALID_ESCAPE))?),
        }
    }
    Ok(bytes)
}

/// The same in UTF-32, for a wide literal.
pub fn unescape_wide(text: &str) -> Result<Vec<u32>, String> {
    let code = |item: Option<Item>| match item.ok_or(INVALID_ESCAPE)? {
        Item::Character(c) => Ok(c.into()),
        Item::Code(code) => Ok(code),
    };
    items(text).map(code).collect()
}

const INVALID_ESCAPE: &str = "invalid escape sequence";

/// Gives none for an escape sequence that is not valid.
fn items(text: &str) -> impl Iterator<Item = Option<Item>> {
    let quoted = text.trim_start_matches('L');
    let mut rest = &quoted[1..quoted.len() - 1];
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        rest = &rest[first.len_utf8()..];
        Some(if first == '\\' { escape(&mut rest) } else { Some(Item::Character(first)) })
    })
}

/// Takes what follows a backslash.
fn escape(rest: &mut &str) -> Option<Item> {
    let letter = rest.chars().next()?;
    if !letter.is_digit(8) {
        *rest = &rest[letter.len_utf8()..];
    }
    let mut digits = |radix: u32, most: usize| {
        let (digits, after) = rest.split_at(rest.chars().take(most).take_while(|c| c.is_digit(radix)).count());
        *rest = after;
        u32::from_str_radix(digits, radix).ok()
    };
    Some(match letter {
        '0'..='7' => Item::Code(digits(8, 3)?),
        'x' => Item::Code(digits(16, usize::MAX)?),
        'u' | 'U' => Item::Character(char::from_u32(digits(16, if letter == 'u' { 4 } else { 8 })?)?),
        _ => Item::Character("abefnrtv".find(letter).map_or(letter, |at| b"\x07\x08\x1B\x0C\n\r\t\x0B"[at].into())),
    })
}

/// A string literal that means `text`.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_take_the_first_type_that_holds_them() {
        for (text, value, scalar) in [
            ("2147483647", 0x7FFF_FFFF, Scalar::Int),
            ("2147483648", 0x8000_0000, Scalar::Long),
            ("0x80000000", 0x8000_0000, Scalar::UInt),
            ("017u", 15, Scalar::UInt),
            ("0b101L", 5, Scalar::Long),
            ("1llu", 1, Scalar::ULong),
            ("0xffffffffffffffff", u64::MAX, Scalar::ULong),
        ] {
            assert_eq!(number(text, Scalar::Double), Ok(Number::Integer(value, scalar)), "{text}");
        }
        for text in ["08", "0x", "1f", "1uu", "18446744073709551616", "1.e", "0x1.8", "1.0ff"] {
            assert!(number(text, Scalar::Double).is_err(), "{text}");
        }
    }

    #[test]
    fn floats_round_once_to_their_type() {
        for (text, value, scalar) in [
            ("0x1.fffffep127f", f32::MAX.into(), Scalar::Float),
            ("0x1.ffffffp127f", f64::INFINITY, Scalar::Float),
            ("0x1p-149f", f32::from_bits(1).into(), Scalar::Float),
            ("0x1p-150f", 0.0, Scalar::Float),
            ("0x1.000001p0f", 1.0, Scalar::Float),
            ("0x1.00000100000000000000001p0f", (1.0 + f32::EPSILON).into(), Scalar::Float),
            ("0x0.0000000000001p-1022", f64::from_bits(1), Scalar::Double),
            ("0x1.fffffffffffffp1023", f64::MAX, Scalar::Double),
            ("0.1f", 0.1f32.into(), Scalar::Float),
            ("1.00048828126h", 1.0009765625, Scalar::Half),
            ("65519.0h", 65504.0, Scalar::Half),
            ("0.0h", 0.0, Scalar::Half),
            ("09.5", 9.5, Scalar::Double),
        ] {
            assert_eq!(number(text, Scalar::Double), Ok(Number::Float(value, scalar)), "{text}");
        }
    }

    #[test]
    fn escapes() {
        assert_eq!(unescape(r#""a\n\x41\1011\"\u00e9""#).unwrap(), "a\nAA1\"é".as_bytes());
        assert_eq!(character(r"'\xff'"), Ok(-1));
        assert!(unescape(r#""\x100""#).is_err());
    }
}
