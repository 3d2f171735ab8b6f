//! A job that holds this process and all that it starts. The system ends them if this process is killed.

use std::collections::BTreeMap;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};

/// Its only handle, which the system closes when this process ends.
static JOB: OnceLock<OwnedHandle> = OnceLock::new();

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its list.
#[repr(C)]
struct Members {
    count: u32,
    listed: u32,
    ids: [usize; 256],
}

/// From here on, [`children`] has the descendants of this process. A refusal only costs that.
pub fn adopt_orphans() {
    // SAFETY: the call gives a new handle, or null.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
    if let Ok(job) = OwnedHandle::try_from(job)
        && JOB.set(job).is_ok()
    {
        set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
        // SAFETY: both handles are open.
        JOB.get().inspect(|job| _ = unsafe { AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()) });
    }
}

/// Lets what is still running, such as a build tool's server, outlive this process.
pub(super) fn release() {
    set_limits(0);
}

fn set_limits(flags: JOB_OBJECT_LIMIT) {
    let Some(job) = JOB.get() else { return };
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    let (record, bytes) = (std::ptr::from_ref(&limits).cast(), size_of_val(&limits) as u32);
    // SAFETY: the record has the size that the call is told.
    unsafe { SetInformationJobObject(job.as_raw_handle(), JobObjectExtendedLimitInformation, record, bytes) };
}

/// The ids and names of this process's descendants that are still running.
pub fn children() -> BTreeMap<u32, String> {
    let Some(job) = JOB.get() else { return BTreeMap::new() };
    let mut members = Members { count: 0, listed: 0, ids: [0; _] };
    let (record, bytes) = (std::ptr::from_mut(&mut members).cast(), size_of::<Members>() as u32);
    // SAFETY: the record has the size that the call is told. A longer list is cut short.
    unsafe { QueryInformationJobObject(job.as_raw_handle(), JobObjectBasicProcessIdList, record, bytes, null_mut()) };
    let ids = members.ids.iter().take(members.listed as usize).map(|&id| id as u32);
    let named = ids.filter(|&id| id != std::process::id()).map(|id| (id, name_of(id).unwrap_or_default()));
    // The system starts one for a console, and ends it in its own time.
    named.filter(|(_, name)| !name.eq_ignore_ascii_case("conhost.exe")).collect()
}

fn name_of(id: u32) -> Option<String> {
    let (mut path, mut len) = ([0; 1024], 1024);
    // SAFETY: the first call gives a new handle, or null. The second is told the buffer's length.
    unsafe {
        let process = HandleOrNull::from_raw_handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, id));
        let process = OwnedHandle::try_from(process).ok()?;
        (QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut len) != 0).then_some(())?;
    }
    Some(Path::new(&String::from_utf16_lossy(&path[..len as usize])).file_name()?.display().to_string())
}
