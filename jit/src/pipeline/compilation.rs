//! One variant on its way through the passes.

use lanecl_ir::*;
use lanecl_opt::{Facts, ParamSet};

use super::budget;
use super::policy::{Effort, Policy};
use crate::artifact::{Artifact, Strategy};
use crate::assumptions::Assumptions;
use crate::codegen;
use crate::error::Error;
use crate::functions::{Functions, KERNEL, Observer};
use crate::options::Barriers;
use crate::plan::{Key, Plan};
use crate::prepare::Prepared;
use crate::remarks::Remarks;
use crate::target::Target;

pub struct Compilation<'a> {
    module: &'a Module,
    pub kernel: &'a Prepared,
    pub key: &'a Key,
    pub target: &'a Target,
    pub policy: Policy<'a>,
    pub functions: Functions,
    /// Those of the plan that still hold for the code in its present form.
    pub assumptions: Assumptions,
    /// The weight that no stage's result may exceed.
    pub heaviest: usize,

    /// What the passes find out, for the artifact.
    pub is_bounded: bool,
    pub barriers: Option<Barriers>,
    pub frame_bytes: u64,
    pub remarks: Remarks,
}

impl<'a> Compilation<'a> {
    pub fn new(module: &'a Module, kernel: &'a Prepared, plan: &'a Plan, target: &'a Target, effort: Effort) -> Self {
        Self {
            module,
            kernel,
            key: &plan.key,
            target,
            policy: Policy::new(kernel, plan, target, effort),
            functions: kernel.functions.clone(),
            assumptions: plan.assumptions,
            heaviest: usize::MAX,
            is_bounded: false,
            barriers: None,
            frame_bytes: 0,
            remarks: Remarks::default(),
        }
    }

    pub fn entry(&mut self) -> &mut Function {
        &mut self.functions[FunctionId::new(KERNEL)]
    }

    pub fn lanes(&self) -> u32 {
        self.policy.chosen.lanes.count.into()
    }

    pub fn strategy(&self) -> Strategy {
        Strategy { lanes: self.lanes(), barriers: self.barriers }
    }

    pub fn facts(&self, id: FunctionId) -> Facts<'a> {
        let base = Facts::new(&self.module.globals, Some(self.target.has_fma()));
        let Assumptions { small_objects, no_alias, .. } = self.assumptions;
        Facts { small_objects, no_alias: if id.index() == KERNEL { no_alias } else { ParamSet::NONE }, ..base }
    }

    /// Runs a pass on every function.
    pub fn each(&mut self, mut pass: impl FnMut(&mut Function, &Facts)) {
        for id in self.functions.keys() {
            let facts = self.facts(id);
            pass(&mut self.functions[id], &facts);
        }
    }

    pub fn end_stage(&self, name: &'static str, observe: Observer) -> Result<(), Error> {
        observe(name, &self.functions);
        budget::check(&self.functions, self.heaviest)?;
        if cfg!(all(debug_assertions, feature = "verify")) {
            let module =
                Module { functions: self.functions.clone(), globals: self.module.globals.clone(), ..Module::default() };
            verify(&module).map_err(|error| Error::Internal(format!("after '{name}': {error}")))?;
        }
        Ok(())
    }

    pub fn into_artifact(mut self) -> Result<Artifact, Error> {
        let code = codegen::generate(&mut self.functions, self.target, self.assumptions, self.kernel.options.debug)?;
        self.functions.values().for_each(|function| self.remarks.add_general(function));
        Ok(Artifact {
            target: *self.target,
            key: self.key.clone(),
            code,
            strategy: self.strategy(),
            choices: self.policy.chosen,
            changes: self.policy.changes(),
            frame_bytes: self.frame_bytes,
            is_bounded: self.is_bounded,
            remarks: self.remarks,
        })
    }
}
