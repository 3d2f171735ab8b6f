//! The order of the passes, from a prepared kernel to a variant's machine code.
//!
//! `passes` has what each step does, `policy` decides which optional ones act, and `budget` bounds the code's growth.

mod budget;
mod compilation;
mod passes;
mod policy;

use compilation::Compilation;
use lanecl_ir::Module;
use policy::Effort;

use crate::artifact::Artifact;
use crate::error::Error;
use crate::functions::Observer;
use crate::plan::{Choose, Plan};
use crate::prepare::Prepared;
use crate::target::Target;

enum Step {
    Run(fn(&mut Compilation)),
    /// A stage ends. Its result is shown to the observer, checked against the budget and, in tests, verified.
    End(&'static str),
}

use Step::{End, Run};

const STEPS: &[Step] = &[
    Run(passes::specialise),
    Run(passes::optimise),
    End("optimise"),
    Run(passes::drop_uncalled),
    Run(passes::choose_lanes),
    Run(passes::lower_work_item_functions),
    Run(passes::unroll_and_transpose),
    Run(passes::add_unmasked_copies),
    Run(passes::vectorise_loops),
    Run(passes::rotate_and_hoist),
    Run(passes::jam_rows),
    Run(passes::lower_services_and_variables),
    Run(passes::coalesce_and_scalarise),
    End("lower"),
    Run(passes::run_loops_in_lock_step),
    Run(passes::reduce_strength),
    Run(passes::vectorise),
    Run(passes::drop_needless_barriers),
    Run(passes::clean_vector_code),
    End("vectorise"),
    Run(passes::drop_uncalled),
    Run(passes::choose_gathers),
    Run(passes::prefetch),
    Run(passes::use_non_temporal_stores),
    Run(passes::add_work_item_loops),
    Run(passes::optimise_work_item_loops),
    End("barriers"),
    Run(passes::legalise),
];

/// Compiles one variant of a kernel of `module`. Needs a stack of some megabytes.
///
/// Each pass bounds its own work. In case the code still swells, its size is checked after each stage, and a kernel
/// that outgrows its budget is compiled again in the way that makes the least code.
pub fn compile(
    module: &Module,
    kernel: &Prepared,
    plan: &Plan,
    target: &Target,
    observe: Observer,
) -> Result<Artifact, Error> {
    if kernel.fma != target.has_fma() {
        return Err(Error::Internal("the kernel was prepared for a target that differs in fused multiply-add".into()));
    }
    let attempt = |effort: Effort| {
        let mut work = Compilation::new(module, kernel, plan, target, effort);
        for step in STEPS {
            match step {
                Run(pass) => pass(&mut work),
                End(stage) => work.end_stage(stage, observe)?,
            }
        }
        work.into_artifact()
    };
    match attempt(Effort::Usual) {
        Err(Error::OutOfMemory(_)) if !matches!(plan.choose, Choose::Exactly(_)) => attempt(Effort::Least),
        result => result,
    }
}
