//! Describing a function's variables, scopes and types for a debugger.

use lanecl_ir::debug::{Encoding, Scope, SourceFunction, SourceType, SourceVariable};
use lanecl_ir::{self as ir, Geometry, Hint, Op, Value};
use rustc_hash::FxHashMap;

use super::statement::Lowering;
use crate::Scalar;
use crate::c::ast::{Function, ObjectId};
use crate::c::token::Names;
use crate::c::types::{Type, Types};

/// A variable that every function gets, by which a breakpoint can choose a work-item.
const WORK_ITEM: &str = "work_item";
const IDS: [(&str, Geometry); 3] =
    [("global_id", Geometry::GlobalId), ("local_id", Geometry::LocalId), ("group_id", Geometry::GroupId)];
const ID_BYTES: u64 = 3 * 8;

/// What is noted while a body is lowered.
#[derive(Default)]
pub struct Notes {
    /// Each with its scope, and whether it is a parameter.
    objects: Vec<(ObjectId, Option<usize>, bool)>,
    scopes: Vec<Scope>,
    open: Option<usize>,
    body: Option<ir::Place>,
}

struct TypeTable<'a> {
    types: &'a Types,
    names: &'a Names,
    /// By their numbers.
    wanted: Vec<Type>,
    numbers: FxHashMap<Type, usize>,
}

impl TypeTable<'_> {
    fn number(&mut self, ty: Type) -> usize {
        *self.numbers.entry(ty).or_insert_with(|| {
            self.wanted.push(ty);
            self.wanted.len() - 1
        })
    }

    fn describe(&mut self, ty: Type) -> SourceType {
        let (types, names) = (self.types, self.names);
        let name = || types.display(ty, names);
        match ty {
            Type::Void => SourceType::Void,
            Type::Number(scalar, 1) | Type::Atomic(scalar) => {
                SourceType::Number { name: scalar.name().into(), encoding: encoding(scalar), bytes: scalar.bytes() }
            }
            Type::Number(_, lanes) => SourceType::Vector {
                name: name(),
                element: self.number(ty.with_lanes(1)),
                lanes,
                bytes: types.align(ty),
            },
            Type::Pointer(id) => SourceType::Pointer(self.number(types.target(id).ty)),
            Type::Array(id) => {
                let array = types.array(id);
                SourceType::Array { element: self.number(array.element), length: array.length.unwrap_or(0) }
            }
            Type::Record(id) => {
                let (record, text) = (types.record(id), |name| names.text(Option::unwrap_or_default(name)).to_string());
                let fields =
                    record.fields.iter().map(|field| (text(field.name), self.number(field.ty.ty), field.offset));
                SourceType::Record {
                    name: text(record.tag),
                    is_union: record.is_union,
                    bytes: record.size,
                    fields: fields.collect(),
                }
            }
            _ => SourceType::Number { name: name(), encoding: Encoding::Unsigned, bytes: types.align(ty) },
        }
    }

    /// A loop, since types may be nested without bound.
    fn finish(mut self) -> Vec<SourceType> {
        let mut described = Vec::new();
        while let Some(&ty) = self.wanted.get(described.len()) {
            described.push(self.describe(ty));
        }
        described
    }
}

fn encoding(scalar: Scalar) -> Encoding {
    match scalar {
        Scalar::Bool => Encoding::Bool,
        _ if scalar.is_float() => Encoding::Float,
        _ if scalar.is_signed() => Encoding::Signed,
        _ => Encoding::Unsigned,
    }
}

impl Lowering<'_, '_> {
    pub(super) fn note_object(&mut self, id: ObjectId) {
        self.notes.iter_mut().for_each(|notes| notes.objects.push((id, notes.open, notes.body.is_none())));
    }

    pub(super) fn note_body(&mut self) {
        self.notes.iter_mut().for_each(|notes| notes.body = Some(self.b.function.places.next_key()));
    }

    pub(super) fn note_scope_start(&mut self) {
        let (Some(notes), first) = (&mut self.notes, self.b.function.places.len() as u32) else { return };
        notes.scopes.push(Scope { outer: notes.open, places: first..first });
        notes.open = Some(notes.scopes.len() - 1);
    }

    pub(super) fn note_scope_end(&mut self) {
        let Some(Notes { scopes, open: open @ Some(_), .. }) = &mut self.notes else { return };
        let scope = &mut scopes[open.unwrap_or(0)];
        (scope.places.end, *open) = (self.b.function.places.len() as u32, scope.outer);
    }

    /// Puts the addresses of the variables first in the function, which has been lowered, and describes it.
    pub(super) fn describe(&mut self, source: &Function) {
        let Some(Notes { objects, scopes, body: Some(body), .. }) = self.notes.take() else { return };
        let rest = std::mem::take(&mut self.b.function[ir::Function::ENTRY].body);
        self.b.block = ir::Function::ENTRY;
        self.at(source.pos);
        let mut all: Vec<_> =
            objects.into_iter().map(|(id, scope, is_param)| (id, scope, is_param, self.variable(id))).collect();
        all.extend(self.static_objects().into_iter().map(|(id, address)| (id, None, false, address)));
        let (program, names) = (self.program, &self.unit.cx.names);
        // Those that the compiler has made have no name that a user could type.
        all.retain(|&(id, ..)| !names.text(program[id].name).is_empty() && !names.text(program[id].name).contains(' '));
        let mut table = TypeTable { types: &program.types, names, wanted: Vec::new(), numbers: FxHashMap::default() };
        let variable = |&(id, scope, is_parameter, _): &(ObjectId, _, _, _)| SourceVariable {
            name: names.text(program[id].name).to_string(),
            ty: table.number(program[id].ty.ty),
            is_parameter,
            scope,
        };
        let mut variables: Vec<_> = all.iter().map(variable).collect();
        let (result, id, name) =
            (table.number(source.result), table.number(Type::ULONG), names.text(source.name).to_string());
        let (mut types, mut addresses) = (table.finish(), Vec::from_iter(all.iter().map(|&(.., address)| address)));
        if variables.iter().all(|variable| variable.name != WORK_ITEM) {
            let ty = add_work_item_type(&mut types, id);
            variables.push(SourceVariable { name: WORK_ITEM.into(), ty, is_parameter: false, scope: None });
            addresses.push(self.store_work_item());
        }
        for (number, address) in (0..).zip(addresses) {
            let number = self.b.constant(ir::Type::I32, number);
            self.b.push(Op::Hint(Hint::Described), ir::Type::VOID, &[address, number]);
        }
        self.b.function[ir::Function::ENTRY].body.extend(rest);
        self.b.function.source = Some(SourceFunction { name, types, result, variables, scopes, body }.into());
    }

    /// Those that the function uses, with their addresses.
    fn static_objects(&self) -> Vec<(ObjectId, Value)> {
        let objects: FxHashMap<ir::GlobalId, ObjectId> =
            self.unit.globals.iter().map(|(&id, &global)| (global, id)).collect();
        let used = |(value, inst): (Value, &ir::Inst)| match inst.op {
            Op::GlobalAddr(global) => Some((*objects.get(&global)?, value)),
            _ => None,
        };
        self.b.function.insts.iter().filter_map(used).collect()
    }

    fn store_work_item(&mut self) -> Value {
        let record = self.b.function.add_variable(WORK_ITEM, IDS.len() as u64 * ID_BYTES, 8);
        let figures = IDS.into_iter().flat_map(|(_, op)| [0, 1, 2].map(|dimension| (op, dimension)));
        for (index, (op, dimension)) in (0..).zip(figures) {
            let dimension = self.b.constant(ir::Type::I32, dimension);
            let (id, place) =
                (self.b.push(Op::Geometry(op), ir::Type::I64, &[dimension]), self.b.offset(record, 8 * index));
            self.b.store(place, id);
        }
        record
    }
}

/// `id` is the type of one id.
fn add_work_item_type(types: &mut Vec<SourceType>, id: usize) -> usize {
    types.push(SourceType::Array { element: id, length: 3 });
    let fields = (0..).zip(IDS).map(|(index, (name, _))| (name.into(), types.len() - 1, index * ID_BYTES)).collect();
    types.push(SourceType::Record {
        name: WORK_ITEM.into(),
        is_union: false,
        bytes: Some(IDS.len() as u64 * ID_BYTES),
        fields,
    });
    types.len() - 1
}
