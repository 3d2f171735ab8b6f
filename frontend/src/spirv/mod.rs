//! SPIR-V for the OpenCL environment.
//!
//! [`binary`] splits the words into instructions, [`declarations`] reads all that stands outside functions, and
//! [`unit`] has [`body`] translate each function that is needed. Every operand is looked up with a check, and the IR's
//! verifier then checks types and dominance, so a malformed module gives an [`Error`].

mod binary;
mod body;
mod constants;
mod declarations;
mod kernel;
mod support;
mod types;
mod unit;

pub use self::binary::{SpecializeError, Spirv};
pub use self::support::{EXTENSIONS, INSTRUCTION_SETS, VERSIONS, capabilities};
use crate::Library;

/// What is wrong with a module, or what it needs that the device lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("SPIR-V: {0}")]
pub struct Error(String);

/// The most memory that a word of a module has been seen to take in translation.
const BYTES_PER_WORD: usize = 200;

type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::spirv::Error(format!($($message)*))) };
}
use refuse;

impl Spirv {
    /// Translates the kernels and, unless this is a whole program, all else that is exported.
    pub fn translate(&self, library: &dyn Library, whole_program: bool) -> Result<lanecl_ir::Module> {
        if !lanecl_ir::has_room(self.word_count(), BYTES_PER_WORD) {
            refuse!("out of host memory");
        }
        let instructions = self.instructions().collect::<Result<Vec<_>>>()?;
        let declarations = declarations::Declarations::read(&instructions)?;
        let module = unit::translate(&declarations, library, whole_program)?;
        lanecl_ir::verify(&module).map_err(|error| Error(error.to_string()))?;
        Ok(module)
    }
}
