//! Building the branches that checks add.

use lanecl_ir::*;

use super::Instrumenter;

impl Instrumenter<'_> {
    fn add_block(&mut self, cold: bool) -> Block {
        let cold = cold || self.out.function[self.out.block].cold;
        self.out.function.blocks.push(BlockData { cold, ..BlockData::default() })
    }

    /// Emits both sides of a branch, and gives the values of the one that ran. A rare side is named by its condition.
    pub(super) fn either(
        &mut self,
        condition: Value,
        rare: Option<bool>,
        mut side: impl FnMut(&mut Self, bool) -> Values,
    ) -> Values {
        if let Some(bit) = self.out.function.as_const(condition) {
            return side(self, bit != 0);
        }
        let (blocks, after) = ([true, false].map(|taken| self.add_block(rare == Some(taken))), self.add_block(false));
        self.out.branch(condition, blocks[0], blocks[1]);
        let mut results = Values::new();
        for (block, taken) in blocks.into_iter().zip([true, false]) {
            self.out.block = block;
            results = side(self, taken);
            self.out.jump(after, &results);
        }
        self.out.block = after;
        results.into_iter().map(|result| self.out.function.add_param(after, self.out.ty(result))).collect()
    }

    pub(super) fn when(&mut self, condition: Value, is_rare: bool, mut then: impl FnMut(&mut Self)) {
        self.either(condition, is_rare.then_some(true), |this, taken| {
            if taken {
                then(this);
            }
            Values::new()
        });
    }

    /// Whether any of these bits is set, as a constant if it can be.
    pub(super) fn has_bits(&mut self, value: Value, bits: u64) -> Value {
        if let Some(known) = self.out.function.as_const(value) {
            return self.out.constant(Type::BOOL, (known & bits != 0).into());
        }
        let masked = self.out.binary_const(Binary::And, value, bits);
        self.out.compare_const(Compare::Ne, masked, 0)
    }
}
