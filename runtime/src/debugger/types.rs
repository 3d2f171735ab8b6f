//! A function's types in DWARF.

use gimli::write::{AttributeValue, Unit, UnitEntryId};
use gimli::{DwAt, DwTag, constants::*};
use lanecl_ir::debug::{Encoding, SourceType};

/// Adds an entry below `parent`. It has no name if that is empty.
pub(super) fn add(unit: &mut Unit, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
    let id = unit.add(parent, tag);
    if !name.is_empty() {
        unit.get_mut(id).set(DW_AT_name, AttributeValue::String(name.replace('\0', "").into()));
    }
    id
}

/// The entries of a function's types, by their numbers. `void` has none.
pub(super) struct Entries(Vec<Option<UnitEntryId>>);

impl Entries {
    /// All are declared first, since types may refer to each other.
    pub(super) fn new(unit: &mut Unit, types: &[SourceType]) -> Self {
        let declare = |ty: &SourceType| {
            let (tag, name) = match ty {
                SourceType::Void => return None,
                SourceType::Number { name, .. } => (DW_TAG_base_type, &**name),
                SourceType::Vector { name, .. } => (DW_TAG_typedef, &**name),
                SourceType::Pointer(_) => (DW_TAG_pointer_type, ""),
                SourceType::Array { .. } => (DW_TAG_array_type, ""),
                SourceType::Record { name, is_union: true, .. } => (DW_TAG_union_type, &**name),
                SourceType::Record { name, .. } => (DW_TAG_structure_type, &**name),
            };
            Some(add(unit, unit.root(), tag, name))
        };
        let entries = Self(types.iter().map(declare).collect());
        for (id, ty) in entries.0.iter().zip(types) {
            id.iter().for_each(|&id| entries.define(unit, id, ty));
        }
        entries
    }

    pub(super) fn set_type(&self, unit: &mut Unit, id: UnitEntryId, ty: usize) {
        self.0[ty].into_iter().for_each(|ty| unit.get_mut(id).set(DW_AT_type, AttributeValue::UnitRef(ty)));
    }

    fn define(&self, unit: &mut Unit, id: UnitEntryId, ty: &SourceType) {
        match *ty {
            SourceType::Void => {}
            SourceType::Number { encoding, bytes, .. } => {
                set_number(unit, id, DW_AT_byte_size, bytes.into());
                unit.get_mut(id).set(DW_AT_encoding, AttributeValue::Encoding(dwarf_encoding(encoding)));
            }
            SourceType::Vector { element, lanes, bytes, .. } => {
                let array = unit.add(unit.root(), DW_TAG_array_type);
                self.define(unit, array, &SourceType::Array { element, length: lanes.into() });
                set_number(unit, array, DW_AT_byte_size, bytes.into());
                unit.get_mut(array).set(DW_AT_GNU_vector, AttributeValue::Flag(true));
                unit.get_mut(id).set(DW_AT_type, AttributeValue::UnitRef(array));
            }
            SourceType::Pointer(target) => {
                set_number(unit, id, DW_AT_byte_size, 8);
                self.set_type(unit, id, target);
            }
            SourceType::Array { element, length } => {
                self.set_type(unit, id, element);
                let range = unit.add(id, DW_TAG_subrange_type);
                set_number(unit, range, DW_AT_count, length);
            }
            SourceType::Record { bytes: None, .. } => {
                unit.get_mut(id).set(DW_AT_declaration, AttributeValue::Flag(true))
            }
            SourceType::Record { bytes: Some(bytes), ref fields, .. } => {
                set_number(unit, id, DW_AT_byte_size, bytes);
                for (name, ty, offset) in fields {
                    let member = add(unit, id, DW_TAG_member, name);
                    self.set_type(unit, member, *ty);
                    set_number(unit, member, DW_AT_data_member_location, *offset);
                }
            }
        }
    }
}

pub(super) fn set_number(unit: &mut Unit, id: UnitEntryId, attribute: DwAt, number: u64) {
    unit.get_mut(id).set(attribute, AttributeValue::Udata(number));
}

fn dwarf_encoding(encoding: Encoding) -> DwAte {
    match encoding {
        Encoding::Bool => DW_ATE_boolean,
        Encoding::Signed => DW_ATE_signed,
        Encoding::Unsigned => DW_ATE_unsigned,
        Encoding::Float => DW_ATE_float,
    }
}
