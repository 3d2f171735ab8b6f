//! Translation units. Compiling one runs inside [`crate::stack::run_compiler`].

use std::sync::{Arc, OnceLock};

use lanecl_builtins::Builtins;
use lanecl_frontend::spirv::Spirv;
use lanecl_frontend::{self as frontend, Header, Options, Outcome};
use lanecl_ir::Module;

use super::binary::{Language, StoredUnit};
use crate::{Code, Config, Context, Error, Result, ensure, error, features};

#[derive(Clone)]
pub(super) enum Source {
    C(Arc<[u8]>),
    /// With its specialisation constants set.
    Spirv(Spirv),
}

/// What the settings change in how a unit is read.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    fp64: bool,
    keeps_lines: bool,
}

impl Dialect {
    pub(super) fn new(context: &Context, config: &Config) -> Self {
        Self { fp64: context.settings().emulation.fp64, keeps_lines: config.checks.any() }
    }
}

/// A unit, with all that it takes to compile it again.
pub(super) struct Unit {
    source: Source,
    option_text: String,
    pub(super) options: Options,
    /// What a binary holds. It is made only for one, unless headers might change or vanish before that.
    text: OnceLock<Arc<[u8]>>,
    /// Kept by a separate compilation, for linking.
    module: Option<Module>,
}

impl Unit {
    /// `invalid` is the code for options that cannot be parsed.
    pub(super) fn new(source: Source, option_text: &str, invalid: Code) -> Result<Self> {
        let options = Options::parse(option_text).map_err(|reason| Error::new(invalid, reason.to_string()))?;
        Ok(Self { source, option_text: option_text.into(), options, text: OnceLock::new(), module: None })
    }

    pub(super) fn from_stored(stored: &StoredUnit) -> Result<Self> {
        let text = Arc::<[u8]>::from(stored.text);
        let source = match stored.language {
            Language::C => Source::C(text.clone()),
            Language::Spirv => Source::Spirv(Spirv::parse(&text).map_err(|reason| error!(InvalidBinary, "{reason}"))?),
        };
        let unit = Self::new(source, stored.options, Code::InvalidBinary)?;
        // The macros have had their effect, and the warnings their audience.
        let options = Options { macros: Vec::new(), no_warnings: true, warnings_are_errors: false, ..unit.options };
        Ok(Self { options, text: text.into(), ..unit })
    }

    pub(super) fn to_stored(&self, dialect: Dialect) -> Result<StoredUnit<'_>> {
        let language = if matches!(self.source, Source::C(_)) { Language::C } else { Language::Spirv };
        Ok(StoredUnit { language, options: &self.option_text, text: self.text(dialect, &[])? })
    }

    /// Compiles the unit now, for later linking.
    pub(super) fn into_object(self, dialect: Dialect, headers: &[Header], log: &mut String) -> Result<Self> {
        log.push_str(&self.options.warnings());
        Ok(Self { module: Some(self.compile(dialect, headers, false, log)?), ..self })
    }

    /// The unit's IR. `whole_program` says that no other unit will be linked with it.
    pub(super) fn module(&self, dialect: Dialect, whole_program: bool, log: &mut String) -> Result<Module> {
        self.module.clone().map_or_else(|| self.compile(dialect, &[], whole_program, log), Ok)
    }

    /// Whether the local size of its kernels must divide their global size.
    pub(super) fn needs_uniform_groups(&self) -> bool {
        match self.source {
            Source::C(_) => self.options.needs_uniform_work_groups(),
            Source::Spirv(_) => self.options.uniform_work_group_size,
        }
    }

    fn compile(&self, dialect: Dialect, headers: &[Header], whole_program: bool, log: &mut String) -> Result<Module> {
        let source = match &self.source {
            Source::C(source) => source,
            Source::Spirv(spirv) => {
                let is_supported = dialect.fp64 || !features::spirv_needs_fp64(spirv);
                ensure!(is_supported, BuildProgramFailure, "SPIR-V: Float64 needs cl_khr_fp64, which the device lacks");
                return spirv
                    .translate(&Builtins, whole_program)
                    .map_err(|reason| error!(BuildProgramFailure, "{reason}"));
            }
        };
        let outcome = frontend::compile(&self.input(dialect, source, headers, whole_program), &Builtins);
        let has_headers = outcome.read_files || !headers.is_empty();
        let module = logged(outcome, log)?;
        if has_headers {
            self.text(dialect, headers)?;
        }
        Ok(module)
    }

    fn text(&self, dialect: Dialect, headers: &[Header]) -> Result<&[u8]> {
        if let Some(text) = self.text.get() {
            return Ok(text);
        }
        let text = match &self.source {
            Source::C(source) => {
                logged(frontend::preprocess(&self.input(dialect, source, headers, false)), &mut String::new())?
            }
            Source::Spirv(spirv) => spirv.to_bytes(),
        };
        Ok(self.text.get_or_init(|| text.into()))
    }

    fn input<'a>(
        &'a self,
        dialect: Dialect,
        source: &'a [u8],
        headers: &'a [Header],
        whole_program: bool,
    ) -> frontend::Unit<'a> {
        let (features, device_version) =
            (features::macros(dialect.fp64), 100 * features::VERSION.0 + 10 * features::VERSION.1);
        frontend::Unit {
            headers,
            features,
            device_version,
            whole_program,
            keeps_lines: dialect.keeps_lines,
            ..frontend::Unit::new(source, &self.options)
        }
    }
}

fn logged<T>(outcome: Outcome<T>, log: &mut String) -> Result<T> {
    log.push_str(&outcome.log);
    outcome.output.ok_or_else(|| Error::new(Code::BuildProgramFailure, outcome.log.trim_end()))
}
