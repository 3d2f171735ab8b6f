//! The x86-64 back end, for AVX2 with FMA, F16C and BMI. Its vector registers have 256 bits.
//!
//! `function` and its siblings select instructions on virtual registers, eagerly: a user that can take an address, a
//! load or a comparison as an operand does it again, and what then has no use is dropped. `regalloc2` assigns
//! registers, and `emit` lays the code out.

mod convert;
mod emit;
mod encode;
mod function;
mod machine;
mod memory;
mod opcodes;
mod permute;
mod scalar;
mod vector;

use lanecl_ir::*;
use lanecl_opt::loops;

use crate::artifact::MachineCode;
use crate::error::Error;
use crate::functions::Functions;

pub fn compile(functions: &mut Functions, race_free: bool) -> Result<MachineCode, Error> {
    let mut image = emit::Image::default();
    for (id, source) in functions.iter_mut() {
        let forest = loops::canonicalise(source);
        let machine = function::lower(source, &forest, &mut image.pool, id.index() == 0, race_free);
        if machine.regs > regalloc2::VReg::MAX {
            return Err(Error::OutOfMemory("the registers of so large a function"));
        }
        image.add(&source.name, &machine).map_err(|error| Error::Internal(format!("register allocation: {error}")))?;
    }
    Ok(image.finish())
}
