//! Loading machine code into this process.

use std::io::ErrorKind;

use lanecl_abi::block::Entry;
use lanecl_ir::GlobalId;
use lanecl_jit::{Error, MachineCode, Relocation, Symbol};

use super::services;
use super::variables::Variables;
use crate::host::{self, Executable};

/// Code that is relocated and executable. Dropping it frees the memory.
pub(crate) struct Code {
    memory: Executable,
    /// The most stack that it can take, without the host's functions.
    pub(crate) stack_bytes: usize,
}

impl Code {
    pub(crate) fn load(code: &MachineCode, variables: &Variables) -> Result<Self, Error> {
        let fill = |memory: &mut [u8]| relocate(memory, code, variables);
        let memory = Executable::new(code.bytes.len(), fill).map_err(|reason| match reason.kind() {
            ErrorKind::PermissionDenied | ErrorKind::InvalidInput => {
                Error::Build(format!("error: the system does not let this process run generated code: {reason}"))
            }
            _ => Error::OutOfMemory("machine code"),
        })?;
        Ok(Self { memory, stack_bytes: code.stack_bytes })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.memory.bytes()
    }

    /// It is valid on this thread, for as long as this lives.
    #[inline]
    pub(crate) fn entry(&self) -> Entry {
        host::see_new_code();
        // SAFETY: the code starts with a function of this signature and calling convention.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.bytes().as_ptr()) }
    }
}

fn relocate(memory: &mut [u8], code: &MachineCode, variables: &Variables) {
    memory.copy_from_slice(&code.bytes);
    let start = memory.as_ptr().expose_provenance();
    for &Relocation { offset, symbol, addend } in &code.relocations {
        let address = match symbol {
            Symbol::Function(index) => (start + code.functions[index as usize].range.start) as u64,
            Symbol::Host(call) => services::address_of(call).expose_provenance() as u64,
            // A variable that was never defined is named only by code that cannot be reached.
            Symbol::Variable(index) => variables.address(GlobalId::from_u32(index)).unwrap_or(0),
        };
        memory[offset..][..8].copy_from_slice(&address.wrapping_add_signed(addend).to_le_bytes());
    }
}
