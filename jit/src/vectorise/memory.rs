//! Loads and stores: one scalar access, one wide one with a shuffle, or one for each lane.

use lanecl_abi::block::ARENA_PADDING;
use lanecl_ir::*;
use lanecl_opt::analysis::divergence::{Shape, lanes};

use super::Vectoriser;
use super::patterns::Pattern;
use super::speculate::SpeculatedStride;
use crate::env::Env;
use crate::lower::access_shapes::is_dense;
use crate::remarks::{Remark, Route};

/// A wide load for a pattern may span up to this many times the bytes that it is for.
const SPARSEST_PATTERN: i64 = 2;

/// Varying addresses as `base + indices * scale`, which needs no 64-bit lanes when the indices are 32-bit.
#[derive(Clone, Copy)]
pub struct Indexed {
    pub base: Value,
    pub indices: Value,
    pub scale: i64,
    /// The base is the start of the object, so index 0 can be read whenever any index can.
    pub starts_object: bool,
}

fn common_factor(a: i64, b: i64) -> i64 {
    if b == 0 { a.wrapping_abs() } else { common_factor(b, a.wrapping_rem(b)) }
}

impl Vectoriser<'_> {
    /// The indexed form of a varying pointer that an instruction computes.
    pub(super) fn index_result(&mut self, inst: &Inst) -> Option<Indexed> {
        let (scale, pointer, index) = match (&inst.op, &inst.args[..]) {
            (Op::Cast(Cast::Space), &[pointer]) => return self.indexed[pointer.index()],
            (&Op::PtrAdd(scale), &[pointer, index]) => (scale, pointer, index),
            _ => return None,
        };
        if self.divergence.is_uniform(index) {
            let (inner, index) = (self.indexed[pointer.index()]?, self.value(index));
            return Some(Indexed { base: self.out.ptr_add(inner.base, index, scale), starts_object: false, ..inner });
        }
        let indices = self.narrowest_indices(index);
        if self.divergence.is_uniform(pointer) {
            let is_buffer = self.is_kernel && self.assumptions.small_objects && self.source.params().contains(&pointer);
            let starts_object = is_buffer || matches!(self.source[pointer].op, Op::GlobalAddr(_));
            return Some(Indexed { base: self.value(pointer), indices, scale, starts_object });
        }
        let inner = self.addresses(pointer);
        let is_narrow = |indices: Value| self.out.ty(indices).scalar == Scalar::I32;
        if !self.assumptions.small_objects || !is_narrow(indices) || !is_narrow(inner.indices) {
            return None;
        }
        let unit = common_factor(scale, inner.scale).max(1);
        let outer = self.out.binary_const(Binary::Mul, indices, (scale / unit) as u64);
        let first = self.out.binary_const(Binary::Mul, inner.indices, (inner.scale / unit) as u64);
        Some(Indexed { indices: self.out.binary(Binary::Add, first, outer), scale: unit, ..inner })
    }

    /// An index in 32-bit lanes, if it was widened from that many or fewer.
    fn narrowest_indices(&mut self, index: Value) -> Value {
        let inst = &self.source[index];
        if matches!(inst.op, Op::Cast(Cast::SExt | Cast::ZExt)) && self.source.ty(inst.args[0]).lane_bits() < 32 {
            let short = self.vector(inst.args[0]);
            return self.out.push(inst.op.clone(), self.wide(Type::I32), &[short]);
        }
        self.vector(lanes::narrow_index(self.source, index).unwrap_or(index))
    }

    pub(super) fn addresses(&mut self, pointer: Value) -> Indexed {
        if let Shape::Strided(scale) = self.divergence.shape(pointer) {
            return Indexed {
                base: self.value(pointer),
                indices: self.steps(Type::I32, 1),
                scale,
                starts_object: false,
            };
        }
        if let Some(Pattern { shared: base, offsets, .. }) = self.address_pattern(pointer) {
            let indices =
                self.out.function.constant_lanes(self.wide(Type::I32), offsets.into_iter().map(|offset| offset as u64));
            return Indexed { base, indices, scale: 1, starts_object: false };
        }
        self.indexed[pointer.index()].unwrap_or_else(|| {
            let pointers = self.vector(pointer);
            let indices = self.out.cast(Cast::PtrToInt, pointers, self.wide(Type::I64));
            Indexed { base: self.out.constant(self.source.ty(pointer), 0), indices, scale: 1, starts_object: false }
        })
    }

    /// Local and private memory belong to this thread and have padding, so inactive lanes may be read and written back.
    fn is_in_arena(&self, pointer: Value) -> bool {
        let origin = self.origins.of(self.source, pointer);
        let is_arena_object = match self.source[origin].op {
            Op::GlobalAddr(_) => true,
            Op::Param => self.is_kernel && self.source.params().contains(&origin),
            ref op => Env::of(op) == Some(Env::Frame),
        };
        let typed = match self.assumptions.typed_pointers {
            true => Some(pointer),
            false => is_arena_object.then_some(origin),
        };
        typed.is_some_and(|typed| matches!(self.origins.space(self.source, typed), Space::Local | Space::Private))
    }

    /// Emits `fast` where a speculated stride holds and `slow` elsewhere, and gives the value of either.
    pub(super) fn either(
        &mut self,
        strided: SpeculatedStride,
        ty: Type,
        fast: impl FnOnce(&mut Self) -> Value,
        slow: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let Some(holds) = strided.holds else { return fast(self) };
        let (fast_block, slow_block, after) =
            (self.add_block(false), self.add_block(strided.likely), self.add_block(false));
        let result = (!ty.is_void()).then(|| self.out.function.add_param(after, ty));
        self.out.branch(holds, fast_block, slow_block);
        self.out.block = fast_block;
        let value = fast(self);
        self.out.jump(after, result.map(|_| value).as_slice());
        self.out.block = slow_block;
        let value = slow(self);
        self.out.jump(after, result.map(|_| value).as_slice());
        self.out.block = after;
        result.unwrap_or(value)
    }

    /// What becomes of an access, given the stride with which it can be done wide.
    fn route(&self, pointer: Value, ty: Type, wide: Option<SpeculatedStride>) -> Route {
        match (self.divergence.shape(pointer), wide) {
            (_, Some(SpeculatedStride { holds: Some(_), .. })) => Route::Tested,
            (_, Some(strided)) if strided.stride == ty.bytes().into() => Route::Adjacent,
            (_, Some(strided)) => Route::Spaced(strided.stride),
            (Shape::Strided(stride), None) => Route::Sparse(stride),
            (_, None) => Route::Unrelated,
        }
    }

    /// For pointers of which nothing is known, such as those from a private struct: a test of whether the active lanes
    /// are `stride` bytes apart. It costs little beside a gather with 64-bit addresses.
    fn observed_stride(&mut self, pointer: Value, stride: i64) -> Option<SpeculatedStride> {
        let is_opaque = self.divergence.shape(pointer) == Shape::Varying && self.indexed[pointer.index()].is_none();
        (is_opaque && self.assumptions.race_free && self.speculate(pointer).is_none()).then_some(())?;
        let (pointers, steps) = (self.vector(pointer), self.steps(Type::I64, stride));
        let first = self.out.extract(pointers, 0);
        let firsts = self.out.splat(first, self.lanes);
        let expected = self.out.ptr_add(firsts, steps, 1);
        let (differs, active) = (self.out.compare(Compare::Ne, pointers, expected), self.active());
        let strays = self.out.binary(Binary::And, differs, active);
        let any = self.simd(Simd::Any, Type::BOOL, &[strays]);
        Some(SpeculatedStride { first, stride, holds: Some(self.out.not(any)), likely: false })
    }

    /// For an index into a tile of local memory, which is often clamped only in lanes that are inactive: a test of
    /// whether the active ones are in line with the middle one.
    fn adjacent_if_active(&mut self, pointer: Value, ty: Type) -> Option<SpeculatedStride> {
        let is_tile = self.origins.space(self.source, pointer) == Space::Local && self.assumptions.small_objects;
        let stride = self.speculate(pointer).filter(|strided| strided.likely && strided.holds.is_some())?.stride;
        let (mask, Indexed { base, indices, scale, .. }) = (self.mask?, self.indexed[pointer.index()]?);
        (is_tile && stride == ty.bytes().into() && scale != 0 && stride % scale == 0).then_some(())?;
        let steps = self.steps(self.out.ty(indices).lane(), stride / scale);
        let starts = self.out.binary(Binary::Sub, indices, steps);
        let start = self.out.extract(starts, self.lanes / 2);
        let expected = self.out.splat(start, self.lanes);
        let differs = self.out.compare(Compare::Ne, starts, expected);
        let strays = self.out.binary(Binary::And, differs, mask);
        let (any, start) = (self.simd(Simd::Any, Type::BOOL, &[strays]), self.out.resize(start, Type::I64, true));
        let first = self.out.ptr_add(base, start, scale);
        Some(SpeculatedStride { first, stride, holds: Some(self.out.not(any)), likely: true })
    }

    /// A gather, unless a further test finds that one access can serve all lanes.
    fn gather_or_share(&mut self, op: &Op, pointer: Value, ty: Type) -> Value {
        let second_chance = self.observed_stride(pointer, 0).or_else(|| self.adjacent_if_active(pointer, ty));
        let Some(strided) = second_chance else { return self.gather(pointer, ty) };
        self.either(
            strided,
            self.wide(ty),
            |this| this.load_span(op, ty, strided, None),
            |this| this.gather(pointer, ty),
        )
    }

    pub(super) fn load(&mut self, value: Value) -> Value {
        let Inst { op, ty, args, .. } = &self.source[value];
        let (ty, pointer) = (*ty, args[0]);
        if self.divergence.is_uniform(pointer) {
            self.remark(self.out.place, Remark::Load(Route::Scalar));
            let pointer = self.value(pointer);
            return self.out.push(op.clone(), ty, &[pointer]);
        }
        if let Some((lowest, picks)) = self.close_pattern(pointer, ty, false) {
            self.remark(self.out.place, Remark::Load(Route::Permuted));
            let span = ty.with_lanes(picks.iter().fold(0, |end, &pick| end.max(pick)) + ty.lanes);
            let loaded = self.out.push(op.clone(), span, &[lowest]);
            return self.arrange(&[loaded], ty, |item, component| picks[usize::from(item)] + component);
        }
        let wide = self.speculate(pointer).filter(|strided| is_dense(strided.stride, ty));
        let wide = wide.or_else(|| self.observed_stride(pointer, ty.bytes().into()));
        self.remark(self.out.place, Remark::Load(self.route(pointer, ty, wide)));
        let Some(mut strided) = wide else { return self.gather(pointer, ty) };
        let mut mask = self.mask.filter(|_| strided.stride != 0 && !self.is_in_arena(pointer));
        if strided.stride != ty.bytes().into()
            && let Some(mask) = mask.take()
        {
            // The gaps can be read only between lanes that are all active.
            let full = self.simd(Simd::All, Type::BOOL, &[mask]);
            strided = SpeculatedStride { likely: false, ..self.provided(strided, full) };
        }
        self.either(
            strided,
            self.wide(ty),
            |this| this.load_span(op, ty, strided, mask),
            |this| this.gather_or_share(op, pointer, ty),
        )
    }

    /// For lanes in a pattern that one wide access can serve: the lowest address, and each lane's distance from that in
    /// components. A store must leave no gap, and a load's gaps can be read only between lanes that are all active.
    fn close_pattern(&mut self, pointer: Value, ty: Type, writes: bool) -> Option<(Value, Vec<u16>)> {
        let may_be_whole = self.mask.is_none() || (!writes && self.is_in_arena(pointer));
        (may_be_whole && self.divergence.shape(pointer) == Shape::Varying).then_some(())?;
        let Pattern { shared, offsets, .. } = self.address_pattern(pointer)?;
        let (lowest, highest) = (*offsets.iter().min()?, *offsets.iter().max()?);
        let (size, component, lanes) = (i64::from(ty.bytes()), i64::from(ty.lane_bytes()), i64::from(self.lanes));
        let fits = match writes {
            true => (0..lanes).all(|at| offsets.contains(&(lowest + at * size))),
            false => {
                highest - lowest < SPARSEST_PATTERN * size * lanes
                    && offsets.iter().all(|offset| (offset - lowest) % component == 0)
            }
        };
        fits.then(|| {
            (
                self.out.offset(shared, lowest),
                offsets.iter().map(|offset| ((offset - lowest) / component) as u16).collect(),
            )
        })
    }

    /// Loads everything from the lowest lane's address to the highest's, and picks out each lane's part.
    fn load_span(&mut self, op: &Op, ty: Type, strided: SpeculatedStride, mask: Option<Value>) -> Value {
        let step = (strided.stride.unsigned_abs() / u64::from(ty.lane_bytes())) as u16;
        let span = ty.with_lanes(step * (self.lanes - 1) + ty.lanes);
        let lowest = self.out.offset(strided.first, strided.stride.min(0) * i64::from(self.lanes - 1));
        let loaded = match mask {
            Some(mask) => self.simd(Simd::MaskedLoad, span, &[lowest, mask]),
            None => self.out.push(op.clone(), span, &[lowest]),
        };
        let lanes = self.lanes;
        let start = |item: u16| step * if strided.stride < 0 { lanes - 1 - item } else { item };
        self.arrange(&[loaded], ty, |item, component| start(item) + component)
    }

    /// Each work-item's components in turn, as in memory.
    pub(super) fn interleave(&mut self, value: Value, ty: Type) -> Value {
        let (position, vector) = (self.position(ty), self.vector(value));
        self.out.shuffle(vector, (0..self.lanes * ty.lanes).map(|lane| position(lane / ty.lanes, lane % ty.lanes)))
    }

    /// Whether a back end moves one work-item's value in a single piece, or in whole registers.
    fn moves_whole(ty: Type) -> bool {
        ty.bytes().is_power_of_two()
    }

    /// Whether the lanes are at constant distances, and so near to an active one that all may be read.
    fn stays_in_arena(&self, pointer: Value, indices: Value, scale: i64) -> bool {
        let (function, ty) = (&*self.out.function, self.out.ty(indices));
        let is_near = |lane: usize| {
            let bytes = function.const_lane(indices, lane).map(|index| ty.signed(index).saturating_mul(scale));
            bytes.is_some_and(|bytes| bytes.unsigned_abs() < ARENA_PADDING / 4)
        };
        (0..self.lanes.into()).all(is_near) && self.is_in_arena(pointer)
    }

    fn gather(&mut self, pointer: Value, ty: Type) -> Value {
        let Indexed { base, mut indices, scale, starts_object } = self.addresses(pointer);
        let mut mask = self.mask.filter(|_| !self.stays_in_arena(pointer, indices, scale));
        if starts_object && let Some(mask) = mask.take() {
            let zero = self.out.constant(self.out.ty(indices), 0);
            indices = self.out.select(mask, indices, zero);
        }
        let (scale, lanes) = (self.out.constant(Type::I64, scale as u64), self.lanes);
        let mut gather = |offset: u32, ty: Type| {
            let base = self.out.offset(base, offset.into());
            let args: Values = [base, indices, scale].into_iter().chain(mask).collect();
            self.simd(Simd::Gather, self.wide(ty), &args)
        };
        if !Self::moves_whole(ty) {
            let components: Vec<Value> =
                (0..ty.lanes.into()).map(|at: u32| gather(at * ty.lane_bytes(), ty.lane())).collect();
            return self.arrange(&components, ty, |item, component| component * lanes + item);
        }
        let items = gather(0, ty);
        self.arrange(&[items], ty, |item, component| item * ty.lanes + component)
    }

    pub(super) fn store(&mut self, value: Value) {
        let Inst { op, args, .. } = &self.source[value];
        let (pointer, x, ty) = (args[0], args[1], self.source.ty(args[1]));
        if self.divergence.is_uniform(value) {
            self.remark(self.out.place, Remark::Store(Route::Scalar));
            let args = [self.value(pointer), self.value(x)];
            self.out.push(op.clone(), Type::VOID, &args);
            return;
        }
        if let Some((lowest, picks)) = self.close_pattern(pointer, ty, true) {
            self.remark(self.out.place, Remark::Store(Route::Permuted));
            let (position, vector) = (self.position(ty), self.vector(x));
            let item_at = |lane: u16| picks.iter().position(|&pick| pick == lane - lane % ty.lanes).unwrap_or(0) as u16;
            let items = self
                .out
                .shuffle(vector, (0..self.lanes * ty.lanes).map(|lane| position(item_at(lane), lane % ty.lanes)));
            self.out.push(op.clone(), Type::VOID, &[lowest, items]);
            return;
        }
        let wide = self.speculate(pointer).filter(|strided| strided.stride == ty.bytes().into());
        let wide = wide.or_else(|| self.observed_stride(pointer, ty.bytes().into()));
        self.remark(self.out.place, Remark::Store(self.route(pointer, ty, wide)));
        match wide {
            Some(strided) => {
                let adjacent = |this: &mut Self| this.store_span(op, pointer, strided.first, x);
                self.either(strided, Type::VOID, adjacent, |this| this.scatter(pointer, x))
            }
            None => self.scatter(pointer, x),
        };
    }

    fn store_span(&mut self, op: &Op, pointer: Value, first: Value, x: Value) -> Value {
        let ty = self.source.ty(x);
        let mut items = self.interleave(x, ty);
        match self.mask {
            Some(mask) if self.is_in_arena(pointer) => {
                // Inactive lanes may lie in the next object, which alias analysis takes to be apart. So their values
                // must really be read now. The frame is one object.
                let volatile = Env::of(&self.source[self.origins.of(self.source, pointer)].op) != Some(Env::Frame);
                let access = Access { volatile, ..Access::aligned(ty.lane_bytes()) };
                let old = self.out.push(Op::Load(access), self.wide(ty), &[first]);
                let mask = self.out.shuffle(mask, (0..ty.lanes * self.lanes).map(|lane| lane / ty.lanes));
                items = self.out.select(mask, items, old);
            }
            Some(mask) => return self.simd(Simd::MaskedStore, Type::VOID, &[first, items, mask]),
            None => {}
        }
        self.out.push(op.clone(), Type::VOID, &[first, items])
    }

    fn scatter(&mut self, pointer: Value, x: Value) -> Value {
        let Indexed { base, indices, scale, .. } = self.addresses(pointer);
        let (ty, scale) = (self.source.ty(x), self.out.constant(Type::I64, scale as u64));
        let parts: Vec<Value> = match Self::moves_whole(ty) {
            true => vec![self.interleave(x, ty)],
            false => {
                let (all, position, lanes) = (self.vector(x), self.position(ty), self.lanes);
                (0..ty.lanes)
                    .map(|component| self.out.shuffle(all, (0..lanes).map(|item| position(item, component))))
                    .collect()
            }
        };
        let scatter = |(component, part): (usize, Value)| {
            let base = self.out.offset(base, component as i64 * i64::from(ty.lane_bytes()));
            let args: Values = [base, indices, scale, part].into_iter().chain(self.mask).collect();
            self.simd(Simd::Scatter, Type::VOID, &args)
        };
        parts.into_iter().enumerate().map(scatter).reduce(|_, last| last).expect("a value has a component")
    }
}
