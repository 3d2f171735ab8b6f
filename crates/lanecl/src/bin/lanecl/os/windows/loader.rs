//! How programs find OpenCL: the registry for Khronos's loader, and the search for `OpenCL.dll` itself.

use std::io;
use std::os::windows::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::System::LibraryLoader::SetDllDirectoryW;

use crate::Failure;
use crate::os::{first_in_path, folder_of};

/// What programs ask for, and the variable that says where to look for that.
pub const LOADER: &str = "OpenCL.dll";
pub const LOADER_PATH: &str = "PATH";
/// The name of the copy that is offered to a program.
pub const OFFERED_NAME: &str = LOADER;
pub const HOW_TO_GAIN_RIGHTS: &str = "run it as an administrator";
/// Each of its values is named by a driver's path, and is 0 if that is to be used.
const VENDORS: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";

pub fn system_folder() -> PathBuf {
    Path::new(&std::env::var_os("ProgramFiles").unwrap_or(r"C:\Program Files".into())).join("lanecl")
}

/// Changes the name that a copy gives itself, which is what a program that is linked against it asks for. A file that
/// is not laid out as ours is stays as it is.
pub fn name_as_loader(library: &mut [u8]) {
    if let Some(name) = find_own_name(library).and_then(|at| library.get_mut(at..at + LOADER.len() + 1))
        && name.starts_with(b"lanecl")
    {
        name.copy_from_slice(&[LOADER.as_bytes(), b"\0"].concat());
    }
}

/// The place in a 64-bit PE file of the name in its export directory.
fn find_own_name(file: &[u8]) -> Option<usize> {
    let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let header = word(0x3c)?;
    let (count, optional_bytes) = (word(header + 6)? & 0xffff, word(header + 20)? & 0xffff);
    let place_of = |address: usize| {
        let mut sections = (0..count).map(|index| header + 24 + optional_bytes + 40 * index);
        sections.find_map(|section| {
            let offset = address.checked_sub(word(section + 12)?)?;
            (offset < word(section + 16)?).then_some(word(section + 20)? + offset)
        })
    };
    place_of(word(place_of(word(header + 24 + 112)?)? + 12)?)
}

/// Offers `library`, which lies in a folder of ours, to `command` and its children.
pub fn offer(command: &mut Command, library: &Path) -> Result<(), Failure> {
    let folder = folder_of(library);
    let wide: Vec<u16> = folder.as_os_str().encode_wide().chain([0]).collect();
    if wide.contains(&b';'.into()) {
        let reason = "its name cannot go in PATH: set TMP to another";
        return Err(Failure::new(format!("cannot load the library from {}, since {reason}", folder.display())));
    }
    // SAFETY: the name ends in a zero. Children inherit this folder, which unlike `PATH` comes before the system's.
    unsafe { SetDllDirectoryW(wide.as_ptr()) };
    command.env(LOADER_PATH, first_in_path(folder, LOADER_PATH));
    // For a program that has a loader beside it, or in its Python package.
    command.env("OCL_ICD_FILENAMES", library);
    Ok(())
}

/// The value in the registry that tells loaders of an installed library. They read only the machine's, so an
/// installation under a prefix has none.
pub struct Registration {
    is_wanted: bool,
    library: String,
    place: PathBuf,
}

impl Registration {
    pub fn new(prefix: Option<&Path>, library: &Path) -> Self {
        let place = format!(r"HKEY_LOCAL_MACHINE\{VENDORS}").into();
        Self { is_wanted: prefix.is_none(), library: library.display().to_string(), place }
    }

    /// For messages.
    pub fn place(&self) -> &Path {
        &self.place
    }

    pub fn exists(&self) -> bool {
        self.is_wanted && LOCAL_MACHINE.open(VENDORS).and_then(|key| key.get_type(&self.library)).is_ok()
    }

    /// A value is named by its library, so no other installation has ours.
    pub fn is_foreign(&self) -> bool {
        false
    }

    /// Says whether there was anything to write.
    pub fn write(&self) -> io::Result<bool> {
        if self.is_wanted {
            let written = LOCAL_MACHINE.create(VENDORS).and_then(|key| key.set_u32(&self.library, 0));
            written.map_err(|error| system_error(error.code().0))?;
        }
        Ok(self.is_wanted)
    }

    pub fn remove(&self) -> io::Result<()> {
        let removed = LOCAL_MACHINE.create(VENDORS).and_then(|key| key.remove_value(&self.library));
        removed.map_err(|error| system_error(error.code().0))
    }

    /// What makes a loader use an installation under a prefix.
    pub fn setting(&self) -> String {
        format!("OCL_ICD_FILENAMES={}", self.library)
    }
}

/// An `HRESULT` has the system's own code in its low half.
fn system_error(result: i32) -> io::Error {
    io::Error::from_raw_os_error(result & 0xffff)
}
