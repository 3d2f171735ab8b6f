//! The compiler's stages, wired together. All of it runs inside [`crate::stack::run_compiler`].

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use lanecl_builtins::Builtins;
use lanecl_frontend::{self as frontend, Header, Options, Outcome};
use lanecl_ir::Module;
use lanecl_jit::Config;

use crate::{Code, Error, Result, bail, error, features};

/// A translation unit, with all that it takes to compile it again.
pub(super) struct Unit {
    pub(super) option_text: String,
    options: Options,
    source: Arc<[u8]>,
    /// Made only for a binary, unless headers might change or vanish before that.
    preprocessed: OnceLock<Arc<[u8]>>,
    /// Kept by a separate compilation, for linking.
    module: Option<Module>,
}

impl Unit {
    /// Compiles a source. `whole_program` says that no other unit will be linked with it.
    fn compile(
        source: Arc<[u8]>,
        (option_text, options): (&str, Options),
        headers: &[Header],
        whole_program: bool,
        log: &mut String,
    ) -> Result<(Self, Module)> {
        let unit =
            Self { option_text: option_text.into(), options, source, preprocessed: OnceLock::new(), module: None };
        let outcome = frontend::compile(&unit.input(headers, whole_program), &Builtins);
        let has_headers = outcome.read_files || !headers.is_empty();
        let module = logged(outcome, log)?;
        if has_headers {
            unit.preprocessed(headers)?;
        }
        Ok((unit, module))
    }

    /// Compiles a unit for later linking.
    pub(super) fn object(
        source: Arc<[u8]>,
        options: (&str, Options),
        headers: &[Header],
        log: &mut String,
    ) -> Result<Self> {
        let (unit, module) = Self::compile(source, options, headers, false, log)?;
        Ok(Self { module: Some(module), ..unit })
    }

    /// A unit from a binary.
    pub(super) fn stored(option_text: &str, text: &[u8]) -> Result<Self> {
        let options = Options::parse(option_text).map_err(|reason| error!(InvalidBinary, "in the binary: {reason}"))?;
        // The macros have had their effect, and the warnings their audience.
        let options = Options { macros: Vec::new(), no_warnings: true, warnings_are_errors: false, ..options };
        let source = Arc::<[u8]>::from(text);
        Ok(Self { option_text: option_text.into(), options, preprocessed: source.clone().into(), source, module: None })
    }

    fn input<'a>(&'a self, headers: &'a [Header], whole_program: bool) -> frontend::Unit<'a> {
        let features = features::macros();
        frontend::Unit { headers, features, whole_program, ..frontend::Unit::new(&self.source, &self.options) }
    }

    pub(super) fn preprocessed(&self, headers: &[Header]) -> Result<&[u8]> {
        if let Some(text) = self.preprocessed.get() {
            return Ok(text);
        }
        let text = logged(frontend::preprocess(&self.input(headers, false)), &mut String::new())?;
        Ok(self.preprocessed.get_or_init(|| text.into()))
    }

    fn module(&self, whole_program: bool, log: &mut String) -> Result<Module> {
        match &self.module {
            Some(module) => Ok(module.clone()),
            None => logged(frontend::compile(&self.input(&[], whole_program), &Builtins), log),
        }
    }
}

fn logged<T>(outcome: Outcome<T>, log: &mut String) -> Result<T> {
    log.push_str(&outcome.log);
    outcome.output.ok_or_else(|| Error::new(Code::BuildProgramFailure, outcome.log.trim_end()))
}

/// Linked units, and what their options say about the kernels.
#[derive(Default)]
pub(super) struct Linked {
    module: Option<Module>,
    opt_disable: bool,
    /// By the kernel's name.
    notes: HashMap<String, KernelNotes>,
}

impl Linked {
    pub(super) fn from_source(source: Arc<[u8]>, options: (&str, Options), log: &mut String) -> Result<(Unit, Self)> {
        let (unit, module) = Unit::compile(source, options, &[], true, log)?;
        let mut linked = Self::default();
        linked.add(module, &unit.options)?;
        Ok((unit, linked))
    }

    pub(super) fn from_units(units: &[Arc<Unit>], whole_program: bool, log: &mut String) -> Result<Self> {
        let mut linked = Self::default();
        for unit in units {
            linked.add(unit.module(whole_program && units.len() == 1, log)?, &unit.options)?;
        }
        Ok(linked)
    }

    fn add(&mut self, module: Module, options: &Options) -> Result<()> {
        self.opt_disable |= options.opt_disable;
        for kernel in module.functions.values().filter(|function| function.kernel.is_some()) {
            let notes = KernelNotes {
                needs_uniform_groups: options.needs_uniform_work_groups(),
                shows_arguments: options.kernel_arg_info,
                picos_per_item: Arc::default(),
            };
            self.notes.insert(kernel.name.clone(), notes);
        }
        match &mut self.module {
            None => self.module = Some(module),
            Some(linked) => linked.link(module).map_err(|reason| error!(BuildProgramFailure, "{reason}"))?,
        }
        Ok(())
    }

    pub(super) fn into_executable(mut self, config: Config) -> Result<Executable> {
        let mut module = self.module.unwrap_or_default();
        lanecl_builtins::link(&mut module);
        let config = Config { optimise: config.optimise && !self.opt_disable, ..config };
        let code = match lanecl_jit::Program::new(module, config) {
            Ok(code) => code,
            Err(reason @ lanecl_jit::Error::OutOfMemory(_)) => return Err(reason.into()),
            Err(reason) => bail!(BuildProgramFailure, "{reason}"),
        };
        let notes = code.kernels().iter().map(|kernel| self.notes.remove(&kernel.name).unwrap_or_default());
        Ok(Executable { notes: notes.collect(), code })
    }
}

/// A built program.
pub(crate) struct Executable {
    pub(crate) code: lanecl_jit::Program,
    /// One for each of the kernels.
    pub(crate) notes: Vec<KernelNotes>,
}

/// What the runtime knows about a kernel and the JIT does not.
#[derive(Default)]
pub(crate) struct KernelNotes {
    pub(crate) needs_uniform_groups: bool,
    pub(crate) shows_arguments: bool,
    /// How long a work-item took in the last launch, or 0 before the first.
    pub(crate) picos_per_item: Arc<AtomicU64>,
}
