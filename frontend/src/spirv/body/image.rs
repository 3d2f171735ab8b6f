//! Images, pipes, events, and the block reads and writes of sub-groups.

use ::spirv::{ImageOperands, Op};
use lanecl_ir::abi::fence;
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

/// How the name of a sub-group's block read or write ends.
fn block_suffix(ty: ir::Type) -> String {
    let element = [(8, "_uc"), (16, "_us"), (64, "_ul")].into_iter().find(|&(bits, _)| bits == ty.lane_bits());
    let lanes = if ty.is_vector() { ty.lanes.to_string() } else { String::new() };
    format!("{}{lanes}", element.map_or("", |(_, suffix)| suffix))
}

/// The ids of the level of detail, or of the two gradients. `operands` starts with the mask, and these come first.
fn detail(operands: &[u32]) -> &[u32] {
    let mask = ImageOperands::from_bits_retain(operands.first().copied().unwrap_or(0));
    let count = usize::from(mask.contains(ImageOperands::LOD)) + 2 * usize::from(mask.contains(ImageOperands::GRAD));
    operands.get(1..=count).unwrap_or_default()
}

impl<'a> Body<'a, '_> {
    /// Translates an instruction if it is one of these and has no result, and says whether it is.
    pub fn act_on_handle(&mut self, inst: Instruction<'a>) -> Result<bool> {
        let (name, operands) = match inst.op {
            Op::ImageWrite => return self.write_texel(inst).map(|()| true),
            Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => {
                let data = self.type_of(inst.word(inst.words.len().saturating_sub(1))?)?.ir;
                (format!("intel_sub_group_block_write{}", block_suffix(data)), inst.words)
            }
            Op::GroupWaitEvents if !self.is_work_group(inst.word(0)?)? => {
                let flags = self.b.constant(ir::Type::I32, (fence::LOCAL | fence::GLOBAL).into());
                return self.library("sub_group_barrier", &[flags.into()], false).map(|_| true);
            }
            Op::GroupWaitEvents => {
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
                    _ => [
                        <[u32; 2]>::from(self.sampled(inst.arg(0)?)?).as_slice(),
                        &[inst.arg(1)?],
                        self.level_of_detail(inst.rest(4)),
                    ]
                    .concat(),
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
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(inst.arg(0)?, inst.arg(1).ok(), ty)?,
            Op::ImageQueryLevels => self.library_with("get_image_num_mip_levels", &[inst.arg(0)?])?,
            Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => {
                self.library_with(&format!("intel_sub_group_block_read{}", block_suffix(ty.ir)), inst.rest(2))?
            }
            Op::GroupAsyncCopy if !self.is_work_group(inst.arg(0)?)? => self.copy_by_sub_group(inst)?,
            Op::GroupAsyncCopy => self.library_with("async_work_group_strided_copy", inst.rest(3))?,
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
        let place = [image, inst.word(1)?].into_iter().chain(self.level_of_detail(inst.rest(3)).iter().copied());
        let mut args = place.map(|id| self.library_arg(id)).collect::<Result<Vec<_>>>()?;
        args.push(texel.into());
        self.library(&format!("write_image{}", texel_suffix(ty, mask)), &args, false).map(drop)
    }

    /// Calls a function of a texel and the channel type of its image.
    fn by_channel_type(&mut self, name: &str, texel: Value, image: u32) -> Result<Value> {
        let channel_type = self.library_with("get_image_channel_data_type", &[image])?;
        self.library(name, &[texel.into(), channel_type.into()], false)
    }

    /// The stride applies to the side in global memory.
    fn copy_by_sub_group(&mut self, inst: Instruction<'a>) -> Result<Value> {
        let target = self.type_of(inst.arg(1)?)?;
        let size = self.b.constant(ir::Type::I64, self.declared.pointee(target)?.size);
        let (one, stride) = (self.b.constant(ir::Type::I64, 1), self.resized(inst.arg(4)?, ir::Type::I64, false)?);
        let [to_stride, from_stride] =
            if target.ir.space() == Some(ir::Space::Local) { [one, stride] } else { [stride, one] };
        let (to, from) = (self.pointer(inst.arg(1)?)?, self.pointer(inst.arg(2)?)?);
        let count = self.resized(inst.arg(3)?, ir::Type::I64, false)?;
        self.library("__sub_group_copy", &[to, to_stride, from, from_stride, size, count].map(Arg::from), false)?;
        self.value(inst.arg(5)?)
    }

    /// A level of 0 is left out, since compilers give that for any image, and with any coordinates.
    fn level_of_detail(&self, operands: &'a [u32]) -> &'a [u32] {
        match detail(operands) {
            [level] if self.declared.integer(*level) == Ok(0) => &[],
            ids => ids,
        }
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

    fn image_size(&mut self, image: u32, level: Option<u32>, ty: Type) -> Result<Value> {
        let Kind::Handle(Base::Image(kind, _)) = self.type_of(image)?.kind else { refuse!("%{image} is not an image") };
        let figures: &[&str] = match kind {
            ImageKind::D1 | ImageKind::D1Buffer => &["width"],
            ImageKind::D1Array => &["width", "array_size"],
            ImageKind::D2 | ImageKind::D2Depth => &["width", "height"],
            ImageKind::D2Array | ImageKind::D2ArrayDepth => &["width", "height", "array_size"],
            ImageKind::D3 => &["width", "height", "depth"],
        };
        let level = level.map(|level| self.resized(level, ir::Type::I32, false)).transpose()?;
        let figure = |&figure: &&str| {
            let mut number = self.library_with(&format!("get_image_{figure}"), &[image])?;
            if let Some(level) = level.filter(|_| figure != "array_size") {
                number = self.b.binary(Binary::LShr, number, level);
                number = self.b.binary_const(Binary::UMax, number, 1);
            }
            Ok(self.b.resize(number, ty.ir.lane(), false))
        };
        let lanes = figures.iter().map(figure).collect::<Result<ir::Values>>()?;
        Ok(self.b.build(&lanes))
    }
}
