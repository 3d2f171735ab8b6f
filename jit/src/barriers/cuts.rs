//! Cutting a vectorised kernel at its pauses, and carrying values across the cuts.
//!
//! A value that is live across a cut is recomputed if that is cheap, kept once if the whole work-group has the same,
//! and otherwise saved in the vector's frame where it is defined.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::Budget;
use lanecl_opt::ssa::{self, LiveIn};
use rustc_hash::FxHashMap;

use crate::env::{allocate_in_frame, in_frame};

/// The most instructions that are worth running again to avoid a save.
const MOST_RECOMPUTED: u32 = 10;

/// Restoring every live value at every cut may add this many instructions for each that the kernel has, and a few more.
const MOST_RESTORED: usize = 2;

pub struct Cut {
    /// The block that ends at the pause. It jumps to `resume` until the regions are put together.
    pub before: Block,
    pub resume: Block,
    pub is_yield: bool,
    /// To be done once the whole group has arrived: copy each value of this type from one variable to the other.
    pub handovers: Vec<(Type, Value, Value)>,
}

/// Splits blocks at their pauses, which are removed.
pub fn cut(function: &mut Function) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for block in cfg::reverse_post_order(function) {
        ssa::rebuild(function, block, |builder, value| {
            let op = &builder.function[value].op;
            if !super::pauses(op) {
                return true;
            }
            let is_yield = *op != Op::Barrier;
            let (before, resume) = (builder.block, builder.function.add_block());
            cuts.push(Cut { before, resume, is_yield, handovers: Vec::new() });
            builder.jump(resume, &[]);
            builder.block = resume;
            false
        });
    }
    cuts.sort_by_key(|cut| cut.is_yield);
    cuts
}

/// The values that may be live across a cut.
struct Crossing {
    values: Vec<Value>,
    /// For each cut, exactly those that are live across it, if they are few enough to restore there.
    /// Otherwise each use fetches its own, which is slower to run and keeps the build linear.
    by_cut: Option<Vec<Vec<Value>>>,
}

/// Walks back from each use to its definition, noting the cuts on the way. Values of the entry block are always at hand.
fn find_crossing(function: &Function, cfg: &Cfg, cuts: &[Cut]) -> Crossing {
    let homes = ssa::homes(function, &cfg.order[1..]);
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for &block in &cfg.order {
        let foreign = ssa::uses(function, block).filter(|value| homes[value.index()].is_some_and(|home| home != block));
        uses.extend(foreign.map(|value| (value, block)));
    }
    uses.sort_unstable();
    let mut cut_at = vec![None; function.blocks.len()];
    cuts.iter().enumerate().for_each(|(index, cut)| cut_at[cut.resume.index()] = Some(index));
    let size = lanecl_opt::size(function);
    let (mut steps, mut restores) = (Budget::new(size, 32, 200_000), Budget::new(size, MOST_RESTORED, 500));
    let mut live = LiveIn::new(function);
    let mut crossing = Crossing { values: Vec::new(), by_cut: Some(vec![Vec::new(); cuts.len()]) };
    for uses in uses.chunk_by(|a, b| a.0 == b.0) {
        let (value, users) = (uses[0].0, uses.iter().map(|&(_, user)| user));
        steps.grant(16);
        let crossed: Option<Vec<usize>> = live
            .find(cfg, users, |block| Some(block) == homes[value.index()], &mut steps)
            .map(|live| live.blocks().iter().filter_map(|block| cut_at[block.index()]).collect());
        crossing.values.extend(crossed.as_ref().is_none_or(|crossed| !crossed.is_empty()).then_some(value));
        match (&mut crossing.by_cut, crossed.filter(|crossed| restores.spend(crossed.len()))) {
            (Some(by_cut), Some(crossed)) => crossed.into_iter().for_each(|index| by_cut[index].push(value)),
            _ => crossing.by_cut = None,
        }
    }
    crossing
}

#[derive(Clone, Copy)]
enum Carrier {
    Recomputed,
    /// One variable has what this region's vectors start from, and the other what they leave for the next.
    Shared {
        incoming: Value,
        outgoing: Value,
    },
    Saved {
        offset: i64,
    },
}

/// Rewrites the function so that nothing but variables and frames crosses a cut.
pub fn carry_values(
    function: &mut Function,
    cuts: &mut [Cut],
    is_shared: &dyn Fn(Value) -> bool,
    frame_bytes: &mut u64,
) {
    let cfg = Cfg::new(function);
    let Crossing { values, by_cut } = find_crossing(function, &cfg, cuts);
    let recipes = Recipes::new(function, &cfg);
    let mut carriers: Vec<Option<Carrier>> = vec![None; function.insts.len()];
    for value in values {
        carriers[value.index()] = Some(match value {
            _ if recipes.0.contains_key(&value) => Carrier::Recomputed,
            _ if by_cut.is_some() && is_shared(value) => {
                Carrier::Shared { incoming: function.add_variable("", 0, 1), outgoing: function.add_variable("", 0, 1) }
            }
            _ => Carrier::Saved { offset: allocate_in_frame(frame_bytes, ssa::stored_type(function.ty(value))) },
        });
    }
    let carrier = |value: Value| carriers.get(value.index()).copied().flatten();
    let slots = ssa::demote(function, &cfg.order, |value| carrier(value).is_some());
    for &block in &cfg.order[1..] {
        let mut defined = function[block].params.clone();
        let body = std::mem::take(&mut function[block].body);
        let mut builder = Builder::new(function, block);
        for next in body.into_iter().map(Some).chain([None]) {
            defined.drain(..).for_each(|value| keep(&mut builder, value, carrier(value)));
            builder.function[block].body.extend(next);
            defined.extend(next);
        }
    }
    let restore = |builder: &mut Builder, value: Value| match carrier(value).expect("every live value has one") {
        Carrier::Recomputed => recipes.recompute(builder, value),
        Carrier::Shared { incoming, .. } => builder.load(builder.ty(value), incoming),
        Carrier::Saved { offset } => {
            let (ty, pointer) = (builder.ty(value), in_frame(builder, offset));
            ssa::restore(builder, ty, pointer)
        }
    };
    let Some(by_cut) = by_cut else {
        function.remark("values are reloaded at each use, because too many are live across too many barriers");
        let owners: FxHashMap<Value, Value> =
            (0..).zip(&slots).filter_map(|(at, slot)| Some(((*slot)?, Value::new(at)))).collect();
        ssa::expand_insts(function, |builder, value| {
            let load = Some(&builder.function[value]).filter(|inst| matches!(inst.op, Op::Load(_)))?;
            owners.get(&load.args[0]).map(|&owner| restore(builder, owner))
        });
        return;
    };
    for (cut, live) in cuts.iter_mut().zip(by_cut) {
        let body = std::mem::take(&mut function[cut.resume].body);
        let mut builder = Builder::new(function, cut.resume);
        for value in live {
            if let Some(Carrier::Shared { incoming, outgoing }) = carrier(value) {
                cut.handovers.push((builder.ty(value), outgoing, incoming));
            }
            let restored = restore(&mut builder, value);
            builder.store(slots[value.index()].expect("a live value is used in another block"), restored);
        }
        function[cut.resume].body.extend(body);
    }
}

fn keep(builder: &mut Builder, value: Value, carrier: Option<Carrier>) {
    match carrier {
        Some(Carrier::Shared { outgoing, .. }) => builder.store(outgoing, value),
        Some(Carrier::Saved { offset }) => {
            let pointer = in_frame(builder, offset);
            ssa::save(builder, pointer, value);
        }
        Some(Carrier::Recomputed) | None => {}
    }
}

/// The values that a few instructions compute from ids and arguments, with those instructions as they were.
struct Recipes(FxHashMap<Value, (Inst, u32)>);

impl Recipes {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let at_hand = ssa::homes(function, &[Function::ENTRY]);
        let mut recipes = FxHashMap::default();
        for &value in cfg.order[1..].iter().flat_map(|&block| &function[block].body) {
            let inst = &function[value];
            let cost = |arg: &Value| match function[*arg].op.is_floating() || at_hand[arg.index()].is_some() {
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

    fn recompute(&self, builder: &mut Builder, value: Value) -> Value {
        let Some((inst, _)) = self.0.get(&value) else { return value };
        let args: Values = inst.args.iter().map(|&arg| self.recompute(builder, arg)).collect();
        builder.push(inst.op.clone(), inst.ty, &args)
    }
}
