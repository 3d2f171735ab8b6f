//! What this CPU can run, and what generated code needs of it.

use enumset::EnumSet;
use lanecl_jit::{Feature, Isa};

/// The instruction set that every CPU of this architecture has.
#[cfg(target_arch = "x86_64")]
pub(crate) const BASE_ISA: Isa = Isa::Sse;
#[cfg(target_arch = "aarch64")]
pub(crate) const BASE_ISA: Isa = Isa::Neon;

pub(crate) fn cpu_features() -> EnumSet<Feature> {
    #[cfg(target_arch = "x86_64")]
    let found = [
        (Feature::Sse3, is_x86_feature_detected!("sse3")),
        (Feature::Ssse3, is_x86_feature_detected!("ssse3")),
        (Feature::Sse41, is_x86_feature_detected!("sse4.1")),
        (Feature::Sse42, is_x86_feature_detected!("sse4.2")),
        (Feature::Popcnt, is_x86_feature_detected!("popcnt")),
        (Feature::Lzcnt, is_x86_feature_detected!("lzcnt")),
        (Feature::Bmi1, is_x86_feature_detected!("bmi1")),
        (Feature::Bmi2, is_x86_feature_detected!("bmi2")),
        (Feature::Avx, is_x86_feature_detected!("avx")),
        (Feature::Avx2, is_x86_feature_detected!("avx2")),
        (Feature::Fma, is_x86_feature_detected!("fma")),
        (Feature::F16c, is_x86_feature_detected!("f16c")),
        (Feature::Avx512f, is_x86_feature_detected!("avx512f")),
        (Feature::Avx512vl, is_x86_feature_detected!("avx512vl")),
        (Feature::Avx512dq, is_x86_feature_detected!("avx512dq")),
        (Feature::Avx512bw, is_x86_feature_detected!("avx512bw")),
        (Feature::Avx512cd, is_x86_feature_detected!("avx512cd")),
        (Feature::Avx512vbmi, is_x86_feature_detected!("avx512vbmi")),
        (Feature::Avx512bitalg, is_x86_feature_detected!("avx512bitalg")),
    ];
    #[cfg(target_arch = "aarch64")]
    let found = [(Feature::Lse, std::arch::is_aarch64_feature_detected!("lse"))];
    found.into_iter().filter_map(|(feature, is_present)| is_present.then_some(feature)).collect()
}

/// Orders this thread's stores that bypassed the cache before its later ones.
pub(crate) fn fence_non_temporal_stores() {
    // SAFETY: every x86-64 CPU has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence()
    };
}

/// Comes before a call of code that another thread may have written. On aarch64 that thread has flushed the caches, but
/// this core could still hold instructions that it fetched from the same address earlier.
#[inline]
pub(crate) fn see_new_code() {
    // SAFETY: the instruction only empties the pipeline.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags))
    };
}
