//! `cl_intel_unified_shared_memory`. All three types are shared virtual memory, with a label for the queries.

use super::prelude::*;

pub const EXTENSION: &str = "cl_intel_unified_shared_memory";
use super::{mem, svm};

pub const CAPABILITIES: u64 = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
    | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

#[derive(Clone)]
struct Label {
    /// The `cl_unified_shared_memory_type_intel`.
    kind: u32,
    device: Option<Ref<Device>>,
    flags: u64,
}

fn allocation_flags(kind: u32, properties: In<u64>) -> Result<u64> {
    const PLACEMENT: u64 = CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    let mut flags = 0;
    for &[name, value] in pairs(properties.properties(), Code::InvalidProperty)? {
        ensure!(
            name == u64::from(CL_MEM_ALLOC_FLAGS_INTEL),
            InvalidProperty,
            "{name:#x} is not an allocation property"
        );
        flags = value;
    }
    let known = CL_MEM_ALLOC_WRITE_COMBINED_INTEL | if kind == CL_MEM_TYPE_SHARED_INTEL { PLACEMENT } else { 0 };
    let is_valid = flags & !known == 0 && flags & PLACEMENT != PLACEMENT;
    ensure!(is_valid, InvalidProperty, "this type of allocation cannot have the flags {flags:#x}");
    Ok(flags)
}

fn allocate(
    kind: u32,
    context: Raw<Context>,
    device: Option<Raw<Device>>,
    properties: In<u64>,
    size: usize,
    alignment: u32,
) -> Result<usize> {
    let context = context.get()?;
    ensure!(emulation().keeps(EXTENSION), InvalidOperation, "the device lacks {EXTENSION}");
    let device = device.map(|device| context.device(device)).transpose()?;
    let label = Arc::new(Label { kind, device, flags: allocation_flags(kind, properties)? });
    Ok(context.inner.allocate_shared(size, alignment as usize, rt::Sharing::FREELY, Some(label))? as usize)
}

pub fn host(context: Raw<Context>, properties: In<u64>, size: usize, alignment: u32) -> Result<usize> {
    allocate(CL_MEM_TYPE_HOST_INTEL, context, None, properties, size, alignment)
}

pub fn device(
    context: Raw<Context>,
    device: Raw<Device>,
    properties: In<u64>,
    size: usize,
    alignment: u32,
) -> Result<usize> {
    allocate(CL_MEM_TYPE_DEVICE_INTEL, context, Some(device), properties, size, alignment)
}

pub fn shared(
    context: Raw<Context>,
    device: Raw<Device>,
    properties: In<u64>,
    size: usize,
    alignment: u32,
) -> Result<usize> {
    allocate(CL_MEM_TYPE_SHARED_INTEL, context, (!device.is_null()).then_some(device), properties, size, alignment)
}

/// The start, the size and the label of the unified allocation that holds `address`.
fn find(context: &Context, address: usize) -> Option<(usize, usize, Label)> {
    let rt::Allocation { start, size, label } = context.inner.shared_allocation(address)?;
    Some((start, size, label?.downcast_ref::<Label>()?.clone()))
}

fn free_after(context: Raw<Context>, address: usize, wait: impl FnOnce(&rt::Context)) -> Result<()> {
    let context = context.get()?;
    if address == 0 {
        return Ok(());
    }
    let is_start = find(&context, address).is_some_and(|(start, ..)| start == address);
    ensure!(is_start, InvalidValue, "{address:#x} is not the start of a unified allocation of this context");
    wait(&context.inner);
    context.inner.free_shared(address)
}

pub fn free(context: Raw<Context>, address: usize) -> Result<()> {
    free_after(context, address, |_| ())
}

/// Any kernel may have the pointer, in a struct or in memory, so this waits for them all.
pub fn blocking_free(context: Raw<Context>, address: usize) -> Result<()> {
    free_after(context, address, rt::Context::finish)
}

pub fn info(context: Raw<Context>, address: usize, name: u32) -> Result<Info> {
    let none = (0, 0, Label { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 });
    let (start, size, label) = find(&*context.get()?, address).unwrap_or(none);
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL => label.kind.into(),
        CL_MEM_ALLOC_BASE_PTR_INTEL => start.into(),
        CL_MEM_ALLOC_SIZE_INTEL => size.into(),
        CL_MEM_ALLOC_DEVICE_INTEL => (&label.device).into(),
        CL_MEM_ALLOC_FLAGS_INTEL => label.flags.into(),
        _ => return Err(unknown(name)),
    })
}

pub fn fill(queue: &Queue, target: *mut u8, pattern: In<u8>, pattern_size: usize, size: usize) -> Result<Submission> {
    Ok(svm::fill(queue, target, pattern, pattern_size, size)?.called(CL_COMMAND_MEMFILL_INTEL))
}

pub fn set(queue: &Queue, target: *mut u8, value: i32, size: usize) -> Result<Submission> {
    fill(queue, target, In(&(value as u8)), 1, size)
}

pub fn copy(queue: &Queue, blocking: u32, target: *mut u8, source: *mut u8, size: usize) -> Result<Submission> {
    Ok(svm::copy(queue, blocking, target, source, size)?.called(CL_COMMAND_MEMCPY_INTEL))
}

pub fn migrate(queue: &Queue, address: usize, size: usize, flags: u64) -> Result<Submission> {
    svm::check_range(queue, address, size)?;
    mem::check_migration_flags(flags)?;
    Ok(Submission::new(CL_COMMAND_MIGRATEMEM_INTEL, Command::nothing()))
}

pub fn advise(queue: &Queue, address: usize, size: usize, advice: u32) -> Result<Submission> {
    svm::check_range(queue, address, size)?;
    ensure!(advice == 0, InvalidValue, "the extension defines no advice {advice:#x}");
    Ok(Submission::new(CL_COMMAND_MEMADVISE_INTEL, Command::nothing()))
}
