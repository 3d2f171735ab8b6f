//! The x86-64 back end, for AVX2 with FMA, F16C and BMI. Its vector registers have 256 bits.
//!
//! `legalise` rewrites the IR into operations that the machine has. `function` and its siblings select instructions on
//! virtual registers, eagerly: a user that can take an address, a load or a comparison as an operand does it again,
//! and what then has no use is dropped. `regalloc2` assigns registers, and `emit` lays the code out.

mod convert;
mod emit;
mod encode;
mod function;
mod legalise;
mod machine;
mod memory;
mod opcodes;
mod permute;
mod scalar;
mod vector;

use lanecl_ir::*;
use lanecl_opt::loops::Forest;
use memmap2::MmapMut;

use super::{Code, Entry, lanewise_memory};
use crate::Error;
use crate::vectorise::Functions;

pub fn is_available() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
}

/// Whether the machine does a masked or indexed access better than plain ones would.
fn is_native(op: Simd, share: u32, unrolls_well: bool) -> bool {
    match op {
        Simd::MaskedLoad | Simd::MaskedStore => share.is_multiple_of(4),
        // On Zen 3 a plain load for each lane is up to twice as fast as the instruction.
        Simd::Gather => matches!(share, 4 | 8) && !unrolls_well,
        _ => false,
    }
}

pub fn compile(functions: &mut Functions, prefers_gather: bool, race_free: bool) -> Result<Code, Error> {
    let mut image = emit::Image::default();
    for (id, source) in functions.iter_mut() {
        lanewise_memory::expand(source, &|op, share, unrolls_well| {
            is_native(op, share, unrolls_well && !prefers_gather)
        });
        legalise::legalise(source);
        let forest = Forest::new(source);
        let machine = function::lower(source, &forest, &mut image.pool, id.index() == 0, race_free);
        if machine.regs > regalloc2::VReg::MAX {
            return Err(Error::OutOfMemory("the registers of so large a function"));
        }
        image.add(&machine).map_err(|error| Error::Internal(format!("register allocation: {error}")))?;
    }
    let emit::Finished { bytes, spans, stack_bytes } = image.finish();
    let no_memory = |_| Error::OutOfMemory("machine code");
    let mut memory = MmapMut::map_anon(bytes.len()).map_err(no_memory)?;
    memory.copy_from_slice(&bytes);
    let memory = memory.make_exec().map_err(no_memory)?;
    // SAFETY: the first function starts the image, and was compiled to this signature and the platform's convention.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(memory.as_ptr()) };
    let start = memory.as_ptr().expose_provenance();
    let spans = spans.into_iter().map(|span| start + span.start..start + span.end).collect();
    Ok(Code { entry, stack_bytes, spans, _memory: Box::new(memory) })
}
