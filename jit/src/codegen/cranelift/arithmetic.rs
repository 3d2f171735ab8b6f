//! Operations lane by lane.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, types};
use lanecl_ir::*;
use smallvec::SmallVec;

use super::function::{Lowering, Reg, Regs, reg_count};
use super::rearrange::Lane;

impl Lowering<'_> {
    /// An instruction on scalars, or on one register of each operand if the machine has it.
    pub fn scalar_arithmetic(&mut self, inst: &Inst, args: &[Reg]) -> Reg {
        match (&inst.op, args) {
            (Op::Unary(op), &[x]) => self.unary(*op, x),
            (Op::Binary(Binary::Xor), &[x, _]) if self.is_all_ones(inst.args[1]) && self.type_of(x).is_vector() => {
                self.out.ins().bnot(x)
            }
            (Op::Binary(op) | Op::NoWrap(op), &[x, y]) => self.binary(*op, x, y),
            // On x86-64 the result takes the first factor's register, which costs a copy if that is still needed.
            (Op::MulAdd | Op::Fma, &[x, y, z])
                if self.rank_as_result(inst.args[1]) > self.rank_as_result(inst.args[0]) =>
            {
                self.out.ins().fma(y, x, z)
            }
            (Op::MulAdd | Op::Fma, &[x, y, z]) => self.out.ins().fma(x, y, z),
            (Op::Compare(op), &[x, y]) => self.compare(*op, x, y),
            (Op::Select, &[test, x, y]) if self.type_of(test).is_vector() => self.blend(test, x, y),
            (Op::Select, &[test, x, y]) => self.out.ins().select(test, x, y),
            (Op::PtrAdd(scale), &[pointer, index]) => self.indexed(pointer, index, *scale),
            (op, _) => unreachable!("{op:?} is not arithmetic"),
        }
    }

    /// How well an operand's register suits for the result. A load is better left to become an operand in memory.
    fn rank_as_result(&self, operand: Value) -> u8 {
        let op = &self.source[operand].op;
        match op {
            _ if op.is_floating() => 2,
            _ if !self.is_last_use[operand.index()] => 0,
            Op::Load(_) => 1,
            _ => 3,
        }
    }

    fn is_all_ones(&self, value: Value) -> bool {
        self.source.as_const(value) == Some(self.source.ty(value).lane_mask())
    }

    pub fn indexed(&mut self, pointer: Reg, index: Reg, scale: i64) -> Reg {
        let offset = match self.known_int(index) {
            Some(index) => self.int(types::I64, index.wrapping_mul(scale as u64)),
            None => self.scaled(index, scale as u64),
        };
        self.out.ins().iadd(pointer, offset)
    }

    fn scaled(&mut self, x: Reg, factor: u64) -> Reg {
        if factor.is_power_of_two() {
            let count = self.int(types::I32, factor.ilog2().into());
            return if factor == 1 { x } else { self.out.ins().ishl(x, count) };
        }
        let factor = self.int(self.type_of(x), factor);
        self.product(x, factor)
    }

    /// Cranelift cannot multiply a vector of bytes, so the even and the odd ones are multiplied as 16-bit lanes.
    fn product(&mut self, x: Reg, y: Reg) -> Reg {
        if self.type_of(x) != types::I8X16 {
            return self.out.ins().imul(x, y);
        }
        let [x, y] = [x, y].map(|reg| self.bitcast(reg, types::I16X8));
        let [low_bytes, high_bytes] = [0x00ff, 0xff00].map(|bits| self.int(types::I16X8, bits));
        let eight = self.int(types::I32, 8);
        let (odd_x, odd_y) = (self.out.ins().ushr(x, eight), self.out.ins().band(y, high_bytes));
        let (even, odd) = (self.out.ins().imul(x, y), self.out.ins().imul(odd_x, odd_y));
        let even = self.out.ins().band(even, low_bytes);
        let both = self.out.ins().bor(even, odd);
        self.bitcast(both, types::I8X16)
    }

    pub fn vector_arithmetic(&mut self, value: Value) -> Regs {
        use Binary::*;
        let (inst, held) = (&self.source[value], self.held(value));
        let (x, op) = (inst.args[0], inst.op.binary());
        if let Some(op @ (Shl | LShr | AShr | RotL)) = op
            && let Some(count) = self.uniform_count(inst.args[1])
        {
            return self.regs(x).into_iter().map(|reg| self.shift(op, reg, count)).collect();
        }
        if let (Some(Mul), Some(factor)) = (op, inst.args.get(1).and_then(|&y| self.source.as_const(y))) {
            return self.regs(x).into_iter().map(|reg| self.scaled(reg, factor)).collect();
        }
        match inst.op {
            Op::Select if self.picks_extreme(inst) => {
                let ([a, b], picks_less) =
                    ([0, 1].map(|at| self.regs(self.source[x].args[at])), self.source[x].args[0] == inst.args[1]);
                a.into_iter()
                    .zip(b)
                    .map(|(a, b)| if picks_less { self.if_less(a, b, a, b) } else { self.if_less(a, b, b, a) })
                    .collect()
            }
            _ => {
                let args: SmallVec<[Regs; 3]> =
                    inst.args.iter().map(|&arg| self.at_width(arg, held.lane_bits())).collect();
                let one = |index: usize| {
                    let regs: Regs = args.iter().map(|regs| regs[index % regs.len()]).collect();
                    self.scalar_arithmetic(inst, &regs)
                };
                (0..reg_count(held)).map(one).collect()
            }
        }
    }

    /// Whether it is `a < b ? a : b` or `a < b ? b : a`, which are one instruction each.
    fn picks_extreme(&self, select: &Inst) -> bool {
        let (test, [x, y]) = (&self.source[select.args[0]], [select.args[1], select.args[2]]);
        test.op == Op::Compare(Compare::FLt) && (test.args[..] == [x, y] || test.args[..] == [y, x])
    }

    fn if_less(&mut self, a: Reg, b: Reg, x: Reg, y: Reg) -> Reg {
        let test = self.out.ins().fcmp(FloatCC::LessThan, a, b);
        if !self.type_of(a).is_vector() {
            return self.out.ins().select(test, x, y);
        }
        let test = self.bitcast(test, self.type_of(a));
        self.out.ins().bitselect(test, x, y)
    }

    /// The count of a shift, as a scalar, if every lane has the same.
    fn uniform_count(&mut self, count: Value) -> Option<Reg> {
        match &self.source[count] {
            Inst { op: Op::Const(bits), .. } => Some(self.int(types::I32, *bits)),
            Inst { op: Op::Splat, args, .. } => Some(self.scalar(args[0])),
            _ => None,
        }
    }

    fn shift(&mut self, op: Binary, x: Reg, count: Reg) -> Reg {
        if op != Binary::RotL {
            return self.binary(op, x, count);
        }
        let opposite = match self.known_int(count) {
            Some(count) => self.int(types::I32, count.wrapping_neg() % u64::from(self.type_of(x).lane_bits())),
            None => self.out.ins().ineg(count),
        };
        let (high, low) = (self.out.ins().ishl(x, count), self.out.ins().ushr(x, opposite));
        self.out.ins().bor(high, low)
    }

    fn known_int(&self, reg: Reg) -> Option<u64> {
        let dfg = &self.out.func.dfg;
        match dfg.insts[dfg.value_def(reg).inst()?] {
            cranelift_codegen::ir::InstructionData::UnaryImm { imm, .. } => Some(imm.bits() as u64),
            _ => None,
        }
    }

    /// Cranelift counts the bits of bytes alone, so a wider lane adds up its bytes' counts.
    fn vector_popcount(&mut self, x: Reg) -> Reg {
        let (ty, bytes) = (self.type_of(x), self.bitcast(x, types::I8X16));
        let counts = self.out.ins().popcnt(bytes);
        let mut sum = self.bitcast(counts, ty);
        for distance in [8, 16, 32].into_iter().filter(|&distance| distance < ty.lane_bits()) {
            let distance = self.int(types::I32, distance.into());
            let shifted = self.out.ins().ushr(sum, distance);
            sum = self.out.ins().iadd(sum, shifted);
        }
        let low_byte = self.int(ty, 0xff);
        if ty == types::I8X16 { sum } else { self.out.ins().band(sum, low_byte) }
    }

    fn unary(&mut self, op: Unary, x: Reg) -> Reg {
        if op == Unary::Popcount && self.type_of(x).is_vector() {
            return self.vector_popcount(x);
        }
        let ins = self.out.ins();
        match op {
            Unary::Abs => ins.iabs(x),
            Unary::Clz => ins.clz(x),
            Unary::Ctz => ins.ctz(x),
            Unary::Popcount => ins.popcnt(x),
            Unary::FNeg => ins.fneg(x),
            Unary::FAbs => ins.fabs(x),
            Unary::Sqrt => ins.sqrt(x),
            Unary::Floor => ins.floor(x),
            Unary::Ceil => ins.ceil(x),
            Unary::RoundToZero => ins.trunc(x),
            Unary::RoundToEven => ins.nearest(x),
        }
    }

    pub fn binary(&mut self, op: Binary, x: Reg, y: Reg) -> Reg {
        use Binary::*;
        let is_vector = self.type_of(x).is_vector();
        match op {
            SMulHi | UMulHi if is_vector => return self.high_product(x, y, op == SMulHi),
            FMin | FMax => return self.float_extreme(x, y, op == FMin),
            Mul if self.known_int(y).is_some_and(u64::is_power_of_two) => {
                return self.scaled(x, self.known_int(y).unwrap_or(1));
            }
            Mul => return self.product(x, y),
            _ => {}
        }
        let ins = self.out.ins();
        match op {
            Add => ins.iadd(x, y),
            Sub => ins.isub(x, y),
            SDiv => ins.sdiv(x, y),
            UDiv => ins.udiv(x, y),
            SRem => ins.srem(x, y),
            URem => ins.urem(x, y),
            SMulHi => ins.smulhi(x, y),
            UMulHi => ins.umulhi(x, y),
            And => ins.band(x, y),
            Or => ins.bor(x, y),
            Xor => ins.bxor(x, y),
            Shl => ins.ishl(x, y),
            LShr => ins.ushr(x, y),
            AShr => ins.sshr(x, y),
            RotL => ins.rotl(x, y),
            SMin => ins.smin(x, y),
            SMax => ins.smax(x, y),
            UMin => ins.umin(x, y),
            UMax => ins.umax(x, y),
            FAdd => ins.fadd(x, y),
            FSub => ins.fsub(x, y),
            FMul => ins.fmul(x, y),
            FDiv => ins.fdiv(x, y),
            Mul | FMin | FMax => unreachable!("done above"),
        }
    }

    /// Cranelift's own minimum and maximum would give a NaN where OpenCL gives the other operand.
    fn float_extreme(&mut self, x: Reg, y: Reg, least: bool) -> Reg {
        let plain = if least { self.if_less(y, x, y, x) } else { self.if_less(x, y, y, x) };
        let is_nan = self.out.ins().fcmp(FloatCC::Unordered, x, x);
        if self.type_of(x).is_vector() { self.blend(is_nan, y, plain) } else { self.out.ins().select(is_nan, y, plain) }
    }

    fn high_product(&mut self, x: Reg, y: Reg, signed: bool) -> Reg {
        let lane = self.type_of(x).lane_type();
        let products = [false, true].map(|high| {
            let [x, y] = [x, y].map(|reg| self.widen_half(reg, high, signed));
            self.out.ins().imul(x, y)
        });
        let count = self.type_of(x).lane_count() as u8;
        let lanes: Vec<Lane> =
            products.iter().flat_map(|&reg| (1..count).step_by(2).map(move |at| Lane::Of(reg, at))).collect();
        self.assemble(lane, &lanes)
    }

    fn compare(&mut self, op: Compare, x: Reg, y: Reg) -> Reg {
        let ins = self.out.ins();
        match op {
            Compare::Eq => ins.icmp(IntCC::Equal, x, y),
            Compare::Ne => ins.icmp(IntCC::NotEqual, x, y),
            Compare::SLt => ins.icmp(IntCC::SignedLessThan, x, y),
            Compare::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, x, y),
            Compare::ULt => ins.icmp(IntCC::UnsignedLessThan, x, y),
            Compare::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, x, y),
            Compare::FEq => ins.fcmp(FloatCC::Equal, x, y),
            Compare::FNe => ins.fcmp(FloatCC::NotEqual, x, y),
            Compare::FLt => ins.fcmp(FloatCC::LessThan, x, y),
            Compare::FLe => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
            Compare::FUnordered => ins.fcmp(FloatCC::Unordered, x, y),
        }
    }
}
