//! What names mean. The types and constants that every program starts with are looked up when first met.

use std::rc::Rc;

use lanecl_ir::abi::{order, scope};

use super::Parser;
use super::declarator::Params;
use crate::c::ast::{FunctionId, ObjectId};
use crate::c::token::{Kind, Symbol, Token};
use crate::c::types::{Qualified, Type};
use crate::outline::Meaning;
use crate::{Access, ImageKind, Scalar, Standard};

#[derive(Clone)]
pub enum Binding {
    Object(ObjectId),
    /// More than one if they are `overloadable`.
    Functions(Rc<Vec<FunctionId>>),
    Typedef(Qualified),
    /// A typedef of a function, with its result.
    FunctionType(Qualified, Rc<Params>),
    Enumerator(i128, Scalar),
    /// Its declaration had an error, so its uses fail without another.
    Poisoned,
}

/// A name space. Each symbol has its innermost meaning and that meaning's depth.
struct Table<T> {
    current: Vec<Option<(T, usize)>>,
    /// What each declaration in an open block hides.
    hidden: Vec<(Symbol, Option<(T, usize)>)>,
}

impl<T> Table<T> {
    fn get(&self, name: Symbol) -> Option<&(T, usize)> {
        self.current.get(name.index())?.as_ref()
    }

    fn set(&mut self, name: Symbol, meaning: T, depth: usize) {
        if self.current.len() <= name.index() {
            self.current.resize_with(name.index() + 1, || None);
        }
        let old = self.current[name.index()].replace((meaning, depth));
        if depth > FILE_DEPTH {
            self.hidden.push((name, old));
        }
    }

    fn unwind(&mut self, length: usize) {
        for (name, old) in self.hidden.drain(length..).rev() {
            self.current[name.index()] = old;
        }
    }
}

const PREDEFINED_DEPTH: usize = 0;
const FILE_DEPTH: usize = 1;

pub struct Scopes {
    ordinary: Table<Binding>,
    tags: Table<Type>,
    /// For each open block, how much each table had hidden when it began.
    blocks: Vec<(usize, usize)>,
    /// The objects and functions with linkage, which declarations in any scope share.
    pub linked: rustc_hash::FxHashMap<Symbol, Binding>,
}

impl Scopes {
    pub fn new(symbols: usize) -> Self {
        let ordinary = Table { current: vec![None; symbols], hidden: Vec::new() };
        let tags = Table { current: Vec::new(), hidden: Vec::new() };
        Self { ordinary, tags, blocks: Vec::new(), linked: Default::default() }
    }

    /// 0 at program scope.
    pub fn open_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn depth(&self) -> usize {
        FILE_DEPTH + self.blocks.len()
    }

    fn bind(&mut self, name: Symbol, binding: Binding) {
        self.ordinary.set(name, binding, self.depth());
    }

    /// The meaning that the innermost scope itself gives a name.
    pub fn local(&self, name: Symbol) -> Option<Binding> {
        let (binding, depth) = self.ordinary.get(name)?;
        (*depth == self.depth() && !matches!(binding, Binding::Poisoned)).then(|| binding.clone())
    }

    pub fn bind_tag(&mut self, name: Symbol, ty: Type) {
        self.tags.set(name, ty, self.depth());
    }

    pub fn tag(&self, name: Symbol, only_local: bool) -> Option<Type> {
        self.tags.get(name).filter(|(_, depth)| !only_local || *depth == self.depth()).map(|(ty, _)| *ty)
    }
}

impl Parser<'_> {
    pub(super) fn bind(&mut self, name: Symbol, binding: Binding) {
        match binding {
            Binding::Object(_) => self.note_definition(name, Meaning::Variable, None),
            Binding::Functions(_) => self.note_definition(name, Meaning::Function, None),
            Binding::Typedef(ty) => self.note_definition(name, Meaning::Typedef, Some(ty.ty)),
            Binding::Enumerator(..) => self.note_definition(name, Meaning::Enumerator, None),
            Binding::FunctionType(..) | Binding::Poisoned => {}
        }
        self.scopes.bind(name, binding);
    }

    /// For a name that has just been read in its declaration. `ty` is the type that it names.
    pub(super) fn note_definition(&mut self, name: Symbol, meaning: Meaning, ty: Option<Type>) {
        let Some(index) = self.check.cx.index.as_mut().filter(|_| self.template.is_none()) else { return };
        let spells = |token: &&Token| token.kind == Kind::Identifier && token.symbol == name;
        let Some(token) = self.tokens[..self.at].iter().rfind(spells) else { return };
        let depth = if meaning == Meaning::Member { 0 } else { self.scopes.open_blocks() };
        index.define(name, meaning, token.pos, depth);
        if let (Some(Type::Record(id)), 0) = (ty, depth) {
            index.records.push((id, name, meaning));
        }
    }

    /// Runs `inner` in a new scope.
    pub(super) fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let marks = (self.scopes.ordinary.hidden.len(), self.scopes.tags.hidden.len());
        self.scopes.blocks.push(marks);
        let contract = self.check.contract;
        let variables = self.function.as_ref().map(|_| self.check.program.objects.len());
        let result = inner(self);
        if let (Some(function), Some(first)) = (&mut self.function, variables) {
            function.forget_variables_from(first);
        }
        self.check.contract = contract;
        self.scopes.blocks.pop();
        if let Some(index) = &mut self.check.cx.index {
            index.close(self.scopes.blocks.len(), self.tokens[self.at.saturating_sub(1)].pos);
        }
        self.scopes.ordinary.unwind(marks.0);
        self.scopes.tags.unwind(marks.1);
        result
    }

    pub(super) fn lookup(&mut self, name: Symbol) -> Option<Binding> {
        if self.template.is_some() {
            return predefined(self.check.cx.names.text(name), self.check.dialect.standard);
        }
        if self.scopes.ordinary.get(name).is_none() {
            let binding = predefined(self.check.cx.names.text(name), self.check.dialect.standard);
            let binding = binding.or_else(|| self.enqueue_type(name).map(|ty| Binding::Typedef(ty.into())))?;
            self.check.check_presence(name, self.pos());
            self.scopes.ordinary.set(name, binding, PREDEFINED_DEPTH);
        }
        self.scopes.ordinary.get(name).map(|(binding, _)| binding.clone())
    }

    fn enqueue_type(&mut self, name: Symbol) -> Option<Type> {
        match &**self.check.cx.names.text(name) {
            _ if !self.check.dialect.device_enqueue => None,
            "queue_t" => Some(Type::Queue),
            "clk_event_t" => Some(Type::DeviceEvent),
            "kernel_enqueue_flags_t" | "clk_profiling_info" => Some(Type::INT),
            "ndrange_t" => Some(self.check.ndrange_type()),
            _ => None,
        }
    }
}

fn predefined(name: &str, standard: Standard) -> Option<Binding> {
    if let Some(rest) = name.strip_prefix("memory_") {
        let value = match rest {
            "order" | "scope" => return Some(Binding::Typedef(Type::UINT.into())),
            "order_relaxed" => order::RELAXED,
            "order_acquire" => order::ACQUIRE,
            "order_release" => order::RELEASE,
            "order_acq_rel" => order::ACQ_REL,
            "order_seq_cst" => order::SEQ_CST,
            "scope_work_item" => scope::WORK_ITEM,
            "scope_sub_group" => scope::SUB_GROUP,
            "scope_work_group" => scope::WORK_GROUP,
            "scope_device" => scope::DEVICE,
            "scope_all_svm_devices" | "scope_all_devices" => scope::ALL_DEVICES,
            _ => return None,
        };
        return Some(Binding::Enumerator(value.into(), Scalar::Int));
    }
    let ty = match name {
        "cl_mem_fence_flags" => Type::UINT,
        "sampler_t" => Type::Sampler,
        "event_t" => Type::Event,
        "reserve_id_t" if standard >= Standard::Cl20 => Type::ReserveId,
        "atomic_flag" if standard >= Standard::Cl20 => Type::AtomicFlag,
        _ => match (name.strip_prefix("atomic_"), ImageKind::from_name(name)) {
            (Some(inner), _) if standard >= Standard::Cl20 => match Type::number_named(inner)? {
                Type::Number(scalar, 1) if scalar >= Scalar::Int => Type::Atomic(scalar),
                _ => return None,
            },
            (_, Some(kind)) => Type::Image(kind, Access::ReadOnly),
            _ => Type::number_named(name)?,
        },
    };
    Some(Binding::Typedef(ty.into()))
}
