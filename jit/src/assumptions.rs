//! What the passes may take for granted about a kernel, beyond what its IR says.
//!
//! A bounded or checked launch must stay inside its objects whatever the kernel does, so it grants nothing that a
//! faulty kernel could break. `docs/architecture.md` lists every assumption, with those that no pass makes.

use lanecl_opt::ParamSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assumptions {
    /// No other work-item or thread changes memory between two plain reads of it that no barrier parts.
    pub race_free: bool,
    /// Every pointer stays in or near an object of less than [`lanecl_opt::SMALL`] bytes, so no 32-bit index wraps.
    pub small_objects: bool,
    /// A pointer whose type names an address space points into that space.
    pub typed_pointers: bool,
    /// The kernel's pointer arguments whose memory no other argument reaches. The launch has compared their extents.
    pub no_alias: ParamSet,
}
