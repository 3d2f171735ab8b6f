//! The machine, as Windows describes it.

use windows_sys::Win32::System::SystemInformation::{
    GetLogicalProcessorInformation, GlobalMemoryStatusEx, MEMORYSTATUSEX, RelationCache,
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION as Relation,
};

use crate::host::Machine;

pub(crate) fn describe_machine() -> Machine {
    let cpu = windows_registry::LOCAL_MACHINE.open(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0").ok();
    let name = cpu.as_ref().and_then(|cpu| cpu.get_string("ProcessorNameString").ok());
    let (cache_size, cache_line) = largest_cache().unwrap_or((0, 64));
    Machine {
        cpu_name: name.as_deref().map_or(std::env::consts::ARCH, str::trim).into(),
        clock_mhz: cpu.and_then(|cpu| cpu.get_u32("~MHz").ok()).unwrap_or(0),
        memory: physical_memory(),
        cache_size: cache_size.into(),
        cache_line: cache_line.into(),
    }
}

/// CPUs that share more have neighbouring numbers already.
pub(crate) fn domains_of(_cpu: usize) -> [Option<usize>; 3] {
    [None; 3]
}

fn physical_memory() -> u64 {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..MEMORYSTATUSEX::default() };
    // SAFETY: the record says its own size.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}

/// Its size, and that of its lines.
fn largest_cache() -> Option<(u32, u16)> {
    // The call describes one group of at most 64 CPUs.
    let mut relations = vec![Relation::default(); 1024];
    let mut bytes = size_of_val(&relations[..]) as u32;
    // SAFETY: the call is told the buffer's size.
    (unsafe { GetLogicalProcessorInformation(relations.as_mut_ptr(), &mut bytes) } != 0).then_some(())?;
    let caches = relations.iter().filter(|relation| relation.Relationship == RelationCache);
    // SAFETY: the relationship says which member of the union is set.
    caches.map(|relation| unsafe { relation.Anonymous.Cache }).map(|cache| (cache.Size, cache.LineSize)).max()
}
