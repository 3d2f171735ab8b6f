//! The memory of a program's global and constant variables.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use lanecl_ir::*;
use lanecl_jit::{Error, Placement};

/// One allocation that holds all of a program's variables. Its kernels' variants share it.
pub struct Variables {
    memory: NonNull<u8>,
    layout: Layout,
    placement: Placement,
}

// SAFETY: after `new`, only kernels touch the memory, under OpenCL's memory model.
unsafe impl Send for Variables {}
// SAFETY: as above.
unsafe impl Sync for Variables {}

impl Variables {
    pub fn new(module: &Module) -> Result<Self, Error> {
        let stored = || {
            module
                .globals
                .iter()
                .filter(|(_, global)| global.space != Space::Local && global.linkage != Linkage::Import)
        };
        let placement = Placement::new(module, stored().map(|(id, _)| id));
        let align = stored().map(|(_, global)| global.align as usize).fold(64, usize::max);
        let no_memory = || Error::OutOfMemory("the program's variables");
        let layout = Layout::from_size_align(placement.bytes.max(1) as usize, align).map_err(|_| no_memory())?;
        // SAFETY: the size is not zero.
        let memory = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or_else(no_memory)?;
        let variables = Self { memory, layout, placement };
        // SAFETY: the memory was just allocated and zeroed with this size, and nothing else has it yet.
        let all = unsafe { std::slice::from_raw_parts_mut(memory.as_ptr(), layout.size()) };
        for (id, global) in stored() {
            let bytes = &mut all[variables.placement.offsets[&id] as usize..][..global.size as usize];
            bytes[..global.bytes.len()].copy_from_slice(&global.bytes);
            for InitialAddress { offset, target, addend } in &global.addresses {
                let undefined =
                    || Error::Build(format!("error: undefined variable '{}'", module.globals[*target].name));
                let address = variables.address(*target).ok_or_else(undefined)?.wrapping_add_signed(*addend);
                bytes[*offset as usize..][..8].copy_from_slice(&address.to_ne_bytes());
            }
        }
        Ok(variables)
    }

    pub fn address(&self, id: GlobalId) -> Option<u64> {
        Some(self.memory.as_ptr().expose_provenance() as u64 + self.placement.offsets.get(&id)?)
    }

    pub fn bytes(&self) -> u64 {
        self.placement.bytes
    }
}

impl Drop for Variables {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and each launch that could use it holds its program.
        unsafe { alloc::dealloc(self.memory.as_ptr(), self.layout) }
    }
}
