//! `clGetDeviceInfo`, by family of query.

use std::ffi::CString;
use std::sync::OnceLock;

use lanecl_runtime::like::Limit;
use lanecl_runtime::{Machine, limits, spirv};

use super::prelude::*;
use super::{command_buffer, device_like, device_queue, mutable_command, platform, semaphore};

pub fn info(device: Raw<Device>, name: u32) -> Result<Info> {
    let device = device.get()?;
    let families = [identity, execution, memory, images_and_pipes, arithmetic, language, intermediate_language];
    let own = partitioning(&device, name).or_else(|| families.iter().find_map(|family| family(name)));
    device_like::adapt(name, own).ok_or_else(|| unknown(name))
}

fn has_feature(name: &str) -> bool {
    emulation().has_feature(name)
}

fn limit(which: Limit) -> usize {
    emulation().limit(which) as usize
}

fn partitioning(device: &Ref<Device>, name: u32) -> Option<Info> {
    let units = if emulation().can_partition() { device.inner.compute_units() } else { 1 };
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => device.inner.compute_units().into(),
        CL_DEVICE_PARENT_DEVICE => (&device.parent).into(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => if units > 1 { units } else { 0 }.into(),
        CL_DEVICE_PARTITION_PROPERTIES if units == 1 => 0isize.into(),
        CL_DEVICE_PARTITION_PROPERTIES => Info::list(device.partition_schemes()),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => device.domain_bits().into(),
        CL_DEVICE_PARTITION_TYPE if device.parent.is_none() => 0isize.into(),
        CL_DEVICE_PARTITION_TYPE => device.partition[..].into(),
        CL_DEVICE_REFERENCE_COUNT => if device.parent.is_some() { device.reference_count() } else { 1 }.into(),
        _ => return None,
    })
}

fn identity(name: u32) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => super::device::device_type().into(),
        CL_DEVICE_NAME => emulation().device_name().into(),
        CL_DEVICE_VENDOR => platform::NAME.into(),
        // Khronos has assigned us none, and programs take a CPU maker's id for that maker's GPU.
        CL_DEVICE_VENDOR_ID => 0u32.into(),
        CL_DEVICE_PLATFORM => platform::the_platform().into(),
        CL_DEVICE_PROFILE => platform::PROFILE.into(),
        CL_DEVICE_VERSION => platform::version_text().into(),
        CL_DEVICE_NUMERIC_VERSION => platform::numeric_version().into(),
        CL_DRIVER_VERSION => rt::driver_version(rt::Settings::get()).into(),
        CL_DEVICE_EXTENSIONS => platform::extension_names(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => platform::extension_versions(),
        // The format is fixed, and this value says that none has been passed.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_UUID => uuid(&Machine::get().cpu_name),
        CL_DRIVER_UUID => uuid(&platform::version_text()),
        CL_DEVICE_LUID_VALID => false.into(),
        CL_DEVICE_LUID => 0u64.into(),
        CL_DEVICE_NODE_MASK => 0u32.into(),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => true.into(),
        _ => return None,
    })
}

/// Sixteen bytes that depend on `text` alone.
fn uuid(text: &str) -> Info {
    Info::list([u64::from_le_bytes(*b"lanecl\x80\0"), rt::checksum(text.as_bytes())])
}

fn execution(name: u32) -> Option<Info> {
    let max_group_size = emulation().max_group_size;
    let has_sub_groups = has_feature("__opencl_c_subgroups");
    Some(match name {
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(emulation().max_item_sizes().map(|size| size as usize)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => max_group_size.into(),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => device_like::group_multiple().into(),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => emulation().has_non_uniform_groups().into(),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => if has_sub_groups { max_group_size as u32 } else { 0 }.into(),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => has_feature("cl_khr_subgroups").into(),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if has_feature("cl_intel_required_subgroup_size") => {
            let theirs = Vec::from_iter(emulation().like.iter().flat_map(|it| it.numbers("SUB_GROUP_SIZES_INTEL")));
            let sizes =
                limits::SUB_GROUP_SIZES.into_iter().filter(|&it| theirs.is_empty() || theirs.contains(&it.into()));
            Info::list(sizes.map(|size| size as usize))
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR if has_feature("cl_khr_kernel_clock") => feature_bits([
            ("__opencl_c_kernel_clock_scope_device", CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR),
            ("__opencl_c_kernel_clock_scope_work_group", CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR),
            ("__opencl_c_kernel_clock_scope_sub_group", CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR),
        ])
        .into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Machine::get().clock_mhz.into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => device_like::execution_capabilities().into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => device_like::queue_properties().into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => limit(Limit::ParameterBytes).into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => limits::PRINTF_BUFFER.into(),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::default(),
        _ => return queues(name),
    })
}

fn queues(name: u32) -> Option<Info> {
    const ENQUEUE: &str = device_queue::FEATURE;
    let keeps = |extension: &str| emulation().keeps(extension);
    let if_kept = |extension: &str, bits: u64| if keeps(extension) { bits } else { 0 };
    Some(match name {
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            with_feature(ENQUEUE, CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
            with_feature(ENQUEUE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => with_feature(ENQUEUE, limits::DEVICE_QUEUE_BYTES[0]),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => with_feature(ENQUEUE, limits::DEVICE_QUEUE_BYTES[1]),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => with_feature(ENQUEUE, limits::DEVICE_QUEUES),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => with_feature(ENQUEUE, limits::DEVICE_EVENTS),
        CL_DEVICE_SEMAPHORE_TYPES_KHR if keeps(semaphore::EXTENSION) => CL_SEMAPHORE_TYPE_BINARY_KHR.into(),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR if keeps(command_buffer::EXTENSION) => {
            let layers = if_kept(command_buffer::MUTABLE_DISPATCH, CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR)
                | if_kept(command_buffer::MULTI_DEVICE, CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR);
            let enqueues = if_kept(ENQUEUE, CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR);
            (CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | enqueues | layers).into()
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR if keeps(command_buffer::EXTENSION) => {
            device_like::queue_properties().into()
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR if keeps(command_buffer::EXTENSION) => 0u64.into(),
        // These are about other root devices, and there are none.
        CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR if keeps(command_buffer::MULTI_DEVICE) => 0u32.into(),
        CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR if keeps(command_buffer::MULTI_DEVICE) => Info::default(),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR if keeps(command_buffer::MUTABLE_DISPATCH) => {
            mutable_command::ALL_FIELDS.into()
        }
        _ => return None,
    })
}

fn memory(name: u32) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => usize::BITS.into(),
        CL_DEVICE_ENDIAN_LITTLE => cfg!(target_endian = "little").into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => emulation().global_memory().into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => (emulation().max_allocation() as u64).into(),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => emulation().limit(Limit::ConstantBytes).into(),
        CL_DEVICE_MAX_CONSTANT_ARGS => (limit(Limit::ConstantArguments) as u32).into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Machine::get().cache_size.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Machine::get().cache_line.into(),
        CL_DEVICE_LOCAL_MEM_TYPE => CL_GLOBAL.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => emulation().local_memory.into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (limit(Limit::BaseAlignmentBits) as u32).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (limits::BUFFER_ALIGNMENT as u32).into(),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => false.into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY => (!emulation().separate_memory).into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            if has_feature("__opencl_c_program_scope_global_variables") { limit(Limit::GlobalVariableBytes) } else { 0 }
                .into()
        }
        CL_DEVICE_SVM_CAPABILITIES => device_like::svm_capabilities().into(),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL
            if emulation().keeps(super::usm::EXTENSION) =>
        {
            super::usm::CAPABILITIES.into()
        }
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => {
            Machine::get().cache_line.into()
        }
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => atomic_capabilities().into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            (atomic_capabilities() | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM).into()
        }
        _ => return None,
    })
}

fn atomic_capabilities() -> u64 {
    let optional = [
        ("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        ("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        ("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | feature_bits(optional)
}

/// The union of the bits whose features the device has.
fn feature_bits<S: AsRef<str>>(bits: impl IntoIterator<Item = (S, u64)>) -> u64 {
    bits.into_iter().filter(|(feature, _)| has_feature(feature.as_ref())).fold(0, |all, (_, bit)| all | bit)
}

/// `value` if the device has `feature`, and otherwise 0.
fn with_feature<T: Default + Into<Info>>(feature: &str, value: T) -> Info {
    if has_feature(feature) { value } else { T::default() }.into()
}

fn images_and_pipes(name: u32) -> Option<Info> {
    const IMAGES: &str = "__opencl_c_images";
    const PIPES: &str = "__opencl_c_pipes";
    let count = |feature: &str, which: Limit| with_feature(feature, limit(which) as u32);
    let side = |which: Limit| with_feature(IMAGES, limit(which));
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => has_feature(IMAGES).into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => count(IMAGES, Limit::ReadImages),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => count(IMAGES, Limit::WriteImages),
        CL_DEVICE_MAX_SAMPLERS => count(IMAGES, Limit::Samplers),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => count("__opencl_c_read_write_images", Limit::ReadWriteImages),
        CL_DEVICE_IMAGE2D_MAX_WIDTH => side(Limit::Image2dWidth),
        CL_DEVICE_IMAGE2D_MAX_HEIGHT => side(Limit::Image2dHeight),
        CL_DEVICE_IMAGE3D_MAX_WIDTH => side(Limit::Image3dWidth),
        CL_DEVICE_IMAGE3D_MAX_HEIGHT => side(Limit::Image3dHeight),
        CL_DEVICE_IMAGE3D_MAX_DEPTH => side(Limit::Image3dDepth),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => side(Limit::ImageBufferSize),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => side(Limit::ImageArraySize),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT => count("cl_khr_image2d_from_buffer", Limit::ImagePitchAlignment),
        CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => with_feature("cl_khr_image2d_from_buffer", 1u32),
        CL_DEVICE_PIPE_SUPPORT => has_feature(PIPES).into(),
        CL_DEVICE_MAX_PIPE_ARGS => count(PIPES, Limit::Pipes),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => with_feature(PIPES, 1u32),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => count(PIPES, Limit::PipePacketSize),
        _ => return None,
    })
}

fn arithmetic(name: u32) -> Option<Info> {
    const FLOAT: u64 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    const DIRECTED: u64 = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
    // The bit says that the hardware fuses, but doubles must have it in any case.
    let fused = feature_bits([("FP_FAST_FMAF", CL_FP_FMA)]);
    let native = |element_size: u32| rt::vector_bytes() / element_size;
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => ((FLOAT & !CL_FP_DENORM) | fused | device_like::optional_float_bits()).into(),
        CL_DEVICE_DOUBLE_FP_CONFIG => with_feature("cl_khr_fp64", FLOAT | CL_FP_FMA | DIRECTED),
        CL_DEVICE_HALF_FP_CONFIG => with_feature("cl_khr_fp16", FLOAT | fused),
        // Kernels are vectorised across work-items, which scalar code suits best.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => 1u32.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => with_feature("cl_khr_fp64", 1u32),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => with_feature("cl_khr_fp16", 1u32),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => native(1).min(16).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => native(2).min(16).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => native(4).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => native(8).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => with_feature("cl_khr_fp64", native(8)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => with_feature("cl_khr_fp16", native(4)),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(32)?,
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(64)?,
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(16)?,
        _ => return dot_product(name),
    })
}

fn float_atomics(bits: u32) -> Option<Info> {
    let operations = [
        ("global_atomic_load_store", CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT),
        ("global_atomic_add", CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT),
        ("global_atomic_min_max", CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT),
        ("local_atomic_load_store", CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT),
        ("local_atomic_add", CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT),
        ("local_atomic_min_max", CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT),
    ];
    let features = operations.map(|(operation, bit)| (format!("__opencl_c_ext_fp{bits}_{operation}"), bit));
    // Loads and stores of float and double are part of the core language, and have no feature of their own.
    let core =
        if bits == 16 || bits == 64 && !has_feature("cl_khr_fp64") { 0 } else { operations[0].1 | operations[3].1 };
    has_feature("cl_ext_float_atomics").then(|| (core | feature_bits(features)).into())
}

fn dot_product(name: u32) -> Option<Info> {
    let info = match name {
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            (CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED).into()
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4X8BIT_PACKED => Info::list([false; 6]),
        _ => return None,
    };
    has_feature("cl_khr_integer_dot_product").then_some(info)
}

fn language(name: u32) -> Option<Info> {
    let latest = emulation().version();
    let has_2 = emulation().has_all_of_c_2();
    let standards = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)].into_iter();
    let standards = standards.filter(|&standard| standard <= latest && (has_2 || standard != (2, 0)));
    // The latest that is backwards compatible with all before it, which OpenCL C 3.0 is not.
    let (major, minor) = latest.min(if has_2 { (2, 0) } else { (1, 2) });
    Some(match name {
        CL_DEVICE_OPENCL_C_VERSION => format!("OpenCL C {major}.{minor} lanecl").into(),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => version(major, minor, 0).into(),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            Info::versioned(standards.map(|(major, minor)| ("OpenCL C", version(major, minor, 0))))
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            Info::versioned(emulation().language_features().map(|name| (name, version(3, 0, 0))))
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => has_feature("__opencl_c_generic_address_space").into(),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            has_feature("__opencl_c_work_group_collective_functions").into()
        }
        _ => return None,
    })
}

fn intermediate_language(name: u32) -> Option<Info> {
    static SETS: OnceLock<Vec<CString>> = OnceLock::new();
    static EXTENSIONS: OnceLock<Vec<CString>> = OnceLock::new();
    let versions = emulation().spirv_versions();
    Some(match name {
        CL_DEVICE_IL_VERSION => {
            versions.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).collect::<Vec<_>>().join(" ").into()
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            Info::versioned(versions.map(|(major, minor)| ("SPIR-V", version(major, minor, 0))))
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => lasting_strings(&SETS, spirv::INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS => lasting_strings(&EXTENSIONS, spirv::EXTENSIONS),
        CL_DEVICE_SPIRV_CAPABILITIES => Info::list(emulation().spirv_capabilities()),
        _ => return None,
    })
}

/// A list of `const char *`, which the caller may keep for as long as it likes.
fn lasting_strings(home: &'static OnceLock<Vec<CString>>, names: &[&str]) -> Info {
    let strings = home.get_or_init(|| names.iter().filter_map(|&name| CString::new(name).ok()).collect());
    Info::list(strings.iter().map(|string| string.as_ptr() as usize))
}
