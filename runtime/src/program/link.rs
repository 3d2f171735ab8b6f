//! From units to an executable. All of it runs inside [`crate::stack::run_compiler`].

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use lanecl_abi::check::Checks;
use lanecl_ir::{KernelInfo, Linker, Module, Room};
use lanecl_jit::SUB_GROUP_SIZES;

use super::compiled::Compiled;
use super::constructors::Constructors;
use super::dialect::Dialect;
use super::fit;
use super::profiled::Profiled;
use super::unit::Unit;
use crate::{Config, Context, Hazard, Result, bail, error, recording};

/// Linked units, and what their options say about the kernels.
#[derive(Default)]
pub(super) struct Linked {
    module: Module,
    opt_disable: bool,
    debug: bool,
    /// Every unit allows it, or the link does.
    pub(super) denorms_are_zero: bool,
    /// By the kernel's name.
    notes: HashMap<String, KernelNotes>,
}

impl Linked {
    pub(super) fn from_units(
        units: &[Arc<Unit>],
        dialect: Dialect,
        whole_program: bool,
        log: &mut String,
    ) -> Result<Self> {
        let (mut notes, mut room) = (HashMap::new(), Room::default());
        let mut modules = units.iter().map(|unit| {
            let mut module = unit.module(dialect, whole_program && units.len() == 1, &mut room, log)?;
            if dialect.device.hazards.contains(Hazard::Precision) {
                lanecl_builtins::loosen(&mut module, unit.options.correctly_rounded_divide_sqrt);
            }
            if unit.options.unsafe_math {
                lanecl_builtins::relax(&mut module);
            }
            for kernel in module.functions.values().filter(|function| function.kernel.is_some()) {
                notes.insert(kernel.name.clone(), KernelNotes::of(unit));
            }
            Ok::<_, crate::Error>(module)
        });
        let mut module = modules.next().transpose()?.unwrap_or_default();
        if units.len() > 1 {
            let mut linker = Linker::new(&mut module);
            modules
                .try_for_each(|other| linker.add(other?).map_err(|reason| error!(BuildProgramFailure, "{reason}")))?;
        }
        let opt_disable = units.iter().any(|unit| unit.options.opt_disable);
        Ok(Self {
            module,
            opt_disable,
            debug: units.iter().any(|unit| dialect.describes(&unit.options)),
            denorms_are_zero: units.iter().all(|unit| unit.options.denorms_are_zero),
            notes,
        })
    }

    pub(super) fn into_executable(mut self, context: &Context, config: Config) -> Result<Executable> {
        let device = &context.settings().emulation;
        let config = if self.debug { config.for_debugger() } else { config };
        for function in self.module.functions.values_mut() {
            if let Some(kernel) = &mut function.kernel {
                fit::sub_group_size(&function.name, kernel, device)?;
                fit_sub_groups(&function.name, kernel, config.sub_group_size, device.max_group_size as u64)?;
            }
        }
        lanecl_builtins::link(&mut self.module);
        let config = Config {
            optimise: config.optimise && !self.opt_disable,
            // The CPU has one switch for floats and doubles.
            flushes_denormals: self.denorms_are_zero
                || !(device.fp64 || device.has_flag("SINGLE_FP_CONFIG", "CL_FP_DENORM")),
            ..config
        };
        let code = match Compiled::new(self.module, config) {
            Ok(code) => code,
            Err(reason @ lanecl_jit::Error::OutOfMemory(_)) => return Err(reason.into()),
            Err(reason) => bail!(BuildProgramFailure, "{reason}"),
        };
        fit::program(&code, device)?;
        let names = code.kernels().iter().map(|kernel| &kernel.name);
        let is_block = |index: usize| code.kernels()[index].info.block.is_some();
        Ok(Executable {
            notes: names
                .clone()
                .map(|name| self.notes.get(name).map(KernelNotes::unmeasured).unwrap_or_default())
                .collect(),
            indices: Arc::new(names.cloned().zip(0..).filter(|&(_, index)| !is_block(index)).collect()),
            blocks: Arc::new(
                code.kernels()
                    .iter()
                    .zip(0..)
                    .filter_map(|(kernel, index)| Some((kernel.info.block?, index)))
                    .collect(),
            ),
            constructors: Constructors::of(code.kernels()).map(Arc::new),
            profiled: recording::is_wanted().then(|| Profiled::new(&code)),
            code,
            is_checked: config.checks.any(),
        })
    }
}

/// Gives a kernel that requires a number of sub-groups a sub-group size with which a work-group can have that many.
fn fit_sub_groups(name: &str, kernel: &mut KernelInfo, preferred: Option<u32>, max_group_size: u64) -> Result<()> {
    let Some(count) = kernel.required_sub_groups.map(u64::from) else { return Ok(()) };
    let fits = |&size: &u32| match kernel.required_group_size {
        Some(sizes) => sizes.into_iter().fold(1, u64::saturating_mul).div_ceil(size.into()) == count,
        None => count * u64::from(size) <= max_group_size,
    };
    let preferred = preferred.unwrap_or(lanecl_jit::DEFAULT_SUB_GROUP_SIZE);
    let size = match kernel.required_sub_group_size {
        Some(required) => Some(required).filter(fits),
        None => SUB_GROUP_SIZES.iter().copied().filter(fits).min_by_key(|size| size.abs_diff(preferred)),
    };
    let refuse = || error!(BuildProgramFailure, "in kernel '{name}': no work-group can have {count} sub-groups");
    kernel.required_sub_group_size = Some(size.ok_or_else(refuse)?);
    Ok(())
}

/// A built program.
pub(crate) struct Executable {
    pub(crate) code: Compiled,
    /// One for each of the kernels.
    pub(crate) notes: Vec<KernelNotes>,
    /// Of the kernels that the host sees, by name, and of the blocks, by number.
    pub(crate) indices: Arc<HashMap<String, usize>>,
    pub(crate) blocks: Arc<HashMap<u32, usize>>,
    /// Absent if no kernel is an initializer or a finalizer.
    pub(crate) constructors: Option<Arc<Constructors>>,
    pub(crate) is_checked: bool,
    /// Only under `lanecl profile`.
    pub(crate) profiled: Option<Profiled>,
}

impl Executable {
    /// Of those that the host sees, in the order of the source.
    pub(crate) fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.code.kernels().iter().filter(|kernel| kernel.info.block.is_none()).map(|kernel| &*kernel.name)
    }

    pub(super) fn with_checks(&self, checks: Checks, confined: bool) -> Self {
        let code = self.code.with_checks(checks, confined);
        Self {
            profiled: self.profiled.as_ref().map(|_| Profiled::new(&code)),
            code,
            notes: self.notes.iter().map(KernelNotes::unmeasured).collect(),
            indices: self.indices.clone(),
            blocks: self.blocks.clone(),
            constructors: self.constructors.clone(),
            is_checked: checks.any(),
        }
    }
}

/// What the runtime knows about a kernel and the compiler does not.
#[derive(Default)]
pub(crate) struct KernelNotes {
    pub(crate) needs_uniform_groups: bool,
    pub(crate) shows_arguments: bool,
    /// With `-g`, `enqueue_kernel` tells why it failed.
    pub(crate) explains_failures: bool,
    /// How long a work-item took in the last launch, or 0 before the first.
    pub(crate) picos_per_item: Arc<AtomicU64>,
}

impl KernelNotes {
    fn of(unit: &Unit) -> Self {
        let (needs_uniform_groups, shows_arguments) = (unit.needs_uniform_groups(), unit.options.kernel_arg_info);
        Self { needs_uniform_groups, shows_arguments, explains_failures: unit.options.debug, ..Self::default() }
    }

    fn unmeasured(&self) -> Self {
        Self { picos_per_item: Arc::default(), ..*self }
    }
}
