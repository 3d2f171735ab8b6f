//! Built-in variables, which are the work-item functions.

use ::spirv::BuiltIn;
use lanecl_ir::{self as ir, Geometry, Value};

use super::Body;
use crate::spirv::types::Type;
use crate::spirv::{Result, refuse};

fn geometry(built_in: BuiltIn) -> Option<Geometry> {
    Some(match built_in {
        BuiltIn::GlobalInvocationId => Geometry::GlobalId,
        BuiltIn::LocalInvocationId => Geometry::LocalId,
        BuiltIn::WorkgroupId => Geometry::GroupId,
        BuiltIn::GlobalSize => Geometry::GlobalSize,
        BuiltIn::WorkgroupSize => Geometry::LocalSize,
        BuiltIn::EnqueuedWorkgroupSize => Geometry::EnqueuedLocalSize,
        BuiltIn::NumWorkgroups => Geometry::NumGroups,
        BuiltIn::GlobalOffset => Geometry::GlobalOffset,
        _ => return None,
    })
}

fn function(built_in: BuiltIn) -> Result<&'static str> {
    Ok(match built_in {
        BuiltIn::WorkDim => "get_work_dim",
        BuiltIn::GlobalLinearId => "get_global_linear_id",
        BuiltIn::LocalInvocationIndex => "get_local_linear_id",
        BuiltIn::SubgroupSize => "get_sub_group_size",
        BuiltIn::SubgroupMaxSize => "get_max_sub_group_size",
        BuiltIn::NumSubgroups => "get_num_sub_groups",
        BuiltIn::NumEnqueuedSubgroups => "get_enqueued_num_sub_groups",
        BuiltIn::SubgroupId => "get_sub_group_id",
        BuiltIn::SubgroupLocalInvocationId => "get_sub_group_local_id",
        BuiltIn::SubgroupEqMask => "get_sub_group_eq_mask",
        BuiltIn::SubgroupGeMask => "get_sub_group_ge_mask",
        BuiltIn::SubgroupGtMask => "get_sub_group_gt_mask",
        BuiltIn::SubgroupLeMask => "get_sub_group_le_mask",
        BuiltIn::SubgroupLtMask => "get_sub_group_lt_mask",
        _ => refuse!("the built-in {built_in:?} is not supported"),
    })
}

impl Body<'_, '_> {
    fn dimension(&mut self, geometry: Geometry, dimension: u64) -> Value {
        let dimension = self.b.constant(ir::Type::I32, dimension);
        self.b.push(ir::Op::Geometry(geometry), ir::Type::I64, &[dimension])
    }

    fn built_in_value(&mut self, built_in: BuiltIn) -> Result<Value> {
        let Some(geometry) = geometry(built_in) else { return self.library(function(built_in)?, &[], false) };
        let lanes = [0, 1, 2].map(|dimension| self.dimension(geometry, dimension));
        Ok(self.b.build(&lanes))
    }

    /// Reads a built-in variable without memory, if the read is of all of it or of one dimension.
    pub fn read_built_in(&mut self, built_in: BuiltIn, offset: i64, ty: Type) -> Result<Option<Value>> {
        Ok(match (geometry(built_in), offset) {
            (Some(geometry), 0 | 8 | 16) if ty.ir.is_int() && !ty.ir.is_vector() && ty.odd_width().is_none() => {
                let whole = self.dimension(geometry, offset as u64 / 8);
                Some(self.b.resize(whole, ty.ir, false))
            }
            (_, 0) => Some(self.built_in_value(built_in)?).filter(|&value| self.b.ty(value) == ty.ir),
            _ => None,
        })
    }

    /// An address in a private copy of a built-in variable.
    pub fn built_in_address(&mut self, built_in: BuiltIn, offset: i64) -> Result<Value> {
        let (copy, value) =
            (self.b.function.add_variable(format!("{built_in:?}"), 32, 32), self.built_in_value(built_in)?);
        self.b.store(copy, value);
        Ok(self.b.offset(copy, offset))
    }
}
