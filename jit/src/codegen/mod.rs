//! From vector IR to machine code. `legalise` leaves only operations that the target has. A back end then splits
//! vectors of any length into its registers, and selects and encodes instructions.

#[cfg(any(feature = "portable", not(target_arch = "x86_64")))]
mod cranelift;
mod legalise;
mod masks;
mod x64;

use lanecl_abi::HostCall;
use lanecl_ir::{Function, Inst};
pub use legalise::legalise;

use crate::artifact::MachineCode;
use crate::assumptions::Assumptions;
use crate::error::Error;
use crate::functions::Functions;
use crate::target::{Generator, Target};

pub const HAS_CRANELIFT: bool = cfg!(any(feature = "portable", not(target_arch = "x86_64")));

/// Compiles a kernel's entry, which is the first function, and what it calls. They must be legal for the target.
pub fn generate(
    functions: &mut Functions,
    target: &Target,
    assumptions: Assumptions,
    debug: bool,
) -> Result<MachineCode, Error> {
    match target.description().generator {
        Generator::X64 => x64::compile(functions, target, assumptions.race_free),
        #[cfg(any(feature = "portable", not(target_arch = "x86_64")))]
        Generator::Cranelift { triple, flags } => cranelift::compile(functions, target, triple, flags, debug),
        #[cfg(not(any(feature = "portable", not(target_arch = "x86_64"))))]
        Generator::Cranelift { .. } => Err(Error::NoPortableBackend),
    }
}

/// What an `Op::CallHost` calls.
fn host_callee(function: &Function, call: &Inst) -> HostCall {
    let number = function.as_const(call.args[0]).expect("the callee is a constant");
    HostCall::try_from(number as u32).expect("it is the number of a host call")
}
