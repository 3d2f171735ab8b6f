//! How another device's compiler differs from ours, which accepts whatever has a clear meaning.

/// The default is our own compiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rules {
    /// What the specification forbids is an error, even where it is harmless.
    pub is_strict: bool,
    /// It is built on clang 7, and lacks the syntax and the `__builtin_*` functions of later releases.
    pub is_old_clang: bool,
    /// A call declares an unknown function, so it is an error only if a kernel reaches it.
    pub declares_implicitly: bool,
    /// As in OpenCL C 1.2, a kernel's arguments hold no pointers, and its pointers point to none.
    pub has_flat_arguments: bool,
}

/// How the names start of the built-ins that came after clang 7.
const NEW_BUILTINS: [&str; 7] = [
    "__builtin_rotate",
    "__builtin_elementwise_",
    "__builtin_reduce_",
    "__builtin_bit_cast",
    "__builtin_expect_with_probability",
    "__builtin_vectorelements",
    "__atomic_",
];

impl Rules {
    pub(crate) fn lacks_builtin(self, name: &str) -> bool {
        self.is_old_clang && NEW_BUILTINS.iter().any(|start| name.starts_with(start))
    }
}
