//! The crate's one error type.

use lanecl_runtime as rt;

use crate::Finding;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// It displays as OpenCL's name for the error, and a sentence that gives the values at fault. For a failed build, that
/// is the compiler's log, and for a faulty kernel, the reports. The wording may change.
///
/// ```
/// let error = lanecl::Device::new().build("kernel void k() { oops; }").unwrap_err();
/// assert_eq!(error.code(), -11);
/// assert!(error.to_string().starts_with("CL_BUILD_PROGRAM_FAILURE: <source>:1:19: error: "));
/// ```
#[derive(Clone, thiserror::Error)]
#[error("{inner}")]
pub struct Error {
    inner: rt::Error,
    findings: Vec<Finding>,
}

impl Error {
    /// The OpenCL error code, such as -11 for `CL_BUILD_PROGRAM_FAILURE`. Findings give -5, `CL_OUT_OF_RESOURCES`, as
    /// a faulty kernel does on a GPU.
    pub fn code(&self) -> i32 {
        self.inner.code() as i32
    }

    /// The faults in a kernel that made its launch fail, or came before its time limit, in the order of the source. Other errors have none.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Not `From`, which would put the runtime's type in the interface.
    pub(crate) fn new(inner: rt::Error) -> Self {
        Self { inner, findings: Vec::new() }
    }

    /// For a launch that was cut short, with what the checks had found by then.
    pub(crate) fn after_findings(cause: rt::Error, findings: Vec<Finding>) -> Self {
        let reports: String = findings.iter().map(|finding| format!("\n{}", finding.to_string().trim_end())).collect();
        Self { inner: rt::Error::new(cause.code(), cause.message().to_owned() + &reports), findings }
    }

    pub(crate) fn from_findings(findings: Vec<Finding>) -> Self {
        let reports: String = findings.iter().map(ToString::to_string).collect();
        Self { inner: rt::error!(OutOfResources, "the checks found faults:\n{}", reports.trim_end()), findings }
    }
}

/// `unwrap` and `main` print this form, where a build log should keep its lines.
impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}
