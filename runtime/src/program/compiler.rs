//! A linked module with its variables, and the calls into the compiler that make its kernels' code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use lanecl_ir::{Module, has_room};
use lanecl_jit::{Artifact, Choose, Error, Kernel, Key, Prepared, Summary, Target};

use super::stored;
use super::variant::Variant;
use crate::background::Shared;
use crate::config::{Config, Tuning};
use crate::execute::{Code, Variables};
use crate::{cache, inspect, recording};

/// The most memory that the passes have been seen to take for an instruction.
const BYTES_PER_INSTRUCTION: usize = 2048;

/// It has no lock, so a thread may compile with it while the host forks.
pub(crate) struct Compiler {
    pub(crate) module: Module,
    pub(crate) config: Config,
    pub(crate) variables: Arc<Variables>,
    pub(crate) target: Target,
    pub(super) kernels: Vec<Kernel>,
    pub(super) stages: Vec<Stages>,
    /// `None` if there is no cache.
    pub(super) cache_key: Option<cache::Key>,
}

/// What is kept of one kernel. Each value is made before its `OnceLock` is entered, so no thread waits for one of those.
#[derive(Default)]
pub(super) struct Stages {
    /// The first attempt at `loaded`, which a launch joins if a worker has begun it.
    loading: Shared<()>,
    pub(super) loaded: OnceLock<Loaded>,
    prepared: OnceLock<Prepared>,
    pub(super) forecast: Shared<Option<Arc<Variant>>>,
}

/// A kernel's summary, and the code that the cache had for it, with the newest first.
pub(super) struct Loaded {
    pub(super) summary: Summary,
    pub(super) variants: Vec<Arc<Variant>>,
}

/// Turns a panic, which is a fault of the compiler's, into an error.
fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("a panic").into()))
    })
}

impl Compiler {
    pub(super) fn new(module: Module, config: Config) -> Result<Self, Error> {
        let unavailable = || Error::Build(format!("error: this CPU cannot run the {:?} back end", config.backend));
        let target = config.backend.target().ok_or_else(unavailable)?;
        let target = if config.oldest_cpu { target.oldest() } else { target };
        guarded(|| {
            let (kernels, variables) = (lanecl_jit::kernels(&module, &config.options())?, Variables::new(&module)?);
            let cache_key = stored::key(&module, &config, target);
            let stages = kernels.iter().map(|_| Stages::default()).collect();
            Ok(Self { module, config, variables: variables.into(), target, kernels, stages, cache_key })
        })
    }

    /// It shares this one's variables.
    pub(super) fn with_config(&self, config: Config) -> Self {
        Self {
            module: self.module.clone(),
            config,
            variables: self.variables.clone(),
            target: self.target,
            kernels: self.kernels.clone(),
            stages: self.kernels.iter().map(|_| Stages::default()).collect(),
            cache_key: stored::key(&self.module, &config, self.target),
        }
    }

    /// Takes what the cache has of the kernel, or else prepares it.
    pub(super) fn summary(&self, kernel: usize) -> Result<&Loaded, Error> {
        let mut own_attempt = None;
        self.stages[kernel].loading.get_or_init(|| own_attempt = Some(self.read_or_prepare(kernel)));
        own_attempt.unwrap_or_else(|| self.read_or_prepare(kernel))
    }

    fn read_or_prepare(&self, kernel: usize) -> Result<&Loaded, Error> {
        if let Some(loaded) = self.stages[kernel].loaded.get() {
            return Ok(loaded);
        }
        let loaded = match self.read_stored(kernel) {
            Some(stored) => {
                let variants =
                    stored.variants.into_iter().map(|own| self.load(own.artifact, own.compile_ns).map(Arc::new));
                Loaded { summary: stored.summary, variants: variants.collect::<Result<_, _>>()? }
            }
            None => Loaded { summary: self.prepare(kernel)?.summary.clone(), variants: Vec::new() },
        };
        Ok(self.stages[kernel].loaded.get_or_init(|| loaded))
    }

    /// Call it before any compiling, since it also makes sure of the memory for that.
    pub(super) fn prepare(&self, kernel: usize) -> Result<&Prepared, Error> {
        if !has_room(self.kernels[kernel].reach(&self.module).instructions, BYTES_PER_INSTRUCTION) {
            return Err(Error::OutOfMemory("compiling the kernel"));
        }
        if let Some(prepared) = self.stages[kernel].prepared.get() {
            return Ok(prepared);
        }
        let observe = |stage, functions: &_| inspect::report_ir(self.config.dump, stage, functions);
        let options = self.config.options();
        let prepared =
            guarded(|| Ok(lanecl_jit::prepare(&self.module, &self.kernels[kernel], &options, &self.target, &observe)))?;
        Ok(self.stages[kernel].prepared.get_or_init(|| prepared))
    }

    /// How a key's first variant is chosen.
    pub(super) fn first_choice(&self) -> Choose {
        if self.config.tuning == Tuning::Everything { Choose::AllTransforms } else { Choose::ByCost }
    }

    pub(super) fn compile(&self, kernel: usize, key: Key, choose: Choose) -> Result<Variant, Error> {
        let _span = recording::Span::start(|| format!("compiling kernel '{}'", self.kernels[kernel].name));
        let (prepared, started) = (self.prepare(kernel)?, Instant::now());
        let plan = prepared.summary.plan(key, choose);
        let observe = |stage, functions: &_| inspect::report_ir(self.config.dump, stage, functions);
        let artifact = guarded(|| lanecl_jit::compile(&self.module, prepared, &plan, &self.target, &observe))?;
        self.load(artifact, started.elapsed().as_nanos() as u64)
    }

    pub(super) fn load(&self, mut artifact: Artifact, compile_ns: u64) -> Result<Variant, Error> {
        let code = Code::load(&artifact.code, &self.variables)?;
        inspect::report_code(self.config.dump, &artifact, code.bytes(), &self.module);
        if self.config.perf_map {
            inspect::add_to_perf_map(&artifact, code.bytes());
        }
        if self.config.tuning != Tuning::ByTrial {
            artifact.changes.clear();
        }
        #[cfg(feature = "debugging")]
        let _registration =
            self.config.debug.then(|| crate::debugger::register(&artifact.code, code.bytes(), &self.module)).flatten();
        Ok(Variant {
            artifact,
            #[cfg(feature = "debugging")]
            _registration,
            code,
            compile_ns,
        })
    }
}
