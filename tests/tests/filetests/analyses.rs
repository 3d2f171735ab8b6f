//! The results of analyses as text, for the `print` directive.

use lanecl_ir::*;
use lanecl_opt::analysis::evolution::{Evolution, Stride};
use lanecl_opt::analysis::loops::Forest;
use lanecl_opt::analysis::trip_count::max_trip_count;

pub fn print(name: &str, function: &Function) -> Result<String, String> {
    let forest = Forest::find(function);
    let of_loop = match name {
        "strides" => strides,
        "trip_counts" => trip_count,
        _ => return Err(format!("'{name}' is not an analysis")),
    };
    Ok((0..forest.loops.len()).map(|index| of_loop(function, &forest, index)).collect())
}

/// A line for the address of each store in a loop.
fn strides(function: &Function, forest: &Forest, index: usize) -> String {
    let evolution = Evolution::new(function, forest, index);
    let describe = |pointer: Value| {
        let Some(affine) = evolution.affine(pointer) else { return "not affine".into() };
        let stride = match affine.stride {
            Stride::Constant(bytes) => bytes.to_string(),
            Stride::Scaled(value, bytes) => format!("{bytes} x {value}"),
            Stride::Other => "invariant".into(),
        };
        format!("stride {stride}{}", if affine.is_exact { "" } else { " unless it wraps" })
    };
    let insts = forest.blocks(index).iter().flat_map(|&block| &function[block].body).map(|&value| &function[value]);
    let stores = insts.filter(|inst| matches!(inst.op, Op::Store(_)));
    stores.map(|store| format!("depth {}: {}\n", forest.loops[index].depth, describe(store.args[0]))).collect()
}

fn trip_count(function: &Function, forest: &Forest, index: usize) -> String {
    let most = max_trip_count(function, forest, index, 100).map_or("unknown".into(), |count| count.to_string());
    let exit = Evolution::new(function, forest, index).counted_exit(function, forest);
    let counted = exit.map_or("not counted".into(), |exit| format!("counts to {} by {}", exit.bound, exit.step));
    format!("trips at most {most}, {counted}\n")
}
