//! Operations among the work-items of a work-group or a sub-group.

use ::spirv::{GroupOperation, Op};
use lanecl_ir::{self as ir, Compare, Value};

use super::Body;
use super::library::Arg;
use crate::emit;
use crate::spirv::binary::Instruction;
use crate::spirv::types::Type;
use crate::spirv::{Result, refuse};

/// For a reduction or scan: the library's name for the operation, and whether its integers are signed.
fn combination(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", false),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", false),
        GroupUMin | GroupFMin | GroupNonUniformUMin | GroupNonUniformFMin => ("min", false),
        GroupUMax | GroupFMax | GroupNonUniformUMax | GroupNonUniformFMax => ("max", false),
        GroupSMin | GroupNonUniformSMin => ("min", true),
        GroupSMax | GroupNonUniformSMax => ("max", true),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", false),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", false),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", false),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", true),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", true),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

/// For an instruction that moves values between work-items: the library's function, and where its operands start.
fn movement(op: Op) -> Option<(&'static str, usize)> {
    Some(match op {
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => ("sub_group_shuffle", 1),
        Op::GroupNonUniformBroadcastFirst => ("sub_group_broadcast_first", 1),
        Op::GroupNonUniformShuffleXor => ("sub_group_shuffle_xor", 1),
        Op::GroupNonUniformShuffleUp => ("sub_group_shuffle_up", 1),
        Op::GroupNonUniformShuffleDown => ("sub_group_shuffle_down", 1),
        Op::SubgroupShuffleINTEL => ("sub_group_shuffle", 0),
        Op::SubgroupShuffleXorINTEL => ("sub_group_shuffle_xor", 0),
        _ => return None,
    })
}

/// The function that takes the same operands as an instruction, after its scope.
fn function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupNonUniformElect => "sub_group_elect",
        Op::GroupNonUniformAll => "sub_group_non_uniform_all",
        Op::GroupNonUniformAny => "sub_group_non_uniform_any",
        Op::GroupNonUniformAllEqual => "sub_group_non_uniform_all_equal",
        Op::GroupNonUniformBallot => "sub_group_ballot",
        Op::GroupNonUniformInverseBallot => "sub_group_inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "sub_group_ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "sub_group_ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "sub_group_ballot_find_msb",
        _ => return None,
    })
}

impl<'a> Body<'a, '_> {
    /// The start of the names of the functions for an execution scope.
    pub fn group_prefix(&self, scope: u32) -> Result<&'static str> {
        Ok(if self.is_work_group(scope)? { "work_group" } else { "sub_group" })
    }

    pub fn group(&mut self, inst: Instruction<'a>, ty: Type) -> Result<Option<Value>> {
        if let Some((operation, signed)) = combination(inst.op) {
            return self.combine(inst, ty, operation, signed).map(Some);
        }
        let is_of_sub_group = function(inst.op).is_some() || movement(inst.op).is_some_and(|(_, first)| first == 1);
        if is_of_sub_group && self.is_work_group(inst.arg(0)?)? {
            refuse!("its scope must be the sub-group");
        }
        if let Some((name, first)) = movement(inst.op) {
            return self.move_values(name, inst.arg(first)?, inst.rest(first + 3), ty).map(Some);
        }
        if let Some(name) = function(inst.op) {
            return self.library_on(name, inst.rest(3), false, ty).map(Some);
        }
        Ok(Some(match inst.op {
            Op::GroupAll | Op::GroupAny => {
                let name = format!(
                    "{}_{}",
                    self.group_prefix(inst.arg(0)?)?,
                    if inst.op == Op::GroupAll { "all" } else { "any" }
                );
                self.library_on(&name, inst.rest(3), true, ty)?
            }
            Op::GroupBroadcast if self.is_work_group(inst.arg(0)?)? => {
                let lanes = self.type_of(inst.arg(2)?)?.ir.lanes;
                let id = self.resized(inst.arg(2)?, ir::Type::I64.with_lanes(lanes), false)?;
                let id: Vec<Arg> = (0..lanes).map(|lane| self.b.extract(id, lane).into()).collect();
                self.on_each_word("work_group_broadcast", inst.arg(1)?, &id, false, ty)?
            }
            Op::GroupBroadcast => self.move_values("sub_group_shuffle", inst.arg(1)?, inst.rest(4), ty)?,
            Op::GroupNonUniformRotateKHR => {
                let name = if inst.arg(3).is_ok() { "sub_group_clustered_rotate" } else { "sub_group_rotate" };
                self.move_values(name, inst.arg(1)?, inst.rest(4), ty)?
            }
            Op::GroupNonUniformBallotBitCount => {
                let name = match GroupOperation::from_u32(inst.arg(1)?) {
                    Some(GroupOperation::InclusiveScan) => "sub_group_ballot_inclusive_scan",
                    Some(GroupOperation::ExclusiveScan) => "sub_group_ballot_exclusive_scan",
                    _ => "sub_group_ballot_bit_count",
                };
                self.library_on(name, inst.rest(4), false, ty)?
            }
            Op::ReadClockKHR if ty.ir.is_vector() => self.library_with("clock_read_hilo_device", &[])?,
            Op::ReadClockKHR => self.library_with("clock_read_device", &[])?,
            Op::SubgroupShuffleDownINTEL => self.library_on("intel_sub_group_shuffle_down", inst.rest(2), false, ty)?,
            Op::SubgroupShuffleUpINTEL => self.library_on("intel_sub_group_shuffle_up", inst.rest(2), false, ty)?,
            _ => return Ok(None),
        }))
    }

    fn combine(&mut self, inst: Instruction<'a>, ty: Type, operation: &str, signed: bool) -> Result<Value> {
        let prefix = if self.is_work_group(inst.arg(0)?)? { "work_group" } else { "sub_group_non_uniform" };
        let (name, cluster) = match GroupOperation::from_u32(inst.arg(1)?) {
            Some(GroupOperation::Reduce) => (format!("{prefix}_reduce_{operation}"), None),
            Some(GroupOperation::InclusiveScan) => (format!("{prefix}_scan_inclusive_{operation}"), None),
            Some(GroupOperation::ExclusiveScan) => (format!("{prefix}_scan_exclusive_{operation}"), None),
            Some(GroupOperation::ClusteredReduce) => (
                format!("sub_group_clustered_reduce_{operation}"),
                Some(self.resized(inst.arg(3)?, ir::Type::I32, false)?.into()),
            ),
            _ => refuse!("the group operation {} is not supported", inst.arg(1)?),
        };
        if prefix != "work_group" || !ty.ir.is_int() || ty.ir.lane_bits() >= 32 {
            let value = self.library_arg(inst.arg(2)?)?.value;
            let result = self.map_lanes(value, |this, lane| {
                this.library(&name, &[&[lane.into()], cluster.as_slice()].concat(), signed)
            })?;
            return Ok(if ty.ir.is_bool() { self.b.compare_const(Compare::Ne, result, 0) } else { result });
        }
        self.on_each_word(&name, inst.arg(2)?, &[], signed, ty)
    }

    /// Calls a function of a sub-group that takes a value and then 32-bit numbers.
    fn move_values(&mut self, name: &str, value: u32, numbers: &[u32], ty: Type) -> Result<Value> {
        let numbers = numbers.iter().map(|&id| self.resized(id, ir::Type::I32, false).map(Arg::from));
        let numbers = numbers.collect::<Result<Vec<_>>>()?;
        self.on_each_word(name, value, &numbers, false, ty)
    }

    /// Calls a function on each lane of a value, as an integer of at least 32 bits, and then on `rest`.
    fn on_each_word(&mut self, name: &str, id: u32, rest: &[Arg], signed: bool, ty: Type) -> Result<Value> {
        let (value, own) = (self.value(id)?, ty.ir.as_int());
        let wide = if own.lane_bits() < 32 { own.with_scalar(ir::Scalar::I32) } else { own };
        let mut words = emit::reinterpret(&mut self.b, value, own);
        // The top of a word holds a narrow integer for `min` and `max`, so that their identities narrow rightly too.
        let shift =
            if name.ends_with("_min") || name.ends_with("_max") { wide.lane_bits() - own.lane_bits() } else { 0 };
        words = self.b.resize(words, wide, signed);
        words = self.b.binary_const(ir::Binary::Shl, words, shift.into());
        words = self.map_lanes(words, |this, word| this.library(name, &[&[word.into()], rest].concat(), signed))?;
        words = self.b.binary_const(ir::Binary::LShr, words, shift.into());
        if ty.ir.is_bool() {
            return Ok(self.b.compare_const(Compare::Ne, words, 0));
        }
        words = self.b.resize(words, own, signed);
        Ok(emit::reinterpret(&mut self.b, words, ty.ir))
    }
}
