//! Stores that bypass the cache. A plain store first reads its line from memory, which is wasted on output that is
//! too large to stay in the cache anyway.

use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::analysis::alias::Origins;
use lanecl_opt::ssa;
use rustc_hash::FxHashSet;

/// The whole-register stores of a vectorised kernel to buffers that it never reads.
pub fn find(kernel: &Function, register_bytes: u32) -> Vec<Value> {
    let cfg = Cfg::new(kernel);
    let values = || cfg.order.iter().flat_map(|&block| &kernel[block].body).copied();
    // These stores are weakly ordered, so nothing may publish them before the launch ends.
    if values().any(|value| matches!(kernel[value].op, Op::Atomic(_) | Op::Fence | Op::Call(_))) {
        return Vec::new();
    }
    let origins = Origins::new(kernel, &cfg);
    let buffer = |value: Value| origins.of(kernel, kernel[value].args[0]);
    let reads = |value: &Value| matches!(kernel[*value].op, Op::Load(_) | Op::Simd(Simd::MaskedLoad | Simd::Gather));
    let mut outputs: Vec<Value> = kernel.params().to_vec();
    outputs.retain(|&param| kernel.ty(param).space() == Some(Space::Global));
    values().filter(reads).for_each(|load| outputs.retain(|&output| output != buffer(load)));
    let is_whole = |inst: &Inst| {
        matches!(inst.op, Op::Store(Access { volatile: false, .. }) | Op::Simd(Simd::MaskedStore))
            && kernel.ty(inst.args[1]).bytes().is_multiple_of(register_bytes)
    };
    values().filter(|&value| is_whole(&kernel[value]) && outputs.contains(&buffer(value))).collect()
}

/// Makes these stores bypass the cache wherever their address is aligned and all their lanes are active.
pub fn bypass_cache(kernel: &mut Function, stores: &[Value], register_bytes: u32) {
    let stores: FxHashSet<Value> = stores.iter().copied().collect();
    ssa::expand_insts(kernel, |out, value| {
        let Inst { op, args, .. } = stores.contains(&value).then(|| out.function[value].clone())?;
        let [aligned, unaligned, after] = [(); 3].map(|()| out.function.add_block());
        let address = out.cast(Cast::PtrToInt, args[0], Type::I64);
        let low_bits = out.binary_const(Binary::And, address, (register_bytes - 1).into());
        let is_aligned = out.compare_const(Compare::Eq, low_bits, 0);
        let is_whole = args.get(2).map(|&mask| out.push(Op::Simd(Simd::All), Type::BOOL, &[mask]));
        let can_bypass = is_whole.map_or(is_aligned, |is_whole| out.binary(Binary::And, is_aligned, is_whole));
        out.branch(can_bypass, aligned, unaligned);
        for (block, op, args) in [(aligned, Op::Simd(Simd::Stream), &args[..2]), (unaligned, op, &args)] {
            out.block = block;
            out.push(op, Type::VOID, args);
            out.jump(after, &[]);
        }
        out.block = after;
        Some(value)
    });
}
