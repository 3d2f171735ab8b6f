//! Rotations, counts of leading zeros, and any logic of three operands.

use lanecl_ir::*;
use regalloc2::{RegClass, VReg};
use smallvec::{SmallVec, smallvec};

use super::opcodes::*;
use crate::codegen::x64::function::{Lowering, Regs};
use crate::codegen::x64::machine::Field::{Update, Use};
use crate::codegen::x64::machine::*;

/// The most bitwise operations that are folded into one instruction.
const MOST_FOLDED: usize = 5;

/// A tree of bitwise operations, and the values that it starts from.
#[derive(Clone)]
struct Logic {
    operations: SmallVec<[Value; MOST_FOLDED]>,
    leaves: SmallVec<[Value; 4]>,
}

impl Lowering<'_> {
    pub fn arithmetic_for_avx512(&mut self, value: Value) -> Option<Regs> {
        let (inst, ty) = (&self.source[value], self.source.ty(value));
        let parts = 0..self.reg_count(ty);
        match (&inst.op, &inst.args[..]) {
            (Op::Unary(Unary::Clz), &[x]) => {
                let count = |part: usize| {
                    let x = self.operand(x, ty, part);
                    self.vex_unary(VPLZCNT.sized(ty).spanning(ty), x)
                };
                Some(parts.map(count).collect())
            }
            (Op::Binary(Binary::RotL), &[x, y]) => Some(parts.map(|part| self.rotation(ty, [x, y], part)).collect()),
            // Its opcode is the rotation's, and not that of the other shifts of 64 bits.
            (Op::Binary(Binary::AShr), &[x, y]) if ty.lane_bits() == 64 => {
                let (opcode, count) = (VPROL_IMM.w(true).spanning(ty), self.source.as_const(y)? % 64);
                Some(self.regs(x).into_iter().map(|x| self.by_count(opcode, 4, x, count as u8)).collect())
            }
            _ => {
                let logic = self.logic(value)?;
                Some(parts.map(|part| self.ternary(&logic, ty, part)).collect())
            }
        }
    }

    fn rotation(&mut self, ty: Type, [x, count]: [Value; 2], part: usize) -> VReg {
        let x = self.part(x, ty, part);
        if let Some(count) = self.source.as_const(count) {
            return self.by_count(VPROL_IMM.sized(ty).spanning(ty), 1, x, count as u8);
        }
        let counts = self.operand(count, ty, part);
        self.vex(VPROL_EACH.sized(ty).spanning(ty), x, counts)
    }

    fn is_bitwise(&self, value: Value) -> bool {
        matches!(self.source[value].op, Op::Binary(Binary::And | Binary::Or | Binary::Xor))
    }

    /// The tree with one of its leaves replaced by that one's operands.
    fn opened(&self, logic: &Logic, leaf: Value) -> Logic {
        let mut opened = logic.clone();
        opened.leaves.retain(|other| *other != leaf);
        opened.operations.push(leaf);
        let operands = &self.source[leaf].args[..if self.complement_of(leaf).is_some() { 1 } else { 2 }];
        for operand in operands {
            if !opened.leaves.contains(operand) && !opened.operations.contains(operand) {
                opened.leaves.push(*operand);
            }
        }
        opened
    }

    /// The largest tree from `root` that has at most three leaves, if it saves an instruction.
    fn logic(&self, root: Value) -> Option<Logic> {
        let start = self.is_bitwise(root).then(|| Logic { operations: smallvec![], leaves: smallvec![] })?;
        let mut logic = self.opened(&start, root);
        while logic.operations.len() < MOST_FOLDED {
            let inner = logic.leaves.iter().filter(|&&leaf| self.is_bitwise(leaf) && self.is_spent(leaf));
            let Some(larger) = inner.map(|&leaf| self.opened(&logic, leaf)).find(|tree| tree.leaves.len() <= 3) else {
                break;
            };
            logic = larger;
        }
        // The first is overwritten, and the last may be in memory.
        logic.leaves.sort_by_key(|&leaf| (self.is_in_memory(leaf), !self.is_spent(leaf)));
        let is_and_not = logic.leaves.len() < 3 && self.source[root].op == Op::Binary(Binary::And);
        (logic.operations.len() > 1 && !is_and_not).then_some(logic)
    }

    /// A value's bit for each of the eight combinations of three leaves' bits.
    fn truth_table(&self, value: Value, leaves: &[Value; 3]) -> u8 {
        if let Some(at) = leaves.iter().position(|&leaf| leaf == value) {
            return [0xf0, 0xcc, 0xaa][at];
        }
        let (inst, table) = (&self.source[value], |operand: Value| self.truth_table(operand, leaves));
        match inst.op {
            Op::Binary(Binary::And) => table(inst.args[0]) & table(inst.args[1]),
            Op::Binary(Binary::Or) => table(inst.args[0]) | table(inst.args[1]),
            Op::Binary(Binary::Xor) => table(inst.args[0]) ^ table(inst.args[1]),
            // The constant of a complement.
            _ => 0xff,
        }
    }

    fn ternary(&mut self, logic: &Logic, ty: Type, part: usize) -> VReg {
        let leaves = [0, 1, 2].map(|at| logic.leaves[at.min(logic.leaves.len() - 1)]);
        let table = Immediate::Byte(self.truth_table(logic.operations[0], &leaves));
        let [first, second] = [leaves[0], leaves[1]].map(|leaf| self.part(leaf, ty, part));
        let last = if leaves[2] == leaves[1] { Use(second) } else { self.operand(leaves[2], ty, part) };
        let result = self.new_reg(RegClass::Float);
        let action = Action::Plain(VPTERNLOG.spanning(ty), [Update(first, result), Use(second), last], table);
        self.push(action, &[], Keep::ForResult);
        result
    }
}
