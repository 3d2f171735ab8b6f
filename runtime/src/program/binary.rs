//! Program binaries. One holds what rebuilds the program, so it loads on any CPU and in any later release.
//!
//! Numbers are little-endian. Version 1 is:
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
//! its text.

use crate::{Result, bail, ensure, error};

const MAGIC: &[u8; 8] = b"\x7flanecl\n";
const VERSION: u32 = 1;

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
}

/// The 64-bit FNV-1a hash. It is part of the format, and never changes.
pub fn checksum(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

pub(super) fn encode(kind: BinaryKind, units: &[StoredUnit]) -> Vec<u8> {
    let mut body = vec![kind as u8];
    body.extend((units.len() as u32).to_le_bytes());
    for &StoredUnit { language, options, text } in units {
        body.push(language as u8);
        for string in [options.as_bytes(), text] {
            body.extend((string.len() as u64).to_le_bytes());
            body.extend(string);
        }
    }
    [&MAGIC[..], &VERSION.to_le_bytes(), &checksum(&body).to_le_bytes(), &body].concat()
}

pub(super) fn decode(bytes: &[u8]) -> Result<(BinaryKind, Vec<StoredUnit<'_>>)> {
    let Some(rest) = bytes.strip_prefix(MAGIC) else { bail!(InvalidBinary, "the bytes are not a lanecl binary") };
    let mut reader = Reader(rest);
    let version = u32::from_le_bytes(reader.array()?);
    ensure!(version == VERSION, InvalidBinary, "the binary has format {version}, and this release reads {VERSION}");
    let sum = u64::from_le_bytes(reader.array()?);
    ensure!(sum == checksum(reader.0), InvalidBinary, "the binary is damaged: its checksum is wrong");
    let kind = match reader.array()? {
        [1] => BinaryKind::Object,
        [2] => BinaryKind::Library,
        [4] => BinaryKind::Executable,
        [other] => bail!(InvalidBinary, "the binary is of the unknown kind {other}"),
    };
    let units = (0..u32::from_le_bytes(reader.array()?)).map(|_| reader.unit()).collect::<Result<_>>()?;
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

    fn unit(&mut self) -> Result<StoredUnit<'a>> {
        let language = match self.array()? {
            [0] => Language::C,
            [1] => Language::Spirv,
            [other] => bail!(InvalidBinary, "the binary holds the unknown language {other}"),
        };
        let options = str::from_utf8(self.string()?).map_err(|_| error!(InvalidBinary, "its options are not text"))?;
        Ok(StoredUnit { language, options, text: self.string()? })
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
            StoredUnit { language: Language::C, options: "-w", text: b"kernel void k() {}" },
            StoredUnit { language: Language::Spirv, options: "", text: b"" },
        ];
        let bytes = encode(BinaryKind::Library, &units);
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
