//! Translation units. Compiling one runs inside [`crate::stack::run_compiler`].

use std::sync::{Arc, OnceLock};

use lanecl_builtins::Builtins;
use lanecl_frontend::outline::Outline;
use lanecl_frontend::spirv::Spirv;
use lanecl_frontend::{self as frontend, Header, Options, Outcome, Preprocessed};
use lanecl_ir::{Module, Room};

use super::binary::{Language, StoredUnit};
use super::check_room;
use super::dialect::Dialect;
use crate::{Code, Error, Result, ensure, error};

#[derive(Clone)]
pub(super) enum Source {
    C(Arc<[u8]>),
    /// With its specialisation constants set.
    Spirv(Spirv),
}

impl Source {
    /// `invalid` is the code for options that cannot be parsed.
    fn parse_options(&self, text: &str, invalid: Code) -> Result<Options> {
        let parsed = if matches!(self, Self::C(_)) { Options::parse(text) } else { Options::parse_for_il(text) };
        parsed.map_err(|reason| Error::new(invalid, reason.to_string()))
    }
}

/// A unit, with all that it takes to compile it again.
pub(super) struct Unit {
    source: Source,
    option_text: String,
    pub(super) options: Options,
    /// What a binary holds. It is made only for one, unless headers might change or vanish before that.
    stored: OnceLock<Preprocessed>,
    /// Kept by a separate compilation, for linking.
    module: Option<Module>,
    /// Whether `source` is the text of `stored`.
    is_from_binary: bool,
}

impl Unit {
    /// `invalid` is the code for options that cannot be parsed.
    pub(super) fn new(source: Source, option_text: &str, dialect: Dialect, invalid: Code) -> Result<Self> {
        let is_c = matches!(source, Source::C(_));
        let option_text = &if is_c { dialect.options(option_text, invalid)? } else { option_text.into() };
        let mut options = source.parse_options(option_text, invalid)?;
        // The vendor's own options draw no warning.
        options.ignored.retain(|_| dialect.device.vendor().is_none_or(|vendor| vendor.options.is_none()));
        Ok(Self {
            source,
            option_text: option_text.into(),
            options,
            stored: OnceLock::new(),
            module: None,
            is_from_binary: false,
        })
    }

    /// Refuses a unit whose text was made for a device that reads the source differently.
    pub(super) fn from_stored(stored: &StoredUnit, dialect: Dialect) -> Result<Self> {
        let built_for = if dialect.device.fp64 { "without" } else { "with" };
        let suits = stored.fp64.is_none_or(|fp64| fp64 == dialect.device.fp64);
        ensure!(suits, InvalidBinary, "the binary is for a device {built_for} cl_khr_fp64, which LANECL_FP64 sets");
        let source = match stored.language {
            Language::C => Source::C(stored.text.into()),
            Language::Spirv => {
                Source::Spirv(Spirv::parse(stored.text).map_err(|reason| error!(InvalidBinary, "{reason}"))?)
            }
        };
        let unit = Self::new(source, stored.options, dialect.for_binary(), Code::InvalidBinary)?;
        // The macros have had their effect, and the warnings their audience.
        let options = Options { macros: Vec::new(), no_warnings: true, ..unit.options };
        let (text, origins) = (stored.text.into(), stored.origins.into());
        let stored = Preprocessed { text, origins, depends_on_fp64: stored.fp64.is_some() }.into();
        Ok(Self { options, stored, is_from_binary: true, ..unit })
    }

    pub(super) fn to_stored(&self, dialect: Dialect) -> Result<StoredUnit<'_>> {
        let language = if matches!(self.source, Source::C(_)) { Language::C } else { Language::Spirv };
        let Preprocessed { text, origins, depends_on_fp64 } = self.stored(dialect, &[])?;
        // SPIR-V means the same on every device that can run it.
        let fp64 = depends_on_fp64.then_some(dialect.device.fp64 || language == Language::Spirv);
        Ok(StoredUnit { language, options: &self.option_text, text, fp64, origins })
    }

    /// Compiles the unit now, while its headers are at hand.
    pub(super) fn compiled(
        self,
        dialect: Dialect,
        headers: &[Header],
        whole_program: bool,
        log: &mut String,
    ) -> Result<Self> {
        Ok(Self { module: Some(self.compile(dialect, headers, whole_program, log)?), ..self })
    }

    /// Functions that it does not define may be another unit's.
    pub(super) fn outline(&self, dialect: Dialect, headers: &[Header]) -> Outline {
        let (Source::C(source), features) = (&self.source, dialect.device.macros()) else { return Outline::default() };
        let input = self.input(dialect, &features, source, headers);
        dialect.with_library(self.options.standard, |library| frontend::outline(&input, library))
    }

    /// The unit's IR. `whole_program` says that no other unit will be linked with it.
    pub(super) fn module(
        &self,
        dialect: Dialect,
        whole_program: bool,
        room: &mut Room,
        log: &mut String,
    ) -> Result<Module> {
        let Some(module) = &self.module else { return self.compile(dialect, &[], whole_program, log) };
        ensure!(room.take(size_of_copy(module), 1), OutOfHostMemory, "too little memory is left for linking");
        Ok(module.clone())
    }

    /// Parses the options of a later build of this unit.
    pub(super) fn parse_options(&self, text: &str) -> Result<Options> {
        self.source.parse_options(text, Code::InvalidBuildOptions)
    }

    /// Whether the local size of its kernels must divide their global size.
    pub(super) fn needs_uniform_groups(&self) -> bool {
        match self.source {
            Source::C(_) => self.options.needs_uniform_work_groups(),
            Source::Spirv(_) => self.options.uniform_work_group_size,
        }
    }

    fn compile(&self, dialect: Dialect, headers: &[Header], whole_program: bool, log: &mut String) -> Result<Module> {
        let dialect = if self.is_from_binary { dialect.for_binary() } else { dialect };
        let source = match &self.source {
            Source::C(source) => source,
            Source::Spirv(spirv) => {
                dialect.check_spirv(spirv)?;
                return spirv
                    .translate(&Builtins, whole_program)
                    .map_err(|reason| error!(BuildProgramFailure, "{reason}"));
            }
        };
        let features = dialect.device.macros();
        let input = frontend::Unit { whole_program, ..self.input(dialect, &features, source, headers) };
        let outcome = dialect.with_library(self.options.standard, |library| frontend::compile(&input, library));
        let has_headers = outcome.read_files || !headers.is_empty();
        let mut module = logged(outcome, log)?;
        if input.keeps_lines && !self.is_from_binary {
            keep_all_lines(&mut module, source);
        }
        if has_headers {
            self.stored(dialect, headers)?;
        }
        Ok(module)
    }

    fn stored(&self, dialect: Dialect, headers: &[Header]) -> Result<&Preprocessed> {
        if let Some(stored) = self.stored.get() {
            return Ok(stored);
        }
        let stored = match &self.source {
            Source::C(source) => {
                let features = dialect.device.macros();
                logged(frontend::preprocess(&self.input(dialect, &features, source, headers)), &mut String::new())?
            }
            Source::Spirv(spirv) => {
                check_room(spirv.word_count(), 8)?;
                Preprocessed { text: spirv.to_bytes(), origins: String::new(), depends_on_fp64: spirv.needs_fp64() }
            }
        };
        Ok(self.stored.get_or_init(|| stored))
    }

    fn input<'a>(
        &'a self,
        dialect: Dialect,
        features: &'a [&'a str],
        source: &'a [u8],
        headers: &'a [Header],
    ) -> frontend::Unit<'a> {
        let describes = dialect.describes(&self.options);
        let (vendor, (major, minor)) = (dialect.device.vendor(), dialect.device.version());
        frontend::Unit {
            headers,
            features,
            hidden_features: vendor.map_or(&[], |vendor| vendor.hidden_features),
            rules: vendor.map(|vendor| vendor.rules).unwrap_or_default(),
            device_version: 100 * major + 10 * minor,
            whole_program: false,
            keeps_lines: dialect.keeps_lines || describes,
            describes,
            origins: self.stored.get().filter(|_| self.is_from_binary).map_or("", |stored| &stored.origins),
            ..frontend::Unit::new(source, &self.options)
        }
    }
}

/// The front end keeps the lines that have code. With the rest, `lanecl check` can save the whole text beside its report.
fn keep_all_lines(module: &mut Module, source: &[u8]) {
    let Some(file) = module.files.keys().find(|&file| module.files[file] == frontend::Unit::NAME) else { return };
    for (line, text) in (1..).zip(String::from_utf8_lossy(source).lines()) {
        module.lines.entry((file, line)).or_insert_with(|| text.into());
    }
}

/// More than the bytes that a copy of a module takes, with its share of the linker's tables.
fn size_of_copy(module: &Module) -> usize {
    const BYTES_EACH: usize = 256;
    let in_functions = module.functions.values().map(|function| 8 + function.insts.len() + function.blocks.len());
    let in_globals = module.globals.values().map(|global| 2 + global.addresses.len());
    let in_lines = module.lines.values().map(|line| BYTES_EACH + line.len());
    BYTES_EACH * in_functions.chain(in_globals).sum::<usize>() + in_lines.sum::<usize>()
}

fn logged<T>(outcome: Outcome<T>, log: &mut String) -> Result<T> {
    log.push_str(&outcome.log);
    outcome.output.ok_or_else(|| Error::new(Code::BuildProgramFailure, outcome.log.trim_end()))
}
