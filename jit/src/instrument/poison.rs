//! Following values that were never set.
//!
//! A value's poison is an integer of its size. Each byte is 0 where the value's byte is set, and otherwise the code of
//! its origin. Moves, masks and shifts keep bytes apart. Arithmetic keeps one operand's poison without spreading it,
//! which may lose a fault and never invents one.

use lanecl_abi::CheckCall;
use lanecl_abi::check::{Kind, Use};
use lanecl_ir::Binary::*;
use lanecl_ir::*;
use lanecl_opt::{analysis, ssa};

use super::Instrumenter;

const EACH_BYTE: u64 = u64::MAX / 0xff;

pub fn type_for(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(Scalar::I8) } else { ty.as_int() }
}

impl Instrumenter<'_> {
    /// Moves variables to values. What is read before it is set gets an `undef` of its own, with the variable's code.
    pub(super) fn promote_variables(&mut self) {
        let mut unset = Vec::new();
        ssa::promote_with(self.out.function, &mut |function, variable, ty| {
            let value = function.insts.push(Inst { op: Op::Undef, ty, args: Values::new(), place: Place::NONE });
            unset.push((value, variable));
            value
        });
        if !self.checks(Kind::Uninitialized) {
            return;
        }
        // Most stand for nothing, and codes are few.
        lanecl_opt::tidy(self.out.function);
        let function = &*self.out.function;
        let mut is_used = EntitySet::new();
        let uses = cfg::reverse_post_order(function).into_iter().flat_map(|block| analysis::uses(function, block));
        is_used.extend(uses);
        for (value, variable) in unset.into_iter().filter(|&(value, _)| is_used.contains(value)) {
            let bits = EACH_BYTE * u64::from(self.origin_code(variable));
            self.poisons.insert(value, self.out.constant(type_for(self.out.ty(value)), bits));
        }
    }

    fn origin_code(&mut self, variable: Variable) -> u8 {
        let object = self.variable_id(variable);
        self.catalogue.origin_code(object)
    }

    /// The address of the variable that holds a variable's poison.
    pub(super) fn shadow_of(&mut self, variable: Variable) -> Value {
        let (object, VariableData { size, align, .. }) =
            (self.variable_id(variable), self.out.function.variables[variable].clone());
        let (_, shadow) = self.variables.entry(variable).or_insert((object, None));
        *shadow.get_or_insert_with(|| self.out.function.add_variable("", size, align))
    }

    pub(super) fn unset_variable(&mut self, variable: Variable) {
        let VariableData { size, align, .. } = self.out.function.variables[variable];
        let (shadow, code) = (self.shadow_of(variable), self.origin_code(variable));
        let args = [shadow, self.out.constant(Type::I8, code.into()), self.out.constant(Type::I64, size)];
        self.out.push(Op::Fill(Access::aligned(align)), Type::VOID, &args);
    }

    /// A variable without a lifetime starts with the function.
    pub(super) fn unset_variables_on_entry(&mut self) {
        let mut variables: Vec<Variable> = (self.variables.iter())
            .filter(|(variable, (_, shadow))| shadow.is_some() && !self.declarations.contains_key(variable))
            .map(|(&variable, _)| variable)
            .collect();
        variables.sort_unstable();
        self.out.block = Function::ENTRY;
        variables.iter().for_each(|&variable| self.unset_variable(variable));
        self.out.function[Function::ENTRY].body.rotate_right(variables.len());
    }

    pub(super) fn poison(&self, value: Value) -> Option<Value> {
        self.poisons.get(&value).copied()
    }

    pub(super) fn poison_or_zero(&mut self, value: Value) -> Value {
        self.poison(value).unwrap_or_else(|| self.out.constant(type_for(self.out.ty(value)), 0))
    }

    pub(super) fn merge(&mut self, poisons: impl IntoIterator<Item = Option<Value>>) -> Option<Value> {
        poisons.into_iter().flatten().reduce(|x, y| self.out.binary(UMax, x, y))
    }

    /// For each lane, one of its codes.
    fn code(&mut self, mut poison: Value) -> Value {
        let ty = self.out.ty(poison);
        for half in [32, 16, 8].into_iter().filter(|&half| half < ty.lane_bits()) {
            let (low, high) =
                (self.out.binary_const(And, poison, (1 << half) - 1), self.out.binary_const(LShr, poison, half.into()));
            let is_clean = self.out.compare_const(Compare::Eq, low, 0);
            poison = self.out.select(is_clean, high, low);
        }
        self.out.cast(Cast::Trunc, poison, ty.with_scalar(Scalar::I8))
    }

    /// Puts each lane's code, or one code, in all the bytes of a lane of this type.
    pub(super) fn spread(&mut self, code: Value, ty: Type) -> Value {
        let lanes = self.out.ty(code).lanes;
        let wide = self.out.cast(Cast::ZExt, code, ty.with_lanes(lanes));
        let filled = self.out.binary_const(Mul, wide, EACH_BYTE);
        self.out.splat(filled, ty.lanes / lanes)
    }

    /// `0xff` in each byte that is not zero.
    fn nonzero_bytes(&mut self, x: Value) -> Value {
        let low = self.out.binary_const(And, x, 0x7f * EACH_BYTE);
        let carried = self.out.binary_const(Add, low, 0x7f * EACH_BYTE);
        let tops = self.out.binary(Or, carried, x);
        let tops = self.out.binary_const(LShr, tops, 7);
        let ones = self.out.binary_const(And, tops, EACH_BYTE);
        self.out.binary_const(Mul, ones, 0xff)
    }

    /// A byte of `x` has no bearing on an `and` where the other's is set and zero, or on an `or` where it is all ones.
    fn masked_poison(&mut self, op: Binary, x: Value, other: Value) -> Option<Value> {
        let poison = self.poison(x)?;
        let (bits, unset) = (self.out.cast(Cast::SExt, other, self.out.ty(poison)), self.poison_or_zero(other));
        let open = if op == Or { self.out.not(bits) } else { bits };
        let open = self.out.binary(Or, open, unset);
        let kept = self.nonzero_bytes(open);
        Some(self.out.binary(And, poison, kept))
    }

    pub(super) fn follow_poison(&mut self, value: Value, inst: &Inst) {
        if !inst.ty.is_void() && inst.args.iter().any(|arg| self.poisons.contains_key(arg)) {
            let poison = self.result_poison(inst);
            self.poisons.extend(poison.map(|poison| (value, poison)));
        }
    }

    fn result_poison(&mut self, inst: &Inst) -> Option<Value> {
        let ty = type_for(inst.ty);
        let all: Vec<Option<Value>> = inst.args.iter().map(|&arg| self.poison(arg)).collect();
        match (&inst.op, &inst.args[..]) {
            (&Op::Binary(op @ (And | Or)), &[x, y]) => {
                let sides = [self.masked_poison(op, x, y), self.masked_poison(op, y, x)];
                self.merge(sides)
            }
            (&Op::Binary(op @ (Shl | LShr | AShr | RotL)), &[_, count]) => {
                let whole_bytes = self.out.binary_const(And, count, !7);
                let moved =
                    all[0].map(|poison| self.out.binary(if op == AShr { LShr } else { op }, poison, whole_bytes));
                self.merge([moved, all[1]])
            }
            (Op::Compare(_), _) => self.merge(all).map(|poison| self.code(poison)),
            (Op::Select, &[condition, x, y]) => {
                let [x, y] = [x, y].map(|side| self.poison_or_zero(side));
                let (chosen, undecided) = (self.out.select(condition, x, y), all[0].map(|code| self.spread(code, ty)));
                self.merge([Some(chosen), undecided])
            }
            (&Op::Cast(op), &[x]) => Some(self.converted_poison(op, x, all[0]?, ty)),
            (Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_), _) => {
                let args: Values = inst.args.iter().map(|&arg| self.poison_or_zero(arg)).collect();
                Some(self.out.push(inst.op.clone(), ty, &args))
            }
            (Op::SubGroup(SubGroup::Shuffle), &[_, id]) => Some(self.out.push(inst.op.clone(), ty, &[all[0]?, id])),
            (&Op::Scan(scan, _), _) => Some(self.out.push(Op::Scan(scan, UMax), ty, &[all[0]?])),
            (op, _) if op.is_lanewise() || matches!(op, Op::Libm(_)) => self.merge(all),
            _ => None,
        }
    }

    fn converted_poison(&mut self, op: Cast, x: Value, poison: Value, ty: Type) -> Value {
        match op {
            Cast::Bitcast | Cast::PtrToInt | Cast::IntToPtr | Cast::Space => self.out.cast(Cast::Bitcast, poison, ty),
            Cast::Trunc | Cast::ZExt | Cast::SExt if !self.out.ty(x).is_bool() => self.out.resize(poison, ty, false),
            _ => {
                let code = self.code(poison);
                self.spread(code, ty)
            }
        }
    }

    /// One lane that has poison if any has.
    pub(super) fn any_lane(&mut self, poison: Value) -> Value {
        let lanes: Vec<_> = (0..self.out.ty(poison).lanes).map(|lane| Some(self.out.extract(poison, lane))).collect();
        self.merge(lanes).unwrap_or(poison)
    }

    /// Reports a scalar poison that is not zero, and gives whether it is zero.
    pub(super) fn require_set(&mut self, poison: Value, how: Use) -> Value {
        let is_unset = self.out.compare_const(Compare::Ne, poison, 0);
        self.when(is_unset, true, |this| {
            let args = [this.out.constant(Type::I32, how as u64), this.code(poison)];
            this.report(CheckCall::UnsetValue, &args);
        });
        self.out.not(is_unset)
    }

    /// The library's branches are no fault: to a program, `sin(x)` is arithmetic like any other.
    pub(super) fn test_condition(&mut self, condition: Value) {
        if let Some(poison) = self.poison(condition).filter(|_| !self.in_library) {
            let place = self.out.function[condition].place;
            self.out.place = if place == Place::NONE { self.out.place } else { place };
            self.require_set(poison, Use::Branch);
        }
    }
}
