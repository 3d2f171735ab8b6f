//! Windows.

pub mod files;
mod job;
pub mod loader;
mod supervisor;

use std::ffi::c_int;
use std::sync::OnceLock;

pub use job::{adopt_orphans, children};
pub use supervisor::Supervisor;
use windows_sys::Win32::Foundation::EXCEPTION_ACCESS_VIOLATION;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// A process has no limit on its files' sizes.
pub fn survive_size_limit() {}

/// Has a bad memory access call `last_words` before it ends the process.
pub fn on_crash(last_words: extern "C" fn(c_int)) {
    static LAST_WORDS: OnceLock<extern "C" fn(c_int)> = OnceLock::new();
    unsafe extern "system" fn handle(exception: *mut EXCEPTION_POINTERS) -> i32 {
        // SAFETY: the system gives valid records.
        if unsafe { (*(*exception).ExceptionRecord).ExceptionCode } == EXCEPTION_ACCESS_VIOLATION {
            LAST_WORDS.get().inspect(|last_words| last_words(0));
            // Left to itself, the system would offer a debugger and wait for an answer.
            // SAFETY: the handle stands for this process.
            unsafe { TerminateProcess(GetCurrentProcess(), EXCEPTION_ACCESS_VIOLATION as u32) };
        }
        EXCEPTION_CONTINUE_SEARCH
    }
    LAST_WORDS.get_or_init(|| last_words);
    // SAFETY: the handler stays for the life of the process. One of this kind needs no unwinding through generated code.
    unsafe { AddVectoredExceptionHandler(0, Some(handle)) };
}
