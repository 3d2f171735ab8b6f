//! Addresses, and loads whose value is already known.
//!
//! An address keeps its constant offset outermost, so that neighbours share a base and the machine adds it free.

use lanecl_ir::*;

use super::Simplifier;
use crate::analysis::alias::{Location, base_and_offset};
use crate::eval;

/// How many loads and stores are remembered.
const REMEMBERED: usize = 32;
/// An offset this small cannot take an index into a small object round the end of 32 bits.
const NEAR: i64 = crate::SMALL / 16;

/// A value that memory is known to hold.
pub(super) struct Held {
    pointer: Value,
    location: Location,
    value: Value,
}

impl Simplifier<'_> {
    fn ptr_add(&mut self, pointer: Value, index: Value, scale: i64) -> Value {
        self.emit(Op::PtrAdd(scale), self.ty(pointer), &[pointer, index])
    }

    fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.function.constant(Type::I64, bytes as u64);
        self.ptr_add(pointer, bytes, 1)
    }

    pub(super) fn address(&mut self, pointer: Value, index: Value, scale: i64) -> Option<Value> {
        let ty = self.ty(pointer);
        if ty.is_vector() {
            return None;
        }
        if let Some(named) =
            self.operand(pointer, &Op::Cast(Cast::Space)).filter(|_| ty.space() == Some(Space::Generic))
        {
            let moved = self.ptr_add(named, index, scale);
            return Some(self.cast(Cast::Space, moved, ty));
        }
        let inner = &self.function[pointer];
        let inner = (inner.op == Op::PtrAdd(1)).then(|| (inner.args[0], self.function.as_const(inner.args[1])));
        match (self.known(index).map(|index| scale.wrapping_mul(index as i64)), inner) {
            (Some(0), _) => Some(pointer),
            (Some(bytes), Some((base, Some(first)))) => Some(self.offset(base, bytes.wrapping_add(first as i64))),
            (Some(bytes), _) => (scale != 1).then(|| self.offset(pointer, bytes)),
            (None, Some((base, Some(bytes)))) => {
                let moved = self.ptr_add(base, index, scale);
                Some(self.offset(moved, bytes as i64))
            }
            (None, _) => self.open_index(pointer, index, scale),
        }
    }

    /// Moves a constant factor or addend out of an index.
    fn open_index(&mut self, pointer: Value, index: Value, scale: i64) -> Option<Value> {
        if let Some((inner, factor)) = self.with_const(index, Binary::Mul) {
            return Some(self.ptr_add(pointer, inner, scale.wrapping_mul(factor as i64)));
        }
        let is_word = |narrow: &Value| self.ty(*narrow) == Type::I32;
        let small = self.facts.small_objects && scale != 0;
        if let Some(narrow) = self.operand(index, &Op::Cast(Cast::ZExt)).filter(is_word).filter(|_| small) {
            let index = self.cast(Cast::SExt, narrow, Type::I64);
            return Some(self.ptr_add(pointer, index, scale));
        }
        let (inner, addend) = match self.operand(index, &Op::Cast(Cast::SExt)).filter(is_word) {
            Some(sum) if small => {
                // Dropping the source's promise gives neighbouring addresses one base.
                let promised =
                    self.operands(sum, Binary::Add).filter(|_| self.function[sum].op != Op::Binary(Binary::Add));
                let (inner, addend) = self
                    .without_near_addend(sum, 0)
                    .or_else(|| promised.map(|(x, y)| (self.binary(Binary::Add, x, y), 0)))?;
                (self.cast(Cast::SExt, inner, Type::I64), addend)
            }
            Some(sum) if matches!(self.function[sum].op, Op::NoWrap(_)) => {
                let (inner, addend) = self.with_near_addend(sum)?;
                (self.cast(Cast::SExt, inner, Type::I64), addend)
            }
            Some(_) => return None,
            None => self.without_near_addend(index, 0)?,
        };
        let moved = self.ptr_add(pointer, inner, scale);
        Some(self.offset(moved, scale.wrapping_mul(addend)))
    }

    /// A far addend stays inside its index, or what is left would no longer be an index into a small object.
    fn with_near_addend(&self, sum: Value) -> Option<(Value, i64)> {
        let (inner, bits) = self.with_const(sum, Binary::Add)?;
        Some((inner, self.ty(sum).signed(bits))).filter(|(_, addend)| (-NEAR..NEAR).contains(addend))
    }

    /// A sum less a near constant that is one of its terms at any depth, and that constant.
    fn without_near_addend(&mut self, sum: Value, depth: u32) -> Option<(Value, i64)> {
        const DEEPEST: u32 = 3;
        if let Some(found) = self.with_near_addend(sum) {
            return Some(found);
        }
        let is_promised = |narrow: &Value| matches!(self.function[*narrow].op, Op::NoWrap(_));
        if let Some(narrow) = self.operand(sum, &Op::Cast(Cast::SExt)).filter(is_promised) {
            let (inner, addend) = self.with_near_addend(narrow)?;
            return Some((self.cast(Cast::SExt, inner, self.ty(sum)), addend));
        }
        let (x, y) = self.operands(sum, Binary::Add).filter(|_| depth < DEEPEST)?;
        let ((rest, addend), other) = [(x, y), (y, x)]
            .into_iter()
            .find_map(|(term, other)| Some((self.without_near_addend(term, depth + 1)?, other)))?;
        Some((self.binary(Binary::Add, rest, other), addend))
    }

    /// Keeps an instruction that is not pure, unless its result is known. Gives what stands for it.
    pub(super) fn memory(&mut self, value: Value) -> Value {
        use Op::*;
        if matches!(self.function[value].op, Load(_) | Store(_) | Atomic(_))
            && self.ty(self.function[value].args[0]).space() == Some(Space::Generic)
            && let Some(named) = self.operand(self.function[value].args[0], &Cast(lanecl_ir::Cast::Space))
        {
            self.function[value].args[0] = named;
        }
        let Inst { op, ty, args, .. } = self.function[value].clone();
        match op {
            Load(access) if !access.volatile => {
                let held = self.held.iter().find(|held| held.pointer == args[0] && self.ty(held.value) == ty);
                if let Some(known) = held.map(|held| held.value).or_else(|| self.constant_at(args[0], ty)) {
                    return known;
                }
                self.remember(args[0], value);
            }
            Store(access) if !access.volatile => {
                let written = Location::new(self.function, args[0], self.ty(args[1]));
                self.held.retain(|held| !held.location.may_overlap(&written, self.facts));
                self.remember(args[0], args[1]);
            }
            _ if op.has_effect() => self.held.clear(),
            _ => {}
        }
        self.function[self.block].body.push(value);
        value
    }

    fn remember(&mut self, pointer: Value, value: Value) {
        if self.held.len() == REMEMBERED {
            self.held.remove(0);
        }
        self.held.push(Held { pointer, location: Location::new(self.function, pointer, self.ty(value)), value });
    }

    /// What a load finds in a constant global.
    fn constant_at(&mut self, pointer: Value, ty: Type) -> Option<Value> {
        let (base, offset) = base_and_offset(self.function, pointer);
        let Op::GlobalAddr(id) = self.function[base].op else { return None };
        let global = &self.facts.globals[id];
        let fixed = global.space == Space::Constant && global.linkage != Linkage::Import && global.addresses.is_empty();
        let start = usize::try_from(offset)
            .ok()
            .filter(|&start| fixed && start as u64 + u64::from(ty.bytes()) <= global.size)?;
        let bytes: Vec<u8> =
            (start..start + ty.bytes() as usize).map(|at| *global.bytes.get(at).unwrap_or(&0)).collect();
        Some(eval::from_bytes(self.function, ty, &bytes))
    }
}
