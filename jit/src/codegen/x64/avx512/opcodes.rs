//! The instructions that only AVX-512 has.

use lanecl_ir::{Cast, Type};

use crate::codegen::x64::opcodes::Prefix::{X66, XF2, XF3};
use crate::codegen::x64::opcodes::*;

/// One opcode for bytes and words and another for the larger lanes, where `w` chooses the second of each pair.
const fn paired(small: Opcode, large: Opcode) -> ByLane {
    ByLane([Some(small), Some(small.w(true)), Some(large), Some(large.w(true))])
}

const fn family(prefix: Prefix, map: u8, small: u8, large: u8) -> ByLane {
    paired(vector(prefix, map, small), vector(prefix, map, large))
}

/// Logic on all 64 bits of two mask registers.
const fn mask_logic(byte: u8) -> Opcode {
    vex(NP, 1, byte).w(true).l(true)
}

pub const KAND: Opcode = mask_logic(0x41);
/// It flips its first operand.
pub const KANDN: Opcode = mask_logic(0x42);
pub const KOR: Opcode = mask_logic(0x45);
pub const KXNOR: Opcode = mask_logic(0x46);
pub const KXOR: Opcode = mask_logic(0x47);
pub const KNOT: Opcode = vex(NP, 1, 0x44).w(true);
pub const KSHIFTR: Opcode = vex(X66, 3, 0x31).w(true);
/// Joins two masks of 8, 16 or 32 bits. Its first operand is the high one.
pub const KUNPCK: [Opcode; 3] = [vex(X66, 1, 0x4b).l(true), vex(NP, 1, 0x4b).l(true), mask_logic(0x4b)];
/// For 8, 16, 32 and 64 bits: sets the zero flag if no bit of either mask is set, and the carry flag if each is.
pub const KORTEST: [Opcode; 4] =
    [vex(X66, 1, 0x98), vex(NP, 1, 0x98), vex(X66, 1, 0x98).w(true), vex(NP, 1, 0x98).w(true)];
pub const KMOV: Opcode = vex(NP, 1, 0x90).w(true);
pub const KMOV_STORE: Opcode = vex(NP, 1, 0x91).w(true);
/// From a general register, and 8, 16, 32 or 64 bits to one.
pub const KMOV_IN: Opcode = vex(XF2, 1, 0x92).w(true);
pub const KMOV_OUT: [Opcode; 4] = [vex(X66, 1, 0x93), vex(NP, 1, 0x93), vex(XF2, 1, 0x93), vex(XF2, 1, 0x93).w(true)];

/// From a mask to lanes of all ones or all zeros, and from sign bits to a mask.
pub const VPMOVM2: ByLane = family(XF3, 2, 0x28, 0x38);
pub const VPMOV2M: ByLane = family(XF3, 2, 0x29, 0x39);
/// These take the first five of [`predicate`].
pub const VPCMP: ByLane = family(X66, 3, 0x3f, 0x1f);
pub const VPCMPU: ByLane = family(X66, 3, 0x3e, 0x1e);
/// Whether two lanes have a bit in common, and whether they have none.
pub const VPTESTM: ByLane = family(X66, 2, 0x26, 0x27);
pub const VPTESTNM: ByLane = family(XF3, 2, 0x26, 0x27);
/// It takes its last operand where the mask is set.
pub const VPBLENDM: ByLane = family(X66, 2, 0x66, 0x64);
pub const VMOVDQU: ByLane = paired(vector(XF2, 1, 0x6f), vector(XF3, 1, 0x6f));
pub const VMOVDQU_STORE: ByLane = paired(vector(XF2, 1, 0x7f), vector(XF3, 1, 0x7f));
/// Plus one for 64-bit indices.
pub const VPSCATTER: Opcode = vector(X66, 2, 0xa0);

/// Lookups in one register, and in two. The second overwrites its indices. For bytes they need VBMI.
pub const VPERM: ByLane = family(X66, 2, 0x8d, 0x36);
pub const VPERMI2: ByLane = family(X66, 2, 0x75, 0x76);
pub const VINSERTI64X4: Opcode = vector(X66, 3, 0x3a).w(true).holding(64);
pub const VEXTRACTI64X4: Opcode = vector(X66, 3, 0x3b).w(true).holding(64);

pub const VPTERNLOG: Opcode = vector(X66, 3, 0x25);
pub const VPLZCNT: Opcode = vector(X66, 2, 0x44);
pub const VPROL_EACH: Opcode = vector(X66, 2, 0x15);
/// The digit is 1 for a rotation, and 4 for an arithmetic shift.
pub const VPROL_IMM: Opcode = vector(X66, 1, 0x72);

/// Between floats and integers of 32 or 64 bits. To an integer, it rounds towards zero.
pub fn conversion(op: Cast, from: Type, to: Type) -> Opcode {
    let (prefix, byte) = match (op, from.lane_bits(), to.lane_bits()) {
        (Cast::SToF, _, 32) => (NP, 0x5b),
        (Cast::SToF, ..) => (XF3, 0xe6),
        (Cast::UToF, _, 32) => (XF2, 0x7a),
        (Cast::UToF, ..) => (XF3, 0x7a),
        (Cast::FToS, 32, 32) => (XF3, 0x5b),
        (Cast::FToS, _, 32) => (X66, 0xe6),
        (Cast::FToS, ..) => (X66, 0x7a),
        (_, _, 32) => (NP, 0x78),
        _ => (X66, 0x78),
    };
    vector(prefix, 1, byte).sized(from).holding(from.bytes().max(to.bytes()))
}
