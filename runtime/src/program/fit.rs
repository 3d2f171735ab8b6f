//! Whether a program fits the limits of a described device.

use lanecl_ir::{AccessQualifier, ArgKind, KernelArg, KernelInfo, Space};

use super::Compiled;
use crate::like::Limit;
use crate::{Emulation, Result, ensure};

/// A device without Intel's extension ignores its attribute.
pub(super) fn sub_group_size(name: &str, kernel: &mut KernelInfo, device: &Emulation) -> Result<()> {
    let (Some(described), Some(size)) = (device.like, kernel.required_sub_group_size) else { return Ok(()) };
    let sizes: Vec<u64> = described.numbers("SUB_GROUP_SIZES_INTEL").collect();
    let fits = sizes.is_empty() || sizes.contains(&size.into());
    ensure!(fits, BuildProgramFailure, "kernel '{name}' requires sub-groups of {size}, and the device has {sizes:?}");
    if !described.has("cl_intel_required_subgroup_size") {
        kernel.required_sub_group_size = None;
    }
    Ok(())
}

fn check(whose: &str, what: &str, amount: u64, limit: Option<u64>) -> Result<()> {
    let most = limit.unwrap_or(u64::MAX);
    ensure!(amount <= most, BuildProgramFailure, "{whose} has {amount} {what}, and the device allows {most}");
    Ok(())
}

pub(super) fn program(code: &Compiled, device: &Emulation) -> Result<()> {
    if device.like.is_none() {
        return Ok(());
    }
    let own = || code.compiler.module.globals.values().filter(|global| !global.name.starts_with("cl."));
    let constant = own().filter(|global| global.space == Space::Constant).map(|global| global.size).sum();
    check("the program", "bytes of constant data", constant, device.enforced(Limit::ConstantBytes))?;
    for global in own().filter(|global| global.space == Space::Global) {
        check(&format!("'{}'", global.name), "bytes", global.size, device.enforced(Limit::GlobalVariableBytes))?;
    }
    for (index, kernel) in code.kernels().iter().enumerate() {
        let whose = format!("kernel '{}'", kernel.name);
        arguments(&whose, &kernel.info.args, device)?;
        let most = device.vendor().and_then(|vendor| vendor.static_local_bytes).unwrap_or(device.local_memory);
        check(&whose, "bytes of local memory", code.own_local_bytes(index), Some(most))?;
    }
    Ok(())
}

fn arguments(whose: &str, args: &[KernelArg], device: &Emulation) -> Result<()> {
    let bytes = args.iter().map(|arg| match arg.kind {
        ArgKind::Value { size } | ArgKind::Aggregate { size, .. } => size.into(),
        _ => 8,
    });
    check(whose, "bytes of arguments", bytes.sum(), device.enforced(Limit::ParameterBytes))?;
    let class = |arg: &KernelArg| match (arg.kind, arg.access) {
        (ArgKind::Pointer(Space::Constant), _) => Some((Limit::ConstantArguments, "constant arguments")),
        (ArgKind::Image(_), AccessQualifier::WriteOnly) => Some((Limit::WriteImages, "images to write")),
        (ArgKind::Image(_), AccessQualifier::ReadWrite) => Some((Limit::ReadWriteImages, "images to read and write")),
        (ArgKind::Image(_), _) => Some((Limit::ReadImages, "images to read")),
        (ArgKind::Sampler, _) => Some((Limit::Samplers, "samplers")),
        (ArgKind::Pipe, _) => Some((Limit::Pipes, "pipes")),
        _ => None,
    };
    let mut classes: Vec<_> = args.iter().filter_map(class).collect();
    classes.sort_by_key(|&(_, what)| what);
    let mut alike = classes.chunk_by(|first, second| first == second);
    alike.try_for_each(|same| check(whose, same[0].1, same.len() as u64, device.enforced(same[0].0)))
}
