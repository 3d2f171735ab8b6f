//! The optional parts of the language. The built-in library says which it implements, and all else follows from that.

use std::sync::LazyLock;

use lanecl_builtins::{EXTENSIONS, FEATURES};
use spirv::Capability;

use crate::Settings;

/// The version of OpenCL that the device implements: major and minor.
pub const VERSION: (u32, u32) = (3, 1);

/// The extensions that kernels can see, with their versions.
pub fn extensions() -> impl Iterator<Item = (&'static str, (u32, u32, u32))> {
    all_extensions().filter(|(name, _)| has_feature(name))
}

fn all_extensions() -> impl Iterator<Item = (&'static str, (u32, u32, u32))> {
    let from_buffer = FEATURES.contains(&"__opencl_c_images").then_some(("cl_khr_image2d_from_buffer", (1, 0, 0)));
    EXTENSIONS.iter().map(|extension| (extension.name, extension.version)).chain(from_buffer)
}

/// The `__opencl_c_*` features.
pub fn language_features() -> impl Iterator<Item = &'static str> {
    FEATURES.iter().copied().filter(|name| has_feature(name))
}

/// Whether the device has an extension or a language feature, with the environment's settings.
pub fn has_feature(name: &str) -> bool {
    macros(Settings::get().emulation.fp64).contains(&name)
}

/// The numbers of the capabilities that a SPIR-V module may declare.
pub fn spirv_capabilities() -> Vec<u32> {
    const DOUBLE: [Capability; 3] =
        [Capability::Float64, Capability::AtomicFloat64AddEXT, Capability::AtomicFloat64MinMaxEXT];
    let mut all = lanecl_frontend::spirv::capabilities();
    all.retain(|&number| Settings::get().emulation.fp64 || DOUBLE.iter().all(|&double| double as u32 != number));
    all
}

/// The macros that tell a program what the device has.
pub(crate) fn macros(fp64: bool) -> &'static [&'static str] {
    static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut macros: Vec<_> = all_extensions().map(|(name, _)| name).chain(FEATURES.iter().copied()).collect();
        if FEATURES.contains(&"__opencl_c_images") {
            macros.push("__IMAGE_SUPPORT__");
        }
        if crate::config::has_fma() {
            macros.extend(["FP_FAST_FMAF", "FP_FAST_FMA"]);
        }
        macros
    });
    static WITHOUT_FP64: LazyLock<Vec<&str>> =
        LazyLock::new(|| ALL.iter().copied().filter(|&name| !name.contains("fp64") && name != "FP_FAST_FMA").collect());
    if fp64 { &ALL } else { &WITHOUT_FP64 }
}
