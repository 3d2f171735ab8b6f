//! Loads, stores, atomics and copies: each runs only if it is sound, keeps its shadow, and tells the race detector.

use lanecl_abi::CheckCall;
use lanecl_abi::check::catalogue::{Extent, id, origin};
use lanecl_abi::check::{Kind, Touch, Use};
use lanecl_ir::Binary::*;
use lanecl_ir::*;

use super::{Instrumenter, poison};

/// One side of an operation on memory.
#[derive(Clone, Copy)]
struct Side {
    pointer: Value,
    extent: Extent<Value>,
    bytes: Value,
    align: u32,
    /// [`Touch::READS`] and [`Touch::WRITES`].
    how: u64,
}

impl Instrumenter<'_> {
    fn side(&mut self, pointer: Value, bytes: Value, align: u32, how: u64) -> Side {
        let align = if self.checks(Kind::Misaligned) { align.max(1) } else { 1 };
        Side { pointer, extent: self.extent(pointer), bytes, align, how }
    }

    pub(super) fn access(&mut self, inst: &Inst) -> Value {
        let ty = if inst.ty.is_void() { self.out.ty(inst.args[1]) } else { inst.ty };
        let (align, how) = match inst.op {
            Op::Load(access) => (access.align, Touch::READS),
            Op::Store(access) => (access.align, Touch::WRITES),
            Op::Atomic(Atomic::Load) => (ty.bytes(), Touch::READS),
            Op::Atomic(Atomic::Store) => (ty.bytes(), Touch::WRITES),
            _ => (ty.bytes(), Touch::READS | Touch::WRITES),
        };
        let bytes = self.out.constant(Type::I64, ty.bytes().into());
        let side = self.side(inst.args[0], bytes, align, how);
        let has_poison = self.checks(Kind::Uninitialized) && !self.has_no_shadow(&side);
        let types = [Some(inst.ty), has_poison.then(|| poison::type_for(inst.ty))];
        let types: Vec<Type> = types.into_iter().flatten().filter(|ty| !ty.is_void()).collect();
        let results = self.guarded(&[side], &types, &mut |this| {
            let result = this.out.push(inst.op.clone(), inst.ty, &inst.args);
            this.watch_access(&side, inst, result);
            let old = (has_poison && !inst.ty.is_void()).then(|| this.load_shadow(&side, poison::type_for(ty)));
            if how & Touch::WRITES != 0 {
                this.after_write(&side, inst, old);
            }
            (!inst.ty.is_void()).then_some(result).into_iter().chain(old).collect()
        });
        let Some(&result) = results.first() else { return inst.args[0] };
        self.poisons.extend(results.get(1).map(|&poison| (result, poison)));
        if inst.ty.is_ptr() {
            let extent = match self.in_library {
                true => self.pixels_extent(side.extent),
                false => self.recovered_extent(result, Some(side.pointer)),
            };
            self.extents.insert(result, extent);
        }
        result
    }

    pub(super) fn transfer(&mut self, inst: &Inst) {
        let (Op::Copy(access) | Op::Fill(access), &[to, from, bytes]) = (&inst.op, &inst.args[..]) else { return };
        let source = self.out.ty(from).is_ptr().then(|| self.side(from, bytes, 1, Touch::READS));
        let target = self.side(to, bytes, 1, Touch::WRITES);
        let sides: Vec<Side> = source.into_iter().chain([target]).collect();
        self.guarded(&sides, &[], &mut |this| {
            this.out.push(inst.op.clone(), inst.ty, &inst.args);
            sides.iter().for_each(|side| this.watch(side, CheckCall::Access, |this| this.touch(side)));
            if this.checks(Kind::Uninitialized) {
                this.transfer_shadow(source, &target, Access::aligned(access.align));
            }
            Values::new()
        });
    }

    /// Runs `body` if all the sides are sound. Otherwise reports, and gives zeroes of these types.
    fn guarded(&mut self, sides: &[Side], types: &[Type], body: &mut dyn FnMut(&mut Self) -> Values) -> Values {
        let poisons: Vec<_> = sides.iter().map(|side| self.poison(side.pointer)).collect();
        let is_set = self.merge(poisons).map(|poison| self.require_set(poison, Use::Address));
        let tests: Vec<Value> = sides.iter().flat_map(|side| self.tests(side)).chain(is_set).collect();
        let Some(is_sound) = tests.into_iter().reduce(|x, y| self.out.binary(And, x, y)) else { return body(self) };
        let is_set = is_set.unwrap_or_else(|| self.out.constant(Type::BOOL, 1));
        let mut careful = |this: &mut Self, is_sound: Value| {
            this.either(is_sound, Some(false), |this, sound| {
                if sound {
                    return body(this);
                }
                this.when(is_set, false, |this| sides.iter().for_each(|side| this.report_access(side)));
                types.iter().map(|&ty| this.out.constant(ty, 0)).collect()
            })
        };
        if !self.checks.vectorises() {
            return careful(self, is_sound);
        }
        // One test for the whole vector keeps masks out of the usual path.
        let all_are_sound = self.out.push(Op::Simd(Simd::InAllLanes), Type::BOOL, &[is_sound]);
        let yes = self.out.constant(Type::BOOL, 1);
        self.either(all_are_sound, Some(false), |this, all| careful(this, if all { yes } else { is_sound }))
    }

    /// The conditions for a sound access that are not known to hold.
    fn tests(&mut self, side: &Side) -> Values {
        let Side { extent, bytes, .. } = *side;
        let size = match side.how {
            Touch::READS => extent.readable,
            Touch::WRITES => extent.writable,
            _ => self.out.binary(UMin, extent.readable, extent.writable),
        };
        let known = [extent.offset, bytes, size].map(|value| self.out.function.as_const(value));
        let is_sound = matches!(known, [Some(offset), Some(bytes), Some(size)]
            if offset <= size && bytes <= size - offset && offset.is_multiple_of(side.align.into()));
        if is_sound || self.is_trusted(&extent) {
            return Values::new();
        }
        let past_end = self.out.binary_const(Add, size, 1);
        let at_least = self.out.binary(UMax, past_end, bytes);
        let starts = self.out.binary(Sub, at_least, bytes);
        let mut inside = self.out.compare(Compare::ULt, extent.offset, starts);
        if known[1].is_none_or(|bytes| bytes == 0) {
            let is_empty = self.out.compare_const(Compare::Eq, bytes, 0);
            inside = self.out.binary(Or, inside, is_empty);
        }
        let aligned = (side.align > 1).then(|| {
            let low_bits = self.out.binary_const(And, extent.offset, (side.align - 1).into());
            self.out.compare_const(Compare::Eq, low_bits, 0)
        });
        [inside].into_iter().chain(aligned).collect()
    }

    /// The bits of a [`Touch`], without an atomic's order and scope.
    fn touch(&mut self, side: &Side) -> Value {
        let bytes = self.out.binary_const(UMin, side.bytes, u64::MAX >> Touch::BYTES);
        let bytes = self.out.binary_const(Shl, bytes, Touch::BYTES.into());
        self.out.binary_const(Or, bytes, u64::from(side.align.ilog2()) << Touch::ALIGN | side.how)
    }

    fn report_access(&mut self, side: &Side) {
        let touch = self.touch(side);
        self.report(CheckCall::BadAccess, &[side.extent.object, side.extent.offset, touch]);
    }

    fn watch(&mut self, side: &Side, function: CheckCall, mut touch: impl FnMut(&mut Self) -> Value) {
        let may_be_shared = !matches!(self.out.ty(side.pointer).space(), Some(Space::Private | Space::Constant));
        if self.checks(Kind::DataRace) && may_be_shared {
            let is_watched = self.has_bits(side.extent.object, id::WATCHED.into());
            self.when(is_watched, false, |this| {
                let args = [this.local_item(), this.site(), side.extent.object, side.extent.offset, touch(this)];
                this.call_checker(function, &args);
            });
        }
    }

    fn watch_access(&mut self, side: &Side, inst: &Inst, result: Value) {
        // Before OpenCL C 2.0, this was the only way to spell a relaxed atomic load.
        if matches!(inst.op, Op::Load(access) if access.volatile) {
            return self.watch(side, CheckCall::Atomic, |this| {
                let touch = this.touch(side);
                this.out.binary_const(Or, touch, u64::from(abi::scope::DEVICE) << Touch::SCOPE)
            });
        }
        let (&Op::Atomic(op), &[.., order, scope]) = (&inst.op, &inst.args[..]) else {
            return self.watch(side, CheckCall::Access, |this| this.touch(side));
        };
        self.watch(side, CheckCall::Atomic, |this| {
            let mut touch = this.touch(side);
            if op == Atomic::CompareExchange {
                let failed = this.out.compare(Compare::Ne, result, inst.args[1]);
                let only_read = this.out.binary_const(Xor, touch, Touch::WRITES);
                touch = this.out.select(failed, only_read, touch);
            }
            [(order, Touch::ORDER), (scope, Touch::SCOPE)].into_iter().fold(touch, |touch, (field, position)| {
                let field = this.out.cast(Cast::ZExt, field, Type::I64);
                let field = this.out.binary_const(And, field, 7);
                let field = this.out.binary_const(Shl, field, position.into());
                this.out.binary(Or, touch, field)
            })
        });
    }

    fn has_no_shadow(&self, side: &Side) -> bool {
        self.out.function.as_const(side.extent.shadow_mask) == Some(0)
    }

    fn is_global(&mut self, side: &Side) -> Value {
        match self.out.ty(side.pointer).space() {
            Some(Space::Generic) => self.has_bits(side.extent.object, id::GLOBAL.into()),
            space => self.out.constant(Type::BOOL, (space == Some(Space::Global)).into()),
        }
    }

    fn load_shadow(&mut self, side: &Side, ty: Type) -> Value {
        let has_shadow = self.has_bits(side.extent.shadow_mask, 0xff);
        self.either(has_shadow, None, |this, has_shadow| {
            let poison = if has_shadow {
                let (shadow, mask) = (this.out.load(ty, side.extent.shadow), this.spread(side.extent.shadow_mask, ty));
                this.out.binary(And, shadow, mask)
            } else {
                this.out.constant(ty, 0)
            };
            [poison][..].into()
        })[0]
    }

    /// `old` is the poison that an atomic found.
    fn after_write(&mut self, side: &Side, inst: &Inst, old: Option<Value>) {
        let x = inst.args[if inst.op == Op::Atomic(Atomic::CompareExchange) { 2 } else { 1 }];
        if self.out.ty(x).is_ptr() {
            self.expose(x, Some(side.pointer));
        }
        if !self.checks(Kind::Uninitialized) {
            return;
        }
        let replaces = matches!(inst.op, Op::Store(_) | Op::Atomic(Atomic::Store | Atomic::Exchange));
        let poison = self.merge([self.poison(x), old.filter(|_| !replaces)]);
        let (is_global, zero) = (self.is_global(side), self.out.constant(poison::type_for(self.out.ty(x)), 0));
        if let Some(poison) = poison {
            let is_copy = replaces && !self.is_computed(x);
            self.when(is_global, false, |this| this.require_stored_set(poison, is_copy));
        }
        // What has been reported once counts as set.
        let kept = poison.map_or(zero, |poison| self.out.select(is_global, zero, poison));
        let has_shadow = self.has_bits(side.extent.shadow_mask, 0xff);
        self.when(has_shadow, false, |this| this.out.store(side.extent.shadow, kept));
    }

    fn is_computed(&self, value: Value) -> bool {
        let op = &self.out.function[value].op;
        op.is_lanewise() && !matches!(op, Op::Select | Op::Cast(Cast::Bitcast))
    }

    /// It is no fault to copy what a buffer never had, or a word whose later bytes are a struct's padding.
    fn require_stored_set(&mut self, mut poison: Value, is_copy: bool) {
        if is_copy {
            let ty = self.out.ty(poison).with_scalar(Scalar::I8);
            let code = self.out.cast(Cast::Trunc, poison, ty);
            let rank = self.out.binary_const(Sub, code, origin::FIRST_VARIABLE.into());
            let variables = origin::ANY_BUFFER - origin::FIRST_VARIABLE;
            let (is_variable, zero) =
                (self.out.compare_const(Compare::ULt, rank, variables.into()), self.out.constant(ty, 0));
            poison = self.out.select(is_variable, code, zero);
        }
        let poison = self.any_lane(poison);
        self.require_set(poison, Use::GlobalMemory);
    }

    fn transfer_shadow(&mut self, source: Option<Side>, target: &Side, access: Access) {
        let (has_shadow, is_global) = (self.has_bits(target.extent.shadow_mask, 0xff), self.is_global(target));
        let zero = self.out.constant(Type::I8, 0);
        let source_mask = source.map_or(zero, |source| source.extent.shadow_mask);
        self.when(has_shadow, false, |this| {
            let carried = this.out.select(is_global, zero, source_mask);
            let carries = this.has_bits(if source.is_some() { carried } else { zero }, 0xff);
            this.either(carries, None, |this, carries| {
                let from = source.filter(|_| carries).map(|source| source.extent.shadow);
                let (op, from) = from.map_or((Op::Fill(access), zero), |shadow| (Op::Copy(access), shadow));
                this.out.push(op, Type::VOID, &[target.extent.shadow, from, target.bytes]);
                Values::new()
            });
        });
    }
}
