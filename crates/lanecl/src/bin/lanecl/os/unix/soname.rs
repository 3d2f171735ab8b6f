//! Gives a copy of the library the loader's SONAME, so that a program which is linked against it asks for the loader.
//!
//! The library itself must not have that name. The dynamic linker would take a driver that is loaded for the loader,
//! and `ldconfig` would put it in the loader's place. So it only has the string, as the name of a symbol.

use super::system::LOADER;

const SHT_DYNAMIC: usize = 6;
const DT_SONAME: u64 = 14;
/// A hint that the dynamic linker can do without, and so an entry to reuse.
const DT_RELACOUNT: u64 = 0x6fff_fff9;

/// Leaves alone a file that is not laid out as ours is on Linux. That still serves a program which was linked elsewhere.
pub fn name_as_loader(library: &mut [u8]) {
    if let Some((entry, name)) = find_entry_and_name(library) {
        library[entry..][..16].copy_from_slice([DT_SONAME, name as u64].map(u64::to_le_bytes).as_flattened());
    }
}

/// The place of the dynamic entry in a 64-bit, little-endian ELF file, and that of the name among its strings.
fn find_entry_and_name(file: &[u8]) -> Option<(usize, usize)> {
    let bytes = |at: usize, len: usize| file.get(at..)?.get(..len);
    let number = |from: &[u8]| from.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte));
    let header = bytes(0, 64).filter(|header| header.starts_with(b"\x7fELF\x02\x01"))?;
    let (sections, _) = bytes(number(&header[40..48]), 64 * number(&header[60..62]))?.as_chunks::<64>();
    let contents = |section: &[u8; 64]| bytes(number(&section[24..32]), number(&section[32..40]));

    let dynamic = sections.iter().find(|section| number(&section[4..8]) == SHT_DYNAMIC)?;
    let strings = contents(sections.get(number(&dynamic[40..44]))?)?;
    let name = [LOADER.as_bytes(), b"\0"].concat();
    let name = strings.windows(name.len()).position(|string| string == name)?;
    let (entries, _) = contents(dynamic)?.as_chunks::<16>();
    let index = entries.iter().position(|entry| entry.starts_with(&DT_RELACOUNT.to_le_bytes()))?;
    Some((number(&dynamic[24..32]) + 16 * index, name))
}
