//! Addresses whose lanes are at constant, but uneven, distances from a uniform one, as in `a[id % 8 * 66 + id / 8]`.
//!
//! A vector's first id is a multiple of the lane count, so an id's low bits are just the lane's number. Such an access
//! needs no vector of indices, and where its addresses are close together it is one wide access and a shuffle.

use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::analysis::divergence::lanes::{LONGEST_STRIDE, narrow_index};

use super::Vectoriser;

/// How far an index is traced back.
const DEEPEST: u32 = 6;

/// A value as a part that all lanes share, plus a small constant for each.
pub struct Pattern {
    pub shared: Value,
    pub offsets: Vec<i64>,
    /// How many low bits of the shared part are known to be zero.
    zeros: u32,
}

impl Pattern {
    /// Whether the two parts have no bit in common, so that each can be shifted or masked by itself.
    fn is_disjoint(&self) -> bool {
        self.offsets.iter().all(|&offset| offset >= 0 && offset >> self.zeros.min(31) == 0)
    }
}

impl Vectoriser<'_> {
    /// The offsets are in bytes. With small objects, an active lane's index is far from wrapping, and so is its shared part.
    pub(super) fn address_pattern(&mut self, pointer: Value) -> Option<Pattern> {
        self.assumptions.small_objects.then(|| self.pattern(pointer, DEEPEST + 2))?
    }

    fn pattern(&mut self, value: Value, depth: u32) -> Option<Pattern> {
        let (inst, lanes) = (&self.source[value], i64::from(self.lanes));
        if self.divergence.is_uniform(value) {
            let offsets = vec![0; lanes as usize];
            return Some(Pattern { shared: self.value(value), offsets, zeros: self.low_zeros(value, DEEPEST) });
        }
        let depth = depth.checked_sub(1)?;
        let pattern = match (&inst.op, inst.op.binary(), &inst.args[..]) {
            (Op::Simd(Simd::LaneId), ..) => {
                Pattern { shared: self.out.constant(Type::I32, 0), offsets: (0..lanes).collect(), zeros: 32 }
            }
            (&Op::PtrAdd(scale), _, &[pointer, index]) => {
                let index = if self.divergence.is_uniform(index) { index } else { narrow_index(self.source, index)? };
                let (base, index) = (self.pattern(pointer, depth)?, self.pattern(index, depth)?);
                let offsets = base
                    .offsets
                    .iter()
                    .zip(index.offsets)
                    .map(|(a, b)| a.saturating_add(b.saturating_mul(scale)))
                    .collect();
                let wide = self.out.resize(index.shared, Type::I64, true);
                Pattern { shared: self.out.ptr_add(base.shared, wide, scale), offsets, zeros: 0 }
            }
            (_, Some(op @ (Add | Sub)), &[x, y]) => {
                let (x, y) = (self.pattern(x, depth)?, self.pattern(y, depth)?);
                let offsets =
                    x.offsets.iter().zip(y.offsets).map(|(a, b)| if op == Add { a + b } else { a - b }).collect();
                Pattern { shared: self.out.binary(op, x.shared, y.shared), offsets, zeros: x.zeros.min(y.zeros) }
            }
            (_, Some(op), &[x, y]) => {
                let (constant, x) = (Type::I32.signed(self.source.as_const(y)?), self.pattern(x, depth)?);
                self.with_constant(op, x, constant)?
            }
            _ => return None,
        };
        pattern.offsets.iter().all(|offset| (-LONGEST_STRIDE..LONGEST_STRIDE).contains(offset)).then_some(pattern)
    }

    fn with_constant(&mut self, op: Binary, x: Pattern, constant: i64) -> Option<Pattern> {
        let (count, low_bits) = (constant as u32 % 32, (1 << x.zeros.min(31)) - 1);
        // What the shared part takes of the constant, and what becomes of each offset.
        let (for_shared, zeros, apply): (i64, u32, &dyn Fn(i64) -> i64) = match op {
            Mul => (constant, x.zeros + constant.trailing_zeros(), &|offset| offset * constant),
            Shl => (constant, x.zeros + count, &|offset| offset << count),
            _ if !x.is_disjoint() => return None,
            LShr | AShr if count <= x.zeros => (constant, x.zeros - count, &|offset| offset >> count),
            And => (constant, if constant & !low_bits == 0 { 32 } else { x.zeros }, &|offset| offset & constant),
            Or => (constant & !low_bits, x.zeros.min(31), &|offset| offset | constant & low_bits),
            Xor => (constant & !low_bits, x.zeros.min(31), &|offset| offset ^ constant & low_bits),
            _ => return None,
        };
        let offsets = x.offsets.into_iter().map(apply).collect();
        Some(Pattern { shared: self.out.binary_const(op, x.shared, for_shared as u64), offsets, zeros: zeros.min(32) })
    }

    /// How many low bits of a uniform value are sure to be zero.
    fn low_zeros(&self, value: Value, depth: u32) -> u32 {
        let inst = &self.source[value];
        let of = |at: usize| if depth > 0 { self.low_zeros(inst.args[at], depth - 1) } else { 0 };
        let zeros = match (&inst.op, inst.op.binary()) {
            (Op::Const(bits), _) => bits.trailing_zeros(),
            (_, Some(Add | Sub | Or | Xor)) => of(0).min(of(1)),
            (_, Some(Mul)) => of(0) + of(1),
            (_, Some(And)) => of(0).max(of(1)),
            (_, Some(Shl)) => {
                of(0) + self.source.as_const(inst.args[1]).map_or(0, |count| count as u32 % inst.ty.lane_bits())
            }
            _ => 0,
        };
        zeros.min(32)
    }
}
