//! Splitting structs and arrays that are only reached at constant offsets into one variable for each piece.

use std::collections::{BTreeMap, BTreeSet};

use lanecl_ir::*;

use crate::analysis;
use crate::analysis::alias::base_and_offset;
use crate::ssa::{self, expand_insts};

/// A longer copy or fill keeps its variable in memory.
const LONGEST_COPY: u64 = 1024;

/// The loads and stores of one variable, as offsets and types.
type Accesses = Vec<(u64, Type)>;

/// Splits and promotes what it can. If there was anything, says whether all the pieces could be promoted.
pub fn split_variables(function: &mut Function) -> Option<bool> {
    let mut found = find_accesses(function);
    if found.iter().all(Option::is_none) {
        return None;
    }
    // A copy is cut to fit the accesses on either side, and that tells the next copy in a chain how to cut.
    const CHAIN: usize = 4;
    let has_copies = function.insts.values().any(|inst| short_copy(function, inst).is_some());
    for round in (0..=CHAIN).filter(|_| has_copies) {
        if cut_copies(function, &found, round == CHAIN) {
            found = find_accesses(function);
        }
    }
    let pieces: Vec<_> = found.into_iter().map(|accesses| Some(Pieces::new(function, &accesses?))).collect();
    expand_insts(function, |builder, value| {
        let inst = &builder.function[value];
        let (variable, offset) = locate(builder.function, *inst.args.first()?)?;
        let pieces = pieces.get(variable.index())?.as_ref()?;
        match (inst.op.clone(), inst.ty, inst.args.get(1).copied()) {
            (Op::Load(_), ty, _) => return Some(pieces.load(builder, offset, ty)),
            (Op::Store(_), _, Some(x)) => pieces.store(builder, offset, x),
            (Op::LifetimeStart, ..) => {
                for &(slot, _) in pieces.0.values() {
                    builder.push(Op::LifetimeStart, Type::VOID, &[slot]);
                }
            }
            (Op::LifetimeEnd, ..) => {}
            // Only a long clear is left by now.
            (Op::Fill(_), ..) => {
                for &(slot, ty) in pieces.0.values() {
                    let zero = builder.constant(ty, 0);
                    builder.store(slot, zero);
                }
            }
            _ => return None,
        }
        Some(value)
    });
    Some(ssa::promote(function))
}

fn locate(function: &Function, pointer: Value) -> Option<(Variable, u64)> {
    if !function.ty(pointer).is_ptr() {
        return None;
    }
    let (base, offset) = base_and_offset(function, pointer);
    match function[base].op {
        Op::VariableAddr(variable) => Some((variable, offset as u64)),
        _ => None,
    }
}

/// The length of a copy or fill that is short and constant.
fn short_copy(function: &Function, inst: &Inst) -> Option<u64> {
    let (Op::Copy(access) | Op::Fill(access)) = inst.op else { return None };
    let known = !access.volatile && (matches!(inst.op, Op::Copy(_)) || function.as_const(inst.args[1]).is_some());
    function.as_const(inst.args[2]).filter(|&bytes| known && bytes <= LONGEST_COPY)
}

/// Whether an instruction zeroes all of a variable that is too long for [`short_copy`].
fn is_long_clear(function: &Function, inst: &Inst) -> bool {
    let (Op::Fill(Access { volatile: false, .. }), &[to, byte, bytes]) = (&inst.op, &inst.args[..]) else {
        return false;
    };
    let size = analysis::variable_at(function, to).map(|variable| function.variables[variable].size);
    function.as_const(byte) == Some(0)
        && size.is_some_and(|size| size > LONGEST_COPY && function.as_const(bytes) == Some(size))
}

/// The accesses of each variable that is used and can be split.
fn find_accesses(function: &Function) -> Vec<Option<Accesses>> {
    let mut found: Vec<Option<Accesses>> = vec![None; function.variables.len()];
    let [mut escapes, mut is_cleared] = [(); 2].map(|()| EntitySet::<Variable>::new());
    for block in cfg::reverse_post_order(function) {
        for (value, inst) in function[block].body.iter().map(|&value| (value, &function[value])) {
            for (position, &arg) in inst.args.iter().enumerate() {
                let Some((variable, offset)) = locate(function, arg) else { continue };
                let (bytes, ty) = match (&inst.op, position) {
                    (Op::Load(access), 0) if !access.volatile => (None, Some(inst.ty)),
                    (Op::Store(access), 0) if !access.volatile => (None, Some(function.ty(inst.args[1]))),
                    (Op::PtrAdd(_) | Op::Cast(Cast::Space), 0) if locate(function, value).is_some() => continue,
                    (Op::LifetimeStart | Op::LifetimeEnd, _) => (Some(0), None),
                    // It becomes a store to every piece, so many of them would be quadratic.
                    _ if is_long_clear(function, inst) && is_cleared.insert(variable) => (Some(0), None),
                    _ => (short_copy(function, inst), None),
                };
                let end = bytes.or(ty.map(|ty| ty.bytes().into())).and_then(|bytes| offset.checked_add(bytes));
                if end.is_none_or(|end| end > function.variables[variable].size) {
                    escapes.insert(variable);
                }
                found[variable.index()].get_or_insert_default().extend(ty.map(|ty| (offset, ty)));
            }
        }
        for (variable, _) in function[block].end.uses().filter_map(|value| locate(function, value)) {
            escapes.insert(variable);
        }
    }
    escapes.iter().for_each(|variable| found[variable.index()] = None);
    found
}

fn int_of(bytes: u64) -> Type {
    Type::new(Scalar::int(8 * bytes as u32).expect("a power of two up to 8"), 1)
}

/// The largest power of two, up to `limit`, that fits in `room` and divides `offset`.
fn chunk(offset: u64, room: u64, limit: u64) -> u64 {
    (1 << room.ilog2()).min(1 << (offset | limit).trailing_zeros()).min(8)
}

/// Turns copies and fills of splittable variables into loads and stores. Unless `blindly`, only those with a guide.
fn cut_copies(function: &mut Function, found: &[Option<Accesses>], blindly: bool) -> bool {
    let by_offset: Vec<Option<BTreeMap<u64, Type>>> =
        found.iter().map(|accesses| Some(accesses.as_ref()?.iter().copied().collect())).collect();
    expand_insts(function, |builder, value| {
        let length = short_copy(builder.function, &builder.function[value])?;
        let inst = builder.function[value].clone();
        let (Op::Copy(access) | Op::Fill(access)) = inst.op else { return None };
        let sides = inst.args[..2].iter().filter_map(|&pointer| locate(builder.function, pointer));
        let sides: Vec<_> =
            sides.filter_map(|(variable, start)| Some((by_offset[variable.index()].as_ref()?, start))).collect();
        let inside = sides.iter().flat_map(|&(accesses, start)| {
            accesses.range(start..start + length).map(move |(&at, &ty)| (at - start, ty))
        });
        let guide: BTreeMap<u64, Type> = inside.filter(|&(at, ty)| at + u64::from(ty.bytes()) <= length).collect();
        if sides.is_empty() || (guide.is_empty() && !blindly) {
            return None;
        }
        let mut offset = 0;
        while offset < length {
            let ty = match guide.range(offset..).next() {
                Some((&at, &ty)) if at == offset => ty,
                next => int_of(chunk(offset, next.map_or(length, |(&at, _)| at) - offset, access.align.max(1).into())),
            };
            let piece = Access::aligned(1 << (offset | u64::from(access.align.max(1))).trailing_zeros());
            let x = match builder.function.as_const(inst.args[1]).filter(|_| matches!(inst.op, Op::Fill(_))) {
                Some(byte) => builder.constant(ty, byte * (u64::MAX / 0xff)),
                None => {
                    let from = builder.offset(inst.args[1], offset as i64);
                    builder.push(Op::Load(piece), ty, &[from])
                }
            };
            let to = builder.offset(inst.args[0], offset as i64);
            builder.push(Op::Store(piece), Type::VOID, &[to, x]);
            offset += u64::from(ty.bytes());
        }
        Some(value)
    })
}

/// The new variables of an old one, by offset. Every access covers a whole number of them.
struct Pieces(BTreeMap<u64, (Value, Type)>);

impl Pieces {
    fn new(function: &mut Function, accesses: &Accesses) -> Self {
        let span = |&(at, ty): &(u64, Type)| [at, at + u64::from(ty.bytes())];
        let mut cuts: BTreeSet<u64> = accesses.iter().flat_map(span).collect();
        let is_cut = |cuts: &BTreeSet<u64>, [start, end]: [u64; 2]| cuts.range(start + 1..end).next().is_some();
        // An access that is cut at all is cut into its lanes, and a lane into powers of two.
        let mut count = 0;
        while std::mem::replace(&mut count, cuts.len()) != cuts.len() {
            for access in accesses {
                let [start, end] = span(access);
                if is_cut(&cuts, [start, end]) {
                    cuts.extend((start..end).step_by(access.1.lane_bytes() as usize));
                    let inner: Vec<u64> = cuts.range(start..=end).copied().collect();
                    cuts.extend(inner.windows(2).map(|pair| pair[0] + (1 << (pair[1] - pair[0]).ilog2())));
                }
            }
        }
        let mut types = BTreeMap::new();
        for access in accesses.iter().filter(|access| !is_cut(&cuts, span(access))) {
            types.entry(access.0).or_insert(access.1);
        }
        for access in accesses.iter().filter(|access| is_cut(&cuts, span(access))) {
            let [start, end] = span(access);
            for (&at, &next) in cuts.range(start..end).zip(cuts.range(start + 1..=end)) {
                let whole_lane = next - at == access.1.lane_bytes().into();
                types.entry(at).or_insert_with(|| if whole_lane { access.1.lane() } else { int_of(next - at) });
            }
        }
        Self(types.into_iter().map(|(at, ty)| (at, (function.add_variable("", ty.bytes().into(), 1), ty))).collect())
    }

    fn covering(&self, offset: u64, ty: Type) -> impl Iterator<Item = (u64, Value, Type)> {
        self.0.range(offset..offset + u64::from(ty.bytes())).map(move |(at, &(slot, ty))| (8 * (at - offset), slot, ty))
    }

    fn load(&self, builder: &mut Builder, offset: u64, ty: Type) -> Value {
        let (slot, held) = self.0[&offset];
        if held.bytes() == ty.bytes() {
            let x = builder.load(held, slot);
            return reinterpret(builder, x, ty);
        }
        if ty.is_vector() {
            let lane = |lane: u16| self.load(builder, offset + u64::from(lane) * u64::from(ty.lane_bytes()), ty.lane());
            let lanes: Vec<Value> = (0..ty.lanes).map(lane).collect();
            return builder.build(&lanes);
        }
        let mut bits = builder.constant(ty.as_int(), 0);
        for (shift, slot, held) in self.covering(offset, ty) {
            let x = builder.load(held, slot);
            let x = reinterpret(builder, x, int_of(held.bytes().into()));
            let x = builder.resize(x, ty.as_int(), false);
            let x = builder.binary_const(Binary::Shl, x, shift);
            bits = builder.binary(Binary::Or, bits, x);
        }
        reinterpret(builder, bits, ty)
    }

    fn store(&self, builder: &mut Builder, offset: u64, x: Value) {
        let (ty, (slot, held)) = (builder.ty(x), self.0[&offset]);
        if held.bytes() == ty.bytes() {
            let x = reinterpret(builder, x, held);
            return builder.store(slot, x);
        }
        if ty.is_vector() {
            for lane in 0..ty.lanes {
                let part = builder.extract(x, lane);
                self.store(builder, offset + u64::from(lane) * u64::from(ty.lane_bytes()), part);
            }
            return;
        }
        let bits = reinterpret(builder, x, ty.as_int());
        for (shift, slot, held) in self.covering(offset, ty) {
            let part = builder.binary_const(Binary::LShr, bits, shift);
            let part = builder.resize(part, int_of(held.bytes().into()), false);
            let part = reinterpret(builder, part, held);
            builder.store(slot, part);
        }
    }
}

/// The same bits as another type of the same size.
fn reinterpret(builder: &mut Builder, x: Value, to: Type) -> Value {
    let from = builder.ty(x);
    if from.is_ptr() && to.is_ptr() {
        return builder.cast(Cast::Space, x, to);
    }
    let bits = if from.is_ptr() { builder.cast(Cast::PtrToInt, x, Type::I64) } else { x };
    let bits = builder.cast(Cast::Bitcast, bits, if to.is_ptr() { Type::I64 } else { to });
    builder.cast(Cast::IntToPtr, bits, to)
}
