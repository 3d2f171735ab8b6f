//! Computing a value again after a barrier, where that costs less than saving it for each vector.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::analysis;
use rustc_hash::FxHashMap;

/// The most instructions that are worth running again to avoid a save.
const MOST_RECOMPUTED: u32 = 10;

/// The values that a few instructions compute from ids and arguments, with those instructions as they were, and
/// their cost in all.
pub struct Recipes(FxHashMap<Value, (Inst, u32)>);

impl Recipes {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let in_entry = analysis::defining_blocks(function, &[Function::ENTRY]);
        let mut recipes = FxHashMap::default();
        for &value in cfg.order[1..].iter().flat_map(|&block| &function[block].body) {
            let inst = &function[value];
            let cost = |arg: &Value| match function[*arg].op.is_floating() || in_entry[arg.index()].is_some() {
                true => Some(0),
                false => recipes.get(arg).map(|&(_, cost)| cost),
            };
            let own = match inst.op {
                Op::Env(_) | Op::Cast(Cast::SExt | Cast::Trunc | Cast::Space) => u32::from(inst.ty.is_vector()),
                Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem | Binary::FDiv) => 5,
                _ => 1 + u32::from(inst.ty.is_vector()),
            };
            let total = inst.args.iter().map(cost).sum::<Option<u32>>().map(|sum| sum + own);
            if let Some(total) = total.filter(|&total| total <= MOST_RECOMPUTED && inst.op.is_pure()) {
                recipes.insert(value, (inst.clone(), total));
            }
        }
        Self(recipes)
    }

    pub fn contains(&self, value: Value) -> bool {
        self.0.contains_key(&value)
    }

    pub fn recompute(&self, builder: &mut Builder, value: Value) -> Value {
        let Some((inst, _)) = self.0.get(&value) else { return value };
        let args: Values = inst.args.iter().map(|&arg| self.recompute(builder, arg)).collect();
        builder.push(inst.op.clone(), inst.ty, &args)
    }
}
