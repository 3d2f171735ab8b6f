//! Unset bits in memory. Each bit of a variable, of local memory and of a buffer has a bit of *shadow*.

use lanecl_abi::check::catalogue::{id, origin};
use lanecl_abi::check::{Kind, Use};
use lanecl_ir::Binary::*;
use lanecl_ir::cfg::Cfg;
use lanecl_ir::*;
use lanecl_opt::{analysis, ssa};
use rustc_hash::FxHashMap;

use super::Instrumenter;
use super::access::Side;
use super::library::insts;
use super::poison::{self, Poison, any_lane};

/// How a stored value was made, which decides whether unset bits in it are a fault.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Making {
    #[default]
    Moved,
    Masked,
    Computed,
}

/// How each value of a function was made. One that merges others takes the strongest of their ways.
pub fn makings(function: &Function, is_opaque: impl Fn(FunctionId) -> bool) -> FxHashMap<Value, Making> {
    let (cfg, mut found) = (Cfg::new(function), FxHashMap::default());
    let strongest = |found: &FxHashMap<Value, Making>, values: &mut dyn Iterator<Item = Value>| {
        values.filter_map(|value| found.get(&value).copied()).max().unwrap_or_default()
    };
    // The second round follows the loops' back edges.
    for &block in cfg.order.iter().chain(&cfg.order) {
        for (index, &param) in function[block].params.iter().enumerate() {
            let edges = cfg.preds(block).iter().map(|pred| &function[pred.block].end.edges()[pred.index]);
            found.insert(param, strongest(&found, &mut edges.map(|edge| edge.args[index])));
        }
        for &value in &function[block].body {
            let Inst { op, args, .. } = &function[value];
            let inherited = |skipped: usize| strongest(&found, &mut args[skipped..].iter().copied());
            let making = match op {
                Op::Select => inherited(1),
                Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => inherited(0),
                Op::Cast(Cast::Bitcast) => inherited(0),
                Op::Binary(And | Or | Xor | Shl | LShr | RotL) | Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt) => {
                    inherited(0).max(Making::Masked)
                }
                _ if op.is_lanewise() || op.callee().is_some_and(&is_opaque) => Making::Computed,
                _ => continue,
            };
            found.insert(value, making);
        }
    }
    found
}

/// For each variable that is copied whole from another, that other one, which its unset bits are put down to.
pub fn copied_variables(function: &Function) -> FxHashMap<Variable, Variable> {
    let copied = |inst: &Inst| {
        let [to, from] = [0, 1].map(|side| analysis::variable_at(function, inst.args[side]));
        (function.as_const(inst.args[2]) == Some(function.variables[to?].size)).then_some((to?, from?))
    };
    insts(function).filter(|inst| matches!(inst.op, Op::Copy(_))).filter_map(copied).collect()
}

/// Moves variables to values. What is read before it is set gets an `undef` of its own, which this gives.
pub fn promote_variables(function: &mut Function) -> Vec<(Value, Variable)> {
    let mut unset = Vec::new();
    ssa::promote_with(function, &mut |function, variable, ty| {
        let value = function.insts.push(Inst { op: Op::Undef, ty, args: Values::new(), place: Place::NONE });
        unset.push((value, variable));
        value
    });
    // Most stand for nothing.
    lanecl_opt::tidy(function);
    let mut is_used = EntitySet::new();
    is_used.extend(cfg::reverse_post_order(function).into_iter().flat_map(|block| analysis::uses(function, block)));
    unset.retain(|&(value, _)| is_used.contains(value));
    unset
}

impl Instrumenter<'_> {
    pub(super) fn poison_undefined(&mut self, value: Value, variable: Variable) {
        let (ty, origin) = (poison::type_for(self.out.ty(value)), self.variable_id(variable));
        let (bits, origin) = (self.out.constant(ty, u64::MAX), self.out.constant(Type::I32, origin.into()));
        self.poisons.insert(value, Poison { bits, origin });
    }

    /// The address of the variable that is a variable's shadow.
    pub(super) fn shadow_of(&mut self, variable: Variable) -> Value {
        let VariableData { size, align, .. } = self.out.function.variables[variable];
        self.catalogue.sharing.stores_padding = true;
        *self.shadows.entry(variable).or_insert_with(|| self.out.function.add_variable("", size, align))
    }

    pub(super) fn unset_variable(&mut self, variable: Variable) {
        let VariableData { size, align, .. } = self.out.function.variables[variable];
        let args = [self.shadow_of(variable), self.out.constant(Type::I8, 0xff), self.out.constant(Type::I64, size)];
        self.out.push(Op::Fill(Access::aligned(align)), Type::VOID, &args);
    }

    /// A variable without a lifetime starts with the function.
    pub(super) fn unset_variables_on_entry(&mut self) {
        let mut variables: Vec<Variable> =
            self.shadows.keys().copied().filter(|variable| !self.declarations.contains_key(variable)).collect();
        variables.sort_unstable();
        self.out.block = Function::ENTRY;
        variables.iter().for_each(|&variable| self.unset_variable(variable));
        self.out.function[Function::ENTRY].body.rotate_right(variables.len());
    }

    pub(super) fn may_have_shadow(&self, side: &Side) -> bool {
        self.checks(Kind::Uninitialized) && self.out.function.as_const(side.extent.origin) != Some(0)
    }

    fn has_shadow(&mut self, side: &Side) -> Value {
        match self.may_have_shadow(side) {
            true => self.has_bits(side.extent.origin, u64::MAX),
            false => self.out.constant(Type::BOOL, 0),
        }
    }

    pub(super) fn is_global(&mut self, side: &Side) -> Value {
        match self.out.ty(side.pointer).space() {
            Some(Space::Generic) => self.has_bits(side.extent.object, id::GLOBAL.into()),
            space => self.out.constant(Type::BOOL, matches!(space, Some(Space::Global | Space::Constant)).into()),
        }
    }

    fn shadow_bits(&mut self, side: &Side, ty: Type) -> Value {
        let has_shadow = self.has_shadow(side);
        self.either(has_shadow, None, |this, has_shadow| {
            [if has_shadow { this.out.load(ty, side.extent.shadow) } else { this.out.constant(ty, 0) }][..].into()
        })[0]
    }

    /// The poison of a value of this type that is read there.
    pub(super) fn load_shadow(&mut self, side: &Side, ty: Type) -> Poison {
        let bits = self.shadow_bits(side, ty.as_int());
        let poison = self.settled(bits, side.extent.origin);
        if ty.is_ptr() { self.smeared(poison, ty) } else { poison }
    }

    pub(super) fn store_shadow(&mut self, side: &Side, x: Value) {
        let (ty, making) = (self.out.ty(x).as_int(), self.makings.get(&x).copied().unwrap_or_default());
        let kept = match self.poison(x) {
            Some(Poison { bits, origin }) => {
                let bits = self.out.cast(Cast::SExt, bits, ty);
                self.judge_store(side, Poison { bits, origin }, making)
            }
            None => self.out.constant(ty, 0),
        };
        let has_shadow = self.has_shadow(side);
        self.when(has_shadow, false, |this| this.out.store(side.extent.shadow, kept));
    }

    /// For an atomic that combines `x` with what it found. It sets nothing, since then the order of threads would decide
    /// which work-item is blamed.
    pub(super) fn update_shadow(&mut self, side: &Side, x: Value, found: Option<Poison>) {
        let Some(poison) = self.merge([self.poison(x), found]) else { return };
        let (kept, has_shadow) = (self.judge_store(side, poison, Making::Computed), self.has_shadow(side));
        let is_unset = any_lane(&mut self.out, kept);
        let spoils = self.out.binary(And, is_unset, has_shadow);
        self.when(spoils, true, |this| this.out.store(side.extent.shadow, kept));
    }

    /// Reports a store that is a fault, and gives the bits for the shadow. What has been reported counts as set.
    fn judge_store(&mut self, side: &Side, poison: Poison, making: Making) -> Value {
        let is_global = self.is_global(side);
        if !self.whole.divides && self.out.function.as_const(is_global) == Some(0) {
            return poison.bits;
        }
        let (is_unset, zero) = (any_lane(&mut self.out, poison.bits), self.out.constant(self.out.ty(poison.bits), 0));
        self.either(is_unset, Some(true), |this, is_unset| {
            if !is_unset {
                return [zero][..].into();
            }
            let (escapes, is_division) =
                (this.is_garbage(side, poison, making), this.is_from(poison, origin::DIVISION));
            let escapes = this.out.binary(And, escapes, is_global);
            let is_fault = this.out.binary(Or, escapes, is_division);
            this.when(is_fault, false, |this| this.report_unset(poison.origin, Use::GlobalMemory));
            [this.out.select(is_fault, zero, poison.bits)][..].into()
        })[0]
    }

    /// Whether the origin has this flag or a larger one.
    fn is_from(&mut self, poison: Poison, flag: u32) -> Value {
        let least = self.out.constant(Type::I32, flag.into());
        self.out.compare(Compare::ULe, least, poison.origin)
    }

    /// Whether storing these bits in global memory is a fault. Programs copy padding, and parts of buffers that they
    /// never set, so such bits are only carried along.
    fn is_garbage(&mut self, side: &Side, poison: Poison, making: Making) -> Value {
        let (ty, is_own) = (self.out.ty(poison.bits), self.is_from(poison, origin::LOCAL));
        // The last of four lanes is commonly padding.
        let lanes = (0..ty.lanes).map(|lane| if ty.lanes == 4 && lane == 3 { 0 } else { u64::MAX });
        let lanes = self.out.function.constant_lanes(ty, lanes);
        self.catalogue.sharing.stores_padding |= ty.lanes == 4;
        let bits = self.out.binary(And, poison.bits, lanes);
        let is_unset = any_lane(&mut self.out, bits);
        match making {
            Making::Computed => is_unset,
            Making::Masked => self.out.binary(And, is_unset, is_own),
            Making::Moved => {
                // A word whose first byte is set may end in a struct's padding.
                let first = self.out.binary_const(And, bits, 0xff);
                let is_blank = self.out.compare_const(Compare::Eq, first, 0xff);
                let (is_blank, spoils) =
                    (any_lane(&mut self.out, is_blank), self.spoils_data(side, poison.origin, bits));
                self.out.select(is_own, is_blank, spoils)
            }
        }
    }

    /// Whether bits of a buffer to which nothing at all has been written replace ones that were set.
    fn spoils_data(&mut self, side: &Side, from: Value, bits: Value) -> Value {
        let old = self.shadow_bits(side, self.out.ty(bits));
        let (was_set, is_unset) =
            (self.out.compare_const(Compare::Eq, old, 0), self.out.compare_const(Compare::Ne, bits, 0));
        let spoilt = self.out.binary(And, was_set, is_unset);
        let (spoilt, is_unwritten) = (any_lane(&mut self.out, spoilt), self.has_bits(from, origin::UNWRITTEN.into()));
        self.out.binary(And, spoilt, is_unwritten)
    }

    pub(super) fn transfer_shadow(&mut self, source: Option<Side>, target: &Side, access: Access) {
        let (has_shadow, zero) = (self.has_shadow(target), self.out.constant(Type::I8, 0));
        self.catalogue.sharing.stores_padding = true;
        self.when(has_shadow, false, |this| {
            let no = this.out.constant(Type::BOOL, 0);
            let carries = source.map_or(no, |source| this.has_shadow(&source));
            this.either(carries, None, |this, carries| {
                let from = source.filter(|_| carries).map(|source| source.extent.shadow);
                let (op, from) = from.map_or((Op::Fill(access), zero), |shadow| (Op::Copy(access), shadow));
                this.out.push(op, Type::VOID, &[target.extent.shadow, from, target.bytes]);
                Values::new()
            });
        });
    }
}
