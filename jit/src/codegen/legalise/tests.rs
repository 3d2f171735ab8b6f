//! Each rewrite fires for a target that has the gap, and for no other. The kernel tests check the results' bits.

use enumset::EnumSet;
use lanecl_ir::*;

use super::legalise;
use crate::target::{Feature, Gap, Isa, Target};

/// A gap, the parameters `v0` and `v1`, and an instruction that falls in it.
const CASES: &[(Gap, &str, &str)] = &[
    (Gap::FusedMulAdd, "v0:f32x4, v1:f32x4", "f32x4 = mul_add v0, v1, v1"),
    (Gap::VectorDivision, "v0:i64x4, v1:i64x4", "i64x4 = udiv v0, v1"),
    (Gap::LongHighProduct, "v0:i64x4, v1:i64x4", "i64x4 = umulhi v0, v1"),
    (Gap::CheapMultiply, "v0:i32x8, v1:i32x8", "i32x8 = mul v0, 0x8:i32x8"),
    (Gap::Rotations, "v0:i32, v1:i32", "i32 = rotl v0, v1"),
    (Gap::VectorRotations, "v0:i32x8, v1:i32x8", "i32x8 = rotl v0, 0x3:i32x8"),
    (Gap::ScalarMinMax, "v0:i32, v1:i32", "i32 = smin v0, v1"),
    (Gap::LongVectorMinMax, "v0:i64x4, v1:i64x4", "i64x4 = abs v0"),
    (Gap::NarrowScalars, "v0:i8, v1:i8", "i8 = lshr v0, v1"),
    (Gap::ByteVectors, "v0:i8x16, v1:i8x16", "i8x16 = mul v0, v1"),
    (Gap::PerLaneShifts, "v0:i32x8, v1:i32x8", "i32x8 = shl v0, v1"),
    (Gap::LongVectorArithmeticShift, "v0:i64x4, v1:i64x4", "i64x4 = ashr v0, 0x3:i64x4"),
    (Gap::VectorLeadingZeros, "v0:i32x8, v1:i32x8", "i32x8 = clz v0"),
    (Gap::UnsignedVectorComparisons, "v0:i32x8, v1:i32x8", "boolx8 = ult v0, v1"),
    (Gap::NarrowConversions, "v0:f32, v1:f32", "i8 = ftos v0"),
    (Gap::UnsignedConversions, "v0:i32x8, v1:i32x8", "f32x8 = utof v0"),
    (Gap::LongVectorConversions, "v0:f64x4, v1:f64x4", "i64x4 = ftos v0"),
    (Gap::FetchingAtomics, "v0:global, v1:i32", "i32 = atomic_xor v0, v1, 0x0:i32, 0x2:i32"),
];

/// Whether the function still has that operation at that type, once it is legal for the target.
fn survives(target: &Target, params: &str, inst: &str) -> bool {
    let (result, _) = inst.split_once(' ').unwrap();
    let source = format!("function f0 export \"f\" ({params}) {result}\n  b0\n    v2:{inst}\n    return v2\n");
    let mut module = text::parse(&source).unwrap();
    let function = &mut module.functions[FunctionId::new(0)];
    let Inst { op, ty, .. } = function[function[Function::ENTRY].body[0]].clone();
    legalise(function, target, false);
    let mut values = cfg::reverse_post_order(function).into_iter().flat_map(|block| &function[block].body);
    let is_kept = values.any(|&value| function[value].op == op && function[value].ty == ty);
    verify(&module).unwrap();
    is_kept
}

#[test]
fn an_operation_is_rewritten_exactly_where_the_target_lacks_it() {
    let targets = [
        (Isa::Sse, EnumSet::empty()),
        (Isa::Avx2, !Feature::Lse),
        (Isa::Avx512, !Feature::Lse),
        (Isa::Neon, EnumSet::empty()),
    ]
    .map(|(isa, features)| Target::new(isa, features).unwrap());
    for &(gap, params, inst) in CASES {
        assert!(targets.iter().any(|target| target.lacks(gap)), "no target has the gap {gap:?}");
        for target in &targets {
            assert_eq!(survives(target, params, inst), !target.lacks(gap), "{inst} on {target:?}");
        }
    }
}

/// How many instructions of a function with one that has no result are these, once it is legal for the target.
fn count(target: Target, inst: &str, op: Op) -> usize {
    let mut module =
        text::parse(&format!("function f0 export \"f\" (v0:global) void\n  b0\n    {inst}\n    return\n")).unwrap();
    legalise(&mut module.functions[FunctionId::new(0)], &target, false);
    verify(&module).unwrap();
    let function = &module.functions[FunctionId::new(0)];
    let values = cfg::reverse_post_order(function).into_iter().flat_map(|block| &function[block].body);
    values.filter(|&&value| function[value].op == op).count()
}

#[test]
fn only_a_fence_that_other_work_groups_can_observe_stays() {
    use abi::{fence, scope};
    let neon = Target::new(Isa::Neon, EnumSet::empty()).unwrap();
    let fences =
        |flags: u32, scope: u32| count(neon, &format!("fence {flags:#x}:i32, 0x4:i32, {scope:#x}:i32"), Op::Fence);
    assert_eq!([fences(fence::LOCAL, scope::DEVICE), fences(fence::GLOBAL, scope::WORK_GROUP)], [0, 0]);
    assert_eq!(
        [fences(fence::GLOBAL | fence::LOCAL, scope::DEVICE), fences(fence::GLOBAL, scope::ALL_DEVICES)],
        [1, 1]
    );
}

#[test]
fn a_misaligned_atomic_takes_a_lock_only_where_it_would_fault() {
    let calls = |isa| {
        count(Target::new(isa, EnumSet::empty()).unwrap(), "atomic_store v0, 0x1:i32, 0x0:i32, 0x2:i32", Op::CallHost)
    };
    assert_eq!([Isa::Sse, Isa::Neon].map(calls), [0, 2]);
}
