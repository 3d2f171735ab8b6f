//! The bytes of one instruction.

use super::opcodes::{Encoding, Opcode, Prefix, VMOVAPS, VMOVUPS, VMOVUPS_STORE};

pub const RSP: u8 = 4;
pub const RBP: u8 = 5;

/// What the ModRM byte's `r/m` field names.
#[derive(Clone, Copy)]
pub enum Rm {
    Reg(u8),
    Memory {
        base: u8,
        /// A register, and how far it is shifted.
        index: Option<(u8, u8)>,
        offset: i32,
    },
    /// Relative to the next instruction. The four bytes before the immediate are left for the distance.
    Relative,
}

impl Rm {
    pub fn at(base: u8, offset: i32) -> Self {
        Self::Memory { base, index: None, offset }
    }
}

/// Appends an instruction, without its immediate, in any encoding but EVEX. An unused `vvvv` is 0.
pub fn encode(code: &mut Vec<u8>, opcode: Opcode, reg: u8, vvvv: u8, rm: Rm) {
    let (x, b) = match rm {
        Rm::Reg(reg) => (0, reg >> 3),
        Rm::Memory { base, index, .. } => (index.map_or(0, |(index, _)| index >> 3), base >> 3),
        Rm::Relative => (0, 0),
    };
    let (rxb, w) = (reg >> 3 << 2 | x << 1 | b, u8::from(opcode.w));
    if opcode.encoding == Encoding::Legacy {
        code.extend(opcode.lock.then_some(0xf0));
        code.extend((opcode.prefix != Prefix::None).then_some([0, 0x66, 0xf3, 0xf2][opcode.prefix as usize]));
        code.extend((w | rxb != 0 || opcode.bytes).then_some(0x40 | w << 3 | rxb));
        code.extend((opcode.map == 1).then_some(0x0f));
    } else {
        let last = (!vvvv & 15) << 3 | opcode.l.min(1) << 2 | opcode.prefix as u8;
        match (opcode.map, w, rxb & 3) {
            (1, 0, 0) => code.extend([0xc5, (!rxb & 4) << 5 | last]),
            _ => code.extend([0xc4, !rxb << 5 | opcode.map, w << 7 | last]),
        }
    }
    code.push(opcode.byte);
    operand(code, (reg & 7) << 3, rm, Some(1));
}

/// The same in EVEX, with a mask register, or 0 for none.
pub fn encode_evex(code: &mut Vec<u8>, opcode: Opcode, [reg, vvvv, mask]: [u8; 3], rm: Rm) {
    // The fifth bit of a vector index goes where that of `vvvv` would.
    let (x, b, v) = match rm {
        Rm::Reg(other) => (other >> 4, other >> 3, vvvv >> 4),
        Rm::Memory { base, index: Some((index, _)), .. } => (index >> 3 & 1, base >> 3, (vvvv | index) >> 4),
        Rm::Memory { base, .. } => (0, base >> 3, vvvv >> 4),
        Rm::Relative => (0, 0, vvvv >> 4),
    };
    let extensions = reg & 8 | x << 2 | (b & 1) << 1 | reg >> 4;
    code.extend([
        0x62,
        !extensions << 4 | opcode.map,
        u8::from(opcode.w || opcode.quad) << 7 | (!vvvv & 15) << 3 | 4 | opcode.prefix as u8,
        u8::from(opcode.zeroing) << 7 | opcode.l << 5 | u8::from(opcode.broadcasts) << 4 | (v ^ 1) << 3 | mask,
        opcode.byte,
    ]);
    // A short displacement counts in units of the operand's size. That is known here only for the commonest moves.
    let moves_whole = [VMOVUPS, VMOVUPS_STORE, VMOVAPS].contains(&opcode.l(false));
    operand(code, (reg & 7) << 3, rm, moves_whole.then_some(16 << opcode.l));
}

/// `unit` is the bytes in which a one-byte displacement counts, if one may be used.
fn operand(code: &mut Vec<u8>, reg: u8, rm: Rm, unit: Option<i32>) {
    let (base, index, offset) = match rm {
        Rm::Reg(other) => return code.push(0xc0 | reg | other & 7),
        Rm::Relative => return code.extend([reg | RBP, 0, 0, 0, 0]),
        Rm::Memory { base, index, offset } => (base & 7, index, offset),
    };
    let short = unit.filter(|unit| offset % unit == 0).and_then(|unit| i8::try_from(offset / unit).ok());
    let (mode, offset, length) = match short {
        _ if offset == 0 && base != RBP => (0x00, 0, 0),
        Some(short) => (0x40, short.into(), 1),
        None => (0x80, offset, 4),
    };
    match index.or((base == RSP).then_some((RSP, 0))) {
        Some((index, shift)) => code.extend([mode | reg | RSP, shift << 6 | (index & 7) << 3 | base]),
        None => code.push(mode | reg | base),
    }
    code.extend(&offset.to_le_bytes()[..length]);
}

/// Pads to a multiple of `align` with as few no-ops as can be.
pub fn align(code: &mut Vec<u8>, align: usize) {
    const NO_OPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while !code.len().is_multiple_of(align) {
        code.extend(NO_OPS[(align - code.len() % align).min(NO_OPS.len()) - 1]);
    }
}
