//! Program binaries. One holds what rebuilds the program, so it loads on any CPU and in any later release.
//!
//! Numbers are little-endian. A binary starts:
//!
//! | bytes | field |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | the format's version |
//! | 8 | the [`checksum`] of all that follows |
//! | 1 | the [`BinaryKind`] |
//! | 4 | the number of units |
//!
//! Then each unit has a byte for its [`Language`], and two strings, each an 8-byte length and the bytes: its options and
//! its text. Since version 2 it goes on with a byte for its [`StoredUnit::fp64`], and a string with its origins.

use crate::{Result, bail, ensure, error};

const MAGIC: &[u8; 8] = b"\x7flanecl\n";
const VERSION: u32 = 2;
const HEADER_BYTES: usize = 20;

/// How far a program has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum BinaryKind {
    Object = 1,
    Library = 2,
    Executable = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Language {
    /// Preprocessed OpenCL C.
    C = 0,
    /// With its specialisation constants set.
    Spirv = 1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StoredUnit<'a> {
    pub(super) language: Language,
    pub(super) options: &'a str,
    pub(super) text: &'a [u8],
    /// Whether the device that it was built for had `double`, if that matters to it. Stored as 0, or as 1 for a device
    /// without and 2 for one with.
    pub(super) fp64: Option<bool>,
    /// As [`lanecl_frontend::Preprocessed::origins`].
    pub(super) origins: &'a str,
}

/// The 64-bit FNV-1a hash. It is part of the format, and never changes.
pub fn checksum(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

pub(super) fn encode(kind: BinaryKind, units: &[StoredUnit]) -> Result<Vec<u8>> {
    let unit_bytes = |unit: &StoredUnit| 2 + 3 * 8 + unit.options.len() + unit.text.len() + unit.origins.len();
    let length = HEADER_BYTES + 5 + units.iter().map(unit_bytes).sum::<usize>();
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).map_err(|_| error!(OutOfHostMemory, "no room for a binary of {length} bytes"))?;
    let put_string = |bytes: &mut Vec<u8>, string: &[u8]| {
        bytes.extend((string.len() as u64).to_le_bytes());
        bytes.extend(string);
    };
    bytes.resize(HEADER_BYTES, 0);
    bytes.push(kind as u8);
    bytes.extend((units.len() as u32).to_le_bytes());
    for &StoredUnit { language, options, text, fp64, origins } in units {
        bytes.push(language as u8);
        put_string(&mut bytes, options.as_bytes());
        put_string(&mut bytes, text);
        bytes.push(fp64.map_or(0, |fp64| 1 + u8::from(fp64)));
        put_string(&mut bytes, origins.as_bytes());
    }
    let (header, body) = bytes.split_at_mut(HEADER_BYTES);
    header.copy_from_slice(&[&MAGIC[..], &VERSION.to_le_bytes(), &checksum(body).to_le_bytes()].concat());
    Ok(bytes)
}

pub(super) fn decode(bytes: &[u8]) -> Result<(BinaryKind, Vec<StoredUnit<'_>>)> {
    let Some(rest) = bytes.strip_prefix(MAGIC) else { bail!(InvalidBinary, "the bytes are not a lanecl binary") };
    let mut reader = Reader(rest);
    let version = u32::from_le_bytes(reader.array()?);
    let is_known = (1..=VERSION).contains(&version);
    ensure!(is_known, InvalidBinary, "the binary has format {version}, and this release reads up to {VERSION}");
    let sum = u64::from_le_bytes(reader.array()?);
    ensure!(sum == checksum(reader.0), InvalidBinary, "the binary is damaged: its checksum is wrong");
    let kind = match reader.array()? {
        [1] => BinaryKind::Object,
        [2] => BinaryKind::Library,
        [4] => BinaryKind::Executable,
        [other] => bail!(InvalidBinary, "the binary is of the unknown kind {other}"),
    };
    let units = (0..u32::from_le_bytes(reader.array()?)).map(|_| reader.unit(version)).collect::<Result<_>>()?;
    ensure!(reader.0.is_empty(), InvalidBinary, "the binary has {} bytes after its end", reader.0.len());
    Ok((kind, units))
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(|| error!(InvalidBinary, "the binary is cut short"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.take(N)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    fn string(&mut self) -> Result<&'a [u8]> {
        let len = u64::from_le_bytes(self.array()?);
        self.take(len as usize)
    }

    fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.string()?).map_err(|_| error!(InvalidBinary, "a field of the binary is not text"))
    }

    fn unit(&mut self, version: u32) -> Result<StoredUnit<'a>> {
        let language = match self.array()? {
            [0] => Language::C,
            [1] => Language::Spirv,
            [other] => bail!(InvalidBinary, "the binary holds the unknown language {other}"),
        };
        let (options, text) = (self.text()?, self.string()?);
        if version == 1 {
            return Ok(StoredUnit { language, options, text, fp64: None, origins: "" });
        }
        let fp64 = match self.array()? {
            [0] => None,
            [setting @ (1 | 2)] => Some(setting == 2),
            [other] => bail!(InvalidBinary, "the binary holds the unknown setting {other}"),
        };
        Ok(StoredUnit { language, options, text, fp64, origins: self.text()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_is_fnv_1a() {
        assert_eq!(checksum(b"a"), 0xaf63_dc4c_8601_ec8c);
    }

    #[test]
    fn any_damage_is_refused() {
        let units = [
            StoredUnit { language: Language::C, options: "-w", text: b"void f() {}", fp64: Some(true), origins: "x" },
            StoredUnit { language: Language::Spirv, options: "", text: b"", fp64: None, origins: "" },
        ];
        let bytes = encode(BinaryKind::Library, &units).unwrap();
        assert_eq!(decode(&bytes).unwrap(), (BinaryKind::Library, units.to_vec()));
        for index in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[index] ^= 0x10;
            for damaged in [&flipped[..], &bytes[..index]] {
                assert_eq!(decode(damaged).unwrap_err().code(), crate::Code::InvalidBinary);
            }
        }
    }
}
