//! Float additions that are written as a load and a compare-and-swap, and volatile private variables.
//!
//! In lanes, all load before any swaps, so of the lanes that share an address all but one fail, again and again. It is
//! as valid for the load to happen at the swap, which then succeeds. So the two become one atomic, and the retries fold.

use lanecl_ir::*;
use lanecl_opt::analysis::alias::{base_and_offset, root};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::copy::Copier;
use lanecl_opt::ssa::{self, Replacements};
use lanecl_opt::{self as opt, Facts, analysis, loops};

/// The most instructions in a loop that retries, and between a load and its swap.
const LONGEST: usize = 24;

/// No other work-item can reach a private variable, so nothing can tell whether each access to one was made.
pub fn ignore_private_volatile(function: &mut Function, is_meant: impl Fn(Variable) -> bool) {
    for value in function.insts.keys() {
        if let Op::Load(access) | Op::Store(access) = function[value].op
            && access.volatile
            && analysis::variable_at(function, root(function, function[value].args[0])).is_some_and(&is_meant)
        {
            let plain = Access::aligned(access.align);
            function[value].op = if function.ty(value).is_void() { Op::Store(plain) } else { Op::Load(plain) };
        }
    }
}

/// The function must be clean, and is left so.
pub fn fuse_float_additions(function: &mut Function, facts: &Facts) {
    if !function.insts.keys().any(|value| stored_sum(function, value).is_some()) {
        return;
    }
    peel_retries(function);
    opt::simplify(function, facts);
    let (order, mut replacements) = (cfg::reverse_post_order(function), Replacements::new(function));
    for &block in &order {
        for at in 0..function[block].body.len() {
            if let Some(addition) = Addition::ending_at(function, block, at) {
                addition.fuse(function, &mut replacements);
            }
        }
    }
    replacements.apply(function, &order);
    opt::simplify(function, facts);
}

fn same_bits(function: &Function, mut value: Value) -> Value {
    while function[value].op == Op::Cast(Cast::Bitcast) {
        value = function[value].args[0];
    }
    value
}

/// The float addition whose result a compare-and-swap stores.
fn stored_sum(function: &Function, swap: Value) -> Option<Value> {
    let inst = Some(&function[swap]).filter(|inst| inst.op == Op::Atomic(Atomic::CompareExchange))?;
    let sum = same_bits(function, inst.args[2]);
    (function[sum].op == Op::Binary(Binary::FAdd) && matches!(function.ty(sum), Type::F32 | Type::F64)).then_some(sum)
}

/// Puts each retry loop's first attempt before the loop, where it meets the load.
fn peel_retries(function: &mut Function) {
    let forest = loops::canonicalise(function);
    let is_retry = |function: &Function, forest: &Forest, index: usize| {
        let values = || forest.blocks(index).iter().flat_map(|&block| &function[block].body);
        values().nth(LONGEST).is_none() && values().any(|&value| stored_sum(function, value).is_some())
    };
    let innermost = (0..forest.loops.len()).filter(|&index| forest.loops[index].is_innermost);
    let chosen: Vec<usize> = innermost.filter(|&index| is_retry(function, &forest, index)).collect();
    let blocks: Vec<Block> = chosen.iter().flat_map(|&index| forest.blocks(index)).copied().collect();
    let in_loops = analysis::defining_blocks(function, &blocks);
    ssa::demote(function, &forest.order, |value| in_loops[value.index()].is_some());
    for index in chosen {
        let (mut copier, header) = (Copier::default(), forest.loops[index].header);
        copier.copy_blocks(function, forest.blocks(index));
        function[forest.preheader(index)].end.edges_mut()[0].to = copier.blocks[&header];
        function[copier.blocks[&forest.latch(index)]].end.edges_mut()[0].to = header;
    }
    ssa::promote(function);
}

/// A load, and a swap of the same word that expects what was loaded and stores that plus an addend.
struct Addition {
    block: Block,
    /// The positions of the two in the block.
    span: std::ops::RangeInclusive<usize>,
    addend: Value,
    /// What lies between them and depends on the load.
    dependents: Vec<Value>,
}

impl Addition {
    fn ending_at(function: &Function, block: Block, end: usize) -> Option<Self> {
        let body = &function[block].body;
        let (swap, sum) = (&function[body[end]], &function[stored_sum(function, body[end])?]);
        let load = same_bits(function, swap.args[1]);
        let start = (end.saturating_sub(LONGEST)..end).find(|&at| body[at] == load)?;
        let own = sum.args.iter().position(|&side| same_bits(function, side) == load)?;
        let (addend, mut dependents) = (sum.args[1 - own], vec![load]);
        for &value in &body[start + 1..end] {
            let depends = function[value].args.iter().any(|arg| dependents.contains(arg));
            (if depends { function[value].op.is_pure() } else { !function[value].op.has_effect() }).then_some(())?;
            dependents.extend(depends.then_some(value));
        }
        let reads_same_word = matches!(function[load].op, Op::Load(_) | Op::Atomic(Atomic::Load))
            && base_and_offset(function, function[load].args[0]) == base_and_offset(function, swap.args[0]);
        let is_apart = ![addend, swap.args[0]].iter().any(|operand| dependents.contains(operand));
        (reads_same_word && is_apart).then(|| Self {
            block,
            span: start..=end,
            addend,
            dependents: dependents.split_off(1),
        })
    }

    fn fuse(self, function: &mut Function, replacements: &mut Replacements) {
        let after = function[self.block].body.split_off(self.span.end() + 1);
        let between = function[self.block].body.split_off(*self.span.start());
        let (load, swap) = (between[0], between[between.len() - 1]);
        let earlier = between[1..between.len() - 1].iter().filter(|value| !self.dependents.contains(value));
        function[self.block].body.extend(earlier);
        let Inst { ty, args, place, .. } = function[swap].clone();
        let mut out = Builder { function, block: self.block, place };
        let addend = out.cast(Cast::Bitcast, self.addend, ty);
        let old = out.push(Op::Atomic(Atomic::FAdd), ty, &[args[0], addend, args[3], args[4]]);
        let loaded = out.cast(Cast::Bitcast, old, out.ty(load));
        function[self.block].body.extend(self.dependents.into_iter().chain(after));
        replacements.set(load, loaded);
        replacements.set(swap, args[1]);
    }
}
