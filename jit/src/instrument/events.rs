//! Divisions, barriers, fences, collectives and images, and the calls that tell the host of them.

use lanecl_abi::check::Kind;
use lanecl_abi::{CheckCall, HostCall};
use lanecl_ir::Binary::*;
use lanecl_ir::*;

use super::Instrumenter;
use crate::env::Env;
use crate::lower::services::{HOST_POINTER, call_host};

/// The library's functions that every work-item of a sub-group must reach, by how their names start.
const SUB_GROUP_COLLECTIVES: [&str; 6] = ["barrier.", "all.", "any.", "broadcast.", "reduce_", "scan_"];

impl Instrumenter<'_> {
    /// The host's functions take whole words.
    pub(super) fn call_checker(&mut self, function: CheckCall, args: &[Value]) {
        let context = Env::Context.read(&mut self.out, HOST_POINTER);
        let word =
            |&arg: &Value| if self.out.ty(arg).is_ptr() { arg } else { self.out.cast(Cast::ZExt, arg, Type::I64) };
        let args: Vec<Value> = [context].iter().chain(args).map(word).collect();
        call_host(&mut self.out, HostCall::Check(function), Type::VOID, &args);
    }

    /// Calls a function whose first arguments are the work-item's linear global id and the site.
    pub(super) fn report(&mut self, function: CheckCall, args: &[Value]) {
        let id = |out: &mut Builder, dimension: Value| {
            let [id, offset] = [Geometry::GlobalId, Geometry::GlobalOffset].map(|op| figure(out, op, dimension));
            out.binary(Sub, id, offset)
        };
        let first = [linear(&mut self.out, id, Geometry::GlobalSize), self.site()];
        self.call_checker(function, &[&first, args].concat());
    }

    pub(super) fn local_item(&mut self) -> Value {
        linear(&mut self.out, |out, dimension| figure(out, Geometry::LocalId, dimension), Geometry::LocalSize)
    }

    pub(super) fn before(&mut self, inst: &Inst) {
        if let (&Op::Binary(op @ (SDiv | UDiv | SRem | URem)), &[x, y]) = (&inst.op, &inst.args[..])
            && self.checks(Kind::Arithmetic)
            && !self.in_library
        {
            self.test_division(matches!(op, SDiv | SRem), x, y);
        }
    }

    fn test_division(&mut self, signed: bool, x: Value, y: Value) {
        let ty = self.out.ty(x);
        if self.out.function.as_const(y).is_some_and(|divisor| divisor != 0 && divisor != ty.lane_mask()) {
            return;
        }
        for lane in 0..ty.lanes {
            let [x, y] = [x, y].map(|operand| self.out.extract(operand, lane));
            let by_zero = self.out.compare_const(Compare::Eq, y, 0);
            let mut fails = by_zero;
            if signed {
                let is_least = self.out.compare_const(Compare::Eq, x, 1 << (ty.lane_bits() - 1));
                let by_minus_one = self.out.compare_const(Compare::Eq, y, u64::MAX);
                let overflows = self.out.binary(And, is_least, by_minus_one);
                fails = self.out.binary(Or, by_zero, overflows);
            }
            self.when(fails, true, |this| this.report(CheckCall::BadDivision, &[by_zero]));
        }
    }

    pub(super) fn after(&mut self, inst: &Inst) {
        let finds_races = self.checks(Kind::DataRace);
        let function = match inst.op {
            Op::LifetimeStart if self.checks(Kind::Uninitialized) => {
                if let Op::VariableAddr(variable) = self.out.function[inst.args[0]].op {
                    self.unset_variable(variable);
                }
                return;
            }
            Op::Barrier if finds_races || self.checks(Kind::BarrierDivergence) => CheckCall::Barrier,
            Op::SubGroup(SubGroup::Barrier) if finds_races => CheckCall::SubGroupBarrier,
            Op::Fence if finds_races => CheckCall::Fence,
            _ => return,
        };
        let first = [self.local_item(), self.trail()];
        self.call_checker(function, &[&first, &inst.args[..]].concat());
    }

    pub(super) fn before_call(&mut self, callee: &str) {
        let name = callee.strip_prefix("cl.sub_group_").unwrap_or_default();
        let is_collective = SUB_GROUP_COLLECTIVES.iter().any(|start| name.starts_with(start));
        if !is_collective || self.in_library || !self.checks(Kind::BarrierDivergence) {
            return;
        }
        let out = &mut self.out;
        let yes = out.constant(Type::BOOL, 1);
        let active = out.push(Op::SubGroup(SubGroup::Ballot), Type::I64, &[yes]);
        let present = out.push(Op::Unary(Unary::Popcount), Type::I64, &[active]);
        let members = sub_group_size(out);
        let is_short = out.compare(Compare::Ne, present, members);
        self.when(is_short, true, |this| this.report(CheckCall::LoneCollective, &[present, members]));
    }

    pub(super) fn image_access(&mut self, args: &[Value]) {
        let (&[image, x, y, z, outside], true) = (args, self.checks(Kind::OutOfBounds)) else { return };
        let (object, is_outside) = (self.extent(image).object, self.has_bits(outside, u64::MAX));
        self.when(is_outside, true, |this| {
            let [x, y] = [x, y].map(|coordinate| this.out.cast(Cast::ZExt, coordinate, Type::I64));
            let y = this.out.binary_const(Shl, y, 32);
            let place = this.out.binary(Or, x, y);
            this.report(CheckCall::OutsideImage, &[object, place, z]);
        });
    }
}

fn figure(out: &mut Builder, op: Geometry, dimension: Value) -> Value {
    out.push(Op::Geometry(op), Type::I64, &[dimension])
}

fn linear(out: &mut Builder, id: impl Fn(&mut Builder, Value) -> Value, size: Geometry) -> Value {
    let zero = out.constant(Type::I64, 0);
    (0..3).rev().fold(zero, |outer, dimension| {
        let dimension = out.constant(Type::I32, dimension);
        let (own, size) = (id(out, dimension), figure(out, size, dimension));
        let start = out.binary(Mul, outer, size);
        out.binary(Add, start, own)
    })
}

/// A work-group's last sub-group may be smaller than the others.
fn sub_group_size(out: &mut Builder) -> Value {
    let [full, index] = [Query::MaxSubGroupSize, Query::SubGroupId].map(|query| {
        let answer = out.push(Op::Query(query), Type::I32, &[]);
        out.cast(Cast::ZExt, answer, Type::I64)
    });
    let sizes = [0, 1, 2].map(|dimension| {
        let dimension = out.constant(Type::I32, dimension);
        figure(out, Geometry::LocalSize, dimension)
    });
    let items = sizes[1..].iter().fold(sizes[0], |product, &size| out.binary(Mul, product, size));
    let before = out.binary(Mul, index, full);
    let left = out.binary(Sub, items, before);
    out.binary(UMin, left, full)
}
