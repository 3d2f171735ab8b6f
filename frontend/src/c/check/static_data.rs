//! Addresses and contents that are known before the program runs.

use std::collections::BTreeMap;

use super::{Checker, fold};
use crate::Scalar;
use crate::c::ast::{Bits, Data, ExprId, ExprKind, Initializer, ObjectId, Operator, Storage};
use crate::c::diagnostics::Result;
use crate::c::source::Pos;
use crate::c::types::Type;

/// An initialiser may set no byte past this offset.
const MAX_DATA: u64 = 1 << 28;
/// Nor may those of a unit together set more than this.
const MAX_DATA_OF_UNIT: u64 = 1 << 32;
/// What a pointer takes in an initial value, here and in the IR.
const BYTES_PER_ADDRESS: usize = 100;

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
    pub(super) fn address(&self, value: ExprId) -> Option<Address> {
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

    /// The bytes from where a pointer points to the end of a string that never changes.
    pub(super) fn constant_string(&self, pointer: ExprId) -> Option<&[u8]> {
        let (object, at) = self.address(pointer)?;
        let object = Some(&self.program[object?]).filter(|object| object.ty.is_read_only())?;
        object.data.as_ref()?.bytes.get(usize::try_from(at).ok()?..)?.split(|&byte| byte == 0).next()
    }

    /// Whether a static object's initialiser can have this value.
    pub fn is_static_value(&self, value: ExprId) -> bool {
        match self.program[value].kind {
            ExprKind::Constant(_) => true,
            ExprKind::Load(place) => match &self.program[place].kind {
                ExprKind::Literal(_, parts) => parts.iter().all(|&(_, part)| self.is_static_value(part)),
                _ => self.constant_storage(place).is_some(),
            },
            _ => matches!(self.address(value), Some((Some(object), _)) if self.has_one_address(object)),
        }
    }

    /// The data that an initialiser of static values gives to an object of type `ty`.
    pub fn static_data(&mut self, parts: &Initializer, ty: Type, pos: Pos) -> Result<Data> {
        let mut end = self.end_of(parts);
        if let Some((array, offset)) = self.program.types.flexible_array(ty).filter(|&(_, offset)| end > offset) {
            end = offset + (end - offset).next_multiple_of(array.element_size.max(1));
        }
        if end > MAX_DATA {
            return self.error(pos, "the initializer of this object is too large");
        }
        self.count_data(end, pos)?;
        self.cx.take_memory(self.most_addresses(parts), BYTES_PER_ADDRESS, pos)?;
        // The pages that no part sets are never touched.
        let (mut bytes, mut addresses) = (vec![0; end as usize], BTreeMap::new());
        self.write_parts(&mut bytes, &mut addresses, 0, parts);
        Ok(Data { bytes: bytes.into(), addresses })
    }

    /// Counts an initial value against the unit's limit and the host's memory.
    pub fn count_data(&mut self, bytes: u64, pos: Pos) -> Result<()> {
        self.data_bytes += bytes;
        if self.data_bytes > MAX_DATA_OF_UNIT {
            let message = format!("the initializers are too large: the limit is {} GiB in all", MAX_DATA_OF_UNIT >> 30);
            return Err(self.cx.log.fatal(pos, message));
        }
        self.cx.take_memory(bytes as usize, 1, pos)
    }

    /// The offset after the last byte that an initialiser sets.
    pub fn end_of(&self, parts: &Initializer) -> u64 {
        let size = |value| self.program.types.size(self.ty(value)).unwrap_or(0);
        parts.iter().map(|&(offset, value)| offset + size(value)).max().unwrap_or(0)
    }

    fn most_addresses(&self, parts: &Initializer) -> usize {
        let count = |value: ExprId| match self.program[value].kind {
            ExprKind::Constant(_) => 0,
            ExprKind::Load(place) => match &self.program[place].kind {
                ExprKind::Literal(_, inner) => self.most_addresses(inner),
                _ if self.ty(value).is_aggregate() => {
                    self.constant_storage(place).map_or(0, |(data, _)| data.addresses.len())
                }
                _ => 1,
            },
            _ => 1,
        };
        parts.iter().map(|&(_, value)| count(value)).sum()
    }

    fn write_parts(
        &self,
        bytes: &mut [u8],
        addresses: &mut BTreeMap<u64, (ObjectId, i64)>,
        start: u64,
        parts: &Initializer,
    ) {
        for &(offset, value) in parts {
            let at = start + offset;
            let size = self.program.types.size(self.ty(value)).unwrap_or(0);
            // A designator may have gone back over a pointer.
            while let Some((&pointer, _)) = addresses.range(at.saturating_sub(7)..at + size).next().filter(|_| size > 0)
            {
                addresses.remove(&pointer);
            }
            let target = &mut bytes[at as usize..(at + size) as usize];
            target.fill(0);
            match self.program[value].kind {
                ExprKind::Constant(ref bits) => {
                    target.iter_mut().zip(fold::to_bytes(bits, self.ty(value))).for_each(|(to, byte)| *to = byte);
                }
                ExprKind::Load(place) => match (&self.program[place].kind, self.constant_storage(place)) {
                    (ExprKind::Literal(_, inner), _) => self.write_parts(bytes, addresses, at, inner),
                    (_, Some((source, from))) => {
                        target.iter_mut().zip(source.bytes.iter().skip(from as usize)).for_each(|(to, b)| *to = *b);
                        let inside = source.addresses.range(from..from + size.saturating_sub(7));
                        addresses.extend(inside.map(|(&offset, &target)| (offset - from + at, target)));
                    }
                    _ => {}
                },
                _ => addresses.extend(self.address(value).and_then(|(object, addend)| Some((at, (object?, addend))))),
            }
        }
    }

    /// Whether a pointer is to a static object, and so is not null.
    pub(super) fn is_static_address(&self, pointer: ExprId) -> bool {
        self.ty(pointer).is_pointer()
            && matches!(self.address(pointer), Some((Some(id), 0..)) if self.has_one_address(id))
    }

    fn has_one_address(&self, id: ObjectId) -> bool {
        let object = &self.program[id];
        object.storage != Storage::Automatic
            && matches!(object.ty.space(), crate::Space::Global | crate::Space::Constant)
    }
}
