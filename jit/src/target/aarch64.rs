//! aarch64.

use enumset::{EnumSet, enum_set};

use super::Feature;
use super::description::{CRANELIFT_COSTS, CRANELIFT_LACKS, Description, Gap, Generator};

pub static NEON: Description = Description {
    generator: Generator::Cranelift { triple: "aarch64-unknown-linux-gnu", flags: &[(Feature::Lse, "has_lse")] },
    needs: EnumSet::empty(),
    register_bytes: 16,
    registers: 32,
    mask_registers: None,
    masked_unit: None,
    gather_sizes: &[],
    scatter_sizes: &[],
    lacks: enum_set!(CRANELIFT_LACKS | Gap::CheapMaskBits | Gap::MisalignedAtomics),
    // None has been measured on aarch64.
    costs: CRANELIFT_COSTS,
};
