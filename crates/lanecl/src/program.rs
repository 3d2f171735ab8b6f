//! Built programs. Each has code for up to three modes of launch, over one set of variables.

use std::sync::{Arc, OnceLock};

use lanecl_runtime as rt;
use lanecl_runtime::check::Checks;

use crate::turn::Turn;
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
    turn: Option<Arc<Turn>>,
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
        Ok(Program::new(self, source.into().build(self.context().clone(), self.safe_config()).map_err(Error::new)?))
    }

    /// Compiles a source by itself, for [`Device::link`]. It may use functions and variables that others define.
    ///
    /// ```
    /// use lanecl::{Device, Source, args};
    ///
    /// let device = Device::new();
    /// let main = Source::c("#include <twice.h>\nkernel void k(global int *x) { *x = twice(*x); }");
    /// let main = device.compile(main.header("twice.h", "int twice(int);"))?;
    /// let library = device.compile("int twice(int x) { return 2 * x; }")?;
    /// let mut x = [21];
    /// device.link(&[&main, &library])?.kernel("k")?.launch(1, args![&mut x])?;
    /// assert_eq!(x, [42]);
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn compile<'a>(&self, source: impl Into<Source<'a>>) -> Result<Unit> {
        source.into().compile(self.context().clone(), self.safe_config()).map(Arc::new).map(Unit).map_err(Error::new)
    }

    /// Joins compiled units, from OpenCL C and SPIR-V alike, into a program.
    ///
    /// # Errors
    /// If something is defined twice, or used and never defined.
    pub fn link(&self, units: &[&Unit]) -> Result<Program> {
        let inputs = Vec::from_iter(units.iter().map(|unit| &*unit.0));
        let linked = rt::Program::link_with(self.context().clone(), &inputs, "", self.safe_config());
        linked.and_then(|(program, outcome)| outcome.map(|()| Program::new(self, program))).map_err(Error::new)
    }

    fn safe_config(&self) -> rt::Config {
        let config = self.context().settings().config;
        rt::Config { checks: config.checks.union(Checks::BOUNDS), confined: true, ..config }
    }
}

/// A source that has been compiled, and can be linked into any number of programs.
#[derive(Clone)]
pub struct Unit(Arc<rt::Program>);

impl Unit {
    /// The compiler's warnings.
    pub fn log(&self) -> String {
        self.0.build_info().log
    }
}

impl std::fmt::Debug for Unit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Unit").finish_non_exhaustive()
    }
}

impl Program {
    fn new(device: &Device, safe: rt::Program) -> Self {
        let turn = (safe.global_variable_bytes() > 0).then(Arc::default);
        let (thorough, unchecked) = Default::default();
        Self(Arc::new(Inner { device: device.clone(), safe, thorough, unchecked, turn }))
    }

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

    pub(crate) fn turn(&self) -> Option<&Arc<Turn>> {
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
