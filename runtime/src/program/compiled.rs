//! A linked module with its variables, and each kernel's code. This is where the compiler is called.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use lanecl_abi::check::{Catalogue, Checks, Location, catalogue};
use lanecl_ir::{Module, Space, has_room};
use lanecl_jit::{Artifact, Choose, Error, Kernel, Key, Prepared, Reach, Summary, Target};

use super::tuning::Choice;
use super::variant::Variant;
use super::variants::{Variants, Wanted};
use crate::config::{Config, Tuning};
use crate::execute::{Code, Variables};
use crate::{host, inspect};

/// The most memory that the passes have been seen to take for an instruction.
const BYTES_PER_INSTRUCTION: usize = 2048;

#[derive(Default)]
struct KernelCode {
    /// It comes from `prepared`, or with stored code.
    summary: OnceLock<Summary>,
    /// The summary's, in a form that launches can share.
    catalogue: OnceLock<Arc<Catalogue>>,
    prepared: OnceLock<Prepared>,
    variants: Mutex<Variants>,
}

/// A linked module: its variables, and its kernels' code. A kernel is named by its index in [`Self::kernels`].
pub struct Compiled {
    pub(crate) module: Module,
    pub(crate) config: Config,
    pub(crate) variables: Arc<Variables>,
    pub(crate) target: Target,
    kernels: Vec<Kernel>,
    code: Vec<KernelCode>,
}

/// Turns a panic, which is a fault of the compiler's, into an error.
fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("a panic").into()))
    })
}

impl Compiled {
    /// Makes the checks that can fail a build, and compiles nothing yet. Needs a stack of some megabytes.
    pub fn new(module: Module, config: Config) -> Result<Self, Error> {
        let unavailable = || Error::Build(format!("error: this CPU cannot run the {:?} back end", config.backend));
        let target = config.backend.target().ok_or_else(unavailable)?;
        guarded(|| {
            let kernels = lanecl_jit::kernels(&module, &config.options())?;
            let code = kernels.iter().map(|_| KernelCode::default()).collect();
            Ok(Self { variables: Arc::new(Variables::new(&module)?), module, config, target, kernels, code })
        })
    }

    /// The same program with other checks. It has code of its own, and shares this one's variables.
    pub(crate) fn with_checks(&self, checks: Checks, confined: bool) -> Self {
        Self {
            module: self.module.clone(),
            config: Config { checks, confined, ..self.config },
            variables: self.variables.clone(),
            target: self.target,
            kernels: self.kernels.clone(),
            code: self.kernels.iter().map(|_| KernelCode::default()).collect(),
        }
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub(crate) fn reach(&self, kernel: usize) -> &Reach {
        self.kernels[kernel].reach(&self.module)
    }

    /// The first place in a kernel, for a report that is about all of it.
    pub(crate) fn kernel_location(&self, kernel: usize) -> Location {
        catalogue::first_location(&self.module, &self.module.functions[self.kernels[kernel].id])
    }

    /// The size of its program-scope variables in the global address space.
    pub(crate) fn global_variable_bytes(&self) -> u64 {
        self.module.globals.values().filter(|global| global.space == Space::Global).map(|global| global.size).sum()
    }

    /// `None` until the kernel has been prepared, or stored code has been added for it.
    pub(crate) fn summary(&self, kernel: usize) -> Option<&Summary> {
        self.code[kernel].summary.get()
    }

    /// Prepares the kernel, unless its summary is at hand. Needs a stack of some megabytes.
    pub(crate) fn summarise(&self, kernel: usize) -> Result<&Summary, Error> {
        if let Some(summary) = self.summary(kernel) {
            return Ok(summary);
        }
        let prepared = self.prepare(kernel)?;
        Ok(self.code[kernel].summary.get_or_init(|| prepared.summary.clone()))
    }

    /// The names of what a summarised kernel's checks report, if it has any.
    pub(crate) fn catalogue(&self, kernel: usize) -> Option<Arc<Catalogue>> {
        let catalogue = self.summary(kernel)?.catalogue.as_ref()?;
        Some(self.code[kernel].catalogue.get_or_init(|| Arc::new(catalogue.clone())).clone())
    }

    pub(crate) fn variants(&self, kernel: usize) -> MutexGuard<'_, Variants> {
        self.code[kernel].variants.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes code that was compiled earlier, perhaps by another process. Launches that have its key then run no pass.
    ///
    /// # Safety
    /// This build of the compiler must have made both, from this module and kernel and with the same options.
    pub unsafe fn add_stored(&self, kernel: usize, summary: Summary, artifact: Artifact) -> Result<(), Error> {
        let (isa, features) = (artifact.target.isa(), artifact.target.features());
        let is_own_isa = isa == host::BASE_ISA || isa == self.target.isa();
        if !is_own_isa || !features.is_subset(self.target.features()) {
            return Err(Error::Build(format!("error: this program cannot run code for {:?}", artifact.target)));
        }
        self.code[kernel].summary.get_or_init(|| summary);
        let variant = self.load(artifact, Instant::now())?;
        self.variants(kernel).add(variant);
        Ok(())
    }

    /// Needs a stack of some megabytes. No lock is held while compiling, so other launches go on meanwhile.
    pub(crate) fn find_or_compile(&self, kernel: usize, key: &Key) -> Result<Choice, Error> {
        let mut variants = self.variants(kernel);
        match variants.find(key) {
            Ok(choice) => Ok(choice),
            Err(Wanted::First(key)) => {
                drop(variants);
                let uses_all = self.config.tuning == Tuning::Everything;
                let variant =
                    self.compile(kernel, key, if uses_all { Choose::AllTransforms } else { Choose::ByCost })?;
                Ok(self.variants(kernel).add(variant))
            }
            Err(Wanted::Candidate(key)) => {
                let tuner = variants.tuner(&key).expect("it has just asked for a candidate");
                let (incumbent, choices) = (tuner.choice.clone(), tuner.next_choices().expect("it has one to try"));
                drop(variants);
                let candidate = match self.compile(kernel, key.clone(), Choose::Exactly(choices)) {
                    // The launch can do without.
                    Err(Error::OutOfMemory(_)) => return Ok(incumbent),
                    candidate => candidate?,
                };
                Ok(self.variants(kernel).tuner(&key).map_or(incumbent, |tuner| {
                    tuner.add_candidate(candidate);
                    tuner.launch()
                }))
            }
        }
    }

    /// Call it before any compiling, since it also makes sure of the memory for that.
    fn prepare(&self, kernel: usize) -> Result<&Prepared, Error> {
        if !has_room(self.reach(kernel).instructions, BYTES_PER_INSTRUCTION) {
            return Err(Error::OutOfMemory("compiling the kernel"));
        }
        let prepare = || {
            let observe = |stage, functions: &_| inspect::report_ir(self.config.dump, stage, functions);
            lanecl_jit::prepare(&self.module, &self.kernels[kernel], &self.config.options(), &self.target, &observe)
        };
        guarded(|| Ok(self.code[kernel].prepared.get_or_init(prepare)))
    }

    fn compile(&self, kernel: usize, key: Key, choose: Choose) -> Result<Variant, Error> {
        let (prepared, started) = (self.prepare(kernel)?, Instant::now());
        let plan = prepared.summary.plan(key, choose);
        let observe = |stage, functions: &_| inspect::report_ir(self.config.dump, stage, functions);
        let artifact = guarded(|| lanecl_jit::compile(&self.module, prepared, &plan, &self.target, &observe))?;
        self.load(artifact, started)
    }

    /// `started` is when the work on it began.
    fn load(&self, mut artifact: Artifact, started: Instant) -> Result<Variant, Error> {
        let code = Code::load(&artifact.code, &self.variables)?;
        let compile_ns = started.elapsed().as_nanos() as u64;
        inspect::report_code(self.config.dump, &artifact, code.bytes(), &self.module);
        if self.config.perf_map {
            inspect::add_to_perf_map(&artifact, code.bytes());
        }
        if self.config.tuning != Tuning::ByTrial {
            artifact.changes.clear();
        }
        Ok(Variant::new(artifact, code, compile_ns))
    }
}
