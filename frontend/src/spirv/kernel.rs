//! What the host can ask about an entry point.

use ::spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, Op};
use lanecl_ir::{ArgElement, ArgKind, ElementClass, KernelArg, KernelInfo, Space};

use super::binary::Instruction;
use super::declarations::{Declarations, Function};
use super::types::{Kind, Type, c_scalar};
use super::{Result, refuse};
use crate::{Base, Scalar, emit};

impl Declarations<'_> {
    pub fn describe_kernel(&self, id: u32, function: &Function<'_>, name: &str) -> Result<KernelInfo> {
        if function.result.kind != Kind::Void || function.body.is_empty() {
            refuse!("the kernel '{name}' must have a body and return nothing");
        }
        // LLVM's translator keeps the types' names from the source in a string.
        let prefix = format!("kernel_arg_type.{name}.");
        let mut spelled =
            self.strings.values().find_map(|text| text.strip_prefix(&prefix)).unwrap_or_default().split_terminator(',');
        let args = function.params.iter().map(|&(id, ty)| self.describe_arg(id, ty, spelled.next()));
        let mut kernel = KernelInfo { args: args.collect::<Result<_>>()?, ..KernelInfo::default() };
        let mut attributes = Vec::new();
        for &inst in self.execution_modes.get(&id).into_iter().flatten() {
            attributes.extend(self.apply_mode(inst, &mut kernel).map_err(|error| inst.blame(error))?);
        }
        kernel.attributes = attributes.join(" ");
        Ok(kernel)
    }

    /// Gives the attribute of OpenCL C that means the same, if there is one.
    fn apply_mode(&self, inst: Instruction<'_>, kernel: &mut KernelInfo) -> Result<Option<String>> {
        let number = |index| match inst.op {
            Op::ExecutionModeId => self.integer(inst.arg(index)?),
            _ => inst.arg(index).map(u64::from),
        };
        Ok(Some(match ExecutionMode::from_u32(inst.word(1)?) {
            Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
                let [x, y, z] = *kernel.required_group_size.insert([number(0)?, number(1)?, number(2)?]);
                if x.min(y).min(z) == 0 || x.max(y).max(z) > u32::MAX.into() {
                    refuse!("the size of a work-group is out of range");
                }
                format!("reqd_work_group_size({x},{y},{z})")
            }
            Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => {
                format!("work_group_size_hint({},{},{})", number(0)?, number(1)?, number(2)?)
            }
            Some(ExecutionMode::SubgroupSize) => {
                format!("intel_reqd_sub_group_size({})", kernel.required_sub_group_size.insert(inst.arg(0)?))
            }
            Some(ExecutionMode::VecTypeHint) => {
                use Scalar::{Char, Double, Float, Half, Int, Long, Short};
                let scalar = [Char, Short, Int, Long, Half, Float, Double].get(inst.arg(0)? as usize & 0xFFFF).copied();
                format!(
                    "vec_type_hint({})",
                    Base::Number(scalar.unwrap_or(Int), (inst.arg(0)? >> 16).clamp(1, 16) as u8)
                )
            }
            // No separate multiplication and addition are ever fused.
            Some(ExecutionMode::ContractionOff) => return Ok(None),
            Some(mode) => refuse!("the execution mode {mode:?} is not supported"),
            None => refuse!("the execution mode {} is not supported", inst.word(1)?),
        }))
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
            _ => refuse!("a kernel cannot take the type of %{id}"),
        };
        let is_pointer = matches!(kind, ArgKind::Pointer(_));
        let is_decorated = |decoration| self.decoration(id, decoration).is_some();
        Ok(KernelArg {
            name: self.name(id).unwrap_or_default(),
            type_name: spelled.map_or_else(|| self.type_name(value), str::to_owned),
            kind,
            element: self.arg_element(value),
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
