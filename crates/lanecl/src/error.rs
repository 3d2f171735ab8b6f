//! The crate's one error type.

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. It displays as OpenCL's name for the error, and a sentence that gives the values at fault. For
/// a failed build, that is the compiler's log.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) lanecl_runtime::Error);

impl Error {
    /// The OpenCL error code, such as -11 for `CL_BUILD_PROGRAM_FAILURE`.
    pub fn code(&self) -> i32 {
        self.0.code() as i32
    }
}

/// `unwrap` and `main` print this form, where a build log should keep its lines.
impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}
