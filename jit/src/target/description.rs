//! The facts about an instruction set that drive the cost model, the legaliser and the choice of a back end.

use enumset::{EnumSet, EnumSetType, enum_set};

use super::Feature;

pub struct Description {
    pub generator: Generator,
    /// The features without which its code cannot run.
    pub needs: EnumSet<Feature>,
    /// The size of a vector register, and how many there are.
    pub register_bytes: u32,
    pub registers: u8,
    /// How many masks it can hold apart from those.
    pub mask_registers: Option<u8>,
    /// Its masked loads and stores work where each lane moves a multiple of this many bytes.
    pub masked_unit: Option<u32>,
    /// The bytes that each lane of a gather instruction can load, and of a scatter instruction store.
    pub gather_sizes: &'static [u32],
    pub scatter_sizes: &'static [u32],
    /// What the back end has no instructions for.
    pub lacks: EnumSet<Gap>,
    pub costs: Costs,
}

impl Description {
    pub fn most_lanes(&self) -> u32 {
        self.register_bytes.max(32)
    }
}

/// The back end that selects and encodes instructions.
#[derive(Clone, Copy)]
pub enum Generator {
    /// The triple gives the calling convention, which is the same on every operating system. Each feature that Cranelift can use comes with its flag.
    Cranelift { triple: &'static str, flags: &'static [(Feature, &'static str)] },
    /// Ours, with the System V calling convention.
    X64,
}

#[derive(Clone, Copy)]
pub struct Costs {
    /// Vector instructions that start in a cycle, and instructions of any kind.
    pub vector_rate: f32,
    pub total_rate: f32,
    /// The steps for each lane of a gather or a scatter.
    pub gather_steps: f32,
    /// The weight of latency in code outside loops, where the CPU may start on the next vector before one is done.
    pub exposed_latency: f32,
}

/// A family of operations that a back end may lack. They are rewritten in IR, or else never made. *Long* means 64-bit.
#[derive(Debug, EnumSetType)]
pub enum Gap {
    /// It depends on the CPU's features, so no description lists it.
    FusedMulAdd,
    /// Between half and float.
    HalfConversions,
    /// Without them a mask is held in vector registers, as wide as its values, and a masked store is slow.
    MaskRegisters,
    /// One instruction that gives a bit for each lane of a mask.
    CheapMaskBits,
    Prefetch,
    NonTemporalStores,

    VectorDivision,
    /// The high half of a product, in a vector.
    LongHighProduct,
    /// A vector multiplication by a constant that is as cheap as a shift.
    CheapMultiply,
    /// Those of 8-bit and 16-bit lanes, and of a scalar by a count that is not constant.
    Rotations,
    /// Those of 32-bit and 64-bit lanes.
    VectorRotations,
    /// Integer minimum, maximum and absolute value.
    ScalarMinMax,
    LongVectorMinMax,
    /// Division, shifts, comparisons and bit counts of 8-bit and 16-bit scalars, and high products below 64 bits.
    NarrowScalars,
    /// Shifts and products of vectors of bytes.
    ByteVectors,
    /// Vector shifts and rotations in which each lane has its own count.
    PerLaneShifts,
    /// The same shifts, only for 8-bit and 16-bit lanes.
    NarrowPerLaneShifts,
    LongVectorArithmeticShift,
    /// A vector shift that takes its count modulo the lane's width, as the IR's does.
    WrappingShiftCounts,
    /// Counts of a vector's leading and trailing zeros.
    VectorZeroCounts,
    /// Even the leading zeros of 32-bit and 64-bit lanes.
    VectorLeadingZeros,
    UnsignedVectorComparisons,

    /// Between floats and 8-bit or 16-bit integers.
    NarrowConversions,
    /// Between floats and unsigned integers.
    UnsignedConversions,
    /// Between vectors of floats and of 64-bit integers.
    LongVectorConversions,

    VectorPointerAdd,
    /// Atomics that give the old value, other than addition and the exchanges.
    FetchingAtomics,
    /// An atomic at an address that is not a multiple of its size faults.
    MisalignedAtomics,
    /// Gathers whose scale is not 1, 2, 4 or 8.
    AnyGatherScale,
}

/// Measured on x86-64. Cranelift's copies and constants fill the CPU's window, so it overlaps less of two vectors.
pub const CRANELIFT_COSTS: Costs = Costs { vector_rate: 2.5, total_rate: 4.0, gather_steps: 3.0, exposed_latency: 1.5 };

/// What Cranelift lacks on every CPU. It makes up for all other gaps itself.
pub const CRANELIFT_LACKS: EnumSet<Gap> = enum_set!(
    Gap::HalfConversions
        | Gap::MaskRegisters
        | Gap::Prefetch
        | Gap::NonTemporalStores
        | Gap::VectorDivision
        | Gap::LongHighProduct
        | Gap::PerLaneShifts
        | Gap::VectorZeroCounts
        | Gap::VectorLeadingZeros
        | Gap::LongVectorConversions
);
