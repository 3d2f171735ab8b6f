//! Who may change a file, and who has it open.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;

use memmap2::MmapRaw;
use windows_sys::Win32::Foundation::{ERROR_SHARING_VIOLATION, GENERIC_READ, HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{GetSecurityInfo, SE_FILE_OBJECT};
use windows_sys::Win32::Security::{
    EqualSid, GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, TOKEN_INFORMATION_CLASS, TokenOwner, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::FILE_WRITE_ATTRIBUTES;

/// With its parents, where those are missing. It inherits their permissions, which within a user's profile are private.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

/// Opens a plain file for reading and for setting its times, unless another user made it.
pub(crate) fn open_if_private(path: &Path) -> Option<(File, Metadata)> {
    let file = OpenOptions::new().access_mode(GENERIC_READ | FILE_WRITE_ATTRIBUTES).open(path).ok()?;
    let metadata = file.metadata().ok()?;
    (metadata.is_file() && is_own(file.as_raw_handle())).then_some((file, metadata))
}

fn is_own(file: HANDLE) -> bool {
    let (mut owner, mut record) = (null_mut(), null_mut());
    let (kind, wanted) = (SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION);
    // SAFETY: the file is open. `owner` points into `record`, which is freed after its last use.
    unsafe {
        if GetSecurityInfo(file, kind, wanted, &mut owner, null_mut(), null_mut(), null_mut(), &mut record) != 0 {
            return false;
        }
        // What an administrator makes belongs to that group, which is then the token's owner.
        let is_own = !owner.is_null() && [TokenUser, TokenOwner].into_iter().any(|role| has_role(owner, role));
        LocalFree(record);
        is_own
    }
}

/// Whether this process's token names `account` in that role.
///
/// # Safety
/// `account` is a valid security identifier.
unsafe fn has_role(account: PSID, role: TOKEN_INFORMATION_CLASS) -> bool {
    const OWN_TOKEN: HANDLE = -4isize as HANDLE;
    // Both records start with a pointer to an identifier, which follows them and has at most 68 bytes.
    let mut record: [PSID; 16] = [null_mut(); _];
    // SAFETY: the call is told the record's size.
    unsafe {
        GetTokenInformation(OWN_TOKEN, role, record.as_mut_ptr().cast(), size_of_val(&record) as u32, &mut 0) != 0
            && EqualSid(record[0], account) != 0
    }
}

/// A process has no limit on its files' sizes.
pub(crate) fn may_write(_bytes: u64) -> bool {
    true
}

/// A process never has more privileges than whoever set its environment.
pub(crate) fn is_privileged() -> bool {
    false
}

/// Maps a file, for which [`is_in_use`] then holds until this process ends.
pub(crate) fn map_for_life(file: File) -> io::Result<&'static MmapRaw> {
    let map = Box::leak(Box::new(MmapRaw::map_raw(&file)?));
    std::mem::forget(file);
    Ok(map)
}

/// A lock would bar its own holder from writing, so this asks whether the file can be opened for one reader alone.
pub(crate) fn is_in_use(path: &Path) -> bool {
    let alone = OpenOptions::new().read(true).share_mode(0).open(path);
    alone.is_err_and(|reason| reason.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32))
}
