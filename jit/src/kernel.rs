//! A module's kernels, and the checks that a build makes of them.

use std::sync::OnceLock;

use lanecl_abi::check::catalogue::extent_position;
use lanecl_ir::*;
use lanecl_opt::analysis::calls::callees_first;

use crate::env::Env;
use crate::error::Error;
use crate::options::{DEFAULT_SUB_GROUP_SIZE, Options, SUB_GROUP_SIZES};
use crate::reach::{Reach, Traits};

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
    /// Whether it uses device queues, their events or blocks.
    pub enqueues: bool,
    pub has_loops: bool,
    /// Its function in the module.
    pub id: FunctionId,
    reach: OnceLock<Reach>,
}

impl Kernel {
    /// It is found when it is first needed, since a module may have many kernels that are never used.
    pub fn reach(&self, module: &Module) -> &Reach {
        self.reach.get_or_init(|| Reach::new(module, &[self.id]).expect("the build has checked it"))
    }
}

fn refusal(kernel: &Function, reason: &str) -> Error {
    Error::Build(format!("error: in kernel '{}': {reason}", kernel.name))
}

/// Describes the kernels of a linked module, or says why one cannot be built.
///
/// Many kernels may share one large call graph, so each is followed on its own only if they fail when taken together.
pub fn kernels(module: &Module, options: &Options) -> Result<Vec<Kernel>, Error> {
    if cfg!(all(debug_assertions, feature = "verify")) {
        verify(module).map_err(|error| Error::Internal(error.to_string()))?;
    }
    let is_kernel = |function: &Function| function.kernel.is_some() && function.linkage != Linkage::Import;
    let ids: Vec<FunctionId> = module.functions.keys().filter(|&id| is_kernel(&module.functions[id])).collect();
    let order = match Reach::new(module, &ids) {
        Ok(all) => all.functions,
        Err(_) => {
            for &id in &ids {
                Reach::new(module, &[id]).map_err(|reason| refusal(&module.functions[id], &reason))?;
            }
            callees_first(&module.functions, &ids).expect("no kernel is recursive")
        }
    };
    let traits = Traits::of_each(module, &order);
    ids.into_iter().map(|id| describe(id, &module.functions[id], traits[id.index()], options)).collect()
}

fn describe(id: FunctionId, function: &Function, traits: Traits, options: &Options) -> Result<Kernel, Error> {
    let info = function.kernel.as_ref().expect("it is a kernel");
    // Counted with the extents even if nothing is checked, since the module may be compiled with checks later.
    let words = extent_position(info, info.args.len());
    if words > Env::MAX_WORDS {
        let (bytes, most) = (8 * words, 8 * Env::MAX_WORDS);
        let reason = format!(
            "its arguments are far past CL_DEVICE_MAX_PARAMETER_SIZE: a launch would pass {bytes} bytes, and the limit is {most}"
        );
        return Err(refusal(function, &reason));
    }
    let sub_group_size =
        info.required_sub_group_size.or(options.sub_group_size).or(options.lanes).unwrap_or(DEFAULT_SUB_GROUP_SIZE);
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
        enqueues: traits.enqueues,
        id,
        reach: OnceLock::new(),
    })
}
