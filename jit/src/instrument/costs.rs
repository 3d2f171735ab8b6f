//! For the profiler: counting a kernel's arithmetic, and how the lanes of a vector take its branches.

use std::collections::{BTreeMap, BTreeSet};

use lanecl_abi::check::catalogue::{Catalogue, Work};
use lanecl_abi::check::trace::{Event, Tag};
use lanecl_ir::*;
use lanecl_opt::analysis::uses;

use super::library::built_in;

/// The operations that an instruction stands for in the source. A built-in function of numbers is one, or two if it
/// multiplies and adds.
fn operations(function: &Function, inst: &Inst, names: &[String]) -> u32 {
    let each = match inst.op {
        Op::Unary(_) | Op::Binary(_) | Op::NoWrap(_) => 1,
        Op::MulAdd | Op::Fma => 2,
        ref op => match op.callee().and_then(|callee| built_in(&names[callee.index()])) {
            Some(("mad" | "fma" | "mad24", _)) => 2,
            Some((name, _)) if !name.starts_with("get_") && !name.starts_with("convert_") => {
                u32::from(!inst.ty.is_void() && inst.args.iter().all(|&arg| !function.ty(arg).is_ptr()))
            }
            _ => 0,
        },
    };
    each * u32::from(inst.ty.lanes)
}

fn trace(out: &mut Builder, key: Value, label: u32) {
    let [zero, label] = [0, label.into()].map(|bits| out.constant(Type::I64, bits));
    let bytes = out.constant(Type::I32, 0);
    out.push(Op::Simd(Simd::Trace), Type::VOID, &[key, label, bytes, zero]);
}

/// `names` are those of all the functions.
pub fn add_counters(function: &mut Function, module: &Module, names: &[String], catalogue: &mut Catalogue) {
    let blocks = cfg::reverse_post_order(function);
    // Contraction leaves the product behind, unused.
    let used = BTreeSet::from_iter(blocks.iter().flat_map(|&block| uses(function, block)));
    for block in blocks {
        let mut by_site: BTreeMap<u32, Work> = BTreeMap::new();
        for inst in function[block].body.iter().filter(|value| used.contains(value)).map(|&value| &function[value]) {
            if let count @ 1.. = operations(function, inst, names) {
                let site = catalogue.site(module, function, inst.place);
                let work = by_site.entry(site).or_insert(Work { site, operations: 0, float_operations: 0 });
                work.operations += count;
                work.float_operations += if inst.ty.is_float() { count } else { 0 };
            }
        }
        let condition = match function[block].end {
            Terminator::Branch(condition, _) => Some(condition).filter(|&it| function.as_const(it).is_none()),
            _ => None,
        };
        let site = condition.map(|condition| catalogue.site(module, function, function[condition].place));
        let mut out = Builder::new(function, block);
        if !by_site.is_empty() && catalogue.work.len() < Tag::LAST_SITE as usize {
            let key = out.constant(Type::I64, 0);
            trace(&mut out, key, Tag::of(Event::Work) | catalogue.work.len() as u32);
            catalogue.work.push(by_site.into_values().collect());
        }
        if let Some((condition, site)) = condition.zip(site) {
            let key = out.cast(Cast::ZExt, condition, Type::I64);
            trace(&mut out, key, Tag::of(Event::Branch) | site);
        }
    }
}
