//! The one platform.

use std::sync::OnceLock;

use super::prelude::*;
use super::{command_buffer, device, device_like, mem, queue, semaphore};

pub const NAME: &str = "lanecl";
pub const PROFILE: &str = "FULL_PROFILE";

pub fn numeric_version() -> u32 {
    let (major, minor) = emulation().version();
    version(major, minor, 0)
}

pub fn version_text() -> String {
    let (major, minor) = emulation().version();
    format!("OpenCL {major}.{minor} {NAME} {}", env!("CARGO_PKG_VERSION"))
}

/// The extensions of the host API. The compiler's come from the runtime.
const HOST_EXTENSIONS: &[(&str, (u32, u32, u32))] = &[
    (command_buffer::EXTENSION, (0, 9, 8)),
    (command_buffer::MULTI_DEVICE, (0, 9, 2)),
    (command_buffer::MUTABLE_DISPATCH, (0, 9, 5)),
    ("cl_khr_create_command_queue", (1, 0, 0)),
    ("cl_khr_device_uuid", (1, 0, 0)),
    ("cl_khr_extended_versioning", (1, 0, 0)),
    ("cl_khr_icd", (2, 0, 1)),
    ("cl_khr_il_program", (1, 0, 0)),
    ("cl_khr_spirv_linkonce_odr", (1, 0, 0)),
    ("cl_khr_spirv_no_integer_wrap_decoration", (1, 0, 0)),
    ("cl_khr_spirv_queries", (1, 0, 0)),
    ("cl_khr_expect_assume", (1, 0, 0)),
    ("cl_khr_suggested_local_work_size", (1, 0, 0)),
    ("cl_khr_priority_hints", (1, 0, 0)),
    ("cl_khr_throttle_hints", (1, 0, 0)),
    (semaphore::EXTENSION, (1, 0, 0)),
    (mem::DEVICE_ADDRESS, (1, 0, 2)),
    (mem::IMMUTABLE, (1, 0, 0)),
    ("cl_ext_image_from_buffer", (1, 0, 0)),
    ("cl_ext_image_requirements_info", (0, 5, 0)),
    (device::BY_NAMES, (1, 0, 0)),
    (queue::LOCAL_THREAD, (1, 0, 0)),
    ("cl_intel_unified_shared_memory", (1, 1, 0)),
    ("cl_pocl_command_buffer_host_buffer", (0, 9, 0)),
    ("cl_pocl_command_buffer_svm", (0, 9, 0)),
    ("cl_pocl_svm_rect", (0, 9, 0)),
];

pub struct Platform;
object!(Platform, InvalidPlatform, "platform");

pub fn the_platform() -> &'static Ref<Platform> {
    static PLATFORM: OnceLock<Ref<Platform>> = OnceLock::new();
    PLATFORM.get_or_init(|| Ref::new(Platform))
}

/// Where the specification leaves a null platform to us, it means ours.
pub fn check_or_null(platform: Raw<Platform>) -> Result<()> {
    if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
}

fn extensions() -> impl Iterator<Item = (&'static str, (u32, u32, u32))> {
    let device = emulation();
    let attributes =
        (device.impersonates && device.like.is_some()).then_some((device_like::ATTRIBUTE_EXTENSION, (1, 0, 0)));
    let host = HOST_EXTENSIONS.iter().copied().chain(attributes).filter(|(name, _)| device.keeps(name));
    host.chain(device.extensions())
}

pub fn extension_names() -> Info {
    extensions().map(|(name, _)| name).collect::<Vec<_>>().join(" ").into()
}

pub fn extension_versions() -> Info {
    Info::versioned(extensions().map(|(name, (major, minor, patch))| (name, version(major, minor, patch))))
}

/// Checks the arguments of a call that lists handles.
pub fn check_listing<T>(capacity: u32, items: Out<Raw<T>>, count: Out<u32>) -> Result<()> {
    ensure!(capacity > 0 || items.is_null(), InvalidValue, "num_entries is 0, but a list is given");
    ensure!(!items.is_null() || !count.is_null(), InvalidValue, "both the list and the place for its count are null");
    Ok(())
}

pub fn list(capacity: u32, platforms: Out<Raw<Platform>>, count: Out<u32>) -> Result<()> {
    check_listing(capacity, platforms, count)?;
    platforms.write(the_platform().raw());
    count.write(1);
    Ok(())
}

/// PyOpenCL's loader adds the copy from lanecl's wheel to the one that the command offers, and one must stand back.
pub fn list_for_loader(capacity: u32, platforms: Out<Raw<Platform>>, count: Out<u32>) -> Result<()> {
    count.write(0);
    ensure!(!rt::another_copy_is_offered(), PlatformNotFound, "the lanecl command has offered another copy");
    list(capacity, platforms, count)
}

pub fn info(platform: Raw<Platform>, name: u32) -> Result<Info> {
    check_or_null(platform)?;
    Ok(match name {
        CL_PLATFORM_PROFILE => PROFILE.into(),
        CL_PLATFORM_VERSION => version_text().into(),
        CL_PLATFORM_NUMERIC_VERSION => numeric_version().into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => NAME.into(),
        CL_PLATFORM_EXTENSIONS => extension_names(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => extension_versions(),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => u64::from(device_like::has_host_timer()).into(),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR if emulation().keeps(semaphore::EXTENSION) => {
            CL_SEMAPHORE_TYPE_BINARY_KHR.into()
        }
        CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR if emulation().keeps(command_buffer::MULTI_DEVICE) => {
            let remaps = CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR | CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR;
            (CL_COMMAND_BUFFER_PLATFORM_UNIVERSAL_SYNC_KHR | remaps).into()
        }
        CL_PLATFORM_ICD_SUFFIX_KHR => "LANECL".into(),
        _ => return Err(unknown(name)),
    })
}

pub fn unload_compiler(platform: Raw<Platform>) -> Result<()> {
    platform.get().map(drop)
}

pub fn set_dispatch_data(platform: Raw<Platform>, data: usize) -> Result<()> {
    platform.get().map(|platform| platform.set_dispatch_data(data))
}
