//! What a debugger must know of a function's machine code.

use cranelift_codegen::ir::StackSlot;
use cranelift_codegen::{Final, MachBufferFinalized};
use lanecl_ir::{Function, Place};

use crate::artifact::FunctionDebug;

/// `addresses` is the slot that holds the addresses of its variables.
pub fn describe(source: &Function, code: &MachBufferFinalized<Final>, addresses: Option<StackSlot>) -> FunctionDebug {
    let placed = code.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
    let mut lines: Vec<(u32, Place)> = placed.map(|range| (range.start, Place::from_u32(range.loc.bits()))).collect();
    lines.dedup_by_key(|&mut (_, place)| place);
    let from_frame_pointer = |slot: StackSlot| {
        let frame = code.frame_layout()?;
        Some(i64::from(frame.stackslots[slot].offset) - i64::from(frame.frame_to_fp_offset))
    };
    FunctionDebug {
        source: source.source.clone(),
        places: source.places.clone(),
        lines,
        addresses: addresses.and_then(from_frame_pointer),
    }
}
