//! Built programs. Each has code for up to three modes of launch, over one set of variables.

use std::sync::{Arc, OnceLock};

use lanecl_runtime as rt;
use lanecl_runtime::check::Checks;

use crate::device::Turn;
use crate::{Device, Error, Result, Source};

/// A built program. Its program-scope variables are shared by all launches of its kernels, checked or not.
///
/// ```
/// let program = lanecl::Device::new().build("kernel void first() {} kernel void second() {}")?;
/// assert_eq!(program.kernel_names(), ["first", "second"]);
/// program.kernel("second")?.launch(1, [])?;
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone)]
pub struct Program(Arc<Inner>);

struct Inner {
    device: Device,
    safe: rt::Program,
    thorough: OnceLock<rt::Result<rt::Program>>,
    unchecked: OnceLock<rt::Result<rt::Program>>,
    /// For its variables, if it has any that can change.
    turn: Option<Turn>,
}

/// The checks of a launch.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    /// The device's, and those that confine the kernel to its arguments.
    Safe,
    /// As `Safe`, but all of them if the device has none.
    Thorough,
    /// Only the device's.
    Unchecked,
}

impl Device {
    /// Builds a program from a string of OpenCL C, or from any other [`Source`].
    ///
    /// # Errors
    /// If it does not compile. The error displays the compiler's messages, each with its line.
    pub fn build<'a>(&self, source: impl Into<Source<'a>>) -> Result<Program> {
        let config = self.context().settings().config;
        let config = rt::Config { checks: config.checks.union(Checks::BOUNDS), confined: true, ..config };
        let safe = source.into().build(self.context().clone(), config).map_err(Error::new)?;
        let turn = (safe.global_variable_bytes() > 0).then(Turn::default);
        let (thorough, unchecked) = Default::default();
        Ok(Program(Arc::new(Inner { device: self.clone(), safe, thorough, unchecked, turn })))
    }
}

impl Program {
    /// The names of its kernels.
    pub fn kernel_names(&self) -> Vec<String> {
        self.0.safe.kernel_names().unwrap_or_default()
    }

    /// The compiler's warnings.
    pub fn log(&self) -> String {
        self.0.safe.build_info().log
    }

    /// The program as bytes to store, with its options and headers. They are those of `CL_PROGRAM_BINARIES`, and load
    /// on any machine and in every later release.
    ///
    /// ```
    /// use lanecl::{Device, Source};
    ///
    /// let binary = Device::new().build("kernel void kept() {}")?.binary()?;
    /// assert_eq!(Device::new().build(Source::binary(&binary))?.kernel_names(), ["kept"]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn binary(&self) -> Result<Vec<u8>> {
        self.0.safe.binary().map_err(Error::new)
    }

    pub(crate) fn device(&self) -> &Device {
        &self.0.device
    }

    pub(crate) fn turn(&self) -> Option<&Turn> {
        self.0.turn.as_ref()
    }

    pub(crate) fn code(&self, mode: Mode) -> rt::Result<&rt::Program> {
        let Inner { device, safe, thorough, unchecked, .. } = &*self.0;
        let checks = device.context().settings().config.checks;
        let code = match mode {
            Mode::Thorough if !checks.any() => thorough.get_or_init(|| safe.with_checks(Checks::ALL, true)),
            Mode::Safe | Mode::Thorough => return Ok(safe),
            Mode::Unchecked => unchecked.get_or_init(|| safe.with_checks(checks, false)),
        };
        code.as_ref().map_err(Clone::clone)
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Program").field("kernels", &self.kernel_names()).finish()
    }
}
