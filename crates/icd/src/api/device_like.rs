//! The answers that a description changes, beyond its limits and features.

use lanecl_runtime::like::Description;
use lanecl_runtime::limits;

use super::prelude::*;

macro_rules! by_name {
    ($($query:ident),* $(,)?) => { &[$(($query as _, stringify!($query))),*] };
}

/// Numbers that promise nothing, and by which programs choose their sizes.
const FACTS: &[(u32, &str)] = by_name![
    CL_DEVICE_MAX_CLOCK_FREQUENCY,
    CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
];

/// Programs that see NVIDIA's name ask these. The extension is only data, so it comes with the name.
pub const ATTRIBUTE_EXTENSION: &str = "cl_nv_device_attribute_query";
const ATTRIBUTES: &[(u32, &str)] = by_name![
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV,
    CL_DEVICE_REGISTERS_PER_BLOCK_NV,
    CL_DEVICE_WARP_SIZE_NV,
    CL_DEVICE_GPU_OVERLAP_NV,
    CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV,
    CL_DEVICE_INTEGRATED_MEMORY_NV,
];

fn query_in(table: &[(u32, &'static str)], name: u32) -> Option<&'static str> {
    table.iter().find(|entry| entry.0 == name)?.1.strip_prefix("CL_DEVICE_")
}

/// The version of OpenCL that brought a core query. They were numbered in order.
fn since(name: u32) -> (u32, u32) {
    match name {
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => (2, 0),
        CL_DEVICE_MAX_NUM_SUB_GROUPS | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => (2, 1),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES..=CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => (3, 0),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_OPENCL_C_FEATURES..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => (3, 0),
        _ => (1, 0),
    }
}

/// Changes our own answer, or gives one to a query that we lack.
pub fn adapt(name: u32, own: Option<Info>) -> Option<Info> {
    let Some(device) = emulation().like else { return own };
    let number = |query: &str| own.as_ref()?.with_number(device.number(query)?);
    let theirs = match name {
        _ if since(name) > emulation().version() => return None,
        CL_DEVICE_MAX_COMPUTE_UNITS if !emulation().can_partition() => number("MAX_COMPUTE_UNITS"),
        CL_DEVICE_LOCAL_MEM_TYPE => device.is_gpu().then(|| local_memory_type(device).into()),
        _ if let Some(query) = query_in(FACTS, name) => number(query),
        _ => identity(device, name).filter(|_| emulation().impersonates),
    };
    theirs.or(own)
}

fn local_memory_type(device: &Description) -> u32 {
    let is_global = device.text("LOCAL_MEM_TYPE").is_some_and(|kind| kind.to_uppercase().contains("GLOBAL"));
    if is_global { CL_GLOBAL } else { CL_LOCAL }
}

fn identity(device: &Description, name: u32) -> Option<Info> {
    Some(match name {
        CL_DEVICE_VENDOR => device.text("VENDOR")?.into(),
        CL_DEVICE_VENDOR_ID => (device.number("VENDOR_ID")? as u32).into(),
        _ => {
            let query = query_in(ATTRIBUTES, name).filter(|_| device.has(ATTRIBUTE_EXTENSION))?;
            device.number(query).map_or(u32::from(device.truth(query) == Some(true)), |number| number as u32).into()
        }
    })
}

pub fn group_multiple() -> usize {
    emulation().sub_group_size.map_or(limits::WORK_GROUP_MULTIPLE, |size| size as usize)
}

/// Those of our flags that the device has too.
fn kept(query: &str, flags: &[(u64, &str)]) -> u64 {
    flags.iter().filter(|(_, name)| emulation().has_flag(query, name)).fold(0, |all, (bit, _)| all | bit)
}

pub fn queue_properties() -> u64 {
    CL_QUEUE_PROFILING_ENABLE | kept("QUEUE_PROPERTIES", by_name![CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE])
}

pub fn execution_capabilities() -> u64 {
    CL_EXEC_KERNEL | kept("EXECUTION_CAPABILITIES", by_name![CL_EXEC_NATIVE_KERNEL])
}

pub fn optional_float_bits() -> u64 {
    kept("SINGLE_FP_CONFIG", by_name![CL_FP_DENORM, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT])
}

pub fn svm_capabilities() -> u64 {
    let all: &[(u64, &str)] = by_name![
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
        CL_DEVICE_SVM_ATOMICS,
    ];
    let has = |name: &str| emulation().has_shared_memory(name.trim_start_matches("CL_DEVICE_SVM_"));
    all.iter().filter(|(_, name)| has(name)).fold(0, |all, (bit, _)| all | bit)
}

pub fn has_host_timer() -> bool {
    emulation().vendor().is_none_or(|vendor| vendor.has_host_timer) && emulation().version() >= (2, 1)
}

/// For a call that came with a version of OpenCL.
pub fn check_version(since: (u32, u32)) -> Result<()> {
    let (major, minor) = emulation().version();
    ensure!((major, minor) >= since, InvalidOperation, "OpenCL {major}.{minor}, which the device has, lacks this call");
    Ok(())
}

/// For a call that comes with an extension.
pub fn require(extension: &str) -> Result<()> {
    ensure!(emulation().keeps(extension), InvalidOperation, "the device lacks {extension}");
    Ok(())
}
