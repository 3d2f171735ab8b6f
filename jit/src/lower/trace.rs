//! Appending a record to the checker's trace.

use lanecl_abi::check::trace::{HEADER_WORDS, Shape};
use lanecl_abi::{CheckCall, HostCall};
use lanecl_ir::*;
use lanecl_opt::ssa;

use super::services::{HOST_POINTER, call_host};
use crate::env::{Env, word};

/// A record, but for its keys.
#[derive(Clone, Copy)]
pub struct Record {
    pub lanes: u16,
    /// A bit for each lane.
    pub active: Value,
    pub item: Value,
    pub label: Value,
    pub bytes: u16,
    /// Each lane's in turn.
    pub values: Option<Value>,
}

/// The lanes' keys, each an `i64`.
pub enum Keys {
    Strided(Value, i16),
    Listed(Value),
}

impl Record {
    pub fn append(self, out: &mut Builder, keys: Keys) {
        let trace = Env::Word(word::TRACE).read(out, HOST_POINTER);
        let start = out.load(HOST_POINTER, trace);
        let mut words = 0;
        let mut put = |out: &mut Builder, value: Value| {
            let place = out.offset(start, 8 * i64::from(words));
            out.store(place, value);
            words += out.ty(value).bytes().div_ceil(8);
        };
        let (first, stride, listed) = match keys {
            Keys::Strided(first, stride) => (first, stride, None),
            Keys::Listed(keys) => (out.constant(Type::I64, 0), 0, Some(keys)),
        };
        let tail = [self.values, listed];
        let length = tail.iter().flatten().map(|&part| out.ty(part).bytes().div_ceil(8) as u16).sum::<u16>();
        let [values, keys] = tail.map(|part| part.map_or(0, |_| self.lanes as u8));
        let shape = Shape { words: HEADER_WORDS as u16 + length, bytes: self.bytes, stride, keys, values };
        let header = [first, self.active, self.item, self.label, out.constant(Type::I64, shape.to_bits())];
        header.into_iter().chain(tail.into_iter().flatten()).for_each(|part| put(out, part));
        let next = out.offset(start, 8 * i64::from(shape.words));
        out.store(trace, next);
        drain_if_full(out, trace, next);
    }
}

fn drain_if_full(out: &mut Builder, trace: Value, next: Value) {
    let place = out.offset(trace, 8);
    let (limit, cold) = (out.load(HOST_POINTER, place), out.function[out.block].cold);
    let [full, after] = [true, cold].map(|cold| out.function.blocks.push(BlockData { cold, ..BlockData::default() }));
    let has_room = out.compare(Compare::ULt, next, limit);
    out.branch(has_room, after, full);
    out.block = full;
    let context = Env::Context.read(out, HOST_POINTER);
    call_host(out, HostCall::Check(CheckCall::Drain), Type::VOID, &[context]);
    out.jump(after, &[]);
    out.block = after;
}

/// The size that a `trace` instruction gives.
pub fn bytes_of(function: &Function, inst: &Inst) -> u16 {
    function.as_const(inst.args[2]).expect("the size is a constant") as u16
}

/// For code on one lane, which the vectoriser does not see.
pub fn expand(function: &mut Function) {
    ssa::expand_insts(function, |out, value| {
        let inst = Some(&out.function[value]).filter(|inst| inst.op == Op::Simd(Simd::Trace))?.clone();
        let (bytes, active) = (bytes_of(out.function, &inst), out.constant(Type::I64, 1));
        let record = Record {
            lanes: 1,
            active,
            item: inst.args[3],
            label: inst.args[1],
            bytes,
            values: inst.args.get(4).copied(),
        };
        let key = out.cast(Cast::PtrToInt, inst.args[0], Type::I64);
        record.append(out, Keys::Strided(key, 0));
        Some(value)
    });
}
