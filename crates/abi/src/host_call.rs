//! The one table of the host's functions that compiled code may call. Each is defined with [`crate::called_by_kernels`].

use enumset::{EnumSet, EnumSetType};
use lanecl_ir::abi::MathFunction;
use serde::{Deserialize, Serialize};

/// Code names one of these in a relocation, and the loader puts in its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub enum HostCall {
    /// `(context)`: runs other fibers until the whole work-group has arrived.
    Barrier,
    /// `(context)`: lets the work-group's other fibers run.
    Yield,
    /// `(context, format, record, bytes) -> i32`.
    Printf,
    /// `(context, service, four operands) -> i64`. The service is an index into [`lanecl_ir::Service::ALL`].
    Service,
    /// `()`: take and release the one lock under which misaligned atomics run, on a CPU where those would fault.
    LockMisaligned,
    UnlockMisaligned,
    /// `(f64, f64) -> f64`.
    Math(MathFunction),
    Float(FloatCall),
    Check(CheckCall),
}

/// Floating-point operations for a CPU that has no instruction for them. The names are C's.
#[derive(Debug, EnumSetType)]
pub enum FloatCall {
    Fma,
    Fmaf,
    Ceil,
    Ceilf,
    Floor,
    Floorf,
    Trunc,
    Truncf,
    Rint,
    Rintf,
}

/// What checked code tells the checker. Each takes the context and then whole words, and gives nothing.
#[derive(Debug, EnumSetType)]
pub enum CheckCall {
    /// `(global item, site, object, offset, touch)`: an access failed its inline test.
    BadAccess,
    /// `(global item, site, object, x and y, z)`: a pixel is outside its image.
    OutsideImage,
    /// `(global item, site, object, wanted, held)`: an image's channels are of another type.
    WrongImageType,
    /// `(global item, site, index, length)`: a subscript is outside its member, row or vector.
    BadSubscript,
    /// `(global item, site, use, origin)`: a value that was never set was used.
    UnsetValue,
    /// `(global item, site, which)`: see [`crate::check::BadArithmetic`].
    BadArithmetic,
    /// `(global item, site, present, members)`: only part of a sub-group reached a collective.
    LoneCollective,
    /// `(place, pointer, &extent)`: a pointer was stored, or became an integer.
    Expose,
    /// `(place, pointer, &mut extent)`: a pointer was loaded, or made from an integer.
    Recover,
    /// `()`: the trace is full.
    Drain,
}

impl HostCall {
    /// In the order of their numbers.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Barrier, Self::Yield, Self::Printf, Self::Service, Self::LockMisaligned, Self::UnlockMisaligned]
            .into_iter()
            .chain(MathFunction::ALL.iter().copied().map(Self::Math))
            .chain(EnumSet::<FloatCall>::all().iter().map(Self::Float))
            .chain(EnumSet::<CheckCall>::all().iter().map(Self::Check))
    }
}

impl From<HostCall> for u32 {
    fn from(call: HostCall) -> Self {
        HostCall::all().position(|listed| listed == call).expect("every call is listed") as u32
    }
}

impl TryFrom<u32> for HostCall {
    type Error = &'static str;

    fn try_from(number: u32) -> Result<Self, Self::Error> {
        Self::all().nth(number as usize).ok_or("no host call has this number")
    }
}
