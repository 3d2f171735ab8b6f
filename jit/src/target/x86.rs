//! x86-64.

use enumset::{EnumSet, enum_set};

use super::Feature;
use super::description::{CRANELIFT_COSTS, CRANELIFT_LACKS, Costs, Description, Gap, Generator};

const COSTS: Costs = Costs { vector_rate: 2.5, total_rate: 4.0, gather_steps: 3.0, exposed_latency: 0.6 };

/// With AVX-512 DQ, Cranelift would no longer use the widening multiplications.
const CRANELIFT_FLAGS: &[(Feature, &str)] = &[
    (Feature::Sse3, "has_sse3"),
    (Feature::Ssse3, "has_ssse3"),
    (Feature::Sse41, "has_sse41"),
    (Feature::Sse42, "has_sse42"),
    (Feature::Popcnt, "has_popcnt"),
    (Feature::Lzcnt, "has_lzcnt"),
    (Feature::Bmi1, "has_bmi1"),
    (Feature::Bmi2, "has_bmi2"),
    (Feature::Avx, "has_avx"),
    (Feature::Avx2, "has_avx2"),
    (Feature::Fma, "has_fma"),
    (Feature::Avx512f, "has_avx512f"),
    (Feature::Avx512vl, "has_avx512vl"),
    (Feature::Avx512vbmi, "has_avx512vbmi"),
    (Feature::Avx512bitalg, "has_avx512bitalg"),
];

pub static SSE: Description = Description {
    generator: Generator::Cranelift { triple: "x86_64-unknown-linux-gnu", flags: CRANELIFT_FLAGS },
    needs: EnumSet::empty(),
    register_bytes: 16,
    registers: 16,
    mask_registers: None,
    masked_unit: None,
    gather_sizes: &[],
    scatter_sizes: &[],
    lacks: CRANELIFT_LACKS,
    costs: CRANELIFT_COSTS,
};

const AVX2_FEATURES: EnumSet<Feature> = enum_set!(
    Feature::Avx
        | Feature::Avx2
        | Feature::Fma
        | Feature::F16c
        | Feature::Bmi1
        | Feature::Bmi2
        | Feature::Lzcnt
        | Feature::Popcnt
);

const AVX512_LACKS: EnumSet<Gap> = enum_set!(
    Gap::VectorDivision
        | Gap::LongHighProduct
        | Gap::CheapMultiply
        | Gap::Rotations
        | Gap::ScalarMinMax
        | Gap::NarrowScalars
        | Gap::ByteVectors
        | Gap::NarrowPerLaneShifts
        | Gap::WrappingShiftCounts
        | Gap::VectorZeroCounts
        | Gap::NarrowConversions
        | Gap::VectorPointerAdd
        | Gap::FetchingAtomics
        | Gap::AnyGatherScale
);

pub static AVX2: Description = Description {
    generator: Generator::X64,
    needs: AVX2_FEATURES,
    register_bytes: 32,
    registers: 16,
    mask_registers: None,
    masked_unit: Some(4),
    gather_sizes: &[4, 8],
    scatter_sizes: &[],
    lacks: enum_set!(
        AVX512_LACKS
            | Gap::MaskRegisters
            | Gap::VectorRotations
            | Gap::LongVectorMinMax
            | Gap::LongVectorArithmeticShift
            | Gap::VectorLeadingZeros
            | Gap::UnsignedVectorComparisons
            | Gap::UnsignedConversions
            | Gap::LongVectorConversions
    ),
    costs: COSTS,
};

/// What every CPU with AVX-512 has had since Skylake.
pub static AVX512: Description = Description {
    generator: Generator::X64,
    needs: enum_set!(
        AVX2_FEATURES
            | Feature::Avx512f
            | Feature::Avx512vl
            | Feature::Avx512dq
            | Feature::Avx512bw
            | Feature::Avx512cd
    ),
    register_bytes: 64,
    registers: 32,
    mask_registers: Some(7),
    masked_unit: Some(1),
    gather_sizes: &[4, 8],
    scatter_sizes: &[4, 8],
    lacks: AVX512_LACKS,
    costs: COSTS,
};
