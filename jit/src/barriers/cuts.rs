//! Cutting a vectorised kernel at its pauses, and carrying values across the cuts.
//!
//! A value that is live across a cut is recomputed if that is cheap, kept once if the whole work-group has the same,
//! and otherwise saved in the vector's frame where it is defined.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::ssa;
use rustc_hash::FxHashMap;

use crate::env::Env;

/// The most instructions that are worth running again to avoid a save.
const MOST_RECOMPUTED: u32 = 10;

/// Restoring every live value at every cut may add this many instructions for each that the kernel has, and a few more.
const MOST_RESTORED: usize = 2;

pub struct Cut {
    /// The block that ends at the pause. It jumps to `resume` until the regions are put together.
    pub before: Block,
    pub resume: Block,
    pub is_yield: bool,
    live: Vec<Value>,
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
            cuts.push(Cut { before, resume, is_yield, live: Vec::new(), handovers: Vec::new() });
            builder.jump(resume, &[]);
            builder.block = resume;
            false
        });
    }
    cuts.sort_by_key(|cut| cut.is_yield);
    cuts
}

/// Walks back from each use to its definition, noting the cuts on the way. Values of the entry block are always at hand.
fn find_live(function: &Function, cfg: &Cfg, cuts: &mut [Cut]) {
    let homes = ssa::homes(function, &cfg.order[1..]);
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for &block in &cfg.order {
        let foreign = ssa::uses(function, block).filter(|value| homes[value.index()].is_some_and(|home| home != block));
        uses.extend(foreign.map(|value| (value, block)));
    }
    uses.sort_unstable();
    let cut_at: FxHashMap<Block, usize> = cuts.iter().enumerate().map(|(index, cut)| (cut.resume, index)).collect();
    let mut seen = vec![None; function.blocks.len()];
    let mut work = Vec::new();
    for (value, user) in uses {
        work.push(user);
        while let Some(block) = work.pop() {
            if Some(block) != homes[value.index()] && seen[block.index()].replace(value) != Some(value) {
                cut_at.get(&block).into_iter().for_each(|&index| cuts[index].live.push(value));
                work.extend(cfg.preds(block).iter().map(|pred| pred.block));
            }
        }
    }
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
    find_live(function, &cfg, cuts);
    let recipes = Recipes::new(function, &cfg);
    // Otherwise each use fetches its own, which is slower to run and keeps the build linear.
    let restores_at_cuts =
        cuts.iter().map(|cut| cut.live.len()).sum::<usize>() <= MOST_RESTORED * lanecl_opt::size(function) + 500;

    let mut carriers: Vec<Option<Carrier>> = vec![None; function.insts.len()];
    for &value in cuts.iter().flat_map(|cut| &cut.live) {
        carriers[value.index()].get_or_insert_with(|| match value {
            _ if recipes.0.contains_key(&value) => Carrier::Recomputed,
            _ if restores_at_cuts && is_shared(value) => {
                Carrier::Shared { incoming: function.add_variable("", 0, 1), outgoing: function.add_variable("", 0, 1) }
            }
            _ => {
                let bytes = u64::from(stored_type(function.ty(value)).bytes());
                let offset = frame_bytes.next_multiple_of(bytes.next_power_of_two().min(64));
                *frame_bytes = offset + bytes;
                Carrier::Saved { offset: offset as i64 }
            }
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
            let stored = builder.load(stored_type(ty), pointer);
            if ty.is_bool() { builder.compare_const(Compare::SLt, stored, 0) } else { stored }
        }
    };
    if !restores_at_cuts {
        let owners: FxHashMap<Value, Value> =
            (0..).zip(&slots).filter_map(|(at, slot)| Some(((*slot)?, Value::new(at)))).collect();
        ssa::expand_insts(function, |builder, value| {
            let load = Some(&builder.function[value]).filter(|inst| matches!(inst.op, Op::Load(_)))?;
            owners.get(&load.args[0]).map(|&owner| restore(builder, owner))
        });
        return;
    }
    for cut in cuts {
        let body = std::mem::take(&mut function[cut.resume].body);
        let mut builder = Builder::new(function, cut.resume);
        for &value in &cut.live {
            if let Some(Carrier::Shared { incoming, outgoing }) = carrier(value) {
                cut.handovers.push((builder.ty(value), outgoing, incoming));
            }
            let restored = restore(&mut builder, value);
            builder.store(slots[value.index()].expect("a live value is used in another block"), restored);
        }
        function[cut.resume].body.extend(body);
    }
}

fn stored_type(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(Scalar::I32) } else { ty }
}

pub fn in_frame(builder: &mut Builder, offset: i64) -> Value {
    let frame = Env::Frame.read(builder, Type::ptr(Space::Private));
    builder.offset(frame, offset)
}

fn keep(builder: &mut Builder, value: Value, carrier: Option<Carrier>) {
    match carrier {
        Some(Carrier::Shared { outgoing, .. }) => builder.store(outgoing, value),
        Some(Carrier::Saved { offset }) => {
            let stored = builder.cast(Cast::SExt, value, stored_type(builder.ty(value)));
            let pointer = in_frame(builder, offset);
            builder.store(pointer, stored);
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
