//! Masks in mask registers. One of a given width is split as a vector with lanes of that width is, so that each of its
//! registers goes with one of the vector's. A register's bits past its lanes may hold anything.

use lanecl_ir::*;
use regalloc2::{Operand, RegClass, VReg};

use super::opcodes::*;
use crate::codegen::x64::function::{Lowering, Regs};
use crate::codegen::x64::machine::Field::{Any, Def, Use};
use crate::codegen::x64::machine::*;
use crate::codegen::x64::opcodes::*;

/// How many of a mask's lanes each of its registers has room for.
fn room(held: Type) -> u32 {
    64 / held.lane_bytes()
}

/// The index of the form of an instruction for 8, 16, 32 or 64 bits.
fn form(bits: u32) -> usize {
    bits.max(8).ilog2() as usize - 3
}

impl Lowering<'_> {
    /// A vector instruction that acts only in a mask's lanes.
    pub fn under_mask(&mut self, opcode: Opcode, vvvv: Field, rm: Field, mask: VReg) -> VReg {
        let result = self.new_reg(RegClass::Float);
        let action = Action::Masked(opcode, [Def(result), vvvv, rm], Immediate::None);
        self.push(action, &[Operand::reg_use(mask)], Keep::ForResult);
        result
    }

    pub fn combine_masks(&mut self, opcode: Opcode, x: VReg, y: VReg) -> VReg {
        self.compute(MASK, opcode, Use(x), Use(y), Immediate::None)
    }

    pub fn constant_mask(&mut self, bits: u64) -> VReg {
        let place = self.pooled(Type::I64, bits);
        self.compute(MASK, KMOV, NONE, place, Immediate::None)
    }

    pub fn constant_mask_part(&mut self, value: Value, held: Type, part: usize) -> VReg {
        let lanes = (part * room(held) as usize..held.lanes.into()).take(room(held) as usize);
        self.constant_mask(
            lanes.enumerate().map(|(at, lane)| self.source.const_lane(value, lane).unwrap_or(0) << at).sum(),
        )
    }

    pub fn mask_register_of_bool(&mut self, test: Value) -> VReg {
        let bit = self.reg(test);
        let ones = self.negate(Type::I64, bit);
        self.compute(MASK, KMOV_IN, NONE, Use(ones), Immediate::None)
    }

    /// Changes a mask's width, by joining its registers or by splitting them.
    pub fn regroup_masks(&mut self, mut regs: Regs, from: Type, to: Type) -> Regs {
        let (have, want) = (room(from), room(to));
        if want < have {
            let part = |first: u32| match (regs[(first / have) as usize], first % have) {
                (reg, 0) => reg,
                (reg, skipped) => self.compute(MASK, KSHIFTR, NONE, Use(reg), Immediate::Byte(skipped as u8)),
            };
            return (0..to.lanes.into()).step_by(want as usize).map(part).collect();
        }
        for &opcode in &KUNPCK[form(have)..form(want)] {
            let join = |pair: &[VReg]| pair.get(1).map_or(pair[0], |&high| self.combine_masks(opcode, high, pair[0]));
            regs = regs.chunks(2).map(join).collect();
        }
        regs
    }

    /// A comparison, or logic on masks.
    pub fn mask_arithmetic(&mut self, value: Value) -> Regs {
        let (inst, held) = (&self.source[value], self.held(value));
        let count = self.reg_count(held);
        let one = |part: usize| match (&inst.op, &inst.args[..]) {
            (Op::Compare(_), _) if self.is_comparison(value) => self.comparison(value, part, None),
            (Op::Select, &[test, x, y]) => self.mask_selection(held, [test, x, y], part),
            (Op::Binary(Binary::And), &[x, y]) => self.conjunction(held, [x, y], part),
            (_, &[x, _]) if self.complement_of(value).is_some() => {
                let x = self.part(x, held, part);
                self.compute(MASK, KNOT, NONE, Use(x), Immediate::None)
            }
            (op, &[x, y]) => {
                let opcode = match op {
                    Op::Binary(Binary::Or) => KOR,
                    Op::Compare(Compare::Eq) => KXNOR,
                    _ => KXOR,
                };
                let [x, y] = [x, y].map(|side| self.part(side, held, part));
                self.combine_masks(opcode, x, y)
            }
            (op, _) => unreachable!("{op:?} does not take masks"),
        };
        (0..count).map(one).collect()
    }

    fn is_comparison(&self, value: Value) -> bool {
        let inst = &self.source[value];
        matches!(inst.op, Op::Compare(_)) && !self.source.ty(inst.args[0]).is_bool()
    }

    /// Gives no bit where `only` has none.
    fn comparison(&mut self, value: Value, part: usize, only: Option<VReg>) -> VReg {
        let (&Op::Compare(op), &[x, y]) = (&self.source[value].op, &self.source[value].args[..]) else {
            unreachable!("it is a comparison")
        };
        let (ty, common) = (self.source.ty(x), &self.source[x]);
        let tests_bits = common.op == Op::Binary(Binary::And) && self.is_spent(x) && self.source.as_const(y) == Some(0);
        let predicate = Immediate::Byte(predicate::of(op));
        let (opcode, [x, y], immediate) = match op {
            _ if op.is_float() => (VCMP.float(ty), [x, y], predicate),
            Compare::Eq if tests_bits => (VPTESTNM.of(ty), [common.args[0], common.args[1]], Immediate::None),
            Compare::Ne if tests_bits => (VPTESTM.of(ty), [common.args[0], common.args[1]], Immediate::None),
            Compare::ULt | Compare::ULe => (VPCMPU.of(ty), [x, y], predicate),
            _ => (VPCMP.of(ty), [x, y], predicate),
        };
        let (x, y, result) = (self.part(x, ty, part), self.operand(y, ty, part), self.new_reg(MASK));
        let action = if only.is_some() { Action::Masked } else { Action::Plain };
        self.push(
            action(opcode, [Def(result), Use(x), y], immediate),
            only.map(Operand::reg_use).as_slice(),
            Keep::ForResult,
        );
        result
    }

    /// Whether a value is of this block and has one user, which may then do its work.
    pub fn is_spent(&self, value: Value) -> bool {
        self.use_counts[value.index()] == 1 && self.defined_in[value.index()] == Some(self.block)
    }

    fn conjunction(&mut self, held: Type, [x, y]: [Value; 2], part: usize) -> VReg {
        for (first, second) in [(x, y), (y, x)] {
            if self.is_comparison(second) && self.is_spent(second) && self.held(second) == held {
                let only = self.part(first, held, part);
                return self.comparison(second, part, Some(only));
            }
        }
        let (x, y) = if self.complement_of(y).is_some() { (y, x) } else { (x, y) };
        let (opcode, x) = self.complement_of(x).map_or((KAND, x), |plain| (KANDN, plain));
        let [x, y] = [x, y].map(|side| self.part(side, held, part));
        self.combine_masks(opcode, x, y)
    }

    fn mask_selection(&mut self, held: Type, [test, x, y]: [Value; 3], part: usize) -> VReg {
        let test = if self.source.ty(test).is_vector() { self.part(test, held, part) } else { self.mask_of_bool(test) };
        let [taken, others] = [(KAND, x), (KANDN, y)].map(|(opcode, side)| {
            let side = self.part(side, held, part);
            self.combine_masks(opcode, test, side)
        });
        self.combine_masks(KOR, taken, others)
    }

    /// An `i64` with a bit for each lane.
    pub fn mask_bits(&mut self, mask: Value) -> VReg {
        let (lanes, whole) = (u32::from(self.source.ty(mask).lanes), self.at_width(mask, 8)[0]);
        let bits = self.int_op(KMOV_OUT[form(lanes)], Use(whole));
        if lanes < 8 { self.alu_const(AND, Type::I32, bits, (1 << lanes) - 1) } else { bits }
    }

    /// Sets the flags, and gives the condition under which all lanes are set, or else any.
    pub fn test_masks(&mut self, mask: Value, wants_all: bool) -> u8 {
        let held = self.held(mask);
        if held.lanes < 8 {
            let bits = self.mask_bits(mask);
            self.compare_const(Type::I32, Any(bits), if wants_all { (1 << held.lanes) - 1 } else { 0 });
            return if wants_all { condition::EQUAL } else { condition::NOT_EQUAL };
        }
        let opcode = if wants_all { KAND } else { KOR };
        let folded = self.regs(mask).into_iter().reduce(|a, b| self.combine_masks(opcode, a, b));
        self.test_mask_register(folded.expect("a mask has a register"), room(held).min(held.lanes.into()), wants_all)
    }

    /// The same for the low 8, 16, 32 or 64 bits of one register.
    pub fn test_mask_register(&mut self, reg: VReg, bits: u32, wants_all: bool) -> u8 {
        self.set_flags(KORTEST[form(bits)], [Use(reg), NONE, Use(reg)], Immediate::None);
        if wants_all { condition::BELOW } else { condition::NOT_EQUAL }
    }
}
