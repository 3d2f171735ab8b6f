//! Atomics, barriers and fences.

use ::spirv::{MemorySemantics, Op, Scope};
use lanecl_ir::abi::{fence, order, scope};
use lanecl_ir::{self as ir, Atomic, Compare, SubGroup, Value, Values};

use super::Body;
use super::library::Arg;
use crate::spirv::binary::Instruction;
use crate::spirv::types::{Type, c_scalar};
use crate::spirv::{Result, refuse};
use crate::{Base, emit};

fn atomic(op: Op) -> Option<Atomic> {
    Some(match op {
        Op::AtomicLoad => Atomic::Load,
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => Atomic::Exchange,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Atomic::CompareExchange,
        Op::AtomicIAdd | Op::AtomicIIncrement => Atomic::Add,
        Op::AtomicISub | Op::AtomicIDecrement => Atomic::Sub,
        Op::AtomicSMin => Atomic::SMin,
        Op::AtomicUMin => Atomic::UMin,
        Op::AtomicSMax => Atomic::SMax,
        Op::AtomicUMax => Atomic::UMax,
        Op::AtomicAnd => Atomic::And,
        Op::AtomicOr => Atomic::Or,
        Op::AtomicXor => Atomic::Xor,
        _ => return None,
    })
}

impl<'a> Body<'a, '_> {
    /// Whether an execution scope is the work-group. The only other one is the sub-group.
    pub fn is_work_group(&self, id: u32) -> Result<bool> {
        match Scope::from_u32(self.declared.integer(id)? as u32) {
            Some(Scope::Workgroup) => Ok(true),
            Some(Scope::Subgroup) => Ok(false),
            _ => refuse!("the execution scope must be the work-group or the sub-group"),
        }
    }

    /// The IR's fence flags, order and scope. What is not a constant is taken to be the strongest.
    fn ordering(&mut self, scope_id: u32, semantics_id: u32) -> [Value; 3] {
        let semantics =
            MemorySemantics::from_bits_retain(self.declared.integer(semantics_id).unwrap_or(u64::MAX) as u32);
        let orders = [
            (MemorySemantics::SEQUENTIALLY_CONSISTENT, order::SEQ_CST),
            (MemorySemantics::ACQUIRE_RELEASE, order::ACQ_REL),
            (MemorySemantics::RELEASE, order::RELEASE),
            (MemorySemantics::ACQUIRE, order::ACQUIRE),
        ];
        let memories = [
            (MemorySemantics::WORKGROUP_MEMORY, fence::LOCAL),
            (MemorySemantics::CROSS_WORKGROUP_MEMORY, fence::GLOBAL),
            (MemorySemantics::IMAGE_MEMORY, fence::IMAGE),
        ];
        let given = |(bit, value): (MemorySemantics, u32)| semantics.contains(bit).then_some(value);
        let scope = match self.declared.integer(scope_id).ok().and_then(|number| Scope::from_u32(number as u32)) {
            Some(Scope::Invocation) => scope::WORK_ITEM,
            Some(Scope::Subgroup) => scope::SUB_GROUP,
            Some(Scope::Workgroup) => scope::WORK_GROUP,
            Some(Scope::Device) => scope::DEVICE,
            _ => scope::ALL_DEVICES,
        };
        let numbers = [
            memories.into_iter().filter_map(given).sum(),
            orders.into_iter().find_map(given).unwrap_or(order::RELAXED),
            scope,
        ];
        numbers.map(|number| self.b.constant(ir::Type::I32, number.into()))
    }

    /// Translates an instruction if it orders memory and has no result, and says whether it does.
    pub fn synchronize(&mut self, inst: Instruction<'a>) -> Result<bool> {
        let (op, args): (_, Values) = match inst.op {
            Op::ControlBarrier => {
                let [flags, _, scope] = self.ordering(inst.word(1)?, inst.word(2)?);
                let op = if self.is_work_group(inst.word(0)?)? {
                    ir::Op::Barrier
                } else {
                    ir::Op::SubGroup(SubGroup::Barrier)
                };
                (op, [flags, scope][..].into())
            }
            Op::MemoryBarrier => (ir::Op::Fence, self.ordering(inst.word(0)?, inst.word(1)?)[..].into()),
            Op::AtomicStore | Op::AtomicFlagClear => {
                let (pointer, [_, order, scope]) =
                    (self.pointer(inst.word(0)?)?, self.ordering(inst.word(1)?, inst.word(2)?));
                let value = if inst.op == Op::AtomicStore {
                    self.word(inst.word(3)?)?
                } else {
                    self.b.constant(ir::Type::I32, 0)
                };
                (ir::Op::Atomic(Atomic::Store), [pointer, value, order, scope].into())
            }
            _ => return Ok(false),
        };
        self.b.push(op, ir::Type::VOID, &args);
        Ok(true)
    }

    /// A value's bits as an integer.
    fn word(&mut self, id: u32) -> Result<Value> {
        let value = self.value(id)?;
        let ty = self.b.ty(value).as_int();
        Ok(emit::reinterpret(&mut self.b, value, ty))
    }

    pub fn atomic(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        let Some(op) = atomic(inst.op) else { return self.float_atomic(inst, ty) };
        let word = if ty.ir.is_bool() { ir::Type::I32 } else { ty.ir.as_int() };
        let mut args = Values::from_slice(&[self.pointer(inst.arg(0)?)?]);
        match (inst.op, op) {
            (Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFlagTestAndSet, _) => {
                args.push(self.b.constant(word, 1))
            }
            (_, Atomic::Load) => {}
            (_, Atomic::CompareExchange) => args.extend([self.word(inst.arg(5)?)?, self.word(inst.arg(4)?)?]),
            _ => args.push(self.word(inst.arg(3)?)?),
        }
        args.extend_from_slice(&self.ordering(inst.arg(1)?, inst.arg(2)?)[1..]);
        let old = self.b.push(ir::Op::Atomic(op), word, &args);
        Ok(Some(if ty.ir.is_bool() {
            self.b.compare_const(Compare::Ne, old, 0)
        } else {
            emit::reinterpret(&mut self.b, old, ty.ir)
        }))
    }

    fn float_atomic(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        let name = match inst.op {
            Op::AtomicFAddEXT => "atomic_fetch_add_explicit",
            Op::AtomicFMinEXT => "atomic_fetch_min_explicit",
            Op::AtomicFMaxEXT => "atomic_fetch_max_explicit",
            _ => return Ok(None),
        };
        let object = Arg { value: self.pointer(inst.arg(0)?)?, base: c_scalar(ty.ir, true).map(Base::Atomic) };
        let (value, [_, order, scope]) = (self.arg(inst, 3)?, self.ordering(inst.arg(1)?, inst.arg(2)?));
        self.library(name, &[object, value.into(), order.into(), scope.into()], true).map(Some)
    }
}
