//! Shared virtual memory. Kernels run in the host's address space, so every pointer is already shared.

use lanecl_runtime::Rect;

use super::mem::{self, KERNEL_ACCESS, host_window};
use super::prelude::*;

/// The host's own way to free pointers.
pub type Free = Option<extern "C" fn(Raw<Queue>, u32, *mut usize, UserData)>;

pub fn allocate(context: Raw<Context>, flags: u64, size: usize, alignment: u32) -> Result<usize> {
    let context = context.get()?;
    let grain = flags & !KERNEL_ACCESS;
    let grains = [0, CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS];
    let is_valid = grains.contains(&grain) && (flags & KERNEL_ACCESS).count_ones() <= 1;
    ensure!(is_valid, InvalidValue, "{flags:#x} is not a valid set of SVM flags");
    let needs = [
        (0, "COARSE_GRAIN_BUFFER"),
        (CL_MEM_SVM_FINE_GRAIN_BUFFER, "FINE_GRAIN_BUFFER"),
        (CL_MEM_SVM_ATOMICS, "ATOMICS"),
    ];
    for (_, capability) in needs.into_iter().filter(|&(flag, _)| grain & flag == flag) {
        ensure!(
            emulation().has_shared_memory(capability),
            InvalidOperation,
            "the device lacks CL_DEVICE_SVM_{capability}"
        );
    }
    check_memory()?;
    let sharing = rt::Sharing { kernel: mem::Flags(flags & KERNEL_ACCESS).usage().kernel, is_coarse: grain == 0 };
    Ok(context.inner.allocate_shared(size, alignment as usize, sharing, None)? as usize)
}

pub fn free(context: Raw<Context>, address: usize) -> Result<()> {
    if address == 0 { Ok(()) } else { context.get()?.inner.free_shared(address) }
}

pub fn enqueue_free(queue: &Ref<Queue>, count: u32, list: In<usize>, free: Free, data: UserData) -> Result<Submission> {
    let mut addresses = list.list(count, Code::InvalidValue, "svm_pointers")?.to_vec();
    let queue = queue.clone();
    let command = match free {
        Some(free) => Command::host_call(move || free(queue.raw(), count, addresses.as_mut_ptr(), data)),
        None => Command::free_shared(queue.context.inner.clone(), addresses),
    };
    Ok(Submission::new(CL_COMMAND_SVM_FREE, command))
}

/// Checks a range against the shared allocation that it starts in. Other memory has no bounds that we know.
pub fn check_range(queue: &Queue, address: usize, size: usize) -> Result<()> {
    ensure!(address != 0, InvalidValue, "a pointer to shared memory is null");
    let left = queue.context.inner.shared_bytes_from(address).unwrap_or(usize::MAX - address);
    ensure!(size <= left, InvalidValue, "{size} bytes at {address:#x} exceed the {left} left in the allocation");
    Ok(())
}

fn window(queue: &Queue, start: *mut u8, size: usize) -> Result<rt::Window> {
    check_range(queue, start as usize, size)?;
    host_window(start, Rect::span(0, size)?)
}

pub fn copy(queue: &Queue, blocking: u32, target: *mut u8, source: *mut u8, size: usize) -> Result<Submission> {
    let command = Command::copy(window(queue, source, size)?, window(queue, target, size)?)?;
    Ok(Submission::new(CL_COMMAND_SVM_MEMCPY, command).blocking(blocking))
}

pub fn fill(queue: &Queue, target: *mut u8, pattern: In<u8>, pattern_size: usize, size: usize) -> Result<Submission> {
    let pattern = mem::pattern(pattern, pattern_size)?;
    ensure!(target.addr().is_multiple_of(pattern_size), InvalidValue, "{target:p} is not aligned to {pattern_size}");
    let command = Command::fill(window(queue, target, size)?, pattern)?;
    Ok(Submission::new(CL_COMMAND_SVM_MEMFILL, command))
}

pub fn map(queue: &Queue, blocking: u32, flags: u64, address: usize, size: usize) -> Result<Submission> {
    check_range(queue, address, size)?;
    ensure!(size > 0, InvalidValue, "size is 0");
    mem::map_access(flags)?;
    let command = Command::map_shared(&queue.context.inner, address, size, mem::map_purpose(flags));
    Ok(Submission::new(CL_COMMAND_SVM_MAP, command).blocking(blocking))
}

pub fn unmap(queue: &Queue, address: usize) -> Result<Submission> {
    check_range(queue, address, 0)?;
    Ok(Submission::new(CL_COMMAND_SVM_UNMAP, Command::unmap_shared(&queue.context.inner, address)))
}

pub fn migrate(queue: &Queue, count: u32, addresses: In<usize>, sizes: In<usize>, flags: u64) -> Result<Submission> {
    let addresses = addresses.nonempty(count, "svm_pointers")?;
    let sizes = sizes.slice(addresses.len());
    for (index, &address) in addresses.iter().enumerate() {
        let size = sizes.map_or(0, |sizes| sizes[index]);
        check_range(queue, address, size)?;
        let is_known = size == 0 || queue.context.inner.shared_bytes_from(address).is_some();
        ensure!(is_known, InvalidValue, "{address:#x} is not in a shared allocation of this context");
    }
    mem::check_migration_flags(flags)?;
    Ok(Submission::new(CL_COMMAND_SVM_MIGRATE_MEM, Command::nothing()))
}
