//! Telling gdb of compiled code, through its JIT interface: an ELF file in memory with symbols and DWARF.

mod dwarf;
mod elf;
mod gdb;
mod types;

use std::path::{Path, PathBuf};

pub(crate) use gdb::stop_at_finding;
use lanecl_ir::{EntityRef, Module};
use lanecl_jit::MachineCode;
use tempfile::TempDir;

use crate::check::{Sources, TEXT};
use crate::offer;

/// The debugger knows of some code for as long as this lives.
pub(crate) struct Registration {
    _entry: gdb::Entry,
    /// It has the text that the program was built from, since gdb shows only files.
    _folder: Option<TempDir>,
}

/// `bytes` are the code as it is loaded. `None` if it cannot be described, which only costs the debugger its view.
pub(crate) fn register(code: &MachineCode, bytes: &[u8], module: &Module) -> Option<Registration> {
    let (mut folder, sources, kernel) = (None, Sources::new(module), &code.functions[0].name);
    let mut path = |(file, name): (lanecl_ir::FileId, &String)| match sources.files()[file.index()].text.as_deref() {
        Some(text) if name == TEXT => save(&mut folder, kernel, text).unwrap_or(name.into()),
        _ => std::path::absolute(name).unwrap_or(name.into()),
    };
    let files: Vec<PathBuf> = module.files.iter().map(&mut path).collect();
    let start = bytes.as_ptr().addr() as u64;
    let file = elf::file(code, start, &dwarf::sections(code, start, &files)?)?;
    let own = code.functions.iter().filter(|function| function.debug.as_ref().is_some_and(|it| !it.places.is_empty()));
    let ranges = own.map(|function| [function.range.start, function.range.end].map(|offset| start + offset as u64));
    Some(Registration { _entry: gdb::Entry::new(file, ranges.collect()), _folder: folder })
}

/// The file has the kernel's name, so that a user can name it in a breakpoint before it exists.
fn save(folder: &mut Option<TempDir>, kernel: &str, text: &str) -> Option<PathBuf> {
    // The command removes its folder even if the program is killed.
    let offered = offer::variables().get(offer::OFFERED).and_then(|library| Path::new(library).parent());
    let new =
        || tempfile::Builder::new().prefix("lanecl-").tempdir_in(offered.map_or_else(std::env::temp_dir, Into::into));
    let folder = if let Some(folder) = folder { folder } else { folder.insert(new().ok()?) };
    let name: String = kernel.chars().filter(|&c| c.is_alphanumeric() || c == '_').take(200).collect();
    // Linked units each have a text.
    let numbered = (0..).map(|number| if number == 0 { format!("{name}.cl") } else { format!("{name}.{number}.cl") });
    let path = numbered.map(|name| folder.path().join(name)).find(|path| !path.exists())?;
    std::fs::write(&path, text).ok().map(|()| path)
}
