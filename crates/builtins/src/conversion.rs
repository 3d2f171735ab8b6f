//! The spellings of `convert_*`. The library defines a conversion once for all widths, and with a suffix only for the
//! sources where the suffix changes the result.

use lanecl_frontend::{Scalar, Signature, Widths};

use crate::defined_overloads;

pub(crate) struct Conversion<'a> {
    destination: Scalar,
    widths: Widths,
    /// Those of `_sat` and the rounding mode that are present. Where a source has both, the rounding mode serves.
    suffixes: Vec<&'a str>,
}

impl<'a> Conversion<'a> {
    /// Reads what follows `convert_`: `TYPE[WIDTH][_sat][_ROUNDING]`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.split('_');
        let type_name = words.next()?;
        let (element, width) = type_name.split_at(type_name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let destination = Scalar::from_name(element)?;
        let widths = match width {
            "" => Widths::Declared,
            "2" | "3" | "4" | "8" | "16" => Widths::Only(width.parse().ok()?),
            _ => return None,
        };
        let suffixes: Vec<&str> = words.collect();
        let can_saturate = !matches!(destination, Scalar::Half | Scalar::Float | Scalar::Double);
        let rounding = suffixes.strip_prefix(&["sat"]).filter(|_| can_saturate).unwrap_or(&suffixes);
        matches!(rounding, [] | ["rte" | "rtz" | "rtp" | "rtn"]).then_some(Self { destination, widths, suffixes })
    }

    pub fn overloads(&self) -> Vec<Signature> {
        let plain = format!("convert_{}", self.destination.name());
        let special: Vec<Signature> =
            self.suffixes.iter().rev().flat_map(|suffix| defined_overloads(&format!("{plain}_{suffix}"))).collect();
        let most_specific = |general: Signature| {
            let chosen = special.iter().find(|special| special.params == general.params).cloned().unwrap_or(general);
            Signature { widths: self.widths, ..chosen }
        };
        defined_overloads(&plain).into_iter().map(most_specific).collect()
    }
}
