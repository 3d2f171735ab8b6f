//! Loads, stores, atomics and copies: each runs only if it is sound, keeps its shadow, and goes into the trace.

use lanecl_abi::CheckCall;
use lanecl_abi::check::catalogue::{Extent, id};
use lanecl_abi::check::{Kind, Touch, Use};
use lanecl_ir::Binary::*;
use lanecl_ir::*;

use super::Instrumenter;
use super::poison::{self, Poison};

/// One side of an operation on memory.
#[derive(Clone, Copy)]
pub struct Side {
    pub pointer: Value,
    pub extent: Extent<Value>,
    pub bytes: Value,
    align: u32,
    /// [`Touch::READS`] and [`Touch::WRITES`].
    pub how: u64,
    is_alive: Option<Value>,
    /// The bytes of the object that the access may reach, and whether it also has the right to.
    reach: Value,
    is_allowed: Option<Value>,
}

impl Instrumenter<'_> {
    fn side(&mut self, pointer: Value, bytes: Value, align: u32, how: u64) -> Side {
        let align = if self.checks(Kind::Misaligned) { align.max(1) } else { 1 };
        let extent = self.extent(pointer);
        let (reach, is_allowed) = self.reach(&extent, how);
        Side { pointer, extent, bytes, align, how, is_alive: self.is_alive(pointer, extent.object), reach, is_allowed }
    }

    /// Devices do not enforce a buffer's flags, and programs count on that. So an access that only breaks those is reported
    /// and still carried out, and the program goes on as it would there.
    fn reach(&mut self, extent: &Extent<Value>, how: u64) -> (Value, Option<Value>) {
        let allowed = match how {
            Touch::READS => extent.readable,
            Touch::WRITES => extent.writable,
            _ => self.out.binary(UMin, extent.readable, extent.writable),
        };
        let is_variable = self.out.function.as_const(allowed).is_some();
        if self.confined || is_variable || !self.checks(Kind::Access) || self.is_trusted(extent) {
            return (allowed, None);
        }
        let flag = self.out.binary_const(And, extent.object, id::GLOBAL.into());
        let is_buffer = self.out.compare_const(Compare::Ne, flag, 0);
        let size = self.out.binary(UMax, extent.readable, extent.writable);
        let reach = self.out.select(is_buffer, size, allowed);
        (reach, Some(self.out.compare(Compare::Eq, reach, allowed)))
    }

    pub(super) fn access(&mut self, value: Value, inst: &Inst) -> Value {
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
        let has_poison = self.may_have_shadow(&side) && !inst.ty.is_void();
        // Before OpenCL C 2.0, a volatile read was the only way to spell a relaxed atomic load.
        let is_peek = self.peeks.contains(value) || matches!(inst.op, Op::Load(access) if access.volatile);
        let types = [inst.ty, poison::type_for(inst.ty), Type::I32];
        let types = &types[..if has_poison { 3 } else { usize::from(!inst.ty.is_void()) }];
        let results = self.guarded(&[side], types, &mut |this| {
            let result = this.out.push(inst.op.clone(), inst.ty, &inst.args);
            this.watch_access(&side, inst, result, is_peek);
            let found = has_poison.then(|| this.load_shadow(&side, ty));
            if how & Touch::WRITES != 0 {
                this.after_write(&side, inst, found);
            }
            let found = found.into_iter().flat_map(|Poison { bits, origin }| [bits, origin]);
            (!inst.ty.is_void()).then_some(result).into_iter().chain(found).collect()
        });
        let Some(&result) = results.first() else { return inst.args[0] };
        if let [_, bits, origin] = results[..] {
            self.poisons.insert(result, Poison { bits, origin });
        }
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
            sides.iter().for_each(|side| this.watch_transfer(side, source.map(|source| source.pointer)));
            this.transfer_shadow(source, &target, Access::aligned(access.align));
            Values::new()
        });
    }

    /// Runs `body` if all the sides are sound. Otherwise reports, and gives zeroes of these types.
    fn guarded(&mut self, sides: &[Side], types: &[Type], body: &mut dyn FnMut(&mut Self) -> Values) -> Values {
        let poisons: Vec<_> = sides.iter().map(|side| self.poison(side.pointer)).collect();
        let poison = self.merge(poisons);
        let is_set = poison.map(|poison| self.out.not(poison.bits));
        let tests = sides.iter().flat_map(|side| self.tests(side).into_iter().chain(side.is_alive));
        let tests: Vec<Value> = tests.chain(is_set).collect();
        let Some(is_sound) = tests.into_iter().reduce(|x, y| self.out.binary(And, x, y)) else { return body(self) };
        let mut run_if = |this: &mut Self, is_sound: Value| {
            this.either(is_sound, Some(false), |this, sound| match sound {
                true => body(this),
                false => types.iter().map(|&ty| this.out.constant(ty, 0)).collect(),
            })
        };
        // One test for the whole vector keeps the test of each lane out of the usual path.
        let rights = sides.iter().filter_map(|side| side.is_allowed);
        let is_faultless = rights.fold(is_sound, |x, y| self.out.binary(And, x, y));
        let all_are_sound = self.out.push(Op::Simd(Simd::InAllLanes), Type::BOOL, &[is_faultless]);
        let lanes_to_run = |this: &mut Self, all: bool| {
            if all {
                return this.out.constant(Type::BOOL, 1);
            }
            let is_faulty = this.out.not(is_faultless);
            this.when(is_faulty, false, |this| this.report_fault(sides, poison));
            is_sound
        };
        // A body that is only the access is worth a copy without a mask.
        if self.checks.only_test() {
            return self.either(all_are_sound, Some(false), |this, all| {
                let runs = lanes_to_run(this, all);
                run_if(this, runs)
            });
        }
        let runs = self.either(all_are_sound, Some(false), |this, all| [lanes_to_run(this, all)][..].into())[0];
        run_if(self, runs)
    }

    /// The conditions for a sound access that are not known to hold.
    fn tests(&mut self, side: &Side) -> Values {
        let Side { extent, bytes, reach: size, .. } = *side;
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

    fn report_fault(&mut self, sides: &[Side], address: Option<Poison>) {
        let no = self.out.constant(Type::BOOL, 0);
        self.either(address.map_or(no, |poison| poison.bits), None, |this, is_unset| {
            match address.filter(|_| is_unset) {
                Some(poison) => this.report_unset(poison.origin, Use::Address),
                None => sides.iter().for_each(|side| this.report_access(side)),
            }
            Values::new()
        });
    }

    fn report_access(&mut self, side: &Side) {
        let bytes = self.out.binary_const(UMin, side.bytes, u64::MAX >> Touch::BYTES);
        let bytes = self.out.binary_const(Shl, bytes, Touch::BYTES.into());
        let mut touch = self.out.binary_const(Or, bytes, u64::from(side.align.ilog2()) << Touch::ALIGN | side.how);
        if let Some(is_alive) = side.is_alive {
            let dangling = self.out.binary_const(Or, touch, Touch::DANGLES);
            touch = self.out.select(is_alive, touch, dangling);
        }
        self.report(CheckCall::BadAccess, &[side.extent.object, side.extent.offset, touch]);
    }

    /// `found` is the poison of what an atomic read.
    fn after_write(&mut self, side: &Side, inst: &Inst, found: Option<Poison>) {
        let x = inst.args[if inst.op == Op::Atomic(Atomic::CompareExchange) { 2 } else { 1 }];
        if self.out.ty(x).is_ptr() {
            self.expose(x, Some(side.pointer));
        }
        match inst.op {
            Op::Store(_) | Op::Atomic(Atomic::Store | Atomic::Exchange) => self.store_shadow(side, x),
            _ => self.update_shadow(side, x, found),
        }
    }
}
