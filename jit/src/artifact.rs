//! What the compiler gives: plain data, which can be stored and then loaded by another process.

use std::ops::Range;
use std::sync::Arc;

use lanecl_abi::HostCall;
use lanecl_ir::debug::SourceFunction;
use lanecl_ir::{FileId, Place, PlaceData, PrimaryMap};
use serde::{Deserialize, Serialize};

use crate::options::Barriers;
use crate::plan::{Change, Choices, Key};
use crate::remarks::Remarks;
use crate::target::Target;

/// One variant of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Artifact {
    pub target: Target,
    /// The launches that it may run.
    pub key: Key,
    pub code: MachineCode,
    pub strategy: Strategy,
    /// The choices that were made, and the changes to them that might be faster, with the most promising first.
    pub choices: Choices,
    pub changes: Vec<Change>,
    /// The size of one vector's frame in the arena.
    pub frame_bytes: u64,
    /// It has no loop, so its time depends little on its data.
    pub is_bounded: bool,
    pub remarks: Remarks,
}

/// How a launch really runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strategy {
    /// Work-items in a vector.
    pub lanes: u32,
    /// `None` if its work-items never wait for each other.
    pub barriers: Option<Barriers>,
}

/// Instructions and constants. They run at any address that is a multiple of a page, once they are relocated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MachineCode {
    /// They start with the kernel's [`lanecl_abi::block::Entry`].
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The kernel's entry, and then what it calls.
    pub functions: Vec<FunctionCode>,
    /// The most stack that the code can take, without the host's functions.
    pub stack_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionCode {
    pub name: String,
    /// Where its instructions lie.
    pub range: Range<usize>,
    /// Code for a debugger is never stored.
    #[serde(skip)]
    pub debug: Option<Box<FunctionDebug>>,
}

/// How a function's machine code goes with its source. Its frame pointer points to its caller's, below the return address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionDebug {
    pub source: Option<Arc<SourceFunction>>,
    pub places: PrimaryMap<Place, PlaceData>,
    /// In order: an offset in the function, and the place of the instructions from there on.
    pub lines: Vec<(u32, Place)>,
    /// From the frame pointer to an array with the address of each of the source's variables, if there is one.
    pub addresses: Option<i64>,
}

/// The eight bytes at `offset` are to hold a symbol's address plus `addend`, in little-endian order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: usize,
    pub symbol: Symbol,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Symbol {
    /// An index into [`MachineCode::functions`].
    Function(u32),
    Host(HostCall),
    /// A program-scope variable, by the index of its global in the module.
    Variable(u32),
}

impl Artifact {
    /// The remarks as text, one to a line. `files` are the module's.
    pub fn remarks(&self, files: &PrimaryMap<FileId, String>) -> String {
        format!("remark: kernel '{}': {}\n{}", self.code.functions[0].name, self.choices, self.remarks.text(files))
    }
}
