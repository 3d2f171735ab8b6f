//! The scalar and vector types of OpenCL C, and their values as text.

use half::f16;
use lanecl_runtime::{ArgElement, ElementClass, KernelArg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub class: Class,
    pub size: usize,
}

impl Scalar {
    pub const BYTE: Self = Self::new("uchar", Class::Unsigned, 1);
    pub const ALL: [Self; 11] = [
        Self::new("char", Class::Signed, 1),
        Self::BYTE,
        Self::new("short", Class::Signed, 2),
        Self::new("ushort", Class::Unsigned, 2),
        Self::new("int", Class::Signed, 4),
        Self::new("uint", Class::Unsigned, 4),
        Self::new("long", Class::Signed, 8),
        Self::new("ulong", Class::Unsigned, 8),
        Self::new("half", Class::Float, 2),
        Self::new("float", Class::Float, 4),
        Self::new("double", Class::Float, 8),
    ];

    const fn new(name: &'static str, class: Class, size: usize) -> Self {
        Self { name, class, size }
    }

    /// Appends the bytes of the number that `text` spells.
    pub fn parse(self, text: &str, bytes: &mut Vec<u8>) -> Result<(), String> {
        let text = text.trim();
        let bits = match (self.class, self.size) {
            (Class::Float, 2) => text.parse().ok().map(|number| f16::from_f64(number).to_bits().into()),
            (Class::Float, 4) => text.parse().ok().map(|number: f32| number.to_bits().into()),
            (Class::Float, _) => text.parse().ok().map(f64::to_bits),
            _ => self.integer(text),
        };
        let bits = bits.ok_or_else(|| format!("'{text}' is not a value of type {}", self.name))?;
        if self.class == Class::Float && self.is_lost(text, bits) {
            return Err(format!("'{text}' is out of the range of type {}", self.name));
        }
        bytes.extend(&bits.to_le_bytes()[..self.size]);
        Ok(())
    }

    /// Whether a number that is neither has been rounded to zero or to infinity.
    fn is_lost(self, text: &str, bits: u64) -> bool {
        let value = self.float(bits);
        let has_digits =
            || text.split(['e', 'E']).next().is_some_and(|digits| digits.contains(|c| matches!(c, '1'..='9')));
        (value == 0.0 || value.is_infinite()) && has_digits()
    }

    fn float(self, bits: u64) -> f64 {
        match self.size {
            2 => f16::from_bits(bits as u16).into(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn integer(self, text: &str) -> Option<u64> {
        let number =
            text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()?;
        let count = 1i128 << (8 * self.size);
        let least = if self.class == Class::Signed { -count / 2 } else { 0 };
        (least..least + count).contains(&number).then_some(number as u64)
    }

    /// The shortest text that gives these bytes back.
    pub fn format(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.size;
        match (self.class, self.size) {
            (Class::Float, 8) => format!("{:?}", self.float(bits)),
            (Class::Float, _) => format!("{:?}", self.float(bits) as f32),
            (Class::Signed, _) => ((bits << unused) as i64 >> unused).to_string(),
            (Class::Unsigned, _) => bits.to_string(),
        }
    }
}

/// A scalar, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Element {
    /// The type of a parameter, or the one that it points to. A struct has none.
    pub fn of(parameter: &KernelArg) -> Option<Self> {
        let named = || Self::named(parameter.type_name.strip_suffix('*').unwrap_or(&parameter.type_name));
        match parameter.element {
            // Only the name can tell the sign of an integer in SPIR-V, or that a pointer to bytes is meant as one.
            Some(it) if it.class == ElementClass::Signless => {
                named().filter(|named| named.size() as u64 == it.size).or(Self::declared(it))
            }
            Some(it) => Self::declared(it),
            None => named(),
        }
    }

    /// An integer of no sign counts as signed.
    pub fn declared(element: ArgElement) -> Option<Self> {
        let class = match element.class {
            ElementClass::Signed | ElementClass::Signless => Class::Signed,
            ElementClass::Unsigned => Class::Unsigned,
            ElementClass::Float => Class::Float,
            ElementClass::Other => return None,
        };
        let mut all = Scalar::ALL.into_iter().map(|scalar| Self { scalar, lanes: element.lanes.into() });
        all.find(|one| one.scalar.class == class && one.size() as u64 == element.size)
    }

    pub fn named(name: &str) -> Option<Self> {
        let base = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let lanes = match &name[base.len()..] {
            "" => 1,
            digits => digits.parse().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))?,
        };
        Some(Self { scalar: Scalar::ALL.into_iter().find(|scalar| scalar.name == base)?, lanes })
    }

    /// A vector of 3 takes the room of 4.
    pub fn stored_lanes(self) -> usize {
        self.lanes.next_power_of_two()
    }

    pub fn size(self) -> usize {
        self.scalar.size * self.stored_lanes()
    }

    /// The bytes of the elements whose lanes these numbers are.
    pub fn parse(self, numbers: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<u8>, String> {
        let (mut bytes, mut count) = (Vec::new(), 0usize);
        for number in numbers {
            self.scalar.parse(number.as_ref(), &mut bytes)?;
            count += 1;
            if count.is_multiple_of(self.lanes) {
                bytes.resize(count / self.lanes * self.size(), 0);
            }
        }
        match count % self.lanes {
            0 => Ok(bytes),
            _ => Err(format!("{count} numbers do not fill vectors of {}", self.lanes)),
        }
    }

    pub fn format(self, bytes: &[u8]) -> String {
        let lanes: Vec<_> =
            bytes.chunks(self.scalar.size).take(self.lanes).map(|lane| self.scalar.format(lane)).collect();
        if self.lanes == 1 { lanes.concat() } else { format!("({})", lanes.join(", ")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(name: &str, numbers: &str) -> Option<String> {
        let element = Element::named(name)?;
        Some(element.format(&element.parse(numbers.split(',')).ok()?))
    }

    #[test]
    fn each_type_holds_its_range_and_no_more() {
        assert_eq!(round_trip("char2", "-128,127").unwrap(), "(-128, 127)");
        assert_eq!(round_trip("ulong", "0xffffffffffffffff").unwrap(), u64::MAX.to_string());
        assert_eq!(round_trip("half3", "0.5,-inf,65504").unwrap(), "(0.5, -inf, 65504.0)");
        assert_eq!(round_trip("float2", "0e9,1e-45").unwrap(), "(0.0, 1e-45)");
        assert_eq!(round_trip("double", "1e-300").unwrap(), "1e-300");
        for (name, numbers) in [
            ("char", "128"),
            ("uint", "-1"),
            ("int", "1.5"),
            ("int2", "1"),
            ("int5", "1"),
            ("T", "1"),
            ("half", "70000"),
            ("float", "-1e39"),
            ("float", "1e-50"),
            ("double", "1e999"),
        ] {
            assert_eq!(round_trip(name, numbers), None, "{name} {numbers}");
        }
    }

    #[test]
    fn vectors_of_three_are_padded() {
        assert_eq!(
            Element::named("uchar3").unwrap().parse(["1", "2", "3", "4", "5", "6"]).unwrap(),
            [1, 2, 3, 0, 4, 5, 6, 0]
        );
    }
}
