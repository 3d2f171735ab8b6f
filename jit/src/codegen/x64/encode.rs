//! The bytes of one instruction.

use super::opcodes::{Opcode, Prefix};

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

/// Appends an instruction, without its immediate. An unused `vvvv` is 0.
pub fn encode(code: &mut Vec<u8>, opcode: Opcode, reg: u8, vvvv: u8, rm: Rm) {
    let (x, b) = match rm {
        Rm::Reg(reg) => (0, reg >> 3),
        Rm::Memory { base, index, .. } => (index.map_or(0, |(index, _)| index >> 3), base >> 3),
        Rm::Relative => (0, 0),
    };
    let (rxb, w) = (reg >> 3 << 2 | x << 1 | b, u8::from(opcode.w));
    if opcode.vex {
        let last = (!vvvv & 15) << 3 | u8::from(opcode.l) << 2 | opcode.prefix as u8;
        match (opcode.map, w, rxb & 3) {
            (1, 0, 0) => code.extend([0xc5, (!rxb & 4) << 5 | last]),
            _ => code.extend([0xc4, !rxb << 5 | opcode.map, w << 7 | last]),
        }
    } else {
        code.extend(opcode.lock.then_some(0xf0));
        code.extend((opcode.prefix != Prefix::None).then_some([0, 0x66, 0xf3, 0xf2][opcode.prefix as usize]));
        code.extend((w | rxb != 0 || opcode.bytes).then_some(0x40 | w << 3 | rxb));
        code.extend((opcode.map == 1).then_some(0x0f));
    }
    code.push(opcode.byte);
    operand(code, (reg & 7) << 3, rm);
}

fn operand(code: &mut Vec<u8>, reg: u8, rm: Rm) {
    let (base, index, offset) = match rm {
        Rm::Reg(other) => return code.push(0xc0 | reg | other & 7),
        Rm::Relative => return code.extend([reg | RBP, 0, 0, 0, 0]),
        Rm::Memory { base, index, offset } => (base & 7, index, offset),
    };
    let (mode, length) = match i8::try_from(offset) {
        Ok(0) if base != RBP => (0x00, 0),
        Ok(_) => (0x40, 1),
        Err(_) => (0x80, 4),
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
