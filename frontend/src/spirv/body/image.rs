//! Images, pipes, events, and the block reads and writes of sub-groups.

use ::spirv::{ImageOperands, Op};
use lanecl_ir::{self as ir, Binary, Value};

use super::Body;
use super::library::Arg;
use super::values::Held;
use crate::spirv::binary::Instruction;
use crate::spirv::types::{Kind, Type};
use crate::spirv::{Result, refuse};
use crate::{Base, ImageKind};

/// The host API's numbers for the first channel order and the first channel type. SPIR-V counts both from 0.
const FIRST_ORDER: u64 = 0x10B0;
const FIRST_TYPE: u64 = 0x10D0;

/// For an operation on a pipe: its function, and whether the operands start with a scope.
fn pipe_function(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::ReserveReadPipePackets => ("reserve_read_pipe", false),
        Op::ReserveWritePipePackets => ("reserve_write_pipe", false),
        Op::CommitReadPipe => ("commit_read_pipe", false),
        Op::CommitWritePipe => ("commit_write_pipe", false),
        Op::GetNumPipePackets => ("get_pipe_num_packets", false),
        Op::GetMaxPipePackets => ("get_pipe_max_packets", false),
        Op::GroupReserveReadPipePackets => ("reserve_read_pipe", true),
        Op::GroupReserveWritePipePackets => ("reserve_write_pipe", true),
        Op::GroupCommitReadPipe => ("commit_read_pipe", true),
        Op::GroupCommitWritePipe => ("commit_write_pipe", true),
        _ => return None,
    })
}

/// The suffix of `read_image` and `write_image` for a texel of type `ty`, under the operands' mask.
fn texel_suffix(ty: ir::Type, mask: Option<&u32>) -> &'static str {
    match ty.scalar {
        ir::Scalar::F32 => "f",
        ir::Scalar::F16 => "h",
        _ if mask.is_some_and(|mask| mask & ImageOperands::SIGN_EXTEND.bits() != 0) => "i",
        _ => "ui",
    }
}

/// Whether a texel is of integers whose sign the operands' mask leaves to the image's format.
fn is_signless(ty: ir::Type, mask: Option<&u32>) -> bool {
    let signs = ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND;
    !ty.is_float() && mask.is_none_or(|mask| mask & signs.bits() == 0)
}

fn width_suffix(ty: ir::Type) -> String {
    if ty.is_vector() { ty.lanes.to_string() } else { String::new() }
}

impl<'a> Body<'a, '_> {
    /// Translates an instruction if it is one of these and has no result, and says whether it is.
    pub fn act_on_handle(&mut self, inst: Instruction<'a>) -> Result<bool> {
        let (name, operands) = match inst.op {
            Op::ImageWrite => return self.write_texel(inst).map(|()| true),
            Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => {
                let data = self.type_of(inst.word(inst.words.len().saturating_sub(1))?)?.ir;
                (format!("intel_sub_group_block_write{}", width_suffix(data)), inst.words)
            }
            Op::GroupWaitEvents => {
                self.require_work_group(inst.word(0)?)?;
                let (count, events) = (self.library_arg(inst.word(1)?)?, self.value(inst.word(2)?)?);
                return self
                    .library("wait_group_events", &[count, Arg { value: events, base: Some(Base::Event) }], true)
                    .map(|_| true);
            }
            Op::CommitReadPipe | Op::CommitWritePipe | Op::GroupCommitReadPipe | Op::GroupCommitWritePipe => {
                return self.pipe(inst.op, inst.words).map(|_| true);
            }
            _ => return Ok(false),
        };
        self.library_with(&name, operands).map(|_| true)
    }

    pub fn use_handle(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        Ok(Some(match inst.op {
            Op::Image => {
                let (image, _) = self.sampled(inst.arg(0)?)?;
                self.value(image)?
            }
            Op::ImageRead | Op::ImageSampleExplicitLod => {
                let operands = match inst.op {
                    Op::ImageRead => vec![inst.arg(0)?, inst.arg(1)?],
                    _ => [<[u32; 2]>::from(self.sampled(inst.arg(0)?)?).as_slice(), &[inst.arg(1)?]].concat(),
                };
                let texel =
                    self.library_with(&format!("read_image{}", texel_suffix(ty.ir, inst.words.get(4))), &operands)?;
                if is_signless(ty.ir, inst.words.get(4)) {
                    return self.by_channel_type("__extend_texel", texel, operands[0]).map(Some);
                }
                // A depth image gives one number.
                if self.b.ty(texel).is_vector() { texel } else { self.b.splat(texel, ty.ir.lanes) }
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                let (name, first) = match inst.op {
                    Op::ImageQueryFormat => ("get_image_channel_data_type", FIRST_TYPE),
                    _ => ("get_image_channel_order", FIRST_ORDER),
                };
                let number = self.library_with(name, &[inst.arg(0)?])?;
                self.b.binary_const(Binary::Sub, number, first)
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(inst.arg(0)?, ty)?,
            Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => {
                self.library_with(&format!("intel_sub_group_block_read{}", width_suffix(ty.ir)), inst.rest(2))?
            }
            Op::GroupAsyncCopy => {
                self.require_work_group(inst.arg(0)?)?;
                self.library_with("async_work_group_strided_copy", inst.rest(3))?
            }
            Op::ReadPipe | Op::ReservedReadPipe | Op::WritePipe | Op::ReservedWritePipe => {
                let name =
                    if matches!(inst.op, Op::ReadPipe | Op::ReservedReadPipe) { "__read_pipe" } else { "__write_pipe" };
                // The last operand is the packet's alignment.
                self.library_with(name, inst.rest(2).split_last().map_or(&[], |(_, rest)| rest))?
            }
            Op::IsValidReserveId => self.library_on("is_valid_reserve_id", inst.rest(2), false, ty)?,
            _ => return self.pipe(inst.op, inst.rest(2)),
        }))
    }

    fn write_texel(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (image, mut texel, mask) = (inst.word(0)?, self.value(inst.word(2)?)?, inst.words.get(3));
        let ty = self.b.ty(texel);
        if is_signless(ty, mask) {
            texel = self.by_channel_type("__narrow_texel", texel, image)?;
        }
        let args = [self.library_arg(image)?, self.library_arg(inst.word(1)?)?, texel.into()];
        self.library(&format!("write_image{}", texel_suffix(ty, mask)), &args, false).map(drop)
    }

    /// Calls a function of a texel and the channel type of its image.
    fn by_channel_type(&mut self, name: &str, texel: Value, image: u32) -> Result<Value> {
        let channel_type = self.library_with("get_image_channel_data_type", &[image])?;
        self.library(name, &[texel.into(), channel_type.into()], false)
    }

    fn require_work_group(&self, scope: u32) -> Result<()> {
        if self.is_work_group(scope)? { Ok(()) } else { refuse!("its scope must be the work-group") }
    }

    fn sampled(&mut self, id: u32) -> Result<(u32, u32)> {
        let Held::Sampled(image, sampler) = self.held(id)? else { refuse!("%{id} is not a sampled image") };
        Ok((image, sampler))
    }

    fn pipe(&mut self, op: Op, operands: &[u32]) -> Result<Option<Value>> {
        let Some((name, has_scope)) = pipe_function(op) else { return Ok(None) };
        match (operands, has_scope) {
            // The last two are the packet's size and alignment.
            ([scope, rest @ .., _, _], true) => {
                self.library_with(&format!("{}_{name}", self.group_prefix(*scope)?), rest).map(Some)
            }
            ([rest @ .., _, _], false) => self.library_with(name, rest).map(Some),
            _ => refuse!("an operand is missing"),
        }
    }

    fn image_size(&mut self, image: u32, ty: Type) -> Result<Value> {
        let Kind::Handle(Base::Image(kind, _)) = self.type_of(image)?.kind else { refuse!("%{image} is not an image") };
        let figures: &[&str] = match kind {
            ImageKind::D1 | ImageKind::D1Buffer => &["width"],
            ImageKind::D1Array => &["width", "array_size"],
            ImageKind::D2 | ImageKind::D2Depth => &["width", "height"],
            ImageKind::D2Array | ImageKind::D2ArrayDepth => &["width", "height", "array_size"],
            ImageKind::D3 => &["width", "height", "depth"],
        };
        let figure = |figure| {
            let number = self.library_with(&format!("get_image_{figure}"), &[image])?;
            Ok(self.b.resize(number, ty.ir.lane(), false))
        };
        let lanes = figures.iter().map(figure).collect::<Result<ir::Values>>()?;
        Ok(self.b.build(&lanes))
    }
}
