//! A linked program: the checks that a build makes, and the cache of each kernel's variants.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lanecl_ir::*;
use lanecl_opt::inline;

use crate::globals::{Globals, Placement};
use crate::pipeline;
use crate::prepare::{Prepared, prepare};
use crate::tuning::Choice;
use crate::usage::Usage;
use crate::variant::{Key, Variants, Wanted};
use crate::*;

/// A kernel of a program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    pub name: String,
    pub info: KernelInfo,
    /// The local memory that its own variables take.
    pub local_bytes: u64,
    /// The private memory that a work-item needs, at most.
    pub private_bytes: u64,
    pub sub_group_size: u32,
    /// Whether its work-items share nothing with their group, so that the local size has no bearing on speed.
    pub ignores_groups: bool,
    /// Whether it cannot tell its local size, though a loop that may wait keeps each work-group on one thread.
    pub prefers_small_groups: bool,
    pub prints: bool,
    pub(crate) has_loops: bool,
    /// The functions that it reaches, callees first and itself last.
    pub(crate) functions: Vec<FunctionId>,
    pub(crate) locals: Placement,
    instructions: usize,
}

#[derive(Default)]
struct KernelCode {
    prepared: OnceLock<Prepared>,
    variants: Mutex<Variants>,
}

/// A linked program: its variables, and its kernels' code.
pub struct Program {
    pub(crate) module: Module,
    pub(crate) config: Config,
    pub(crate) globals: Arc<Globals>,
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

impl Program {
    /// Needs a stack of some megabytes.
    pub fn new(module: Module, config: Config) -> Result<Self, Error> {
        if !config.backend.is_available() {
            return Err(Error::Build(format!("error: this CPU cannot run the {:?} back end", config.backend)));
        }
        guarded(|| {
            if cfg!(debug_assertions) {
                verify(&module).map_err(|error| Error::Internal(error.to_string()))?;
            }
            let defined = module.functions.iter().filter(|(_, function)| function.linkage != Linkage::Import);
            let kernels =
                defined.filter_map(|(id, function)| Some(describe(&module, &config, id, function.kernel.as_ref()?)));
            let kernels: Vec<Kernel> = kernels.collect::<Result<_, _>>()?;
            let code = kernels.iter().map(|_| KernelCode::default()).collect();
            Ok(Self { globals: Arc::new(Globals::new(&module)?), module, config, kernels, code })
        })
    }

    /// The same program with other checks. It has code of its own, and shares this one's variables.
    pub fn with_checks(&self, checks: check::Checks, confined: bool) -> Self {
        Self {
            module: self.module.clone(),
            config: Config { checks, confined, ..self.config },
            globals: self.globals.clone(),
            kernels: self.kernels.clone(),
            code: self.kernels.iter().map(|_| KernelCode::default()).collect(),
        }
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The size of its program-scope variables in the global address space.
    pub fn global_variable_bytes(&self) -> u64 {
        self.module.globals.values().filter(|global| global.space == Space::Global).map(|global| global.size).sum()
    }

    /// Readies a launch if that needs no compiling. This is quick, and runs on any stack.
    pub fn try_prepare(&self, kernel: usize, range: &NdRange, args: &[Arg]) -> Result<Option<Launch>, Error> {
        let Some(prepared) = self.code[kernel].prepared.get() else { return Ok(None) };
        Launch::new(self, kernel, prepared, range, args, &mut |key| Ok(self.variants(kernel).find(key).ok()))
    }

    /// Readies a launch, compiling if need be. Needs a stack of some megabytes.
    pub fn prepare(&self, kernel: usize, range: &NdRange, args: &[Arg]) -> Result<Launch, Error> {
        /// The most that the passes have been seen to take for an instruction.
        const BYTES_EACH: usize = 2048;
        if !has_room(self.kernels[kernel].instructions, BYTES_EACH) {
            return Err(Error::OutOfMemory("compiling the kernel"));
        }
        guarded(|| {
            let prepared = self.code[kernel].prepared.get_or_init(|| prepare(self, &self.kernels[kernel]));
            let mut compile = |key: &Key| self.find_or_compile(kernel, prepared, key).map(Some);
            Ok(Launch::new(self, kernel, prepared, range, args, &mut compile)?.expect("every variant was compiled"))
        })
    }

    /// No lock is held while compiling, so other launches go on meanwhile.
    fn find_or_compile(&self, kernel: usize, prepared: &Prepared, key: &Key) -> Result<Choice, Error> {
        let compile = |key: Key, plan| pipeline::compile(self, &self.kernels[kernel], prepared, key, plan);
        let mut variants = self.variants(kernel);
        match variants.find(key) {
            Ok(choice) => Ok(choice),
            Err(Wanted::First(key)) => {
                drop(variants);
                let variant = compile(key, None)?;
                Ok(self.variants(kernel).add(variant))
            }
            Err(Wanted::Rival(key)) => {
                let tuner = variants.tuner(&key).expect("it has just asked for a rival");
                let (holder, plan) = (tuner.choice.clone(), tuner.next_plan());
                drop(variants);
                let rival = match compile(key.clone(), plan) {
                    // The launch can do without.
                    Err(Error::OutOfMemory(_)) => return Ok(holder),
                    rival => rival?,
                };
                Ok(self.variants(kernel).tuner(&key).map_or(holder, |tuner| {
                    tuner.add_rival(rival);
                    tuner.launch()
                }))
            }
        }
    }

    pub(crate) fn variants(&self, kernel: usize) -> MutexGuard<'_, Variants> {
        self.code[kernel].variants.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn describe(module: &Module, config: &Config, id: FunctionId, info: &KernelInfo) -> Result<Kernel, Error> {
    let name = &module.functions[id].name;
    let refuse = |reason: String| Error::Build(format!("error: in kernel '{name}': {reason}"));
    // Counted with the extents even if nothing is checked, since `with_checks` may add them later.
    let words = check::extent_position(info, info.args.len());
    if words > env::Env::MAX_WORDS {
        let (bytes, most) = (8 * words, 8 * env::Env::MAX_WORDS);
        return Err(refuse(format!(
            "its arguments are far past CL_DEVICE_MAX_PARAMETER_SIZE: a launch would pass {bytes} bytes, and the limit is {most}"
        )));
    }
    let functions = inline::callees_first(&module.functions, &[id])
        .map_err(|id| refuse(format!("'{}' is recursive, which OpenCL does not allow", module.functions[id].name)))?;
    let reached = || functions.iter().map(|&id| &module.functions[id]);
    if let Some(missing) = reached().find(|function| function.linkage == Linkage::Import) {
        return Err(refuse(format!("undefined function '{}'", missing.name)));
    }
    let instructions = reached().flat_map(|function| function.blocks.values()).map(|block| block.body.len() + 1).sum();
    if instructions > MAX_INSTRUCTIONS {
        return Err(refuse(format!("it has {instructions} instructions, and the limit is {MAX_INSTRUCTIONS}")));
    }
    let usage = Usage::of(reached());
    if let Some(&missing) = usage.globals.iter().find(|&&id| module.globals[id].linkage == Linkage::Import) {
        return Err(refuse(format!("undefined variable '{}'", module.globals[missing].name)));
    }
    let sizes = reached().flat_map(|function| function.variables.values()).map(|variable| variable.size);
    let private_bytes = sizes.fold(0, u64::saturating_add);
    if private_bytes > MAX_PRIVATE_BYTES {
        return Err(refuse(format!(
            "it needs {private_bytes} bytes of private memory, and the limit is {MAX_PRIVATE_BYTES}"
        )));
    }
    let sub_group_size =
        info.required_sub_group_size.or(config.sub_group_size).or(config.lanes).unwrap_or(DEFAULT_SUB_GROUP_SIZE);
    if !SUB_GROUP_SIZES.contains(&sub_group_size) {
        return Err(refuse(format!("the sub-group size {sub_group_size} is not one of {SUB_GROUP_SIZES:?}")));
    }
    let locals =
        Placement::new(module, usage.globals.iter().copied().filter(|&id| module.globals[id].space == Space::Local));
    let has_local_args = info.args.iter().any(|arg| arg.kind == ArgKind::Pointer(Space::Local));
    let ignores_groups = !(usage.barriers || usage.sub_groups || has_local_args || locals.bytes > 0);
    let has_loops = reached().any(has_loop);
    Ok(Kernel {
        name: name.clone(),
        info: info.clone(),
        local_bytes: locals.bytes,
        private_bytes,
        sub_group_size,
        ignores_groups,
        prefers_small_groups: ignores_groups && has_loops && usage.polls && !usage.group_geometry,
        has_loops,
        prints: usage.prints,
        functions,
        locals,
        instructions,
    })
}

fn has_loop(function: &Function) -> bool {
    let mut seen = vec![false; function.blocks.len()];
    cfg::reverse_post_order(function).into_iter().any(|block| {
        seen[block.index()] = true;
        function[block].end.edges().iter().any(|edge| seen[edge.to.index()])
    })
}
