//! Queries about kernels.

use lanecl_runtime::{AccessQualifier, ArgKind, KernelArg, Space};

use super::prelude::*;

pub fn info(kernel: Raw<Kernel>, name: u32) -> Result<Info> {
    let kernel = kernel.get()?;
    let facts = kernel.inner.facts();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => facts.name.as_str().into(),
        CL_KERNEL_NUM_ARGS => (facts.info.args.len() as u32).into(),
        CL_KERNEL_REFERENCE_COUNT => kernel.reference_count().into(),
        CL_KERNEL_CONTEXT => (&kernel.program.context).into(),
        CL_KERNEL_PROGRAM => (&kernel.program).into(),
        CL_KERNEL_ATTRIBUTES => facts.info.attributes.as_str().into(),
        _ => return Err(unknown(name)),
    })
}

pub fn argument(kernel: Raw<Kernel>, index: u32, name: u32) -> Result<Info> {
    let kernel = kernel.get()?;
    let parameter = kernel.inner.parameter(index as usize)?;
    let info = match name {
        CL_KERNEL_ARG_NAME => parameter.name.as_str().into(),
        CL_KERNEL_ARG_TYPE_NAME => parameter.type_name.as_str().into(),
        CL_KERNEL_ARG_TYPE_QUALIFIER => type_qualifier(parameter).into(),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => match parameter.kind {
            ArgKind::Pointer(Space::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL.into(),
            ArgKind::Pointer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT.into(),
            ArgKind::Pointer(_) | ArgKind::Image(_) | ArgKind::Pipe => CL_KERNEL_ARG_ADDRESS_GLOBAL.into(),
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE.into(),
        },
        CL_KERNEL_ARG_ACCESS_QUALIFIER => match parameter.access {
            AccessQualifier::None => CL_KERNEL_ARG_ACCESS_NONE.into(),
            AccessQualifier::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY.into(),
            AccessQualifier::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY.into(),
            AccessQualifier::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE.into(),
        },
        _ => return Err(unknown(name)),
    };
    ensure!(
        kernel.inner.shows_arguments(),
        KernelArgInfoNotAvailable,
        "the program needs -cl-kernel-arg-info for this"
    );
    Ok(info)
}

fn type_qualifier(parameter: &KernelArg) -> u64 {
    let is_pointer = matches!(parameter.kind, ArgKind::Pointer(_));
    let bits = [
        (
            is_pointer && parameter.is_const || parameter.kind == ArgKind::Pointer(Space::Constant),
            CL_KERNEL_ARG_TYPE_CONST,
        ),
        (is_pointer && parameter.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (is_pointer && parameter.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        (parameter.kind == ArgKind::Pipe, CL_KERNEL_ARG_TYPE_PIPE),
    ];
    bits.into_iter().filter(|&(applies, _)| applies).map(|(_, bit)| bit).sum()
}

/// The kernel as it was built for `device`. A null one stands for the program's only one.
fn on_device(kernel: Raw<Kernel>, device: Raw<Device>) -> Result<rt::Kernel> {
    let kernel = kernel.get()?;
    let device = match &kernel.program.devices[..] {
        _ if !device.is_null() => device.get()?,
        [only] => only.clone(),
        _ => bail!(InvalidDevice, "device is null, but the program has several"),
    };
    kernel.program.builds.of(&device)?;
    // The specification names no error for a device that was not built for, so that gets another's answers.
    Ok(kernel.on(&device, |built| Ok(built.clone())).unwrap_or_else(|_| kernel.inner.clone()))
}

fn max_group_size(kernel: &rt::Kernel) -> usize {
    let facts = kernel.facts();
    let required = facts.info.required_group_size.map(|sizes| sizes.into_iter().fold(1, u64::saturating_mul));
    let of_sub_groups = facts.info.required_sub_groups.map(|count| u64::from(count) * u64::from(facts.sub_group_size));
    required.or(of_sub_groups).unwrap_or(u64::MAX).min(emulation().kernel_group_size()) as usize
}

pub fn work_group(kernel: Raw<Kernel>, device: Raw<Device>, name: u32) -> Result<Info> {
    let kernel = on_device(kernel, device)?;
    let facts = kernel.facts();
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => max_group_size(&kernel).into(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Info::list(facts.info.required_group_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => kernel.local_bytes().into(),
        CL_KERNEL_PRIVATE_MEM_SIZE => kernel.private_bytes().into(),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => super::device_like::group_multiple().into(),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL if emulation().has_feature("cl_intel_required_subgroup_size") => 0u64.into(),
        CL_KERNEL_GLOBAL_WORK_SIZE => bail!(InvalidValue, "only a built-in kernel has a largest global size"),
        _ => return Err(unknown(name)),
    })
}

fn has_sub_groups() -> bool {
    ["__opencl_c_subgroups", "cl_khr_subgroups", "cl_intel_subgroups"].iter().any(|name| emulation().has_feature(name))
}

/// The extension's entry point, which lacks the one query whose answer's length is the caller's to choose.
pub fn sub_group_khr(
    kernel: Raw<Kernel>,
    device: Raw<Device>,
    name: u32,
    input_size: usize,
    input: In<usize>,
) -> Result<Info> {
    let kernel = on_device(kernel, device)?;
    ensure!(has_sub_groups(), InvalidOperation, "the device has no sub-groups");
    let facts = kernel.facts();
    let size = facts.sub_group_size as usize;
    let group_size = || match input.slice(input_size / size_of::<usize>()) {
        Some(local) if matches!(input_size, 8 | 16 | 24) => Ok(local.iter().copied().fold(1, usize::saturating_mul)),
        _ => Err(error!(InvalidValue, "input_value is not a local size: it is null, or has {input_size} bytes")),
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => group_size().map(|_| size)?.into(),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => group_size()?.div_ceil(size).into(),
        CL_KERNEL_MAX_NUM_SUB_GROUPS => max_group_size(&kernel).div_ceil(size).into(),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => (facts.info.required_sub_groups.unwrap_or(0) as usize).into(),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => (facts.info.required_sub_group_size.unwrap_or(0) as usize).into(),
        _ => return Err(unknown(name)),
    })
}

pub fn sub_group(
    kernel: Raw<Kernel>,
    device: Raw<Device>,
    name: u32,
    input_size: usize,
    input: In<usize>,
    capacity: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Result<()> {
    let reply = Reply { capacity, value, size };
    if name != CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT {
        return reply.send(sub_group_khr(kernel, device, name, input_size, input)?);
    }
    let kernel = on_device(kernel, device)?;
    ensure!(has_sub_groups(), InvalidOperation, "the device has no sub-groups");
    ensure!(input_size == size_of::<usize>(), InvalidValue, "input_value_size is {input_size}, not a size_t's");
    let dimensions = if value.is_null() { 3 } else { (capacity / size_of::<usize>()).clamp(1, 3) };
    let (count, facts) = (input.require("input_value")?, kernel.facts());
    let size = facts.sub_group_size as usize;
    let required = facts.info.required_group_size.map(|sizes| sizes.map(|size| size as usize));
    let local = required.unwrap_or([count.saturating_mul(size), 1, 1]);
    let items = local[..dimensions].iter().copied().fold(1, usize::saturating_mul);
    let exists = (1..=emulation().max_group_size).contains(&items) && items.div_ceil(size) == count;
    let exists = exists && facts.info.required_sub_groups.is_none_or(|required| required as usize == count);
    reply.send(if exists { local } else { [0; 3] }[..dimensions].into())
}
