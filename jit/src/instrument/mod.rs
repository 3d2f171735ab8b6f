//! Adding the checks to a kernel and to all that it calls. It is done before inlining and optimising, so that reports
//! match the source.
//!
//! Each value gets companions: a pointer its [`Extent`], and any value its [`Poison`] if it may be unset. They follow it
//! through block parameters and calls as ordinary values, so the optimiser removes what it can prove.

mod access;
mod control;
mod costs;
mod coverage;
mod define;
mod extents;
mod library;
mod lifetimes;
mod peeks;
mod poison;
mod reports;
mod shadow;
mod sharing;
mod strict;
mod trace;

pub use coverage::coverage_marks;
pub use define::define_as_if_checked;
use lanecl_abi::check::catalogue::{self, Catalogue, Extent};
use lanecl_abi::check::{Checks, Kind};
use lanecl_ir::*;
use lanecl_opt::ssa::{self, Replacements};
use lanecl_opt::{analysis, inline};
use library::{insts, is_library};
use lifetimes::Lifetimes;
use poison::Poison;
use rustc_hash::FxHashMap;
use shadow::Making;
use sharing::Writes;
pub use sharing::note_synchronisation;
use smallvec::SmallVec;

use crate::functions::{Functions, KERNEL};
use crate::options::Options;

/// A value's companions, in the order in which they are passed.
type Companions = SmallVec<[Value; 8]>;

/// A call's result leaves its companions in a variable of the caller's, each in a place of this size.
const RESULT_SLOT: i64 = 128;
const PRIVATE_POINTER: Type = Type::ptr(Space::Private);

/// What is known of the kernel and its callees together.
struct Whole {
    names: Vec<String>,
    opaque: EntitySet<FunctionId>,
    /// Those in which a work-group's work-items meet.
    meeting: EntitySet<FunctionId>,
    /// Whether there is a division whose result must be followed.
    divides: bool,
    /// Whether an access that stays inside its object can be a fault. Confinement alone is only for safety.
    minds_types: bool,
    /// SPIR-V need not say whether an image's integers are signed.
    has_signless_texels: bool,
    /// How many variables have their lifetimes followed.
    tracked: usize,
}

impl Whole {
    fn new(functions: &Functions, names: Vec<String>, options: &Options) -> Self {
        let mut meeting = EntitySet::new();
        for (id, function) in functions.iter().rev() {
            if insts(function).any(|inst| trace::is_meeting(&inst.op, &meeting)) {
                meeting.insert(id);
            }
        }
        let divides = |function: &Function| {
            !is_library(&function.name) && insts(function).any(|inst| poison::may_fail(function, inst))
        };
        let checks = options.checks;
        Self {
            opaque: library::opaque_functions(functions),
            meeting,
            divides: checks.contains(Kind::Arithmetic) && !checks.strict && functions.values().any(divides),
            minds_types: !(options.confined && checks == Checks::BOUNDS),
            has_signless_texels: names
                .iter()
                .filter_map(|name| library::built_in(name))
                .any(|it| it.0.ends_with("_texel")),
            tracked: 0,
            names,
        }
    }

    /// Gives the variables whose lifetimes are followed the first ids.
    fn track_lifetimes(&mut self, functions: &Functions, module: &Module, catalogue: &mut Catalogue) -> Vec<Tracked> {
        let mut track = |function: &Function| {
            let (declared, room) = (declarations(function), lifetimes::MOST_TRACKED - catalogue.variables.len());
            let escaping = lifetimes::escaping_variables(function, &self.names).into_iter().take(room);
            let add = |variable: Variable| (variable, add_variable(catalogue, module, function, variable, &declared));
            escaping.filter(|_| !is_library(&function.name)).map(add).collect()
        };
        let tracked = functions.values().map(&mut track).collect();
        self.tracked = catalogue.variables.len();
        tracked
    }
}

/// A function's variables whose lifetimes are followed, with their ids.
type Tracked = Vec<(Variable, u32)>;

pub fn instrument(functions: &mut Functions, module: &Module, kernel: &KernelInfo, options: &Options) -> Catalogue {
    let (checks, mut catalogue) = (options.checks, Catalogue::default());
    let names: Vec<String> = functions.values().map(|function| function.name.clone()).collect();
    for id in functions.keys().rev() {
        let (is_own, function) = (!is_library(&functions[id].name), &mut functions[id]);
        if is_own && checks.coverage {
            coverage::add_counters(function, &mut catalogue);
        }
        if is_own && checks.costs {
            costs::add_counters(function, module, &names, &mut catalogue);
        }
        if is_own && checks.strict && checks.contains(Kind::Arithmetic) {
            strict::add_tests(function, &names);
        }
        define::return_from_unreachable(function);
        inline::inline_calls(functions, id, &|_, callee| library::is_arithmetic(callee));
    }
    let (mut whole, mut tracked) = (Whole::new(functions, names, options), vec![Tracked::new(); functions.len()]);
    if whole.minds_types && checks.contains(Kind::OutOfBounds) {
        tracked = whole.track_lifetimes(functions, module, &mut catalogue);
    }
    let mut writes = vec![Writes::default(); functions.len()];
    for (id, function) in functions.iter_mut().rev() {
        let own_variables = function.variables.len();
        if !whole.opaque.contains(id) {
            let mut pass = Instrumenter::new(function, module, kernel, options, &whole, &mut catalogue);
            pass.analyse(id, &tracked[id.index()]);
            writes[id.index()] = Writes::of(pass.out.function, &writes);
            pass.function(id.index() == KERNEL);
        }
        define::define_everything(function, own_variables);
    }
    writes[KERNEL].describe(kernel, &mut catalogue.sharing);
    catalogue
}

/// Without checks, hints have no use, but for the addresses that a debugger is to get.
pub fn drop_hints(function: &mut Function, keeps_addresses: bool) {
    if function.insts.values().any(|inst| matches!(inst.op, Op::Hint(_))) {
        ssa::expand_insts(function, |out, value| match out.function[value].op {
            Op::Hint(Hint::AsyncCopy) => out.function[value].args.last().copied(),
            Op::Hint(Hint::Described) if keeps_addresses => None,
            Op::Hint(_) => Some(value),
            _ => None,
        });
    }
}

/// Gives the id of its object.
fn add_variable(
    catalogue: &mut Catalogue,
    module: &Module,
    function: &Function,
    variable: Variable,
    declarations: &FxHashMap<Variable, Place>,
) -> u32 {
    let declared = declarations.get(&variable).map(|&place| catalogue.site(module, function, place));
    let VariableData { name, size, .. } = function.variables[variable].clone();
    catalogue.add_variable(catalogue::Variable { name, size, declared })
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
    /// In the low half, the site of the last call outside the library. In the high half, a hash of all the calls, and
    /// of the rounds of the loops around them.
    trail: Value,
    alive: Option<Value>,
    result: Option<Value>,
}

struct Instrumenter<'a> {
    checks: Checks,
    confined: bool,
    module: &'a Module,
    kernel: &'a KernelInfo,
    whole: &'a Whole,
    catalogue: &'a mut Catalogue,
    out: Builder<'a>,
    in_library: bool,
    /// The function's accesses are one work-item's share of an async copy, which is traced as a whole.
    copies_async: bool,
    declarations: FxHashMap<Variable, Place>,
    copied: FxHashMap<Variable, Variable>,
    makings: FxHashMap<Value, Making>,
    peeks: EntitySet<Value>,
    lifetimes: Lifetimes,
    rounds: FxHashMap<Block, Value>,
    /// That of the block that is being rewritten.
    round: Option<Value>,
    caller: Option<Caller>,
    /// A value without an entry is surely set.
    poisons: FxHashMap<Value, Poison>,
    extents: FxHashMap<Value, Extent<Value>>,
    /// For each variable, once they are needed: its object's id, and the address of its shadow.
    ids: FxHashMap<Variable, u32>,
    shadows: FxHashMap<Variable, Value>,
}

impl<'a> Instrumenter<'a> {
    fn new(
        function: &'a mut Function,
        module: &'a Module,
        kernel: &'a KernelInfo,
        options: &Options,
        whole: &'a Whole,
        catalogue: &'a mut Catalogue,
    ) -> Self {
        let (makings, peeks, lifetimes, rounds, poisons, extents, ids, shadows) = Default::default();
        let copies_async = insts(function).any(|inst| inst.op == Op::Hint(Hint::AsyncCopy));
        Self {
            checks: options.checks,
            confined: options.confined,
            module,
            kernel,
            whole,
            catalogue,
            in_library: is_library(&function.name),
            copies_async,
            declarations: declarations(function),
            copied: shadow::copied_variables(function),
            out: Builder::new(function, Function::ENTRY),
            makings,
            peeks,
            lifetimes,
            rounds,
            round: None,
            caller: None,
            poisons,
            extents,
            ids,
            shadows,
        }
    }

    fn checks(&self, kind: Kind) -> bool {
        self.checks.contains(kind)
    }

    fn follows_poison(&self) -> bool {
        self.checks(Kind::Uninitialized) || self.whole.divides
    }

    /// Promotes the function's variables, and learns what rewriting it will need.
    fn analyse(&mut self, id: FunctionId, tracked: &Tracked) {
        self.ids.extend(tracked.iter().copied());
        let unset = shadow::promote_variables(self.out.function);
        if self.checks(Kind::Uninitialized) {
            unset.into_iter().for_each(|(value, variable)| self.poison_undefined(value, variable));
            self.makings = shadow::makings(self.out.function, |callee| self.whole.opaque.contains(callee));
        }
        if self.checks.traces() && self.whole.meeting.contains(id) && !self.in_library {
            self.rounds = trace::count_rounds(self.out.function, &self.whole.meeting);
        }
        if self.checks(Kind::DataRace) {
            self.peeks = peeks::find(self.out.function, &self.whole.names);
        }
        self.lifetimes = Lifetimes::new(self.out.function, tracked, &self.declarations);
    }

    fn function(&mut self, is_kernel: bool) {
        let order = cfg::reverse_post_order(self.out.function);
        let bodies: Vec<_> = order.iter().map(|&block| self.take_block(block, is_kernel)).collect();
        if is_kernel {
            self.receive_arguments();
        } else {
            let trail = self.out.function.add_param(Function::ENTRY, Type::I64);
            let alive = (self.whole.tracked > 0).then(|| self.out.function.add_param(Function::ENTRY, Type::I64));
            let has_companions = !self.companion_types(self.out.function.result).is_empty();
            let result = has_companions.then(|| self.out.function.add_param(Function::ENTRY, PRIVATE_POINTER));
            self.caller = Some(Caller { trail, alive, result });
        }
        let mut replacements = Replacements::new(self.out.function);
        for (&block, (body, mut end)) in order.iter().zip(bodies) {
            (self.out.block, self.round) = (block, self.rounds.get(&block).copied());
            self.lifetimes.enter(block);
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
        let poison = [poison::type_for(ty), Type::I32].into_iter().filter(|_| self.follows_poison() && !ty.is_void());
        poison.chain(extents::TYPES.into_iter().filter(|_| ty.is_ptr())).collect()
    }

    fn companions(&mut self, value: Value) -> Companions {
        let poison = self.follows_poison().then(|| self.poison_or_none(value)).map(|it| [it.bits, it.origin]);
        let extent = self.out.ty(value).is_ptr().then(|| self.extent(value).fields());
        poison.into_iter().flatten().chain(extent.into_iter().flatten()).collect()
    }

    fn set_companions(&mut self, value: Value, mut companions: &[Value]) {
        if let (true, &[bits, origin, ref rest @ ..]) = (self.follows_poison(), companions) {
            self.poisons.insert(value, Poison { bits, origin });
            companions = rest;
        }
        self.extents.extend(companions.try_into().ok().map(|fields| (value, Extent::from_fields(fields))));
    }

    /// Gives the value that stands for the instruction.
    fn inst(&mut self, value: Value) -> Value {
        let inst = self.out.function[value].clone();
        self.lifetimes.pass(self.out.function, &inst);
        match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(_) => return self.access(value, &inst),
            Op::Copy(_) | Op::Fill(_) => self.transfer(&inst),
            Op::Call(callee) if self.whole.opaque.contains(callee) => {
                self.out.function[self.out.block].body.push(value);
                let poison = (!inst.ty.is_void()).then(|| self.spoilt_by(&inst.args, inst.ty)).flatten();
                self.poisons.extend(poison.map(|poison| (value, poison)));
            }
            Op::Call(callee) => return self.call(callee, inst),
            Op::Hint(Hint::Described) => self.out.function[self.out.block].body.push(value),
            Op::Hint(hint) => return self.hint(hint, &inst.args),
            Op::LifetimeStart if self.checks(Kind::Uninitialized) => {
                analysis::variable_at(self.out.function, inst.args[0])
                    .into_iter()
                    .for_each(|it| self.unset_variable(it))
            }
            _ => {
                self.out.function[self.out.block].body.push(value);
                self.trace_ordering(&inst);
                self.follow_poison(value, &inst);
                self.follow_extent(value, &inst);
            }
        }
        value
    }

    fn call(&mut self, callee: FunctionId, Inst { op, ty, mut args, .. }: Inst) -> Value {
        self.before_call(&self.whole.names[callee.index()]);
        let companions: Vec<Value> = args.iter().flat_map(|&arg| self.companions(arg)).collect();
        let types = self.companion_types(ty);
        let size = RESULT_SLOT as u64 * types.len() as u64;
        let slots = (size > 0).then(|| self.out.function.add_variable("", size, 8));
        let (trail, alive) = (self.trail(self.whole.meeting.contains(callee)), self.alive());
        args.extend(
            companions.into_iter().chain([trail]).chain((self.whole.tracked > 0).then_some(alive)).chain(slots),
        );
        let result = self.out.push(op, ty, &args);
        if let Some(slots) = slots {
            let load = |(index, ty): (i64, Type)| {
                let slot = self.out.offset(slots, index * RESULT_SLOT);
                ssa::restore(&mut self.out, ty, slot)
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
                    ssa::save(&mut self.out, slot, companion);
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

    /// The [`Caller::trail`] of the place to blame. The rounds of loops matter only where work-items meet.
    fn trail(&mut self, is_meeting: bool) -> Value {
        let mut outer = self.caller.map_or_else(|| self.out.constant(Type::I64, 0), |caller| caller.trail);
        if self.in_library {
            return outer;
        }
        if let Some(round) = self.round.filter(|_| is_meeting) {
            let round = self.out.cast(Cast::ZExt, round, Type::I64);
            let round = self.out.binary_const(Binary::Shl, round, 32);
            outer = self.out.binary(Binary::Add, outer, round);
        }
        let (hash, site) = (self.out.binary_const(Binary::Mul, outer, 0x9e37_79b9 << 32 | 31), self.own_site());
        let hash = self.out.binary_const(Binary::And, hash, !0 << 32);
        self.out.binary_const(Binary::Or, hash, site.into())
    }

    fn variable_id(&mut self, variable: Variable) -> u32 {
        let add = || add_variable(self.catalogue, self.module, self.out.function, variable, &self.declarations);
        *self.ids.entry(variable).or_insert_with(add)
    }
}
