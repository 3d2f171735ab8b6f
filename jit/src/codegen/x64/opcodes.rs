//! The instructions that are used, by their encodings.

use lanecl_ir::Type;

/// A mandatory prefix, numbered as in VEX.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Prefix {
    None,
    X66,
    XF3,
    XF2,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Encoding {
    Legacy,
    Vex,
    /// EVEX in code for AVX-512, where any operand may be one of the upper sixteen registers, and otherwise VEX.
    Vector,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub encoding: Encoding,
    pub prefix: Prefix,
    /// 0 for one-byte opcodes, then `0F`, `0F38` and `0F3A`.
    pub map: u8,
    pub byte: u8,
    pub w: bool,
    /// It works on 64-bit lanes, for which EVEX sets `w` and VEX does not.
    pub quad: bool,
    /// Its vectors have `16 << l` bytes. VEX goes no higher than 1.
    pub l: u8,
    /// Lanes that its mask leaves out become zero, where they would keep their values.
    pub zeroing: bool,
    /// Its operand in memory is one lane, which stands for all.
    pub broadcasts: bool,
    pub lock: bool,
    /// It names a byte register, which needs a REX prefix to mean the low byte.
    pub bytes: bool,
}

const fn legacy(prefix: Prefix, map: u8, byte: u8) -> Opcode {
    let encoding = Encoding::Legacy;
    Opcode {
        encoding,
        prefix,
        map,
        byte,
        w: false,
        quad: false,
        l: 0,
        zeroing: false,
        broadcasts: false,
        lock: false,
        bytes: false,
    }
}

pub const fn vex(prefix: Prefix, map: u8, byte: u8) -> Opcode {
    Opcode { encoding: Encoding::Vex, ..legacy(prefix, map, byte) }
}

pub const fn vector(prefix: Prefix, map: u8, byte: u8) -> Opcode {
    Opcode { encoding: Encoding::Vector, ..legacy(prefix, map, byte) }
}

impl Opcode {
    pub const fn w(self, w: bool) -> Self {
        Self { w, quad: false, ..self }
    }

    pub const fn quad(self, quad: bool) -> Self {
        Self { quad, ..self }
    }

    /// In 256 bits, or else in 128.
    pub const fn l(self, l: bool) -> Self {
        Self { l: l as u8, ..self }
    }

    /// In the shortest vector that holds this many bytes, or else in the longest.
    pub const fn holding(self, bytes: u32) -> Self {
        Self { l: (bytes > 16) as u8 + (bytes > 32) as u8, ..self }
    }

    pub const fn zeroing(self) -> Self {
        Self { zeroing: true, ..self }
    }

    pub const fn plus(self, offset: u8) -> Self {
        Self { byte: self.byte + offset, ..self }
    }

    pub const fn locked(self) -> Self {
        Self { lock: true, ..self }
    }

    const fn on_bytes(self) -> Self {
        Self { bytes: true, ..self }
    }

    /// An integer instruction for a type. Narrow integers are computed in 32 bits.
    pub const fn sized(self, ty: Type) -> Self {
        self.w(ty.lane_bits() == 64)
    }

    /// A store or an exchange that touches exactly a type's bytes.
    pub const fn exactly(self, ty: Type) -> Self {
        match ty.lane_bits() {
            8 => Self { byte: self.byte - 1, ..self.on_bytes() },
            16 => Self { prefix: Prefix::X66, ..self },
            _ => self.sized(ty),
        }
    }

    /// A vector instruction for a type.
    pub const fn spanning(self, ty: Type) -> Self {
        self.holding(ty.bytes())
    }

    /// The `ps`, `pd`, `ss` or `sd` form of an arithmetic instruction.
    pub const fn float(self, ty: Type) -> Self {
        let prefix = [[Prefix::XF3, Prefix::XF2], [Prefix::None, Prefix::X66]][ty.is_vector() as usize]
            [(ty.lane_bits() == 64) as usize];
        Self { prefix, ..self.spanning(ty).quad(ty.lane_bits() == 64) }
    }
}

/// One opcode for each lane size, from bytes up. A size that the machine lacks is legalised away.
pub struct ByLane(pub [Option<Opcode>; 4]);

impl ByLane {
    pub fn of(&self, ty: Type) -> Opcode {
        self.0[ty.lane_bytes().ilog2() as usize].expect("it was legalised").spanning(ty).quad(ty.lane_bits() == 64)
    }
}

use Prefix::{X66, XF2, XF3};
pub const NP: Prefix = Prefix::None;

const fn packed(map: u8, byte: u8) -> Option<Opcode> {
    Some(vector(X66, map, byte))
}

/// `op reg, r/m` of the arithmetic group, whose member's number is also the digit of [`ALU_IMM`].
pub const fn alu(number: u8) -> Opcode {
    legacy(NP, 0, 8 * number + 3)
}
pub const ADD: u8 = 0;
pub const OR: u8 = 1;
pub const AND: u8 = 4;
pub const SUB: u8 = 5;
pub const XOR: u8 = 6;
pub const CMP: u8 = 7;
pub const ALU_IMM: Opcode = legacy(NP, 0, 0x81);
pub const ALU_IMM8: Opcode = legacy(NP, 0, 0x83);
pub const TEST: Opcode = legacy(NP, 0, 0x85);
pub const MOV: Opcode = legacy(NP, 0, 0x8b);
pub const MOV_STORE: Opcode = legacy(NP, 0, 0x89);
pub const MOV_IMM: Opcode = legacy(NP, 0, 0xc7);
pub const MOVZX8: Opcode = legacy(NP, 1, 0xb6).on_bytes();
pub const MOVZX16: Opcode = legacy(NP, 1, 0xb7);
pub const MOVSX8: Opcode = legacy(NP, 1, 0xbe).on_bytes();
pub const MOVSX16: Opcode = legacy(NP, 1, 0xbf);
pub const MOVSXD: Opcode = legacy(NP, 0, 0x63).w(true);
pub const LEA: Opcode = legacy(NP, 0, 0x8d);
pub const IMUL: Opcode = legacy(NP, 1, 0xaf);
pub const IMUL_IMM: Opcode = legacy(NP, 0, 0x69);
/// The digit is 3 for `neg`, then `mul`, `imul`, `div` and `idiv`.
pub const UNARY: Opcode = legacy(NP, 0, 0xf7);
/// The digit is 0 for `rol`, 4 for `shl`, 5 for `shr` and 7 for `sar`.
pub const SHIFT_IMM: Opcode = legacy(NP, 0, 0xc1);
pub const SHLX: Opcode = vex(X66, 2, 0xf7);
pub const SHRX: Opcode = vex(XF2, 2, 0xf7);
pub const SARX: Opcode = vex(XF3, 2, 0xf7);
pub const POPCNT: Opcode = legacy(XF3, 1, 0xb8);
pub const TZCNT: Opcode = legacy(XF3, 1, 0xbc);
pub const LZCNT: Opcode = legacy(XF3, 1, 0xbd);
/// Plus a condition.
pub const CMOV: Opcode = legacy(NP, 1, 0x40);
pub const SETCC: Opcode = legacy(NP, 1, 0x90).on_bytes();
pub const XCHG: Opcode = legacy(NP, 0, 0x87);
pub const XADD: Opcode = legacy(NP, 1, 0xc1).locked();
pub const CMPXCHG: Opcode = legacy(NP, 1, 0xb1).locked();
/// With the digit 1.
pub const PREFETCH: Opcode = legacy(NP, 1, 0x18);
/// With the digit 2.
pub const CALL: Opcode = legacy(NP, 0, 0xff);

pub const VMOVUPS: Opcode = vector(NP, 1, 0x10);
pub const VMOVUPS_STORE: Opcode = vector(NP, 1, 0x11);
pub const VMOVNTPS: Opcode = vector(NP, 1, 0x2b);
pub const VMOVAPS: Opcode = vector(NP, 1, 0x28);
pub const VMOVD: Opcode = vector(X66, 1, 0x6e);
pub const VMOVD_OUT: Opcode = vector(X66, 1, 0x7e);
pub const VPMASKMOV: Opcode = vector(X66, 2, 0x8c);
pub const VPMASKMOV_STORE: Opcode = vector(X66, 2, 0x8e);
/// Plus one for 64-bit indices.
pub const VPGATHER: Opcode = vector(X66, 2, 0x90);
pub const VPMOVMSKB: Opcode = vector(X66, 1, 0xd7);
pub const VMOVMSKPS: Opcode = vector(NP, 1, 0x50);
pub const VMOVMSKPD: Opcode = vector(X66, 1, 0x50);

pub const VSQRT: Opcode = vector(NP, 1, 0x51);
pub const VADD: Opcode = vector(NP, 1, 0x58);
pub const VMUL: Opcode = vector(NP, 1, 0x59);
pub const VSUB: Opcode = vector(NP, 1, 0x5c);
pub const VMIN: Opcode = vector(NP, 1, 0x5d);
pub const VDIV: Opcode = vector(NP, 1, 0x5e);
pub const VMAX: Opcode = vector(NP, 1, 0x5f);
pub const VCMP: Opcode = vector(NP, 1, 0xc2);
/// `ps`, then `pd`, `ss` and `sd`.
pub const VROUND: Opcode = vector(X66, 3, 0x08);
/// Plus one for a scalar.
pub const VFMADD132: Opcode = vector(X66, 2, 0x98);
pub const VFMADD213: Opcode = vector(X66, 2, 0xa8);
pub const VFMADD231: Opcode = vector(X66, 2, 0xb8);
/// What to add to a fused opcode to subtract the addend, and to negate the product.
pub const FUSED_SUBTRACT: u8 = 2;
pub const FUSED_NEGATE: u8 = 4;

/// Between float and double, in the form for the operand's type.
pub const VCVT_FLOAT: Opcode = vector(NP, 1, 0x5a);
pub const VCVTSI2: Opcode = vector(NP, 1, 0x2a);
pub const VCVTT2SI: Opcode = vector(NP, 1, 0x2c);
pub const VCVTDQ2PS: Opcode = vector(NP, 1, 0x5b);
pub const VCVTTPS2DQ: Opcode = vector(XF3, 1, 0x5b);
pub const VCVTDQ2PD: Opcode = vector(XF3, 1, 0xe6);
pub const VCVTTPD2DQ: Opcode = vector(X66, 1, 0xe6);
pub const VCVTPH2PS: Opcode = vector(X66, 2, 0x13);
pub const VCVTPS2PH: Opcode = vector(X66, 3, 0x1d);
/// Plus 0 to 2 from bytes, 3 or 4 from words, and 5 from doublewords.
pub const VPMOVSX: Opcode = vector(X66, 2, 0x20);
pub const VPMOVZX: Opcode = vector(X66, 2, 0x30);
pub const VPACKSS: ByLane = ByLane([None, packed(1, 0x63), packed(1, 0x6b), None]);
pub const VPACKUS: ByLane = ByLane([None, packed(1, 0x67), packed(2, 0x2b), None]);

pub const VPAND: Opcode = vector(X66, 1, 0xdb);
pub const VPANDN: Opcode = vector(X66, 1, 0xdf);
pub const VPOR: Opcode = vector(X66, 1, 0xeb);
pub const VPXOR: Opcode = vector(X66, 1, 0xef);
pub const VPADD: ByLane = ByLane([packed(1, 0xfc), packed(1, 0xfd), packed(1, 0xfe), packed(1, 0xd4)]);
pub const VPSUB: ByLane = ByLane([packed(1, 0xf8), packed(1, 0xf9), packed(1, 0xfa), packed(1, 0xfb)]);
/// Of this and of the absolute values, minima and maxima, only AVX-512 has the 64-bit form.
pub const VPMULL: ByLane = ByLane([None, packed(1, 0xd5), packed(2, 0x40), packed(2, 0x40)]);
pub const VPMULHW: Opcode = vector(X66, 1, 0xe5);
pub const VPMULHUW: Opcode = vector(X66, 1, 0xe4);
pub const VPMULDQ: Opcode = vector(X66, 2, 0x28).quad(true);
pub const VPMULUDQ: Opcode = vector(X66, 1, 0xf4).quad(true);
pub const VPMADDUBSW: Opcode = vector(X66, 2, 0x04);
pub const VPMADDWD: Opcode = vector(X66, 1, 0xf5);
pub const VPSADBW: Opcode = vector(X66, 1, 0xf6);
pub const VPABS: ByLane = ByLane([packed(2, 0x1c), packed(2, 0x1d), packed(2, 0x1e), packed(2, 0x1f)]);
pub const VPMINS: ByLane = ByLane([packed(2, 0x38), packed(1, 0xea), packed(2, 0x39), packed(2, 0x39)]);
pub const VPMAXS: ByLane = ByLane([packed(2, 0x3c), packed(1, 0xee), packed(2, 0x3d), packed(2, 0x3d)]);
pub const VPMINU: ByLane = ByLane([packed(1, 0xda), packed(2, 0x3a), packed(2, 0x3b), packed(2, 0x3b)]);
pub const VPMAXU: ByLane = ByLane([packed(1, 0xde), packed(2, 0x3e), packed(2, 0x3f), packed(2, 0x3f)]);
pub const VPCMPEQ: ByLane = ByLane([packed(1, 0x74), packed(1, 0x75), packed(1, 0x76), packed(2, 0x29)]);
pub const VPCMPGT: ByLane = ByLane([packed(1, 0x64), packed(1, 0x65), packed(1, 0x66), packed(2, 0x37)]);
/// The digit is 2 for a logical shift right, 4 for an arithmetic one, and 6 for a shift left.
pub const VPSHIFT_IMM: ByLane = ByLane([None, packed(1, 0x71), packed(1, 0x72), packed(1, 0x73)]);
/// Plus half of that digit.
pub const VPSHIFT_EACH: Opcode = vector(X66, 2, 0x44);
pub const VBLENDV: ByLane = ByLane([packed(3, 0x4c), packed(3, 0x4c), packed(3, 0x4a), packed(3, 0x4b)]);

pub const VPBROADCAST: ByLane = ByLane([packed(2, 0x78), packed(2, 0x79), packed(2, 0x58), packed(2, 0x59)]);
/// The last is with `w`.
pub const VPINSR: ByLane = ByLane([packed(3, 0x20), packed(1, 0xc4), packed(3, 0x22), packed(3, 0x22)]);
pub const VPEXTR: ByLane = ByLane([packed(3, 0x14), packed(3, 0x15), packed(3, 0x16), packed(3, 0x16)]);
pub const VPSHUFB: Opcode = vector(X66, 2, 0x00);
pub const VPSHUFD: Opcode = vector(X66, 1, 0x70);
pub const VSHUFPS: Opcode = vector(NP, 1, 0xc6);
/// Plus one for the high pair.
pub const VUNPCKLPS: Opcode = vector(NP, 1, 0x14);
pub const VPBLENDD: Opcode = vector(X66, 3, 0x02);
pub const VPERMD: Opcode = vector(X66, 2, 0x36).l(true);
pub const VPERMQ: Opcode = vector(X66, 3, 0x00).w(true).l(true);
pub const VPERM2I128: Opcode = vector(X66, 3, 0x46).l(true);
pub const VINSERTI128: Opcode = vector(X66, 3, 0x38).l(true);
pub const VEXTRACTI128: Opcode = vector(X66, 3, 0x39).l(true);

/// Conditions, by their codes. Flipping the low bit gives the opposite.
pub mod condition {
    pub const BELOW: u8 = 2;
    pub const EQUAL: u8 = 4;
    pub const NOT_EQUAL: u8 = 5;
    pub const BELOW_OR_EQUAL: u8 = 6;
    pub const LESS: u8 = 12;
    pub const LESS_OR_EQUAL: u8 = 14;

    /// The condition that holds with the operands swapped.
    pub const fn swapped(code: u8) -> u8 {
        match code {
            BELOW => BELOW_OR_EQUAL ^ 1,
            BELOW_OR_EQUAL => BELOW ^ 1,
            LESS => LESS_OR_EQUAL ^ 1,
            LESS_OR_EQUAL => LESS ^ 1,
            same => same,
        }
    }
}

/// Predicates of [`VCMP`].
pub mod predicate {
    pub const EQUAL: u8 = 0;
    pub const LESS: u8 = 1;
    pub const LESS_OR_EQUAL: u8 = 2;
    pub const UNORDERED: u8 = 3;
    pub const NOT_EQUAL: u8 = 4;
    pub const ORDERED: u8 = 7;
    pub const GREATER_OR_EQUAL: u8 = 13;
    pub const GREATER: u8 = 14;

    pub fn of(op: lanecl_ir::Compare) -> u8 {
        use lanecl_ir::Compare::*;
        match op {
            FEq | Eq => EQUAL,
            FNe | Ne => NOT_EQUAL,
            FLt | SLt | ULt => LESS,
            FLe | SLe | ULe => LESS_OR_EQUAL,
            FUnordered => UNORDERED,
        }
    }
}
