//! How checked code describes an access, or the use of an unset value.

/// An access in one word: these two bits, three-bit fields at these positions, and its size.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Touch(u64);

impl Touch {
    pub const READS: u64 = 1;
    pub const WRITES: u64 = 2;
    pub const ORDER: u32 = 2;
    pub const SCOPE: u32 = 5;
    /// The logarithm of the alignment, in eight bits.
    pub const ALIGN: u32 = 8;
    pub const BYTES: u32 = 16;

    pub fn has(self, bit: u64) -> bool {
        self.0 & bit != 0
    }

    pub fn field(self, position: u32) -> u32 {
        (self.0 >> position & 7) as u32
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
