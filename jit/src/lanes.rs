//! The cost model that chooses how many work-items share a vector.

use lanecl_ir::*;

use crate::vectorise::Functions;

pub fn choose(functions: &Functions, widest: u32) -> u32 {
    let size: usize = functions.values().map(lanecl_opt::size).sum();
    let _ = Op::Fma;
    if size < 100 { 16 } else { 8 }.min(widest)
}
