//! Variables, pointers, loads and stores.

use ::spirv::{Decoration, MemoryAccess, Op};
use lanecl_ir::{self as ir, Access, Binary, Cast, Value};

use super::Body;
use super::values::Held;
use crate::emit;
use crate::spirv::binary::Instruction;
use crate::spirv::constants::steps_over_pointer;
use crate::spirv::types::{Kind, Type, stored};
use crate::spirv::{Result, refuse};

/// The access that memory operands describe, for a type whose own alignment is `natural`.
fn access(operands: &[u32], natural: u32) -> Access {
    let flags = MemoryAccess::from_bits_retain(operands.first().copied().unwrap_or(0));
    let align =
        operands.get(1).copied().filter(|align| flags.contains(MemoryAccess::ALIGNED) && align.is_power_of_two());
    Access { align: align.unwrap_or(natural), volatile: flags.contains(MemoryAccess::VOLATILE) }
}

impl<'a> Body<'a, '_> {
    /// The instructions that only give a new name or type to what another holds, and access chains.
    pub fn reference(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Held>> {
        let is_pointer = |ty: Type| matches!(ty.kind, Kind::Pointer(_));
        let held = match inst.op {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => match self.type_of(inst.arg(0)?)? {
                from if (from.ir, from.size) == (ty.ir, ty.size) => self.held(inst.arg(0)?)?,
                _ => refuse!("the result has the wrong type"),
            },
            Op::Bitcast | Op::PtrCastToGeneric | Op::GenericCastToPtr
                if is_pointer(ty) && is_pointer(self.type_of(inst.arg(0)?)?) =>
            {
                match self.held(inst.arg(0)?)? {
                    Held::Value(pointer) if self.b.ty(pointer).space() == Some(ir::Space::Generic) => {
                        Held::Value(self.b.cast(Cast::Space, pointer, ty.ir))
                    }
                    known => known,
                }
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain
                if is_pointer(ty) =>
            {
                self.access_chain(inst)?
            }
            Op::SampledImage => Held::Sampled(inst.arg(0)?, inst.arg(1)?),
            _ => return Ok(None),
        };
        if is_pointer(ty) && self.is_volatile(inst.arg(0)?) {
            self.volatile.insert(inst.word(1)?);
        }
        Ok(Some(held))
    }

    /// Whether a pointer is into an object or a parameter that is decorated as volatile.
    fn is_volatile(&self, pointer: u32) -> bool {
        self.volatile.contains(&pointer) || self.declared.decoration(pointer, Decoration::Volatile).is_some()
    }

    fn access_chain(&mut self, inst: Instruction<'a>) -> Result<Held> {
        let (base, indices) = (inst.arg(0)?, inst.rest(3));
        let base_type = self.type_of(base)?;
        if let (Held::BuiltIn(built_in, at), Some(offset)) =
            (self.held(base)?, self.declared.constant_offset(inst.op, base_type, indices))
        {
            return Ok(Held::BuiltIn(built_in, at.wrapping_add(offset)));
        }
        let (mut pointer, mut ty) = (self.pointer(base)?, self.declared.pointee(base_type)?);
        for (position, &index) in indices.iter().enumerate() {
            if position > 0 || !steps_over_pointer(inst.op) {
                if let Kind::Struct(_) = ty.kind {
                    let (member, offset) = self.declared.part(ty, self.declared.integer(index)?)?;
                    (pointer, ty) = (self.b.offset(pointer, offset as i64), member);
                    continue;
                }
                ty = self.declared.element(ty)?;
            }
            pointer = match self.declared.integer(index) {
                Ok(bits) => self.b.offset(pointer, self.type_of(index)?.signed(bits).wrapping_mul(ty.size as i64)),
                Err(_) => {
                    let index = self.resized(index, ir::Type::I64, true)?;
                    self.b.ptr_add(pointer, index, ty.size as i64)
                }
            };
        }
        Ok(Held::Value(pointer))
    }

    pub fn read_memory(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        Ok(Some(match inst.op {
            Op::Variable => {
                let (id, object) = (inst.word(1)?, self.declared.pointee(ty)?);
                let align = self.declared.alignment(id, object)?;
                let address =
                    self.b.function.add_variable(self.declared.name(id).unwrap_or_default(), object.size, align);
                if let Ok(value) = inst.arg(1) {
                    self.store_operand(address, value, None)?;
                }
                address
            }
            Op::Load => {
                if let Held::BuiltIn(built_in, offset) = self.held(inst.arg(0)?)?
                    && let Some(value) = self.read_built_in(built_in, offset, ty)?
                {
                    return Ok(Some(value));
                }
                let pointer = self.pointer(inst.arg(0)?)?;
                if ty.is_aggregate() {
                    self.copy(pointer, ty)
                } else {
                    let mut access = access(inst.rest(3), ty.align);
                    access.volatile |= self.is_volatile(inst.arg(0)?);
                    self.load(pointer, ty, access)
                }
            }
            Op::ConvertPtrToU => {
                let pointer = self.pointer(inst.arg(0)?)?;
                let address = self.b.cast(Cast::PtrToInt, pointer, ir::Type::I64);
                let resized = self.b.resize(address, ty.ir, false);
                self.truncate(resized, ty)
            }
            Op::ConvertUToPtr => {
                let address = self.resized(inst.arg(0)?, ir::Type::I64, false)?;
                self.b.cast(Cast::IntToPtr, address, ty.ir)
            }
            Op::GenericCastToPtrExplicit => {
                let pointer = self.arg(inst, 0)?;
                emit::narrow_pointer(&mut self.b, pointer, ty.ir)
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.arg(inst, 0)?;
                let is_local = self.b.push(ir::Op::InSpace(ir::Space::Local), ir::Type::BOOL, &[pointer]);
                let memories =
                    [::spirv::MemorySemantics::WORKGROUP_MEMORY, ::spirv::MemorySemantics::CROSS_WORKGROUP_MEMORY];
                let [local, global] = memories.map(|memory| self.b.constant(ty.ir, memory.bits().into()));
                self.b.select(is_local, local, global)
            }
            Op::PtrDiff => {
                let size = self.declared.pointee(self.type_of(inst.arg(0)?)?)?.size;
                let [x, y] = [self.arg(inst, 0)?, self.arg(inst, 1)?]
                    .map(|pointer| self.b.cast(Cast::PtrToInt, pointer, ir::Type::I64));
                let bytes = self.b.binary(Binary::Sub, x, y);
                let elements = self.b.binary_const(Binary::SDiv, bytes, size);
                self.b.resize(elements, ty.ir, true)
            }
            Op::SizeOf => self.b.constant(ty.ir, self.declared.pointee(self.type_of(inst.arg(0)?)?)?.size),
            _ => return Ok(None),
        }))
    }

    /// Translates an instruction if it changes memory and has no result, and says whether it does.
    pub fn write_memory(&mut self, inst: Instruction<'a>) -> Result<bool> {
        if !matches!(inst.op, Op::Store | Op::CopyMemory | Op::CopyMemorySized | Op::LifetimeStart | Op::LifetimeStop) {
            return Ok(false);
        }
        let to = self.pointer(inst.word(0)?)?;
        match inst.op {
            Op::LifetimeStart | Op::LifetimeStop => {
                let op = if inst.op == Op::LifetimeStart { ir::Op::LifetimeStart } else { ir::Op::LifetimeEnd };
                // Only a whole variable has a lifetime in the IR.
                if let ir::Op::VariableAddr(variable) = self.b.function[to].op
                    && !(1..self.b.function.variables[variable].size).contains(&inst.word(1)?.into())
                {
                    self.b.push(op, ir::Type::VOID, &[to]);
                }
            }
            _ if self.b.ty(to).space() == Some(ir::Space::Constant) => refuse!("it writes to constant memory"),
            Op::Store => {
                let mut access = access(inst.rest(2), self.type_of(inst.word(1)?)?.align);
                access.volatile |= self.is_volatile(inst.word(0)?);
                self.store_operand(to, inst.word(1)?, Some(access))?;
            }
            _ => {
                let size = match inst.op {
                    Op::CopyMemory => {
                        self.b.constant(ir::Type::I64, self.declared.pointee(self.type_of(inst.word(0)?)?)?.size)
                    }
                    _ => self.resized(inst.word(2)?, ir::Type::I64, false)?,
                };
                let from = self.pointer(inst.word(1)?)?;
                // LLVM's translator clears memory by copying zeros, but only a fill lets a variable be promoted.
                let (op, source) = match self.b.function[from].op {
                    ir::Op::GlobalAddr(global) if self.unit.zeros.contains(&global) => {
                        (ir::Op::Fill(Access::aligned(1)), self.b.constant(ir::Type::I8, 0))
                    }
                    _ => (ir::Op::Copy(Access::aligned(1)), from),
                };
                self.b.push(op, ir::Type::VOID, &[to, source, size]);
            }
        }
        Ok(true)
    }

    pub fn load(&mut self, pointer: Value, ty: Type, access: Access) -> Value {
        let value = self.b.push(ir::Op::Load(access), stored(ty.ir), &[pointer]);
        self.unstore(value, ty)
    }

    /// Stores the value `id`. Without an `access`, nothing is promised of the alignment.
    pub fn store_operand(&mut self, to: Value, id: u32, access: Option<Access>) -> Result<()> {
        let ty = self.type_of(id)?;
        if ty.is_aggregate() {
            let from = self.pointer(id)?;
            self.copy_to(to, from, ty);
        } else {
            let value = self.stored_value(id)?;
            self.b.push(ir::Op::Store(access.unwrap_or(Access::aligned(1))), ir::Type::VOID, &[to, value]);
        }
        Ok(())
    }

    pub fn copy_to(&mut self, to: Value, from: Value, ty: Type) {
        let size = self.b.constant(ir::Type::I64, ty.size);
        self.b.push(ir::Op::Copy(Access::aligned(1)), ir::Type::VOID, &[to, from, size]);
    }

    /// Copies an object to a new private one.
    pub fn copy(&mut self, from: Value, ty: Type) -> Value {
        let to = self.temporary(ty);
        self.copy_to(to, from, ty);
        to
    }
}
