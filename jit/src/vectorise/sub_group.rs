//! Sub-group operations. In a kernel that has any, a vector is exactly one sub-group.

use lanecl_ir::*;
use lanecl_opt::eval;

use super::Vectoriser;

impl Vectoriser<'_> {
    pub(super) fn sub_group(&mut self, op: SubGroup, value: Value) -> Value {
        let args = &self.source[value].args;
        match op {
            // The lanes are in step already.
            SubGroup::Barrier => self.out.constant(Type::I32, 0),
            SubGroup::Ballot => {
                let (votes, active) = (self.vector(args[0]), self.active());
                let votes = self.out.binary(Binary::And, votes, active);
                self.simd(Simd::MaskBits, Type::I64, &[votes])
            }
            SubGroup::Shuffle if self.divergence.is_uniform(args[0]) => self.value(args[0]),
            SubGroup::Shuffle => self.permute(args[0], args[1]),
        }
    }

    fn permute(&mut self, x: Value, id: Value) -> Value {
        let (ty, vector, last) = (self.source.ty(x), self.vector(x), u64::from(self.lanes - 1));
        let fixed: Option<Vec<u16>> =
            (0..self.lanes).map(|lane| Some((self.at_lane(id, lane, 0)? & last) as u16)).collect();
        match fixed {
            Some(lanes) if self.divergence.is_uniform(id) => return self.out.extract(vector, lanes[0]),
            Some(lanes) => return self.out.shuffle(vector, lanes),
            None => {}
        }
        let slot = self.spill(vector);
        if self.divergence.is_uniform(id) {
            let id = self.value(id);
            let id = self.out.binary_const(Binary::And, id, last);
            let id = self.out.resize(id, Type::I64, false);
            return self.lane_of(slot, ty, id);
        }
        let ids = self.vector(id);
        let args =
            [slot, self.out.binary_const(Binary::And, ids, last), self.out.constant(Type::I64, ty.bytes().into())];
        self.simd(Simd::Gather, self.wide(ty), &args)
    }

    /// A value in one lane, if it comes from the lane's id and constants alone.
    fn at_lane(&self, value: Value, lane: u16, depth: u32) -> Option<u64> {
        const DEEPEST: u32 = 5;
        let inst = &self.source[value];
        match inst.op {
            Op::Const(bits) => Some(bits),
            Op::Simd(Simd::LaneId) => Some(lane.into()),
            _ if depth < DEEPEST && inst.op.is_lanewise() => {
                let args: Vec<u64> =
                    inst.args.iter().map(|&arg| self.at_lane(arg, lane, depth + 1)).collect::<Option<_>>()?;
                eval::lane(&inst.op, inst.ty, self.source.ty(inst.args[0]), &args, None)
            }
            _ => None,
        }
    }

    /// Combines `x` over the active lanes, in a logarithmic number of steps.
    pub(super) fn scan(&mut self, scan: Scan, op: Binary, x: Value) -> Value {
        let ty = self.source.ty(x);
        // A NaN is what `fmin` and `fmax` pass over, and adding -0 changes nothing.
        let neutral = match op {
            Binary::FMin | Binary::FMax => eval::from_f64(ty, f64::NAN),
            Binary::FAdd => eval::from_f64(ty, -0.0),
            _ => eval::identity(op, ty),
        };
        let (lanes, neutral) = (self.lanes, self.out.constant(self.wide(ty), neutral));
        let mut sums = self.vector(x);
        if let Some(mask) = self.mask {
            sums = self.out.select(mask, sums, neutral);
        }
        let steps = (0..lanes.ilog2()).map(|step| 1 << step);
        if scan == Scan::Reduce {
            for half in steps.rev() {
                let (low, high) = (self.out.shuffle(sums, 0..half), self.out.shuffle(sums, half..2 * half));
                sums = self.out.binary(op, low, high);
            }
            return sums;
        }
        for distance in steps {
            let earlier = self.shift_up(sums, distance, neutral);
            sums = self.out.binary(op, earlier, sums);
        }
        if scan == Scan::Inclusive {
            return sums;
        }
        let sums = self.shift_up(sums, 1, neutral);
        let identity = self.out.constant(self.wide(ty), eval::identity(op, ty));
        if ty.is_float() { self.out.binary(op, identity, sums) } else { sums }
    }

    fn shift_up(&mut self, vector: Value, distance: u16, fill: Value) -> Value {
        let lanes = (self.lanes - distance..2 * self.lanes - distance).collect();
        self.out.push(Op::Shuffle(lanes), self.out.ty(vector), &[fill, vector])
    }
}
