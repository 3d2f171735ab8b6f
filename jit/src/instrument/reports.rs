//! The calls that tell the host of a fault, and the tests of hints and of sub-group collectives.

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

    /// Gives the value that stands for it.
    pub(super) fn hint(&mut self, hint: Hint, args: &[Value]) -> Value {
        match (hint, args) {
            (Hint::AsyncCopy, _) => return self.async_copy(args),
            (Hint::AsyncWait, &[event, _]) => self.async_wait(event),
            (Hint::ImageAccess, &[image, x, y, z, outside]) if self.checks(Kind::OutOfBounds) => {
                self.test_pixel(image, [x, y, z], outside)
            }
            (Hint::ImageType, &[image, wanted, held]) if self.checks(Kind::Access) && self.whole.minds_types => {
                self.test_channels(image, [wanted, held])
            }
            (Hint::Subscript, &[index, length]) if self.checks(Kind::OutOfBounds) && self.whole.minds_types => {
                let is_inside = self.out.compare(Compare::ULt, index, length);
                let all_are_inside = self.out.push(Op::Simd(Simd::InAllLanes), Type::BOOL, &[is_inside]);
                let [any_is_outside, is_outside] = [all_are_inside, is_inside].map(|test| self.out.not(test));
                self.when(any_is_outside, true, |this| {
                    this.when(is_outside, false, |this| this.report(CheckCall::BadSubscript, args))
                });
            }
            (Hint::Arithmetic, &[is_faulty, which]) => {
                self.when(is_faulty, true, |this| this.report(CheckCall::BadArithmetic, &[which]))
            }
            _ => {}
        }
        args[0]
    }

    fn test_channels(&mut self, image: Value, classes: [Value; 2]) {
        let greatest = if self.whole.has_signless_texels { 1 } else { 2 };
        let [wanted, held] = classes.map(|class| self.out.binary_const(UMin, class, greatest));
        let (object, differ) = (self.extent(image).object, self.out.compare(Compare::Ne, wanted, held));
        self.when(differ, true, |this| this.report(CheckCall::WrongImageType, &[object, classes[0], classes[1]]));
    }

    fn test_pixel(&mut self, image: Value, [x, y, z]: [Value; 3], outside: Value) {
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
