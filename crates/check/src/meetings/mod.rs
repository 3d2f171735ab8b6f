//! What all of a work-group's work-items must do alike: barriers, and async copies.

mod arrivals;
mod copies;

pub use arrivals::Arrivals;
pub use copies::{AsyncCopy, Copies};
use lanecl_abi::check::Kind;

/// Something that is wrong with a work-group. Its ids are local ones.
pub struct Fault {
    pub kind: Kind,
    pub site: u32,
    pub item: u64,
    pub message: String,
    /// What another work-item did instead: a message, the site, and its id.
    pub other: Option<(&'static str, u32, u64)>,
    pub help: &'static str,
}
