//! Arithmetic in vector registers, scalar floats included.

use lanecl_ir::*;
use regalloc2::{RegClass, VReg};
use smallvec::smallvec;

use super::avx512::opcodes::{VMOVDQU, VPBLENDM};
use super::function::{Lowering, Regs};
use super::machine::Field::{Any, Def, Digit, Memory, Update, Use};
use super::machine::*;
use super::opcodes::*;
use crate::codegen::masks::held_as;

impl Lowering<'_> {
    /// One register of a value as an instruction's last operand, which may be in memory.
    pub fn operand(&mut self, value: Value, held: Type, part: usize) -> Field {
        let is_shared = self.reg_count(held) > 2 && matches!(self.source[value].op, Op::Const(_));
        if matches!(self.source[value].op, Op::Const(1..) | Op::ConstVector(_)) && !is_shared {
            return self.constant_part(value, held, part);
        }
        let fills_registers = self.fills_registers(held);
        match self.foldable_load(value).filter(|_| fills_registers) {
            Some(address) => Memory(address.plus(part as u32 * self.width())),
            None => Any(self.part(value, held, part)),
        }
    }

    pub fn part(&mut self, value: Value, held: Type, part: usize) -> VReg {
        if let Some((.., regs)) = self.constants.iter().find(|(known, ty, _)| (*known, *ty) == (value, held)) {
            return regs[part];
        }
        let regs = self.at_width(value, held.lane_bits());
        if self.source[value].op.is_floating() {
            self.constants.push((value, held, regs.clone()));
        }
        regs[part]
    }

    pub fn vex(&mut self, opcode: Opcode, x: VReg, y: Field) -> VReg {
        self.compute(RegClass::Float, opcode, Use(x), y, Immediate::None)
    }

    pub fn vex_with(&mut self, opcode: Opcode, x: VReg, y: Field, immediate: u8) -> VReg {
        self.compute(RegClass::Float, opcode, Use(x), y, Immediate::Byte(immediate))
    }

    pub fn vex_unary(&mut self, opcode: Opcode, x: Field) -> VReg {
        self.compute(RegClass::Float, opcode, NONE, x, Immediate::None)
    }

    pub fn shift_by(&mut self, ty: Type, digit: u8, x: VReg, count: u8) -> VReg {
        self.by_count(VPSHIFT_IMM.of(ty), digit, x, count)
    }

    /// A shift or a rotation by a constant, whose result is its `vvvv` field.
    pub fn by_count(&mut self, opcode: Opcode, digit: u8, x: VReg, count: u8) -> VReg {
        let result = self.new_reg(RegClass::Float);
        let fields = [Digit(digit), Def(result), Use(x)];
        self.push(Action::Plain(opcode, fields, Immediate::Byte(count)), &[], Keep::ForResult);
        result
    }

    pub fn vector_arithmetic(&mut self, value: Value) -> Regs {
        let (inst, held) = (&self.source[value], self.held(value));
        let count = self.reg_count(held);
        let one = |part: usize| match (&inst.op, &inst.args[..]) {
            (Op::Unary(op), &[x]) => self.vector_unary(*op, held, x, part),
            (Op::Binary(op) | Op::NoWrap(op), &[x, y]) => self.vector_binary(*op, held, [x, y], part),
            (Op::Compare(op), &[x, y]) if op.is_float() => self.float_comparison(*op, x, y, part),
            (Op::Compare(op), &[x, y]) => self.int_comparison(*op, held, [x, y], part),
            (Op::Select, &[test, x, y]) => self.selection(held, [test, x, y], part),
            (_, &[x, y, z]) => self.fused(held, [x, y, z], part),
            (op, _) => unreachable!("{op:?} is not arithmetic"),
        };
        (0..count).map(one).collect()
    }

    fn vector_unary(&mut self, op: Unary, ty: Type, x: Value, part: usize) -> VReg {
        let (x, sign) = (self.part(x, ty, part), 1 << (ty.lane_bits() - 1));
        // A scalar instruction takes the rest of its result from a second operand.
        let rest = if ty.is_vector() { NONE } else { Use(x) };
        let mode = match op {
            Unary::Abs => return self.vex_unary(VPABS.of(ty), Any(x)),
            Unary::Popcount => return self.count_ones(ty, x),
            Unary::FNeg | Unary::FAbs => {
                let (opcode, bits) = if op == Unary::FNeg { (VPXOR, sign) } else { (VPAND, !sign) };
                let bits = self.pooled(ty, bits);
                return self.vex(opcode.spanning(ty), x, bits);
            }
            Unary::Sqrt => return self.compute(RegClass::Float, VSQRT.float(ty), rest, Use(x), Immediate::None),
            Unary::RoundToEven => 8,
            Unary::Floor => 9,
            Unary::Ceil => 10,
            Unary::RoundToZero => 11,
            _ => unreachable!("{op:?} was legalised"),
        };
        let opcode = VROUND.plus(u8::from(ty.lane_bits() == 64) + 2 * u8::from(!ty.is_vector()));
        let opcode = opcode.spanning(ty).quad(ty.lane_bits() == 64);
        self.compute(RegClass::Float, opcode, rest, Use(x), Immediate::Byte(mode))
    }

    /// Looks up each nibble's count, and adds those of a lane.
    fn count_ones(&mut self, ty: Type, x: VReg) -> VReg {
        let as_lanes = |lane: Type| lane.with_lanes((ty.bytes().div_ceil(lane.bytes()) as u16).max(2));
        let (bytes, words) = (as_lanes(Type::I8), as_lanes(Type::I16));
        let table = self.in_pool(|at| (at % 16).count_ones() as u8);
        let (table, low_nibbles) = (self.in_reg(table, bytes), self.pooled(Type::I8, 0xf));
        let [low, high] = [x, self.shift_by(words, 2, x, 4)].map(|part| {
            let nibbles = self.vex(VPAND.spanning(ty), part, low_nibbles);
            self.vex(VPSHUFB.spanning(ty), table, Use(nibbles))
        });
        let counts = self.vex(VPADD.of(bytes), low, Use(high));
        let steps: &[_] = match ty.lane_bits() {
            8 => &[],
            16 => &[(VPMADDUBSW, Type::I8, 1)],
            32 => &[(VPMADDUBSW, Type::I8, 1), (VPMADDWD, Type::I16, 1)],
            _ => &[(VPSADBW, Type::I8, 0)],
        };
        steps.iter().fold(counts, |counts, &(opcode, lane, bits)| {
            let operand = self.pooled(lane, bits);
            self.vex(opcode.spanning(ty), counts, operand)
        })
    }

    /// Whether an operand would rather be read from memory.
    pub fn is_in_memory(&self, value: Value) -> bool {
        matches!(self.source[value].op, Op::Const(_) | Op::ConstVector(_)) || self.is_foldable(value)
    }

    /// The load behind a splat that AVX-512 can make part of its only user.
    fn broadcast_load(&self, value: Value) -> Option<Value> {
        let inst = &self.source[value];
        let is_single =
            self.is_avx512() && inst.op == Op::Splat && self.reg_count(inst.ty) == 1 && self.is_spent(value);
        is_single.then(|| inst.args[0]).filter(|&scalar| self.is_foldable(scalar))
    }

    /// The `x` of `not x`.
    pub fn complement_of(&self, value: Value) -> Option<Value> {
        let inst = &self.source[value];
        (inst.op == Op::Binary(Binary::Xor) && self.source.as_const(inst.args[1]) == Some(inst.ty.lane_mask()))
            .then(|| inst.args[0])
    }

    fn vector_binary(&mut self, op: Binary, ty: Type, [mut x, mut y]: [Value; 2], part: usize) -> VReg {
        use Binary::*;
        if op.is_commutative() && (self.is_in_memory(x) || (op == And && self.complement_of(y).is_some())) {
            (x, y) = (y, x);
        }
        let opcode = match (op, ty.lane_bits()) {
            (Add, _) => VPADD.of(ty),
            (Sub, _) => VPSUB.of(ty),
            (Mul, 64) if self.is_avx512() && !(self.fits_word(x) && self.fits_word(y)) => VPMULL.of(ty),
            (Mul, 64) | (SMulHi | UMulHi, 32) => return self.long_product(op, ty, [x, y], part),
            (Mul, _) => VPMULL.of(ty),
            (SMulHi, _) => VPMULHW.spanning(ty),
            (UMulHi, _) => VPMULHUW.spanning(ty),
            (And, _) => {
                let plain = self.complement_of(x);
                x = plain.unwrap_or(x);
                if plain.is_some() { VPANDN } else { VPAND }.spanning(ty)
            }
            (Or, _) => VPOR.spanning(ty),
            (Xor, _) => VPXOR.spanning(ty),
            (Shl | LShr | AShr, bits) => {
                let digit = [6, 2, 4][op as usize - Shl as usize];
                if let Some(count) = self.source.as_const(y) {
                    let x = self.part(x, ty, part);
                    return self.shift_by(ty, digit, x, (count % u64::from(bits)) as u8);
                }
                VPSHIFT_EACH.plus(digit / 2).sized(ty).spanning(ty)
            }
            (SMin, _) => VPMINS.of(ty),
            (SMax, _) => VPMAXS.of(ty),
            (UMin, _) => VPMINU.of(ty),
            (UMax, _) => VPMAXU.of(ty),
            (FAdd, _) => VADD.float(ty),
            (FSub, _) => VSUB.float(ty),
            (FMul, _) => VMUL.float(ty),
            (FDiv, _) => VDIV.float(ty),
            (FMin | FMax, _) => {
                // The machine gives its second operand if either is a NaN, which is right unless that is the NaN.
                let (x, y) = (self.part(x, ty, part), self.part(y, ty, part));
                let plain = self.vex(if op == FMin { VMIN } else { VMAX }.float(ty), y, Use(x));
                let is_nan = self.compare_floats(ty, x, Use(x), predicate::UNORDERED);
                return self.blend(ty, is_nan, Use(y), plain);
            }
            _ => unreachable!("{op:?} was legalised"),
        };
        let (x, y) = (self.part(x, ty, part), self.operand(y, ty, part));
        self.vex(opcode, x, y)
    }

    /// Products that are built from the machine's one of 32 by 32 bits into 64.
    fn long_product(&mut self, op: Binary, ty: Type, [x, y]: [Value; 2], part: usize) -> VReg {
        let pairs = Type::I64.with_lanes(ty.bytes().div_ceil(8) as u16);
        let multiply = if op == Binary::SMulHi { VPMULDQ } else { VPMULUDQ }.spanning(ty);
        let (low_x, low_y) = (self.part(x, ty, part), self.operand(y, ty, part));
        let (upper_x, upper_y) = (self.upper_words(x, ty, part), self.upper_words(y, ty, part));
        let low = self.vex(multiply, low_x, low_y);
        let upper_x = self.in_reg(upper_x, ty);
        if op != Binary::Mul {
            let (even, odd) = (self.shift_by(pairs, 2, low, 32), self.vex(multiply, upper_x, upper_y));
            return self.blend_words(even, odd, 0xaa, ty.bytes());
        }
        let first = (!self.fits_word(x)).then(|| self.vex(multiply, upper_x, low_y));
        let second = (!self.fits_word(y)).then(|| self.vex(multiply, low_x, upper_y));
        let cross = first.into_iter().chain(second).reduce(|a, b| self.vex(VPADD.of(pairs), a, Use(b)));
        let Some(cross) = cross else { return low };
        let cross = self.shift_by(pairs, 6, cross, 32);
        self.vex(VPADD.of(pairs), low, Use(cross))
    }

    /// One register of a value, with each odd doubleword in the even place below it.
    fn upper_words(&mut self, value: Value, ty: Type, part: usize) -> Field {
        match (&self.source[value].op, ty.lane_bits()) {
            (Op::Const(_) | Op::Splat, 32) => self.operand(value, ty, part),
            (&Op::Const(bits), _) => self.pooled(Type::I64, bits >> 32),
            _ => {
                let whole = self.part(value, ty, part);
                Use(self.shift_by(Type::I64.with_lanes(ty.bytes().div_ceil(8) as u16), 2, whole, 32))
            }
        }
    }

    /// Whether the upper half of each 64-bit lane is zero.
    fn fits_word(&self, value: Value) -> bool {
        let inst = &self.source[value];
        let constant = |index: usize| self.source.as_const(inst.args[index]);
        match inst.op {
            Op::Const(bits) => bits >> 32 == 0,
            Op::Cast(Cast::ZExt) => true,
            Op::Splat => self.fits_word(inst.args[0]),
            Op::Binary(Binary::And) => constant(1).is_some_and(|mask| mask >> 32 == 0),
            Op::Binary(Binary::LShr) => constant(1).is_some_and(|count| count % 64 >= 32),
            _ => false,
        }
    }

    /// `x * y + z`. The result takes the place of one operand, best one that has no other use, and one may be in memory.
    fn fused(&mut self, ty: Type, mut args: [Value; 3], part: usize) -> VReg {
        let mut variant = 0;
        for (arg, sign) in args.iter_mut().zip([FUSED_NEGATE, FUSED_NEGATE, FUSED_SUBTRACT]) {
            if self.source[*arg].op == Op::Unary(Unary::FNeg) {
                (*arg, variant) = (self.source[*arg].args[0], variant ^ sign);
            }
        }
        let depth = self.forest.depth(self.block);
        let is_spent = |value: Value| {
            let made_here = self.defined_in[value.index()].is_some_and(|block| self.forest.depth(block) == depth);
            made_here && self.use_counts[value.index()] == 1 && !self.is_in_memory(value)
        };
        let [mut x, mut y, z] = args;
        // With the addend in memory, a factor that has to be loaded anyway is the one to overwrite.
        let swaps = match self.is_in_memory(z) && (self.is_in_memory(x) || self.is_in_memory(y)) {
            true => !self.is_in_memory(x),
            false => self.is_in_memory(x) || (is_spent(y) && !is_spent(x)),
        };
        if swaps {
            (x, y) = (y, x);
        }
        if self.broadcast_load(x).is_some() {
            (x, y) = (y, x);
        }
        let broadcast = self.broadcast_load(y);
        let (opcode, [target, second, last]) = match () {
            () if broadcast.is_some() => (VFMADD231, [z, x, y]),
            () if self.is_in_memory(z) => (VFMADD213, [x, y, z]),
            () if is_spent(x) && !is_spent(z) => (VFMADD132, [x, z, y]),
            () => (VFMADD231, [z, x, y]),
        };
        let opcode = opcode.plus(variant + u8::from(!ty.is_vector())).sized(ty).spanning(ty);
        let opcode = Opcode { broadcasts: broadcast.is_some(), ..opcode };
        let (target, second) = (self.part(target, ty, part), self.part(second, ty, part));
        // The scalar form reads no more than its own bytes.
        let scalar_load = if ty.is_vector() { broadcast } else { Some(last) }.and_then(|load| self.foldable_load(load));
        let last = scalar_load.map_or_else(|| self.operand(last, ty, part), Memory);
        let result = self.new_reg(RegClass::Float);
        self.push(
            Action::Plain(opcode, [Update(target, result), Use(second), last], Immediate::None),
            &[],
            Keep::ForResult,
        );
        result
    }

    /// Gives a mask, in the registers that the target has for those.
    pub fn compare_floats(&mut self, ty: Type, x: VReg, y: Field, predicate: u8) -> VReg {
        let class = if self.is_avx512() { MASK } else { RegClass::Float };
        self.compute(class, VCMP.float(ty), Use(x), y, Immediate::Byte(predicate))
    }

    pub fn float_comparison(&mut self, op: Compare, x: Value, y: Value, part: usize) -> VReg {
        let ty = self.source.ty(x);
        let (x, y) = (self.part(x, ty, part), self.operand(y, ty, part));
        self.compare_floats(ty, x, y, predicate::of(op))
    }

    pub fn blend(&mut self, ty: Type, mask: VReg, if_set: Field, if_clear: VReg) -> VReg {
        if self.is_avx512() {
            return self.under_mask(VPBLENDM.of(ty), Use(if_clear), if_set, mask);
        }
        self.compute(RegClass::Float, VBLENDV.of(ty), Use(if_clear), if_set, Immediate::Reg(mask))
    }

    fn selection(&mut self, ty: Type, [test, x, y]: [Value; 3], part: usize) -> VReg {
        let comparison = &self.source[test];
        if comparison.op == Op::Compare(Compare::FLt)
            && (comparison.args[..] == [x, y] || comparison.args[..] == [y, x])
        {
            let opcode = if comparison.args[0] == x { VMIN } else { VMAX };
            let (x, y) = (self.part(x, ty, part), self.operand(y, ty, part));
            return self.vex(opcode.float(ty), x, y);
        }
        if let Some((signs, if_set)) = (!self.is_avx512()).then(|| self.in_sign_bit(test, ty, part)).flatten() {
            let (x, y) = if if_set { (x, y) } else { (y, x) };
            let (x, y) = (self.operand(x, ty, part), self.part(y, ty, part));
            return self.blend(ty, signs, x, y);
        }
        let mask = match comparison.op {
            _ if comparison.ty.is_vector() => self.part(test, ty, part),
            Op::Compare(op) if self.source.ty(comparison.args[0]) == ty && op.is_float() => {
                self.float_comparison(op, comparison.args[0], comparison.args[1], 0)
            }
            _ => self.mask_of_bool(test),
        };
        if self.source.as_const(y) == Some(0) && ty.is_vector() {
            let x = self.operand(x, ty, part);
            return self.zero_unless(ty, mask, x);
        }
        // A blend reads a whole register from memory, even for a scalar.
        let (x, y) =
            (if ty.is_vector() { self.operand(x, ty, part) } else { Use(self.part(x, ty, 0)) }, self.part(y, ty, part));
        self.blend(ty, mask, x, y)
    }

    pub fn zero_unless(&mut self, ty: Type, mask: VReg, x: Field) -> VReg {
        match self.is_avx512() {
            true => self.under_mask(VMOVDQU.of(ty).zeroing(), NONE, x, mask),
            false => self.vex(VPAND.spanning(ty), mask, x),
        }
    }

    /// A vector register of all ones or all zeros.
    pub fn spread_bool(&mut self, test: Value) -> VReg {
        let bit = self.reg(test);
        let ones = self.negate(Type::I32, bit);
        let lane = self.move_in(Type::I32, ones);
        self.vex_unary(VPBROADCAST.of(Type::I32).holding(self.width()), Use(lane))
    }

    /// A mask of any width, with a scalar `bool` in every lane.
    pub fn mask_of_bool(&mut self, test: Value) -> VReg {
        if self.is_avx512() { self.mask_register_of_bool(test) } else { self.spread_bool(test) }
    }

    /// A mask's registers at a width. Any other value's, as they are.
    pub fn at_width(&mut self, value: Value, width: u32) -> Regs {
        let inst = &self.source[value];
        let (from, to) = (self.held(value), held_as(inst.ty, width));
        if from == to {
            return self.regs(value);
        }
        if inst.op.is_floating() {
            return self.constant_regs(value, to);
        }
        if let Some((regs, block)) = self.converted.get(&(value, width))
            && self.forest.dominators.dominates(*block, self.block)
        {
            return regs.clone();
        }
        let regs = self.regs(value);
        let regs = match inst.op {
            Op::Splat => smallvec![regs[0]; self.reg_count(to)],
            _ if self.is_avx512() => self.regroup_masks(regs, from, to),
            _ if to.lane_bits() > from.lane_bits() => self.widen(&regs, from, to, true),
            _ => self.narrow(regs, from, to, true),
        };
        self.converted.insert((value, width), (regs.clone(), self.block));
        regs
    }
}
