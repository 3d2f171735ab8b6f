//! Initialisers, with designators and elided braces, flattened to values at offsets.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{MAX_NESTING, Parser};
use crate::c::ast::{Data, ExprId, ExprKind, Initializer};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::token::{Kind, Punct};
use crate::c::types::Type;
use crate::c::warning::Warning;

/// A `[first ... last]` designator may cover this many elements.
const MAX_RANGE: u64 = 1 << 20;
/// All the ranges of an initialiser may give it this many parts.
const MAX_PARTS: u64 = 1 << 24;

/// An aggregate that is being filled, and which of its parts comes next.
#[derive(Clone, Copy)]
struct Level {
    ty: Type,
    offset: u64,
    index: u64,
}

/// What the items in one pair of braces have set, for a designator that goes back.
#[derive(Default)]
struct Filled {
    /// The first part that `end` lacks, and the first that `ranges` lacks.
    measured: usize,
    listed: usize,
    end: u64,
    /// The end of each part, by its start.
    ranges: BTreeMap<u64, u64>,
    /// The member of each union that a designator last named, by the union's offset and type.
    members: FxHashMap<(u64, Type), u64>,
}

impl Parser<'_> {
    /// Parses the initialiser of an object. Also gives the object's type, since an array may get its length here.
    pub(super) fn initializer(&mut self, ty: Type) -> Result<(Type, Initializer)> {
        let pos = self.pos();
        let mut parts = Vec::new();
        let outer = self.initialized.replace(ty);
        let length = self.initialize_part(ty, 0, &mut parts);
        self.initialized = outer;
        let length = length?;
        match ty {
            Type::Array(id) if self.check.program.types.array(id).length.is_none() => {
                Ok((self.array_type(self.check.program.types.array(id).element, Some(length), pos)?, parts))
            }
            _ => Ok((ty, parts)),
        }
    }

    /// Parses all of the initialiser of the part at `offset`, and gives the number of elements that it names.
    fn initialize_part(&mut self, ty: Type, offset: u64, parts: &mut Initializer) -> Result<u64> {
        if self.takes_string(ty) {
            return self.string_initializer(ty, offset, parts);
        }
        let pos = self.pos();
        if !self.eat(Punct::LBrace) {
            let value = self.assignment()?;
            parts.push((offset, self.initial_value(value, ty)?));
            return Ok(1);
        }
        let length = self.nested(|this| match ty {
            _ if this.takes_string(ty) => this.string_initializer(ty, offset, parts),
            Type::Record(_) => this.check.size_of(ty, pos).and_then(|_| this.aggregate_items(ty, offset, parts)),
            Type::Array(_) => this.aggregate_items(ty, offset, parts),
            _ if ty.is_vector() => {
                parts.push((offset, this.vector_items(ty, pos)?));
                Ok(1)
            }
            _ if this.peek().is(Punct::RBrace) => {
                this.check.size_of(ty, pos)?;
                parts.push((offset, this.check.constant(0, ty, pos)));
                Ok(1)
            }
            _ => {
                let length = this.initialize_part(ty, offset, parts)?;
                while this.eat(Punct::Comma) && !this.peek().is(Punct::RBrace) {
                    this.excess_item(None)?;
                }
                Ok(length)
            }
        })?;
        self.eat(Punct::Comma);
        self.expect(Punct::RBrace).map(|()| length)
    }

    fn initial_value(&mut self, value: ExprId, ty: Type) -> Result<ExprId> {
        let ty = match ty {
            Type::Atomic(scalar) => Type::Number(scalar, 1),
            Type::AtomicFlag => Type::INT,
            Type::Array(_) => return self.check.error(self.check.pos(value), "an array's initializer needs braces"),
            _ => ty,
        };
        self.check.coerce(value, ty, "initializing")
    }

    /// Whether the next item is just a string, perhaps in parentheses, and `ty` is an array of its characters.
    fn takes_string(&self, ty: Type) -> bool {
        let Type::Array(id) = ty else { return false };
        let Some(element) = self.check.program.types.array(id).element.element().filter(|scalar| scalar.bytes() <= 4)
        else {
            return false;
        };
        let run = |from: usize, kind: Kind| {
            self.tokens[self.at + from..].iter().take_while(|token| token.kind == kind).count()
        };
        let open = run(0, Kind::Punct(Punct::LParen));
        let strings = run(open, Kind::String);
        strings > 0
            && self.check.program.types.array(id).element.is_integer()
            && element.signed_integer() == self.string_character(open)
            && run(open + strings, Kind::Punct(Punct::RParen)) >= open
            && !self.peek_at(2 * open + strings).is(Punct::LBracket)
    }

    fn string_initializer(&mut self, ty: Type, offset: u64, parts: &mut Initializer) -> Result<u64> {
        let pos = self.pos();
        if self.peek().is(Punct::LParen) {
            return self.nested(|this| this.parenthesized(|this| this.string_initializer(ty, offset, parts)));
        }
        let (mut bytes, character) = self.string()?;
        let (given, width) = (bytes.len() as u64, u64::from(character.bytes()));
        let size = self.check.program.types.size(ty).unwrap_or(given);
        // The terminator may be left out.
        if given - width > size {
            self.check.cx.log.warning(Warning::ExcessInitializers, pos, "this string is too long for its array");
        }
        bytes.truncate(size as usize);
        let text = self.check.string(bytes, character, pos);
        parts.push((offset, self.check.load(text)));
        Ok(size / width)
    }

    fn vector_items(&mut self, ty: Type, pos: Pos) -> Result<ExprId> {
        let mut items = Vec::new();
        while !self.peek().is(Punct::RBrace) {
            items.push(self.assignment()?);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.check.vector(ty, items, true, pos)
    }

    /// The type and offset of the part that comes next, unless the aggregate is full.
    fn next_part(&self, level: Level) -> Option<(Type, u64)> {
        let types = &self.check.program.types;
        match level.ty {
            Type::Array(id) => {
                let array = types.array(id);
                let offset = level.offset.saturating_add(level.index.saturating_mul(array.element_size));
                array.length.is_none_or(|length| level.index < length).then_some((array.element, offset))
            }
            Type::Record(id) => {
                let field = types.record(id).fields.get(level.index as usize)?;
                // A flexible array has room only at the end of the whole object.
                let has_room = types.size(field.ty.ty).is_some() || self.initialized == Some(level.ty);
                has_room.then_some((field.ty.ty, level.offset + field.offset))
            }
            _ => None,
        }
    }

    /// Parses the items between the braces of an aggregate.
    fn aggregate_items(&mut self, ty: Type, offset: u64, parts: &mut Initializer) -> Result<u64> {
        // The aggregate itself, then those inside it that designators or elided braces have entered.
        let mut levels = vec![Level { ty, offset, index: 0 }];
        let mut length = 0;
        let mut filled = Filled { measured: parts.len(), listed: parts.len(), ..Filled::default() };
        let mut has_designators = false;
        while !self.peek().is(Punct::RBrace) {
            let (start, pos) = (self.at, self.pos());
            let repeats = self.designators(&mut levels)?;
            has_designators |= self.at > start;
            let first = if has_designators {
                self.clear_replaced(&levels, repeats, &mut filled, parts, pos)
            } else {
                parts.len()
            };
            if self.item(&mut levels, parts)? {
                self.repeat(&mut levels, repeats, first, parts)?;
                length = length.max(levels[0].index + 1);
                self.step(&mut levels);
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        Ok(length)
    }

    /// Zeroes what the next item replaces: another member of a union, and all of a part that it gives as a whole. Gives
    /// the index in `parts` from which a range repeats.
    fn clear_replaced(
        &mut self,
        levels: &[Level],
        repeats: u64,
        filled: &mut Filled,
        parts: &mut Initializer,
        pos: Pos,
    ) -> usize {
        let mut replaces = false;
        for level in levels {
            if matches!(level.ty, Type::Record(id) if self.check.program.types.record(id).is_union)
                && self.next_part(*level).is_some()
                && filled.members.insert((level.offset, level.ty), level.index).unwrap_or(0) != level.index
                && self.is_filled(level.ty, level.offset, 1, filled, parts)
            {
                replaces = true;
                self.push_zeroes(level.ty, level.offset, parts, pos);
                // The zeroes are no item of the source.
                (filled.measured, filled.listed) = (parts.len(), parts.len());
            }
        }
        let first = parts.len();
        if let Some((ty, offset)) = levels.last().and_then(|&level| self.next_part(level))
            && self.is_filled(ty, offset, repeats + 1, filled, parts)
        {
            replaces = true;
            if ty.is_aggregate() && (self.peek().is(Punct::LBrace) || self.takes_string(ty)) {
                self.push_zeroes(ty, offset, parts, pos);
            }
        }
        if replaces {
            self.check.cx.log.warning(Warning::InitializerOverrides, pos, "this item replaces an earlier one");
        }
        first
    }

    /// Whether an earlier item has set a byte of `count` objects at `offset`.
    fn is_filled(&self, ty: Type, offset: u64, count: u64, filled: &mut Filled, parts: &Initializer) -> bool {
        let size = |ty| self.check.program.types.size(ty).unwrap_or(0);
        let ranges = |from: usize| parts[from..].iter().map(|&(at, value)| (at, at + size(self.check.ty(value))));
        let measured = std::mem::replace(&mut filled.measured, parts.len());
        filled.end = ranges(measured).fold(filled.end, |most, (_, end)| most.max(end));
        if offset >= filled.end || size(ty) == 0 {
            return false;
        }
        for (start, end) in ranges(std::mem::replace(&mut filled.listed, parts.len())) {
            filled.ranges.entry(start).and_modify(|longest| *longest = end.max(*longest)).or_insert(end);
        }
        let last = filled.ranges.range(..offset.saturating_add(count.saturating_mul(size(ty)))).next_back();
        last.is_some_and(|(_, &end)| end > offset)
    }

    fn push_zeroes(&mut self, ty: Type, offset: u64, parts: &mut Initializer, pos: Pos) {
        let zeroes = self.check.constant_object("zeroes", ty, Data::default(), pos);
        parts.push((offset, self.check.load(zeroes)));
    }

    /// Parses one item into the next part that can take it, and says whether there was one.
    fn item(&mut self, levels: &mut Vec<Level>, parts: &mut Initializer) -> Result<bool> {
        let mut value = None;
        while let Some((ty, offset)) = levels.last().and_then(|&level| self.next_part(level)) {
            let is_whole = self.peek().is(Punct::LBrace) || self.takes_string(ty) || !ty.is_aggregate();
            if value.is_none() && is_whole {
                return self.initialize_part(ty, offset, parts).map(|_| true);
            }
            // Only the type of an expression says whether it is for a struct or for the struct's first member.
            if value.is_none() && matches!(ty, Type::Record(_)) && self.peek().kind != Kind::String {
                value = Some(self.assignment()?);
            }
            if let Some(value) = value.filter(|&value| !ty.is_aggregate() || self.check.ty(value) == ty) {
                parts.push((offset, self.initial_value(value, ty)?));
                return Ok(true);
            }
            if levels.len() > MAX_NESTING as usize {
                return Err(self.check.cx.log.fatal(self.pos(), "this is nested too deeply"));
            }
            levels.push(Level { ty, offset, index: 0 });
        }
        self.excess_item(value).map(|()| false)
    }

    /// Passes over an item for which the object has no part, unless its `value` has been read.
    fn excess_item(&mut self, value: Option<ExprId>) -> Result<()> {
        let pos = value.map_or(self.pos(), |value| self.check.pos(value));
        let message = "this initializer has more items than its object has parts";
        self.check.cx.log.warning(Warning::ExcessInitializers, pos, message);
        if value.is_none() {
            if self.peek().is(Punct::LBrace) { self.skip_group() } else { _ = self.assignment()? }
        }
        Ok(())
    }

    /// Copies the parts from `first` on into the next `count` elements, for a range.
    fn repeat(&mut self, levels: &mut [Level], count: u64, first: usize, parts: &mut Initializer) -> Result<()> {
        let Some(level) = levels.last_mut().filter(|_| count > 0) else { return Ok(()) };
        let Type::Array(id) = level.ty else { return Ok(()) };
        let (size, pos) = (self.check.program.types.array(id).element_size, self.pos());
        let added = count.saturating_mul((parts.len() - first) as u64);
        if added > MAX_RANGE || parts.len() as u64 + added > MAX_PARTS {
            let message = format!("a range takes at most {MAX_RANGE} numbers, and an initializer's ranges {MAX_PARTS}");
            return self.check.error(pos, message);
        }
        self.check.cx.grow(parts, added as usize, pos)?;
        // Each value is computed once, for the first element.
        let mut copies = parts[first..].to_vec();
        for ((_, value), (_, copy)) in parts[first..].iter_mut().zip(&mut copies) {
            if !self.check.is_static_value(*value) {
                let place = self.check.temporary(self.check.ty(*value), pos);
                *value = self.check.add(ExprKind::Assign(place, *value), self.check.ty(place), self.check.pos(*value));
                *copy = self.check.load(place);
            }
        }
        for step in (1..=count).take(added as usize) {
            parts.extend(copies.iter().map(|&(offset, value)| (offset + step * size, value)));
        }
        level.index += count;
        Ok(())
    }

    /// Moves on from the part just filled, out of each inner aggregate that is then full.
    fn step(&self, levels: &mut Vec<Level>) {
        while let Some(level) = levels.last_mut() {
            level.index = match level.ty {
                Type::Record(id) if self.check.program.types.record(id).is_union => u64::MAX,
                _ => level.index + 1,
            };
            if self.next_part(*level).is_some() || levels.len() == 1 {
                return;
            }
            levels.pop();
        }
    }

    /// Points `levels` at the part that any designators name. Gives how many more elements a final range covers.
    fn designators(&mut self, levels: &mut Vec<Level>) -> Result<u64> {
        let starts = |this: &Self| this.peek().is(Punct::Dot) || this.peek().is(Punct::LBracket);
        // GNU's old `name: value`.
        let is_old = self.peek().kind == Kind::Identifier && self.peek_at(1).is(Punct::Colon);
        if !starts(self) && !is_old {
            return Ok(0);
        }
        let Level { mut ty, mut offset, .. } = levels[0];
        levels.clear();
        loop {
            let pos = self.pos();
            let mut repeats = 0;
            let is_member = is_old || self.advance().is(Punct::Dot);
            match (is_member, ty) {
                (true, Type::Record(id)) => {
                    let name = self.identifier()?;
                    let Some(path) = self.check.program.types.member_path(id, name) else {
                        let message = format!("no member named '{}' in {}", self.check.name(name), self.check.show(ty));
                        return self.check.error(pos, message);
                    };
                    for (index, field) in path.into_iter().rev() {
                        levels.push(Level { ty, offset, index: index as u64 });
                        (ty, offset) = (field.ty.ty, offset + field.offset);
                    }
                }
                (false, Type::Array(_)) => {
                    let first = self.constant_expression()?;
                    let last = if self.eat(Punct::Ellipsis) { self.constant_expression()? } else { first };
                    self.expect(Punct::RBracket)?;
                    let level = |index: i128| Level { ty, offset, index: index as u64 };
                    let fits = 0 <= first && first <= last && last < 1 << 40 && self.next_part(level(last)).is_some();
                    let Some(part) = self.next_part(level(first)).filter(|part| fits && part.1 < 1 << 40) else {
                        return self.check.error(pos, "this designator is outside the array");
                    };
                    levels.push(level(first));
                    ((ty, offset), repeats) = (part, (last - first) as u64);
                }
                _ => return self.check.error(pos, format!("this designator does not suit {}", self.check.show(ty))),
            }
            if repeats > 0
                && ty.is_aggregate()
                && !self.peek_at(usize::from(self.peek().is(Punct::Assign))).is(Punct::LBrace)
            {
                return self.check.error(pos, "a range of aggregates needs their value in braces");
            }
            match starts(self) {
                _ if is_old => return self.expect(Punct::Colon).map(|()| 0),
                true => {}
                false if is_member => return self.expect(Punct::Assign).map(|()| 0),
                // GNU C needs no `=` after an index.
                false => {
                    self.eat(Punct::Assign);
                    return Ok(repeats);
                }
            }
        }
    }
}
