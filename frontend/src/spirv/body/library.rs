//! Calls of the built-in library, and the `OpenCL.std` instructions, which are nearly all such calls.

use ::spirv::OpenclStd100Op as Std;
use lanecl_ir::{self as ir, Cast, Compare, Value, Values};

use super::Body;
use crate::spirv::binary::Instruction;
use crate::spirv::types::{Kind, Type, c_scalar};
use crate::spirv::{Result, refuse};
use crate::{Base, ParamType, Signature, Widths, emit};

/// An argument, with what its IR type does not tell: which handle it is, or what it points to.
#[derive(Clone, Copy)]
pub struct Arg {
    pub value: Value,
    pub base: Option<Base>,
}

impl From<Value> for Arg {
    fn from(value: Value) -> Self {
        Self { value, base: None }
    }
}

pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    match ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize) {
        Some(suffix) => Ok(suffix),
        None => refuse!("{mode} is no rounding mode"),
    }
}

fn ir_type(param: ParamType) -> ir::Type {
    match (param.pointer, param.base) {
        (Some(pointer), _) => ir::Type::ptr(emit::space(pointer.space)),
        (None, Base::Void) => ir::Type::VOID,
        (None, Base::Number(scalar, lanes)) => emit::scalar_type(scalar).with_lanes(lanes.into()),
        (None, Base::Atomic(scalar)) => emit::scalar_type(scalar),
        (None, Base::Image(..)) => ir::Type::ptr(ir::Space::Constant),
        (None, Base::Pipe(_)) => ir::Type::ptr(ir::Space::Global),
        (None, Base::Sampler | Base::AtomicFlag) => ir::Type::I32,
        (None, Base::Event | Base::ReserveId | Base::Queue | Base::DeviceEvent) => ir::Type::I64,
    }
}

/// Whether an argument of IR type `ty` suits a parameter that is widened to `lanes`. Signs are not compared.
fn suits(arg: Arg, ty: ir::Type, param: ParamType, lanes: u16) -> bool {
    let wanted = ir_type(param);
    let same_base = match (arg.base, param.base) {
        (None, Base::Number(..)) | (_, Base::Void) => true,
        (Some(given @ Base::Number(..)), Base::Number(..)) => {
            ir_type(ParamType { base: given, pointer: None }) == ir_type(ParamType { pointer: None, ..param })
        }
        (given, wanted) => given == Some(wanted),
    };
    let is_enclosed =
        wanted.space() == Some(ir::Space::Generic) && ty.space().is_some_and(|space| space != ir::Space::Constant);
    same_base && (ty == wanted || is_enclosed || (lanes > 1 && ty == wanted.with_lanes(lanes)))
}

impl<'a> Body<'a, '_> {
    /// The value `id` as an argument. A `bool` becomes an `int`.
    pub fn library_arg(&mut self, id: u32) -> Result<Arg> {
        let (value, ty) = (self.value(id)?, self.type_of(id)?);
        let target = self.declared.pointee(ty).unwrap_or(ty);
        let base = match target.kind {
            Kind::Handle(base) => Some(base),
            Kind::Number(_) if ty.ir.is_ptr() => {
                c_scalar(target.ir, false).map(|scalar| Base::Number(scalar, target.ir.lanes as u8))
            }
            _ if target.odd_width().is_some() => refuse!("it is not supported at this width"),
            _ => None,
        };
        let value =
            if ty.ir.is_bool() { self.b.cast(Cast::ZExt, value, ty.ir.with_scalar(ir::Scalar::I32)) } else { value };
        Ok(Arg { value, base })
    }

    /// Calls `name` on the values `ids`, for a result of type `ty`.
    pub fn library_on(&mut self, name: &str, ids: &[u32], signed: bool, ty: Type) -> Result<Value> {
        let args = self.library_args(ids)?;
        let value = self.library(name, &args, signed)?;
        Ok(if ty.ir.is_bool() { self.b.compare_const(Compare::Ne, value, 0) } else { value })
    }

    /// Calls `name` on the values `ids`, where neither signs nor a `bool` come into it.
    pub fn library_with(&mut self, name: &str, ids: &[u32]) -> Result<Value> {
        let args = self.library_args(ids)?;
        self.library(name, &args, false)
    }

    fn library_args(&mut self, ids: &[u32]) -> Result<Vec<Arg>> {
        ids.iter().map(|&id| self.library_arg(id)).collect()
    }

    /// Calls the overload of `name` that takes these types. `signed` is about the first integer, if there is a choice.
    pub fn library(&mut self, name: &str, args: &[Arg], signed: bool) -> Result<Value> {
        let types: Vec<ir::Type> = args.iter().map(|arg| self.b.ty(arg.value)).collect();
        let widest = types.iter().map(|ty| ty.lanes).max().unwrap_or(1);
        let lanes_for = |signature: &Signature| {
            let lanes = match signature.widths {
                Widths::Declared => 1,
                Widths::Vectors if widest == 1 => return None,
                Widths::All | Widths::Vectors => widest,
                Widths::Only(lanes) => lanes.into(),
            };
            let mut pairs = args.iter().zip(&types).zip(&signature.params);
            (args.len() == signature.params.len() && pairs.all(|((&arg, &ty), &param)| suits(arg, ty, param, lanes)))
                .then_some(lanes)
        };
        let has_other_sign = |signature: &Signature| {
            let mut integers = signature.params.iter().filter_map(|param| match param.base {
                Base::Number(scalar, _) if !scalar.is_float() => Some(scalar),
                _ => None,
            });
            integers.next().is_some_and(|first| first.is_signed() != signed)
        };
        let overloads = self.unit.overloads(name);
        let fitting = overloads.iter().filter_map(|signature| Some((signature, lanes_for(signature)?)));
        let Some((signature, lanes)) = fitting.min_by_key(|&(signature, lanes)| (has_other_sign(signature), lanes))
        else {
            refuse!("the library has no {name} for the types {types:?}");
        };
        let (params, result): (Vec<_>, _) =
            (signature.params.iter().map(|&param| ir_type(param)).collect(), ir_type(signature.result));
        let callee = self.unit.import(&signature.symbol, &params, result);
        let adapt = |(arg, param): (&Arg, &ir::Type)| match self.b.ty(arg.value) {
            ty if ty.is_ptr() => self.b.cast(Cast::Space, arg.value, *param),
            ty if ty.is_vector() => arg.value,
            _ => self.b.splat(arg.value, lanes),
        };
        let values: Values = args.iter().zip(&params).map(adapt).collect();
        Ok(match lanes {
            1 => self.b.push(ir::Op::Call(callee), result, &values),
            _ => self.b.push(ir::Op::CallEach(callee), result.with_lanes(lanes), &values),
        })
    }

    /// The instructions of extensions that are one function of their operand.
    pub fn convert_by_library(&mut self, inst: Instruction<'a>, _: Type) -> Result<Option<Value>> {
        match inst.op {
            ::spirv::Op::ConvertFToBF16INTEL => self.library_with("__to_bfloat16", inst.rest(2)).map(Some),
            ::spirv::Op::ConvertBF16ToFINTEL => self.library_with("__from_bfloat16", inst.rest(2)).map(Some),
            _ => Ok(None),
        }
    }

    pub fn extended(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Value> {
        let Some(op) = Std::from_u32(inst.arg(1)?) else { refuse!("OpenCL.std has no instruction {}", inst.arg(1)?) };
        let (name, operands) = (format!("{op:?}"), inst.rest(4));
        let width = |lanes: u16| if lanes == 1 { String::new() } else { lanes.to_string() };
        let (name, operands, signed) = match op {
            Std::printf => return self.printf(inst),
            Std::fclamp => ("clamp".into(), operands, false),
            Std::fmax_common => ("max".into(), operands, false),
            Std::fmin_common => ("min".into(), operands, false),
            // The last operand repeats the result's width.
            Std::vloadn | Std::vload_halfn | Std::vloada_halfn => (
                format!("{}{}", name.trim_end_matches('n'), width(ty.ir.lanes)),
                operands.get(..2).unwrap_or_default(),
                false,
            ),
            _ if name.starts_with("vstore") => {
                let rounding = if name.ends_with("_r") { rounding_suffix(inst.arg(5)?)? } else { "" };
                let lanes = self.type_of(inst.arg(2)?)?.ir.lanes;
                let stem = name.trim_end_matches("_r").trim_end_matches('n');
                // One half needs no more alignment than it has.
                let stem = if lanes == 1 { "vstore_half" } else { stem };
                (format!("{stem}{}{rounding}", width(lanes)), operands.get(..3).unwrap_or_default(), false)
            }
            _ => match name.split_at_checked(2) {
                Some((sign @ ("s_" | "u_"), rest)) => (rest.into(), operands, sign == "s_"),
                _ => (name, operands, false),
            },
        };
        let name = if name == "vloada_half" { "vload_half" } else { &name };
        self.library_on(name, operands, signed, ty)
    }

    fn printf(&mut self, inst: Instruction<'a>) -> Result<Value> {
        let format = self.pointer(inst.arg(2)?)?;
        let mut args = self.values(inst.rest(5))?;
        for arg in &mut args {
            *arg = match self.b.ty(*arg) {
                ty if ty.is_vector() => *arg,
                ty if ty.is_float() => self.b.cast(Cast::FloatResize, *arg, ir::Type::F64),
                ty if ty.lane_bits() < 32 => self.b.cast(Cast::ZExt, *arg, ir::Type::I32),
                _ => *arg,
            };
        }
        Ok(emit::printf(&mut self.b, format, &args))
    }
}
