//! Adding the checks to a kernel and to all that it calls. It is done before inlining and optimising, so that reports
//! match the source.
//!
//! Each value gets companions: a pointer its [`Extent`], and with the `uninitialized` check any value its *poison*.
//! They follow it through block parameters and calls as ordinary values, so the optimiser removes what it can prove.

mod access;
mod define;
mod events;
mod extents;
mod poison;

use lanecl_abi::check::catalogue::{self, Catalogue, Extent};
use lanecl_abi::check::{Checks, Kind};
use lanecl_ir::*;
use lanecl_opt::inline;
use lanecl_opt::ssa::{self, Replacements};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::functions::{Functions, KERNEL};
use crate::options::Options;

/// A value's companions, in the order in which they are passed.
type Companions = SmallVec<[Value; 8]>;

/// A call's result leaves its companions in a variable of the caller's, each in a place of this size.
const RESULT_SLOT: i64 = 128;
const PRIVATE_POINTER: Type = Type::ptr(Space::Private);

/// The library's functions have no positions, so their faults are put down to the call that led to them.
fn is_library(name: &str) -> bool {
    name.starts_with("cl.")
}

pub fn instrument(functions: &mut Functions, module: &Module, kernel: &KernelInfo, options: &Options) -> Catalogue {
    let is_arithmetic = |_, callee: &Function| {
        let entry = &callee[Function::ENTRY];
        is_library(&callee.name)
            && entry.end.edges().is_empty()
            && entry.body.iter().all(|&value| callee[value].op.is_lanewise())
    };
    for id in functions.keys().rev() {
        define::return_from_unreachable(&mut functions[id]);
        inline::inline_calls(functions, id, &is_arithmetic);
    }
    let names: Vec<String> = functions.values().map(|function| function.name.clone()).collect();
    let mut catalogue = Catalogue::default();
    for (id, function) in functions.iter_mut() {
        let own_variables = function.variables.len();

        let mut pass = Instrumenter {
            checks: options.checks,
            confined: options.confined,
            module,
            kernel,
            names: &names,
            catalogue: &mut catalogue,
            in_library: is_library(&function.name),
            declarations: declarations(function),
            out: Builder::new(function, Function::ENTRY),
            caller: None,
            poisons: FxHashMap::default(),
            extents: FxHashMap::default(),
            variables: FxHashMap::default(),
        };
        pass.function(id.index() == KERNEL);
        define::define_everything(function, own_variables);
    }
    catalogue
}

/// Without checks, the library's tests of image coordinates have no use.
pub fn drop_image_tests(function: &mut Function) {
    if function.insts.values().any(|inst| inst.op == Op::ImageAccess) {
        ssa::expand_insts(function, |out, value| (out.function[value].op == Op::ImageAccess).then_some(value));
    }
}

/// Where the variables that have a lifetime start it.
fn declarations(function: &Function) -> FxHashMap<Variable, Place> {
    let starts = function.insts.values().filter(|inst| inst.op == Op::LifetimeStart);
    let declared = |inst: &Inst| match function[inst.args[0]].op {
        Op::VariableAddr(variable) => Some((variable, inst.place)),
        _ => None,
    };
    starts.filter_map(declared).collect()
}

/// The parameters that a function other than the kernel gains, beside its own parameters' companions.
#[derive(Clone, Copy)]
struct Caller {
    /// In the low half, the site of the last call outside the library. In the high half, a hash of all the calls.
    trail: Value,
    result: Option<Value>,
}

struct Instrumenter<'a> {
    checks: Checks,
    confined: bool,
    module: &'a Module,
    kernel: &'a KernelInfo,
    names: &'a [String],
    catalogue: &'a mut Catalogue,
    out: Builder<'a>,
    in_library: bool,
    declarations: FxHashMap<Variable, Place>,
    caller: Option<Caller>,
    /// A value without an entry is surely set.
    poisons: FxHashMap<Value, Value>,
    extents: FxHashMap<Value, Extent<Value>>,
    /// For each variable: its object's id and, once it is needed, the address of its shadow.
    variables: FxHashMap<Variable, (u32, Option<Value>)>,
}

impl Instrumenter<'_> {
    fn checks(&self, kind: Kind) -> bool {
        self.checks.contains(kind)
    }

    fn function(&mut self, is_kernel: bool) {
        self.promote_variables();
        let order = cfg::reverse_post_order(self.out.function);
        let bodies: Vec<_> = order.iter().map(|&block| self.take_block(block, is_kernel)).collect();
        if is_kernel {
            self.receive_arguments();
        } else {
            let trail = self.out.function.add_param(Function::ENTRY, Type::I64);
            let has_companions = !self.companion_types(self.out.function.result).is_empty();
            let result = has_companions.then(|| self.out.function.add_param(Function::ENTRY, PRIVATE_POINTER));
            self.caller = Some(Caller { trail, result });
        }
        let mut replacements = Replacements::new(self.out.function);
        for (&block, (body, mut end)) in order.iter().zip(bodies) {
            self.out.block = block;
            for value in body {
                let inst = &mut self.out.function[value];
                inst.args.iter_mut().for_each(|arg| *arg = replacements.get(*arg));
                self.out.place = inst.place;
                let result = self.inst(value);
                replacements.set(value, result);
            }
            end.map_uses(|value| replacements.get(value));
            self.terminator(end);
        }
        self.unset_variables_on_entry();
    }

    /// Empties a block, and gives its parameters their companions.
    fn take_block(&mut self, block: Block, is_kernel: bool) -> (Vec<Value>, Terminator) {
        let data = &mut self.out.function[block];
        let taken = (std::mem::take(&mut data.body), std::mem::take(&mut data.end));
        for param in data.params.clone().into_iter().filter(|_| !(is_kernel && block == Function::ENTRY)) {
            let types = self.companion_types(self.out.ty(param));
            let companions: Companions = types.into_iter().map(|ty| self.out.function.add_param(block, ty)).collect();
            self.set_companions(param, &companions);
        }
        taken
    }

    fn companion_types(&self, ty: Type) -> SmallVec<[Type; 8]> {
        let poison = (self.checks(Kind::Uninitialized) && !ty.is_void()).then(|| poison::type_for(ty));
        poison.into_iter().chain(extents::TYPES.into_iter().filter(|_| ty.is_ptr())).collect()
    }

    fn companions(&mut self, value: Value) -> Companions {
        let poison = self.checks(Kind::Uninitialized).then(|| self.poison_or_zero(value));
        let extent = self.out.ty(value).is_ptr().then(|| self.extent(value).fields());
        poison.into_iter().chain(extent.into_iter().flatten()).collect()
    }

    fn set_companions(&mut self, value: Value, companions: &[Value]) {
        let (poison, extent) = companions.split_at(usize::from(self.checks(Kind::Uninitialized)).min(companions.len()));
        self.poisons.extend(poison.first().map(|&poison| (value, poison)));
        self.extents.extend(extent.try_into().ok().map(|fields| (value, Extent::from_fields(fields))));
    }

    /// Gives the value that stands for the instruction.
    fn inst(&mut self, value: Value) -> Value {
        let inst = self.out.function[value].clone();
        match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(_) => return self.access(&inst),
            Op::Copy(_) | Op::Fill(_) => self.transfer(&inst),
            Op::Call(callee) => return self.call(callee, inst),
            Op::ImageAccess => self.image_access(&inst.args),
            _ => {
                self.before(&inst);
                self.out.function[self.out.block].body.push(value);
                self.after(&inst);
                self.follow_poison(value, &inst);
                self.follow_extent(value, &inst);
            }
        }
        value
    }

    fn call(&mut self, callee: FunctionId, Inst { op, ty, mut args, .. }: Inst) -> Value {
        self.before_call(&self.names[callee.index()]);
        let companions: Vec<Value> = args.iter().flat_map(|&arg| self.companions(arg)).collect();
        let types = self.companion_types(ty);
        let size = RESULT_SLOT as u64 * types.len() as u64;
        let slots = (size > 0).then(|| self.out.function.add_variable("", size, 8));
        args.extend(companions.into_iter().chain([self.trail()]).chain(slots));
        let result = self.out.push(op, ty, &args);
        if let Some(slots) = slots {
            let load = |(index, ty): (i64, Type)| {
                let slot = self.out.offset(slots, index * RESULT_SLOT);
                self.out.load(ty, slot)
            };
            let companions: Companions = (0..).zip(types).map(load).collect();
            self.set_companions(result, &companions);
        }
        result
    }

    fn terminator(&mut self, mut end: Terminator) {
        match (&end, self.caller.and_then(|caller| caller.result)) {
            (&Terminator::Branch(condition, _), _) => self.test_condition(condition),
            (&Terminator::Return(Some(result)), Some(slots)) => {
                for (index, companion) in (0..).zip(self.companions(result)) {
                    let slot = self.out.offset(slots, index * RESULT_SLOT);
                    self.out.store(slot, companion);
                }
            }
            _ => {}
        }
        for edge in end.edges_mut() {
            let companions: Vec<Value> = edge.args.iter().flat_map(|&arg| self.companions(arg)).collect();
            edge.args.extend(companions);
        }
        self.out.end(end);
    }

    fn own_site(&mut self) -> u32 {
        self.catalogue.site(self.module, self.out.function, self.out.place)
    }

    /// The `i32` that names the place to blame.
    fn site(&mut self) -> Value {
        match self.caller.filter(|_| self.in_library) {
            Some(caller) => self.out.cast(Cast::Trunc, caller.trail, Type::I32),
            None => {
                let site = self.own_site();
                self.out.constant(Type::I32, site.into())
            }
        }
    }

    /// The [`Caller::trail`] of the place to blame.
    fn trail(&mut self) -> Value {
        let outer = self.caller.map_or_else(|| self.out.constant(Type::I64, 0), |caller| caller.trail);
        if self.in_library {
            return outer;
        }
        let (hash, site) = (self.out.binary_const(Binary::Mul, outer, 0x9e37_79b9 << 32 | 31), self.own_site());
        let hash = self.out.binary_const(Binary::And, hash, !0 << 32);
        self.out.binary_const(Binary::Or, hash, site.into())
    }

    fn variable_id(&mut self, variable: Variable) -> u32 {
        let (catalogue, function) = (&mut *self.catalogue, &*self.out.function);
        let describe = || {
            let declared = self.declarations.get(&variable).map(|&place| catalogue.site(self.module, function, place));
            let VariableData { name, size, .. } = function.variables[variable].clone();
            (catalogue.add_variable(catalogue::Variable { name, size, declared }), None)
        };
        self.variables.entry(variable).or_insert_with(describe).0
    }

    fn add_block(&mut self, cold: bool) -> Block {
        self.out.function.blocks.push(BlockData { cold, ..BlockData::default() })
    }

    /// Emits both sides of a branch, and gives the values of the one that ran. A rare side is named by its condition.
    fn either(
        &mut self,
        condition: Value,
        rare: Option<bool>,
        mut side: impl FnMut(&mut Self, bool) -> Values,
    ) -> Values {
        if let Some(bit) = self.out.function.as_const(condition) {
            return side(self, bit != 0);
        }
        let (blocks, after) = ([true, false].map(|taken| self.add_block(rare == Some(taken))), self.add_block(false));
        self.out.branch(condition, blocks[0], blocks[1]);
        let mut results = Values::new();
        for (block, taken) in blocks.into_iter().zip([true, false]) {
            self.out.block = block;
            results = side(self, taken);
            self.out.jump(after, &results);
        }
        self.out.block = after;
        results.into_iter().map(|result| self.out.function.add_param(after, self.out.ty(result))).collect()
    }

    fn when(&mut self, condition: Value, is_rare: bool, mut then: impl FnMut(&mut Self)) {
        self.either(condition, is_rare.then_some(true), |this, taken| {
            if taken {
                then(this);
            }
            Values::new()
        });
    }

    /// Whether any of these bits is set, as a constant if it can be.
    fn has_bits(&mut self, value: Value, bits: u64) -> Value {
        if let Some(known) = self.out.function.as_const(value) {
            return self.out.constant(Type::BOOL, (known & bits != 0).into());
        }
        let masked = self.out.binary_const(Binary::And, value, bits);
        self.out.compare_const(Compare::Ne, masked, 0)
    }
}
