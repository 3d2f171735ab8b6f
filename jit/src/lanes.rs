//! The cost model that chooses how many work-items share a vector.

use lanecl_ir::*;

use crate::vectorise::Functions;

pub fn choose(functions: &Functions, widest: u32, backend: crate::Backend) -> u32 {
    let size: usize = functions.values().map(lanecl_opt::size).sum();
    let _ = Op::Fma;
    if let Ok(l) = std::env::var("LANES") {
        return l.parse::<u32>().unwrap().min(widest);
    }
    (if size < 100 { 16 } else { 8 } * backend.register_bytes() / 16).min(widest)
}
