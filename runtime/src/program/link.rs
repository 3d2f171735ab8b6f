//! From units to an executable. All of it runs inside [`crate::stack::run_compiler`].

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use lanecl_ir::Module;
use lanecl_jit::Config;
use lanecl_jit::check::Checks;

use super::unit::{Dialect, Unit};
use crate::{Result, bail, error};

/// Linked units, and what their options say about the kernels.
#[derive(Default)]
pub(super) struct Linked {
    module: Option<Module>,
    opt_disable: bool,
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
        let mut linked = Self::default();
        for unit in units {
            linked.add(unit.module(dialect, whole_program && units.len() == 1, log)?, unit)?;
        }
        Ok(linked)
    }

    fn add(&mut self, module: Module, unit: &Unit) -> Result<()> {
        self.opt_disable |= unit.options.opt_disable;
        for kernel in module.functions.values().filter(|function| function.kernel.is_some()) {
            let notes = KernelNotes {
                needs_uniform_groups: unit.needs_uniform_groups(),
                shows_arguments: unit.options.kernel_arg_info,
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
        Ok(Executable { notes: notes.collect(), code, is_checked: config.checks.any() })
    }
}

/// A built program.
pub(crate) struct Executable {
    pub(crate) code: lanecl_jit::Program,
    /// One for each of the kernels.
    pub(crate) notes: Vec<KernelNotes>,
    pub(crate) is_checked: bool,
}

impl Executable {
    pub(super) fn with_checks(&self, checks: Checks, confined: bool) -> Self {
        let notes = self.notes.iter().map(|notes| KernelNotes { picos_per_item: Arc::default(), ..*notes }).collect();
        Self { code: self.code.with_checks(checks, confined), notes, is_checked: checks.any() }
    }
}

/// What the runtime knows about a kernel and the JIT does not.
#[derive(Default)]
pub(crate) struct KernelNotes {
    pub(crate) needs_uniform_groups: bool,
    pub(crate) shows_arguments: bool,
    /// How long a work-item took in the last launch, or 0 before the first.
    pub(crate) picos_per_item: Arc<AtomicU64>,
}
