//! What the host can ask about an entry point.

use ::spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, Op};
use lanecl_ir::{ArgElement, ArgKind, ArgMember, ElementClass, KernelArg, KernelInfo, Space};

use super::binary::Instruction;
use super::declarations::{Declarations, Function};
use super::types::{Kind, Type, c_scalar};
use super::{Result, refuse};
use crate::{Base, emit};

impl Declarations<'_> {
    pub fn describe_kernel(&self, id: u32, function: &Function<'_>, name: &str) -> Result<KernelInfo> {
        if function.result.kind != Kind::Void || function.body.is_empty() {
            refuse!("the kernel '{name}' must have a body and return nothing");
        }
        let mut spelled = self.arg_types.get(name).map_or("", String::as_str).split_terminator(',');
        let args = function.params.iter().map(|&(id, ty)| self.describe_arg(id, ty, spelled.next()));
        // `CL_KERNEL_ATTRIBUTES` is empty for a kernel that does not come from OpenCL C.
        let mut kernel = KernelInfo { args: args.collect::<Result<_>>()?, ..KernelInfo::default() };
        for (index, &(param, _)) in function.params.iter().enumerate() {
            let offset = self.number_decoration(param, Decoration::MaxByteOffset, Decoration::MaxByteOffsetId)?;
            kernel.max_offsets.extend(offset.map(|offset| (index, offset)));
        }
        for &inst in self.execution_modes.get(&id).into_iter().flatten() {
            self.apply_mode(inst, &mut kernel).map_err(|error| inst.blame(error))?;
        }
        Ok(kernel)
    }

    fn apply_mode(&self, inst: Instruction<'_>, kernel: &mut KernelInfo) -> Result<()> {
        use ExecutionMode::*;
        let size = |index| {
            let number = match inst.op {
                Op::ExecutionModeId => self.integer(inst.arg(index)?)?,
                _ => inst.arg(index)?.into(),
            };
            match u32::try_from(number) {
                Ok(size @ 1..) => Ok(size),
                _ => refuse!("the size {number} is out of range"),
            }
        };
        match ExecutionMode::from_u32(inst.word(1)?) {
            Some(LocalSize | LocalSizeId) => {
                kernel.required_group_size = Some([size(0)?, size(1)?, size(2)?].map(u64::from));
            }
            Some(SubgroupSize) => kernel.required_sub_group_size = Some(size(0)?),
            Some(SubgroupsPerWorkgroup | SubgroupsPerWorkgroupId) => kernel.required_sub_groups = Some(size(0)?),
            Some(mode @ (Initializer | Finalizer)) if !kernel.args.is_empty() => {
                refuse!("a kernel with the mode {mode:?} cannot have arguments")
            }
            Some(Initializer) => kernel.is_initializer = true,
            Some(Finalizer) => kernel.is_finalizer = true,
            Some(LocalSizeHint | LocalSizeHintId | VecTypeHint) => {}
            // No separate multiplication and addition are ever fused.
            Some(ContractionOff) => {}
            Some(mode) => refuse!("the execution mode {mode:?} is not supported"),
            None => refuse!("the execution mode {} is not supported", inst.word(1)?),
        }
        Ok(())
    }

    fn describe_arg(&self, id: u32, ty: Type, spelled: Option<&str>) -> Result<KernelArg> {
        let has = |attribute| self.has_attribute(id, attribute);
        let is_copied = has(FunctionParameterAttribute::ByVal) && ty.ir.space() == Some(Space::Private);
        let value = if is_copied { self.pointee(ty)? } else { ty };
        let (kind, access) = match (value.kind, u32::try_from(value.size), value.ir.space()) {
            (_, Ok(size), _) if is_copied || value.is_aggregate() => {
                (ArgKind::Aggregate { size, align: self.alignment(id, value)? }, None)
            }
            (Kind::Number(_), Ok(size), _) if !value.ir.is_bool() => (ArgKind::Value { size }, None),
            (Kind::Pointer(_), _, Some(space @ (Space::Global | Space::Local | Space::Constant))) => {
                (ArgKind::Pointer(space), None)
            }
            (Kind::Handle(Base::Image(kind, access)), ..) => (ArgKind::Image(emit::image_type(kind)), Some(access)),
            (Kind::Handle(Base::Pipe(access)), ..) => (ArgKind::Pipe, Some(access)),
            (Kind::Handle(Base::Sampler), ..) => (ArgKind::Sampler, None),
            (Kind::Handle(Base::Queue), ..) => (ArgKind::Queue, None),
            _ => refuse!("a kernel cannot take the type of %{id}"),
        };
        let is_pointer = matches!(kind, ArgKind::Pointer(_));
        let is_decorated = |decoration| self.decoration(id, decoration).is_some();
        Ok(KernelArg {
            name: self.name(id).unwrap_or_default(),
            type_name: spelled.map_or_else(|| self.type_name(value), str::to_owned),
            kind,
            element: self.arg_element(value),
            members: self.arg_members(self.pointee(value).unwrap_or(value)).unwrap_or_default().into(),
            access: emit::access_qualifier(access),
            is_const: kind == ArgKind::Pointer(Space::Constant)
                || (is_pointer && has(FunctionParameterAttribute::NoWrite)),
            is_restrict: is_pointer && (has(FunctionParameterAttribute::NoAlias) || is_decorated(Decoration::Restrict)),
            is_volatile: is_pointer && is_decorated(Decoration::Volatile),
        })
    }

    fn arg_element(&self, ty: Type) -> Option<ArgElement> {
        let mut base = self.pointee(ty).unwrap_or(ty);
        while matches!((ty.kind, base.kind), (Kind::Pointer(_), Kind::Array(..))) {
            base = self.element(base).ok()?;
        }
        let (class, lanes) = match (base.kind, c_scalar(base.ir, true)) {
            // Compilers write `void *`, and any pointer whose type they have lost, as a pointer to bytes.
            (Kind::Number(_), _) if base.size == 1 && matches!(ty.kind, Kind::Pointer(_)) => return None,
            (Kind::Number(_), Some(scalar)) if scalar.is_float() => (ElementClass::Float, base.ir.lanes as u8),
            (Kind::Number(_), _) => (ElementClass::Signless, base.ir.lanes as u8),
            _ if base.is_aggregate() => (ElementClass::Other, 1),
            _ => return None,
        };
        Some(ArgElement { class, size: base.size, lanes })
    }

    fn arg_members(&self, ty: Type) -> Option<Vec<ArgMember>> {
        let (mut members, mut pending, mut visited) = (Vec::new(), vec![(ty, 0)], 0);
        while let Some((whole, offset)) = pending.pop() {
            let mut ty = whole;
            while let Kind::Array(..) = ty.kind {
                ty = self.element(ty).ok()?;
            }
            // The argument's element is what its outer arrays are made of.
            let count = if visited == 0 { 1 } else { whole.size.checked_div(ty.size).unwrap_or(0) };
            match ty.kind {
                Kind::Struct(id) => {
                    visited = count.saturating_mul(self.structs[id].len() as u64 + 1).saturating_add(visited);
                    (visited <= ArgMember::MOST as u64).then_some(())?;
                    for start in (0..count).rev().map(|index| offset + index * ty.size) {
                        for &(member, offset) in self.structs[id].iter().rev() {
                            pending.push((self.ty(member).ok()?, start + offset));
                        }
                    }
                }
                _ if visited == 0 => return None,
                kind => {
                    let number = self.arg_element(ty).filter(|_| matches!(kind, Kind::Number(_)));
                    let element = number.unwrap_or(ArgElement { class: ElementClass::Other, size: ty.size, lanes: 1 });
                    members.push(ArgMember { name: String::new(), offset, element, count });
                }
            }
        }
        Some(members)
    }

    /// SPIR-V's integers have no sign, and its structs need no name.
    fn type_name(&self, ty: Type) -> String {
        let (base, star) = self.pointee(ty).map_or((ty, ""), |pointee| (pointee, "*"));
        match (base.kind, c_scalar(base.ir, true)) {
            (Kind::Number(_), Some(scalar)) => format!("{}{star}", Base::Number(scalar, base.ir.lanes as u8)),
            (Kind::Handle(Base::Image(kind, _)), _) => kind.name().into(),
            (Kind::Handle(Base::Sampler), _) => "sampler_t".into(),
            (Kind::Struct(_), _) => format!("struct{star}"),
            _ => format!("void{star}"),
        }
    }
}
