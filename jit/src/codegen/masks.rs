//! How back ends hold vectors of `bool`: a lane is all ones or all zeros, as wide as the values that it came from.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;

/// The width of a mask that nothing else decides, and of one that is passed to a function.
pub const DEFAULT_WIDTH: u32 = 32;

/// Whether a mask can be made at any width for the same price.
fn is_flexible(inst: &Inst) -> bool {
    inst.op.is_floating() || inst.op == Op::Splat || !inst.ty.is_vector()
}

pub fn choose_widths(function: &Function, cfg: &Cfg) -> Vec<u8> {
    let mut widths = vec![DEFAULT_WIDTH as u8; function.insts.len()];
    let is_mask = |value: &&Value| function.ty(**value).is_bool() && function.ty(**value).is_vector();
    let is_fixed = |value: &Value| !is_flexible(&function[*value]);
    for &block in &cfg.order {
        for (index, param) in function[block].params.iter().enumerate().filter(|(_, param)| is_mask(param)) {
            let forward = cfg.preds(block).iter().filter(|pred| cfg.rank(pred.block) < cfg.rank(block));
            let first = forward.map(|pred| function[pred.block].end.edges()[pred.index].args[index]).find(is_fixed);
            widths[param.index()] = first.map_or(DEFAULT_WIDTH as u8, |arg| widths[arg.index()]);
        }
        for value in function[block].body.iter().filter(is_mask) {
            let inst = &function[*value];
            widths[value.index()] = match inst.op {
                Op::Compare(_) if !function.ty(inst.args[0]).is_bool() => function.ty(inst.args[0]).lane_bits() as u8,
                Op::Call(_) => DEFAULT_WIDTH as u8,
                _ => inst
                    .args
                    .iter()
                    .copied()
                    .filter(is_fixed)
                    .map(|arg| widths[arg.index()])
                    .min()
                    .unwrap_or(DEFAULT_WIDTH as u8),
            };
        }
    }
    widths
}

/// The integer vector that stands for a mask of this width. Other types stand for themselves.
pub fn held_as(ty: Type, width: u32) -> Type {
    if ty.is_bool() && ty.is_vector() { ty.with_scalar(Scalar::int(width).expect("a lane's width")) } else { ty }
}
