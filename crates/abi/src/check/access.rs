//! How checked code describes a fault.

use enumset::EnumSetType;

/// An access in one word: these three bits, its alignment, and its size.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Touch(u64);

impl Touch {
    pub const READS: u64 = 1;
    pub const WRITES: u64 = 2;
    /// Its variable's block has ended.
    pub const DANGLES: u64 = 4;
    /// The logarithm of the alignment, in eight bits.
    pub const ALIGN: u32 = 8;
    pub const BYTES: u32 = 16;

    pub fn has(self, bit: u64) -> bool {
        self.0 & bit != 0
    }

    pub fn bytes(self) -> u64 {
        self.0 >> Self::BYTES
    }

    pub fn align(self) -> u64 {
        1 << ((self.0 >> Self::ALIGN) & 63)
    }

    pub fn describe(self) -> String {
        let (what, bytes) = (["read", "read", "write", "update"][(self.0 & 3) as usize], self.bytes());
        format!("{what} of {bytes} {}", if bytes == 1 { "byte" } else { "bytes" })
    }
}

/// What an unset value has reached.
#[derive(Clone, Copy)]
pub enum Use {
    Branch,
    Address,
    GlobalMemory,
}

/// Arithmetic that has no defined result, or that only strict mode objects to.
#[derive(Debug, EnumSetType)]
pub enum BadArithmetic {
    /// These two are numbered by whether the divisor is zero.
    DivisionOverflow,
    DivisionByZero,
    SignedOverflow,
    WideProduct,
    Conversion,
    Shift,
    NotANumber,
}
