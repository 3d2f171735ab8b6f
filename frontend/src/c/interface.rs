//! The [`Interface`] of a checked program.

use std::collections::{BTreeSet, HashMap};

use super::ast::{Function, Program};
use super::index::Index;
use super::token::{Names, Symbol};
use super::types::{Field, RecordId, Type, Types};
use crate::Scalar;
use crate::outline::{Interface, Kernel, Layout, Meaning, Member, Param, ParamKind, Record};

/// Arrays of arrays are followed this far, and are bytes from there on.
const MAX_RANK: u32 = 16;

pub fn describe(program: &Program, index: &Index, names: &Names) -> Interface {
    let mut named: HashMap<RecordId, Symbol> = HashMap::new();
    for wanted in [Meaning::Typedef, Meaning::Tag] {
        index.records.iter().filter(|it| it.2 == wanted).for_each(|it| _ = named.entry(it.0).or_insert(it.1));
    }
    let types = &program.types;
    let kernels = || program.functions.iter().filter(|function| function.kernel.is_some() && function.body.is_some());
    let taken = kernels().flat_map(|kernel| &kernel.params).filter_map(|&ty| match ty {
        Type::Pointer(id) | Type::Pipe(id, _) => record_in(types, types.target(id).ty),
        _ => record_in(types, ty),
    });
    let order = inner_first(types, index.records.iter().map(|it| it.0).chain(taken));
    let describer = Describer { types, names, numbers: order.iter().copied().zip(0..).collect() };
    Interface {
        kernels: kernels().filter_map(|function| describer.kernel(function)).collect(),
        records: order.iter().map(|id| describer.record(*id, named.get(id).copied())).collect(),
    }
}

/// The complete record that a type is, or is an array of.
fn record_in(types: &Types, ty: Type) -> Option<RecordId> {
    let Type::Record(id) = types.innermost(ty) else { return None };
    types.record(id).size.map(|_| id)
}

/// These records and those within them, each after its members. A loop, since typedefs can nest them without bound.
fn inner_first(types: &Types, roots: impl Iterator<Item = RecordId>) -> Vec<RecordId> {
    let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
    for root in roots.filter(|&id| types.record(id).size.is_some()) {
        let mut pending = vec![(root, false)];
        while let Some((id, has_members)) = pending.pop() {
            if has_members {
                order.push(id);
            } else if seen.insert(id.index()) {
                let inner = types.record(id).fields.iter().filter_map(|field| record_in(types, field.ty.ty));
                pending.extend([(id, true)].into_iter().chain(inner.map(|id| (id, false))));
            }
        }
    }
    order
}

struct Describer<'a> {
    types: &'a Types,
    names: &'a Names,
    numbers: HashMap<RecordId, usize>,
}

impl Describer<'_> {
    fn text(&self, name: Option<Symbol>) -> Option<String> {
        name.map(|name| self.names.text(name).to_string())
    }

    /// Absent for a block that kernels enqueue.
    fn kernel(&self, function: &Function) -> Option<Kernel> {
        let info = function.kernel.as_ref().filter(|info| info.block.is_none())?;
        let params = info.args.iter().zip(&function.params).map(|(arg, &ty)| {
            Some(Param { name: arg.name.clone(), type_name: arg.type_name.clone(), kind: self.param_kind(ty)? })
        });
        Some(Kernel { name: self.text(Some(function.name))?, params: params.collect::<Option<_>>()? })
    }

    fn param_kind(&self, ty: Type) -> Option<ParamKind> {
        Some(match ty {
            Type::Pointer(id) => {
                let to = self.types.target(id);
                ParamKind::Pointer { space: to.space(), is_read_only: to.is_read_only(), target: self.layout(to.ty, 0) }
            }
            Type::Pipe(id, _) => ParamKind::Pipe(self.layout(self.types.target(id).ty, 0)?),
            Type::Image(..) => ParamKind::Image,
            Type::Sampler => ParamKind::Sampler,
            Type::Queue => ParamKind::Queue,
            _ => ParamKind::Value(self.layout(ty, 0)?),
        })
    }

    /// Absent for an incomplete type.
    fn layout(&self, ty: Type, rank: u32) -> Option<Layout> {
        let size = self.types.size(ty)?;
        Some(match ty {
            Type::Number(Scalar::Bool, _) => Layout::Number(Scalar::UChar, 1),
            Type::Number(scalar, lanes) => Layout::Number(scalar, lanes),
            Type::Atomic(scalar) => Layout::Number(scalar, 1),
            Type::AtomicFlag => Layout::Number(Scalar::Int, 1),
            Type::Pointer(_) => Layout::Number(Scalar::ULong, 1),
            Type::Record(id) => Layout::Record(self.numbers[&id]),
            Type::Array(id) if rank < MAX_RANK => {
                let array = self.types.array(id);
                Layout::Array(self.layout(array.element, rank + 1)?.into(), array.length?)
            }
            _ => Layout::Array(Layout::Number(Scalar::UChar, 1).into(), size),
        })
    }

    fn record(&self, id: RecordId, name: Option<Symbol>) -> Record {
        let record = self.types.record(id);
        let member = |&Field { name, ty, offset }: &Field| {
            Some(Member {
                name: self.text(name),
                offset,
                size: self.types.size(ty.ty)?,
                layout: self.layout(ty.ty, 0)?,
            })
        };
        Record {
            name: self.text(name.or(record.tag)),
            is_union: record.is_union,
            size: record.size.unwrap_or(0),
            align: record.align,
            members: record.fields.iter().filter_map(member).collect(),
        }
    }
}
