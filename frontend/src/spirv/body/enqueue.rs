//! Device-side enqueue. The operands are as LLVM's translator writes them, or as the specification has them.

use ::spirv::Op;
use lanecl_ir::abi::enqueue::Question;
use lanecl_ir::{self as ir, Cast, Value};

use super::Body;
use super::library::Arg;
use crate::Base;
use crate::spirv::binary::Instruction;
use crate::spirv::types::{Kind, Type};
use crate::spirv::{Result, refuse};

const GENERIC: ir::Type = ir::Type::ptr(ir::Space::Generic);

/// For an instruction that asks about a block: what it asks, and how many operands come before the block's.
fn question(op: Op) -> Option<(Question, usize)> {
    Some(match op {
        Op::GetKernelWorkGroupSize => (Question::WorkGroupSize, 0),
        Op::GetKernelPreferredWorkGroupSizeMultiple => (Question::PreferredMultiple, 0),
        Op::GetKernelNDrangeSubGroupCount => (Question::SubGroupCount, 1),
        Op::GetKernelNDrangeMaxSubGroupSize => (Question::MaxSubGroupSize, 1),
        _ => return None,
    })
}

/// The id of the function that an instruction uses as a block.
pub fn block_of(inst: Instruction<'_>) -> Option<u32> {
    let index = if inst.op == Op::EnqueueKernel { 6 } else { question(inst.op)?.1 };
    inst.arg(index).ok()
}

impl<'a> Body<'a, '_> {
    /// Translates an instruction if it is one of these and has no result, and says whether it is.
    pub fn act_on_event(&mut self, inst: Instruction<'a>) -> Result<bool> {
        let name = match inst.op {
            Op::RetainEvent => "retain_event",
            Op::ReleaseEvent => "release_event",
            Op::SetUserEventStatus => "set_user_event_status",
            Op::CaptureEventProfilingInfo => "capture_event_profiling_info",
            _ => return Ok(false),
        };
        self.library_with(name, inst.words).map(|_| true)
    }

    pub fn enqueue(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        Ok(Some(match inst.op {
            Op::GetDefaultQueue => self.library_with("get_default_queue", &[])?,
            Op::CreateUserEvent => self.library_with("create_user_event", &[])?,
            Op::IsValidEvent => self.library_on("is_valid_event", inst.rest(2), false, ty)?,
            Op::BuildNDRange => self.build_range(inst, ty)?,
            Op::EnqueueKernel => self.enqueue_kernel(inst)?,
            Op::EnqueueMarker => {
                let args = [&[self.library_arg(inst.arg(0)?)?], &self.events(inst, 1)?[..]].concat();
                self.library("enqueue_marker", &args, false)?
            }
            op => {
                let Some((question, first)) = question(op) else { return Ok(None) };
                let range = if first == 1 { self.pointer(inst.arg(0)?)? } else { self.b.constant(GENERIC, 0) };
                let args = [self.block_tag(inst, first)?, range, self.b.constant(ir::Type::I32, question as u64)];
                self.library("__describe_block", &args.map(Arg::from), false)?
            }
        }))
    }

    fn build_range(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Value> {
        // A count of dimensions, and three arrays of three sizes.
        const BYTES: u64 = 80;
        if !ty.is_aggregate() || ty.size != BYTES {
            refuse!("its result is no ndrange_t");
        }
        let (range, sizes) = (self.temporary(ty), self.type_of(inst.arg(0)?)?);
        let mut operand = |index: usize| match sizes.is_aggregate() {
            true => self.pointer(inst.arg(index)?).map(|array| self.b.cast(Cast::Space, array, GENERIC)),
            false => self.arg(inst, index),
        };
        let [global, local, offset] = [operand(0)?, operand(1)?, operand(2)?];
        let name = match sizes.kind {
            Kind::Array(_, dimensions @ 2..=3) if sizes.size == 8 * dimensions => format!("__ndrange_{dimensions}D"),
            _ => "__ndrange_1D".into(),
        };
        self.library(&name, &[range, offset, global, local].map(Arg::from), false)?;
        Ok(range)
    }

    /// The length of a wait list, the list, and the place for a new event, from the operand `first` on.
    fn events(&mut self, inst: Instruction<'a>, first: usize) -> Result<[Arg; 3]> {
        let count = self.resized(inst.arg(first)?, ir::Type::I32, false)?;
        let [list, event] = [self.pointer(inst.arg(first + 1)?)?, self.pointer(inst.arg(first + 2)?)?];
        let [list, event] = [list, event].map(|value| Arg { value, base: Some(Base::DeviceEvent) });
        Ok([count.into(), list, event])
    }

    /// The operands from `first` on are the block's function, its captures, and their size and alignment.
    fn block_tag(&mut self, inst: Instruction<'a>, first: usize) -> Result<Value> {
        let [size, align] =
            [self.declared.integer(inst.arg(first + 2)?)?, self.declared.integer(inst.arg(first + 3)?)?];
        let tag = self.unit.block_kernel(inst.arg(first)?, size as u32, align as u32)?;
        Ok(self.b.push(ir::Op::GlobalAddr(tag), ir::Type::ptr(ir::Space::Constant), &[]))
    }

    fn enqueue_kernel(&mut self, inst: Instruction<'a>) -> Result<Value> {
        let (tag, sizes) = (self.block_tag(inst, 6)?, inst.rest(12));
        if sizes.len() + 1 != self.declared.functions[&inst.arg(6)?].params.len() {
            refuse!("the block does not take {} local pointers", sizes.len());
        }
        let array = self.b.function.add_variable("local sizes", 4 * sizes.len().max(1) as u64, 4);
        for (&id, index) in sizes.iter().zip(0..) {
            let mut size = self.value(id)?;
            if self.b.ty(size).is_ptr() {
                size = self.b.load(self.declared.pointee(self.type_of(id)?)?.ir, size);
            }
            let (size, index) = (self.b.resize(size, ir::Type::I32, false), self.b.constant(ir::Type::I64, index));
            let place = self.b.ptr_add(array, index, 4);
            self.b.store(place, size);
        }
        let head =
            [self.library_arg(inst.arg(0)?)?, self.library_arg(inst.arg(1)?)?, self.pointer(inst.arg(2)?)?.into()];
        let captures = self.pointer(inst.arg(7)?)?;
        let tail = [tag, self.b.cast(Cast::Space, captures, GENERIC), array].map(Arg::from);
        let args = [head, self.events(inst, 3)?, tail].concat();
        self.library("__enqueue_kernel", &args, false)
    }
}
