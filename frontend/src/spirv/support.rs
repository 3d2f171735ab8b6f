//! What a module may use.

use ::spirv::Capability;

/// Each as its major and minor number.
pub const VERSIONS: &[(u32, u32)] = &[(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];

/// The extended instruction sets. Any set whose name starts with `NonSemantic.` is accepted too.
pub const INSTRUCTION_SETS: &[&str] = &["OpenCL.std", "OpenCL.DebugInfo.100"];

pub const EXTENSIONS: &[&str] = &[
    "SPV_EXT_optnone",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_arbitrary_precision_integers",
    "SPV_INTEL_bfloat16_conversion",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_function_pointers",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
];

pub(super) const CAPABILITIES: &[Capability] = {
    use Capability::*;
    &[
        Addresses,
        Linkage,
        Kernel,
        Vector16,
        Float16Buffer,
        Float16,
        Float64,
        Int8,
        Int16,
        Int64,
        Int64Atomics,
        GenericPointer,
        Groups,
        Pipes,
        DeviceEnqueue,
        ImageMipmap,
        GroupUniformArithmeticKHR,
        ShaderClockKHR,
        BFloat16ConversionINTEL,
        FunctionPointersINTEL,
        IndirectReferencesINTEL,
        ImageBasic,
        ImageReadWrite,
        Image1D,
        Sampled1D,
        ImageBuffer,
        SampledBuffer,
        LiteralSampler,
        SubgroupDispatch,
        GroupNonUniform,
        GroupNonUniformVote,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative,
        GroupNonUniformClustered,
        GroupNonUniformRotateKHR,
        SubgroupShuffleINTEL,
        SubgroupBufferBlockIOINTEL,
        SubgroupImageBlockIOINTEL,
        AtomicFloat16AddEXT,
        AtomicFloat32AddEXT,
        AtomicFloat64AddEXT,
        AtomicFloat16MinMaxEXT,
        AtomicFloat32MinMaxEXT,
        AtomicFloat64MinMaxEXT,
        DotProduct,
        DotProductInput4x8Bit,
        DotProductInput4x8BitPacked,
        BitInstructions,
        ExpectAssumeKHR,
        UniformDecoration,
        Capability::ArbitraryPrecisionIntegersINTEL,
        Capability::FPFastMathModeINTEL,
        MemoryAccessAliasingINTEL,
        OptNoneEXT,
        UnstructuredLoopControlsINTEL,
    ]
};

/// The numbers of the capabilities.
pub fn capabilities() -> Vec<u32> {
    CAPABILITIES.iter().map(|&capability| capability as u32).collect()
}
