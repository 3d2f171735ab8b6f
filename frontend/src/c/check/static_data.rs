//! Addresses and contents that are known before the program runs.

use super::{Checker, fold};
use crate::Scalar;
use crate::c::ast::{Bits, Data, ExprId, ExprKind, Initializer, ObjectId, Operator, Storage};
use crate::c::types::Type;

/// An initialiser may set no byte past this offset.
pub const MAX_DATA: u64 = 1 << 28;

/// A displacement from an object, or from address 0.
type Address = (Option<ObjectId>, i64);

impl Checker<'_> {
    /// Where an lvalue is.
    fn location(&self, place: ExprId) -> Option<Address> {
        match self.program[place].kind {
            ExprKind::Object(id) => Some((Some(id), 0)),
            ExprKind::Deref(pointer) => self.address(pointer),
            ExprKind::Member(record, offset) => {
                self.location(record).map(|(object, at)| (object, at.wrapping_add(offset as i64)))
            }
            _ => None,
        }
    }

    /// What a pointer, or an integer as wide as one, points to.
    fn address(&self, value: ExprId) -> Option<Address> {
        if !matches!(self.ty(value), Type::Pointer(_) | Type::Number(Scalar::Long | Scalar::ULong, 1)) {
            return None;
        }
        let displace = |base: ExprId, index, scale: i64| {
            let step = (self.bits(index)?[0] as i64).wrapping_mul(scale);
            self.address(base).map(|(object, at)| (object, at.wrapping_add(step)))
        };
        match self.program[value].kind {
            ExprKind::Constant(ref bits) => Some((None, bits[0] as i64)),
            ExprKind::AddressOf(place) => self.location(place),
            ExprKind::Convert(inner) => self.address(inner),
            ExprKind::PointerAdd(pointer, index, scale) => displace(pointer, index, scale),
            ExprKind::Binary(operator @ (Operator::Add | Operator::Sub), x, y)
                if matches!(self.program[x].kind, ExprKind::Convert(_)) =>
            {
                displace(x, y, if operator == Operator::Add { 1 } else { -1 })
            }
            _ => None,
        }
    }

    /// The address of an lvalue that is in no object, as in the usual definition of `offsetof`.
    pub(super) fn absolute_address(&self, place: ExprId) -> Option<u64> {
        self.location(place).filter(|(object, _)| object.is_none()).map(|(_, at)| at as u64)
    }

    /// The unchanging data that holds an lvalue, and the lvalue's offset in it.
    fn constant_storage(&self, place: ExprId) -> Option<(&Data, u64)> {
        let (object, at) = self.location(place)?;
        let object = &self.program[object?];
        let data = object.data.as_deref().filter(|_| object.ty.is_read_only() && !object.ty.qualifiers.is_volatile)?;
        let types = &self.program.types;
        // A faulty read is left for checked mode to find.
        let at =
            u64::try_from(at).ok().filter(|at| at.is_multiple_of(types.align_of(self.program[place].ty).into()))?;
        (at + types.size(self.ty(place))? <= types.size(object.ty.ty)?).then_some((data, at))
    }

    /// The value of a scalar or vector lvalue that never changes.
    pub(super) fn read_constant(&self, place: ExprId) -> Option<Bits> {
        let ty = self.ty(place);
        if let ExprKind::Swizzle(vector, ref lanes) = self.program[place].kind {
            let bits = self.read_constant(vector)?;
            return lanes.iter().map(|&lane| bits.get(usize::from(lane)).copied()).collect();
        }
        if !self.program[place].ty.is_read_only() || !matches!(ty, Type::Number(..) | Type::Sampler) {
            return None;
        }
        let (data, at) = self.constant_storage(place).filter(|(data, _)| data.addresses.is_empty())?;
        Some(fold::from_bytes(data.bytes.get(at as usize..).unwrap_or_default(), ty))
    }

    /// The data that an initialiser gives, or its first part that is not constant.
    pub fn static_data(&self, parts: &Initializer) -> Result<Data, ExprId> {
        let mut data = Data::default();
        self.write_parts(&mut data, 0, parts)?;
        Ok(data)
    }

    fn write_parts(&self, data: &mut Data, start: u64, parts: &Initializer) -> Result<(), ExprId> {
        for &(offset, value) in parts {
            let at = start + offset;
            let end = at + self.program.types.size(self.ty(value)).unwrap_or(0);
            if end > MAX_DATA {
                return Err(value);
            }
            // A designator has gone back, perhaps over a pointer.
            if at < data.bytes.len() as u64 {
                data.addresses.retain(|&(pointer, ..)| pointer + 8 <= at || pointer >= end);
            }
            data.bytes.resize(data.bytes.len().max(end as usize), 0);
            let target = &mut data.bytes[at as usize..end as usize];
            target.fill(0);
            match self.program[value].kind {
                ExprKind::Constant(ref bits) => {
                    target.iter_mut().zip(fold::to_bytes(bits, self.ty(value))).for_each(|(to, byte)| *to = byte);
                }
                ExprKind::Load(place) => match &self.program[place].kind {
                    ExprKind::Literal(_, inner) => self.write_parts(data, at, inner)?,
                    _ => {
                        let (source, from) = self.constant_storage(place).ok_or(value)?;
                        target.iter_mut().zip(source.bytes.iter().skip(from as usize)).for_each(|(to, b)| *to = *b);
                        let inside = source.addresses.iter().filter(|a| a.0 >= from && a.0 + 8 <= from + end - at);
                        data.addresses.extend(inside.map(|&(offset, to, addend)| (offset - from + at, to, addend)));
                    }
                },
                _ => match self.address(value) {
                    Some((Some(object), addend)) if self.has_one_address(object) => {
                        data.addresses.push((at, object, addend));
                    }
                    _ => return Err(value),
                },
            }
        }
        Ok(())
    }

    fn has_one_address(&self, id: ObjectId) -> bool {
        let object = &self.program[id];
        object.storage != Storage::Automatic
            && matches!(object.ty.space(), crate::Space::Global | crate::Space::Constant)
    }
}
