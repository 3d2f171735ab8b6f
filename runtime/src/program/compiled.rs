//! A program's kernels as launches see them: each one's summary, and its code for each kind of launch.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lanecl_abi::check::{Catalogue, Checks, Location, catalogue};
use lanecl_abi::{Arg, NdRange};
use lanecl_ir::{Module, Space};
use lanecl_jit::{Artifact, Error, Footprint, Kernel, Key, Reach, Summary};

use super::compiler::{Compiler, Loaded};
use super::proofs::Proofs;
use super::requests::Request;
use super::tuning::Choice;
use super::variants::Variants;
use crate::check::{Sources, journal};
use crate::config::Config;
use crate::{background, host};

#[derive(Default)]
struct KernelCode {
    summary: OnceLock<Summary>,
    /// The summary's, in a form that launches can share.
    catalogue: OnceLock<Arc<Catalogue>>,
    variants: Mutex<Variants>,
}

/// A linked module: its variables, and its kernels' code. A kernel is named by its index in [`Self::kernels`].
pub struct Compiled {
    pub(crate) compiler: Arc<Compiler>,
    code: Vec<KernelCode>,
    pub(super) proofs: Proofs,
    /// Only under `lanecl check`.
    pub(crate) sources: Option<Arc<Sources>>,
}

impl Compiled {
    /// Makes the checks that can fail a build, and compiles nothing yet. Needs a stack of some megabytes.
    pub fn new(module: Module, config: Config) -> Result<Self, Error> {
        Compiler::new(module, config).map(Self::with_compiler)
    }

    pub(super) fn with_compiler(compiler: Compiler) -> Self {
        let checks = compiler.config.checks;
        let sources = (checks.any() && journal::is_wanted()).then(|| Arc::new(Sources::new(&compiler.module)));
        if let Some(sources) = sources.as_ref().filter(|_| checks.coverage) {
            sources.add_coverage(lanecl_jit::coverage_marks(&compiler.module).map(|mark| (mark, 0)));
        }
        Self {
            code: compiler.kernels.iter().map(|_| KernelCode::default()).collect(),
            compiler: Arc::new(compiler),
            proofs: Proofs::default(),
            sources,
        }
    }

    /// The same program with other checks. It has code of its own, and shares this one's variables.
    pub(crate) fn with_checks(&self, checks: Checks, confined: bool) -> Self {
        Self::with_compiler(self.compiler.with_config(Config { checks, confined, ..self.compiler.config }))
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.compiler.kernels
    }

    pub(crate) fn reach(&self, kernel: usize) -> &Reach {
        self.kernels()[kernel].reach(&self.compiler.module)
    }

    /// The size of a kernel's own local variables. The library's are our affair, and so is padding.
    pub(crate) fn own_local_bytes(&self, kernel: usize) -> u64 {
        let locals = self.reach(kernel).locals.offsets.keys().map(|&id| &self.compiler.module.globals[id]);
        locals.filter(|global| !global.name.starts_with("cl.")).map(|global| global.size).sum()
    }

    /// The first place in a kernel, for a report that is about all of it.
    pub(crate) fn kernel_location(&self, kernel: usize) -> Location {
        let module = &self.compiler.module;
        catalogue::first_location(module, &module.functions[self.kernels()[kernel].id])
    }

    /// The size of its program-scope variables in the global address space.
    pub(crate) fn global_variable_bytes(&self) -> u64 {
        let globals = self.compiler.module.globals.values();
        globals.filter(|global| global.space == Space::Global).map(|global| global.size).sum()
    }

    /// `None` until the kernel has been summarised, here or in the background.
    pub(crate) fn summary(&self, kernel: usize) -> Option<&Summary> {
        self.code[kernel].summary.get().or_else(|| Some(self.adopt(kernel, self.compiler.stages[kernel].loaded.get()?)))
    }

    /// Takes what the cache has of the kernel, or else prepares it. Needs a stack of some megabytes.
    pub(crate) fn summarise(&self, kernel: usize) -> Result<&Summary, Error> {
        if let Some(summary) = self.summary(kernel) {
            return Ok(summary);
        }
        Ok(self.adopt(kernel, self.compiler.summary(kernel)?))
    }

    fn adopt(&self, kernel: usize, Loaded { summary, variants }: &Loaded) -> &Summary {
        let mut own = self.variants(kernel);
        if let Some(newest) = variants.first() {
            let known = newest.artifact.key.known_args.iter().copied();
            own.expect_args(known.filter(|(index, _)| summary.integer_args.contains(index)).collect());
        }
        variants.iter().rev().for_each(|variant| _ = own.add(variant.clone()));
        self.code[kernel].summary.get_or_init(|| summary.clone())
    }

    /// Starts on a kernel in the background, since a launch is likely to follow. A tiny one is not worth starting threads.
    pub(crate) fn expect_launch(&self, kernel: usize) {
        const TINY: usize = 100;
        let is_worthwhile = || background::has_threads() || self.reach(kernel).instructions > TINY;
        if self.summary(kernel).is_none() && self.compiler.config.threads > 1 && is_worthwhile() {
            Request::Start.submit(&self.compiler, kernel);
        }
    }

    /// Takes code that was compiled elsewhere, perhaps for an older CPU. Launches that have its key then run no pass.
    ///
    /// # Safety
    /// This build of the compiler must have made both, from this module and kernel and with the same options.
    pub unsafe fn add_stored(&self, kernel: usize, summary: Summary, artifact: Artifact) -> Result<(), Error> {
        let (own, isa, features) = (self.compiler.target, artifact.target.isa(), artifact.target.features());
        if ![host::BASE_ISA, own.isa()].contains(&isa) || !features.is_subset(own.features()) {
            return Err(Error::Build(format!("error: this program cannot run code for {:?}", artifact.target)));
        }
        self.adopt(kernel, &Loaded { summary, variants: vec![Arc::new(self.compiler.load(artifact, 0)?)] });
        Ok(())
    }

    /// Needs a stack of some megabytes.
    pub(crate) fn footprints(
        &self,
        kernel: usize,
        range: &NdRange,
        args: &[Arg],
    ) -> Result<Option<Vec<Footprint>>, Error> {
        Ok(lanecl_jit::footprints(self.compiler.prepare(kernel)?, range, args))
    }

    /// The names of what a summarised kernel's checks report, if it has any.
    pub(crate) fn catalogue(&self, kernel: usize) -> Option<Arc<Catalogue>> {
        let catalogue = self.summary(kernel)?.catalogue.as_ref()?;
        Some(self.code[kernel].catalogue.get_or_init(|| Arc::new(catalogue.clone())).clone())
    }

    pub(crate) fn variants(&self, kernel: usize) -> MutexGuard<'_, Variants> {
        self.code[kernel].variants.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The code for a launch, or else the key that has to be compiled first.
    pub(crate) fn find(&self, kernel: usize, key: &Key) -> Result<Choice, Key> {
        let mut request = None;
        let found = self.variants(kernel).find(key, &mut request);
        if let Some(request) = request {
            request.submit(&self.compiler, kernel);
        }
        found
    }

    /// Needs a stack of some megabytes. No lock is held while compiling, so other launches go on meanwhile.
    pub(crate) fn find_or_compile(&self, kernel: usize, key: &Key) -> Result<Choice, Error> {
        self.find(kernel, key).or_else(|missing| {
            let variant = match self.compiler.forecast_for(kernel, self.summarise(kernel)?, &missing) {
                Some(variant) => variant,
                None => Arc::new(self.compiler.compile(kernel, missing, self.compiler.first_choice())?),
            };
            Request::Store(variant.clone(), variant.artifact.changes.clone()).submit(&self.compiler, kernel);
            Ok(self.variants(kernel).add(variant).launch())
        })
    }
}
