//! Arithmetic in general registers, and conditions.

use lanecl_ir::*;
use regalloc2::{Operand, RegClass, VReg};

use super::function::Lowering;
use super::machine::Field::{Any, Def, Digit, Memory, Update, Use};
use super::machine::*;
use super::opcodes::condition::*;
use super::opcodes::*;

/// The form of the arithmetic group that takes this immediate.
fn with_immediate(number: i32) -> (Opcode, Immediate) {
    i8::try_from(number).map_or((ALU_IMM, Immediate::Word(number)), |byte| (ALU_IMM8, Immediate::Byte(byte as u8)))
}

impl Lowering<'_> {
    /// A constant that fits an instruction.
    pub fn immediate(&self, value: Value) -> Option<i32> {
        let (ty, bits) = (self.source.ty(value), self.source.as_const(value)?);
        i32::try_from(if ty.is_bool() { bits as i64 } else { ty.signed(bits) }).ok()
    }

    /// An integer as the last operand of an instruction that reads `bits` of it.
    pub fn int_operand(&mut self, value: Value, bits: u32) -> Field {
        match self.foldable_load(value).filter(|_| self.source.ty(value).lane_bits() == bits) {
            Some(address) => Memory(address),
            None => Any(self.reg(value)),
        }
    }

    pub fn int_op(&mut self, opcode: Opcode, rm: Field) -> VReg {
        self.compute(RegClass::Int, opcode, NONE, rm, Immediate::None)
    }

    /// An instruction that changes `x`, its `reg` field.
    pub fn update(&mut self, opcode: Opcode, x: VReg, rm: Field) -> VReg {
        let result = self.new_reg(RegClass::Int);
        self.push(Action::Plain(opcode, [Update(x, result), NONE, rm], Immediate::None), &[], Keep::ForResult);
        result
    }

    /// An instruction that changes `x`, its `r/m` field.
    pub fn update_by(&mut self, opcode: Opcode, digit: u8, x: VReg, immediate: Immediate) -> VReg {
        let result = self.new_reg(RegClass::Int);
        self.push(Action::Plain(opcode, [Digit(digit), NONE, Update(x, result)], immediate), &[], Keep::ForResult);
        result
    }

    pub fn alu_const(&mut self, number: u8, ty: Type, x: VReg, constant: i32) -> VReg {
        let (opcode, immediate) = with_immediate(constant);
        self.update_by(opcode.sized(ty), number, x, immediate)
    }

    pub fn shift_left(&mut self, ty: Type, x: VReg, count: u32) -> VReg {
        self.update_by(SHIFT_IMM.sized(ty), 4, x, Immediate::Byte(count as u8))
    }

    pub fn negate(&mut self, ty: Type, x: VReg) -> VReg {
        self.update_by(UNARY.sized(ty), 3, x, Immediate::None)
    }

    pub fn scaled(&mut self, ty: Type, x: VReg, factor: i64) -> VReg {
        match i32::try_from(factor) {
            Ok(1) => x,
            _ if factor > 0 && factor.count_ones() == 1 => self.shift_left(ty, x, factor.ilog2()),
            Ok(factor) => self.compute(RegClass::Int, IMUL_IMM.sized(ty), NONE, Any(x), Immediate::Word(factor)),
            Err(_) => {
                let factor = self.int(factor as u64);
                self.update(IMUL.sized(ty), factor, Any(x))
            }
        }
    }

    pub fn scalar_arithmetic(&mut self, value: Value) -> VReg {
        let inst = &self.source[value];
        match (&inst.op, &inst.args[..]) {
            (Op::Unary(op), &[x]) => {
                let x = self.int_operand(x, inst.ty.lane_bits());
                self.int_op([LZCNT, TZCNT, POPCNT][*op as usize - Unary::Clz as usize].sized(inst.ty), x)
            }
            (Op::Binary(op) | Op::NoWrap(op), &[x, y]) => self.scalar_binary(*op, inst.ty, x, y),
            (Op::Select, &[test, x, y]) => {
                let (x, y) = (self.reg(x), self.reg(y));
                let condition = self.flags(test);
                self.update(CMOV.plus(condition).sized(inst.ty), y, Any(x))
            }
            (Op::PtrAdd(_), _) => {
                let address = self.computed_address(value);
                self.int_op(LEA.w(true), Memory(address))
            }
            _ => self.as_bool(value),
        }
    }

    fn scalar_binary(&mut self, op: Binary, ty: Type, x: Value, y: Value) -> VReg {
        use Binary::*;
        let (first, constant) = (self.reg(x), self.immediate(y));
        let read_bits = ty.lane_bits().max(32);
        let number = match (op, constant) {
            (Add, _) if self.foldable_load(y).is_none() => {
                let index = constant.is_none().then(|| (self.reg(y), 0));
                return self.int_op(
                    LEA.sized(ty),
                    Memory(Address { base: Base::Reg(first), index, offset: constant.unwrap_or(0) }),
                );
            }
            (Mul, Some(factor)) => return self.scaled(ty, first, factor.into()),
            (Mul, None) => {
                let second = self.int_operand(y, read_bits);
                return self.update(IMUL.sized(ty), first, second);
            }
            (Shl | LShr | AShr | RotL, _) => return self.scalar_shift(op, ty, first, y),
            (SDiv | UDiv | SRem | URem | SMulHi | UMulHi, _) => return self.double_width(op, ty, first, y),
            (Add, _) => ADD,
            (Sub, _) => SUB,
            (And, _) => AND,
            (Or, _) => OR,
            (Xor, _) => XOR,
            _ => unreachable!("{op:?} was legalised"),
        };
        if let Some(constant) = constant {
            return self.alu_const(number, ty, first, constant);
        }
        let second = self.int_operand(y, read_bits);
        self.update(alu(number).sized(ty), first, second)
    }

    fn scalar_shift(&mut self, op: Binary, ty: Type, x: VReg, count: Value) -> VReg {
        let (digit, by_reg) = match op {
            Binary::Shl => (4, SHLX),
            Binary::LShr => (5, SHRX),
            Binary::AShr => (7, SARX),
            _ => (0, SHLX),
        };
        if let Some(count) = self.source.as_const(count) {
            return self.update_by(SHIFT_IMM.sized(ty), digit, x, Immediate::Byte(count as u8));
        }
        let count = self.reg(count);
        self.compute(RegClass::Int, by_reg.sized(ty), Use(count), Any(x), Immediate::None)
    }

    /// Division and high products, which take and leave a pair of registers.
    fn double_width(&mut self, op: Binary, ty: Type, x: VReg, y: Value) -> VReg {
        use Binary::*;
        let (y, low, high) = (self.reg(y), self.new_reg(RegClass::Int), self.new_reg(RegClass::Int));
        let mut implied =
            vec![Operand::reg_fixed_use(x, RAX), Operand::reg_fixed_def(low, RAX), Operand::reg_fixed_def(high, RDX)];
        let upper = match op {
            SDiv | SRem => Some(self.update_by(SHIFT_IMM.sized(ty), 7, x, Immediate::Byte(ty.lane_bits() as u8 - 1))),
            UDiv | URem => Some(self.int(0)),
            _ => None,
        };
        implied.extend(upper.map(|upper| Operand::reg_fixed_use(upper, RDX)));
        let digit = 4 + 2 * u8::from(upper.is_some()) + u8::from(matches!(op, SDiv | SRem | SMulHi));
        self.push(
            Action::Plain(UNARY.sized(ty), [Digit(digit), NONE, Any(y)], Immediate::None),
            &implied,
            Keep::ForResult,
        );
        if matches!(op, SDiv | UDiv) { low } else { high }
    }

    pub fn set_flags(&mut self, opcode: Opcode, fields: Fields, immediate: Immediate) {
        self.push(Action::Plain(opcode, fields, immediate), &[], Keep::WithNext);
    }

    pub fn compare_const(&mut self, ty: Type, x: Field, constant: i32) {
        let (opcode, immediate) = with_immediate(constant);
        self.set_flags(opcode.sized(ty), [Digit(CMP), NONE, x], immediate);
    }

    /// Sets the flags for the very next instruction, and gives the condition under which a `bool` is true.
    pub fn flags(&mut self, test: Value) -> u8 {
        let inst = &self.source[test];
        if inst.op == Op::Binary(Binary::Xor) && self.source.as_const(inst.args[1]) == Some(1) {
            return self.flags(inst.args[0]) ^ 1;
        }
        let is_test = matches!(inst.op, Op::Compare(_) | Op::Simd(Simd::Any | Simd::All));
        if is_test && self.defined_in[test.index()] == Some(self.block) {
            return self.evaluate(inst);
        }
        let reg = self.reg(test);
        self.compare_const(Type::I32, Any(reg), 0);
        NOT_EQUAL
    }

    fn evaluate(&mut self, test: &Inst) -> u8 {
        let x = test.args[0];
        let condition = match test.op {
            Op::Compare(Compare::Eq) => EQUAL,
            Op::Compare(Compare::Ne) => NOT_EQUAL,
            Op::Compare(Compare::SLt) => LESS,
            Op::Compare(Compare::SLe) => LESS_OR_EQUAL,
            Op::Compare(Compare::ULt) => BELOW,
            Op::Compare(Compare::ULe) => BELOW_OR_EQUAL,
            Op::Compare(op) => {
                let mask = self.float_comparison(op, x, test.args[1], 0);
                if self.is_avx512() {
                    return self.test_mask_register(mask, 8, false);
                }
                let word = self.move_out(Type::I32, mask);
                self.compare_const(Type::I32, Any(word), 0);
                return NOT_EQUAL;
            }
            _ if self.is_avx512() => return self.test_masks(x, test.op == Op::Simd(Simd::All)),
            _ => return self.test_lanes(x, test.op == Op::Simd(Simd::All)),
        };
        let (ty, y) = (self.source.ty(x), test.args[1]);
        let (x, y, condition) =
            if self.immediate(x).is_some() { (y, x, swapped(condition)) } else { (x, y, condition) };
        let x = self.reg(x);
        match self.immediate(y) {
            Some(constant) => self.compare_const(ty, Any(x), constant),
            None => {
                let y = Any(self.reg(y));
                self.set_flags(alu(CMP).sized(ty), [Use(x), NONE, y], Immediate::None);
            }
        }
        condition
    }

    /// A comparison or a test of a mask, as 0 or 1.
    pub fn as_bool(&mut self, test: Value) -> VReg {
        let (condition, byte) = (self.evaluate(&self.source[test]), self.new_reg(RegClass::Int));
        self.push(Action::Plain(SETCC.plus(condition), [NONE, NONE, Def(byte)], Immediate::None), &[], Keep::ForResult);
        self.int_op(MOVZX8, Use(byte))
    }
}
