//! What goes into the trace: accesses to memory that work-items share, barriers, fences and async copies.

use lanecl_abi::check::catalogue::{Extent, id};
use lanecl_abi::check::trace::{Event, Tag};
use lanecl_abi::check::{Kind, Touch};
use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::loops;
use rustc_hash::FxHashMap;

use super::Instrumenter;
use super::access::Side;

/// A struct of up to this many words is traced with its value.
const MOST_COPIED_WORDS: u64 = 16;

/// Whether all of a work-group must get to an operation together. `meeting` are the functions that have such a one.
pub fn is_meeting(op: &Op, meeting: &EntitySet<FunctionId>) -> bool {
    matches!(op, Op::Barrier | Op::Hint(Hint::AsyncCopy)) || op.callee().is_some_and(|callee| meeting.contains(callee))
}

/// Counts the rounds of each loop in which work-items meet. For the blocks in those, gives a hash of the counts.
pub fn count_rounds(function: &mut Function, meeting: &EntitySet<FunctionId>) -> FxHashMap<Block, Value> {
    let (forest, mut rounds) = (loops::canonicalise(function), FxHashMap::default());
    for index in 0..forest.loops.len() {
        let mut insts = forest.blocks(index).iter().flat_map(|&block| &function[block].body);
        if !insts.any(|&value| is_meeting(&function[value].op, meeting)) {
            continue;
        }
        let round = function.add_param(forest.loops[index].header, Type::I32);
        let outer = rounds.get(&forest.preheader(index)).copied().unwrap_or_else(|| function.constant(Type::I32, 0));
        for (block, op, x, bits) in
            [(forest.preheader(index), Mul, outer, 0x9e37_79b1), (forest.latch(index), Add, round, 1)]
        {
            let passed = Builder::new(function, block).binary_const(op, x, bits);
            function[block].end.edges_mut()[0].args.push(passed);
        }
        rounds.extend(forest.blocks(index).iter().map(|&block| (block, round)));
    }
    rounds
}

impl Instrumenter<'_> {
    /// Adds a field of a few bits to a word.
    fn with_field(&mut self, word: Value, field: Value, bits: u32, position: u32) -> Value {
        let field = self.out.resize(field, Type::I64, false);
        let field = self.out.binary_const(And, field, (1 << bits) - 1);
        let field = self.out.binary_const(Shl, field, position.into());
        self.out.binary(Or, word, field)
    }

    fn label(&mut self, event: Event) -> Value {
        let (label, site) = (self.out.constant(Type::I64, Tag::of(event).into()), self.site());
        self.with_field(label, site, Tag::SITE_BITS, 0)
    }

    fn append(&mut self, key: Value, label: Value, bytes: u64, value: Option<Value>) {
        // The id is put in once the layout is known.
        let args = [key, label, self.out.constant(Type::I32, bytes), self.out.constant(Type::I64, 0)];
        self.out.push(Op::Simd(Simd::Trace), Type::VOID, &Vec::from_iter(args.into_iter().chain(value)));
    }

    fn append_operands(&mut self, operands: &[Value]) {
        for (position, &operand) in (0..).zip(operands) {
            let label = self.out.constant(Type::I64, (Tag::of(Event::Operand) | position).into());
            self.append(operand, label, 0, None);
        }
    }

    /// Traces an access if its object is watched. `describe` gives the label, and the value that is written.
    fn watch(&mut self, side: &Side, mut describe: impl FnMut(&mut Self) -> (Value, Option<Value>)) {
        let is_exempt = match self.out.ty(side.pointer).space() {
            Some(Space::Private) => true,
            // An image's descriptor has the id of its pixels.
            Some(Space::Constant) => self.in_library,
            _ => self.copies_async,
        };
        if !self.checks.traces_accesses() || is_exempt {
            return;
        }
        let is_watched = self.has_bits(side.extent.object, id::WATCHED.into());
        self.when(is_watched, false, |this| {
            let ((label, value), is_global) = (describe(this), this.is_global(side));
            let is_local = this.out.not(is_global);
            let label = this.with_field(label, is_local, 1, Tag::LOCAL);
            let label = this.with_field(label, side.extent.object, 32, 32);
            let bytes = this.out.function.as_const(side.bytes).filter(|&bytes| (1..=u16::MAX.into()).contains(&bytes));
            if bytes.is_none() {
                this.append_operands(&[side.bytes]);
            }
            this.append(side.pointer, label, bytes.unwrap_or(0), value);
        });
    }

    fn atomic_label(&mut self, event: Event, order: Value, scope: Value) -> Value {
        let label = self.label(event);
        let label = self.with_field(label, order, 3, Tag::ORDER);
        self.with_field(label, scope, 3, Tag::SCOPE)
    }

    /// `is_peek` is for a load that counts as a relaxed atomic.
    pub(super) fn watch_access(&mut self, side: &Side, inst: &Inst, result: Value, is_peek: bool) {
        self.watch(side, |this| match (&inst.op, &inst.args[..]) {
            (Op::Load(_), _) if is_peek => {
                let [order, scope] =
                    [abi::order::RELAXED, abi::scope::DEVICE].map(|it| this.out.constant(Type::I32, it.into()));
                (this.atomic_label(Event::AtomicRead, order, scope), None)
            }
            (&Op::Atomic(op), &[.., order, scope]) => {
                let mut label = |event: Event| this.atomic_label(event, order, scope);
                let label = match op {
                    Atomic::Load => label(Event::AtomicRead),
                    Atomic::Store => label(Event::AtomicWrite),
                    Atomic::CompareExchange => {
                        let [swapped, failed] = [Event::AtomicUpdate, Event::AtomicRead].map(label);
                        let succeeds = this.out.compare(Compare::Eq, result, inst.args[1]);
                        this.out.select(succeeds, swapped, failed)
                    }
                    _ => label(Event::AtomicUpdate),
                };
                (label, None)
            }
            (Op::Store(_), &[_, x]) => {
                let value = if this.out.ty(x).is_ptr() { this.out.cast(Cast::PtrToInt, x, Type::I64) } else { x };
                (this.label(Event::Write), Some(value))
            }
            _ => (this.label(Event::Read), None),
        });
    }

    /// One side of a copy or a fill, which has been carried out.
    pub(super) fn watch_transfer(&mut self, side: &Side, source: Option<Value>) {
        self.watch(side, |this| {
            if side.how == Touch::READS {
                return (this.label(Event::Read), None);
            }
            let bytes = this.out.function.as_const(side.bytes).filter(|bytes| bytes % 4 == 0);
            let words = bytes.map(|bytes| bytes / 4).filter(|words| (1..=MOST_COPIED_WORDS).contains(words));
            let value =
                words.zip(source).map(|(words, source)| this.out.load(Type::I32.with_lanes(words as u16), source));
            (this.label(Event::Write), value)
        });
    }

    /// Called as the work-item comes out of a barrier or a fence.
    pub(super) fn trace_ordering(&mut self, inst: &Inst) {
        let finds_races = self.checks(Kind::DataRace);
        let (label, flags, scope) = match (&inst.op, &inst.args[..]) {
            (Op::Barrier, &[flags, scope]) if self.watches_meetings() => (self.label(Event::Barrier), flags, scope),
            (Op::SubGroup(SubGroup::Barrier), &[flags, scope]) if finds_races => {
                (self.label(Event::SubGroupBarrier), flags, scope)
            }
            (Op::Fence, &[flags, order, scope]) if finds_races => {
                (self.atomic_label(Event::Fence, order, scope), flags, scope)
            }
            _ => return,
        };
        let trail = self.trail(true);
        let key = self.out.binary_const(And, trail, !0 << 32);
        let key = self.with_field(key, flags, 8, 0);
        let key = self.with_field(key, scope, 8, 8);
        self.append(key, label, 0, None);
    }

    fn watches_meetings(&self) -> bool {
        self.checks(Kind::DataRace) || self.checks(Kind::BarrierDivergence)
    }

    /// Gives the copy's event: the one that it was given, or else one that only this call in this round has.
    pub(super) fn async_copy(&mut self, args: &[Value]) -> Value {
        if !self.checks.traces() {
            return args[6];
        }
        let trail = self.trail(true);
        let (own, is_first) =
            (self.out.binary_const(Or, trail, 1 << 31), self.out.compare_const(Compare::Eq, args[6], 0));
        let event = self.out.select(is_first, own, args[6]);
        let extents = [self.extent(args[0]), self.extent(args[1])];
        let rooms = [self.room(extents[0], extents[0].writable), self.room(extents[1], extents[1].readable)];
        self.append_operands(&[&args[..6], &[event], &rooms].concat());
        let (label, is_global) = (self.label(Event::AsyncCopy), self.has_bits(extents[0].object, id::GLOBAL.into()));
        let is_local = self.out.not(is_global);
        let label = self.with_field(label, is_local, 1, Tag::LOCAL);
        self.append(trail, label, 0, None);
        event
    }

    /// How many bytes lie from a pointer to the end of its object, if that is watched.
    fn room(&mut self, extent: Extent<Value>, size: Value) -> Value {
        let passed = self.out.binary(UMin, extent.offset, size);
        let (room, none) = (self.out.binary(Sub, size, passed), self.out.constant(Type::I64, 0));
        let is_watched = self.has_bits(extent.object, id::WATCHED.into());
        self.out.select(is_watched, room, none)
    }

    pub(super) fn async_wait(&mut self, event: Value) {
        if self.watches_meetings() {
            self.append_operands(&[event]);
            let (trail, label) = (self.trail(true), self.label(Event::AsyncWait));
            self.append(trail, label, 0, None);
        }
    }
}
