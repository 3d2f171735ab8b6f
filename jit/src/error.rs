//! Why the compiler gave no result.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The program cannot be built. The text is for its log.
    #[error("{0}")]
    Build(String),
    #[error("out of memory for {0}")]
    OutOfMemory(&'static str),
    #[error("this CPU lacks AVX2, so the lanecl crate needs its feature `portable`")]
    NoPortableBackend,
    #[error("internal compiler error: {0}")]
    Internal(String),
}
