//! Appending instructions to a block.

use crate::{Access, Binary, Block, Cast, Compare, Edge, Function, Inst, Op, Place, Scalar, Terminator, Type, Value};

/// A cursor at the end of a block. It builds exactly what it is told, and folds nothing.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    /// The position that new instructions get.
    pub place: Place,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { function, block, place: Place::NONE }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op.is_floating() {
            return self.function.floating(op, ty);
        }
        let value = self.function.insts.push(Inst { op, ty, args: args.into(), place: self.place });
        self.function[self.block].body.push(value);
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.push(Op::Binary(op), self.ty(x), &[x, y])
    }

    /// A binary operation whose second operand is a constant.
    pub fn binary_const(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.binary(op, x, y)
    }

    /// Flips every bit of an integer or a `bool`.
    pub fn not(&mut self, x: Value) -> Value {
        self.binary_const(Binary::Xor, x, u64::MAX)
    }

    pub fn compare(&mut self, op: Compare, x: Value, y: Value) -> Value {
        self.push(Op::Compare(op), self.ty(x).with_scalar(Scalar::Bool), &[x, y])
    }

    /// A comparison whose second operand is a constant.
    pub fn compare_const(&mut self, op: Compare, x: Value, bits: u64) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.compare(op, x, y)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.push(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Gives `x` itself if it has the type already.
    pub fn cast(&mut self, op: Cast, x: Value, to: Type) -> Value {
        if self.ty(x) == to { x } else { self.push(Op::Cast(op), to, &[x]) }
    }

    /// Converts between integer types.
    pub fn resize(&mut self, x: Value, to: Type, signed: bool) -> Value {
        let widen = if signed { Cast::SExt } else { Cast::ZExt };
        self.cast(if to.lane_bits() < self.ty(x).lane_bits() { Cast::Trunc } else { widen }, x, to)
    }

    /// Gives `x` itself for one lane.
    pub fn splat(&mut self, x: Value, lanes: u16) -> Value {
        if lanes == 1 { x } else { self.push(Op::Splat, self.ty(x).with_lanes(lanes), &[x]) }
    }

    /// Joins scalars and vectors. Gives a lone part itself.
    pub fn build(&mut self, parts: &[Value]) -> Value {
        if let [only] = parts {
            return *only;
        }
        let lanes = parts.iter().map(|&part| self.ty(part).lanes).sum();
        self.push(Op::Build, self.ty(parts[0]).with_lanes(lanes), parts)
    }

    /// Gives a scalar itself.
    pub fn extract(&mut self, vector: Value, lane: u16) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() { self.push(Op::Extract(lane), ty.lane(), &[vector]) } else { vector }
    }

    /// Picks one or more lanes of `vector`.
    pub fn shuffle(&mut self, vector: Value, lanes: impl IntoIterator<Item = u16>) -> Value {
        let lanes: std::sync::Arc<[u16]> = lanes.into_iter().collect();
        if let [only] = lanes[..] {
            return self.extract(vector, only);
        }
        let ty = self.ty(vector).with_lanes(lanes.len() as u16);
        self.push(Op::Shuffle(lanes), ty, &[vector])
    }

    pub fn ptr_add(&mut self, pointer: Value, index: Value, scale: i64) -> Value {
        self.push(Op::PtrAdd(scale), self.ty(pointer), &[pointer, index])
    }

    /// Adds a constant number of bytes to a pointer.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let index = self.constant(self.ty(pointer).as_int(), bytes as u64);
        self.ptr_add(pointer, index, 1)
    }

    /// A plain load, aligned to one lane.
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.push(Op::Load(Access::aligned(ty.lane_bytes())), ty, &[pointer])
    }

    /// A plain store, aligned to one lane.
    pub fn store(&mut self, pointer: Value, x: Value) {
        self.push(Op::Store(Access::aligned(self.ty(x).lane_bytes())), Type::VOID, &[pointer, x]);
    }

    pub fn end(&mut self, end: Terminator) {
        self.function[self.block].end = end;
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.end(Terminator::Jump(Edge::new(to, args)));
    }

    pub fn branch(&mut self, condition: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        self.end(Terminator::Branch(condition, [if_true.into(), if_false.into()]));
    }

    /// Ends the block with a binary search for `x` among the cases, whose bits are distinct once cut to width.
    pub fn switch(&mut self, x: Value, cases: &[(u64, Block)], default: Block) {
        let mask = self.ty(x).lane_mask();
        let mut cases: Vec<_> = cases.iter().map(|&(bits, block)| (bits & mask, block)).collect();
        cases.sort_unstable();
        self.search(x, &cases, default);
    }

    fn search(&mut self, x: Value, cases: &[(u64, Block)], default: Block) {
        const LINEAR: usize = 3;
        if cases.len() > LINEAR {
            let (low, high) = cases.split_at(cases.len() / 2);
            let blocks = [self.function.add_block(), self.function.add_block()];
            let is_low = self.compare_const(Compare::ULt, x, high[0].0);
            self.branch(is_low, blocks[0], blocks[1]);
            for (block, half) in blocks.into_iter().zip([low, high]) {
                self.block = block;
                self.search(x, half, default);
            }
            return;
        }
        for &(bits, target) in cases {
            let next = self.function.add_block();
            let found = self.compare_const(Compare::Eq, x, bits);
            self.branch(found, target, next);
            self.block = next;
        }
        self.jump(default, &[]);
    }
}
