//! What only AVX-512 has: mask registers, lookups across whole registers, and more conversions and logic.

mod arithmetic;
mod convert;
mod masks;
mod memory;
pub mod opcodes;
mod permute;
#[cfg(test)]
mod tests;

use lanecl_ir::*;
use smallvec::smallvec;

use super::function::{Lowering, Regs};
use super::machine::MASK;

impl Lowering<'_> {
    /// `None` where the instructions that AVX2 has too will do.
    pub fn select_for_avx512(&mut self, value: Value) -> Option<Regs> {
        let inst = &self.source[value];
        match inst.op {
            Op::Cast(op) => self.cast_for_avx512(op, value),
            Op::Simd(Simd::MaskBits) => Some(smallvec![self.mask_bits(inst.args[0])]),
            Op::Simd(Simd::MaskedLoad) => Some(self.masked_load(inst)),
            Op::Simd(Simd::MaskedStore) => Some(self.masked_store(inst)),
            Op::Simd(Simd::Gather | Simd::Scatter) => Some(self.gather_or_scatter(inst)),
            _ if !inst.op.is_lanewise() || !inst.ty.is_vector() => None,
            _ if self.class(inst.ty) == MASK => Some(self.mask_arithmetic(value)),
            _ => self.arithmetic_for_avx512(value),
        }
    }
}
