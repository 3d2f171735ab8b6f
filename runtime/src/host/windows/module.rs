//! The file that this code was loaded from, and the end of its process.

use std::ffi::{CStr, OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;

use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleFileNameW, GetModuleHandleA,
    GetModuleHandleExW, GetProcAddress,
};

/// The longest path that Windows has.
const LONGEST_PATH: usize = 1 << 15;

/// Keeps this code loaded for good, since our threads and exit handlers outlive a `FreeLibrary`.
pub(super) fn pin() -> HMODULE {
    let (mut module, flags) =
        (std::ptr::null_mut(), GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN);
    // SAFETY: with these flags the name is an address within a module, and `module` is a valid place for the result.
    unsafe { GetModuleHandleExW(flags, pin as *const u16, &mut module) };
    module
}

pub(crate) fn own_path() -> Option<PathBuf> {
    let mut name = vec![0; LONGEST_PATH];
    // SAFETY: the call is told the buffer's length.
    let len = unsafe { GetModuleFileNameW(pin(), name.as_mut_ptr(), name.len() as u32) };
    (len > 0).then(|| OsString::from_wide(&name[..len as usize]).into())
}

/// Registers a handler for the process's normal end. It may run twice, or never in a host with a C library of its own.
///
/// A DLL's own `atexit` would run it after Windows has ended all other threads, with their locks held. So it goes to
/// the lists that the shared C libraries keep for the program.
pub(crate) fn on_exit(handler: extern "C" fn()) {
    const REGISTRARS: [(&CStr, &CStr); 2] = [(c"ucrtbase.dll", c"_crt_atexit"), (c"msvcrt.dll", c"_onexit")];
    pin();
    for (library, function) in REGISTRARS {
        // SAFETY: the names are C strings. Both functions take a handler, whose result is ignored.
        unsafe {
            let library = GetModuleHandleA(library.as_ptr().cast());
            if let Some(register) =
                (!library.is_null()).then(|| GetProcAddress(library, function.as_ptr().cast())).flatten()
            {
                std::mem::transmute::<*const c_void, unsafe extern "C" fn(extern "C" fn())>(register as _)(handler);
            }
        }
    }
}
