//! Plain blocks of memory, which know no context, queue or command.

mod access;
mod garbage;
mod mappings;
mod shared;
mod storage;
mod unset;

pub use access::Access;
pub(crate) use garbage::garble;
pub(crate) use shared::SharedMemory;
pub use shared::{Allocation, Label, Sharing};
pub(crate) use storage::Storage;
pub(crate) use unset::Unset;
