//! The x86-64 back end, for AVX2 with FMA, F16C and BMI, and for AVX-512.
//!
//! `function` and its siblings select instructions on virtual registers, eagerly: a user that can take an address, a
//! load or a comparison as an operand does it again, and what then has no use is dropped. `regalloc2` assigns
//! registers, and `emit` lays the code out. Scalars and plain arithmetic are selected alike for both extensions. `avx2`
//! and `avx512` have what differs: masks, shuffles, conversions, and masked accesses.

mod avx2;
mod avx512;
mod convert;
mod emit;
mod encode;
mod function;
mod machine;
mod memory;
mod opcodes;
mod rearrange;
mod scalar;
mod vector;

use lanecl_ir::*;
use lanecl_opt::loops;

use crate::artifact::MachineCode;
use crate::error::Error;
use crate::functions::Functions;
use crate::target::Target;

pub fn compile(functions: &mut Functions, target: &Target, race_free: bool) -> Result<MachineCode, Error> {
    let mut image = emit::Image::default();
    for (id, source) in functions.iter_mut() {
        let forest = loops::canonicalise(source);
        let machine = function::lower(source, &forest, &mut image.pool, target, id.index() == 0, race_free);
        if machine.regs > regalloc2::VReg::MAX {
            return Err(Error::OutOfMemory("the registers of so large a function"));
        }
        image.add(&source.name, &machine).map_err(|error| Error::Internal(format!("register allocation: {error}")))?;
    }
    Ok(image.finish())
}
