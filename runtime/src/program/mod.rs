//! Program objects: their states, and the calls that move them from one to the next.
//!
//! A build runs on the calling thread. A program here has one build, which any device can run. Where devices need
//! builds of their own, each gets a [`Program::fork`].

mod binary;
mod compiled;
mod compiler;
mod constructors;
mod dialect;
mod fit;
mod forecast;
mod link;
mod profiled;
mod proofs;
mod requests;
mod steady;
mod stored;
mod tuning;
mod unit;
mod variant;
mod variants;
mod version;

use std::sync::Arc;

pub use binary::{BinaryKind, checksum};
pub use compiled::Compiled;
pub(crate) use constructors::Constructors;
use dialect::Dialect;
use lanecl_abi::check::Checks;
use lanecl_frontend::outline::Outline;
use lanecl_frontend::spirv::{SpecializeError, Spirv};
use lanecl_frontend::{Header, OptionError, Options};
pub(crate) use link::Executable;
use link::Linked;
pub(crate) use tuning::{Choice, Trial};
use unit::{Source, Unit};
pub(crate) use variant::Variant;
pub use version::driver_version;

use crate::stack::run_compiler;
use crate::{Code, Config, Context, Error, Lock, Result, bail, ensure, error, recording};

/// A longer source takes the front end about as long as the pool's threads take to start, so the two overlap.
const SHORT_SOURCE: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    #[default]
    None,
    InProgress,
    Error,
    Success,
}

/// What came of the last build, compile or link.
#[derive(Clone, Debug, Default)]
pub struct BuildInfo {
    pub status: BuildStatus,
    pub options: String,
    pub log: String,
}

enum Origin {
    Source(Arc<[u8]>),
    /// The bytes as they were given, and the module with the specialisation constants set so far.
    Il(Vec<u8>, Lock<Spirv>),
    Binary,
    Link,
}

impl Origin {
    fn source(&self) -> Result<Source> {
        match self {
            Self::Source(text) => Ok(Source::C(text.clone())),
            Self::Il(bytes, spirv) => check_room(bytes.len(), 1).map(|()| Source::Spirv(spirv.lock().clone())),
            Self::Binary | Self::Link => bail!(InvalidOperation, "the program has no source or IL"),
        }
    }
}

/// What a binary would hold, and the code if there is some.
#[derive(Clone)]
struct Product {
    kind: BinaryKind,
    units: Vec<Arc<Unit>>,
    executable: Option<Arc<Executable>>,
}

impl Product {
    fn executable(units: Vec<Arc<Unit>>, linked: Linked, context: &Context, config: Config) -> Result<Self> {
        let executable = Some(Arc::new(linked.into_executable(context, config)?));
        Ok(Self { kind: BinaryKind::Executable, units, executable })
    }
}

#[derive(Default)]
struct State {
    info: BuildInfo,
    product: Option<Product>,
}

impl State {
    fn has_kernels(&self) -> bool {
        let executable = self.product.as_ref().and_then(|product| product.executable.as_ref());
        executable.is_some_and(|executable| Arc::strong_count(executable) > 1)
    }
}

pub struct Program {
    context: Arc<Context>,
    origin: Arc<Origin>,
    state: Lock<State>,
}

impl Program {
    fn new(context: Arc<Context>, origin: impl Into<Arc<Origin>>, product: Option<Product>) -> Self {
        Self { context, origin: origin.into(), state: Lock::new(State { product, ..State::default() }) }
    }

    pub fn from_source(context: Arc<Context>, source: &[u8]) -> Self {
        Self::new(context, Origin::Source(source.into()), None)
    }

    /// What a link leaves for a device that none of its inputs was compiled for.
    pub fn unlinked(context: Arc<Context>) -> Self {
        Self::new(context, Origin::Link, None)
    }

    /// The same source, IL or binary, not yet built. The two share their specialisation constants.
    pub fn fork(&self) -> Self {
        let binary = self.product().filter(|_| matches!(*self.origin, Origin::Binary));
        Self::new(self.context.clone(), self.origin.clone(), binary)
    }

    /// A program from SPIR-V. Only its framing is checked here, and the rest by the build.
    pub fn from_il(context: Arc<Context>, bytes: &[u8]) -> Result<Self> {
        let takes_il = context.settings().emulation.spirv_versions().next().is_some();
        ensure!(takes_il, InvalidOperation, "the device takes no SPIR-V");
        check_room(bytes.len(), 2)?;
        let spirv = Spirv::parse(bytes).map_err(|reason| error!(InvalidValue, "{reason}"))?;
        Ok(Self::new(context, Origin::Il(bytes.into(), Lock::new(spirv)), None))
    }

    /// Sets a specialisation constant for later builds.
    pub fn specialize(&self, id: u32, value: &[u8]) -> Result<()> {
        let Origin::Il(_, spirv) = &*self.origin else { bail!(InvalidProgram, "the program was not made from SPIR-V") };
        spirv.lock().specialize(id, value).map_err(|reason| match reason {
            SpecializeError::UnknownId => error!(InvalidSpecId, "the module has no specialisation constant {id}"),
            SpecializeError::WrongSize => error!(InvalidValue, "constant {id} does not have {} bytes", value.len()),
        })
    }

    pub fn from_binary(context: Arc<Context>, bytes: &[u8]) -> Result<Self> {
        check_room(bytes.len(), 3)?;
        let (kind, stored) = binary::decode(bytes)?;
        check_room(stored.len(), 2 * size_of::<Unit>())?;
        let dialect = Dialect::new(&context, &context.settings().config);
        let units = stored.iter().map(|unit| Unit::from_stored(unit, dialect).map(Arc::new));
        let product = Product { kind, units: units.collect::<Result<_>>()?, executable: None };
        Ok(Self::new(context, Origin::Binary, Some(product)))
    }

    /// Makes the program executable, with the context's settings.
    pub fn build(&self, options: &str) -> Result<()> {
        self.build_with(options, self.context.settings().config)
    }

    /// Makes the program executable. On failure, the error's message holds the compiler's errors.
    pub fn build_with(&self, option_text: &str, config: Config) -> Result<()> {
        self.build_with_headers(option_text, config, &[])
    }

    /// The same, with embedded headers for a source.
    pub fn build_with_headers(&self, option_text: &str, config: Config, headers: &[Header]) -> Result<()> {
        ensure!(!self.is_linked(), InvalidOperation, "a linked program cannot be built again");
        let config = self.context.settings().emulation.adapt(config);
        if config.threads > 1 && self.source().or(self.il()).is_some_and(|text| text.len() > SHORT_SOURCE) {
            crate::background::start_threads();
        }
        self.advance(option_text, Code::BuildProgramFailure, |before, log| {
            let (dialect, invalid) = (Dialect::new(&self.context, &config), Code::InvalidBuildOptions);
            let units = match before {
                Some(binary) => binary.units,
                None => {
                    let unit = Unit::new(self.origin.source()?, option_text, dialect, invalid)?;
                    vec![Arc::new(if headers.is_empty() { unit } else { unit.compiled(dialect, headers, true, log)? })]
                }
            };
            let options = units.first().map(|unit| unit.parse_options(option_text)).transpose()?.unwrap_or_default();
            if dialect.device.vendor().is_none_or(|vendor| vendor.options.is_none()) {
                log.push_str(&options.warnings());
            }
            let linked = Linked::from_units(&units, dialect, true, log)?;
            let config = Config { optimise: config.optimise && !options.opt_disable, ..config };
            Product::executable(units, linked, &self.context, config)
        })
    }

    /// A built program whose kernels have other checks, and which shares this one's variables. Its findings quote the
    /// source only if this one was built with some check.
    pub fn with_checks(&self, checks: Checks, confined: bool) -> Result<Self> {
        let executable = Some(self.with_executable(|executable| Arc::new(executable.with_checks(checks, confined)))?);
        let product = self.product().map(|product| Product { executable, ..product });
        let state = Lock::new(State { info: self.build_info(), product });
        Ok(Self { context: self.context.clone(), origin: Origin::Link.into(), state })
    }

    /// Compiles the source to an object, for [`Program::link`].
    pub fn compile(&self, option_text: &str, headers: &[Header]) -> Result<()> {
        self.compile_with(option_text, self.context.settings().config, headers)
    }

    /// The same, for [`Program::link_with`].
    pub fn compile_with(&self, option_text: &str, config: Config, headers: &[Header]) -> Result<()> {
        let (source, dialect) = (self.origin.source()?, Dialect::new(&self.context, &config));
        self.advance(option_text, Code::CompileProgramFailure, |_, log| {
            let unit = Unit::new(source, option_text, dialect, Code::InvalidCompilerOptions)?;
            log.push_str(&unit.options.warnings());
            let unit = unit.compiled(dialect, headers, false, log)?;
            Ok(Product { kind: BinaryKind::Object, units: vec![Arc::new(unit)], executable: None })
        })
    }

    /// Links objects and libraries. Once linking has begun there is a program, whose log explains a failure.
    pub fn link(context: Arc<Context>, inputs: &[&Self], option_text: &str) -> Result<(Self, Result<()>)> {
        let config = context.settings().config;
        Self::link_with(context, inputs, option_text, config)
    }

    pub fn link_with(
        context: Arc<Context>,
        inputs: &[&Self],
        option_text: &str,
        config: Config,
    ) -> Result<(Self, Result<()>)> {
        let options = Options::parse_link(option_text).map_err(invalid(Code::InvalidLinkerOptions))?;
        let mut units = Vec::new();
        for (index, input) in inputs.iter().enumerate() {
            context.check_owns(&input.context, "an input program")?;
            match input.product() {
                Some(product) if product.kind != BinaryKind::Executable => units.extend(product.units),
                _ => bail!(InvalidOperation, "input program {index} is neither a compiled object nor a library"),
            }
        }
        let (config, dialect) = (context.settings().emulation.adapt(config), Dialect::new(&context, &config));
        let program = Self::unlinked(context);
        let outcome = program.advance(option_text, Code::LinkProgramFailure, |_, log| {
            log.push_str(&options.warnings());

            let mut linked = Linked::from_units(&units, dialect, !options.create_library, log)?;
            linked.denorms_are_zero |= options.denorms_are_zero;
            if options.create_library {
                return Ok(Product { kind: BinaryKind::Library, units, executable: None });
            }
            Product::executable(units, linked, &program.context, config)
        });
        Ok((program, outcome))
    }

    /// What an editor wants to know of the source, as this device reads it. The program stays as it is.
    pub fn outline(&self, option_text: &str, headers: &[Header]) -> Result<Outline> {
        let unit = Unit::new(self.origin.source()?, option_text, self.dialect(), Code::InvalidBuildOptions)?;
        run_compiler(|| Ok(unit.outline(self.dialect(), headers)))
    }

    fn dialect(&self) -> Dialect {
        Dialect::new(&self.context, &self.context.settings().config)
    }

    /// Runs one `step` with no lock held, and records what came of it. A fault in the program gets the code `failure`.
    fn advance(
        &self,
        options: &str,
        failure: Code,
        step: impl FnOnce(Option<Product>, &mut String) -> Result<Product>,
    ) -> Result<()> {
        let mut state = self.state.lock();
        ensure!(state.info.status != BuildStatus::InProgress, InvalidOperation, "another thread is building it");
        ensure!(!state.has_kernels(), InvalidOperation, "kernel objects are attached to the program");
        state.info = BuildInfo { status: BuildStatus::InProgress, options: options.into(), log: String::new() };
        // A binary stays what it is if its build fails.
        let replaced = state.product.take();
        let binary = replaced.as_ref().filter(|_| matches!(*self.origin, Origin::Binary));
        let before = binary.map(|product| Product { executable: None, ..product.clone() });
        state.product = before.clone();
        // Finalizers may run here, so the lock goes first.
        drop((state, replaced));

        let (mut log, _span) = (String::new(), recording::Span::start(|| recording::BUILD.into()));
        let outcome = run_compiler(|| step(before, &mut log));
        if let Err(error) = &outcome
            && !log.contains(error.message())
        {
            let label = if error.message().contains("error: ") { "" } else { "error: " };
            log += &format!("{label}{}\n", error.message());
        }
        let mut state = self.state.lock();
        state.info.log = log;
        state.info.status = if outcome.is_ok() { BuildStatus::Success } else { BuildStatus::Error };
        // A contained panic is `OutOfResources`. As a failed build it makes the host show the log, which names it.
        let product = outcome.map_err(|error| match error.code() {
            Code::BuildProgramFailure | Code::OutOfResources => error.with_code(failure),
            _ => error,
        });
        state.product = Some(product?);
        Ok(())
    }

    /// Leaves the executable out, since a reference to that stands for a kernel object.
    fn product(&self) -> Option<Product> {
        let state = self.state.lock();
        let Product { kind, units, .. } = state.product.as_ref()?;
        Some(Product { kind: *kind, units: units.clone(), executable: None })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(source) = &*self.origin { Some(source) } else { None }
    }

    pub fn il(&self) -> Option<&[u8]> {
        if let Origin::Il(bytes, _) = &*self.origin { Some(bytes) } else { None }
    }

    /// Whether a link made it, so that it cannot be built.
    pub fn is_linked(&self) -> bool {
        matches!(*self.origin, Origin::Link)
    }

    /// Whether kernel objects are attached to it, so that it cannot be built again.
    pub fn has_kernels(&self) -> bool {
        self.state.lock().has_kernels()
    }

    pub fn is_executable(&self) -> bool {
        self.with_executable(|_| ()).is_ok()
    }

    pub fn build_info(&self) -> BuildInfo {
        self.state.lock().info.clone()
    }

    pub fn binary_kind(&self) -> Option<BinaryKind> {
        self.state.lock().product.as_ref().map(|product| product.kind)
    }

    /// The program's binary, or nothing if it has none yet.
    pub fn binary(&self) -> Result<Vec<u8>> {
        let Some(product) = self.product() else { return Ok(Vec::new()) };
        run_compiler(|| {
            let stored = product.units.iter().map(|unit| unit.to_stored(self.dialect()));
            binary::encode(product.kind, &stored.collect::<Result<Vec<_>>>()?)
        })
    }

    /// Calls `read` with the executable. A clone of it counts as a kernel object, and stops rebuilds.
    pub(crate) fn with_executable<T>(&self, read: impl FnOnce(&Arc<Executable>) -> T) -> Result<T> {
        let state = self.state.lock();
        let executable = state.product.as_ref().and_then(|product| product.executable.as_ref());
        executable.map(read).ok_or_else(|| error!(InvalidProgramExecutable, "the program has not been built"))
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        self.with_executable(|executable| executable.kernel_names().map(String::from).collect())
    }

    /// Whether it has initializers, and whether it has finalizers.
    pub fn has_constructors(&self) -> Result<[bool; 2]> {
        self.with_executable(|executable| {
            let kernels = || executable.code.kernels().iter().map(|kernel| &kernel.info);
            [kernels().any(|info| info.is_initializer), kernels().any(|info| info.is_finalizer)]
        })
    }

    /// Has `callback` called after the finalizers. If the program has none, it may never be.
    pub fn after_finalizers(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let constructors = self.with_executable(|executable| executable.constructors.clone())?;
        constructors.map_or(Ok(()), |constructors| constructors.callbacks.push(callback))
    }

    /// The size of the program-scope variables in the global address space.
    pub fn global_variable_bytes(&self) -> u64 {
        self.with_executable(|executable| executable.code.global_variable_bytes()).unwrap_or(0)
    }
}

/// Refuses work that would copy `count` things of so many bytes, if memory is short. Small copies are not asked about.
pub fn check_room(count: usize, bytes_each: usize) -> Result<()> {
    let has_room = lanecl_ir::Room::default().take(count, bytes_each);
    ensure!(has_room, OutOfHostMemory, "too little memory is left for the program");
    Ok(())
}

fn invalid(code: Code) -> impl Fn(OptionError) -> Error {
    move |reason| Error::new(code, reason.to_string())
}
