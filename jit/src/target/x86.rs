//! x86-64.

use enumset::{EnumSet, enum_set};

use super::Feature;
use super::description::{CRANELIFT_LACKS, Costs, Description, Gap, Generator};

const COSTS: Costs = Costs { vector_rate: 2.5, total_rate: 4.0, gather_steps: 3.0 };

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
    (Feature::Avx512dq, "has_avx512dq"),
    (Feature::Avx512vbmi, "has_avx512vbmi"),
    (Feature::Avx512bitalg, "has_avx512bitalg"),
];

pub static SSE: Description = Description {
    generator: Generator::Cranelift { triple: "x86_64-unknown-linux-gnu", flags: CRANELIFT_FLAGS },
    needs: EnumSet::empty(),
    register_bytes: 16,
    registers: 16,
    masked_unit: None,
    gather_sizes: &[],
    lacks: CRANELIFT_LACKS,
    costs: COSTS,
};

pub static AVX2: Description = Description {
    generator: Generator::X64,
    needs: enum_set!(
        Feature::Avx
            | Feature::Avx2
            | Feature::Fma
            | Feature::F16c
            | Feature::Bmi1
            | Feature::Bmi2
            | Feature::Lzcnt
            | Feature::Popcnt
    ),
    register_bytes: 32,
    registers: 16,
    masked_unit: Some(4),
    gather_sizes: &[4, 8],
    lacks: enum_set!(
        Gap::VectorDivision
            | Gap::LongHighProduct
            | Gap::CheapMultiply
            | Gap::Rotations
            | Gap::ScalarMinMax
            | Gap::LongVectorMinMax
            | Gap::NarrowScalars
            | Gap::ByteVectors
            | Gap::NarrowPerLaneShifts
            | Gap::LongVectorArithmeticShift
            | Gap::WrappingShiftCounts
            | Gap::VectorZeroCounts
            | Gap::UnsignedVectorComparisons
            | Gap::NarrowConversions
            | Gap::UnsignedConversions
            | Gap::LongVectorConversions
            | Gap::VectorPointerAdd
            | Gap::FetchingAtomics
            | Gap::AnyGatherScale
    ),
    costs: COSTS,
};
