//! The optional parts of the language. The built-in library says which it implements, and a description may take some away.

use std::sync::LazyLock;

use ::spirv::Capability;
use lanecl_builtins::{EXTENSIONS, FEATURES};
use lanecl_frontend::spirv;

use crate::Emulation;

/// The version of OpenCL that we implement: major and minor.
const VERSION: (u32, u32) = (3, 1);

fn all_extensions() -> impl Iterator<Item = (&'static str, (u32, u32, u32))> {
    EXTENSIONS.iter().map(|extension| (extension.name, extension.version))
}

/// Whether it is one that a kernel can see, on the CPU as it is.
fn is_own(name: &str) -> bool {
    all_macros().contains(&name)
}

fn all_macros() -> &'static [&'static str] {
    static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let fused = ["FP_FAST_FMAF", "FP_FAST_FMA"].into_iter().filter(|_| crate::config::has_fma());
        lanecl_builtins::macros().chain(fused).collect()
    });
    &ALL
}

/// The feature that a SPIR-V capability needs.
fn feature_of(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        Float16 => "cl_khr_fp16",
        Float64 => "cl_khr_fp64",
        Int64Atomics => "cl_khr_int64_base_atomics",
        GenericPointer => "__opencl_c_generic_address_space",
        Pipes => "__opencl_c_pipes",
        DeviceEnqueue => "__opencl_c_device_enqueue",
        ImageMipmap => "cl_khr_mipmap_image",
        GroupUniformArithmeticKHR => "cl_khr_work_group_uniform_arithmetic",
        ShaderClockKHR => "cl_khr_kernel_clock",
        BFloat16ConversionINTEL => "cl_intel_bfloat16_conversions",
        ImageBasic | Image1D | Sampled1D | ImageBuffer | SampledBuffer | LiteralSampler => "__opencl_c_images",
        ImageReadWrite => "__opencl_c_read_write_images",
        GroupNonUniformVote => "cl_khr_subgroup_non_uniform_vote",
        GroupNonUniformArithmetic => "cl_khr_subgroup_non_uniform_arithmetic",
        GroupNonUniformBallot => "cl_khr_subgroup_ballot",
        GroupNonUniformShuffle => "cl_khr_subgroup_shuffle",
        GroupNonUniformShuffleRelative => "cl_khr_subgroup_shuffle_relative",
        GroupNonUniformClustered => "cl_khr_subgroup_clustered_reduce",
        GroupNonUniformRotateKHR => "cl_khr_subgroup_rotate",
        SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL | SubgroupImageBlockIOINTEL => "cl_intel_subgroups",
        AtomicFloat16AddEXT | AtomicFloat16MinMaxEXT | AtomicFloat32AddEXT | AtomicFloat32MinMaxEXT => {
            "cl_ext_float_atomics"
        }
        AtomicFloat64AddEXT => "__opencl_c_ext_fp64_global_atomic_add",
        AtomicFloat64MinMaxEXT => "__opencl_c_ext_fp64_global_atomic_min_max",
        DotProduct | DotProductInput4x8Bit | DotProductInput4x8BitPacked => "cl_khr_integer_dot_product",
        BitInstructions => "cl_khr_extended_bit_ops",
        _ => return None,
    })
}

impl Emulation {
    /// The version of OpenCL that the device gives: major and minor.
    pub fn version(&self) -> (u32, u32) {
        self.like.map_or(VERSION, |device| device.version.min(VERSION))
    }

    /// Whether the settings leave the device something that we implement.
    pub fn keeps(&self, name: &str) -> bool {
        let listed = |name: &str| self.like.is_none_or(|device| device.has(name));
        match name {
            "cl_khr_fp64" | "__opencl_c_fp64" | "FP_FAST_FMA" => self.fp64,
            "FP_FAST_FMAF" => true,
            "__IMAGE_SUPPORT__" => listed("__opencl_c_images"),
            _ => listed(name) && (self.fp64 || !name.contains("fp64")),
        }
    }

    /// Whether the device advertises an extension that kernels can see, or a language feature.
    pub fn has_feature(&self, name: &str) -> bool {
        is_own(name) && self.keeps(name)
    }

    /// Whether it has all that OpenCL C 2.0 requires and 3.0 made optional.
    pub fn has_all_of_c_2(&self) -> bool {
        crate::like::FEATURES_OF_2.split_whitespace().all(|feature| self.has_feature(feature))
    }

    /// Whether programs may use one, even if it is not advertised.
    pub fn accepts(&self, name: &str) -> bool {
        self.has_feature(name) || self.vendor().is_some_and(|vendor| vendor.hidden_features.contains(&name))
    }

    /// The extensions that kernels can see, with their versions.
    pub fn extensions(&self) -> impl Iterator<Item = (&'static str, (u32, u32, u32))> {
        all_extensions().filter(|(name, _)| self.keeps(name))
    }

    /// The `__opencl_c_*` features.
    pub fn language_features(&self) -> impl Iterator<Item = &'static str> {
        FEATURES.iter().copied().filter(|name| self.keeps(name))
    }

    /// The macros that tell a program what the device has.
    pub(crate) fn macros(&self) -> Vec<&'static str> {
        all_macros().iter().copied().filter(|name| self.keeps(name)).collect()
    }

    /// The versions of SPIR-V that it takes.
    pub fn spirv_versions(&self) -> impl Iterator<Item = (u32, u32)> {
        let listed = self.like.map(|device| device.text("IL_VERSION").unwrap_or_default());
        // A driver that names one version takes the earlier ones too.
        let is_listed =
            move |&(major, minor): &(u32, u32)| listed.is_none_or(|it| it.contains(&format!("SPIR-V_{major}.{minor}")));
        let latest = spirv::VERSIONS.iter().copied().rfind(is_listed);
        spirv::VERSIONS.iter().copied().filter(move |&version| Some(version) <= latest)
    }

    /// If the settings take a SPIR-V capability away: the feature that it needs.
    pub(crate) fn lacked_by_capability(&self, number: u32) -> Option<&'static str> {
        Capability::from_u32(number).and_then(feature_of).filter(|feature| !self.has_feature(feature))
    }

    /// The numbers of the capabilities that a SPIR-V module may declare.
    pub fn spirv_capabilities(&self) -> impl Iterator<Item = u32> {
        spirv::capabilities().into_iter().filter(|&number| self.lacked_by_capability(number).is_none())
    }
}
