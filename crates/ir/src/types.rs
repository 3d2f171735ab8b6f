//! The types of values.

use std::fmt;

use crate::named_enum;

named_enum! {
    /// An address space. All pointers are plain 64-bit addresses, so a cast between spaces keeps the bits.
    Space {
        Private = "private",
        Global = "global",
        Constant = "constant",
        Local = "local",
        Generic = "generic",
    }
}

/// The type of one lane. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// What an instruction without a result yields.
    Void,
    /// One bit. It has no form in memory: extend it to store it.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Ptr(Space),
}

impl Scalar {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Ptr(_) => 64,
        }
    }

    /// The integer of this many bits.
    pub const fn int(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }
}

/// A scalar (one lane) or a vector. In memory the lanes are adjacent, with no padding: `f32x3` is 12 bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u16,
}

impl Type {
    pub const VOID: Self = Self::new(Scalar::Void, 1);
    pub const BOOL: Self = Self::new(Scalar::Bool, 1);
    pub const I8: Self = Self::new(Scalar::I8, 1);
    pub const I16: Self = Self::new(Scalar::I16, 1);
    pub const I32: Self = Self::new(Scalar::I32, 1);
    pub const I64: Self = Self::new(Scalar::I64, 1);
    pub const F16: Self = Self::new(Scalar::F16, 1);
    pub const F32: Self = Self::new(Scalar::F32, 1);
    pub const F64: Self = Self::new(Scalar::F64, 1);

    pub const fn new(scalar: Scalar, lanes: u16) -> Self {
        Self { scalar, lanes }
    }

    pub const fn ptr(space: Space) -> Self {
        Self::new(Scalar::Ptr(space), 1)
    }

    /// The type of one lane.
    pub const fn lane(self) -> Self {
        self.with_lanes(1)
    }

    pub const fn with_lanes(self, lanes: u16) -> Self {
        Self::new(self.scalar, lanes)
    }

    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self::new(scalar, self.lanes)
    }

    /// The integer type of the same shape. `bool` and `void` stay as they are.
    pub const fn as_int(self) -> Self {
        match Scalar::int(self.scalar.bits()) {
            Some(scalar) => self.with_scalar(scalar),
            None => self,
        }
    }

    pub const fn lane_bits(self) -> u32 {
        self.scalar.bits()
    }

    pub const fn lane_bytes(self) -> u32 {
        self.scalar.bits() / 8
    }

    pub const fn bytes(self) -> u32 {
        self.lane_bytes() * self.lanes as u32
    }

    /// A lane with every bit set.
    pub const fn lane_mask(self) -> u64 {
        match self.lane_bits() {
            0 => 0,
            bits => u64::MAX >> (64 - bits),
        }
    }

    /// Reads a lane's bits as a signed number.
    pub const fn signed(self, bits: u64) -> i64 {
        let spare = (64 - self.lane_bits()) % 64;
        (bits << spare) as i64 >> spare
    }

    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub const fn is_void(self) -> bool {
        matches!(self.scalar, Scalar::Void)
    }

    pub const fn is_bool(self) -> bool {
        matches!(self.scalar, Scalar::Bool)
    }

    pub const fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F16 | Scalar::F32 | Scalar::F64)
    }

    pub const fn is_ptr(self) -> bool {
        matches!(self.scalar, Scalar::Ptr(_))
    }

    /// The address space of a pointer.
    pub const fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// Reads the form that `Display` writes.
    pub fn from_name(name: &str) -> Option<Self> {
        let (scalar, lanes) = match name.split_once('x') {
            Some((scalar, lanes)) => (scalar, lanes.parse().ok().filter(|&lanes| lanes > 0)?),
            None => (name, 1),
        };
        let scalar = match scalar {
            "void" => Scalar::Void,
            "bool" => Scalar::Bool,
            "i8" => Scalar::I8,
            "i16" => Scalar::I16,
            "i32" => Scalar::I32,
            "i64" => Scalar::I64,
            "f16" => Scalar::F16,
            "f32" => Scalar::F32,
            "f64" => Scalar::F64,
            space => Scalar::Ptr(Space::from_name(space)?),
        };
        Some(Self::new(scalar, lanes))
    }
}

/// A pointer type is written as its address space.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Void => out.write_str("void")?,
            Scalar::Bool => out.write_str("bool")?,
            Scalar::Ptr(space) => out.write_str(space.name())?,
            _ => write!(out, "{}{}", if self.is_int() { 'i' } else { 'f' }, self.lane_bits())?,
        }
        if self.is_vector() { write!(out, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
