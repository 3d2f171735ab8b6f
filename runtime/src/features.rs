//! The optional parts of the language. The built-in library says which it implements, and all else follows from that.

use std::sync::LazyLock;

use lanecl_builtins::{EXTENSIONS, FEATURES};

/// The version of OpenCL that the device implements: major and minor.
pub const VERSION: (u32, u32) = (3, 1);

/// The extensions that kernels can see, with their versions.
pub fn extensions() -> impl Iterator<Item = (&'static str, (u32, u32, u32))> {
    let from_buffer = FEATURES.contains(&"__opencl_c_images").then_some(("cl_khr_image2d_from_buffer", (1, 0, 0)));
    EXTENSIONS.iter().map(|extension| (extension.name, extension.version)).chain(from_buffer)
}

/// The `__opencl_c_*` features.
pub fn language_features() -> impl Iterator<Item = &'static str> {
    FEATURES.iter().copied()
}

/// Whether the device has an extension or a language feature.
pub fn has_feature(name: &str) -> bool {
    macros().contains(&name)
}

/// The macros that tell a program what the device has.
pub(crate) fn macros() -> &'static [&'static str] {
    static MACROS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut macros: Vec<_> = extensions().map(|(name, _)| name).chain(language_features()).collect();
        if FEATURES.contains(&"__opencl_c_images") {
            macros.push("__IMAGE_SUPPORT__");
        }
        if lanecl_jit::has_fma() {
            macros.extend(["FP_FAST_FMAF", "FP_FAST_FMA"]);
        }
        macros
    });
    &MACROS
}
