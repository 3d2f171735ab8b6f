//! A linked program: the checks that a build makes, and the cache of each kernel's variants.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lanecl_ir::*;
use lanecl_opt::inline;

use crate::globals::Globals;
use crate::pipeline;
use crate::prepare::{Prepared, prepare};
use crate::reach::{Reach, Traits};
use crate::tuning::Choice;
use crate::variant::{Key, Variants, Wanted};
use crate::*;

/// A kernel of a program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    pub name: String,
    pub info: KernelInfo,
    pub sub_group_size: u32,
    /// Whether its work-items share nothing with their group, so that the local size has no bearing on speed.
    pub ignores_groups: bool,
    /// Whether it cannot tell its local size, though a loop that may wait keeps each work-group on one thread.
    pub prefers_small_groups: bool,
    pub prints: bool,
    pub(crate) has_loops: bool,
    pub(crate) id: FunctionId,
    reach: OnceLock<Reach>,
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
            let kernels = describe_all(&module, &config)?;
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

    /// It is found when it is first needed, since a program may have many kernels that are never used.
    pub(crate) fn reach<'a>(&self, kernel: &'a Kernel) -> &'a Reach {
        kernel.reach.get_or_init(|| Reach::new(&self.module, &[kernel.id]).expect("the build has checked it"))
    }

    /// The local memory that a kernel's own variables take.
    pub fn local_bytes(&self, kernel: usize) -> u64 {
        self.reach(&self.kernels[kernel]).locals.bytes
    }

    /// The private memory that a work-item needs, at most.
    pub fn private_bytes(&self, kernel: usize) -> u64 {
        self.reach(&self.kernels[kernel]).private_bytes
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
        if !has_room(self.reach(&self.kernels[kernel]).instructions, BYTES_EACH) {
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

fn refusal(kernel: &Function, reason: &str) -> Error {
    Error::Build(format!("error: in kernel '{}': {reason}", kernel.name))
}

/// Many kernels may share one large call graph, so each is followed on its own only if they fail when taken together.
fn describe_all(module: &Module, config: &Config) -> Result<Vec<Kernel>, Error> {
    let is_kernel = |function: &Function| function.kernel.is_some() && function.linkage != Linkage::Import;
    let ids: Vec<FunctionId> = module.functions.keys().filter(|&id| is_kernel(&module.functions[id])).collect();
    let order = match Reach::new(module, &ids) {
        Ok(all) => all.functions,
        Err(_) => {
            for &id in &ids {
                Reach::new(module, &[id]).map_err(|reason| refusal(&module.functions[id], &reason))?;
            }
            inline::callees_first(&module.functions, &ids).expect("no kernel is recursive")
        }
    };
    let traits = Traits::of_each(module, &order);
    ids.into_iter().map(|id| describe(id, &module.functions[id], traits[id.index()], config)).collect()
}

fn describe(id: FunctionId, function: &Function, traits: Traits, config: &Config) -> Result<Kernel, Error> {
    let info = function.kernel.as_ref().expect("it is a kernel");
    // Counted with the extents even if nothing is checked, since `with_checks` may add them later.
    let words = check::extent_position(info, info.args.len());
    if words > env::Env::MAX_WORDS {
        let (bytes, most) = (8 * words, 8 * env::Env::MAX_WORDS);
        let reason = format!(
            "its arguments are far past CL_DEVICE_MAX_PARAMETER_SIZE: a launch would pass {bytes} bytes, and the limit is {most}"
        );
        return Err(refusal(function, &reason));
    }
    let sub_group_size =
        info.required_sub_group_size.or(config.sub_group_size).or(config.lanes).unwrap_or(DEFAULT_SUB_GROUP_SIZE);
    if !SUB_GROUP_SIZES.contains(&sub_group_size) {
        return Err(refusal(
            function,
            &format!("the sub-group size {sub_group_size} is not one of {SUB_GROUP_SIZES:?}"),
        ));
    }
    let has_local_args = info.args.iter().any(|arg| arg.kind == ArgKind::Pointer(Space::Local));
    let ignores_groups = !(traits.shares_with_group || has_local_args);
    Ok(Kernel {
        name: function.name.clone(),
        info: info.clone(),
        sub_group_size,
        ignores_groups,
        prefers_small_groups: ignores_groups && traits.has_loops && traits.polls && !traits.group_geometry,
        has_loops: traits.has_loops,
        prints: traits.prints,
        id,
        reach: OnceLock::new(),
    })
}
